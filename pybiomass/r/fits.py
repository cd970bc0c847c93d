"""Figures that R's generics give for the fits of lm and lmer, and that no table of a model holds."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, InputError, quietly
from pybiomass.mass.linear import LinearModel
from pybiomass.mass.model import Model
from pybiomass.stats.line import Line
from pybiomass.stats.regression import Regression


def residuals(model: Model, weighted: bool, scaled: bool) -> pd.DataFrame:
    """For residuals(): `resid`, times the root of each row's case weight if `weighted`, and over σ if `scaled`."""
    rows = model.augment()
    values = rows["resid"].to_numpy(copy=True)
    if isinstance(model, LinearModel):
        for fit in model.regressions.reported.values():
            own = fit.weighted_residuals if weighted else fit.residuals
            values[fit.observations.used] = own / fit.sigma if scaled else own
        return pd.DataFrame({"resid": values})
    about = model.describe()
    if weighted and about.get("weights") is not None:
        values *= np.sqrt(rows[about["weights"]].to_numpy(float))
    return pd.DataFrame({"resid": values / about["sigma"] if scaled else values})


def log_lik(model: Model, reml: bool) -> dict[str, float]:
    """For logLik(REML =): its `value`, and `nobs`, from which lm takes the coefficients of a restricted likelihood."""
    fits = _regressions(model, "likelihood")
    return {
        "value": sum(fit.log_lik_as(reml) for fit in fits),
        "nobs": sum(fit.residual_df if reml and not fit.mixed else fit.observations.n for fit in fits),
    }


def df_residual(model: Model) -> int:
    """The rows less the coefficients; for a mixed model, less the variances too, as in lme4."""
    fits = _regressions(model, "residual degrees of freedom")
    return sum(fit.observations.n - fit.n_parameters if fit.mixed else fit.residual_df for fit in fits)


def with_aliased(model: Model) -> list[str] | None:
    """The names of all a line's coefficients, if some were dropped. lm lists those too, and lme4 does not."""
    if not isinstance(model, LinearModel) or model.regressions.lines:
        return None
    line = model.regressions.pooled
    if line.mixed or not line.design.aliased:
        return None
    return replace(line.design, aliased={}).fixed_names


def line_summary(model: Model) -> dict[str, float] | None:
    """What summary.lm adds to the coefficients; None unless the model is one least-squares line."""
    if not isinstance(model, LinearModel) or model.regressions.lines:
        return None
    line = model.regressions.pooled
    if not isinstance(line, Line):
        return None
    constants = int(line.formula.has_intercept)
    r_squared = line.explained()["r_squared"]
    figures = {
        "r_squared": r_squared,
        "adjusted": 1 - (1 - r_squared) * (line.observations.n - constants) / line.residual_df,
        "residual_df": line.residual_df,
    }
    slopes = np.eye(line.observations.p)[constants:]
    return figures | line.f_test(slopes)._asdict() if len(slopes) else figures


def refit(model: Model, responses: pd.DataFrame) -> Model:
    """For DHARMa: the model fitted to another `response`, which is on its scale and has a row for each fitted row."""
    check_refittable(model)
    assert isinstance(model, LinearModel)
    scale = model.regressions.formula.scale
    response = responses["response"].to_numpy(float)
    if len(response) != model.used.sum():
        raise InputError(f"The new response has {len(response)} values, and {model.used.sum()} rows were fitted.")
    if not np.allclose(scale.forward(scale.back(response)), response):
        raise FitError(f"Some of the new values are not possible for '{model.regressions.formula.response.label}'.")
    # No simulated weight is left out as impossible, so that every refit has the same rows.
    table = model.data[model.used].assign(**{model.response: scale.back(response), "insist": True})
    with quietly():
        return model.specification.fit(table)


def check_refittable(model: Model) -> None:
    if not all(fit.observations.exact for fit in _regressions(model, "refit")):
        raise InputError("A model of batched or censored weights has no `refit`: simulated weights are neither.")


def _regressions(model: Model, what: str) -> list[Regression]:
    if not isinstance(model, LinearModel):
        raise InputError(f"A model of this kind ({model.kind}) has no {what}.")
    return list(model.regressions.reported.values())
