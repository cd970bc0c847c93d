"""A silhouette's skeleton as a tree, whose nodes are pixels."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np
import skimage.morphology
from scipy.special import erfinv

from pybiomass.measuring.body.sketch import Sketch, outlines

ROOT = 0  # the deepest node
_FAINT_COVER = 0.25  # enough to hold a thin waist or a pointed tip together
_FULL_WEIGHT = 0.4  # the share of the greatest depth from which a stretch counts in full
_THIN = 3.0  # a smaller depth is too coarse in whole pixels, and is found from the blurred cover
_BLUR_SD = 2.0
_BLUR_SIZE = (11, 11)


def distances(points: np.ndarray) -> np.ndarray:
    """How far along a line each of its (x, y) points is."""
    steps = points[1:] - points[:-1]
    along = np.zeros(len(points))
    np.hypot(steps[:, 0], steps[:, 1]).cumsum(out=along[1:])
    return along


class Tree(NamedTuple):
    """Each node comes after its parent."""

    points: np.ndarray  # (x, y)
    depth: np.ndarray
    parents: list[int]  # the root is its own
    from_root: np.ndarray  # along the tree. Thin stretches count for less, so a clump of legs does not outrun the head.

    def path(self, start: int, stop: int) -> list[int]:
        up, down = [start], [stop]
        while start != stop:
            if start > stop:
                start = self.parents[start]
                up.append(start)
            else:
                stop = self.parents[stop]
                down.append(stop)
        return up + down[-2::-1]

    def distances_from(self, origin: int) -> np.ndarray:
        above_origin = set(self.path(origin, ROOT))
        forks: list[int] = []  # where each node's way to the root joins that of the origin
        for node, parent in enumerate(self.parents):
            forks.append(node if node in above_origin else forks[parent])
        return self.from_root + self.from_root[origin] - 2 * self.from_root[forks]


def skeleton_tree(sketch: Sketch) -> Tree:
    """Of the piece that holds the deepest point."""
    skeleton = skimage.morphology.skeletonize((sketch.cover >= _FAINT_COVER) | sketch.inside.view(bool))
    depths = _depths(sketch, skeleton)
    walk = _walk_around(skeleton.view(np.uint8), depths)

    # A walk around a tree comes to each node first from its parent.
    _, first_visits, pixels = np.unique(
        walk[:, 1] * skeleton.shape[1] + walk[:, 0], return_index=True, return_inverse=True
    )
    visits = np.sort(first_visits)
    nodes_of_walk = np.searchsorted(visits, first_visits)[pixels]
    parents = nodes_of_walk[np.maximum(visits - 1, 0)]
    points = walk[visits]
    depth = depths[points[:, 1], points[:, 0]].astype(float)
    steps = np.hypot(*(points - points[parents]).T) * np.minimum(depth / (_FULL_WEIGHT * depth[ROOT]), 1)
    from_root = [0.0]
    for parent, step in zip(parents[1:].tolist(), steps[1:].tolist(), strict=True):
        from_root.append(from_root[parent] + step)
    return Tree(points.astype(float), depth, parents.tolist(), np.array(from_root))


def _walk_around(skeleton: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """The (x, y) pixels on a walk around the skeleton from its deepest point.

    Each loop is first cut where it is thinnest: where a leg touches the body, or the head touches the tail.
    """

    def depths_along(outline: np.ndarray) -> np.ndarray:
        return depths[outline[:, 1], outline[:, 0]]

    pieces, loops = outlines(skeleton)
    while loops:
        for loop in loops:
            x, y = loop[depths_along(loop).argmin()]
            skeleton[y, x] = 0
        pieces, loops = outlines(skeleton)
    walk = max(pieces, key=lambda piece: depths_along(piece).max())
    start = depths_along(walk).argmax()
    return np.concatenate([walk[start:], walk[:start]])


def _depths(sketch: Sketch, skeleton: np.ndarray) -> np.ndarray:
    """The sketch's depths, made finer along the thin parts of the skeleton."""
    depths = sketch.depth.copy()
    is_thin = skeleton & (depths < _THIN)
    blurred = cv2.GaussianBlur(sketch.cover, _BLUR_SIZE, _BLUR_SD)[is_thin]
    of_a_strip = _BLUR_SD * math.sqrt(2) * erfinv(np.minimum(blurred, 0.99))  # which blurs to that at its middle
    depths[is_thin] = np.minimum(of_a_strip, depths[is_thin] + 0.5)
    return depths
