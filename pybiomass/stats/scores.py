"""Scores of predictions against the truth. Each works along the last axis, so a bootstrap is one call."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

_CELLS = 2_000_000

Scores = dict[str, np.ndarray]


def accuracy(truth: np.ndarray, median: np.ndarray, mean: np.ndarray, covered: np.ndarray) -> Scores:
    """The main paper's equations 1 to 5 (R² on logs), the bias of the total, and the intervals' coverage."""
    error = np.abs(median - truth)
    with np.errstate(all="ignore"):
        relative, logs = error / np.abs(truth), np.log(truth)
        spread = logs.var(axis=-1)
        return {
            "mae": error.mean(axis=-1),
            "rmse": np.sqrt((error**2).mean(axis=-1)),
            "mape": relative.mean(axis=-1),
            "mdape": np.median(relative, axis=-1),
            "r_squared_log": 1
            - ((np.log(median) - logs) ** 2).mean(axis=-1) / np.where(spread > 1e-24, spread, np.nan),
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
    """`score` on `draws` resamples of the units, with replacement. Rows of one unit stay together."""
    rng, size = np.random.default_rng(seed), len(units)
    codes = np.unique(units, return_inverse=True)[1]
    count = codes.max() + 1
    if count == size:
        step = max(_CELLS // size, 1)
        picks = (rng.integers(size, size=(min(step, draws - start), size)) for start in range(0, draws, step))
    else:
        times = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(draws))
        picks = (np.repeat(np.arange(size), each[codes])[None] for each in times)
    parts = [score(*(column[rows] for column in columns)) for rows in picks]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
