"""The stretches of a track in which the animal falls freely, where it also sticks or slides, or the clock steps.

1. The frames are put in the order of their taking (clock.py), and a broken line is drawn through them (polyline.py).
2. The sides of that line which have about the usual speed are free fall. The rest are candidates (candidates.py).
3. The stretches of free fall get parallel lines. A candidate is real if it leaves a lasting shift between them, and is
   not the smooth change of speed of an animal that tumbles, speeds up or slows down (interruptions.py).

A table of `points` has a row for each frame, with its `track`, its time `t` in seconds and its position `x` in pixels.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.measuring.candidates import find_candidates, stretches
from pybiomass.measuring.clock import in_capture_order
from pybiomass.measuring.flags import SD_PER_MAD
from pybiomass.measuring.interruptions import LEAST_FALL_PX, judge
from pybiomass.measuring.polyline import TOLERANCE_SDS, corners, ends, off_chord, steps

_INSTANT_S = 1e-6
_STEADY = 0.62  # the least ratio of the slowest step's speed to the fastest's
_STEP_ERROR_PX = 2  # what is allowed for the noise in a step,
_STEP_ERROR_SHARE = 0.12  # or this share of a short one
_LEAST_POINTS = 4
_LEAST_SPIKE_PX = 5
_SHUFFLED_STEPS = 2  # a smaller spike may be a frame out of its order
_NEXT_BUT_ONE = np.array([-2, 2])

# The broken line.
_LEAST_NOISE_PX = 0.4
_FINE_SHARE = 0.005  # of the track's length: the least tolerance
_COARSE_SHARE = 0.05  # the same for a second try, which overlooks the sway of a tumbling animal
_JITTER_TOLERANCES = 4

# Free fall lies between two multiples of the usual speed.
_USUAL_QUANTILE = 0.7  # of the speeds, weighted by distance; above the median, since a long slide covers much distance
_SLOW = 0.55
_LEAP = 2.2


def free_fall(points: pd.DataFrame) -> pd.DataFrame:
    """The points of the tracks that are interrupted. `points` must be sorted by track and time.

    They come in the order of their taking, with `stretch`, which numbers the stretches of free fall and is missing
    for a point that lies in none.
    """
    points = _crooked_tracks(_unsteady_tracks(points))
    if points.empty:
        return points.assign(stretch=np.nan)
    points = in_capture_order(_without_spikes(points, _SHUFFLED_STEPS))
    points = _with_noise_and_gap(_without_spikes(points, least_steps=0))
    fine, swaying = _search(points, _FINE_SHARE)
    coarse, _ = _search(points[points["track"].isin(swaying)], _COARSE_SHARE)
    coarse["stretch"] += len(points)
    return pd.concat([fine, coarse])


def _unsteady_tracks(points: pd.DataFrame) -> pd.DataFrame:
    """The points of the tracks in which some step is much slower than another. This spares most tracks the search."""
    track = points["track"].to_numpy()
    interval = np.maximum(steps(track, points["t"].to_numpy()), _INSTANT_S)
    distance = steps(track, points["x"].to_numpy())
    starts = np.flatnonzero(np.isnan(distance))
    size = np.diff(starts, append=len(points))
    mean_step = np.abs(np.add.reduceat(np.nan_to_num(distance), starts)) / size
    error = np.repeat(np.minimum(_STEP_ERROR_SHARE * mean_step, _STEP_ERROR_PX), size)
    slowest = np.fmin.reduceat((distance + error) / interval, starts)
    fastest = np.fmax.reduceat((distance - error) / interval, starts)
    return points[np.repeat(slowest < _STEADY * fastest, size)]


def _crooked_tracks(points: pd.DataFrame) -> pd.DataFrame:
    """The points of the tracks that are long enough to judge and are not plainly straight, with their `length`."""
    track = points["track"].to_numpy()
    x = points["x"].to_numpy()
    first, last = ends(track)
    starts = np.flatnonzero(first)
    size = np.diff(starts, append=len(points))
    length = np.maximum.reduceat(x, starts) - np.minimum.reduceat(x, starts)
    bend = np.maximum.reduceat(off_chord(points["t"].to_numpy(), x, first | last), starts)

    tolerance = np.maximum(TOLERANCE_SDS * _LEAST_NOISE_PX, _FINE_SHARE * length)
    crooked = (size >= _LEAST_POINTS) & (length >= LEAST_FALL_PX) & (bend > tolerance)
    return points.assign(length=np.repeat(length, size))[np.repeat(crooked, size)]


def _without_spikes(points: pd.DataFrame, least_steps: float) -> pd.DataFrame:
    """Drop the lone points that lie well beyond both of their neighbours, and near no other.

    Frames that a clock has shuffled also lie beyond their neighbours, but near the next but one.
    """
    track = points["track"].to_numpy()
    x = points["x"].to_numpy()
    arrival = np.nan_to_num(steps(track, x), nan=np.inf)
    departure = np.roll(arrival, -1)
    overshoot = np.where(np.sign(arrival) != np.sign(departure), np.minimum(np.abs(arrival), np.abs(departure)), 0)
    mean_step = points["length"].to_numpy() / np.bincount(track)[track]
    rows = np.flatnonzero(overshoot > np.maximum(_LEAST_SPIKE_PX, least_steps * mean_step))

    nearby = (rows[:, np.newaxis] + _NEXT_BUT_ONE).clip(0, len(x) - 1)
    near = np.abs(x[nearby] - x[rows, np.newaxis]) < overshoot[rows, np.newaxis] / 2
    lone = ~(near & (nearby != rows[:, np.newaxis])).any(axis=1)
    return points.drop(points.index[rows[lone]])


def _with_noise_and_gap(points: pd.DataFrame) -> pd.DataFrame:
    """Add each track's usual `gap` between frames, and `noise`: the SD of a position about its neighbours' line."""
    track = points["track"].to_numpy()
    interval = steps(track, points["elapsed"].to_numpy())
    distance = steps(track, points["x"].to_numpy())
    both_intervals = interval + np.roll(interval, -1)
    share = interval / np.where(both_intervals > 0, both_intervals, np.nan)
    residual = distance - share * (distance + np.roll(distance, -1))
    standardized = np.abs(residual) / np.sqrt(1 + share**2 + (1 - share) ** 2)

    medians = pd.DataFrame({"gap": interval, "noise": standardized}).groupby(track).transform("median")
    noise = np.fmax(SD_PER_MAD * medians["noise"].to_numpy(), _LEAST_NOISE_PX)
    return points.assign(gap=medians["gap"].to_numpy(), noise=noise)


def _search(points: pd.DataFrame, least_share: float) -> tuple[pd.DataFrame, pd.Series]:
    """The points of the interrupted tracks with their `stretch`, and the tracks that sway too much to tell."""
    points = _with_phases(points, least_share)
    if points.empty:
        return points.assign(stretch=np.nan), points["track"]
    real, swaying = judge(points, find_candidates(points))
    stretch = stretches(points["track"].to_numpy(), real["start"].to_numpy(), real["stop"].to_numpy())
    return points.assign(stretch=stretch)[points["track"].isin(real["track"])], swaying


def _with_phases(points: pd.DataFrame, least_share: float) -> pd.DataFrame:
    """The points of the tracks that have candidates, with `falling`: whether the step to each point is free fall."""
    if points.empty:
        return points
    track = points["track"].to_numpy()
    tolerance = np.maximum(TOLERANCE_SDS * points["noise"], least_share * points["length"]).to_numpy()
    rows = np.flatnonzero(corners(track, points["elapsed"].to_numpy(), points["x"].to_numpy(), tolerance))
    sides = pd.DataFrame(
        {
            "track": track[rows],
            "n_steps": np.diff(rows, prepend=-1),
            "distance": steps(track[rows], points["x"].to_numpy()[rows]),
            "duration": steps(track[rows], points["elapsed"].to_numpy()[rows]),
            "tolerance": tolerance[rows],
        }
    )
    free = _free_sides(sides)
    broken = ~free & sides["distance"].notna()
    mixed = free.groupby(sides["track"]).transform("any") & broken.groupby(sides["track"]).transform("any")
    points = points.assign(falling=np.repeat(free.to_numpy(), sides["n_steps"]))
    return points[np.repeat(mixed.to_numpy(), sides["n_steps"])]


def _free_sides(sides: pd.DataFrame) -> pd.Series:
    """Whether each side of the broken lines is free fall. A track's first row is its first point, and no side."""
    speed = sides["distance"] / sides["duration"].clip(lower=_INSTANT_S)
    telling = (sides["n_steps"] > 1) & (sides["distance"] > 2 * sides["tolerance"])
    ranked = sides[telling].assign(speed=speed).sort_values("speed")
    distances = ranked.groupby("track")["distance"]
    upper = ranked[distances.cumsum() >= _USUAL_QUANTILE * distances.transform("sum")]
    usual = sides["track"].map(upper.groupby("track")["speed"].first())
    free = (speed > _SLOW * usual) & (speed < _LEAP * usual)

    # One short, quick step among slow ones is jitter.
    phase = (free != free.shift()).cumsum()
    phases = sides[["n_steps", "distance"]].groupby(phase).transform("sum")
    return free & ((phases["n_steps"] > 1) | (phases["distance"] > _JITTER_TOLERANCES * sides["tolerance"]))
