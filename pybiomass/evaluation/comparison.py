"""Ranking fits to one table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from pybiomass.errors import InputError, quietly, warn, whole_number
from pybiomass.evaluation.folds import held_out, make_folds
from pybiomass.evaluation.metrics import metrics
from pybiomass.mass.linear import LinearModel
from pybiomass.stats.regression import Regression


def compare_models(
    *models: LinearModel | Sequence[LinearModel] | Mapping[str, LinearModel],
    folds: int = 5,
    seed: int = 0,
    split: str | None = None,
) -> pd.DataFrame:
    """Rank models of one table by AIC, likelihood-ratio tests and cross-validated error.

    All are refitted by maximum likelihood, to the rows that they all use. Each is tested against the largest of the
    others that is nested in it. That test is conservative for a variance, whose null value lies on the boundary.

    Parameters
    ----------
    *models
        Models fitted to the same table, or a list or a dict (by name) of them.
    folds
        The number of folds, the same for every model; 0 for no cross-validation.
    seed
        The same seed gives the same folds.
    split
        A column of the models whose rows stay together in one fold.

    Returns
    -------
    A data frame with a row for each model, the lowest AIC first.
    """
    named = _named(models)
    first = next(iter(named.values()))
    weighings = first.weighings(first.data)
    for name, model in named.items():
        same = len(model.data) == len(first.data) and np.array_equal(
            model.weighings(model.data).value, weighings.value, equal_nan=True
        )
        if not same or model.main[0].formula.scale != first.main[0].formula.scale:
            raise InputError(
                f"'{name}' has other rows or another response than the first model, so they cannot be compared."
            )
    used = [np.any([part.fit.used for part in model.main], axis=0) for model in named.values()]
    common = np.all(used, axis=0)
    if (common != np.any(used, axis=0)).any():
        warn(f"The models are compared on the {common.sum()} rows that they all use.")
    fits = {name: _by_likelihood(model, common) for name, model in named.items()}
    table = pd.DataFrame([{"model": name, **_criteria(named[name], parts)} for name, parts in fits.items()])
    table["delta_aic"] = table["aic"] - table["aic"].min()
    table["aic_weight"] = np.exp(-table["delta_aic"] / 2) / np.exp(-table["delta_aic"] / 2).sum()
    table = table.join(_ratio_tests(table, fits))
    if whole_number("folds", folds, 0):
        with quietly():
            fold = make_folds(first, first.data, folds, seed, split)
        scores = [metrics(held_out(model, model.data, fold)[common], draws=0) for model in named.values()]
        table = table.join(pd.concat(scores, ignore_index=True)[["mae", "rmse", "mdape", "coverage"]].add_prefix("cv_"))
    return table.sort_values(["aic", *table.columns.intersection(["cv_mdape"])], ignore_index=True)


def _named(models: tuple[Any, ...]) -> dict[str, LinearModel]:
    given = models[0] if len(models) == 1 and isinstance(models[0], Sequence | Mapping) else models
    named = dict(given) if isinstance(given, Mapping) else {f"model {n}": model for n, model in enumerate(given, 1)}
    if len(named) < 2 or not all(isinstance(model, LinearModel) for model in named.values()):
        raise InputError("`compare_models` needs two or more fitted linear or mixed models.")
    return named


def _by_likelihood(model: LinearModel, rows: np.ndarray) -> list[Regression]:
    weighings = model.weighings(model.data)
    fits = []
    for part in model.main:
        if (used := rows & part.fit.used).any():
            own = weighings._replace(value=np.where(used, weighings.value, np.nan))
            fits.append(Regression(part.formula, model.training_rows, own, reml=False, robust=model.settings.robust))
    return fits


def _criteria(model: LinearModel, fits: list[Regression]) -> dict[str, object]:
    n, parameters = sum(fit.structure.n for fit in fits), sum(fit.parameters for fit in fits)
    log_lik, by = sum(fit.log_lik for fit in fits), f", by {model.group}" if model.main[0].level is not None else ""
    row = {"formula": fits[0].formula.text + by, "n_obs": n, "n_parameters": parameters, "log_lik": log_lik}
    return row | {"aic": 2 * parameters - 2 * log_lik, "bic": np.log(n) * parameters - 2 * log_lik}


def _ratio_tests(table: pd.DataFrame, fits: dict[str, list[Regression]]) -> pd.DataFrame:
    rows = []
    for larger in table.itertuples():
        inside = [
            row
            for row in table.itertuples()
            if row.n_parameters < larger.n_parameters and _nested(fits[row.model], fits[larger.model])
        ]
        if not inside:
            rows.append((None, np.nan, np.nan, np.nan))
            continue
        smaller = max(inside, key=lambda row: (row.n_parameters, row.log_lik))
        statistic, df = (
            np.maximum(2 * (larger.log_lik - smaller.log_lik), 0),
            larger.n_parameters - smaller.n_parameters,
        )
        rows.append((smaller.model, statistic, df, special.chdtrc(df, statistic)))
    return pd.DataFrame(rows, columns=["lrt_against", "lrt_statistic", "lrt_df", "lrt_p_value"]).astype(
        {"lrt_against": "str"}
    )


def _nested(smaller: list[Regression], larger: list[Regression]) -> bool:
    """Whether each line of `larger` can take the form that `smaller` has on its rows."""

    def within(small: Regression, large: Regression) -> bool:
        x = small.x[large.used[small.used]]
        blocks = {frozenset(grouping.factors): grouping.blocks for grouping in large.formula.groupings}
        return np.allclose(large.x @ np.linalg.lstsq(large.x, x)[0], x, atol=1e-7) and all(
            any(set(block) <= set(other) for other in blocks.get(frozenset(grouping.factors), ()))
            for grouping in small.formula.groupings
            for block in grouping.blocks
        )

    return all(any((small.used >= large.used).all() and within(small, large) for small in smaller) for large in larger)
