"""The empty frame, estimated from the frame itself, and how far each pixel differs from it."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from pybiomass.measuring.crops import clear_samples

LEAST_CONTRAST = 8  # grey levels; fainter differences are compression marks
NOISE_MULTIPLE = 4.0  # of the background's noise; fainter differences may be that noise
SAMPLE_SIDE = 20  # the surface is fitted to a square grid of this many samples a side
_REFITS = 2
_RIDGE = np.diag(np.array([1e-6, 0.3, 0.3, 0.3, 0.3, 0.3], np.float32))  # shrinks every term but the constant
_BENT_SHARE = 0.25  # of the greatest contrast in a crop; uneven light changes its background by less
_CLEAR_RIM_SHARE = 0.9  # a rim is clear if this share of it is like the surface,
_CLEAR_RIM_LEVELS = 12  # to within this many grey levels


class Background(NamedTuple):
    colours: np.ndarray  # (height, width, 3) uint8
    noise: float  # the median difference between the background's samples and their surface, in grey levels
    has_clear_rim: bool  # if not, a wall or the animal itself may take up much of the rim
    is_of_crop: bool = False

    @property
    def noise_floor(self) -> float:
        """The contrast above which something is there."""
        return max(LEAST_CONTRAST, NOISE_MULTIPLE * self.noise)


def fit_background(image: np.ndarray) -> Background:
    """Fit a quadratic surface to each colour of an (height, width, 3) uint8 image, leaving the animal out.

    The fit starts from the median colour of the image's rim. Each refit uses only the samples that lie near the
    surface before it.
    """
    samples = cv2.resize(image, (SAMPLE_SIDE, SAMPLE_SIDE), interpolation=cv2.INTER_NEAREST_EXACT)
    colours = samples.reshape(-1, 3).astype(np.float32)

    inliers = _rim()
    surface = _upper_median(colours[inliers])
    distance = _colour_distance(colours, surface)
    noise = float(_upper_median(distance[inliers]))
    for _ in range(_REFITS):
        (inliers,) = (distance <= 3 * noise + 2).nonzero()
        surface = _quadratic_surface(colours, inliers)
        distance = _colour_distance(colours, surface)
        noise = float(_upper_median(distance[inliers]))

    rounded = (surface + 0.5).clip(0, 255).astype(np.uint8).reshape(samples.shape)
    height, width = image.shape[:2]
    clear = np.count_nonzero(distance[_rim()] <= _CLEAR_RIM_LEVELS)
    return Background(
        colours=cv2.resize(rounded, (width, height), interpolation=cv2.INTER_LINEAR),
        noise=noise,
        has_clear_rim=clear >= _CLEAR_RIM_SHARE * len(_rim()),
    )


def crop_background(image: np.ndarray, fitted: Background) -> Background:
    """`fitted`, checked for a tight crop. There it may have bent to fit the animal, and one colour is used instead."""
    clear = clear_samples(image)
    if clear is None:
        return fitted
    colour = _upper_median(clear)
    flat = np.full(image.shape, colour, np.uint8)
    if contrast_with(fitted.colours, flat).max() < _BENT_SHARE * contrast_with(image, flat).max():
        return fitted._replace(is_of_crop=True)
    noise = float(_upper_median(_colour_distance(clear, colour)))
    return Background(flat, noise, has_clear_rim=False, is_of_crop=True)


def contrast_with(image: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Each pixel's largest difference from the background in any colour, brighter or darker."""
    red, green, blue = cv2.split(cv2.absdiff(image, background))
    return cv2.max(cv2.max(red, green), blue)


def _quadratic_surface(colours: np.ndarray, inliers: np.ndarray) -> np.ndarray:
    """The colour at every sample, by ridge regression of the inliers' colours on their places."""
    terms = _quadratic_terms()
    design = terms[inliers]
    _, coefficients = cv2.solve(design.T @ design + _RIDGE, design.T @ colours[inliers])
    return terms @ coefficients


def _colour_distance(colours: np.ndarray, surface: np.ndarray) -> np.ndarray:
    red, green, blue = np.abs(colours - surface).T
    return np.maximum(np.maximum(red, green), blue)


def _upper_median(values: np.ndarray) -> np.ndarray:
    """The middle row, or the upper of the two. On arrays this small it is much quicker than `np.median`."""
    return np.sort(values, axis=0)[len(values) // 2]


def _sample_places() -> tuple[np.ndarray, np.ndarray]:
    """The x and y of each sample, from -1 to 1, row by row."""
    axis = np.linspace(-1, 1, SAMPLE_SIDE)
    x, y = np.meshgrid(axis, axis)
    return x.ravel(), y.ravel()


@cache
def _quadratic_terms() -> np.ndarray:
    x, y = _sample_places()
    return np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y]).astype(np.float32)


@cache
def _rim() -> np.ndarray:
    """The positions of the samples that lie along the image's edges."""
    x, y = _sample_places()
    return np.flatnonzero((abs(x) == 1) | (abs(y) == 1))
