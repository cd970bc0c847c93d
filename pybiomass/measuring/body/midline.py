"""A smooth line along the middle of the body, from tip to tip."""

from __future__ import annotations

import cv2
import numpy as np

from pybiomass.measuring.body.skeleton import body_path
from pybiomass.measuring.body.sketch import Sketch, sample
from pybiomass.measuring.body.taper import body_reach

_SMOOTHING = 0.5  # the standard deviation with which the path is smoothed, as a share of the greatest depth
_LEAST_SMOOTHING = 2.0  # which takes out the steps between pixels
_ROUND = 0.8  # a body is nearly round if its path is shorter than this share of its depth
_STEP = 0.5  # between the places at which a tip is looked for


def midline(sketch: Sketch) -> np.ndarray:
    """Evenly spaced (x, y) points, about a pixel apart."""
    path = body_path(sketch)
    if distances(path)[-1] < _ROUND * sketch.greatest_depth:
        path = _long_axis(sketch, path.mean(axis=0))
    else:
        path = _smoothed(_evenly_spaced(path), max(_SMOOTHING * sketch.greatest_depth, _LEAST_SMOOTHING))
    return _evenly_spaced(np.vstack([_tip(sketch, path[::-1]), path, _tip(sketch, path)]))


def distances(points: np.ndarray) -> np.ndarray:
    """How far along a line each of its points is."""
    steps = points[1:] - points[:-1]
    return np.concatenate([[0], np.hypot(steps[:, 0], steps[:, 1]).cumsum()])


def _evenly_spaced(points: np.ndarray) -> np.ndarray:
    along = distances(points)
    count = int(along[-1]) + 2
    places = np.arange(count) * (along[-1] / (count - 1))
    return np.column_stack([np.interp(places, along, points[:, 0]), np.interp(places, along, points[:, 1])])


def _smoothed(points: np.ndarray, sd: float) -> np.ndarray:
    """Smoothing cuts the corners of a curl, so what it took away is smoothed too, and put back."""
    smooth = _blurred(points, sd)
    return smooth + _blurred(points - smooth, sd)


def _blurred(points: np.ndarray, sd: float) -> np.ndarray:
    """A Gaussian running mean. The line is mirrored through each end, which therefore stays where it is."""
    reach = min(int(3 * sd), len(points) - 1)
    before = 2 * points[0] - points[reach:0:-1]
    after = 2 * points[-1] - points[::-1][1 : reach + 1]
    return cv2.GaussianBlur(np.vstack([before, points, after]), (1, 2 * reach + 1), 0, sigmaY=sd)[reach:-reach]


def _long_axis(sketch: Sketch, centre: np.ndarray) -> np.ndarray:
    """A short line through `centre`, for a body whose skeleton is too short to give a direction."""
    moments = cv2.moments((sketch.depth > sketch.greatest_depth / 2).view(np.uint8))
    angle = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    half_step = np.array([np.cos(angle), np.sin(angle)]) / 2
    return np.array([centre - half_step, centre + half_step])


def _tip(sketch: Sketch, path: np.ndarray) -> np.ndarray:
    """Where the body ends, straight ahead of the last point of `path`."""
    end = path[-1]
    heading = end - path[max(len(path) - 2 - int(sketch.greatest_depth / 2), 0)]
    heading /= max(np.hypot(*heading), 1e-9)
    ahead = np.arange(0, 4 * sketch.greatest_depth, _STEP)
    points = end + ahead[:, None] * heading

    cover = sample(sketch.cover, points)
    is_outside = cover < 0.5
    is_outside[-1] = True
    inside = max(int(is_outside.argmax()), 1)
    reach = body_reach(ahead[:inside], sample(sketch.depth, points[:inside]), 0)
    return end + (reach + _STEP / 2) * heading
