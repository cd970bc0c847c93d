"""Telling clear wings from the body by their contrast.

A body can be pale too, with a dark head or gut. So the pale part is taken for wings only where it lies as wings do.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from pybiomass.measuring.body.sketch import Sketch, resized, sample, without_holes

_LEAST_PALE_SHARE = 0.05  # of the silhouette; less does no harm
_PALE = 0.7  # the most contrast that wings have, as a share of the body's
_CLEAR = 0.35  # with less than this they are wings even where they go on beyond the body's tip
_TWO_LEVELS = 0.8  # the share of the contrast's variance that lies between pale and dark. Even shading gives 0.75.
_WHOLE = 0.8  # the share of the dark part that is in one piece; less means spots or bands
_LEAST_EXPOSED = 0.15  # of the dark part's outline. A gut is enclosed by the pale part, and a body is not.
_LONGEST_WING = 0.85  # as a share of the dark part's length
_WIDE_END = 0.4  # a pale part that has this share of the body's depth, just beyond its tip, may be more of the body

_SQUARE_3 = np.ones((3, 3), np.uint8)


class _Levels(NamedTuple):
    """Mean contrasts."""

    pale: float
    dark: float


class Opaque(NamedTuple):
    """The dark part of a silhouette that seems to have wings."""

    sketch: Sketch
    paleness: float  # the contrast of the rest, as a share of its own

    def is_whole_body(self, silhouette: Sketch, midline: np.ndarray) -> bool:
        """It is not if the pale part carries on from either of its tips, as an abdomen would."""
        if self.paleness < _CLEAR:
            return True
        headings = midline[[0, -1]] - midline[[1, -2]]
        depth = self.sketch.greatest_depth
        beyond = midline[[0, -1]] + headings / np.hypot(*headings.T)[:, None] * depth / 2
        return bool(sample(silhouette.depth, beyond).max() < _WIDE_END * depth)


def opaque_part(silhouette: Sketch, contrast: np.ndarray) -> Opaque | None:
    """None if there is no pale part that could be wings. `contrast` is of the mask that was sketched."""
    contrast = resized(contrast, silhouette.zoom)
    levels = _two_levels(contrast[silhouette.depth > 1].astype(np.uint8))
    if levels is None:
        return None

    # A blurred outline lies at half of the body's contrast, unless the wings have nearly that much.
    threshold = max(levels.dark / 2, levels.pale + (levels.dark - levels.pale) / 3)
    ramp = 2 * (threshold - levels.pale)
    cover = np.minimum(silhouette.cover, np.clip((contrast - threshold) / ramp + 0.5, 0, 1))
    dark = Sketch.of(cover, silhouette.zoom)
    if not _lies_as_a_body(dark, silhouette):
        return None
    return Opaque(without_holes(dark), levels.pale / levels.dark)


def _two_levels(contrasts: np.ndarray) -> _Levels | None:
    """By Otsu's method; None unless the contrasts clearly fall into a pale and a dark class."""
    if len(contrasts) < 2:
        return None
    _, is_dark = cv2.threshold(contrasts[None], 0, 1, cv2.THRESH_OTSU)
    dark = contrasts[is_dark[0] == 1]
    pale = contrasts[is_dark[0] == 0]
    pale_share = len(pale) / len(contrasts)
    if pale_share < _LEAST_PALE_SHARE or len(dark) == 0:
        return None
    levels = _Levels(float(pale.mean()), float(dark.mean()))
    between = pale_share * (1 - pale_share) * (levels.dark - levels.pale) ** 2
    return levels if levels.pale < _PALE * levels.dark and between >= _TWO_LEVELS * contrasts.var() else None


def _lies_as_a_body(dark: Sketch, silhouette: Sketch) -> bool:
    outlines, _ = cv2.findContours(dark.inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    areas = np.array([cv2.contourArea(outline) for outline in outlines])
    if areas.max() <= _WHOLE * areas.sum():
        return False
    outline = outlines[areas.argmax()]
    if np.mean(silhouette.depth[outline[:, 0, 1], outline[:, 0, 0]] < 2) < _LEAST_EXPOSED:
        return False
    _, radius = cv2.minEnclosingCircle(outline)
    from_dark = cv2.distanceTransform(1 - dark.inside, cv2.DIST_L2, cv2.DIST_MASK_5)
    return bool(from_dark[silhouette.depth > 1].max() < _LONGEST_WING * 2 * radius)
