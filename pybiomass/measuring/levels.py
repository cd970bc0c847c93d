"""How strongly the animal stands out on the coarse grid, and so what is too faint to be part of it."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from pybiomass.measuring.background import Background
from pybiomass.measuring.masks import SQUARE_3, above, edges

FAINT_SHARE = 0.1  # of the animal's own contrast; fainter things are halos and smudges
_LEAST_REACH_SHARE = 0.2  # of the animal's own contrast; what is fainter at the edge of a crop is its shadow
_HIGHEST_SHARE = 0.7  # of the animal's own contrast; no outline of a tight crop is drawn further in
_PALE_SHARE = 0.4  # with so much of all that stands out under Otsu's threshold, the strong part may be only a gut
_SHARP_DROP = 0.35  # across a sharp edge, contrast falls to this share from one cell to the next


class Levels(NamedTuple):
    animal: float  # the contrast of the animal's body
    threshold: float  # the contrast above which something can belong to the animal


def contrast_levels(contrast: np.ndarray, background: Background) -> Levels:
    """The animal's contrast is the median of the cells above Otsu's threshold, or else that of its pale body."""
    noise_floor = background.noise_floor
    least, greatest, *_ = cv2.minMaxLoc(contrast)
    if greatest <= max(least, noise_floor):
        return Levels(0, noise_floor)
    otsu, _ = cv2.threshold(contrast, 0, 1, cv2.THRESH_OTSU)
    lowest = int(otsu) + 1
    counts = cv2.calcHist([contrast], [0], None, [256], [0, 256]).ravel()
    strong = counts[lowest:].cumsum()
    animal = float(lowest + strong.searchsorted(strong[-1] / 2))
    faint = _cropped_at(contrast, animal) if background.is_of_crop else FAINT_SHARE * animal
    threshold = max(noise_floor, faint)

    pale = counts[int(noise_floor) + 1 : lowest].sum()
    if pale >= _PALE_SHARE * (pale + strong[-1]):
        body = _pale_body(contrast, noise_floor, lowest)
        if body is not None:
            return Levels(body, min(threshold, max(noise_floor, body / 2)))
    return Levels(animal, threshold)


def _cropped_at(contrast: np.ndarray, animal: float) -> float:
    """Just under the contrast that reaches all four edges. The crop was cut to the animal, and not to its shadow."""
    reach = min(int(edge.max()) for edge in edges(contrast))
    if reach >= animal:  # its outline is sharp, and any level would give the same crop
        return animal / 2
    if reach < _LEAST_REACH_SHARE * animal:  # the crop has a margin
        return _LEAST_REACH_SHARE * animal
    return min(reach - FAINT_SHARE * animal, _HIGHEST_SHARE * animal)


def _pale_body(contrast: np.ndarray, noise_floor: float, lowest_strong: int) -> float | None:
    """The contrast of a pale body around a strong part. Unlike a halo or a shadow, it ends in a sharp edge."""
    outlines, _ = cv2.findContours(above(contrast, noise_floor), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    patch = np.zeros_like(contrast)
    cv2.drawContours(patch, [max(outlines, key=cv2.contourArea)], 0, 1, cv2.FILLED)
    patch = cv2.morphologyEx(patch, cv2.MORPH_OPEN, SQUARE_3)  # legs have sharp edges, even on a shadow
    inner_edge = (patch - cv2.erode(patch, SQUARE_3)).view(bool)
    outer_edge = (cv2.dilate(patch, SQUARE_3) - patch).view(bool)
    interior = contrast[patch.view(bool) & ~inner_edge]
    if not (outer_edge.any() and interior.size and _PALE_SHARE <= np.mean(interior < lowest_strong) < 1):
        return None
    inside = float(np.median(contrast[inner_edge]))
    outside = float(np.median(contrast[outer_edge]))
    if inside < lowest_strong and outside <= _SHARP_DROP * inside:
        return inside
    return None
