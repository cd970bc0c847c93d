"""The floor of a tray or dish: the smooth surface on which the animals lie.

Sharp edges divide a reduced copy of the photograph into smooth surfaces: the floor, the bench, a label. The floor is
large and has things on it. Trays, dishes and wells are convex, so it reaches as far as its convex hull, and an animal
that leans on the wall is inside that.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import skimage.measure

from pybiomass.measuring.masks import SQUARE_3, Box, above
from pybiomass.measuring.trays.pixels import highest_channel

_REDUCED_SIDE_PX = 1200  # at most
_LEAST_EDGE = 5  # grey levels across three pixels
_EDGE_OVER_NOISE = 3  # times the lower quartile of the steps
_NOISIER_MIDDLE = 2  # at most, than the whole
_LEAST_SURFACE = 0.01  # of the photograph or region
_LEAST_HOLE_PX = 30  # in the reduced image; smaller ones are noise and dust
_CONVEX_SHARE = 0.85  # of its hull, a convex surface covers this share, with what lies on it
_LEAST_DISH = 0.08  # of the photograph. A smaller surface may be a large animal's back,
_LEAST_DISHES = 0.2  # unless several add up to this share.
_SURE_DISH = 0.25  # a convex surface so large is a dish even if it is empty
_LEAST_TWIN = 0.2  # of the first floor's area, for a second dish or compartment
_SAME_COLOUR = 30  # grey levels
_NO_SHADING = 70  # grey levels; uneven light does not take the floor so far from its local median
_SPARSE = 16  # one pixel in so many gives that median
_CELL_PX = 6  # of the reduced image, over which the floor's colour is averaged


@dataclass(frozen=True)
class Reduced:
    """A photograph at no more than `_REDUCED_SIDE_PX`."""

    full: np.ndarray
    image: np.ndarray
    factor: int
    steps: np.ndarray  # the greatest difference in level around each pixel

    @classmethod
    def of(cls, full: np.ndarray) -> Reduced:
        height, width = full.shape[:2]
        factor = min(math.ceil(max(height, width) / _REDUCED_SIDE_PX), height, width)
        whole_blocks = full[: height - height % factor, : width - width % factor]
        image = cv2.resize(whole_blocks, (width // factor, height // factor), interpolation=cv2.INTER_AREA)
        steps = cv2.morphologyEx(cv2.GaussianBlur(image, (3, 3), 0), cv2.MORPH_GRADIENT, SQUARE_3)
        return cls(full, image, factor, highest_channel(steps))

    def edges(self, within: np.ndarray) -> np.ndarray:
        """The steps that stand out from the noise in the middle of the mask `within`, where the floor usually is."""
        whole = Box.around(within)
        middle = Box(
            whole.width // 4, whole.height // 4, whole.width - whole.width // 4, whole.height - whole.height // 4
        )
        steps = whole.crop(self.steps)
        noise = np.percentile(middle.crop(steps)[::3, ::3], 25)
        unsaturated = steps[::5, ::5][steps[::5, ::5] > 0]
        if unsaturated.size:  # the middle may be all animal
            noise = min(noise, _NOISIER_MIDDLE * np.percentile(unsaturated, 25))
        return above(self.steps, max(_LEAST_EDGE, _EDGE_OVER_NOISE * float(noise)))


@dataclass(frozen=True, eq=False)
class Surface:
    """A smooth part of the reduced image."""

    bare: np.ndarray  # its mask, without the things on it
    hull: np.ndarray  # (n, 1, 2) corners
    area: float  # with the things on it
    n_things: int
    colour: np.ndarray

    @classmethod
    def of(cls, bare: np.ndarray, image: np.ndarray) -> Surface:
        contours, _ = cv2.findContours(bare, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        areas = np.array([cv2.contourArea(contour) for contour in contours])
        hull = cv2.convexHull(contours[int(areas.argmax())])
        n_things = int((areas >= _LEAST_HOLE_PX).sum()) - 1
        return cls(bare, hull, areas.max(), n_things, np.array(cv2.mean(image, bare)[:3]))

    @property
    def is_convex(self) -> bool:
        return self.area >= _CONVEX_SHARE * cv2.contourArea(self.hull)

    def has_colour_of(self, other: Surface) -> bool:
        return bool(np.abs(self.colour - other.colour).max() <= _SAME_COLOUR)

    def hull_mask(self) -> np.ndarray:
        return cv2.fillConvexPoly(np.zeros_like(self.bare), self.hull, 1)

    def surrounds(self, other: Surface) -> bool:
        centre = cv2.minAreaRect(other.hull)[0]
        is_larger = cv2.contourArea(self.hull) > cv2.contourArea(other.hull)
        return is_larger and cv2.pointPolygonTest(self.hull, centre, measureDist=False) > 0

    def surely_bare(self, image: np.ndarray) -> np.ndarray:
        """`bare`, without any smooth animal that fades into it at one end. That is far from the local median."""
        alone = np.where(self.bare[::_SPARSE, ::_SPARSE, None], image[::_SPARSE, ::_SPARSE], self.colour)
        median = cv2.medianBlur(alone.astype(np.uint8), max(alone.shape) // 4 * 2 + 1)
        deviation = cv2.absdiff(image, cv2.resize(median, self.bare.shape[::-1]))
        return cv2.subtract(self.bare, above(highest_channel(deviation), _NO_SHADING))


def background(image: np.ndarray, bare: np.ndarray) -> np.ndarray:
    """The reduced `image` as it would be if its `bare` part had nothing on it, and went on for ever."""
    height, width = bare.shape
    cells = (max(width // _CELL_PX, 1), max(height // _CELL_PX, 1))
    bare_only = cv2.copyTo(cv2.cvtColor(image, cv2.COLOR_RGB2RGBA), bare)  # the fourth channel is a weight
    whole_cells = bare_only[: cells[1] * _CELL_PX, : cells[0] * _CELL_PX]
    sums = cv2.resize(whole_cells.astype(np.float32), cells, interpolation=cv2.INTER_AREA)
    colours = cv2.convertScaleAbs(_filled_in(sums / 255), alpha=255)
    return cv2.resize(colours, (width, height), interpolation=cv2.INTER_LINEAR)


def _filled_in(sums: np.ndarray) -> np.ndarray:
    """Colours from their weighted `sums` and weights. Where there is little weight, they come from a coarser scale."""
    sums = cv2.GaussianBlur(sums, (5, 5), 0)
    height, width = sums.shape[:2]
    weight = sums[..., 3:]
    if max(height, width) <= 2:
        return sums[..., :3] / np.maximum(weight, 1e-9)
    coarser = cv2.resize(_filled_in(cv2.pyrDown(sums)), (width, height), interpolation=cv2.INTER_LINEAR)
    return sums[..., :3] + (1 - weight) * coarser


def surfaces(reduced: Reduced, smooth: np.ndarray, whole_area: float) -> list[Surface]:
    """The connected parts of the mask `smooth` that are large enough to be a floor."""
    labels = skimage.measure.label(smooth.view(bool), connectivity=1)
    areas = np.bincount(labels.ravel())
    large = np.flatnonzero(areas[1:] >= _LEAST_SURFACE * whole_area) + 1
    return [Surface.of((labels == number).view(np.uint8), reduced.image) for number in large]


def likeliest_floors(candidates: Sequence[Surface]) -> list[Surface]:
    """The surface that is largest and holds the most, and any like it: a second dish, or the tray's other half."""
    first = max(candidates, key=lambda surface: surface.area * math.sqrt(1 + surface.n_things))
    floors = [first]
    for other in sorted(candidates, key=lambda surface: -surface.area):
        is_alike = other.area >= _LEAST_TWIN * first.area and other.has_colour_of(first)
        is_apart = not any(floor is other or floor.surrounds(other) or other.surrounds(floor) for floor in floors)
        if is_alike and is_apart and other.is_convex:
            floors.append(other)
    return floors


def dishes_on(bench: Surface, candidates: Sequence[Surface], whole_area: float) -> list[Surface]:
    """The surfaces that would make `bench` a bench, because they are dishes that stand on it."""
    inner = [other for other in candidates if bench.surrounds(other) and other.is_convex]
    dishes = [dish for dish in inner if dish.n_things > 0 or is_surely_dish(dish, whole_area)]
    shares = [dish.area / whole_area for dish in dishes]
    if max(shares, default=0) < _LEAST_DISH and sum(shares) < _LEAST_DISHES:
        return []
    return likeliest_floors(dishes)


def is_surely_dish(surface: Surface, whole_area: float) -> bool:
    return surface.area >= _SURE_DISH * whole_area
