"""Sinking speed: of each track, from position against time, and of each specimen, from its tracks.

A table of `points` has a row for each frame, with its `track`, its time `t` in seconds and its position `x` in pixels.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.measuring.columns import column_or_missing, has_window
from pybiomass.measuring.flags import SD_PER_MAD, flag, is_sinking

# What is assumed of a track too short to show its own scatter: a position is good to 2 px and 4% of a step.
_POSITION_SD_PX = 2.0
_STEP_SD = 0.04
_BETWEEN_TRACKS_SD = 0.02  # even well-timed tracks of one animal differ by about this share

_LEAST_POINTS_TO_JUDGE = 4  # in a shorter track, no point is called a stray
_STRAY_SDS = 5
_LEAST_STRAY_PX = 3 * _POSITION_SD_PX
_BEND_SHARE = 0.05  # of a track's length: how far an animal that is still slowing down may lie off a straight line


def track_speeds(frames: pd.DataFrame, track: pd.Series) -> pd.DataFrame:
    """For each track: `n_timed`, `speed_px_s`, `speed_se_px_s`, `speed_px_frame` and `speed_lower_px_s`."""
    located = frames["position_px"].groupby(track)
    distance = located.max() - located.min()
    per_frame = (distance / located.count()).where(located.count() > 1)

    seconds = (frames["time"] - frames["time"].min()).dt.total_seconds()
    points = pd.DataFrame({"track": track, "t": seconds, "x": frames["position_px"]})
    timed = points[_frames_to_time(frames, points)].sort_values(["track", "t"], kind="stable")
    speeds = _least_squares_slopes(_without_strays(timed)).reindex(per_frame.index)
    speeds["n_timed"] = speeds["n_timed"].fillna(0).astype(int)
    speeds["speed_px_frame"] = per_frame
    speeds["speed_lower_px_s"] = _lower_bounds(frames, points.dropna(), speeds["speed_px_s"])
    return speeds


def specimen_speeds(tracks: pd.DataFrame, min_speed_px_s: float) -> pd.DataFrame:
    """For each specimen: `speed_px_s`, `speed_se_px_s`, `speed_px_frame` and `speed_lower_px_s`.

    They come from the tracks in which it sinks, or from all of its tracks if it never does.
    """
    specimen = tracks["specimen"]
    sinking = is_sinking(tracks, min_speed_px_s)
    never_sinks = ~sinking.groupby(specimen).transform("any")
    used = sinking | never_sinks

    speeds = _weighted_means(tracks["speed_px_s"].where(used), tracks["speed_se_px_s"], specimen)
    speeds["speed_px_frame"] = tracks["speed_px_frame"].where(used).groupby(specimen).mean()
    highest_bound = tracks["speed_lower_px_s"].groupby(specimen).max()
    speeds["speed_lower_px_s"] = highest_bound.where(speeds["speed_px_s"].isna())
    return speeds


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


def _frames_to_time(frames: pd.DataFrame, points: pd.DataFrame) -> pd.Series:
    """The frames whose positions a track's line is fitted to."""
    track = points["track"]
    known = points["t"].notna() & points["x"].notna()
    fresh = known & ~flag(frames, "flag_repeated")
    sound = fresh & ~_doubtful(frames)

    # One position that is repeated at several later times shows an animal that stands still.
    distinct_times = points["t"].where(known).groupby(track).transform("nunique")
    standing_still = (fresh.groupby(track).transform("sum") == 1) & (distinct_times > 2)
    last_resort = fresh | (known & standing_still)

    enough_sound = sound.groupby(track).transform("sum") >= 2
    return sound.where(enough_sound, last_resort)


def _doubtful(frames: pd.DataFrame) -> pd.Series:
    """Frames that may show something else, or whose window is held at the cuvette's end and so is off centre."""
    doubtful = flag(frames, "flag_area_outlier") | flag(frames, "flag_unreadable")
    if "sinking_axis" in frames and has_window(frames):
        origin = frames["roi_top_px"].where(frames["sinking_axis"] == "y", frames["roi_left_px"])
        placed_by_window = column_or_missing(frames, "centroid_y_px").isna()
        doubtful |= (origin == 0) & placed_by_window
    return doubtful


