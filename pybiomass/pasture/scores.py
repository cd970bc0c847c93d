"""Scoring estimates of pasture, with the weights of the CSIRO Image2Biomass competition."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, listed
from pybiomass.pasture.targets import is_gdm, is_total
from pybiomass.stats.columns import with_numbers

TOTAL_WEIGHT = 0.5
GDM_WEIGHT = 0.2


class Scores(NamedTuple):
    """A row of `pasture_metrics`."""

    component: str
    n: int
    r_squared: float
    mae: float
    coverage: float


def pasture_metrics(held_out: pd.DataFrame) -> pd.DataFrame:
    """Score predictions of pasture components.

    Parameters
    ----------
    held_out
        A table from `cross_validate_pasture`, or any with `component`, `observed` and `pred_mean`. With `pred_lower`
        and `pred_upper`, the intervals are scored too. Rows that lack an observed or a predicted mass are not counted.

    Returns
    -------
    A data frame with a row for each `component`: the number of rows `n`, `r_squared`, the mean absolute error `mae`,
    and `coverage`, the share of the intervals that hold the observed mass. Its first row, "(weighted)", scores all
    components together, with the weights of the CSIRO Image2Biomass competition: 0.5 for the total, 0.2 for GDM, and
    the rest shared by the components.

    Notes
    -----
    The weighted R² is taken about one mean of all components, so it gives credit for knowing that the total is larger
    than its parts. On the competition's quadrats, predicting each component's mean scores 0.24.

    Examples
    --------
    >>> held_out = pd.DataFrame({"component": "total", "observed": [10, 20, 30], "pred_mean": [10, 20, 40]})
    >>> pb.pasture_metrics(held_out).round(2)
        component  n  r_squared   mae  coverage
    0  (weighted)  3        0.5  3.33       NaN
    1       total  3        0.5  3.33       NaN
    """
    table = _weighted_rows(held_out)
    scores = [_scores("(weighted)", table)]
    for component, rows in table.groupby("component", sort=False):
        scores.append(_scores(component, rows))
    return pd.DataFrame(scores)


def weighted_scores(held_out: pd.DataFrame) -> Scores:
    """The first row of `pasture_metrics`."""
    return _scores("(weighted)", _weighted_rows(held_out))


def score_weights(names: Sequence[str]) -> np.ndarray:
    """Each target's weight. The components share what the total and GDM leave."""
    weights = np.zeros(len(names))
    weights[[is_gdm(name) for name in names]] = GDM_WEIGHT
    weights[[is_total(name) for name in names]] = TOTAL_WEIGHT
    is_component = weights == 0
    if is_component.any():
        weights[is_component] = (1 - weights.sum()) / is_component.sum()
    return weights


def total_sum_of_squares(observed: np.ndarray, weights: np.ndarray) -> float:
    """The denominator of R², about one weighted mean of all values. It is missing if they are all the same."""
    weights = np.broadcast_to(weights, observed.shape)
    mean = np.average(observed, weights=weights)
    squares = float((weights * (observed - mean) ** 2).sum())
    return squares if squares > 0 else np.nan


def _weighted_rows(held_out: pd.DataFrame) -> pd.DataFrame:
    """The rows that can be scored, each with its component's `weight`."""
    needed = ["component", "observed", "pred_mean"]
    check_columns(held_out, needed, "`held_out`")
    table = held_out.reindex(columns=[*needed, "pred_lower", "pred_upper"])
    table = with_numbers(table, ["observed", "pred_mean", "pred_lower", "pred_upper"]).dropna(subset=needed)
    if table.empty:
        raise InputError("No row of `held_out` has both `observed` and `pred_mean`.")

    codes, names = pd.factorize(table["component"])
    totals = [name for name in names if is_total(name)]
    if len(totals) > 1:
        raise InputError(f"Several components look like the total: {listed(totals)}.")
    return table.assign(weight=score_weights(list(names))[codes])


def _scores(component: str, rows: pd.DataFrame) -> Scores:
    observed = rows["observed"].to_numpy(float)
    errors = rows["pred_mean"].to_numpy(float) - observed
    weights = rows["weight"].to_numpy()
    return Scores(
        component=component,
        n=len(rows),
        r_squared=1 - (weights * errors**2).sum() / total_sum_of_squares(observed, weights),
        mae=np.average(abs(errors), weights=weights),
        coverage=_coverage(observed, rows["pred_lower"].to_numpy(float), rows["pred_upper"].to_numpy(float)),
    )


def _coverage(observed: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> float:
    if np.isnan(lower).any():
        return np.nan
    return ((lower <= observed) & (observed <= upper)).mean()
