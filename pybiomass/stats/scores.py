"""Scores of predictions against the truth. Each works along the last axis, so a bootstrap is one call."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

_CELLS = 200_000  # of resampled values at once, which then stay in the processor's cache

type Scores = dict[str, np.ndarray]


def accuracy(truth: np.ndarray, median: np.ndarray, mean: np.ndarray, covered: np.ndarray) -> Scores:
    """The errors of the `median` estimates, the bias of the total of the `mean` ones, and the intervals' coverage.

    The first five are equations 1 to 5 of "Computer vision-based estimation of invertebrate biomass".
    """
    error = np.abs(median - truth)
    with np.errstate(all="ignore"):
        relative_error = error / np.abs(truth)
        log_truth = np.log(truth)
        log_variance = log_truth.var(axis=-1)
        log_squared_error = ((np.log(median) - log_truth) ** 2).mean(axis=-1)
        return {
            "mae": error.mean(axis=-1),
            "rmse": np.sqrt((error**2).mean(axis=-1)),
            "mape": relative_error.mean(axis=-1),
            "mdape": np.median(relative_error, axis=-1),
            "r_squared_log": 1 - log_squared_error / np.where(log_variance > 1e-24, log_variance, np.nan),
            "total_bias": mean.sum(axis=-1) / truth.sum(axis=-1) - 1,
            "coverage": covered.mean(axis=-1),
        }


def concordance(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Lin's coefficient: 1 on the 1:1 line, and lowered by bias as well as by scatter."""
    covariance = np.mean((truth - truth.mean()) * (predicted - predicted.mean()))
    return float(2 * covariance / (truth.var() + predicted.var() + (truth.mean() - predicted.mean()) ** 2))


def resampled(
    score: Callable[..., Scores], columns: list[np.ndarray], units: np.ndarray, draws: int, seed: int
) -> Scores:
    """`score` of the `columns`, on `draws` resamples of the units with replacement. Rows of one unit stay together."""
    chunks = [score(*(column[rows] for column in columns)) for rows in _resamples(units, draws, seed)]
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}


def _resamples(units: np.ndarray, draws: int, seed: int) -> Iterator[np.ndarray]:
    """Arrays of row numbers, with one resample in each of their rows."""
    rng = np.random.default_rng(seed)
    distinct, codes = np.unique(units, return_inverse=True)
    size = len(units)
    if len(distinct) == size:  # every resample has as many rows, so many are scored at once
        at_once = max(_CELLS // size, 1)
        for done in range(0, draws, at_once):
            yield rng.integers(size, size=(min(at_once, draws - done), size))
        return
    for _ in range(draws):
        times_drawn = np.bincount(rng.integers(len(distinct), size=len(distinct)), minlength=len(distinct))
        yield np.repeat(np.arange(size), times_drawn[codes])[None]
