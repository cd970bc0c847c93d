"""Fitting one formula to one table, and making that fit again from a model file."""

from __future__ import annotations

from typing import NamedTuple, TypeVar

import numpy as np

from pybiomass.errors import FitError
from pybiomass.stats.imputation import WorkingResponse, first_response, next_response
from pybiomass.stats.line import Line
from pybiomass.stats.mixed.regression import MixedRegression
from pybiomass.stats.observations import Observations
from pybiomass.stats.regression import Regression

Fit = TypeVar("Fit", Line, MixedRegression)

_MOST_ROUNDS = 1000
_SETTLED = 1e-5  # of σ: the largest change in σ or in a fitted value that ends the rounds


class Method(NamedTuple):
    reml: bool = True
    robust: bool = False
    scatter_by: str | None = None  # the grouping whose levels each have their own residual variance for intervals


def fit_regression(observations: Observations, method: Method) -> Regression:
    """Least squares, or a mixed model where the formula has random terms."""
    response = first_response(observations)
    _check_scatter(observations, response.values)
    if observations.formula.groupings:
        mixed = MixedRegression.fit(observations, response, method.reml, method.robust, method.scatter_by)
        return _settled(mixed).checked()
    if method.robust and observations.exact:
        return Line.fit_huber(observations)
    return _settled(Line.fit(observations, response, method.robust))


def restore_regression(
    observations: Observations, method: Method, response: WorkingResponse, theta: np.ndarray
) -> Regression:
    """The regression that had this working `response` and these variance parameters. Nothing is searched for."""
    if not len(response.values) == len(response.missing_information) == observations.n:
        raise FitError("The responses are not those of these rows.")
    if observations.formula.groupings:
        return MixedRegression.at(theta, observations, response, method.reml, method.robust, method.scatter_by)
    return Line.fit(observations, response, method.robust)


def _check_scatter(observations: Observations, y: np.ndarray) -> None:
    x = observations.x @ observations.basis
    residuals = y - x @ (y @ x) / observations.n  # the columns of x are orthogonal
    if residuals @ residuals <= 1e-20 * (y @ y):
        label = observations.formula.response.label
        raise FitError(f"'{label}' is constant, or fitted exactly: there is no scatter to estimate.")


def _settled(regression: Fit) -> Fit:
    """Impute and winsorize the responses, and fit again, until nothing changes."""
    if regression.plain:
        return regression
    for _ in range(_MOST_ROUNDS):
        before = regression
        response = next_response(before.observations, before.fitted, before.row_variance, before.robust)
        regression = before.refitted(response)
        change = max(np.abs(regression.fitted - before.fitted).max(), abs(regression.sigma - before.sigma))
        if change < _SETTLED * regression.sigma:
            return regression
    raise FitError("The fit did not settle. Too many of the weights may be censored, or in batches that are too alike.")
