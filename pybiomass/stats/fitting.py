"""Fitting one formula to one table, and making that fit again from a model file."""

from __future__ import annotations

import numpy as np

from pybiomass.errors import FitError
from pybiomass.stats.imputation import WorkingResponse, first_response, next_response
from pybiomass.stats.line import Line
from pybiomass.stats.method import Method
from pybiomass.stats.mixed.regression import LearntScatter, MixedRegression
from pybiomass.stats.observations import Observations
from pybiomass.stats.regression import Regression

_MOST_ROUNDS = 2000
_ROUNDS_OF_CIRCLING = 100
_SETTLED = 1e-5  # of σ: the largest change in σ or in a fitted value that ends the rounds
_REWEIGHTED = 1e-3  # the same where only the weights change, which is in ever smaller steps


def fit_regression(observations: Observations, method: Method) -> Regression:
    """Least squares, or a mixed model where the formula has random terms."""
    response = first_response(observations)
    _check_scatter(observations, response.values)
    if observations.formula.groupings:
        return _settled(MixedRegression.fit(observations, response, method)).finished()
    if method.robust and observations.exact:
        return Line.fit_huber(observations)
    return _settled(Line.fit(observations, response, method.robust))


def restore_regression(
    observations: Observations,
    method: Method,
    response: WorkingResponse,
    theta: np.ndarray,
    scatter: LearntScatter | None,
) -> Regression:
    """The regression that had this working `response` and these variance parameters. Nothing is searched for."""
    if not len(response.values) == len(response.missing_information) == observations.n:
        raise FitError("The responses are not those of these rows.")
    if observations.formula.groupings:
        return MixedRegression.at(theta, scatter, observations, response, method)
    return Line.fit(observations, response, method.robust)


def _check_scatter(observations: Observations, y: np.ndarray) -> None:
    x = observations.x @ observations.basis
    residuals = y - x @ (y @ x) / observations.n  # the columns of x are orthogonal
    if residuals @ residuals <= 1e-20 * (y @ y):
        label = observations.formula.response.label
        raise FitError(f"'{label}' is constant, or fitted exactly: there is no scatter to estimate.")


def _settled[Fit: (Line, MixedRegression)](regression: Fit) -> Fit:
    """Impute and winsorize the responses, weight them by their scatter, and fit again, until nothing changes."""
    if regression.plain and not regression.learns_scatter:
        return regression
    tolerance = _REWEIGHTED if regression.plain else _SETTLED
    step = 1.0  # the share of the way to its new responses and weights that a round goes
    last_move = np.zeros(regression.observations.n)
    for rounds in range(1, _MOST_ROUNDS + 1):
        before = regression
        response = next_response(before.observations, before.fitted, before.scatter.variance, before.robust)
        regression = before.refitted(before.response.towards(response, step), step)
        move = regression.fitted - before.fitted
        typical_sd = regression.sigma * np.sqrt(regression.observations.typical_variance)
        if max(np.abs(move).max() / typical_sd, abs(before.sigma / regression.sigma - 1)) < tolerance:
            return regression
        swings_back = move @ last_move < -(last_move @ last_move) / 2
        # Huber's scale jumps when a row crosses its limit, which can keep a robust fit circling.
        if swings_back or (regression.robust and rounds % _ROUNDS_OF_CIRCLING == 0):
            step /= 2
        last_move = move
    raise FitError("The fit did not settle. Too many of the weights may be censored, or in batches that are too alike.")
