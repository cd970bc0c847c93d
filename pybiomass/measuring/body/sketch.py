"""A silhouette redrawn at a standard size, so that every animal costs about the same and is measured as finely."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

_AREA = 2000  # of a sketch's animal, in its pixels
_LEAST_DEPTH = 6.0  # a slender animal is drawn larger, until it is this deep
_MOST_ENLARGED = 2.0
_MARGIN = 3
_FULL = 255
_LEAST_COVER = 0.5

_THICK_WALL = 0.35  # as a share of the greatest depth
_ENCLOSED = 0.6  # a hole lies in the body, and not between legs, if this share of its wall is thick
_EYE_RADIUS = 0.7  # a round hole with this share of the greatest depth is the eye of a closed curl
_EYE_ROUNDNESS = 0.7


class Sketch(NamedTuple):
    cover: np.ndarray  # the share of each pixel that lies on the animal, as float32
    inside: np.ndarray  # the pixels that mostly do, as uint8
    depth: np.ndarray  # how far each of those is from the outline
    greatest_depth: float
    zoom: float  # the sketch's pixels for each of the mask's

    @classmethod
    def of(cls, cover: np.ndarray, zoom: float) -> Sketch:
        inside = (cover >= min(_LEAST_COVER, cover.max())).view(np.uint8)
        depth = cv2.distanceTransform(inside, cv2.DIST_L2, cv2.DIST_MASK_5)
        depth = cv2.max(depth - 0.5, 0.0)  # the outline runs between the centres of pixels
        return cls(cover, inside, depth, float(depth.max()), zoom)


def sketch(mask: np.ndarray) -> Sketch:
    full = cv2.compare(mask, 0, cv2.CMP_GT)
    zoom = math.sqrt(_AREA / cv2.countNonZero(full))
    drawn = Sketch.of(resized(full, zoom) / _FULL, zoom)
    if drawn.greatest_depth < _LEAST_DEPTH - 1:
        zoom *= min(_LEAST_DEPTH / drawn.greatest_depth, _MOST_ENLARGED)
        drawn = Sketch.of(resized(full, zoom) / _FULL, zoom)
    return without_holes(drawn)


def resized(picture: np.ndarray, zoom: float) -> np.ndarray:
    """A uint8 `picture` at `zoom` times its size, as float32, inside a blank margin."""
    while zoom <= 0.5:  # halving is several times quicker than averaging over any other area
        picture = cv2.resize(_with_margin(picture, 2), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        zoom *= 2
    picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR)
    return _with_margin(picture, _MARGIN).astype(np.float32)


def sample(picture: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The values of a float32 picture at (x, y) points, which need not be the centres of pixels."""
    places = np.ascontiguousarray(points, np.float32).reshape(len(points), -1, 2)
    return cv2.remap(picture, places, None, cv2.INTER_LINEAR).reshape(points.shape[:-1])


def outlines(mask: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The (x, y) pixels around each piece of a uint8 `mask`, and around each hole."""
    found, hierarchy = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    parents = hierarchy[0, :, 3].tolist()
    pieces = [outline[:, 0] for outline, parent in zip(found, parents, strict=True) if parent < 0]
    holes = [outline[:, 0] for outline, parent in zip(found, parents, strict=True) if parent >= 0]
    return pieces, holes


def without_holes(drawn: Sketch) -> Sketch:
    """With highlights and clear patches filled in. Gaps between legs, and the eye of a closed curl, stay open."""
    _, holes = outlines(drawn.inside)
    holes = [hole for hole in holes if not _is_eye(hole, drawn.greatest_depth)]
    if not holes:
        return drawn

    wall = _THICK_WALL * drawn.greatest_depth
    to_core = cv2.distanceTransform((drawn.depth < wall).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    is_thick = to_core <= wall + 0.5
    holes = [hole for hole in holes if is_thick[hole[:, 1], hole[:, 0]].mean() >= _ENCLOSED]
    if not holes:
        return drawn
    return Sketch.of(cv2.drawContours(drawn.cover.copy(), holes, -1, [1], cv2.FILLED), drawn.zoom)


def _is_eye(hole: np.ndarray, greatest_depth: float) -> bool:
    area = cv2.contourArea(hole)
    hull = cv2.convexHull(hole)
    roundness = 4 * math.pi * area / cv2.arcLength(hull, True) ** 2
    return area >= math.pi * (_EYE_RADIUS * greatest_depth + 0.5) ** 2 and roundness >= _EYE_ROUNDNESS


def _with_margin(picture: np.ndarray, width: int) -> np.ndarray:
    return cv2.copyMakeBorder(picture, width, width, width, width, cv2.BORDER_CONSTANT | cv2.BORDER_ISOLATED)
