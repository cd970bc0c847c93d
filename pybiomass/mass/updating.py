"""Keeping a model that was made elsewhere in line with the weights in hand."""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import BiomassError, InputError, quietly, warn
from pybiomass.mass.counts import counted
from pybiomass.mass.model import Model
from pybiomass.mass.recalibrated import recalibrate
from pybiomass.mass.scoring import Score


def in_line_with_weights(model: Model, specimens: pd.DataFrame, frames: pd.DataFrame | None) -> Model:
    """The model; or, if the specimens' new weights contradict it, the model recalibrated on them."""
    specimens, _, is_mean = counted(specimens, model.roles)
    is_new = model.weighings(specimens).weighed & ~model.has_seen(specimens)
    if not is_new.any():
        return model
    score = Score.of(model, specimens, model.forecasts(specimens, frames), is_mean)
    if score is None or score.contradiction is None:
        return model

    usable = is_new & ~score.impossible.mask(len(specimens))
    try:
        with quietly():  # the totals will name any weight that cannot be right
            recalibrated = recalibrate(model, specimens[usable], frames)
    except BiomassError as error:
        raise InputError(
            f"{score.verdict} It cannot be recalibrated on them. {error} Leave out `model`, to fit a new one."
        ) from error
    warn(f"{score.verdict} So it was recalibrated on them, and the estimates and totals are the recalibrated model's.")
    return recalibrated
