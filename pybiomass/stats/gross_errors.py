"""Log weights that are too far from the others to be right, found by medians so that several cannot hide each other."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from pybiomass.stats.weighings import Weighings

# Weights are impossible if they are typically this far from the line of all the animals, and stand apart from the rest.
FACTOR_FROM_ALL = 100
LEAST_FACTOR_FROM_ALL = 20
APART_FROM_ALL = 4
# So is one that is this far from its own taxon's line, where the taxon has enough weights to show one.
FACTOR_FROM_TAXON = 7
SDS_FROM_TAXON = 5
APART_FROM_TAXON = 2
LEAST_IN_TAXON = 3
# In a taxon with fewer, a weight this far from the line of all the animals is doubtful. But it may be the taxon's way.
FACTOR_IF_ALONE = 5
SDS_IF_ALONE = 3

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
    weighing = np.where(own.batched, own.batch, -1 - np.arange(len(x)))  # a code for each time the balance was read
    from_all = _residuals(own, x, slope, np.ones(len(x), bool))
    far_from_all = _is_far_from_all(from_all)
    if slope is None:  # wrong weights pull even a median a little, so the line is drawn again without the furthest
        from_all = _residuals(own, x, slope, np.abs(from_all) < np.log(LEAST_FACTOR_FROM_ALL))
        far_from_all = _is_far_from_all(from_all)

    rest = np.flatnonzero(~far_from_all)
    has_line, from_taxon = _within_taxa(from_all[rest], x[rest], taxa[judged][rest], slope is None)
    far_from_taxon = rest[has_line][_is_far_from_taxon(from_taxon[has_line])]
    is_far = far_from_all.copy()
    is_far[far_from_taxon] = True
    distance = from_all.copy()
    distance[far_from_taxon] = from_taxon[np.isin(rest, far_from_taxon)]

    found.impossible[judged] = _medians(is_far.astype(float), weighing) > 0.5  # a batch is, if most of its members are
    found.expected[judged] = own.value / np.exp(_medians(distance, weighing))
    return found


def in_thin_taxa(weighings: Weighings, taxa: np.ndarray) -> np.ndarray:
    """The rows whose taxon has some weights, but too few to show a line of its own."""
    counts = pd.Series(weighings.weighed).groupby(taxa).transform("sum").to_numpy()
    return (counts > 0) & (counts < LEAST_IN_TAXON)


def is_doubtful(weighings: Weighings, expected: np.ndarray, taxa: np.ndarray) -> np.ndarray:
    """The weights that are far from what `screen` has `expected`, with too few of their taxon to bear them out."""
    distance = np.abs(np.log(weighings.value / expected))
    if np.isnan(distance).all():
        return np.zeros(len(distance), bool)
    robust_sd = np.nanmedian(distance) / stats.norm.ppf(0.75)
    limit = max(np.log(FACTOR_IF_ALONE), SDS_IF_ALONE * robust_sd)
    return in_thin_taxa(weighings, taxa) & (distance > limit)


def _residuals(weighings: Weighings, x: np.ndarray, slope: float | None, trusted: np.ndarray) -> np.ndarray:
    """About the median line of the `trusted` rows. The members of a batch share its residual."""
    batched = weighings.batched
    batch = weighings.batch[batched]
    log_value = np.log(weighings.value)
    if trusted.sum() < LEAST_IN_TAXON:
        trusted = np.ones(len(x), bool)
    if slope is None:
        equal_shares = log_value.copy()
        equal_shares[batched] -= np.log(np.bincount(batch)[batch])
        alone = trusted & ~batched
        rows = alone if alone.sum() >= _LEAST_FOR_SLOPE else trusted
        slope = _median_slope(equal_shares[rows], x[rows])
    expected = np.exp(slope * (x - x.mean()))
    expected[batched] = np.bincount(batch, expected[batched])[batch]
    residuals = log_value - np.log(expected)
    return residuals - np.median(residuals[trusted])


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


def _is_far_from_all(residuals: np.ndarray) -> np.ndarray:
    is_far = np.zeros(len(residuals), bool)
    for side in (residuals, -residuals):
        for start in _after_gaps(side, LEAST_FACTOR_FROM_ALL, APART_FROM_ALL):
            if np.median(side[side >= start]) > np.log(FACTOR_FROM_ALL):
                is_far |= side >= start
    return is_far


def _is_far_from_taxon(residuals: np.ndarray) -> np.ndarray:
    is_far = np.zeros(len(residuals), bool)
    distances = np.abs(residuals[residuals != 0])  # a median's own residual says nothing of the scatter
    if len(distances) == 0:
        return is_far
    robust_sd = np.quantile(distances, 0.5, method="lower") / stats.norm.ppf(0.75)
    factor = max(FACTOR_FROM_TAXON, np.exp(SDS_FROM_TAXON * robust_sd * (1 + _FEW / len(distances))))
    for side in (residuals, -residuals):
        is_far |= side >= _after_gaps(side, factor, APART_FROM_TAXON).min(initial=np.inf)
    return is_far


def _after_gaps(residuals: np.ndarray, least_factor: float, apart: float) -> np.ndarray:
    """The residuals over `least_factor` that are well `apart` from the next one down. The end of a long tail is not."""
    ordered = np.sort(residuals)
    return ordered[1:][(ordered[1:] > np.log(least_factor)) & (np.diff(ordered) > np.log(apart))]
