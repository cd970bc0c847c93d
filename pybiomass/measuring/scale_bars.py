"""Scale bars: straight, square-ended strokes of ink, perhaps with ticks, a caption and a box around them."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
import skimage.measure

from pybiomass.measuring.masks import SQUARE_3, Box, above

_LEAST_LENGTH_PX = 20
_LEAST_SLENDERNESS = 3.5  # a bar's length, over the thickness of its shaft
_LEAST_SLENDERNESS_WITH_TICKS = 2.0
_GREATEST_TILT = 10  # degrees from level or upright
_ROUNDED_PX = 2  # by so much blur may shorten the outer rows of a shaft
_SQUARE_SHARE = 0.75  # of its usual thickness, a bar has at least this share all the way to both ends
_SHAFT_SHARE = 0.5  # of a bar's area
_INK_SHARE = 0.35  # of the greatest contrast in the image; ink is never faint
_LEAST_INK_CONTRAST = 30
_INK_TINT = 40  # ink is grey to within so many levels, or else a pure colour,
_PURE_LOW, _PURE_HIGH = 70, 185  # whose every channel lies outside these
_EVEN_SHARE = 0.8  # of a bar's middle line has the ink's colour,
_SAME_INK = 40  # to within so many levels
_SAME_PAPER = 20  # and the same share of its surroundings has one colour, to within so many
_BEYOND_PX = 4  # this far beyond its end, a bar's blur has faded
_BOX_SHARE = 0.93  # of its bounding rectangle, a box fills at least this share
_CAPTION_GAP = 2  # a letter lies within so many of its own heights above or below the bar,
_CAPTION_REACH = 4  # within so many to its side,
_LETTER_GAP = 1.5  # and within so many of the next letter


class ScaleBar(NamedTuple):
    length_px: float
    box: Box
    lettering: list[Box]  # its caption, or the box that holds them both


class _Stroke(NamedTuple):
    """The line along the middle of a bar's shaft, between the centres of its end pixels."""

    start: np.ndarray  # x and y
    end: np.ndarray

    @property
    def length(self) -> float:
        return float(np.hypot(*(self.end - self.start)))


def is_bar_shaped(mask: np.ndarray) -> bool:
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return len(outlines) == 1 and _stroke(outlines[0]) is not None


def find_scale_bars(image: np.ndarray, background: np.ndarray) -> list[ScaleBar]:
    """The bars in an image, those nearest to its edge first. `background` is the image as it would be if empty."""
    outlines = _ink_outlines(image, background)
    bars: list[ScaleBar] = []
    for outline in outlines:
        stroke = _stroke(outline)
        if stroke is None or not _stands_alone(outline, image):
            continue
        line = _colours_along(stroke, image)
        ink = np.median(line, axis=0)
        length_px = _inked_length(line, ink, stroke)
        box = Box.around(outline)
        if length_px is not None and not any(_is_same_box(box, bar.box) for bar in bars):
            bars.append(ScaleBar(length_px, box, _lettering(box, ink, outlines, image)))
    # A long box or a letter such as "l" can have the shape of a bar.
    bars = [bar for bar in bars if not any(bar.box in other.lettering for other in bars)]
    return sorted(bars, key=lambda bar: margin_share(bar.box, image))


def margin_share(box: Box, image: np.ndarray) -> float:
    """How far a box's centre is from the nearest edge: 0 at the edge, and 0.5 in the middle of the image."""
    height, width = image.shape[:2]
    across = (box.left + box.right) / 2 / width
    down = (box.top + box.bottom) / 2 / height
    return min(across, 1 - across, down, 1 - down)


def _ink_outlines(image: np.ndarray, background: np.ndarray) -> list[np.ndarray]:
    """The outlines of what is much darker than the background and of what is much lighter, and of the holes in those.

    The two are kept apart so that a black bar is found in a white box.
    """
    outlines: list[np.ndarray] = []
    for difference in (cv2.subtract(background, image), cv2.subtract(image, background)):
        red, green, blue = cv2.split(difference)
        contrast = cv2.max(cv2.max(red, green), blue)
        ink = above(contrast, max(_LEAST_INK_CONTRAST, _INK_SHARE * contrast.max()))
        found, _ = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        outlines += [outline for outline in found if len(outline) > 1]
    return outlines


def _stroke(outline: np.ndarray) -> _Stroke | None:
    """The middle of the shaft, if the outline has the shape of a bar."""
    rectangle = cv2.minAreaRect(outline)
    _, sides, angle = rectangle
    breadth, length = sorted(sides)
    tilt = min(angle % 90, -angle % 90)
    if tilt > _GREATEST_TILT or length < max(_LEAST_LENGTH_PX, _LEAST_SLENDERNESS_WITH_TICKS * breadth):
        return None
    corners = cv2.boxPoints(rectangle).astype(float)
    origin = corners[1]
    along, across = sorted([corners[0] - origin, corners[2] - origin], key=lambda side: -np.hypot(*side))
    along /= length
    across = across / breadth if breadth > 0 else along[::-1]

    level = np.zeros((round(breadth) + 1, round(length) + 1), np.uint8)  # the shape, turned to lie level
    points = (outline[:, 0] - origin) @ np.column_stack([along, across])
    cv2.fillPoly(level, [points.round().astype(np.int32)], 1)
    shaft = np.flatnonzero(level.sum(axis=1) >= level.shape[1] - _ROUNDED_PX)
    ragged_rows = 1 if tilt > 0 else 0  # a tilted bar's outer rows are stepped
    is_square = len(shaft) + ragged_rows >= _SQUARE_SHARE * np.median(level.sum(axis=0))
    is_slender = length >= _LEAST_SLENDERNESS * len(shaft)
    if not (len(shaft) and is_square and is_slender and level[shaft].sum() >= _SHAFT_SHARE * level.sum()):
        return None
    start = origin + shaft.mean() * across
    return _Stroke(start, start + length * along)


