"""Which frames' positions a speed rests on.

A table of `points` has a row for each frame, with its `track`, its time `t` in seconds and its position `x` in pixels.
It is sorted by track and time, and its index is each frame's position in the frames table.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.io.stretches import order_in_time
from pybiomass.measuring.by_track import count_in_track
from pybiomass.measuring.columns import column_or_missing, has_window
from pybiomass.measuring.flags import flag
from pybiomass.measuring.polyline import steps

_LEAST_OUTLIERS = 4  # fewer frames are no fall


def located_points(frames: pd.DataFrame, track: pd.Series) -> pd.DataFrame:
    """The points of the frames that have a time and a position."""
    seconds = (frames["time"] - frames["time"].min()).dt.total_seconds().to_numpy()
    x = frames["position_px"].to_numpy(float)
    codes = track.to_numpy()
    rows = order_in_time(codes, frames["time"])
    rows = rows[(np.isfinite(seconds) & np.isfinite(x))[rows]]
    return pd.DataFrame({"track": codes[rows], "t": seconds[rows], "x": x[rows]}, rows, copy=False)


class Uses(NamedTuple):
    """Each array says of each point whether it is such."""

    timed: np.ndarray  # a track's line is fitted to it
    searched: np.ndarray  # for interruptions
    stale: np.ndarray


def uses_of_points(frames: pd.DataFrame, points: pd.DataFrame) -> Uses:
    track = points["track"].to_numpy()
    interval = steps(track, points["t"].to_numpy())
    repeated = _at_points(flag(frames, "flag_repeated"), points)
    doubtful = _at_points(_doubtful(frames), points)
    timed = _to_time(track, interval, ~repeated, doubtful)

    # A new position under a time that a clock which was set back has given twice is no stale row.
    reused_time = (interval == 0) & (steps(track, points["x"].to_numpy()) != 0)
    stale = repeated & ~reused_time
    moving_on = repeated & reused_time
    # An animal that is stuck fast gives the same row again and again.
    again = stale & (interval > 0)
    stuck_fast = again & (np.roll(again, 1) | np.roll(again, -1))
    searched = timed | _in_hidden_fall(frames, points, timed) | ((moving_on | stuck_fast) & ~doubtful)
    return Uses(timed, searched, stale)


def _to_time(track: np.ndarray, interval: np.ndarray, fresh: np.ndarray, doubtful: np.ndarray) -> np.ndarray:
    """A track's sound points or, where it has too few, the best that it has."""
    timed = fresh & ~doubtful
    poor = count_in_track(timed, track) < 2

    # One position that is repeated at several later times shows an animal that stands still.
    distinct_times = count_in_track(interval[poor] != 0, track[poor])
    standing_still = (count_in_track(fresh[poor], track[poor]) == 1) & (distinct_times > 2)
    timed[poor] = fresh[poor] | standing_still
    return timed


def _at_points(of_frames: pd.Series, points: pd.DataFrame) -> np.ndarray:
    return of_frames.to_numpy(bool)[points.index]


def _in_hidden_fall(frames: pd.DataFrame, points: pd.DataFrame, timed: np.ndarray) -> np.ndarray:
    """An animal that lies in another pose for most of its run makes outliers of the areas in its fall."""
    outlier = _at_points(flag(frames, "flag_area_outlier"), points)
    has_outliers = count_in_track(outlier, points["track"].to_numpy()) >= _LEAST_OUTLIERS
    suspects = points[has_outliers]
    positions = suspects.assign(timed=suspects["x"].where(timed[has_outliers])).groupby("track")[["x", "timed"]]
    extent = positions.max() - positions.min()
    hides_the_fall = np.zeros(len(points), bool)
    hides_the_fall[has_outliers] = suspects["track"].isin(extent.index[extent["timed"] < extent["x"] / 2])
    return outlier & hides_the_fall


def _doubtful(frames: pd.DataFrame) -> pd.Series:
    """Frames that may show something else, or whose window is held at the cuvette's end and so is off centre."""
    doubtful = flag(frames, "flag_area_outlier") | flag(frames, "flag_unreadable")
    if "sinking_axis" in frames and has_window(frames):
        origin = frames["roi_top_px"].where(frames["sinking_axis"] == "y", frames["roi_left_px"])
        placed_by_window = column_or_missing(frames, "centroid_y_px").isna()
        doubtful |= (origin == 0) & placed_by_window
    return doubtful
