"""The path that the body takes through a silhouette's skeleton."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import skimage.morphology
from scipy.sparse import csgraph, csr_array

from pybiomass.measuring.body.sketch import Sketch
from pybiomass.measuring.body.taper import body_reach

_THICK = 0.45  # a part with this share of the greatest depth is no leg
# A branch that thins faster than 1 in 1.5 only runs into a corner of the body, or out to a leg.
_LENGTH_PER_DEPTH = 1.5


class _Tree(NamedTuple):
    """A skeleton with no loops. Its nodes are pixels."""

    points: np.ndarray  # (x, y)
    depth: np.ndarray
    steps: csr_array  # the distance between neighbours


class _View(NamedTuple):
    """A tree as seen from one node."""

    distance: np.ndarray  # along the tree; minus infinity for nodes on other pieces
    previous: list[int]

    def path_to(self, node: int) -> list[int]:
        path = []
        while node >= 0:
            path.append(node)
            node = self.previous[node]
        return path[::-1]


def body_path(sketch: Sketch) -> np.ndarray:
    """The (x, y) points of the skeleton from one end of the body to the other. They stop short of blunt tips."""
    tree = _tree(sketch)
    is_thick = tree.depth >= _THICK * tree.depth.max()
    end_bonus = np.where(is_thick, _LENGTH_PER_DEPTH * tree.depth, -np.inf)

    from_thickest = _view(tree, int(tree.depth.argmax()))
    first = int(np.argmax(from_thickest.distance + end_bonus))
    from_first = _view(tree, first)
    last = int(np.argmax(from_first.distance + end_bonus))
    from_last = _view(tree, last)

    trunk = from_first.path_to(last)
    before = _tapering_end(tree, from_last, from_first, first)
    after = _tapering_end(tree, from_first, from_last, last)
    return tree.points[before[::-1] + trunk + after]


def _tree(sketch: Sketch) -> _Tree:
    """Each loop is cut where it is thinnest: where a leg touches the body, or the head touches the tail."""
    skeleton = skimage.morphology.skeletonize(sketch.inside.view(bool))
    skeleton.flat[sketch.depth.argmax()] |= not skeleton.any()
    pixels = np.flatnonzero(skeleton)
    width = skeleton.shape[1]
    depth = sketch.depth.ravel()[pixels].astype(float)
    points = np.column_stack([pixels % width, pixels // width]).astype(float)

    nodes = np.full(skeleton.size, -1, np.int32)
    nodes[pixels] = np.arange(len(pixels))
    neighbours = nodes[pixels[:, None] + [1, width - 1, width, width + 1]]
    starts, sides = np.nonzero(neighbours >= 0)
    stops = neighbours[starts, sides]
    first_links = np.searchsorted(starts, np.arange(len(pixels) + 1)).astype(np.int32)
    thinness = 1 / (depth[starts] + depth[stops])
    links = csr_array((thinness, stops, first_links), shape=(len(pixels), len(pixels)))

    steps = csgraph.minimum_spanning_tree(links, overwrite=True)
    starts = np.repeat(np.arange(len(pixels)), np.diff(steps.indptr))
    steps.data = np.hypot(*(points[starts] - points[steps.indices]).T)
    return _Tree(points, depth, steps)


def _view(tree: _Tree, node: int) -> _View:
    distance, previous = csgraph.dijkstra(tree.steps, directed=False, indices=node, return_predecessors=True)
    return _View(np.where(np.isfinite(distance), distance, -np.inf), previous.tolist())


def _tapering_end(tree: _Tree, from_other_end: _View, from_end: _View, end: int) -> list[int]:
    """The nodes beyond a thick `end` that are still body, because it tapers gently there."""
    is_beyond = from_other_end.distance >= from_other_end.distance[end] + from_end.distance - 1e-6
    farthest = int(np.argmax(np.where(is_beyond, from_end.distance, -np.inf)))
    path = np.array(from_other_end.path_to(farthest))
    distance = from_other_end.distance[path]
    depth = tree.depth[path]

    start = int(np.searchsorted(distance, from_other_end.distance[end]))
    is_body = distance <= body_reach(distance, depth, start)
    merit = np.where(is_body, distance + _LENGTH_PER_DEPTH * depth, -np.inf)
    stop = start + int(merit[start:].argmax())
    return path[start + 1 : stop + 1].tolist()
