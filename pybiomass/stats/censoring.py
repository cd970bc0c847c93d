"""What a row that is only known to lie below a limit tells of a fit.

It lies the further below its limit the larger the scatter is. So the coefficients move with the estimate of the
scatter, as they do not with exact weights, and its error becomes theirs.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from pybiomass.stats.observations import Observations

# Fits a response to the rows, each weighted by what it tells, and gives the coefficients and the fitted values.
type Regress = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class BelowLimit(NamedTuple):
    """The derivatives of such a row's log-likelihood, in its mean (in SDs) and in the log of its variance."""

    variance_score: np.ndarray
    on_mean: np.ndarray  # this and the next two are the observed information
    on_variance: np.ndarray
    on_both: np.ndarray

    @classmethod
    def at(cls, limit: np.ndarray) -> BelowLimit:
        """For limits that are so many SDs above the rows' means."""
        ratio = np.sqrt(2 / np.pi) / special.erfcx(-limit / np.sqrt(2))  # φ/Φ
        on_mean = np.maximum(ratio * (ratio + limit), 1e-12)
        on_both = (limit * on_mean - ratio) / 2
        return cls(-limit * ratio / 2, on_mean, limit * on_both / 2, on_both)


def covariance_from_scatter(
    observations: Observations,
    fitted: np.ndarray,
    variance: np.ndarray,
    by_parameter: np.ndarray,
    prior_precision: np.ndarray,
    regress: Regress,
) -> np.ndarray:
    """What is added to the covariance at a known scatter, to give the inverse of the whole observed information.

    `by_parameter` is (rows, parameters): how the log of each row's `variance` changes with each of its parameters.
    """
    sd = np.sqrt(variance)
    z = np.where(observations.weighings.batched, 0.0, (observations.observed - fitted) / sd)

    # Each row's information on its standardized mean, on its log variance, and on the two together.
    on_mean = np.ones(len(z))
    on_variance = z**2 / 2
    on_both = z.copy()
    censored = observations.weighings.censored
    below = BelowLimit.at(z[censored])
    on_mean[censored] = below.on_mean
    on_variance[censored] = below.on_variance
    on_both[censored] = below.on_both

    fits = [regress(sd * on_both / on_mean * column) for column in by_parameter.T]
    coefficients = np.column_stack([each for each, _ in fits])
    moved = np.column_stack([values / sd for _, values in fits])
    information = (by_parameter.T * on_variance) @ by_parameter - (by_parameter.T * on_both) @ moved
    return coefficients @ np.linalg.solve(information + np.diag(prior_precision), coefficients.T)
