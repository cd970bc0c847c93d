"""What the two bridges have in common, besides the columns."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError
from pybiomass.mass.model import Model
from pybiomass.storage.stored import Stored

R_FILES = [str(Path(__file__).with_name(name)) for name in ("columns.R", "crosscheck.R")]


def model_parts(model: Stored) -> dict[str, Any]:
    """The arguments of new_model() in columns.R."""
    data = model.to_bytes(compress=False)  # saveRDS compresses
    classes = ["bm_model" if isinstance(model, Model) else f"bm_{model.kind}", "bm_stored"]
    return {"bytes": bytearray(data), "key": hashlib.sha256(data).hexdigest(), "classes": classes}


def refit_inputs(model: Model) -> list[dict[str, Any]]:
    """For each of the model's regressions, the arguments of refit_in_r() in crosscheck.R."""
    from pybiomass.mass.linear import LinearModel
    from pybiomass.stats.design import labels

    if not isinstance(model, LinearModel) or any(part.fit.robust or not part.fit.exact for part in model.main):
        raise InputError(
            "Only a plain linear or mixed model can be cross-checked: not a robust, batched or censored one."
        )
    inputs = []
    for fit in (part.fit for part in model.main):
        data = fit.data[fit.formula.columns[1:]].assign(**{model.response: fit.weighings.value})
        # Factors go with their levels, so that R's locale cannot choose another baseline.
        factors = [factor.columns[0] for factor in fit.design.levels if not factor.forced_factor]
        data = data.assign(**{name: pd.Categorical.from_codes(*labels(data[name])) for name in factors})
        inputs.append({"formula": fit.formula.text, "data": data, "reml": fit.structure.reml})
    return inputs


def side_by_side(model: Any, refits: list[pd.DataFrame]) -> pd.DataFrame:
    """R's figures for each regression, with ours beside them."""
    from pybiomass.stats.inference import covariance

    tables = []
    for part, theirs in zip(model.main, refits, strict=True):
        fit, names = part.fit, part.fit.design.fixed_names
        quantity = np.repeat(["estimate", "std_error", "fit"], [len(names), len(names), 2])
        values = [*fit.beta, *np.sqrt(np.diag(covariance(fit))), fit.sigma, fit.log_lik]
        table = pd.DataFrame({"term": [*names, *names, "sigma", "log_lik"], "quantity": quantity, "pybiomass": values})
        if len(theirs) != len(table):
            raise InputError("R found other terms in this formula than pybiomass did, so the two cannot be lined up.")
        table["r"] = theirs["r"].to_numpy()
        if part.level is not None:
            table.insert(0, model.group, part.level)
        tables.append(table.assign(difference=table["pybiomass"] - table["r"]))
    return pd.concat(tables, ignore_index=True)
