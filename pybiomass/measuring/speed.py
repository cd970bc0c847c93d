"""Position along the fall, and sinking speed."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.measuring.flags import WINDOW, flag

# What is assumed of a track too short to show its own scatter: a position is good to 2 px and 4% of a step.
_POSITION_SD_PX, _STEP_SD = 2.0, 0.04


def positions(frames: pd.DataFrame, scale: pd.Series | float = 1.0) -> pd.DataFrame:
    """`position_px` along the fall, in the cuvette's coordinates, and `sinking_axis`.

    The position is the centroid plus the crop window's origin, or the window's centre where no centroid is known.
    `scale` is the window's pixels per image pixel.
    """
    left, top, right, bottom = (frames[name] for name in WINDOW)
    run = frames.groupby(["specimen", "run"], sort=False).ngroup()
    centres = pd.DataFrame({"x": (left + right) / 2, "y": (top + bottom) / 2})
    tracks = centres.groupby([run, frames["camera"]], dropna=False)
    travel = (tracks.max() - tracks.min()).groupby(level=0).sum()
    vote = np.sign(travel["y"] - travel["x"])
    # A run whose window never moves follows the other runs; failing those, the origin that is not at zero tells.
    usual = vote.sum() or top.max() - left.max()
    upright = pd.Series(vote.replace(0, 1 if usual >= 0 else -1).loc[run].to_numpy() > 0, frames.index)
    centroids = frames.reindex(columns=["centroid_x_px", "centroid_y_px"])
    x = (left + scale * centroids["centroid_x_px"]).fillna(centres["x"])
    y = (top + scale * centroids["centroid_y_px"]).fillna(centres["y"])
    position = y.where(upright, x)
    axis = pd.Series(pd.array(["x", "y"], dtype="str").take(upright.to_numpy(int)), frames.index)
    return pd.DataFrame({"position_px": position, "sinking_axis": axis.where(position.notna())})


def track_speeds(frames: pd.DataFrame, track: pd.Series) -> pd.DataFrame:
    """For each track: `n_timed`, `speed_px_s`, `speed_se_px_s`, `speed_px_frame` and `speed_lower_px_s`."""
    seconds = (frames["time"] - frames["time"].min()).dt.total_seconds()
    points = pd.DataFrame({"track": track, "t": seconds, "x": frames["position_px"]})
    located = points["x"].groupby(track)
    equation_6 = ((located.max() - located.min()) / located.count()).where(located.count() > 1)
    known = points["t"].notna() & points["x"].notna()
    fresh = known & ~flag(frames, "flag_repeated")
    sound = fresh & ~_doubtful(frames)
    # Doubtful positions serve only where the sound ones are too few. A long run of repeats is standing still.
    enough = sound.groupby(track).transform("sum") >= 2
    still = (fresh.groupby(track).transform("sum") == 1) & (
        points["t"].where(known).groupby(track).transform("nunique") > 2
    )
    used = points[sound.where(enough, fresh | (known & still))].sort_values(["track", "t"], kind="stable")
    speeds = _lines(_without_strays(used)).reindex(equation_6.index)
    speeds["n_timed"] = speeds["n_timed"].fillna(0).astype(int)
    return speeds.assign(speed_px_frame=equation_6, speed_lower_px_s=_lower_bounds(frames, points[known], speeds))


def _doubtful(frames: pd.DataFrame) -> pd.Series:
    """Frames that may show something else, or whose window is held at the cuvette's end and so is off centre."""
    doubtful = flag(frames, "flag_area_outlier") | flag(frames, "flag_unreadable")
    if {"sinking_axis", *WINDOW} <= set(frames.columns):
        origin = frames["roi_top_px"].where(frames["sinking_axis"] == "y", frames["roi_left_px"])
        doubtful |= (origin == 0) & frames.reindex(columns=["centroid_y_px"])["centroid_y_px"].isna()
    return doubtful


