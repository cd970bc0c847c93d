"""What lies on a floor and is no animal. Each rule goes by a mark that animals lack."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np

from pybiomass.measuring.masks import above
from pybiomass.measuring.trays.pixels import outer_contours, pieces
from pybiomass.measuring.trays.things import Floor, Thing
from pybiomass.measuring.trays.writing import letters

type Kind = Literal["animal", "rim", "label or bar", "writing", "colour card", "faint", "fibre", "grit"]

DUST_PX = 100  # by default nothing smaller is an animal

_LEAST_CARD_PX = 200  # of the reduced image
_PAPER_EDGE = 12  # grey levels. The blocks of a JPEG image have square corners too, but fainter edges.
_CHROMA = 0.22  # between the highest and lowest channel of a coloured patch, as a share of the greatest contrast
_HUES = 6
_LEAST_HUES = 4
_LEAST_PATCH = 0.01  # of a card
_COMPACT_SHARE = 0.7  # of its convex hull

_RECTANGLE_SHARE = 0.9  # of its least rectangle, with half a pixel's allowance
_CORNER_GAP = 0.12  # of the width. A round end stays 0.21 of it away from the corners.
_CORNER_BLUR_PX = 0.5
_LEAST_CORNERED_PX = 12  # the ends of a thinner stroke say nothing

_LEAST_BAR_PX = 20
_LEAST_BAR_ASPECT = 3
_GREATEST_TILT = 10  # degrees
_STRAIGHT_SHARE = 0.95  # of a bar's length, one row of pixels is inked
_UNTICKED_SHARE = 0.5  # of its length
_SQUARE_SHARE = 0.9  # of its shaft's thickness, a bar has this share a pixel from its end

_SLIVER = 0.1  # a rim's area, over the square of its length along the floor's end
_LEAST_ARC = 0.25  # of the photograph's shorter side
_WALL_RADIUS = 0.02  # of its length; see `Thing.radius`
_FRAME_SHARE = 0.2  # of what it encloses

_USUAL_QUANTILE = 0.35
_LEAST_PEAK = 0.1
_GREY_PEAK = 0.4  # of the usual peak; a grey thing with less is a stain, a shadow, glare or a clear wall
_TINTED_PEAK = 0.2
_RIM_PEAK = 0.5  # what lies at the wall with less is a reflection, or a tidemark
_FIBRE_RADIUS = 0.35  # of the usual radius
_FIBRE_SHAPE = 20  # its area over the square of its radius; so it is ten times as long as that radius
_SLIGHT_PEAK = 0.7


class Sorted(NamedTuple):
    thing: Thing
    kind: Kind


def sorted_things(floors: Iterable[Floor], least_area: float) -> list[Sorted]:
    """The things of at least this area on the floors, each with its kind. Grit still passes for animals."""
    cards: list[Sorted] = []
    kinds: dict[Thing, Kind] = {}
    for floor in floors:
        covered, own_cards = _without_cards(floor)
        cards += own_cards
        side = min(floor.reduced.full.shape[:2])
        kinds |= {thing: _kind_by_shape(thing, side) for thing in floor.things(covered, least_area)}
    things = list(kinds)

    bars = [each.thing for each in cards] + [thing for thing in things if kinds[thing] == "label or bar"]
    inked = [thing for thing in things if thing.area >= DUST_PX / 2 and kinds[thing] != "rim"]
    for thing in letters(inked, bars):
        if kinds[thing] == "animal":
            kinds[thing] = "writing"

    others = [thing for thing in things if kinds[thing] == "animal"]
    usual = _Usual.of(others)
    for thing in others:
        kinds[thing] = usual.kind_of(thing)
    return cards + [Sorted(*pair) for pair in kinds.items()]


def _without_cards(floor: Floor) -> tuple[np.ndarray, list[Sorted]]:
    """The covered part of the floor without its cards and labels; and those.

    They are told by their edges, as wholes, because some of their patches have the floor's own colour.
    """
    covered = floor.covered.copy()
    cards = []
    for window, patch in pieces(floor.covered, _LEAST_CARD_PX):
        contours = outer_contours(patch & above(floor.reduced.steps[window], _PAPER_EDGE))
        if not contours:
            continue
        contour = max(contours, key=len)
        kind: Kind
        if _has_many_hues(floor.reduced.image[window], patch, _CHROMA * floor.greatest_contrast):
            kind = "colour card"
            (contour,) = outer_contours(patch)
        elif is_rectangle(contour, least_width=2 * _LEAST_CORNERED_PX):
            kind = "label or bar"
        else:
            continue
        if _is_compact(contour):
            whole = cv2.fillConvexPoly(np.zeros_like(patch), cv2.convexHull(contour), 1)
            covered[window] &= 1 - whole
            cards.append(Sorted(floor.thing_of(window, whole), kind))
    return covered, cards


def _is_compact(contour: np.ndarray) -> bool:
    """Unlike a rim with its reflections, or a chain of animals."""
    return cv2.contourArea(contour) >= _COMPACT_SHARE * cv2.contourArea(cv2.convexHull(contour))


def _has_many_hues(image: np.ndarray, mask: np.ndarray, chroma: float) -> bool:
    hue, saturation, value = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2HSV_FULL))
    coloured = mask & (cv2.multiply(saturation, value, scale=1 / 255) >= chroma).view(np.uint8)
    counts = cv2.calcHist([hue], [0], coloured, [_HUES], [0, 256])
    return np.count_nonzero(counts >= _LEAST_PATCH * cv2.countNonZero(mask)) >= _LEAST_HUES


def is_rectangle(contour: np.ndarray, least_width: float) -> bool:
    """Whether it fills its least rectangle, right into the corners."""
    rectangle = cv2.minAreaRect(contour)
    width, length = sorted(rectangle[1])
    if width + 1 < least_width or cv2.contourArea(contour) < _RECTANGLE_SHARE * (width - 0.5) * (length - 0.5):
        return False
    gaps = [-cv2.pointPolygonTest(contour, corner, measureDist=True) for corner in cv2.boxPoints(rectangle).tolist()]
    return float(np.mean(gaps)) <= _CORNER_GAP * width + _CORNER_BLUR_PX


def _kind_by_shape(thing: Thing, side: int) -> Kind:
    if thing.area < _SLIVER * thing.edge_px**2 or _is_wall(thing, side):
        return "rim"
    if is_rectangle(thing.contour, _LEAST_CORNERED_PX) or (not thing.is_brown and _is_ruled(thing)):
        return "label or bar"
    return "animal"


def _is_wall(thing: Thing, side: int) -> bool:
    """Whether it is a long arc of a true circle, or a thin frame around a large space."""
    if max(thing.mask.shape) < _LEAST_ARC * side:
        return False
    if thing.area < _FRAME_SHARE * cv2.contourArea(thing.contour) and min(thing.mask.shape) >= _LEAST_ARC * side:
        return True
    points = thing.contour[:, 0].astype(float)
    design = np.column_stack([2 * points, np.ones(len(points))])
    centre = np.linalg.lstsq(design, (points**2).sum(axis=1))[0][:2]
    radii = np.hypot(*(points - centre).T)
    is_thin = thing.radius < _WALL_RADIUS * max(thing.mask.shape)
    return bool(is_thin and thing.is_grey and radii.std() <= thing.radius + 1)


def _is_ruled(thing: Thing) -> bool:
    """Whether it is a scale bar or a printed ruler: a level or upright shaft, even to both ends, with any ticks."""
    centre, (across, down), angle = cv2.minAreaRect(thing.contour)
    breadth, length = sorted([across, down])
    tilt = abs((angle + 45) % 90 - 45)
    if length < max(_LEAST_BAR_PX, _LEAST_BAR_ASPECT * breadth) or tilt > _GREATEST_TILT:
        return False
    size = (round(length) + 1, round(breadth) + 3)
    turn = cv2.getRotationMatrix2D(centre, angle if across >= down else angle + 90, 1)
    turn[:, 2] += (np.array(size) - 1) / 2 - centre
    level = cv2.warpAffine(thing.mask * 255, turn, size) / 255

    thickness = level.sum(axis=0)
    shaft = np.quantile(thickness, 0.25)
    is_straight = level.mean(axis=1).max() >= _STRAIGHT_SHARE
    is_even = np.mean(np.abs(thickness - shaft) <= 0.5) >= _UNTICKED_SHARE
    is_square = min(thickness[1], thickness[-2]) >= _SQUARE_SHARE * shaft
    return bool(is_straight and is_even and is_square)


class _Usual(NamedTuple):
    """What the things on one floor are mostly like."""

    peak: float
    radius: float
    area: float
    is_lighter: bool  # than the floor

    @classmethod
    def of(cls, things: Sequence[Thing]) -> _Usual:
        clear = [thing for thing in things if thing.area >= DUST_PX and thing.peak >= _LEAST_PEAK]
        if not clear:
            return cls(0, 0, 0, True)
        areas = np.array([thing.area for thing in clear])
        peaks = np.array([thing.peak for thing in clear])
        # Weighted by size and contrast, so that many faint specks do not set the standard.
        weights = np.sqrt(areas) * peaks**2
        columns = np.array([peaks, [thing.radius for thing in clear], areas])
        peak, radius, area = np.quantile(columns, _USUAL_QUANTILE, axis=1, weights=weights, method="inverted_cdf")
        return cls(peak, radius, area, bool(np.average([thing.is_lighter for thing in clear], weights=weights) > 0.5))

    def kind_of(self, thing: Thing) -> Kind:
        may_be_glare = thing.is_lighter and not self.is_lighter
        share = _GREY_PEAK if thing.is_grey or may_be_glare else _TINTED_PEAK
        if thing.peak < max(_LEAST_PEAK, share * self.peak):
            return "faint"
        if thing.edge_px > 0 and thing.peak < _RIM_PEAK * self.peak:
            return "rim"
        is_slight = thing.area < self.area and thing.peak < _SLIGHT_PEAK * self.peak
        if is_slight and may_be_glare and not thing.is_brown:
            return "faint"
        if is_slight and thing.radius < _FIBRE_RADIUS * self.radius and thing.area >= _FIBRE_SHAPE * thing.radius**2:
            return "fibre"
        return "animal"
