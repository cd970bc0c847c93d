"""From the scores of frames to a specimen's taxon, and how sure that is."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

_TIE_BREAK = 1e-4  # far less than any frame's vote
_LOG_FACTOR_BOUNDS = (-4, 6)


def votes(scores: np.ndarray) -> np.ndarray:
    """(frames, classes) scores as one vote for each frame's best class. A trace of the scores is kept to break ties."""
    is_best = scores == scores.max(axis=1, keepdims=True)
    return is_best + _TIE_BREAK * np.tanh(scores)


class Sharpness(NamedTuple):
    factor: float  # softmax(factor * scores) gives the probabilities; it is the inverse of a temperature
    loss: float  # the cross-entropy at that factor, summed over the specimens


def fit_sharpness(scores: np.ndarray, truth: np.ndarray) -> Sharpness:
    """Temperature scaling: the factor that makes held-out (specimens, classes) `scores` the best probabilities.

    `truth` has the number of each specimen's class.
    """
    targets = _smoothed_targets(truth, class_count=scores.shape[1])

    def cross_entropy(log_factor: float) -> float:
        log_probabilities = special.log_softmax(np.exp(log_factor) * scores, axis=1)
        return -float((targets * log_probabilities).sum())

    best = optimize.minimize_scalar(cross_entropy, bounds=_LOG_FACTOR_BOUNDS, method="bounded")
    return Sharpness(factor=float(np.exp(best.x)), loss=float(best.fun))


def _smoothed_targets(truth: np.ndarray, class_count: int) -> np.ndarray:
    """As in Platt's scaling, the true class gets (n + 1) / (n + 2), and the others share the rest.

    So a few specimens that were all identified rightly do not give certainty.
    """
    n = len(truth)
    is_true_class = np.eye(class_count, dtype=bool)[truth]
    return np.where(is_true_class, n + 1, 1 / (class_count - 1)) / (n + 2)
