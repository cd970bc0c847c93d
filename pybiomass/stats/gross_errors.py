"""Log weights that are too far from the others to be right, found by medians so that several cannot hide each other."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from pybiomass.stats.weighings import Weighings

# A weight is impossible if it is this far from the line of all the animals,
FACTOR_FROM_ALL = 100
SDS_FROM_ALL = 4
# or this far from its own taxon's line, where the taxon has enough weights to show one.
FACTOR_FROM_TAXON = 7
SDS_FROM_TAXON = 5
LEAST_IN_TAXON = 3
# It must also stand this far apart from the possible weights. The end of a long tail does not.
FACTOR_APART = 2

_FEW = 8  # the robust SD of so few weights may well be half the true one
_LEAST_FOR_SLOPE = 4
_MOST_FOR_SLOPE = 300  # the time that a repeated median takes grows with the square of this


class Screening(NamedTuple):
    """Each array has an entry for each row."""

    impossible: np.ndarray
    expected: np.ndarray  # about what the balance should have said, of the row or of its batch


def screen(weighings: Weighings, log_size: np.ndarray, taxa: np.ndarray, slope: float | None = None) -> Screening:
    """Judge each weight by a line in `log_size`, whose `slope` may be known. A limit is not judged."""
    judged = weighings.weighed & ~weighings.censored & np.isfinite(log_size) & (weighings.value > 0)
    judged = weighings.in_whole_batches(judged)
    found = Screening(np.zeros(len(judged), bool), np.full(len(judged), np.nan))
    if judged.sum() < (LEAST_IN_TAXON if slope is not None else _LEAST_FOR_SLOPE):
        return found

    own = weighings.take(judged)
    x = log_size[judged]
    from_all = _residuals(own, x, slope)
    from_all -= np.median(from_all)
    in_large_taxon, from_taxon = _within_taxa(from_all, x, taxa[judged], slope is None)

    far_from_all = _is_far(from_all, FACTOR_FROM_ALL, SDS_FROM_ALL)
    far_from_taxon = np.zeros(len(x), bool)
    far_from_taxon[in_large_taxon] = _is_far(from_taxon[in_large_taxon], FACTOR_FROM_TAXON, SDS_FROM_TAXON)

    # A batch is impossible if most of its members are.
    weighing = np.where(own.batched, own.batch, -1 - np.arange(len(x)))
    found.impossible[judged] = _medians((far_from_all | far_from_taxon).astype(float), weighing) > 0.5
    found.expected[judged] = own.value / np.exp(_medians(np.where(far_from_taxon, from_taxon, from_all), weighing))
    return found


def _residuals(weighings: Weighings, x: np.ndarray, slope: float | None) -> np.ndarray:
    """Each log weight less the slope's part. The members of a batch share its residual."""
    batched = weighings.batched
    batch = weighings.batch[batched]
    log_value = np.log(weighings.value)
    if slope is None:
        equal_shares = log_value.copy()
        equal_shares[batched] -= np.log(np.bincount(batch)[batch])
        alone = ~batched if (~batched).sum() >= _LEAST_FOR_SLOPE else np.ones(len(x), bool)
        slope = _median_slope(equal_shares[alone], x[alone])
    expected = np.exp(slope * (x - x.mean()))
    expected[batched] = np.bincount(batch, expected[batched])[batch]
    return log_value - np.log(expected)


def _within_taxa(residuals: np.ndarray, x: np.ndarray, taxa: np.ndarray, tilt: bool) -> tuple[np.ndarray, np.ndarray]:
    """Which rows' taxa have a line; and the residuals about those lines, which are parallel."""
    _, codes, counts = np.unique(taxa, return_inverse=True, return_counts=True)
    has_line = counts[codes] >= LEAST_IN_TAXON
    within = residuals - _medians(residuals, codes)
    if tilt and has_line.sum() >= _LEAST_FOR_SLOPE:
        x_within = x - _medians(x, codes)
        within = within - _median_slope(within[has_line], x_within[has_line]) * x_within
        within = within - _medians(within, codes)
    return has_line, within


def _medians(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return pd.Series(values).groupby(codes).transform("median").to_numpy()


def _median_slope(y: np.ndarray, x: np.ndarray) -> float:
    """Siegel's repeated median, of rows that are evenly spaced in x."""
    if np.ptp(x) == 0:
        return 0.0
    order = np.lexsort([y, x])
    chosen = order[np.linspace(0, len(x) - 1, min(len(x), _MOST_FOR_SLOPE)).round().astype(int)]
    return float(stats.siegelslopes(y[chosen], x[chosen]).slope)


def _is_far(residuals: np.ndarray, factor: float, sds: float) -> np.ndarray:
    distances = np.abs(residuals)
    others = distances[distances > 0]  # a median's own residual says nothing of the scatter
    if len(others) == 0:
        return np.zeros(len(residuals), bool)
    robust_sd = np.quantile(others, 0.5, method="lower") / stats.norm.ppf(0.75)
    limit = max(np.log(factor), sds * robust_sd * (1 + _FEW / len(others)))
    return _beyond_a_gap(residuals, limit) | _beyond_a_gap(-residuals, limit)


def _beyond_a_gap(residuals: np.ndarray, limit: float) -> np.ndarray:
    """The residuals from the first one upwards that is over the `limit`, and well apart from the one below it."""
    ordered = np.sort(residuals)
    starts = ordered[1:][(ordered[1:] > limit) & (np.diff(ordered) > np.log(FACTOR_APART))]
    return residuals >= starts.min(initial=np.inf)
