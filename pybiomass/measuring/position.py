"""How far along its fall the animal is in each frame."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.io.stretches import group_numbers
from pybiomass.measuring.by_track import as_groups, with_cameras
from pybiomass.measuring.columns import column_or_missing


def positions(frames: pd.DataFrame, scale: pd.Series | float = 1.0) -> pd.DataFrame:
    """`position_px` along the fall, in the cuvette's coordinates, and `sinking_axis`, which is "x" or "y".

    The position is the centroid plus the crop window's origin, or the window's centre where no centroid is known.
    `scale` is the window's pixels per image pixel.
    """
    centres = pd.DataFrame(
        {
            "x": (frames["roi_left_px"] + frames["roi_right_px"]) / 2,
            "y": (frames["roi_top_px"] + frames["roi_bottom_px"]) / 2,
        },
        copy=False,
    )
    x = frames["roi_left_px"] + scale * column_or_missing(frames, "centroid_x_px")
    y = frames["roi_top_px"] + scale * column_or_missing(frames, "centroid_y_px")

    along_y = _sinks_along_y(frames, centres)
    position = y.fillna(centres["y"]).where(along_y, x.fillna(centres["x"]))
    axis_codes = np.where(position.isna(), -1, along_y)
    axis = pd.array(["x", "y"], "str").take(axis_codes, allow_fill=True)
    return pd.DataFrame({"position_px": position, "sinking_axis": axis}, copy=False)


def _sinks_along_y(frames: pd.DataFrame, centres: pd.DataFrame) -> pd.Series:
    """For each frame, whether its run's window travels further in y than in x. Some cameras lie on their side."""
    run = group_numbers(frames["specimen"], frames["run"])
    track = with_cameras(run, frames["camera"])
    tracks = centres.groupby(as_groups(track), observed=False)
    run_of_track = np.zeros(track.max(initial=0) + 1, int)
    run_of_track[track] = run
    travel = (tracks.max() - tracks.min()).groupby(run_of_track).sum()
    votes = np.sign(travel["y"] - travel["x"])  # of each run: 1 for y, -1 for x, and 0 if its window never moves

    # A run with no vote follows the majority. If there is none, the fall is along the axis with the larger origin.
    usually_y = votes.sum() > 0
    if votes.sum() == 0:
        usually_y = frames["roi_top_px"].max() >= frames["roi_left_px"].max()
    along_y = (votes > 0).where(votes != 0, usually_y)
    return pd.Series(along_y.to_numpy(bool)[run], frames.index)
