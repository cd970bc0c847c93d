"""Everything on the floors of one photograph, sorted into animals and the rest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pybiomass.measuring.trays.clutter import DUST_PX, Sorted, sorted_things
from pybiomass.measuring.trays.floors import Reduced, Surface, dishes_on, is_surely_dish, likeliest_floors, surfaces
from pybiomass.measuring.trays.regions import Area
from pybiomass.measuring.trays.things import Floor, Thing
from pybiomass.measuring.trays.touching import separated
from pybiomass.measuring.trays.wells import find_wells

_GRIT_SHARE = 0.05  # of the median area
_GRIT_GAP = 2  # animals are at least so many times as large as the largest grit,
_GRIT_AT_GAP = 0.2  # which has at most this share of their median area
_BENCH_RATIO = 4  # a surface with so many times the things of the dishes on it is no bench
_WALLED_SHARE = 0.93  # of its hull; a floor that covers less has walls that reach into it


class Found(NamedTuple):
    animals: list[Thing]  # of any size that was asked for, so with the grit
    others: list[Sorted]
    grit_area: float  # by default, what is smaller is grit
    floors: list[np.ndarray]  # the corners of each, in the photograph


class _OnFloors(NamedTuple):
    floors: list[Surface]
    things: list[Sorted]

    @property
    def n_animals(self) -> int:
        return sum(kind == "animal" and thing.area >= DUST_PX for thing, kind in self.things)


def find(reduced: Reduced, areas: Sequence[Area], least_area: float) -> Found:
    """What lies in these `areas`, or in the whole photograph if there are none.

    `least_area` says only how small a thing is still looked at. No outline or decision depends on it.
    """
    least_area = min(least_area, DUST_PX / 2)
    masks = [_mask_of(area, reduced, reduced.factor) for area in areas] or [np.ones_like(reduced.steps)]
    floors: list[Surface] = []
    things: list[Sorted] = []
    for within in _merged(masks):
        found = _search(reduced, within, least_area)
        floors += found.floors
        things += found.things

    animals = [thing for thing, kind in things if kind == "animal"]
    grit_area = _grit_area([animal.area for animal in animals])
    corners = [(floor.hull[:, 0] + 0.5) * reduced.factor for floor in floors]
    return Found(separated(animals, grit_area), [each for each in things if each.kind != "animal"], grit_area, corners)


def _mask_of(area: Area, reduced: Reduced, scale: float) -> np.ndarray:
    """An area in the reduced image, whose pixels are `scale` times as large as the area's own."""
    height, width = reduced.steps.shape
    x = (np.arange(width, dtype=np.float32) + 0.5) * scale
    y = (np.arange(height, dtype=np.float32)[:, None] + 0.5) * scale
    return area.holds(x, y).view(np.uint8)


def _merged(masks: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The masks that are not empty, with those that overlap as one, so that no animal is found twice."""
    apart: list[np.ndarray] = []
    for mask in masks:
        overlaps = [(other & mask).any() for other in apart]
        joined = [other for other, overlap in zip(apart, overlaps, strict=True) if overlap]
        apart = [other for other, overlap in zip(apart, overlaps, strict=True) if not overlap]
        apart.append(np.maximum.reduce([mask, *joined]))
    return [mask for mask in apart if mask.any()]


def _search(reduced: Reduced, within: np.ndarray, least_area: float) -> _OnFloors:
    whole_area = cv2.countNonZero(within)
    smooth = cv2.subtract(within, reduced.edges(within))
    candidates = surfaces(reduced, smooth, whole_area)
    if not candidates:
        return _OnFloors([], [])
    floors = likeliest_floors(candidates)
    first = floors[0]

    dishes = dishes_on(first, candidates, whole_area)
    if dishes:
        in_dishes = _on(dishes, reduced, least_area)
        if is_surely_dish(dishes[0], whole_area) or _BENCH_RATIO * in_dishes.n_animals > first.n_things:
            return in_dishes
    if first.area < _WALLED_SHARE * cv2.contourArea(first.hull) or any(map(first.surrounds, candidates)):
        in_wells = _on(_well_floors(reduced, smooth, whole_area, first), reduced, least_area)
        if in_wells.n_animals > 0:
            return in_wells
    return _on(floors, reduced, least_area)


def _well_floors(reduced: Reduced, smooth: np.ndarray, whole_area: float, plate: Surface) -> list[Surface]:
    floors = []
    for well in find_wells(reduced.image, whole_area):
        within = _mask_of(well, reduced, 1)
        candidates = surfaces(reduced, smooth & within, cv2.countNonZero(within))
        if candidates:
            floors += likeliest_floors(candidates)
    return [floor for floor in floors if floor.has_colour_of(plate)]


def _on(floors: list[Surface], reduced: Reduced, least_area: float) -> _OnFloors:
    return _OnFloors(floors, sorted_things((Floor(reduced, floor) for floor in floors), least_area))


def _grit_area(areas: Sequence[int]) -> float:
    """The area under which a thing is grit.

    That is dust, and what is tiny beside the median. Where sizes run on from dust up to a wide gap, with much larger
    things beyond it, it is all that lies below the gap.
    """
    sizes = np.sort([area for area in areas if area >= DUST_PX / 2])
    if not (sizes >= DUST_PX).any():
        return DUST_PX
    least = max(DUST_PX, _GRIT_SHARE * float(np.median(sizes[sizes >= DUST_PX])))
    gaps = np.flatnonzero(sizes[1:] >= _GRIT_GAP * sizes[:-1])
    if sizes[0] >= DUST_PX or gaps.size == 0:
        return least
    below, beyond = np.split(sizes, [gaps[0] + 1])
    is_grit = below[-1] <= _GRIT_AT_GAP * np.median(beyond) and np.median(below) < 2 * DUST_PX
    return max(least, float(below[-1] + 1)) if is_grit else least
