"""Candidate interruptions of a fall, and what is measured of each.

`points` are in the order of their taking, and `falling` says whether the step to each is free fall.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.measuring.polyline import TOLERANCE_SDS, ends, steps

_CURVE_DEGREE = 5


def find_candidates(points: pd.DataFrame) -> pd.DataFrame:
    """A row for each run of steps that are not free fall, from the row `start` of `points` to the row `stop`."""
    track = points["track"].to_numpy()
    first, last = ends(track)
    broken = ~points["falling"].to_numpy() & ~first
    start = np.flatnonzero(~broken & np.roll(broken, -1))
    stop = np.flatnonzero(broken & ~np.roll(broken, -1))
    candidates = points[["track", "gap", "noise", "length"]].iloc[start].reset_index(drop=True)
    candidates = candidates.assign(start=start, stop=stop, at_start=first[start], at_end=last[stop])

    falls, intercept = _parallel_lines(points, stretches(track, start, stop))
    candidates = candidates.join(falls, on="track").join(_own_lines(points, start, stop))
    candidates["shift_px"] = _shifts(points, candidates, intercept)
    return candidates.join(_slips(points, candidates))


def stretches(track: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """The number of each point's stretch of free fall, or NaN, given the rows at which interruptions start and stop.

    An animal sticks and comes loose between frames, so a long interruption takes the point at each end with it.
    """
    first, last = ends(track)
    long = stop - start > 1
    change = np.zeros(len(track) + 1, int)
    np.add.at(change, np.where(long | first[start], start, stop), 1)
    np.add.at(change, np.where(long | last[stop], stop + 1, stop), -1)
    interrupted = np.cumsum(change[:-1]) > 0

    begins = first.copy()
    begins[stop] = True
    return np.where(interrupted, np.nan, np.cumsum(begins))


def _shifts(points: pd.DataFrame, candidates: pd.DataFrame, intercept: np.ndarray) -> np.ndarray:
    """How far ahead of the line before each candidate the line after it lies.

    At a track's start or end there is only one line, and the point that lies farthest from it stands for the other.
    """
    start = candidates["start"].to_numpy()
    stop = candidates["stop"].to_numpy()
    speed = candidates["speed"].to_numpy()
    t = points["t"].to_numpy()
    x = points["x"].to_numpy()

    def level(rows: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(intercept[rows]), x[rows] - speed * t[rows], intercept[rows])

    before = level(np.where(candidates["at_start"], start, start - 1))
    after = level(np.where(candidates["at_end"], stop, stop + 1))

    candidate, rows = _rows_between(start, stop)
    own_level = x[rows] - speed[candidate] * t[rows]
    at_start = candidates["at_start"].iloc[candidate]
    from_line = np.where(at_start, after[candidate] - own_level, own_level - before[candidate])
    extremes = pd.Series(from_line).groupby(candidate).agg(["min", "max"])
    farthest = extremes["max"].where(extremes["max"] > -extremes["min"], extremes["min"])
    return np.where(candidates["at_start"] | candidates["at_end"], farthest, after - before)


def _slips(points: pd.DataFrame, candidates: pd.DataFrame) -> pd.DataFrame:
    """For each candidate, its `least_interval`, and `slip_px`: the most of its shift that comes between two frames.

    A leap at the very start or end is a stray position or the plunge of the drop. So there, only a step of the usual
    length counts, which puts the slip in the times.
    """
    candidate, rows = _rows_between(candidates["start"].to_numpy() + 1, candidates["stop"].to_numpy())
    each = candidates.iloc[candidate].reset_index(drop=True)
    interval = pd.Series(points["t"].to_numpy()[rows] - points["t"].to_numpy()[rows - 1])
    distance = points["x"].to_numpy()[rows] - points["x"].to_numpy()[rows - 1]
    slip = (distance - each["speed"] * interval) * np.sign(each["shift_px"])

    usual_step = each["speed"] * each["gap"]
    is_usual = (distance - usual_step).abs() < usual_step / 2 + TOLERANCE_SDS * each["noise"]
    may_be_stray = (interval < 0) & (each["stop"] - each["start"] == 1)
    midway = ~each["at_start"] & ~each["at_end"]
    slip = slip.where(midway | (is_usual & ~may_be_stray), 0)
    return pd.DataFrame({"slip_px": slip.groupby(candidate).max(), "least_interval": interval.groupby(candidate).min()})


def _parallel_lines(points: pd.DataFrame, stretch: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """Fit a line to each stretch, with one slope for each track.

    Returns each track's `speed`, `scatter`, `n_falling` and `fallen_px`, and the intercept of each point's line.
    """
    track = points["track"].to_numpy()
    means = points[["t", "x"]].groupby(stretch).transform("mean")
    t = points["t"] - means["t"]
    x = points["x"] - means["x"]
    terms = {"tt": t * t, "tx": t * x, "xx": x * x, "n": t.notna()}
    terms["fallen_px"] = np.where(points["falling"], steps(track, points["x"].to_numpy()), 0)
    sums = pd.DataFrame(terms).groupby(track).sum()

    speed = sums["tx"] / sums["tt"].where(sums["tt"] > 0)
    residual_squares = (sums["xx"] - speed * sums["tx"]).clip(lower=0)
    scatter = np.sqrt(residual_squares / (sums["n"] - 2).clip(lower=1))
    falls = pd.DataFrame({"speed": speed, "scatter": scatter, "n_falling": sums["n"], "fallen_px": sums["fallen_px"]})
    intercept = means["x"] - speed.reindex(track).to_numpy() * means["t"]
    return falls, intercept.to_numpy()


def _own_lines(points: pd.DataFrame, start: np.ndarray, stop: np.ndarray) -> pd.DataFrame:
    """The `own_speed` and `own_scatter` of a line through each candidate's points, less the two that may be falling."""
    trimmed = stop - start > 2
    start = start + trimmed
    stop = stop - trimmed
    size = stop - start + 1
    candidate, rows = _rows_between(start, stop)
    inside = points[["t", "x"]].iloc[rows].reset_index(drop=True)
    inside -= inside.groupby(candidate).transform("mean")
    t = inside["t"]
    x = inside["x"]
    sums = pd.DataFrame({"tt": t * t, "tx": t * x, "xx": x * x}).groupby(candidate).sum()
    speed = sums["tx"] / sums["tt"].where(sums["tt"] > 0)
    residual_squares = (sums["xx"] - speed * sums["tx"]).clip(lower=0)
    return pd.DataFrame({"own_speed": speed, "own_scatter": np.sqrt(residual_squares / np.maximum(size - 2, 1))})


