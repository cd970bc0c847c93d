"""Stand-ins for responses that are batched, censored or outlying.

Each function gives what the response is expected to be under the current fit. Refitting to those values until they
settle is the EM algorithm, and for outliers Huber's.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

HUBER = 1.345


class Weighings(NamedTuple):
    """What the balance said about each row, in the response's own unit."""

    value: np.ndarray  # the row's own weight, its batch's total, or the limit that it is below; NaN if not weighed
    batch: np.ndarray  # a code shared by the rows that were weighed together; -1 for the rest
    censored: np.ndarray

    @classmethod
    def plain(cls, value: np.ndarray) -> Weighings:
        return cls(value, np.full(len(value), -1), np.zeros(len(value), bool))

    def take(self, rows: np.ndarray) -> Weighings:
        return Weighings(*(part[rows] for part in self))

    @property
    def own(self) -> np.ndarray:
        """The weights of the rows that were weighed alone and in full."""
        return np.where((self.batch < 0) & ~self.censored, self.value, np.nan)


def below(limit: np.ndarray, centre: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of a normal variable that is known to lie below `limit`."""
    sd = np.sqrt(variance)
    z = (limit - centre) / sd
    ratio = np.sqrt(2 / np.pi) / special.erfcx(-z / np.sqrt(2))  # φ(z)/Φ(z), without underflow
    return centre - sd * ratio, variance * np.clip(1 - ratio * (z + ratio), 0, 1)


def shares(batch: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Each row's share of its batch's expected total."""
    return expected / np.bincount(batch, expected)[batch]


def in_batch(
    log_total: np.ndarray, batch: np.ndarray, centre: np.ndarray, variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of each log mass, given the log of its batch's total.

    A sum of log-normals is taken as log-normal with the same two moments (Fenton and Wilkinson), and jointly normal
    with its members. That is exact for a batch of one.
    """
    expected = np.exp(centre + variance / 2)
    share = shares(batch, expected)
    total_variance = np.log1p(np.bincount(batch, share**2 * np.expm1(variance)))[batch]
    surprise = log_total - np.log(expected / share) + total_variance / 2
    covariance = share * variance
    return centre + covariance / total_variance * surprise, np.maximum(variance - covariance**2 / total_variance, 0)


def tamed(y: np.ndarray, centre: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Huber's pseudo-observations. Least squares on them gives his M-estimate and its large-sample covariance.

    `sd` need only be in proportion to each row's scatter; its size is taken from the median absolute residual.
    """
    residual = (y - centre) / sd
    limit = HUBER * np.median(np.abs(residual)) / special.ndtri(0.75)
    return centre + sd * residual.clip(-limit, limit) / np.mean(np.abs(residual) <= limit)
