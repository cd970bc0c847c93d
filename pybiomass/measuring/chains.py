"""Follow each object from frame to frame of one track, by its size, its contrast and its place."""

from __future__ import annotations

import numpy as np
from scipy.optimize import linear_sum_assignment

# An object usually changes by less than these from one frame to the next. Their ratios add up to its unlikeness.
_LOG_AREA_STEP = 0.4
_LOG_CONTRAST_STEP = 0.3
_SIDEWAYS_STEP_PX = 30
_FALL_STEP_PX = 120
_MOST_UNLIKE = 4.0


def link_patches(patches: list[np.ndarray], along_y: bool) -> list[np.ndarray]:
    """For each frame's patches, the number of the chain that each belongs to. A chain may skip frames."""
    last_seen = np.empty((0, 4))
    chains = []
    for in_frame in patches:
        looks = _looks(in_frame, along_y)
        unlikeness = np.abs(looks[:, None] - last_seen).sum(axis=2)
        matched, earlier = linear_sum_assignment(np.minimum(unlikeness, _MOST_UNLIKE))
        is_alike = unlikeness[matched, earlier] < _MOST_UNLIKE

        chain = np.full(len(looks), -1)
        chain[matched[is_alike]] = earlier[is_alike]
        is_new = chain < 0
        chain[is_new] = len(last_seen) + np.arange(is_new.sum())
        last_seen = np.concatenate([last_seen, looks[is_new]])
        last_seen[chain] = looks
        chains.append(chain)
    return chains


def _looks(patches: np.ndarray, along_y: bool) -> np.ndarray:
    """A row for each patch, in units of the usual steps."""
    fall, sideways = ("y", "x") if along_y else ("x", "y")
    return np.column_stack(
        [
            np.log(patches["area"]) / _LOG_AREA_STEP,
            np.log1p(patches["contrast"]) / _LOG_CONTRAST_STEP,
            patches[sideways] / _SIDEWAYS_STEP_PX,
            patches[fall] / _FALL_STEP_PX,
        ]
    )
