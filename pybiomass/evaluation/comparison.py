"""Ranking fits to one table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from pybiomass.errors import InputError, check_not_given, listed, warn, whole_number
from pybiomass.evaluation.fitted import split_column
from pybiomass.evaluation.folds import FOLDS, make_folds
from pybiomass.evaluation.mass_metrics import metrics
from pybiomass.evaluation.masses import estimate_held_out
from pybiomass.mass.linear import LinearModel
from pybiomass.stats.fitting import fit_regression
from pybiomass.stats.line import Line
from pybiomass.stats.observations import Observations
from pybiomass.stats.regression import Regression

_TEST_TEXT = {"lrt_against": "str", "lrt_distribution": "str"}
_NO_TEST = dict.fromkeys(_TEST_TEXT) | dict.fromkeys(["lrt_statistic", "lrt_df", "lrt_den_df", "lrt_p_value"], np.nan)


def compare_models(
    *models: LinearModel | Sequence[LinearModel] | Mapping[str, LinearModel],
    folds: int = FOLDS,
    seed: int = 0,
    split: str | None = None,
) -> pd.DataFrame:
    """Rank models of one table by AIC, likelihood-ratio tests and cross-validated error.

    All are refitted by maximum likelihood, to the rows that they all use. Each is tested against the largest of the
    others that is nested in it: by F if both are least-squares lines, and otherwise by chi-squared.

    Parameters
    ----------
    *models
        Linear or mixed models fitted to the same table, or a list or a dict (by name) of them.
    folds
        The number of folds, the same for every model; 0 for no cross-validation.
    seed
        The same seed gives the same folds.
    split
        A column of the fitted table whose rows stay together in one fold. By default, the one that `fit` was given.

    Returns
    -------
    A data frame with a row for each `model`, the lowest AIC first: `formula`, `n_obs`, `n_parameters`, `log_lik`,
    `aic`, `bic`, `delta_aic` and `aic_weight`; the test's `lrt_against`, `lrt_distribution` ("F" or "Chisq"),
    `lrt_statistic`, `lrt_df`, `lrt_den_df` (for F) and `lrt_p_value`; and `cv_mae`, `cv_rmse`, `cv_mdape` and
    `cv_coverage`.

    Notes
    -----
    The test is conservative for a variance, whose null value lies on the boundary. Robust, batched and censored fits
    have no likelihood, and are ranked by their cross-validated error alone. The default model has priors, so it is not
    tested, and its AIC is only a guide.
    """
    named = _named(models)
    folds = whole_number("folds", folds, 0)
    if folds == 0:
        check_not_given("with folds=0", seed=seed != 0, split=split is not None)
    common = common_rows(named)
    refits = [Refit.of(name, model, common) for name, model in named.items()]
    table = pd.DataFrame([refit.criteria() for refit in refits])
    table["delta_aic"] = table["aic"] - table["aic"].min()
    relative_likelihood = np.exp(-table["delta_aic"] / 2)
    table["aic_weight"] = relative_likelihood / relative_likelihood.sum()
    table = table.join(pd.DataFrame([_ratio_test(refit, refits) for refit in refits]).astype(_TEST_TEXT))
    if folds == 0:
        return table.sort_values("aic", ignore_index=True)
    table = table.join(_cross_validated(list(named.values()), common, folds, seed, split))
    return table.sort_values(["aic", "cv_mdape"], ignore_index=True)


def _named(models: tuple[Any, ...]) -> dict[str, LinearModel]:
    given = models[0] if len(models) == 1 and isinstance(models[0], Sequence | Mapping) else models
    named = dict(given) if isinstance(given, Mapping) else {f"model {n}": model for n, model in enumerate(given, 1)}
    if len(named) < 2 or not all(isinstance(model, LinearModel) for model in named.values()):
        raise InputError("`compare_models` needs two or more fitted linear or mixed models.")
    return named


def common_rows(named: dict[str, LinearModel]) -> np.ndarray:
    """Whether all the models use each row. They must be of one table and response."""
    _check_comparable(named)
    used = [model.used for model in named.values()]
    common = np.all(used, axis=0)
    if (common != np.any(used, axis=0)).any():
        warn(f"The models are compared on the {common.sum()} rows that they all use.")
    return common


def _check_comparable(named: dict[str, LinearModel]) -> None:
    first, *_ = named.values()
    for name, model in named.items():
        same_scale = model.regressions.formula.scale == first.regressions.formula.scale
        same_weighings = np.array_equal(
            model.roles.weighings(model.data).value, first.roles.weighings(first.data).value, equal_nan=True
        )
        if not (same_scale and same_weighings):
            raise InputError(
                f"'{name}' has other rows or another response than the first model, so they cannot be compared."
            )


@dataclass(frozen=True)
class Refit:
    """A model's regressions, fitted again to some rows, by maximum likelihood unless `reml`."""

    name: str
    formula: str
    regressions: list[Regression]

    @classmethod
    def of(cls, name: str, model: LinearModel, common: np.ndarray, reml: bool = False) -> Refit:
        fitted = model.regressions
        method = fitted.method._replace(reml=reml)
        regressions = []
        for regression in fitted.reported.values():
            rows = common & regression.observations.used
            if rows.any():
                weighings = fitted.rows.weighings.only(rows)
                observations = Observations.select(fitted.formula, fitted.rows.table, weighings, model.settings.weights)
                regressions.append(fit_regression(observations, method))
        by = f", by {model.roles.group}" if fitted.lines else ""
        return cls(name, fitted.formula.text + by, regressions)

    @property
    def n_parameters(self) -> int:
        return sum(regression.n_parameters for regression in self.regressions)

    @property
    def log_lik(self) -> float:
        return sum(regression.log_lik for regression in self.regressions)

    @property
    def least_squares(self) -> Any | None:
        """statsmodels' results, if it is one line that lm could have fitted."""
        first, *others = self.regressions
        return first.least_squares if isinstance(first, Line) and first.plain and not others else None

    def criteria(self) -> dict[str, Any]:
        n = sum(regression.observations.n for regression in self.regressions)
        return {
            "model": self.name,
            "formula": self.formula,
            "n_obs": n,
            "n_parameters": self.n_parameters,
            "log_lik": self.log_lik,
            "aic": 2 * self.n_parameters - 2 * self.log_lik,
            "bic": np.log(n) * self.n_parameters - 2 * self.log_lik,
        }

    def is_nested_in(self, larger: Refit) -> bool:
        """Whether each of the larger model's regressions can take the form that this one has on its rows."""
        if self.n_parameters >= larger.n_parameters:
            return False
        return all(any(_is_nested(small, large) for small in self.regressions) for large in larger.regressions)