def _without_strays(points: pd.DataFrame) -> pd.DataFrame:
    """Drop the points far from a median line through each track, whose slope pairs points a third of it apart."""
    track = points["track"]
    t, x = points["t"].to_numpy(), points["x"].to_numpy()
    size, rank = track.groupby(track).transform("size").to_numpy(), track.groupby(track).cumcount().to_numpy()
    lag = np.maximum(size // 3, 1)
    other = np.arange(len(points)) + (rank + lag) % size - rank
    slopes = pd.Series(x[other] - x, points.index) / pd.Series(t[other] - t, points.index).replace(0, np.nan)
    slope = slopes.groupby(track).transform("median")
    since = points["t"] - points["t"].groupby(track).transform("first")
    level = points["x"] - slope * since
    away = (level - level.groupby(track).transform("median")).abs()
    # An animal that is still slowing down bends its track a little; that is not a stray.
    bend = 0.05 * (slope * since.groupby(track).transform("last")).abs()
    limit = np.maximum(5 * 1.4826 * away.groupby(track).transform("median"), np.maximum(bend, 3 * _POSITION_SD_PX))
    return points[(size < 4) | ~(away > limit)]


def _lines(points: pd.DataFrame) -> pd.DataFrame:
    """The least-squares slope of each track. Its scatter has one prior degree of freedom, so two points have an SE."""
    tracks = points.groupby("track")
    t, x = (points[name] - tracks[name].transform("mean") for name in ("t", "x"))
    sums = pd.DataFrame({"tt": t * t, "tx": t * x, "xx": x * x}).groupby(points["track"]).sum()
    n, spread = tracks.size(), sums["tt"].where(sums["tt"] > 1e-12)
    slope = sums["tx"] / spread
    step = (tracks["x"].max() - tracks["x"].min()) / (n - 1)
    scatter = ((sums["xx"] - slope * sums["tx"]).clip(lower=0) + _POSITION_SD_PX**2 + (_STEP_SD * step) ** 2) / (n - 1)
    return pd.DataFrame({"n_timed": n, "speed_px_s": slope, "speed_se_px_s": np.sqrt(scatter / spread)})


def _lower_bounds(frames: pd.DataFrame, points: pd.DataFrame, speeds: pd.DataFrame) -> pd.Series:
    """The least speed of an animal that a camera saw only once.

    One frame earlier it had not come into view, and one frame later it had left. The view's extent and the time
    between frames are taken from the same camera's timed tracks, of the same day where there are any.
    """
    tracks = points.assign(camera=frames["camera"].fillna(""), day=frames["time"].dt.normalize()).groupby("track")
    seen = tracks.agg(camera=("camera", "first"), day=("day", "first"), start=("x", "min"), end=("x", "max"),
                      first=("t", "min"), last=("t", "max"), n=("t", "size"))  # fmt: skip
    once = seen[speeds["speed_px_s"].isna().loc[seen.index]]
    timed = seen[(speeds["speed_px_s"] > 0).loc[seen.index]]
    if once.empty or timed.empty:
        return pd.Series(np.nan, speeds.index)
    gaps = points.sort_values("t").groupby("track")["t"].diff().groupby(points["track"]).quantile(0.9)
    timed = timed.assign(gap=gaps)
    bound = pd.Series(np.nan, once.index)
    for keys in (["camera", "day"], ["camera"]):
        like = timed.groupby(keys)
        view = pd.DataFrame(
            {"entry": like["start"].quantile(0.1), "exit": like["end"].quantile(0.9), "gap": like["gap"].median()}
        )
        at = once.join(view, on=keys)
        ahead = (at["exit"] - at["end"]) / (at["gap"] + at["last"] - at["first"])  # a repeated row hides one more frame
        bound = bound.fillna(np.maximum((at["start"] - at["entry"]) / at["gap"], ahead))
    return bound.where(bound > 0).reindex(speeds.index)
