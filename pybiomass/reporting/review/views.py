"""The frames that stand for each animal on the review page."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.io.exports.exclusions import EXCLUDED_RUNS, is_excluded
from pybiomass.measuring.columns import TRACK, column_or_missing
from pybiomass.measuring.flags import chosen_places, flag, track_codes, usable_frames
from pybiomass.measuring.thumbnails import Shot, thumbnails
from pybiomass.measuring.trays.cutouts import outlines_of, with_cutouts

_MOST_VIEWS = 12  # of one animal


def chosen_views(specimens: pd.DataFrame, frames: pd.DataFrame, workers: int | None) -> pd.DataFrame:
    """`specimen`, `run`, `camera`, `path` and `thumbnail`, with each animal's best view first.

    An animal has one view, or one of each track where those disagree. `frames` are standardized.
    """
    disagrees = flag(specimens, "flag_drops_disagree") | flag(specimens, "flag_cameras_disagree")
    needs_tracks = specimens["specimen"][disagrees | column_or_missing(specimens, EXCLUDED_RUNS).notna()]

    views = _typical_first(frames, specimens).drop_duplicates(TRACK)
    place = views.groupby("specimen").cumcount()
    views = views[(place == 0) | (views["specimen"].isin(needs_tracks) & (place < _MOST_VIEWS))]

    pictured = with_cutouts(views.dropna(subset="path"))
    shots = list(
        map(Shot, pictured["path"], _styles(pictured).tolist(), outlines_of(pictured), chosen_places(pictured))
    )
    drawn = pd.Series(thumbnails(shots, workers), pictured.index, dtype=object)
    return views[[*TRACK, "path"]].assign(thumbnail=drawn)


def _typical_first(frames: pd.DataFrame, specimens: pd.DataFrame) -> pd.DataFrame:
    """First come the frames that the animal's size rests on, and of those the nearest to its median."""
    frames = frames.assign(area_px=column_or_missing(frames, "area_px").astype(float))
    is_left_out = is_excluded(frames, specimens)
    is_used = usable_frames(frames, track_codes(frames)) & ~is_left_out
    median = frames["area_px"].where(is_used).groupby(frames["specimen"]).transform("median")
    order = pd.DataFrame(
        {
            "has_no_image": frames["path"].isna() | flag(frames, "flag_unreadable"),
            "is_left_out": is_left_out,
            "is_unused": ~is_used,
            "distance": (frames["area_px"] - median).abs(),
        }
    )
    return frames.loc[order.sort_values(list(order.columns), kind="stable").index]


def _styles(views: pd.DataFrame) -> np.ndarray:
    """Our outline would say nothing of a size that is the device's or the user's."""
    is_measured = column_or_missing(views, "area_source") == "measured"
    needs_surroundings = flag(views, "flag_edge") | flag(views, "flag_multiple")
    return np.select([~is_measured, needs_surroundings], ["plain", "whole"], "close")
