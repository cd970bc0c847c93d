"""Animals that touch. They are parted only into pieces that are like the tray's single animals, and always flagged.

A wrong cut makes two animals of a wasp, or of a moth and its wing, so a doubtful shape is left whole.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import skimage.measure
import skimage.segmentation

from pybiomass.measuring.masks import fill_holes
from pybiomass.measuring.trays.pixels import depths, outer_contours
from pybiomass.measuring.trays.things import Thing

_PLAIN_SOLIDITY = 0.96  # a shape that fills so much of its convex hull is one body
_LIMB_RADIUS = 0.4  # of the body's radius; what is thinner is a limb
_PATCH_SHARE = 0.2  # of an animal's area
_LEAST_LOBE = 0.1  # of the largest piece of a body
_LOBED = 2  # notches
_NOTCH_TURN = 45  # degrees, between two arms of the outline. One body bends more gently.
_NOTCH_DEPTH = 0.5  # of the body's radius, inside its convex hull. Those between segments are shallower.
_CORNER_SHARE = 0.8
_ARM_RADIUS = 0.6  # of the body's radius
_LEAST_ARM_PX = 4

_SLENDER = 20  # a worm's area, over the square of its radius
_WORM_EVENNESS = 0.75
_KINK_TURN = 50
_MOST_KINKS = 2  # two worms that cross make more

_CORE_DEPTHS = (0.4, 0.55, 0.7, 0.8, 0.9)  # of the radius
_LEAST_PAIR = 1.4  # times the usual area
_LIKELY_PAIR = 1.75
_PART_AREAS = (0.45, 2.0)  # of the usual area
_PART_RADII = (0.6, 1.6)  # of the usual radius
_PART_CONTRAST = 0.6  # of the clump's; a paler piece is a wing
_ALIKE_SHARE = 0.75  # of the animals lie within `_PART_AREAS`, on a tray that has a usual size


class _Single(NamedTuple):
    """What one animal is like, on a tray whose animals are alike."""

    area: float
    radius: float
    is_lobed: bool


def separated(animals: Sequence[Thing], least_area: float) -> list[Thing]:
    """`animals`, with those that touch parted or marked. Those under `least_area` are left as they are."""
    notches = {animal: _body_notches(animal) for animal in animals if animal.area >= least_area}
    if not any(notches.values()):
        return list(animals)
    plain = [animal for animal, count in notches.items() if count < _LOBED]
    # Where most are lobed, as ants are, that is their shape.
    are_lobed = len(notches) - len(plain) > max(len(plain), 2)
    singles = list(notches) if are_lobed else plain
    single = _usual_single(singles, are_lobed)
    usual_area = float(np.median([animal.area for animal in singles])) if singles else math.inf

    result = []
    for animal in animals:
        count = notches.get(animal, 0)
        may_be_pair = single is not None and count > 0 and animal.area >= _LEAST_PAIR * usual_area
        parts = _parts(animal, single) if single is not None and may_be_pair else [animal]
        if are_lobed:
            is_doubtful = count >= _LOBED and animal.area >= _LIKELY_PAIR * usual_area
        else:
            is_doubtful = count >= _LOBED or may_be_pair
        for part in parts:
            part.touches = is_doubtful or len(parts) > 1
        result += parts
    return result


def _usual_single(singles: Sequence[Thing], are_lobed: bool) -> _Single | None:
    """None if their sizes differ too much to tell."""
    if not singles:
        return None
    areas = np.array([animal.area for animal in singles])
    ratios = areas / np.median(areas)
    if np.mean((_PART_AREAS[0] <= ratios) & (ratios <= _PART_AREAS[1])) < _ALIKE_SHARE:
        return None
    return _Single(float(np.median(areas)), float(np.median([animal.radius for animal in singles])), are_lobed)


def _body_notches(animal: Thing) -> int:
    """The number of notches in its body, without limbs. A body in several pieces counts as `_LOBED`."""
    if animal.solidity >= _PLAIN_SOLIDITY:
        return 0
    if animal.area > _SLENDER * animal.radius**2 and animal.evenness >= _WORM_EVENNESS:
        kinks = _notches(animal.contour, arm=max(round(3 * animal.radius), 2 * _LEAST_ARM_PX), least_turn=_KINK_TURN)
        return kinks if kinks > _MOST_KINKS else 0
    depth = _depth_without_holes(animal)
    radius = float(depth.max())
    limb_radius = _LIMB_RADIUS * radius
    beyond_core = (depth <= limb_radius).view(np.uint8)
    contours = outer_contours((depths(beyond_core) <= limb_radius).view(np.uint8))
    areas = [cv2.contourArea(contour) for contour in contours]
    if sum(area >= _LEAST_LOBE * max(areas) for area in areas) > 1:
        return _LOBED
    contour = contours[int(np.argmax(areas))]
    arm = max(round(_ARM_RADIUS * radius), _LEAST_ARM_PX)
    return _notches(contour, arm, _NOTCH_TURN, least_depth=_NOTCH_DEPTH * radius)


def _depth_without_holes(animal: Thing) -> np.ndarray:
    """Pale patches leave small holes in a body. A large one is floor, inside a coil or a ring of animals."""
    holes_area = cv2.contourArea(animal.contour) - animal.area
    if 0 < holes_area < _PATCH_SHARE * animal.area:
        return depths(fill_holes(animal.mask).view(np.uint8))
    return animal.depth


def _notches(contour: np.ndarray, arm: int, least_turn: float, least_depth: float = 0) -> int:
    """The number of sharp inward corners, judged from the points `arm` steps to each side.

    From twice as far, a corner turns by about as much, whereas a smooth bend turns by twice as much.
    """
    points = contour[:, 0] @ np.array([1, 1j])
    if len(points) < 4 * arm:
        return 0
    steps = np.arange(len(points))
    is_notch = _turns(points, arm) > np.maximum(least_turn, _CORNER_SHARE * _turns(points, 2 * arm))
    hull = cv2.convexHull(contour)
    for step in np.flatnonzero(is_notch):
        is_notch[step] = cv2.pointPolygonTest(hull, contour[step, 0].tolist(), measureDist=True) >= least_depth
    starts = np.flatnonzero(is_notch & ~is_notch[steps - 1])
    return int(np.count_nonzero(np.diff(starts, append=starts[:1] + len(points)) > 2 * arm))


def _turns(points: np.ndarray, arm: int) -> np.ndarray:
    """In degrees, at each point of a contour that is given as complex numbers. Inward corners are positive."""
    steps = np.arange(len(points))
    arriving = points - points[steps - arm]
    leaving = points[(steps + arm) % len(points)] - points
    return np.angle(leaving * arriving.conj(), deg=True)


def _parts(clump: Thing, single: _Single) -> list[Thing]:
    """The clump, cut at its necks into animals of about the usual size; or whole, if there is no such cut."""
    depth = _depth_without_holes(clump)
    radius = min(float(depth.max()), _PART_RADII[1] * single.radius)
    for share in _CORE_DEPTHS:
        cores, count = skimage.measure.label(depth > share * radius, return_num=True)
        if not 2 <= count <= clump.area / single.area / _PART_AREAS[0]:
            continue
        owners = skimage.segmentation.watershed(-depth, cores, mask=clump.mask.view(bool), connectivity=2)
        parts = [clump.part(clump.mask & (owners == number).view(np.uint8)) for number in range(1, count + 1)]
        contrasts = [cv2.mean(part.contrast, part.mask)[0] for part in parts]
        if min(contrasts) >= _PART_CONTRAST * max(contrasts) and all(_is_like(part, single) for part in parts):
            return parts
    return [clump]


def _is_like(part: Thing, single: _Single) -> bool:
    has_area = _PART_AREAS[0] <= part.area / single.area <= _PART_AREAS[1]
    has_radius = _PART_RADII[0] <= part.radius / single.radius <= _PART_RADII[1]
    return has_area and has_radius and (not single.is_lobed or _body_notches(part) >= _LOBED)
