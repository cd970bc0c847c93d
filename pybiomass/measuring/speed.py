"""Sinking speed: of each track, from position against time, and of each specimen, from its tracks.

A table of `points` has a row for each frame, with its `track`, its time `t` in seconds and its position `x` in pixels.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.measuring.by_track import any_in_track, as_groups, median_in_track
from pybiomass.measuring.flags import SD_PER_MAD, is_sinking
from pybiomass.measuring.free_fall import free_fall
from pybiomass.measuring.points import located_points, uses_of_points
from pybiomass.measuring.polyline import ends, places, steps

# What is assumed of a track too short to show its own scatter: a position is good to 2 px and 4% of a step.
_POSITION_SD_PX = 2.0
_STEP_SD = 0.04
_BETWEEN_TRACKS_SD = 0.02  # even well-timed tracks of one animal differ by about this share

_LEAST_POINTS_TO_JUDGE = 4  # in a shorter track, no point is called a stray
_STRAY_SDS = 5
_LEAST_STRAY_PX = 3 * _POSITION_SD_PX
_BEND_SHARE = 0.05  # of a track's length: how far an animal that is still slowing down may lie off a straight line
_MOST_STEPS_BETWEEN_PARTS = 3  # of one fall that a long step of the clock has split into two runs


def track_speeds(frames: pd.DataFrame, track: pd.Series) -> pd.DataFrame:
    """For each track: `n_timed`, the columns of speed, and `flag_interrupted`."""
    positions = frames["position_px"].groupby(as_groups(track.to_numpy()), observed=False)
    located = positions.agg(["min", "max", "count"]).reset_index(drop=True)

    points = located_points(frames, track)
    uses = uses_of_points(frames, points)
    interrupted = free_fall(points[uses.searched])
    falling = interrupted.dropna(subset="stretch")
    falling = falling[~falling.index.isin(points.index[uses.stale])]

    is_interrupted = np.isin(points["track"], interrupted["track"].to_numpy(int), kind="table")
    whole = _without_strays(points[uses.timed & ~is_interrupted])
    lines = [_least_squares_slopes(whole.assign(stretch=whole["track"]))]
    if not falling.empty:
        lines.append(_least_squares_slopes(_without_strays_in_stretches(falling)))
    speeds = pd.concat(lines).reindex(located.index)
    speeds["n_timed"] = speeds["n_timed"].fillna(0).astype(int)

    speeds["speed_px_frame"] = _distances_per_frame(located, interrupted)
    speeds["speed_lower_px_s"] = _lower_bounds(frames, points, speeds["speed_px_s"])
    split = _split_falls(frames, points, located, speeds)
    speeds["flag_interrupted"] = speeds.index.isin(interrupted["track"]) | split
    return speeds


def specimen_speeds(tracks: pd.DataFrame, min_speed_px_s: float) -> pd.DataFrame:
    """For each specimen: `speed_px_s`, `speed_se_px_s`, `speed_px_frame` and `speed_lower_px_s`.

    They come from the tracks in which it sinks, or from all of its tracks if it never does.
    """
    codes, names = pd.factorize(tracks["specimen"])
    specimen = pd.Series(codes, tracks.index)
    sinking = is_sinking(tracks, min_speed_px_s)
    never_sinks = ~sinking.groupby(specimen).transform("any")
    used = sinking | never_sinks

    speeds = _weighted_means(tracks["speed_px_s"].where(used), tracks["speed_se_px_s"], specimen)
    speeds["speed_px_frame"] = tracks["speed_px_frame"].where(used).groupby(specimen).mean()
    highest_bound = tracks["speed_lower_px_s"].groupby(specimen).max()
    speeds["speed_lower_px_s"] = highest_bound.where(speeds["speed_px_s"].isna())
    return speeds.set_axis(names.rename("specimen"))


def _weighted_means(speed: pd.Series, standard_error: pd.Series, specimen: pd.Series) -> pd.DataFrame:
    """Each specimen's inverse-variance mean of its tracks' speeds, and its standard error.

    The error grows where the tracks differ by more than their own errors allow.
    """
    typical = speed.groupby(specimen).transform("mean")
    variance = standard_error**2 + (_BETWEEN_TRACKS_SD * typical) ** 2
    weight = (1 / variance).where(speed.notna())
    total_weight = weight.groupby(specimen).sum(min_count=1)
    mean = (weight * speed).groupby(specimen).sum() / total_weight

    chi_squared = (weight * (speed - specimen.map(mean)) ** 2).groupby(specimen).sum()
    degrees_of_freedom = speed.groupby(specimen).count() - 1
    dispersion = chi_squared / degrees_of_freedom.where(degrees_of_freedom > 0)
    return pd.DataFrame({"speed_px_s": mean, "speed_se_px_s": np.sqrt(np.fmax(dispersion, 1) / total_weight)})


def _without_strays(points: pd.DataFrame) -> pd.DataFrame:
    """Drop the points that lie far from a median line through their track. They must be sorted by track and time."""
    track = points["track"].to_numpy(int)
    t = points["t"].to_numpy()
    x = points["x"].to_numpy()
    first_row, size = places(track)
    slope = median_in_track(_paired_slopes(t, x, first_row, size), track)
    elapsed = t - t[first_row]
    intercept = x - slope * elapsed
    distance = np.abs(intercept - median_in_track(intercept, track))

    track_length = np.abs(slope * elapsed[first_row + size - 1])
    far = (distance > np.maximum(_BEND_SHARE * track_length, _LEAST_STRAY_PX)) & (size >= _LEAST_POINTS_TO_JUDGE)
    suspect = any_in_track(far, track)
    robust_sd = SD_PER_MAD * median_in_track(distance[suspect], track[suspect])
    far[suspect] &= distance[suspect] > _STRAY_SDS * robust_sd
    return points[~far]


def _without_strays_in_stretches(falling: pd.DataFrame) -> pd.DataFrame:
    """Drop the strays from each stretch of free fall."""
    stretches = pd.DataFrame({"track": falling["stretch"], "t": falling["t"], "x": falling["x"]})
    kept = _without_strays(stretches.sort_values(["track", "t"], kind="stable"))
    return falling.loc[kept.index]


def _paired_slopes(t: np.ndarray, x: np.ndarray, first_row: np.ndarray, size: np.ndarray) -> np.ndarray:
    """For each point, the slope to another that is a third of its track away.

    Their median is like Theil and Sen's slope, with one pair for each point in place of all pairs.
    """
    partner = np.arange(len(t)) + np.maximum(size // 3, 1)
    partner -= size * (partner >= first_row + size)  # the last points are paired with the first

    duration = t[partner] - t
    duration[duration == 0] = np.nan
    return (x[partner] - x) / duration


def _least_squares_slopes(points: pd.DataFrame) -> pd.DataFrame:
    """`n_timed`, `speed_px_s` and `speed_se_px_s` for each track, whose `stretch`es share a slope but no intercept.

    The residual variance has one prior degree of freedom, so that even two points give a standard error.
    """
    if not points["stretch"].is_monotonic_increasing:
        points = points.sort_values("stretch", kind="stable")
    sums = _sums_of_stretches(points).groupby("track").sum()
    time_spread = sums["tt"].where(sums["tt"] > 1e-12)  # frames that share one time give no slope
    slope = sums["tx"] / time_spread

    residual_squares = (sums["xx"] - slope * sums["tx"]).clip(lower=0)
    step = sums["distance"] / sums["n_steps"]
    prior_variance = _POSITION_SD_PX**2 + (_STEP_SD * step) ** 2
    variance = (residual_squares + prior_variance) / sums["n_steps"]
    return pd.DataFrame({"n_timed": sums["n"], "speed_px_s": slope, "speed_se_px_s": np.sqrt(variance / time_spread)})


def _sums_of_stretches(points: pd.DataFrame) -> pd.DataFrame:
    """Each stretch's size, and its sums of products about its means. `points` must be sorted by stretch."""
    first, _ = ends(points["stretch"].to_numpy())
    starts = np.flatnonzero(first)
    size = np.diff(starts, append=len(points))

    def centred(values: np.ndarray) -> np.ndarray:
        from_first = values - np.repeat(values[starts], size)  # small numbers, whose sum loses no digits
        return from_first - np.repeat(np.add.reduceat(from_first, starts) / size, size)

    t = centred(points["t"].to_numpy(float))
    x = centred(points["x"].to_numpy(float))
    return pd.DataFrame(
        {
            "track": points["track"].to_numpy()[starts],
            "tt": np.add.reduceat(t * t, starts),
            "tx": np.add.reduceat(t * x, starts),
            "xx": np.add.reduceat(x * x, starts),
            "n": size,
            "n_steps": size - 1,
            "distance": np.maximum.reduceat(x, starts) - np.minimum.reduceat(x, starts),
        }
    )


