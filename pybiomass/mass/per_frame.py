"""The main paper's estimator: estimate each frame, and take the median."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns
from pybiomass.io.text import as_text
from pybiomass.mass.model import Model
from pybiomass.stats.forecast import Forecast


def by_median_frame(model: Model, data: pd.DataFrame, frames: pd.DataFrame, predictors: list[str]) -> list[Forecast]:
    """The model's forecasts, each moved to the median over its specimen's frames. The intervals keep their width.

    A frame supplies the sizes that it has, and its specimen the rest, such as the speed.
    """
    check_columns(data, ["specimen"])
    check_columns(frames, ["specimen"], "The frames table")
    sizes = [
        name
        for name in predictors
        if name in frames and pd.api.types.is_float_dtype(frames[name].astype(float, errors="ignore"))
    ]
    if not sizes:
        raise InputError("The frames table has none of the model's predictors, so its frames cannot be estimated.")
    owners = pd.DataFrame({"specimen": as_text(data["specimen"]).array, "row": np.arange(len(data))})
    pairs = owners.merge(frames[sizes].assign(specimen=as_text(frames["specimen"])), on="specimen")
    each = data.iloc[pairs["row"]].reset_index(drop=True).assign(**{name: pairs[name] for name in sizes})
    centres = np.full(len(each), np.nan)
    for forecast in model.forecasts(each):
        centres[forecast.rows] = forecast.centre
    medians = pd.Series(centres).groupby(pairs["row"]).median().reindex(range(len(data))).to_numpy()
    return [
        replace(
            f, centre=np.where(np.isnan(medians[f.rows]), f.centre, medians[f.rows]), label=f"{f.label}, median frame"
        )
        for f in model.forecasts(data)
    ]