def _is_nested(small: Regression, large: Regression) -> bool:
    small_rows = small.observations.used
    large_rows = large.observations.used
    if (large_rows & ~small_rows).any():
        return False
    shared = large_rows[small_rows]
    if not np.array_equal(small.observations.case_weights[shared], large.observations.case_weights):
        return False
    offset = small.observations.offset[shared] - large.observations.offset
    x = np.column_stack([small.observations.x[shared], offset])
    coefficients, *_ = np.linalg.lstsq(large.observations.x, x)
    return np.allclose(large.observations.x @ coefficients, x, atol=1e-7) and _has_random_terms_of(small, large)


def _has_random_terms_of(small: Regression, large: Regression) -> bool:
    large_blocks = {frozenset(grouping.factors): grouping.blocks for grouping in large.formula.groupings}
    for grouping in small.formula.groupings:
        candidates = large_blocks.get(frozenset(grouping.factors), ())
        for block in grouping.blocks:
            if not any(set(block) <= set(candidate) for candidate in candidates):
                return False
    return True


def _ratio_test(larger: Refit, refits: list[Refit]) -> dict[str, Any]:
    """Against the largest model that is nested in it."""
    nested = [refit for refit in refits if refit.is_nested_in(larger)]
    if not nested:
        return _NO_TEST
    smaller = max(nested, key=lambda refit: (refit.n_parameters, refit.log_lik))
    df = larger.n_parameters - smaller.n_parameters
    test = _NO_TEST | {"lrt_against": smaller.name, "lrt_df": df}
    if larger.least_squares is not None and smaller.least_squares is not None:
        statistic, p_value, _ = larger.least_squares.compare_f_test(smaller.least_squares)
        test |= {"lrt_distribution": "F", "lrt_den_df": larger.least_squares.df_resid}
    else:
        statistic, p_value = chi_squared_test(smaller, larger)
        test |= {"lrt_distribution": "Chisq"}
    return test | {"lrt_statistic": statistic, "lrt_p_value": p_value}


def chi_squared_test(smaller: Refit, larger: Refit) -> tuple[float, float]:
    """The likelihood-ratio statistic and its p-value, which is missing if neither model has more parameters."""
    statistic = np.maximum(2 * (larger.log_lik - smaller.log_lik), 0)
    df = larger.n_parameters - smaller.n_parameters
    return statistic, special.chdtrc(df, statistic) if df > 0 else np.nan


def _cross_validated(
    models: list[LinearModel], common: np.ndarray, folds: int, seed: int, split: str | None
) -> pd.DataFrame:
    """Each model's scores on the `common` rows, in the same folds."""
    if split is None:
        split = _own_split(models)
    # The folds are stratified for the first model that has groups, since it needs each of them in every fit.
    leading = next((model for model in models if model.roles.group is not None), models[0])
    table = leading.data
    if split is not None:
        table = table.assign(**{split: split_column(list(models), split).array})
    dealt = make_folds(replace(leading.roles, split=split), table, folds, seed)
    scores = [metrics(estimate_held_out(model.specification, model.data, dealt)[common], draws=0) for model in models]
    return pd.concat(scores, ignore_index=True)[["mae", "rmse", "mdape", "coverage"]].add_prefix("cv_")


def _own_split(models: list[LinearModel]) -> str | None:
    splits = {model.roles.split for model in models} - {None}
    if len(splits) > 1:
        raise InputError(
            f"The models were fitted with different `split` ({listed(sorted(map(str, splits)))}). Name one."
        )
    return next(iter(splits), None)
