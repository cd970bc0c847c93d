"""What R's generics ask of a mass model, where none of its own methods gives just that."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.mass.linear import LinearModel
from pybiomass.mass.model import Model
from pybiomass.mass.specifying import WEIGHTS_COLUMN
from pybiomass.r.arguments import checked_arguments
from pybiomass.stats.formula import parse_formula


def predict_fitted(model: Model, **options: Any) -> pd.DataFrame:
    """For predict() with no `newdata`: the estimates of the rows that the model was given."""
    if model.data.empty:
        raise InputError("This model was fitted elsewhere, so it has no animals of its own. Give `newdata`.")
    lacking = [name for name in model.predictors(model.data) if name not in model.data]
    if lacking:
        raise InputError(
            f"A model of this kind ({model.kind}) does not keep its animals' {listed(lacking)}. Give `newdata`."
        )
    return model.predict(model.data, **checked_arguments(model.predict, options))


def on_model_scale(model: Model, estimates: pd.DataFrame) -> pd.DataFrame:
    """For augment(): `pred_median` as `fitted`, on a linear model's own scale, and otherwise as its natural log."""
    median = estimates["pred_median"].to_numpy()
    if isinstance(model, LinearModel):
        return pd.DataFrame({"fitted": model.regressions.formula.scale.forward(median)})
    return pd.DataFrame({"fitted": np.log(median)})


def tidy_if_any(model: Model, effects: str) -> pd.DataFrame | None:
    """The model's table of these `effects`; None if it has no such table, or an empty one."""
    try:
        table = model.tidy(effects)
    except InputError:
        return None
    return None if table.empty else table


def formula_if_any(model: Model) -> str | None:
    """The formula in the model's `glance`, if it is one that could be fitted. That of a published equation is not."""
    text = model.describe()["formula"]
    try:
        parse_formula(text)
    except InputError:
        return None
    return text


def model_frame(model: Model) -> pd.DataFrame:
    """For model.frame(): the formula's columns as the regression saw them, for every row that the model was given.

    The response is missing where a row was not weighed alone and in full. Case weights are named as lm names them.
    """
    if not isinstance(model, LinearModel):
        raise InputError(f"A model of this kind ({model.kind}) has no model frame.")
    rows = model.regressions.rows
    columns = list(model.regressions.formula.right_hand_columns)
    if model.regressions.lines and model.roles.group is not None:
        columns.append(model.roles.group)
    frame = rows.table.filter(dict.fromkeys(columns))
    frame.insert(0, model.response, rows.weighings.own)
    if model.settings.weights is not None:
        frame[WEIGHTS_COLUMN] = rows.table[model.settings.weights]
    return frame
