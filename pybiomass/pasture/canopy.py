"""What one photograph shows of the canopy: cover, texture, height and volume.

A mask holds each pixel's class, as an index into the names of the classes.
"""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import stats
from skimage.color import rgb2gray
from skimage.measure import shannon_entropy

SOIL = "soil"
COLOUR_CLASSES = (SOIL, "green", "dead")

# How the names of each kind of measure begin.
TEXTURE_PREFIXES = ("entropy_green", "shadow_ratio")
COVER_PREFIXES = ("cover_",)
HEIGHT_PREFIXES = ("canopy_", "volume_")
PREFIXES = TEXTURE_PREFIXES + COVER_PREFIXES + HEIGHT_PREFIXES

# Hues are in degrees. Saturation, value and luminance run from 0 to 1.
_FIRST_STRAW_HUE = 30
_FIRST_GREEN_HUE = 65
_LAST_GREEN_HUE = 180
_GREY_SATURATION = 0.12  # below this a pixel has no hue to speak of
_PALE_VALUE = 0.5
_SHADOW_LUMINANCE = 0.15

_FLAT = 1e-6  # heights that differ by less than this share of the depth differ only by rounding


def measure_names(classes: Sequence[str], with_depth: bool) -> list[str]:
    """The names of all that `texture`, `cover` and `heights` give."""
    names = ["entropy_green", "shadow_ratio"]
    names += [f"cover_{name}" for name in classes]
    if with_depth:
        names += ["canopy_height", "canopy_skewness"]
        names += [f"volume_{name}" for name in classes if name != SOIL]
    return names


def mask_by_colour(image: np.ndarray) -> np.ndarray:
    """A mask of `COLOUR_CLASSES`. Dead matter is pale straw or pale grey; what is neither dead nor green is soil."""
    hue, saturation, value = cv2.split(cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_RGB2HSV))
    is_grey = saturation < _GREY_SATURATION
    is_straw = (hue >= _FIRST_STRAW_HUE) & (hue < _FIRST_GREEN_HUE)
    is_green = (hue >= _FIRST_GREEN_HUE) & (hue <= _LAST_GREEN_HUE) & ~is_grey
    is_dead = (value >= _PALE_VALUE) & (is_straw | is_grey)

    mask = np.full(hue.shape, COLOUR_CLASSES.index(SOIL), np.uint8)
    mask[is_green] = COLOUR_CLASSES.index("green")
    mask[is_dead] = COLOUR_CLASSES.index("dead")
    return mask


def texture(image: np.ndarray) -> dict[str, float]:
    """The Shannon entropy of an RGB image's green channel, and the share of its pixels that are in shadow."""
    green = image[..., 1]
    in_shadow = rgb2gray(image) < _SHADOW_LUMINANCE
    return {"entropy_green": shannon_entropy(green), "shadow_ratio": in_shadow.mean()}


def cover(mask: np.ndarray, classes: Sequence[str]) -> dict[str, float]:
    """Each class's share of the pixels."""
    return {f"cover_{name}": (mask == index).mean() for index, name in enumerate(classes)}


def heights(depth: np.ndarray, mask: np.ndarray, classes: Sequence[str]) -> dict[str, float]:
    """The plants' mean height and its skewness, and each class's volume per unit of ground, in the depth's unit.

    Heights are above the soil's median depth, so where no soil shows nothing is measured. Pixels whose depth is zero or
    missing are left out.
    """
    rows, columns = depth.shape
    mask = cv2.resize(mask, (columns, rows), interpolation=cv2.INTER_NEAREST_EXACT)
    has_depth = np.isfinite(depth) & (depth > 0)
    depth = depth[has_depth]
    mask = mask[has_depth]
    is_soil = mask == classes.index(SOIL)
    if not is_soil.any():
        return {}

    height = np.maximum(np.median(depth[is_soil]) - depth, 0)
    measures = _height_distribution(height[~is_soil], tolerance=_FLAT * depth.max())
    for index, name in enumerate(classes):
        if name != SOIL:
            measures[f"volume_{name}"] = np.where(mask == index, height, 0).mean()
    return measures


def _height_distribution(plant_heights: np.ndarray, tolerance: float) -> dict[str, float]:
    if len(plant_heights) == 0:
        return {"canopy_height": 0.0, "canopy_skewness": 0.0}
    is_flat = np.ptp(plant_heights) <= tolerance
    skewness = 0.0 if is_flat else stats.skew(plant_heights)
    return {"canopy_height": plant_heights.mean(), "canopy_skewness": skewness}