def curve_scatter(points: pd.DataFrame, candidates: pd.DataFrame) -> pd.Series:
    """The residual SD of a smooth curve through each candidate and as much of the track on either side."""
    track = points["track"].to_numpy()
    reach = np.maximum(candidates["stop"] - candidates["start"], _CURVE_DEGREE)
    start = np.maximum(candidates["start"] - reach, track.searchsorted(candidates["track"])).to_numpy()
    stop = np.minimum(candidates["stop"] + reach, track.searchsorted(candidates["track"], "right") - 1).to_numpy()
    candidate, rows = _rows_between(start, stop)
    inside = points[["t", "x"]].iloc[rows].reset_index(drop=True)
    residual = inside["x"] - inside["x"].groupby(candidate).transform("mean")
    t = inside["t"] - inside["t"].groupby(candidate).transform("mean")

    # Each power of time is made orthogonal to the two before it, and so to all (Forsythe's method).
    terms = [np.ones(len(t))]
    for _ in range(_CURVE_DEGREE):
        term = t.to_numpy() * terms[-1]
        for earlier in terms[-2:]:
            term = term - _projection(term, earlier, candidate)
        residual -= _projection(residual.to_numpy(), term, candidate)
        terms.append(term)
    degrees_of_freedom = np.maximum(stop - start - _CURVE_DEGREE, 1)
    return pd.Series(np.sqrt(np.bincount(candidate, residual**2) / degrees_of_freedom), candidates.index)


def _projection(values: np.ndarray, onto: np.ndarray, group: np.ndarray) -> np.ndarray:
    squares = np.bincount(group, onto**2)
    return onto * (np.bincount(group, values * onto) / np.where(squares > 0, squares, np.inf))[group]


def _rows_between(start: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows from each `start` to its `stop`, both included, after the number of the range that each is in."""
    size = stop - start + 1
    rows = np.arange(size.sum()) + np.repeat(start - (np.cumsum(size) - size), size)
    return np.repeat(np.arange(len(start)), size), rows
