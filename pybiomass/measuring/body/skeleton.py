"""The path that the body takes through a silhouette's skeleton."""

from __future__ import annotations

from itertools import combinations
from typing import NamedTuple

import numpy as np

from pybiomass.measuring.body.sketch import Sketch, sample
from pybiomass.measuring.body.taper import body_reach, tapers_evenly
from pybiomass.measuring.body.tree import ROOT, Tree, distances, skeleton_tree

# These are shares of the greatest depth.
_LIMB = 0.4  # legs and antennae are thinner than this
_SURELY_THICK = 0.6  # and a part this deep is none, even where several overlap
_NEVER_THICK = 0.35
_LOBE = 0.3  # a thick branch that reaches this far beyond the rest is a head, a tail or a wing
_LONG_LOBE = 0.8  # a winged animal has three that reach this far
_LONGEST_STUB = 1.0  # where antennae or filaments start side by side

_USUAL = 0.7  # this share of the volume is no deeper than the body's usual depth, which a knot does not raise
_NECK = 0.8  # its depth, as a share of the head's
_THICK_PER_LIMB = 2.8
# A branch that thins faster than 1 in 1.9 only runs into a corner of the body, or out to a leg.
_LENGTH_PER_DEPTH = 1.9
_ENDS_IF_WINGED = 4
_MOST_ENDS = 6  # a head, a tail and four wings
_SHORTEST_BODY = 0.4  # as a share of the wingspan
_TWINS_PENALTY = 0.3
_OFF_CENTRE = 0.15  # as a share of the distance between two ends
_SYMMETRIC = 0.6  # the least share of a winged animal that its mirror image covers


class _End(NamedTuple):
    node: int
    distances: np.ndarray  # of every node from it
    reach: float  # beyond the paths between the ends that were found before it


def body_path(sketch: Sketch) -> np.ndarray:
    """The (x, y) points of the skeleton from one end of the body to the other. They stop short of blunt tips."""
    tree = skeleton_tree(sketch)
    end_bonus = np.where(tree.depth >= _least_thick_depth(tree.depth), _LENGTH_PER_DEPTH * tree.depth, -np.inf)
    ends = _thick_ends(tree, end_bonus)
    may_have_wings = len(ends) >= _ENDS_IF_WINGED and ends[2].reach >= _LONG_LOBE * sketch.greatest_depth
    first, last = _head_and_tail(sketch, tree, ends) if may_have_wings else ends[:2]

    tip = _last_of_body(tree, first, last)
    other_tip = _last_of_body(tree, last, first)
    return tree.points[tree.path(tip, other_tip)]


def _least_thick_depth(depth: np.ndarray) -> float:
    """It goes by the animal's own limbs, so that a thin abdomen counts where the legs are thinner still."""
    ordered = np.sort(depth)
    volumes = np.square(ordered).cumsum()
    usual = ordered[np.searchsorted(volumes, volumes[-1] * _USUAL)]
    n_thin = np.searchsorted(ordered, _LIMB * usual)
    limb = ordered[n_thin // 2] if n_thin >= usual else 0.0
    return float(min(max(_THICK_PER_LIMB * limb, _NEVER_THICK * usual), _SURELY_THICK * usual))


def _thick_ends(tree: Tree, end_bonus: np.ndarray) -> list[_End]:
    """The two that are farthest apart, and then the ends of any other lobes."""

    def best_end(merit: np.ndarray) -> _End:
        node = int(merit.argmax())
        return _End(node, tree.distances_from(node), merit[node])

    first = best_end(tree.from_root + end_bonus)
    ends = [first, best_end(first.distances + end_bonus)]
    greatest_depth = tree.depth.max()
    off_paths = np.full(len(end_bonus), np.inf)
    while len(ends) < _MOST_ENDS:
        latest = ends[-1]
        off_paths = np.minimum(off_paths, (first.distances + latest.distances - first.distances[latest.node]) / 2)
        reach = off_paths + end_bonus - _LENGTH_PER_DEPTH * greatest_depth
        if reach.max() <= _LOBE * greatest_depth:
            break
        ends.append(best_end(reach))
    return ends


def _head_and_tail(sketch: Sketch, tree: Tree, ends: list[_End]) -> tuple[_End, _End]:
    """Wings come in pairs. So the animal is symmetric about its body, and the body is halfway between the wing tips."""
    thick = np.argwhere(sketch.depth[::2, ::2] >= _NEVER_THICK * sketch.greatest_depth)[:, ::-1] * 2.0
    longest = ends[0].distances[ends[1].node]
    best, best_merit = (ends[0], ends[1]), -np.inf
    for first, last in combinations(ends, 2):
        if len(thick) == 0 or first.distances[last.node] < _SHORTEST_BODY * longest:
            continue
        symmetry = _symmetry(sketch, thick, tree.points[tree.path(first.node, last.node)])
        merit = symmetry - _TWINS_PENALTY * _as_twins(first, last, ends)
        if symmetry >= _SYMMETRIC and merit > best_merit:
            best, best_merit = (first, last), merit
    return best


def _as_twins(first: _End, last: _End, ends: list[_End]) -> float:
    """1 if the other lobes branch off halfway between two ends, falling to 0 as they are farther from there."""
    others = [end.node for end in ends if end.node not in (first.node, last.node)]
    off_centre = np.mean(first.distances[others] - last.distances[others]) / 2 / first.distances[last.node]
    return max(1 - abs(off_centre) / _OFF_CENTRE, 0)


def _symmetry(sketch: Sketch, points: np.ndarray, path: np.ndarray) -> float:
    """The share of `points` that fall on the animal when mirrored in the line that `path` follows."""
    chord = path[-1] - path[0]
    normal = np.array([-chord[1], chord[0]]) / max(np.hypot(*chord), 1e-9)
    mirrored = points - 2 * ((points - path.mean(axis=0)) @ normal)[:, None] * normal
    return float(sample(sketch.cover, mirrored).mean())


def _last_of_body(tree: Tree, end: _End, other_end: _End) -> int:
    """The body's last node: beyond the thick `end` if it tapers gently, or before it if that is a stub of filaments."""
    is_beyond = other_end.distances >= other_end.distances[end.node] + end.distances - 1e-6
    farthest = int(np.argmax(np.where(is_beyond, end.distances, -1)))
    if farthest == end.node:
        return end.node
    path = np.array(tree.path(other_end.node, farthest))
    distance = distances(tree.points[path])
    depth = tree.depth[path]

    thick_end = int(np.argmax(path == end.node))
    trunk_length = distance[thick_end]
    start = int(np.searchsorted(distance, max(trunk_length - _LONGEST_STUB * tree.depth[ROOT], trunk_length / 2)))
    necks = np.flatnonzero(depth[: thick_end + 1] < _NECK * depth[thick_end])
    if len(necks) and necks[-1] >= start:  # so the end is a head
        start = thick_end
    reach = np.inf if tapers_evenly(depth[thick_end:]) else body_reach(distance, depth, start)
    is_body = distance + depth <= reach
    is_body[start] = True
    merit = np.where(is_body, distance + _LENGTH_PER_DEPTH * depth, -np.inf)
    return int(path[start + merit[start:].argmax()])
