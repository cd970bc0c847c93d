"""Python's half of the cross-check: what lm or lmer is to fit, and their figures beside ours."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.mass.model import Model
from pybiomass.r.fitting import FitArguments, fit_arguments, plain_regressions
from pybiomass.stats.regression import Regression

_PURPOSE = "cross-checked"


def refit_inputs(model: Model) -> list[FitArguments]:
    """What R needs to fit each of the model's regressions.

    lme4 has no priors, so it is given the default model's variances, and finds the rest.
    """
    return [
        fit_arguments(regression, at_our_optimum=regression.learns_scatter)
        for regression in plain_regressions(model, _PURPOSE).values()
    ]


def side_by_side(model: Model, refits: list[pd.DataFrame]) -> pd.DataFrame:
    """Our figures for each regression, with R's from `refits` beside them."""
    tables = []
    for (level, regression), refit in zip(plain_regressions(model, _PURPOSE).items(), refits, strict=True):
        table = _our_figures(regression)
        _check_same_terms(table["term"].tolist(), refit["term"].tolist())
        table["r"] = refit["r"].to_numpy()
        table["difference"] = table["pybiomass"] - table["r"]
        if level is not None:
            group = model.roles.group
            table.insert(0, f"{group}_" if group in table else group, level)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def _check_same_terms(ours: list[str], theirs: list[str]) -> None:
    """Figures under other names, or in another order, belong to another coding of the model."""
    if ours == theirs:
        return
    unmatched = sorted(set(ours) ^ set(theirs))
    cause = f"Only one of them has {listed(unmatched)}." if unmatched else "Their order differs."
    raise InputError(f"R found other terms in this formula than pybiomass did, so the two cannot be lined up. {cause}")


def _our_figures(regression: Regression) -> pd.DataFrame:
    """In the order in which refit_in_r() gives R's."""
    terms = regression.design.fixed_names
    standard_errors = np.sqrt(np.diag(regression.covariance))
    parts = [
        {"term": terms, "quantity": "estimate", "pybiomass": regression.beta},
        {"term": terms, "quantity": "std_error", "pybiomass": standard_errors},
        {"term": ["sigma", "log_lik"], "quantity": "fit", "pybiomass": [regression.sigma, regression.log_lik]},
    ]
    return pd.concat([pd.DataFrame(part) for part in parts], ignore_index=True)