def _distances_per_frame(located: pd.DataFrame, interrupted: pd.DataFrame) -> pd.Series:
    """Each track's distance over its number of frames, without the steps in which the animal was not falling freely."""
    track = interrupted["track"].to_numpy()
    held = interrupted["stretch"].isna().to_numpy()
    held_steps = pd.Series(steps(track, interrupted["x"].to_numpy())).where(held | np.roll(held, 1))
    left_out = held_steps.groupby(track).agg(["sum", "count"]).reindex(located.index, fill_value=0)

    distance = located["max"] - located["min"] - left_out["sum"]
    n_frames = located["count"] - left_out["count"]
    return (distance / n_frames).where(n_frames > 1)


def _split_falls(frames: pd.DataFrame, points: pd.DataFrame, located: pd.DataFrame, speeds: pd.DataFrame) -> pd.Series:
    """The tracks that take up a fall just where another of the same animal and camera leaves it.

    A long step of the clock, as at the start of summer time, makes two runs of one. A second drop starts from the top.
    """
    parts = _first_frames(frames[["specimen", "camera"]], points).join(located)
    parts = parts[(parts["count"] > 1) & parts.duplicated(["specimen", "camera"], keep=False)]
    sinks = is_sinking(speeds, 0) & (speeds["n_timed"] >= _LEAST_POINTS_TO_JUDGE)
    parts["step"] = ((parts["max"] - parts["min"]) / (parts["count"] - 1)).where(sinks)

    parts = parts.sort_values("min")
    above = parts.groupby(["specimen", "camera"], sort=False, dropna=False)[["max", "step"]].shift()
    reach = _MOST_STEPS_BETWEEN_PARTS * np.fmax(parts["step"], above["step"]) + _POSITION_SD_PX
    continues = (parts["min"] - above["max"]).between(-_POSITION_SD_PX, reach)
    return continues.reindex(speeds.index, fill_value=False)


