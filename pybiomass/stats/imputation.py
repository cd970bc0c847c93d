"""Responses that are batched, censored or outlying, replaced by what a fit expects them to be.

Refitting to those values until they settle is the EM algorithm, and for outliers Huber's.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from pybiomass.errors import FitError, InputError
from pybiomass.stats.design import Matrices
from pybiomass.stats.observations import Observations
from pybiomass.stats.weighings import batch_shares

HUBER = 1.345  # robust SDs, beyond which a residual pulls no harder


class WorkingResponse(NamedTuple):
    """What least squares or the mixed model is really fitted to."""

    values: np.ndarray  # on the model's scale: as observed, or imputed, or winsorized
    missing_information: np.ndarray  # the share of each row's variance that its imputed value leaves out
    imputed_ss: float  # the sum of squares that all those values leave out

    @classmethod
    def complete(cls, values: np.ndarray) -> WorkingResponse:
        return cls(values, np.zeros(len(values)), 0.0)

    def towards(self, other: WorkingResponse, step: float) -> WorkingResponse:
        """A `step` of 0 to 1 of the way to the `other`."""
        if step == 1:
            return other
        return WorkingResponse(
            values=(1 - step) * self.values + step * other.values,
            missing_information=(1 - step) * self.missing_information + step * other.missing_information,
            imputed_ss=(1 - step) * self.imputed_ss + step * other.imputed_ss,
        )


def first_response(observations: Observations) -> WorkingResponse:
    """Where the search starts: a batch's total is shared equally, and a censored row stands at its limit."""
    weighings = observations.weighings
    batch = weighings.batch[weighings.batched]
    independent = (~np.isnan(weighings.own)).sum() + len(np.unique(batch))
    values = observations.observed.copy()
    if len(batch):
        formula = observations.formula
        if not formula.scale.is_plain_log:
            raise InputError(f"Batch weights need a response such as log(mass), not '{formula.response.label}'.")
        values[weighings.batched] -= np.log(np.bincount(batch)[batch]) / formula.scale.log_factor
    if independent <= observations.p:
        raise FitError(f"Too few rows: {independent} weighings cannot fix {observations.p} coefficients.")
    return WorkingResponse.complete(values)


def next_response(
    observations: Observations, fitted: np.ndarray, variance: np.ndarray, robust: bool
) -> WorkingResponse:
    """What each row is expected to be, given its weighing and a fit's `fitted` values and residual `variance`."""
    weighings = observations.weighings
    values = observations.observed.copy()
    left_out = np.zeros(observations.n)  # the variance about each imputed value

    rows = weighings.censored
    values[rows], left_out[rows] = moments_below(values[rows], fitted[rows], variance[rows])

    rows = weighings.batched
    if rows.any():
        unit = observations.formula.scale.log_factor
        log_mean, log_variance = moments_in_batch(
            values[rows] * unit, weighings.batch[rows], fitted[rows] * unit, variance[rows] * unit**2
        )
        values[rows] = log_mean / unit
        left_out[rows] = log_variance / unit**2

    rows = ~np.isnan(weighings.own)
    if robust and rows.any():
        values[rows] = winsorized(values[rows], fitted[rows], np.sqrt(variance[rows]))

    return WorkingResponse(values, left_out / variance, float(observations.case_weights @ left_out))


def moments_below(limit: np.ndarray, centre: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of a normal variable that is known to lie below `limit`."""
    sd = np.sqrt(variance)
    z = (limit - centre) / sd
    ratio = np.sqrt(2 / np.pi) / special.erfcx(-z / np.sqrt(2))  # φ(z)/Φ(z), without underflow
    return centre - sd * ratio, variance * np.clip(1 - ratio * (z + ratio), 0, 1)


def moments_in_batch(
    log_total: np.ndarray, batch: np.ndarray, centre: np.ndarray, variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of each log mass, given the log of its batch's total.

    A sum of log-normals is taken as log-normal with the same two moments (Fenton and Wilkinson), and jointly normal
    with its members. That is exact for a batch of one.
    """
    expected = np.exp(centre + variance / 2)
    share = batch_shares(batch, expected)
    total_variance = np.log1p(np.bincount(batch, share**2 * np.expm1(variance)))[batch]
    total_centre = np.log(expected / share) - total_variance / 2
    covariance = share * variance
    mean = centre + covariance / total_variance * (log_total - total_centre)
    return mean, np.maximum(variance - covariance**2 / total_variance, 0)


def winsorized(values: np.ndarray, centre: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Huber's pseudo-observations. Least squares on them gives his M-estimate and its large-sample covariance.

    `sd` need only be in proportion to each row's scatter; its size is taken from the median absolute residual.
    """
    residual = (values - centre) / sd
    limit = HUBER * np.median(np.abs(residual)) / special.ndtri(0.75)
    share_inside = np.mean(np.abs(residual) <= limit)
    return centre + sd * residual.clip(-limit, limit) / share_inside


def informative_rows(
    observations: Observations, rows: Matrices, response: WorkingResponse, fitted: np.ndarray
) -> tuple[Matrices, np.ndarray]:
    """The observations' `rows`, and a weight for each, that carry as much information as the weighings do.

    A censored row counts for the share of its variance that the limit explains. A batch tells about its mass-weighted
    mean row, and nothing about the differences among its members.
    """
    weighings = observations.weighings
    weights = np.where(weighings.censored, 1 - response.missing_information, 1.0)
    batched = weighings.batched
    if not batched.any():
        return rows, weights

    batch = weighings.batch[batched]
    share = batch_shares(batch, observations.formula.scale.back(fitted[batched]))
    # A cell is the members of one batch that are in the same groups.
    keys = np.column_stack([batch, *(groups.codes[batched] for groups in rows.groups)])
    _, cell = np.unique(keys, axis=0, return_inverse=True)
    cell = cell.ravel()
    cell_share = np.bincount(cell, share)[cell]
    cell_size = np.bincount(cell)[cell]

    def averaged(matrix: np.ndarray) -> np.ndarray:
        matrix = matrix.copy()
        for column in matrix.T:
            column[batched] = np.bincount(cell, share * column[batched])[cell] / cell_share
        return matrix

    weights[batched] = cell_share**2 / np.bincount(batch, share**2)[batch] / cell_size
    return Matrices(averaged(rows.x), [groups._replace(z=averaged(groups.z)) for groups in rows.groups]), weights
