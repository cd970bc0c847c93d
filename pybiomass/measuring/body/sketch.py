"""A silhouette redrawn at a standard size, so that every animal costs the same and is measured as finely."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

_AREA = 2500  # of a sketch's animal, in its pixels
_MARGIN = 3
_FULL = 255  # the cover of a pixel that lies wholly on the animal


class Sketch(NamedTuple):
    cover: np.ndarray  # the share of each pixel that lies on the animal
    inside: np.ndarray  # the pixels that mostly do, as uint8
    depth: np.ndarray  # how far each of those is from the outline
    zoom: float  # the sketch's pixels for each of the mask's

    @property
    def greatest_depth(self) -> float:
        return float(self.depth.max())


def sketch(mask: np.ndarray, contrast: np.ndarray | None) -> Sketch:
    zoom = math.sqrt(_AREA / cv2.countNonZero(mask))
    cover = _resized(cv2.compare(mask, 0, cv2.CMP_GT), zoom)
    inside = (cover > _FULL // 2).view(np.uint8)
    return Sketch(cover.astype(np.float32) / _FULL, inside, _depth(inside), zoom)


def sample(picture: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The values of a float32 picture at (x, y) points, which need not be the centres of pixels."""
    places = np.ascontiguousarray(points, np.float32).reshape(1, -1, 2)
    return cv2.remap(picture, places, None, cv2.INTER_LINEAR).reshape(points.shape[:-1])


def _resized(picture: np.ndarray, zoom: float) -> np.ndarray:
    """`picture` at `zoom` times its size, inside a blank margin."""
    picture = cv2.copyMakeBorder(picture, *[math.ceil(1 / zoom)] * 4, cv2.BORDER_CONSTANT | cv2.BORDER_ISOLATED)
    while zoom <= 0.5:  # halving is several times quicker than averaging over any other area
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        zoom *= 2
    picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR)
    return cv2.copyMakeBorder(picture, *[_MARGIN] * 4, cv2.BORDER_CONSTANT)


def _depth(inside: np.ndarray) -> np.ndarray:
    to_nearest_blank = cv2.distanceTransform(inside, cv2.DIST_L2, cv2.DIST_MASK_5)
    return np.maximum(to_nearest_blank - 0.5, 0)  # the outline runs between the centres of pixels
