"""Where a tapering body ends, and an antenna, a leg or a tail filament takes over."""

from __future__ import annotations

import numpy as np

_THINNING = 1.5  # a taper is judged by the stretch over which it thinned by this factor
_OUTLASTS = 2.0  # what goes on for this many times as long as the taper would have is a filament
_EVEN = 0.85  # an even taper's mean depth is at least this share of the mean of its two ends


def tapers_evenly(depth: np.ndarray) -> bool:
    """Whether a branch thins all the way to its tip, as a tail does. A filament is thin from its start."""
    return bool(depth.mean() >= _EVEN * (depth[0] + depth[-1]) / 2)


def body_reach(distance: np.ndarray, depth: np.ndarray, start: int) -> float:
    """The `distance` along a line at which the body ends, given that it still is body at the point `start`.

    It is infinite if the body goes on to the line's end.

    A body keeps thinning until it ends. A filament stops thinning, and so goes on beyond where its taper points.
    """
    deepest_ahead = np.maximum.accumulate(depth[::-1])[::-1]
    is_judged = deepest_ahead * _THINNING <= deepest_ahead[0]
    is_judged[:start] = False
    here = distance[is_judged]
    thicker = np.searchsorted(-deepest_ahead, -_THINNING * deepest_ahead[is_judged], side="right") - 1
    thinned = np.maximum(deepest_ahead[thicker] - deepest_ahead[is_judged], 1e-6)
    to_tip = (here - distance[thicker]) * deepest_ahead[is_judged] / thinned

    is_outlasted = distance[-1] - here > _OUTLASTS * to_tip
    return float(np.min(here + to_tip, where=is_outlasted, initial=np.inf))
