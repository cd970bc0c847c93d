"""The empty frame, estimated from the frame itself, and how far each pixel differs from it."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

SAMPLE_SIDE = 20  # the surface is fitted to a square grid of this many samples a side
_REFITS = 2
_RIDGE = np.diag(np.array([1e-6, 0.3, 0.3, 0.3, 0.3, 0.3], np.float32))  # shrinks every term but the constant


class Background(NamedTuple):
    colours: np.ndarray  # (height, width, 3) uint8
    noise: float  # the median difference between the background's samples and their surface, in grey levels


def fit_background(image: np.ndarray) -> Background:
    """Fit a quadratic surface to each colour of an (height, width, 3) uint8 image, leaving the animal out.

    The fit starts from the median colour of the image's rim, so an animal may fill most of a tight crop. Each refit
    uses only the samples that lie near the surface before it.
    """
    samples = cv2.resize(image, (SAMPLE_SIDE, SAMPLE_SIDE), interpolation=cv2.INTER_NEAREST_EXACT)
    colours = samples.reshape(-1, 3).astype(np.float32)

    inliers = _rim()
    surface = _upper_median(colours[inliers])
    distance = _colour_distance(colours, surface)
    noise = float(_upper_median(distance[inliers]))
    for _ in range(_REFITS):
        inliers = np.flatnonzero(distance <= 3 * noise + 2)
        surface = _quadratic_surface(colours, inliers)
        distance = _colour_distance(colours, surface)
        noise = float(_upper_median(distance[inliers]))

    rounded = (surface + 0.5).clip(0, 255).astype(np.uint8).reshape(samples.shape)
    height, width = image.shape[:2]
    return Background(cv2.resize(rounded, (width, height), interpolation=cv2.INTER_LINEAR), noise)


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
