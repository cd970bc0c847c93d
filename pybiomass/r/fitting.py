"""A model's regressions as lm and lmer are to be given them. fitting.R is the other half."""

from __future__ import annotations

from typing import TypedDict

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.mass.linear import LinearModel
from pybiomass.mass.model import Model
from pybiomass.stats.columns import as_factor
from pybiomass.stats.language.syntax import Call, nodes_in
from pybiomass.stats.mixed.regression import MixedRegression
from pybiomass.stats.regression import Regression

_UNNAMED_WEIGHTS = ".weights"


class FitArguments(TypedDict):
    """The arguments of fit_in_r() in fitting.R."""

    formula: str
    data: pd.DataFrame  # the fitted rows
    text: list[str]  # the factors of `data` that the user had as text
    weights: str  # the column of `data` that has the case weights; empty if there are none
    reml: bool
    contrasts: pd.DataFrame
    predvars: pd.DataFrame
    roots: pd.DataFrame  # of the random effects' covariances, where lmer is to take ours; else with no rows


def plain_regressions(model: Model, purpose: str) -> dict[str | None, Regression]:
    """The model's regressions, by group where each has its own line, if lm or lmer can fit them."""
    if not isinstance(model, LinearModel):
        raise InputError(f"Only a linear or mixed model can be {purpose}.")
    regressions = model.regressions.reported
    if not all(regression.plain for regression in regressions.values()):
        raise InputError(f"Only a plain linear or mixed model can be {purpose}: not a robust, batched or censored one.")
    return regressions


def fit_arguments(regression: Regression, at_our_optimum: bool) -> FitArguments:
    _check_r_reads_names_alike(regression)
    data = _fitted_rows(regression)
    weights = _weights_column(regression)
    if weights:
        data[weights] = regression.observations.case_weights
    return {
        "formula": regression.formula.text,
        "data": data,
        "text": _plain_text_columns(regression),
        "weights": weights,
        "reml": regression.reml,
        "contrasts": contrasts_table(regression),
        "predvars": _table(_predvars(regression), label=str, code=str),
        "roots": _table(_roots(regression) if at_our_optimum else [], group=str, term=str, column=int, value=float),
    }


def same_fits(model: Model) -> list[dict[str, object]]:
    """For bm_as_lmer(): how R is to make each regression, and the figures that it must then find."""
    return [
        {
            "arguments": fit_arguments(regression, at_our_optimum=True),
            "line": level,
            "has_priors": regression.learns_scatter,
            "rows": pd.DataFrame({"used": regression.observations.used}),
            "coefficients": pd.DataFrame({"term": regression.design.fixed_names, "estimate": regression.beta}),
            "log_lik": regression.log_lik,
        }
        for level, regression in plain_regressions(model, "made into the lm or lmer fit that this needs").items()
    ]


def _check_r_reads_names_alike(regression: Regression) -> None:
    """Between backticks R takes a backslash for an escape, and would then read the rest of the name as code."""
    escaped = [column for column in regression.formula.columns if "\\" in column]
    if escaped:
        raise InputError(f"R would misread the backslash in {listed(escaped)}. Rename the column, and fit again.")


def _fitted_rows(regression: Regression) -> pd.DataFrame:
    formula = regression.formula
    rows = regression.observations.table[formula.right_hand_columns]
    rows.insert(0, formula.response_column, regression.observations.weighings.value)
    # Text goes with its levels, so that R's locale cannot choose another baseline.
    for predictor in regression.design.levels:
        for column in predictor.columns:
            if _is_text(rows[column]):
                factor = as_factor(rows[column])
                rows[column] = pd.Categorical.from_codes(factor.codes, factor.levels)
    return rows


def _plain_text_columns(regression: Regression) -> list[str]:
    """Not those that a function such as relevel() is given, which may need a factor."""
    factors = regression.design.levels
    in_functions = {column for factor in factors if not factor.is_column for column in factor.columns}
    columns = dict.fromkeys(factor.columns[0] for factor in factors)
    return [name for name in columns if name not in in_functions and _is_text(regression.observations.table[name])]


def _is_text(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) == "string"


def _weights_column(regression: Regression) -> str:
    observations = regression.observations
    if not observations.weighted:
        return ""
    name = observations.weights_column
    if name is not None and name.isidentifier() and not regression.learns_scatter:
        return name
    return _UNNAMED_WEIGHTS


def _predvars(regression: Regression) -> list[tuple[str, str]]:
    """The label and the code of each variable that has learnt constants from the table.

    as.numeric() of a factor is left to R, because emmeans and ggeffects give it numbers in place of the levels.
    """
    found = []
    for variable in regression.formula.variables:
        functions = [node.function for node in nodes_in(variable.tree) if isinstance(node, Call)]
        if variable.learns and "match" not in functions:
            found.append((variable.label, variable.code))
    return found


def contrasts_table(regression: Regression) -> pd.DataFrame:
    """A row for each factor whose `coding` has a name in R, and one for each entry of a user's own matrix."""
    rows = []
    for factor, coding in regression.design.contrasts.items():
        ordered = factor.is_ordered(regression.observations.table)
        if isinstance(coding, str):
            rows.append((factor.label, ordered, coding, "", "", np.nan))
            continue
        for (column, level), value in np.ndenumerate(coding.to_numpy().T):
            rows.append((factor.label, ordered, "", coding.index[level], coding.columns[column], value))
    return _table(rows, label=str, ordered=bool, coding=str, level=str, column=str, value=float)


def _roots(regression: Regression) -> list[tuple[str, str, int, float]]:
    """The entries of a matrix A for each grouping, such that AAᵀ is its effects' covariance in units of σ²."""
    if not isinstance(regression, MixedRegression):
        return []
    entries = []
    fit = regression.optimum
    for grouping, factor in zip(fit.problem.groupings, fit.factors, strict=True):
        for (row, column), value in np.ndenumerate(grouping.basis @ factor[0]):
            entries.append((grouping.name, grouping.terms[row], column, value))
    return entries


def _table(rows: list[tuple], **types: type) -> pd.DataFrame:
    """With these types even if it has no rows."""
    return pd.DataFrame(rows, columns=list(types)).astype(types)
