"""A "deep" mass model carried to a new device by aligning its features."""

from __future__ import annotations

import copy

import numpy as np
import pandas as pd

from pybiomass.deep import views
from pybiomass.errors import FitError
from pybiomass.mass.images.frozen import DeepModel
from pybiomass.mass.images.model import distinct_specimens
from pybiomass.stats.expressions import numbers

LEAST_SPECIMENS = 20


def align_deep_model(model: DeepModel, frames: pd.DataFrame) -> DeepModel:
    """The features' means are aligned at equal area, so that a real difference in size is not taken away."""
    data, learnt = views.as_specimens(frames[["specimen"]].drop_duplicates(), frames)[0], model.learnt
    new = model.features(distinct_specimens(data)[1], frames)[0]
    sides = []
    for table, features in ((model.data, model.seen.rows(model.data)), (data, new)):
        area = numbers(table, "area_px")
        both = np.column_stack([np.log(np.where(area > 0, area, np.nan)), features])
        sides.append(both[np.isfinite(both).all(axis=1)])
    if len(sides[1]) < LEAST_SPECIMENS:
        raise FitError(f"Too few rows: only {len(sides[1])} of the new specimens have an area and a readable image.")
    centred, moved = sides[0] - sides[0].mean(axis=0), sides[1].mean(axis=0) - sides[0].mean(axis=0)
    offset = moved[1:] - moved[0] * (centred[:, 0] @ centred[:, 1:]) / (centred[:, 0] @ centred[:, 0])
    # Nothing was held out on the new device, so its intervals are no narrower than the linear model's.
    calibration = learnt.calibration._replace(width=max(learnt.calibration.width, 1))
    adapted = copy.copy(model)
    adapted.learnt = learnt._replace(calibration=calibration, extra=learnt.extra | {"offset": offset})
    return adapted
