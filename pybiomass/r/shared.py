"""What the two bridges have in common, besides the columns."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError
from pybiomass.mass.linear import LinearModel
from pybiomass.mass.model import Model
from pybiomass.stats.columns import as_factor
from pybiomass.stats.regression import Regression
from pybiomass.storage.stored import Stored

R_FILES = [str(Path(__file__).with_name(name)) for name in ("columns.R", "crosscheck.R")]


def model_parts(model: Stored) -> dict[str, Any]:
    """The arguments of new_model() in columns.R."""
    data = model.to_bytes(compress=False)  # saveRDS compresses
    classes = ["bm_model" if isinstance(model, Model) else f"bm_{model.kind}", "bm_stored"]
    return {"bytes": bytearray(data), "key": hashlib.sha256(data).hexdigest(), "classes": classes}


def refit_inputs(model: Model) -> list[dict[str, Any]]:
    """For each of the model's regressions, the arguments of refit_in_r() in crosscheck.R."""
    inputs = []
    for regression in _plain_regressions(model).values():
        observations = regression.observations
        data = observations.table[regression.formula.right_hand_columns]
        data[model.response] = observations.weighings.value
        # Factors go with their levels, so that R's locale cannot choose another baseline.
        for predictor in regression.design.levels:
            if not predictor.forced_factor:
                column = predictor.columns[0]
                data[column] = pd.Categorical.from_codes(*as_factor(data[column]))
        inputs.append({"formula": regression.formula.text, "data": data, "reml": regression.reml})
    return inputs


def side_by_side(model: Model, refits: list[pd.DataFrame]) -> pd.DataFrame:
    """R's figures for each regression, with ours beside them."""
    tables = []
    for (level, regression), theirs in zip(_plain_regressions(model).items(), refits, strict=True):
        names = regression.design.fixed_names
        errors = np.sqrt(np.diag(regression.covariance))
        table = pd.DataFrame(
            {
                "term": [*names, *names, "sigma", "log_lik"],
                "quantity": np.repeat(["estimate", "std_error", "fit"], [len(names), len(names), 2]),
                "pybiomass": [*regression.beta, *errors, regression.sigma, regression.log_lik],
            }
        )
        if len(theirs) != len(table):
            raise InputError("R found other terms in this formula than pybiomass did, so the two cannot be lined up.")
        table["r"] = theirs["r"].to_numpy()
        table["difference"] = table["pybiomass"] - table["r"]
        if level is not None:
            table.insert(0, model.roles.group, level)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def _plain_regressions(model: Model) -> dict[str | None, Regression]:
    if not isinstance(model, LinearModel) or not all(each.plain for each in model.regressions.reported.values()):
        raise InputError(
            "Only a plain linear or mixed model can be cross-checked: not a robust, batched or censored one."
        )
    return model.regressions.reported