def _first_frames(frames: pd.DataFrame, points: pd.DataFrame) -> pd.DataFrame:
    """The frame of each track's first point, indexed by track."""
    first, _ = ends(points["track"].to_numpy())
    track = points["track"][first]
    return frames.iloc[track.index].set_axis(track)


def _lower_bounds(frames: pd.DataFrame, points: pd.DataFrame, speed: pd.Series) -> pd.Series:
    """For each track that has no speed because the camera saw the animal only once, the least that it can be.

    One frame earlier the animal had not come into view, and one frame later it had left. The view's extent and the
    time between frames are taken from the same camera's timed tracks, of the same day where there are any.
    """
    if not speed.isna().to_numpy()[points["track"]].any():
        return pd.Series(np.nan, speed.index)
    extents = _track_extents(frames, points)
    untimed = extents[speed.loc[extents.index].isna()]
    timed = extents[speed.loc[extents.index] > 0]
    if timed.empty:
        return pd.Series(np.nan, speed.index)

    timed = timed.assign(gap=_long_gaps(points))
    same_day = _bounds_from_view(untimed, timed, ["camera", "day"])
    any_day = _bounds_from_view(untimed, timed, ["camera"])
    bound = same_day.fillna(any_day)
    return bound.where(bound > 0).reindex(speed.index)


def _long_gaps(points: pd.DataFrame) -> pd.Series:
    """For each track, the time between frames that nine in ten do not exceed."""
    track = points["track"].to_numpy()
    gaps = pd.Series(steps(track, points["t"].to_numpy()))
    return gaps.groupby(as_groups(track), observed=False).quantile(0.9).reset_index(drop=True)


def _track_extents(frames: pd.DataFrame, points: pd.DataFrame) -> pd.DataFrame:
    track = points["track"].to_numpy()
    t = points["t"].to_numpy()
    x = points["x"].to_numpy()
    first, last = ends(track)
    starts = np.flatnonzero(first)
    extents = pd.DataFrame(
        {
            "start_px": np.minimum.reduceat(x, starts),
            "end_px": np.maximum.reduceat(x, starts),
            "start_s": t[first],
            "end_s": t[last],
        },
        track[first],
    )
    first_frames = _first_frames(frames[["camera", "time"]], points)
    return extents.assign(camera=first_frames["camera"].fillna(""), day=first_frames["time"].dt.normalize())


def _bounds_from_view(untimed: pd.DataFrame, timed: pd.DataFrame, keys: list[str]) -> pd.Series:
    """The least speed of each untimed track, given the view that the timed tracks with the same `keys` show."""
    alike = timed.groupby(keys)
    views = pd.DataFrame(
        {
            "entry_px": alike["start_px"].quantile(0.1),
            "exit_px": alike["end_px"].quantile(0.9),
            "gap": alike["gap"].median(),
        }
    )
    tracks = untimed.join(views, on=keys)
    to_arrive = (tracks["start_px"] - tracks["entry_px"]) / tracks["gap"]
    seconds_to_leave = tracks["gap"] + tracks["end_s"] - tracks["start_s"]  # a repeated row hides one more frame
    to_leave = (tracks["exit_px"] - tracks["end_px"]) / seconds_to_leave
    return np.maximum(to_arrive, to_leave)