def _stands_alone(outline: np.ndarray, image: np.ndarray) -> bool:
    """Whether one plain colour surrounds the outline, as it does not a glint in a bubble or a gap between legs."""
    around = Box.around(outline).grown(_BEYOND_PX).overlap(Box.of_whole(image))
    shape = np.zeros((around.height, around.width), np.uint8)
    cv2.drawContours(shape, [outline], 0, 1, cv2.FILLED, offset=(-around.left, -around.top))
    blurred = cv2.dilate(shape, SQUARE_3, iterations=_BEYOND_PX - 1)
    ring = around.crop(image)[cv2.dilate(blurred, SQUARE_3) > blurred].astype(float)
    if ring.size == 0:
        return False
    is_plain = np.abs(ring - np.median(ring, axis=0)).max(axis=1) <= _SAME_PAPER
    return bool(is_plain.mean() >= _EVEN_SHARE)


def _colours_along(stroke: _Stroke, image: np.ndarray) -> np.ndarray:
    """About a colour for each pixel, from `_BEYOND_PX` before the stroke to as far after it."""
    beyond = _BEYOND_PX * (stroke.end - stroke.start) / stroke.length
    start = stroke.start - beyond
    end = stroke.end + beyond
    around = Box.around(np.int32([start, end])).grown(2).overlap(Box.of_whole(image))
    corner = np.array([around.left, around.top])
    return skimage.measure.profile_line(
        around.crop(image).astype(float), (start - corner)[::-1], (end - corner)[::-1], mode="nearest"
    )


def _inked_length(line: np.ndarray, ink: np.ndarray, stroke: _Stroke) -> float | None:
    """The length to where the ink has faded by half at each end, or None if the stroke is not of even ink."""
    inner = line[_BEYOND_PX:-_BEYOND_PX]
    is_even = (np.abs(inner - ink).max(axis=1) <= _SAME_INK).mean() >= _EVEN_SHARE
    if not (is_even and _is_ink(ink)):
        return None

    faded_px = 0.0
    for tip in (line[: 2 * _BEYOND_PX], line[::-1][: 2 * _BEYOND_PX]):
        step = tip[0] - ink
        if np.abs(step).max() < _LEAST_INK_CONTRAST:  # it runs off the image, so its length is not known
            return None
        faded_px += ((tip - ink) @ step / (step @ step)).clip(0, 1).sum()
    spacing_px = (stroke.length + 2 * _BEYOND_PX) / (len(line) - 1)
    return float((len(line) - faded_px) * spacing_px)


def _is_ink(colour: np.ndarray) -> bool:
    is_pure = ((colour < _PURE_LOW) | (colour > _PURE_HIGH)).all()
    return bool(np.ptp(colour) <= _INK_TINT or is_pure)


def _is_same_box(one: Box, other: Box) -> bool:
    """A bar may be outlined twice: as ink, and as a hole in its box."""
    return bool(np.abs(np.subtract(one, other)).max() <= _BEYOND_PX)


def _lettering(bar: Box, ink: np.ndarray, outlines: list[np.ndarray], image: np.ndarray) -> list[Box]:
    """The box around the bar, if it has one; or else the letters of its caption."""
    boxes = [Box.around(outline) for outline in outlines]
    for box, outline in zip(boxes, outlines, strict=True):
        holds_bar = box.overlap(bar) == bar and not _is_same_box(box, bar)
        is_snug = max(box.width, box.height) <= 3 * max(bar.width, bar.height)
        if holds_bar and is_snug and cv2.contourArea(outline) >= _BOX_SHARE * (box.width - 1) * (box.height - 1):
            return [box]
    near = [box for box in boxes if _is_beside(box, bar) and _has_ink(box.crop(image), ink)]
    return [box for box in near if any(_are_next_letters(box, other) for other in near)]


def _is_beside(letter: Box, bar: Box) -> bool:
    shared = letter.overlap(bar)
    is_near = -shared.width <= _CAPTION_REACH * letter.height and -shared.height <= _CAPTION_GAP * letter.height
    return is_near and not _is_same_box(letter, bar)


def _has_ink(pixels: np.ndarray, ink: np.ndarray) -> bool:
    return bool((np.abs(pixels - ink).max(axis=2) <= _SAME_INK).any())


def _are_next_letters(one: Box, other: Box) -> bool:
    """Whether two boxes stand side by side on one line, and are of about one size."""
    shorter, taller = sorted([one.height, other.height])
    shared = one.overlap(other)
    is_on_line = shared.height >= 0.7 * shorter and taller <= 2 * shorter
    is_narrow = one.width <= 4 * one.height  # "mm" may run together
    return is_on_line and is_narrow and -_LETTER_GAP * taller <= shared.width <= 1
