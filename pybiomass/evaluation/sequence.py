"""Testing each of several fits against the one before it, as R's anova does."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import special

from pybiomass.errors import InputError, check_not_given, warn
from pybiomass.evaluation.comparison import Refit, chi_squared_test, common_rows
from pybiomass.mass.linear import LinearModel


def compare_in_sequence(models: dict[str, LinearModel], refit: bool = True) -> pd.DataFrame:
    """A row for each `model`: lm's table if all are least-squares lines, with `rss`, and otherwise lme4's.

    Unless `refit`, models that were fitted by REML are compared by their restricted likelihoods.
    """
    common = common_rows(models)
    reml = not refit and _all_by_reml(models)
    refits = [Refit.of(name, model, common, reml) for name, model in models.items()]
    if all(each.least_squares is not None for each in refits):
        check_not_given("to least-squares lines", refit=not refit)
        return _f_tests(refits)
    if reml:
        _check_same_fixed_effects(refits)
    return _ratio_tests(sorted(refits, key=lambda each: each.n_parameters))


def _all_by_reml(models: dict[str, LinearModel]) -> bool:
    by_reml = {model.regressions.pooled.reml for model in models.values()}
    if len(by_reml) > 1:
        raise InputError("Only some of the models were fitted by REML, so they must be refitted. Leave out `refit`.")
    return by_reml.pop()


def _check_same_fixed_effects(refits: list[Refit]) -> None:
    names = {frozenset(name for fit in each.regressions for name in fit.design.fixed_names) for each in refits}
    if len(names) > 1:
        raise InputError("Restricted likelihoods cannot compare models with other fixed effects. Leave out `refit`.")


def _f_tests(refits: list[Refit]) -> pd.DataFrame:
    """In the order given. Every test has the residual variance of the largest model."""
    for pair in pairwise(refits):
        _warn_unless_nested(*sorted(pair, key=lambda each: each.n_parameters))
    lines = [each.regressions[0] for each in refits]
    largest = min(lines, key=lambda line: line.residual_df)
    table = pd.DataFrame([each.criteria() for each in refits])
    table["residual_df"] = [line.residual_df for line in lines]
    table["rss"] = [line.rss for line in lines]
    table["df"] = -table["residual_df"].diff()
    table["sum_sq"] = -table["rss"].diff()
    statistic = table["sum_sq"] / table["df"].replace(0, np.nan) / largest.sigma**2
    table["statistic"] = statistic.where(statistic >= 0)
    table["p_value"] = special.fdtrc(table["df"].abs(), largest.residual_df, table["statistic"])
    return table


def _ratio_tests(refits: list[Refit]) -> pd.DataFrame:
    """The default model has priors, and so is not tested."""
    tests = [(np.nan, np.nan)]
    for smaller, larger in pairwise(refits):
        if any(fit.learns_scatter for fit in [*smaller.regressions, *larger.regressions]):
            tests.append((np.nan, np.nan))
            continue
        _warn_unless_nested(smaller, larger)
        tests.append(chi_squared_test(smaller, larger))
    table = pd.DataFrame([each.criteria() for each in refits])
    table["deviance"] = -2 * table["log_lik"]
    table["df"] = table["n_parameters"].diff()
    return table.join(pd.DataFrame(tests, columns=["statistic", "p_value"]))


def _warn_unless_nested(smaller: Refit, larger: Refit) -> None:
    if smaller.n_parameters < larger.n_parameters and not smaller.is_nested_in(larger):
        warn(
            f"'{smaller.name}' does not seem to be a special case of '{larger.name}'. "
            "Unless it is, their test means nothing: go by AIC."
        )