def _without_strays(points: pd.DataFrame) -> pd.DataFrame:
    """Drop the points that lie far from a median line through their track. They must be sorted by track and time."""
    track = points["track"]
    slope = _median_slopes(points)
    elapsed = points["t"] - points["t"].groupby(track).transform("first")
    intercept = points["x"] - slope * elapsed
    distance = (intercept - intercept.groupby(track).transform("median")).abs()

    robust_sd = SD_PER_MAD * distance.groupby(track).transform("median")
    track_length = (slope * elapsed.groupby(track).transform("last")).abs()
    least_limit = np.maximum(_BEND_SHARE * track_length, _LEAST_STRAY_PX)
    far = distance > np.maximum(_STRAY_SDS * robust_sd, least_limit)
    judged = track.groupby(track).transform("size") >= _LEAST_POINTS_TO_JUDGE
    return points[~(far & judged)]


def _median_slopes(points: pd.DataFrame) -> pd.Series:
    """For each point, its track's median slope between pairs of points that are a third of the track apart.

    This is like Theil and Sen's slope, with one pair for each point in place of all pairs.
    """
    tracks = points.groupby("track")
    size = tracks["track"].transform("size").to_numpy()
    place = tracks.cumcount().to_numpy()
    first_row = np.arange(len(points)) - place
    lag = np.maximum(size // 3, 1)
    partner = first_row + (place + lag) % size  # the last points are paired with the first

    rise = points["x"].to_numpy()[partner] - points["x"]
    duration = points["t"].to_numpy()[partner] - points["t"]
    slopes = rise / duration.where(duration != 0)
    return slopes.groupby(points["track"]).transform("median")


def _least_squares_slopes(points: pd.DataFrame) -> pd.DataFrame:
    """`n_timed`, `speed_px_s` and `speed_se_px_s` for each track.

    The residual variance has one prior degree of freedom, so that even two points give a standard error.
    """
    tracks = points.groupby("track")
    n = tracks.size()
    t = points["t"] - tracks["t"].transform("mean")
    x = points["x"] - tracks["x"].transform("mean")
    sums = pd.DataFrame({"tt": t * t, "tx": t * x, "xx": x * x}).groupby(points["track"]).sum()
    time_spread = sums["tt"].where(sums["tt"] > 1e-12)  # frames that share one time give no slope
    slope = sums["tx"] / time_spread

    residual_squares = (sums["xx"] - slope * sums["tx"]).clip(lower=0)
    step = (tracks["x"].max() - tracks["x"].min()) / (n - 1)
    prior_variance = _POSITION_SD_PX**2 + (_STEP_SD * step) ** 2
    variance = (residual_squares + prior_variance) / (n - 1)
    return pd.DataFrame({"n_timed": n, "speed_px_s": slope, "speed_se_px_s": np.sqrt(variance / time_spread)})


def _lower_bounds(frames: pd.DataFrame, points: pd.DataFrame, speed: pd.Series) -> pd.Series:
    """For each track that has no speed because the camera saw the animal only once, the least that it can be.

    One frame earlier the animal had not come into view, and one frame later it had left. The view's extent and the
    time between frames are taken from the same camera's timed tracks, of the same day where there are any.
    """
    extents = _track_extents(frames, points)
    untimed = extents[speed.loc[extents.index].isna()]
    timed = extents[speed.loc[extents.index] > 0]
    if untimed.empty or timed.empty:
        return pd.Series(np.nan, speed.index)

    gaps = points.sort_values("t").groupby("track")["t"].diff()
    timed = timed.assign(gap=gaps.groupby(points["track"]).quantile(0.9))
    same_day = _bounds_from_view(untimed, timed, ["camera", "day"])
    any_day = _bounds_from_view(untimed, timed, ["camera"])
    bound = same_day.fillna(any_day)
    return bound.where(bound > 0).reindex(speed.index)


def _track_extents(frames: pd.DataFrame, points: pd.DataFrame) -> pd.DataFrame:
    points = points.assign(camera=frames["camera"].fillna(""), day=frames["time"].dt.normalize())
    return points.groupby("track").agg(
        camera=("camera", "first"),
        day=("day", "first"),
        start_px=("x", "min"),
        end_px=("x", "max"),
        start_s=("t", "min"),
        end_s=("t", "max"),
    )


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
