"""Writing on the floor: strokes of one ink that stand close together on a line, or beside a scale bar."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from pybiomass.measuring.masks import above
from pybiomass.measuring.trays.things import Thing

_INK_SHARE = 0.55  # of a letter's greatest contrast
_STROKE_RADIUS = 0.25  # of a letter's size, the largest disc that fits into it has at most this radius
_EVEN_STROKE = 0.4  # see `Thing.evenness`
_WINDING_SHARE = 0.85  # of its convex hull, a letter that is not a plain stroke covers less than this share
_LEAST_LETTERS = 3
_LEAST_WINDING = 2
# In heights of the taller of two letters:
_LETTER_GAP = 0.35
_WORD_GAP = 1.0
_OFF_LINE = 0.1
_LEAST_HEIGHT = 0.55
_OFF_WORD = 0.4  # the next word may have no letter that stands as high or as low
_CAPTION_GAP = 2.5  # of its own sizes, from a bar
_SAME_INK = 0.25  # of the contrast
_SAME_PEN = 2  # the ratio of two strokes' widths
_SAME_SIZE = 2


def letters(things: Sequence[Thing], bars: Sequence[Thing]) -> list[Thing]:
    """Those of `things` that are writing. The `bars` may have captions, which can be as short as one figure."""
    inks = {thing: _ink(thing) for thing in things if not thing.is_brown}
    inks = {thing: ink for thing, ink in inks.items() if _is_stroke(ink)}
    if not inks:
        return []
    strokes = list(inks.values())
    boxes = _boxes(strokes)
    peaks = np.array([thing.peak for thing in strokes])
    radii = np.array([thing.radius for thing in strokes])
    same_pen = (_ratios(peaks) <= 1 / (1 - _SAME_INK)) & (_ratios(radii) <= _SAME_PEN)
    is_winding = np.array([thing.solidity < _WINDING_SHARE for thing in strokes])
    level_and_upright = [boxes, boxes[:, [1, 0, 3, 2]]]

    is_writing = _are_near(boxes, bars) & is_winding
    for turned in level_and_upright:
        _, word = connected_components(_are_on_one_line(turned, _LETTER_GAP, _OFF_LINE) & same_pen)
        is_writing |= ((np.bincount(word) >= _LEAST_LETTERS) & (np.bincount(word, is_winding) >= _LEAST_WINDING))[word]
    for turned in level_and_upright:
        _, line = connected_components(_are_on_one_line(turned, _WORD_GAP, _OFF_WORD) & same_pen)
        is_writing |= (np.bincount(line, is_writing) > 0)[line]

    # Among many black worms, a few line up by chance. Most of what looks like real letters is in words.
    looks_alike = same_pen & (_ratios(boxes[:, 3] - boxes[:, 1]) <= _SAME_SIZE)
    is_writing &= (looks_alike & is_writing).sum(axis=1) >= looks_alike.sum(axis=1) / 2
    return [thing for thing, is_letter in zip(inks, is_writing, strict=True) if is_letter]


def _ink(thing: Thing) -> Thing:
    """Without the blur that fills the eye of an "e"."""
    return thing.part(thing.mask & above(thing.contrast, _INK_SHARE * (thing.contrast * thing.mask).max()))


def _is_stroke(thing: Thing) -> bool:
    """Whether it could have been drawn with one pen."""
    return thing.radius <= _STROKE_RADIUS * max(thing.mask.shape) and thing.evenness >= _EVEN_STROKE


def _ratios(values: np.ndarray) -> np.ndarray:
    """For each pair, the greater over the lesser."""
    return np.maximum.outer(values, values) / np.minimum.outer(values, values)


def _boxes(things: Sequence[Thing]) -> np.ndarray:
    """A row of left, top, right and bottom for each."""
    corners = np.array([(thing.left, thing.top) for thing in things])
    sizes = np.array([thing.mask.shape[::-1] for thing in things])
    return np.hstack([corners, corners + sizes])


def _are_on_one_line(boxes: np.ndarray, widest_gap: float, highest_step: float) -> np.ndarray:
    """For each pair of boxes, whether they stand side by side, with their feet or their heads level."""
    left, top, right, bottom = boxes.T
    taller = np.maximum.outer(bottom - top, bottom - top)
    gap = np.maximum.outer(left, left) - np.minimum.outer(right, right)
    step = np.minimum(np.abs(bottom[:, None] - bottom), np.abs(top[:, None] - top))
    return (_ratios(bottom - top) <= 1 / _LEAST_HEIGHT) & (step <= highest_step * taller) & (gap <= widest_gap * taller)


def _are_near(boxes: np.ndarray, bars: Sequence[Thing]) -> np.ndarray:
    """Which boxes are next to a bar that is much longer than they are high."""
    if not bars:
        return np.zeros(len(boxes), bool)
    own = boxes[:, None]
    of_bars = _boxes(bars)[None]
    gaps = (np.maximum(own[..., :2], of_bars[..., :2]) - np.minimum(own[..., 2:], of_bars[..., 2:])).max(axis=2)
    heights = own[..., 3] - own[..., 1]
    lengths = (of_bars[..., 2:] - of_bars[..., :2]).max(axis=2)
    return ((gaps <= _CAPTION_GAP * heights) & (heights < lengths / 2)).any(axis=1)
