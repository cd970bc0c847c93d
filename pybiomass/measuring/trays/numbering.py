"""The animals of one photograph, each with a number that the user's options cannot pass to another.

Weights are written against these numbers. So they come from the whole photograph, searched with no options. A
`region` or a least size only leaves some out, or adds animals under names that no other has had.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pybiomass.measuring.trays.clutter import DUST_PX, Sorted
from pybiomass.measuring.trays.finding import Found, find
from pybiomass.measuring.trays.floors import Reduced
from pybiomass.measuring.trays.regions import Area
from pybiomass.measuring.trays.things import Thing

_SAME_SHARE = 0.5  # of each of two outlines is in the other, if they are of one animal


class Numbered(NamedTuple):
    animals: dict[str, Thing]  # in the order of their numbers
    others: list[Sorted]
    least_area: float
    floors: list[np.ndarray]


def numbered(image: np.ndarray, areas: Sequence[Area], min_area_px: float | None) -> Numbered:
    reduced = Reduced.of(image)
    smallest = DUST_PX if min_area_px is None else min_area_px
    found = find(reduced, (), smallest)
    animals = _with_numbers(found)
    if areas:
        found = find(reduced, areas, smallest)
        animals = _in_region(found.animals, animals, areas)

    least_area = found.grit_area if min_area_px is None else min_area_px
    kept = {number: animal for number, animal in animals.items() if animal.area >= least_area}
    grit = [Sorted(animal, "grit") for animal in animals.values() if animal.area < least_area]
    others = [each for each in [*found.others, *grit] if each.thing.area >= min(DUST_PX, least_area)]
    return Numbered(kept, others, least_area, found.floors)


def _with_numbers(found: Found) -> dict[str, Thing]:
    """The animals are numbered as one reads a page. What would be grit follows, from the largest down."""
    animals = [animal for animal in found.animals if animal.area >= found.grit_area]
    grit = [animal for animal in found.animals if animal.area < found.grit_area]
    in_order = _in_rows(animals) + sorted(grit, key=lambda thing: (-thing.area, thing.centre))
    return {str(number): animal for number, animal in enumerate(in_order, start=1)}


def _in_rows(animals: Sequence[Thing]) -> list[Thing]:
    """A row is the highest animal that is left, with those whose centres are under a usual length below its own."""
    if not animals:
        return []
    row_height = np.median([max(animal.mask.shape) for animal in animals])
    rows: list[list[Thing]] = []
    for animal in sorted(animals, key=lambda animal: animal.centre[::-1]):
        if not rows or animal.centre[1] > rows[-1][0].centre[1] + row_height:
            rows.append([])
        rows[-1].append(animal)
    return [animal for row in rows for animal in sorted(row, key=lambda animal: animal.centre)]


def _in_region(found: Sequence[Thing], known: dict[str, Thing], areas: Sequence[Area]) -> dict[str, Thing]:
    """The animals `found` in the region, under the numbers that they are `known` by in the whole photograph.

    One that only the region reveals is named by its place. A known one that the region's border cuts is whole if its
    centre is inside, and otherwise left out.
    """
    numbers = list(known)
    boxes = np.array([_box(animal) for animal in known.values()]).reshape(-1, 4)
    matched: dict[str, Thing] = {}
    new: dict[str, Thing] = {}
    for animal in found:
        left, top, right, bottom = _box(animal)
        is_near = (boxes[:, 0] < right) & (boxes[:, 2] > left) & (boxes[:, 1] < bottom) & (boxes[:, 3] > top)
        shared = {numbers[index]: _overlap(animal, known[numbers[index]]) for index in np.flatnonzero(is_near)}
        number = max(shared, key=shared.__getitem__, default="")
        is_within = shared.get(number, 0) > _SAME_SHARE * animal.area
        if is_within and animal.edge_px > 0 and known[number].edge_px == 0:
            if any(area.holds(*known[number].centre) for area in areas):
                matched[number] = known[number]
        elif is_within and shared[number] > _SAME_SHARE * known[number].area:
            matched[number] = animal
        else:
            x, y = animal.centre
            new[f"x{x:.0f}y{y:.0f}"] = animal
    return {number: matched[number] for number in numbers if number in matched} | new


def _box(thing: Thing) -> tuple[int, int, int, int]:
    height, width = thing.mask.shape
    return thing.left, thing.top, thing.left + width, thing.top + height


def _overlap(one: Thing, other: Thing) -> int:
    """The number of pixels that they share. Their boxes must overlap."""
    boxes = np.array([_box(one), _box(other)])
    left, top = boxes[:, :2].max(axis=0)
    right, bottom = boxes[:, 2:].min(axis=0)
    first, second = (
        thing.mask[top - thing.top : bottom - thing.top, left - thing.left : right - thing.left]
        for thing in (one, other)
    )
    return np.count_nonzero(first & second)
