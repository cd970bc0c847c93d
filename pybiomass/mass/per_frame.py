"""Estimating each frame and taking the median, as "Computer vision-based estimation of invertebrate biomass" does."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns
from pybiomass.io.exports.frames import frames_of
from pybiomass.io.text import as_text
from pybiomass.mass.scales import with_millimetres
from pybiomass.measuring.flags import flag
from pybiomass.stats.columns import holds_numbers
from pybiomass.stats.forecast import Forecast

type Forecaster = Callable[[pd.DataFrame], list[Forecast]]


def by_median_frame(
    forecast: Forecaster, predictors: list[str], specimens: pd.DataFrame, frames: pd.DataFrame
) -> list[Forecast]:
    """The specimens' forecasts, each moved to the estimate of its frames. The intervals keep their width.

    The two cameras see different sides, so a median over both would jump from one to the other when a frame is lost.
    Each camera has its own median, and the estimate is the mean of those, on the model's scale.
    """
    rows, owner, camera = _row_for_each_frame(predictors, specimens, frames)
    frame_centres = np.full(len(rows), np.nan)
    for each in forecast(rows):
        frame_centres[each.rows] = each.centre
    camera_medians = pd.Series(frame_centres).groupby([owner, camera]).median()
    centres = camera_medians.groupby(level=0).mean().reindex(range(len(specimens))).to_numpy()

    moved = []
    for each in forecast(specimens):
        has_frames = ~np.isnan(centres[each.rows])
        with_frames = each.take(has_frames)
        moved.append(replace(with_frames, centre=centres[with_frames.rows], label=f"{each.label}, median frame"))
        moved.append(each.take(~has_frames))
    return [each for each in moved if len(each.rows)]


def _row_for_each_frame(
    predictors: list[str], specimens: pd.DataFrame, frames: pd.DataFrame
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Each frame's specimen with the frame's own sizes; the specimen's position; and a code for the camera."""
    check_columns(specimens, ["specimen"])
    frames = with_millimetres(frames_of(specimens, frames, ["specimen"]), predictors)
    sizes = [name for name in predictors if name in frames and holds_numbers(frames[name])]
    if not sizes:
        raise InputError("The frames table has none of the model's predictors, so its frames cannot be estimated.")
    owners = pd.DataFrame({"specimen": as_text(specimens["specimen"]).array, "owner": np.arange(len(specimens))})
    owners = owners[~flag(specimens, "flag_size_corrected").to_numpy()]  # that size stands for all its frames
    shots = pd.DataFrame({"specimen": frames["specimen"].array, "frame": np.arange(len(frames))})
    pairs = owners.dropna().merge(shots, on="specimen")
    for name in specimens.columns.intersection(sizes):  # the body is measured in only a few frames
        frame_lacks_it = frames[name].isna().to_numpy()[pairs["frame"]]
        animal_has_it = specimens[name].notna().to_numpy()[pairs["owner"]]
        pairs = pairs[~(frame_lacks_it & animal_has_it)]
    own_frames = frames.iloc[pairs["frame"]]

    rows = specimens.iloc[pairs["owner"]].reset_index(drop=True)
    for name in sizes:
        rows[name] = own_frames[name].array
    camera, _ = pd.factorize(own_frames["camera"])
    return rows, pairs["owner"].to_numpy(), camera
