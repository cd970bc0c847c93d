"""Shadows on a light background, which are told from clear wings and pale legs by their colour and their soft edges."""

from __future__ import annotations

import cv2
import numpy as np
import skimage.measure

from pybiomass.measuring.levels import Levels
from pybiomass.measuring.masks import SQUARE_3, above

_DEEPEST_SHARE = 0.6  # of the animal's own contrast
_TINT_SHARE = 0.3  # a shadow takes light from all colours alike, to within this share of what it takes
_TINT_LEVELS = 6  # and this much noise
_SOFT_SHARE = 0.7  # where an edge is soft, the weakest of nine pixels has this share of the strongest one's contrast,
_SOFT_LEVELS = 3  # less this much noise


def cast_shadows(image: np.ndarray, background: np.ndarray, contrast: np.ndarray, levels: Levels) -> np.ndarray:
    """The mask of the dimmed background that can be reached from the bare one without crossing a sharp edge."""
    smoothed = cv2.GaussianBlur(contrast, (3, 3), 0)
    is_bare = 1 - above(smoothed, levels.threshold)
    is_faint = 1 - above(smoothed, _DEEPEST_SHARE * levels.animal)
    like_shadow = is_faint & _is_soft(smoothed) & _is_only_dimmed(cv2.GaussianBlur(image, (3, 3), 0), background)

    regions = skimage.measure.label(is_bare | like_shadow, connectivity=1)
    reaches_bare = np.bincount(regions[is_bare.view(bool)], minlength=regions.max() + 1) > 0
    return like_shadow & reaches_bare[regions]


def _is_soft(contrast: np.ndarray) -> np.ndarray:
    weakest = cv2.erode(contrast, SQUARE_3)
    strongest = cv2.dilate(contrast, SQUARE_3)
    return weakest >= cv2.addWeighted(strongest, _SOFT_SHARE, strongest, 0, -_SOFT_LEVELS)


def _is_only_dimmed(image: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Where the image has the background's hue, and is darker."""
    red, green, blue = cv2.split(cv2.divide(image, background, scale=255))  # the light that is left, of 255
    least_lost = 255 - cv2.max(cv2.max(red, green), blue)
    most_lost = 255 - cv2.min(cv2.min(red, green), blue)
    is_untinted = most_lost - least_lost <= cv2.convertScaleAbs(most_lost, alpha=_TINT_SHARE, beta=_TINT_LEVELS)
    return is_untinted & (most_lost > 0)
