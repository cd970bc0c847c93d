"""Python's half of the cross-check: what lm or lmer is to fit, and their figures beside ours."""

from __future__ import annotations

from typing import TypedDict

import numpy as np
import pandas as pd

from pybiomass.errors import InputError
from pybiomass.mass.linear import LinearModel
from pybiomass.mass.model import Model
from pybiomass.stats.columns import as_factor
from pybiomass.stats.mixed.regression import MixedRegression
from pybiomass.stats.regression import Regression


class RefitArguments(TypedDict):
    """The arguments of refit_in_r() in crosscheck.R."""

    formula: str
    data: pd.DataFrame
    weights: np.ndarray  # all 1 for a model that has no case weights
    reml: bool
    covariances: pd.DataFrame  # of the random effects, where lmer is to take ours; else with no rows


def refit_inputs(model: Model) -> list[RefitArguments]:
    """What R needs to fit each of the model's regressions."""
    return [
        {
            "formula": regression.formula.text,
            "data": _fitted_rows(regression),
            "weights": regression.observations.case_weights,
            "reml": regression.reml,
            "covariances": _held_covariances(regression),
        }
        for regression in _plain_regressions(model).values()
    ]


def side_by_side(model: Model, refits: list[pd.DataFrame]) -> pd.DataFrame:
    """Our figures for each regression, with R's from `refits` beside them."""
    tables = []
    for (level, regression), refit in zip(_plain_regressions(model).items(), refits, strict=True):
        table = _our_figures(regression)
        if len(refit) != len(table):
            raise InputError("R found other terms in this formula than pybiomass did, so the two cannot be lined up.")
        table["r"] = refit["r"].to_numpy()
        table["difference"] = table["pybiomass"] - table["r"]
        if level is not None:
            group = model.roles.group
            table.insert(0, f"{group}_" if group in table else group, level)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def _plain_regressions(model: Model) -> dict[str | None, Regression]:
    """The model's regressions, by group where each has its own line."""
    if not isinstance(model, LinearModel):
        raise InputError("Only a linear or mixed model can be cross-checked.")
    regressions = model.regressions.reported
    if not all(regression.plain for regression in regressions.values()):
        raise InputError(
            "Only a plain linear or mixed model can be cross-checked: not a robust, batched or censored one."
        )
    return regressions


def _fitted_rows(regression: Regression) -> pd.DataFrame:
    formula = regression.formula
    rows = regression.observations.table[formula.right_hand_columns]
    rows[formula.response_column] = regression.observations.weighings.value
    # Factors go with their levels, so that R's locale cannot choose another baseline.
    for predictor in regression.design.levels:
        if predictor.label.strip("`") == predictor.columns[0]:
            (column,) = predictor.columns
            factor = as_factor(rows[column])
            rows[column] = pd.Categorical.from_codes(factor.codes, factor.levels)
    return rows


def _held_covariances(regression: Regression) -> pd.DataFrame:
    """lme4 has no priors, so it is given the default model's variances, in units of σ², and finds the rest."""
    rows = []
    if isinstance(regression, MixedRegression) and regression.learns_scatter:
        fit = regression.optimum
        for grouping, factor in zip(fit.problem.groupings, fit.factors, strict=True):
            root = grouping.basis @ factor[0]
            for (first, second), value in np.ndenumerate(root @ root.T):
                rows.append((grouping.name, grouping.terms[first], grouping.terms[second], value))
    columns = {"group": "str", "first": "str", "second": "str", "value": "float"}
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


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
