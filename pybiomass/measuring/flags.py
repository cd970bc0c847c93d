"""Quality flags that compare a frame with the others of its run."""

from __future__ import annotations

import numpy as np
import pandas as pd

TRACK = ["specimen", "run", "camera"]  # one camera's view of one drop
WINDOW = ["roi_left_px", "roi_top_px", "roi_right_px", "roi_bottom_px"]
FRAME_FLAGS = ["flag_unreadable", "flag_empty", "flag_edge", "flag_multiple", "flag_area_outlier", "flag_repeated"]
AREA_TOLERANCE = 0.25
_LEAST_TO_JUDGE = 3  # frames in a track
_STRAY_RATIO = 2.5  # between a capture too short to judge and the same camera's proper runs


def track_codes(frames: pd.DataFrame) -> pd.Series:
    return frames.groupby(TRACK, sort=False, dropna=False).ngroup()


def flag(table: pd.DataFrame, name: str) -> pd.Series:
    """A flag column, which is all False if the table lacks it."""
    return table[name].fillna(False).astype(bool) if name in table else pd.Series(False, table.index)


def repeated_rows(frames: pd.DataFrame, track: pd.Series) -> pd.Series:
    """Rows that only repeat the device's previous measurements and window under a later time."""
    if not {"area_px", *WINDOW} <= set(frames.columns):
        return pd.Series(False, frames.index)
    measured = frames.filter(["area_px", "filled_area_px", "perimeter_px", "feret_px", *WINDOW]).dropna(
        axis=1, how="all"
    )
    order = np.lexsort((frames["time"].array.argsort().argsort(), track))
    values = np.column_stack([track, measured.to_numpy(float)])[order]
    repeated = np.zeros(len(frames), bool)
    repeated[order[1:]] = (values[1:] == values[:-1]).all(axis=1)
    return repeated & frames["roi_top_px"].notna()


def area_outliers(frames: pd.DataFrame, track: pd.Series, tolerance: float) -> pd.Series:
    """Frames whose area is further from their track's median than both `tolerance` and four robust SDs.

    A capture of one or two frames cannot judge itself. It is held against the same camera's longer runs of that
    specimen, which catches the device's false triggers.
    """
    size = np.log(frames["area_px"].where(frames["area_px"] > 0))
    away = (size - size.groupby(track).transform("median")).abs()
    limit = np.maximum(4 * 1.4826 * away.groupby(track).transform("median"), np.log1p(tolerance))
    judged = size.groupby(track).transform("count") >= _LEAST_TO_JUDGE
    usual = (
        size.where(judged).groupby([frames["specimen"], frames["camera"]], sort=False, dropna=False).transform("median")
    )
    return (judged & (away > limit)) | (~judged & ((size - usual).abs() > np.log(_STRAY_RATIO)))
