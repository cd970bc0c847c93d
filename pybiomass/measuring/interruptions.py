"""Which candidates really interrupt a fall. Speeds are given as multiples of that of the free fall."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.measuring.candidates import curve_scatter

# A fall that is clear enough to judge by.
LEAST_FALL_PX = 20
_FALL_SDS = 15

# A lasting shift.
_LEAST_SHIFT_PX = 3
_SHIFT_SDS = 6
_LEAST_SHIFT_GAPS = 0.7
_STALE_GAPS = 1.5  # the device sometimes saves a frame under its neighbour's time, which shifts it by one gap
_EARLY_GAPS = 0.3  # a frame that comes sooner than this after the last shows a clock that was set back
_LEAST_WAIT_SHARE = 0.07  # of the track's length: a smaller shift at the start is that of gathering speed

# An abrupt change.
_CLOCK_SHARE = 0.7  # of a shift: where this much comes between two frames, it is the clock's
_STILL = 0.15
_SLIDING = 0.5
_STRAIGHT_SDS = 1.5
_RESTING_SDS = 2.5
_RESTING_SHARE = 0.02  # of the track's length: how far an animal that is stuck may sway
_SLIDE_SDS = 20  # the least shift that tells a slide from a bend
_LEAST_POINTS_TO_SLIDE = 5  # in the slide, and in the fall
_MOST_PLAIN_STOPS = 2  # more may be the rhythm of tumbling, and count only where the track is straight between them
_MOST_INTERRUPTIONS = 4


def judge(points: pd.DataFrame, candidates: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """The candidates that are real, and the tracks that sway too much for theirs to be trusted."""
    shifts = candidates[_leaves_a_shift(candidates)]
    shifts = shifts.assign(curve_scatter=curve_scatter(points, shifts))
    track = shifts["track"]
    n_shifts = track.groupby(track).transform("size")
    real = _is_abrupt(shifts, n_shifts) & (n_shifts <= _MOST_INTERRUPTIONS)

    # A slight, smooth change of speed beside an interruption is part of the fall, as it is in any other track.
    size = shifts["shift_px"].abs()
    explained = size.where(real, 0).groupby(track).transform("sum")
    unexplained = size.where(~real, 0).groupby(track).transform("sum")
    sways = (unexplained > explained / 2) | ((unexplained > 0) & (n_shifts > _MOST_PLAIN_STOPS))
    return shifts[real & ~sways], track[sways & (n_shifts > 1)]


def _leaves_a_shift(candidates: pd.DataFrame) -> pd.Series:
    """Whether the animal is afterwards clearly behind, or ahead of, where a clear fall would have taken it."""
    shift = candidates["shift_px"]
    scatter = np.maximum(candidates["scatter"], candidates["noise"])
    clear_fall = (candidates["speed"] > 0) & (candidates["fallen_px"] > np.maximum(LEAST_FALL_PX, _FALL_SDS * scatter))
    clear_shift = shift.abs() > np.maximum(_LEAST_SHIFT_PX, _SHIFT_SDS * scatter)

    set_back = candidates["least_interval"] < _EARLY_GAPS * candidates["gap"]
    may_be_stale = candidates["at_start"] | candidates["at_end"] | ((shift > 0) & ~set_back)
    least_gaps = np.where(may_be_stale, _STALE_GAPS, _LEAST_SHIFT_GAPS)
    return clear_fall & clear_shift & (shift.abs() > least_gaps * candidates["gap"] * candidates["speed"])


def _is_abrupt(candidates: pd.DataFrame, n_shifts: pd.Series) -> pd.Series:
    """Whether each candidate is a step of the clock, a stop or a slide, and not a smooth change of speed."""
    behind = -candidates["shift_px"]
    clock_steps = candidates["slip_px"] > _CLOCK_SHARE * behind.abs()
    gathers_speed = candidates["at_start"] & (behind < _LEAST_WAIT_SHARE * candidates["length"])
    held_back = (behind > 0) & ~gathers_speed

    scatter = np.maximum(candidates["scatter"], candidates["own_scatter"])
    straight = scatter < _STRAIGHT_SDS * candidates["noise"]
    few = n_shifts <= _MOST_PLAIN_STOPS
    plain = (clock_steps | (held_back & _stops(candidates))) & (few | straight)
    return plain | (held_back & _snags(candidates) & few) | (held_back & _slides(candidates) & (n_shifts == 1))


def _stops(candidates: pd.DataFrame) -> pd.Series:
    sway = np.maximum(_RESTING_SDS * candidates["noise"], _RESTING_SHARE * candidates["length"])
    return (candidates["own_speed"].abs() < _STILL * candidates["speed"]) & (candidates["own_scatter"] < sway)


def _snags(candidates: pd.DataFrame) -> pd.Series:
    """Stops that are too brief to have a sure speed of their own, but show between two straight lines."""
    midway = ~candidates["at_start"] & ~candidates["at_end"]
    straight = candidates["scatter"] < _STRAIGHT_SDS * candidates["noise"]
    n_steps = candidates["stop"] - candidates["start"]
    brief = n_steps + 1 < _LEAST_POINTS_TO_SLIDE
    kinked = candidates["scatter"] < candidates["curve_scatter"]
    nearly_still = candidates["own_speed"].abs() < 2 * _STILL * candidates["speed"]
    long_fall = candidates["n_falling"] >= np.maximum(_LEAST_POINTS_TO_SLIDE, 2 * n_steps)
    return midway & straight & long_fall & ((brief & kinked) | nearly_still)


def _slides(candidates: pd.DataFrame) -> pd.Series:
    """Slow and steady stretches, where straight lines fit better than a smooth curve."""
    scatter = np.maximum(candidates["scatter"], candidates["own_scatter"])
    n_points = candidates["stop"] - candidates["start"] + 1
    long_enough = np.minimum(n_points, candidates["n_falling"]) >= _LEAST_POINTS_TO_SLIDE
    slow = (candidates["own_speed"] / candidates["speed"]).between(0, _SLIDING)
    kinked = (scatter < candidates["curve_scatter"]) & (scatter < _RESTING_SDS * candidates["noise"])
    return slow & long_enough & kinked & (candidates["shift_px"].abs() > _SLIDE_SDS * scatter)
