"""Which frames' positions a speed rests on.

A table of `points` has a row for each frame, with its `track`, its time `t` in seconds and its position `x` in pixels.
It is sorted by track and time, and keeps the frames' index.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.measuring.columns import column_or_missing, has_window
from pybiomass.measuring.flags import flag
from pybiomass.measuring.polyline import steps

_LEAST_OUTLIERS = 4  # fewer frames are no fall


def located_points(frames: pd.DataFrame, track: pd.Series) -> pd.DataFrame:
    """The points of the frames that have a time and a position."""
    seconds = (frames["time"] - frames["time"].min()).dt.total_seconds()
    points = pd.DataFrame({"track": track, "t": seconds, "x": frames["position_px"]})
    points = points[np.isfinite(points["t"]) & np.isfinite(points["x"])]
    return points.iloc[np.lexsort((points["t"], points["track"]))]


def frames_to_time(frames: pd.DataFrame, points: pd.DataFrame) -> pd.Series:
    """The points that a track's line is fitted to."""
    track = points["track"].to_numpy()
    fresh = ~_at_points(flag(frames, "flag_repeated"), points)
    sound = fresh & ~_at_points(_doubtful(frames), points)

    # One position that is repeated at several later times shows an animal that stands still.
    distinct_times = _count_in_track(steps(track, points["t"].to_numpy()) != 0, track)
    standing_still = (_count_in_track(fresh, track) == 1) & (distinct_times > 2)
    last_resort = fresh | standing_still

    enough_sound = _count_in_track(sound, track) >= 2
    return pd.Series(np.where(enough_sound, sound, last_resort), points.index)


def _at_points(of_frames: pd.Series, points: pd.DataFrame) -> np.ndarray:
    return of_frames.loc[points.index].to_numpy()


def _count_in_track(is_counted: np.ndarray, track: np.ndarray) -> np.ndarray:
    return np.bincount(track, is_counted)[track]


def is_stale(frames: pd.DataFrame, points: pd.DataFrame) -> pd.Series:
    """The repeated rows, but for new positions under a time that a clock which was set back has given twice."""
    track = points["track"].to_numpy()
    reused_time = (steps(track, points["t"].to_numpy()) == 0) & (steps(track, points["x"].to_numpy()) != 0)
    return pd.Series(_at_points(flag(frames, "flag_repeated"), points) & ~reused_time, points.index)


def also_searched(frames: pd.DataFrame, points: pd.DataFrame, timed: pd.Series) -> pd.Series:
    """The points that no ordinary line is fitted to, but that can show an interruption."""
    repeated = _at_points(flag(frames, "flag_repeated"), points)
    stale = is_stale(frames, points).to_numpy()
    moving_on = repeated & ~stale
    # An animal that is stuck fast gives the same row again and again.
    again = stale & (steps(points["track"].to_numpy(), points["t"].to_numpy()) > 0)
    stuck_fast = again & (np.roll(again, 1) | np.roll(again, -1))

    # One that lies in another pose for most of its run makes outliers of the areas in its fall.
    outlier = _at_points(flag(frames, "flag_area_outlier"), points)
    has_outliers = _count_in_track(outlier, points["track"].to_numpy()) >= _LEAST_OUTLIERS
    positions = points.assign(timed=points["x"].where(timed))[has_outliers].groupby("track")[["x", "timed"]]
    extent = positions.max() - positions.min()
    hides_the_fall = extent.index[extent["timed"] < extent["x"] / 2]
    in_hidden_fall = outlier & points["track"].isin(hides_the_fall)
    return in_hidden_fall | ((moving_on | stuck_fast) & ~_at_points(_doubtful(frames), points))


def _doubtful(frames: pd.DataFrame) -> pd.Series:
    """Frames that may show something else, or whose window is held at the cuvette's end and so is off centre."""
    doubtful = flag(frames, "flag_area_outlier") | flag(frames, "flag_unreadable")
    if "sinking_axis" in frames and has_window(frames):
        origin = frames["roi_top_px"].where(frames["sinking_axis"] == "y", frames["roi_left_px"])
        placed_by_window = column_or_missing(frames, "centroid_y_px").isna()
        doubtful |= (origin == 0) & placed_by_window
    return doubtful
