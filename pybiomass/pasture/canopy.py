"""What one photograph shows of the canopy: cover, texture, height and volume."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import stats
from skimage.color import rgb2gray
from skimage.measure import shannon_entropy

SOIL = "soil"
COLOUR_CLASSES = (SOIL, "green", "dead")
PREFIXES = ("cover_", "entropy_green", "shadow_ratio", "canopy_", "volume_")
SHADOW = 0.15  # luminance, of 1


def classes_by_colour(image: np.ndarray) -> np.ndarray:
    """Each pixel's index in `COLOUR_CLASSES`. Dead matter is pale straw; what is neither that nor green is soil."""
    hue, saturation, value = cv2.split(cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_RGB2HSV))
    green = (hue >= 65) & (hue <= 180) & (saturation >= 0.12)
    dead = (value >= 0.5) & ((hue >= 30) & (hue < 65) | (saturation < 0.12))
    return np.where(green, 1, 2 * dead).astype(np.uint8)


def texture(image: np.ndarray) -> dict[str, float]:
    return {"entropy_green": shannon_entropy(image[..., 1]), "shadow_ratio": (rgb2gray(image) < SHADOW).mean()}


def cover(mask: np.ndarray, classes: Sequence[str]) -> dict[str, float]:
    return {f"cover_{name}": (mask == index).mean() for index, name in enumerate(classes)}


def heights(depth: np.ndarray, mask: np.ndarray, classes: Sequence[str]) -> dict[str, float]:
    """Heights above the soil's median depth, in the depth's unit. A volume is per unit of ground area.

    Pixels whose depth is zero or missing are left out. Where no soil shows there is nothing to measure from.
    """
    mask = cv2.resize(mask, depth.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    known = np.isfinite(depth) & (depth > 0)
    depth, mask = depth[known], mask[known]
    if not (soil := mask == list(classes).index(SOIL)).any():
        return {}
    height = (np.median(depth[soil]) - depth).clip(0)
    plants = height[~soil] if not soil.all() else np.zeros(1)
    skewness = stats.skew(plants) if np.ptp(plants) > 1e-6 * depth.max() else 0.0
    volumes = {f"volume_{name}": (height * (mask == n)).mean() for n, name in enumerate(classes) if name != SOIL}
    return {"canopy_height": plants.mean(), "canopy_skewness": skewness, **volumes}
