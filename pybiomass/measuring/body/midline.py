"""A smooth line along the middle of the body, from tip to tip."""

from __future__ import annotations

import math

import cv2
import numpy as np

from pybiomass.measuring.body.skeleton import body_path
from pybiomass.measuring.body.sketch import Sketch, outlines, sample
from pybiomass.measuring.body.tree import distances

_SMOOTHING = 0.6  # the standard deviation with which the path is smoothed, as a share of the greatest depth
_LEAST_SMOOTHING = 2.0  # which takes out the steps between pixels
_MOST_OFF_CENTRE = 0.3  # as a share of the greatest depth
_COST_OF_MOVING = 0.3  # in depth, for each pixel; it keeps a tip from moving into whatever it touches
_CONVEX = 0.95  # the share of its convex hull that a convex silhouette fills
_ROUND = 0.8  # a body is nearly round if its path is shorter than this share of its depth
_FARTHEST_DISC = 3.0  # from the path's end, as a multiple of the greatest depth
_LEAST_DISC = 0.55  # as a share of that depth
_LENGTH_PER_DEPTH = 1.3  # a smaller disc counts if it lies this much farther on for the depth that it has lost
_FARTHEST_TIP = 1.15  # from the last disc's centre, in its radii
_STEP = 0.5  # between the places at which a tip is looked for


def midline(sketch: Sketch) -> np.ndarray:
    """Evenly spaced (x, y) points, about a pixel apart."""
    if _is_convex(sketch):
        return _evenly_spaced(_longest_chord(sketch))
    path = body_path(sketch)
    if distances(path)[-1] < _ROUND * sketch.greatest_depth:
        _, direction = _long_axis((sketch.depth > sketch.greatest_depth / 2).view(np.uint8))
        path = path.mean(axis=0) + np.outer([-0.5, 0.5], direction)  # the path is too short to give a direction
    else:
        sd = max(_SMOOTHING * sketch.greatest_depth, _LEAST_SMOOTHING)
        path = _smoothed(_centred(sketch, _blurred(_evenly_spaced(path), sd)), sd)
    return _evenly_spaced(np.vstack([_tip(sketch, path[::-1]), path, _tip(sketch, path)]))


def normals(points: np.ndarray) -> np.ndarray:
    """A unit vector across each step of a line."""
    steps = points[1:] - points[:-1]
    return steps[:, ::-1] * [-1, 1] / np.maximum(np.hypot(steps[:, :1], steps[:, 1:]), 1e-9)


def _evenly_spaced(points: np.ndarray) -> np.ndarray:
    along = distances(points)
    count = int(along[-1]) + 2
    places = np.arange(count) * (along[-1] / (count - 1))
    return np.column_stack([np.interp(places, along, points[:, 0]), np.interp(places, along, points[:, 1])])


def _centred(sketch: Sketch, path: np.ndarray) -> np.ndarray:
    """Each point moved sideways to where the body is deepest. Thinning leaves a stout body's skeleton off centre."""
    sideways = normals(path)
    sideways = np.vstack([sideways, sideways[-1]])
    reach = int(_MOST_OFF_CENTRE * sketch.greatest_depth) + 1
    offsets = np.arange(-reach, reach + 1)
    depths = sample(sketch.depth, path[:, None] + offsets[:, None] * sideways[:, None])
    depths -= _COST_OF_MOVING * np.abs(offsets)
    weights = np.maximum(depths - depths.max(axis=1, keepdims=True) + 1, 0)
    return path + (weights @ offsets / weights.sum(axis=1))[:, None] * sideways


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


def _is_convex(sketch: Sketch) -> bool:
    """Such an animal is straight and shows no limbs, so it needs no skeleton."""
    pieces, holes = outlines(sketch.inside)
    if holes:
        return False
    return cv2.contourArea(pieces[0]) > _CONVEX * cv2.contourArea(cv2.convexHull(np.concatenate(pieces)))


def _longest_chord(sketch: Sketch) -> np.ndarray:
    """The two points at which the long axis leaves a convex body."""
    centre, direction = _long_axis(sketch.inside)
    ahead = np.arange(0, max(sketch.inside.shape), _STEP) + _STEP / 2
    both_ways = np.outer([-1, 1], direction)
    cover = sample(sketch.cover, centre + ahead[:, None] * both_ways[:, None])
    return centre + _STEP * cover.sum(axis=1, keepdims=True) * both_ways


def _long_axis(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centroid, and a unit vector along the axis."""
    moments = cv2.moments(mask)
    angle = math.atan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"], np.array([math.cos(angle), math.sin(angle)])


def _tip(sketch: Sketch, path: np.ndarray) -> np.ndarray:
    """Where the body ends, straight ahead of the last point of `path`: just beyond the last disc that fits in it."""
    end = path[-1]
    heading = end - path[max(len(path) - 2 - int(sketch.greatest_depth / 2), 0)]
    heading /= max(np.hypot(*heading), 1e-9)
    ahead = np.arange(0, _FARTHEST_DISC * sketch.greatest_depth + 2, _STEP)
    depths = sample(sketch.depth, end + ahead[:, None] * heading)
    is_body = np.logical_and.accumulate(depths >= _LEAST_DISC * sketch.greatest_depth)
    last_disc = np.argmax((ahead + _LENGTH_PER_DEPTH * depths) * is_body)
    end = end + ahead[last_disc] * heading
    depth = depths[last_disc]

    cover = sample(sketch.cover, end + ahead[ahead < _FARTHEST_TIP * depth + 2, None] * heading)
    if cover.min() >= 0.5:  # an antenna or a filament starts there, so the tip is that of the disc
        return end + depth * heading
    return end + max(cover.sum() - 0.5, 0.5) * _STEP * heading
