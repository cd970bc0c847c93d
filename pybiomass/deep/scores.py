"""From the scores of frames to a specimen's taxon, and how sure that is."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

_TIE_BREAK = 1e-4  # far less than any frame's vote
_LOG_FACTOR_BOUNDS = (-4, 6)
_LEAST_GAIN = 1.0  # in log likelihood, for one more parameter to be worth having; as in Akaike's criterion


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
        return _cross_entropy(np.exp(log_factor) * scores, targets)

    best = optimize.minimize_scalar(cross_entropy, bounds=_LOG_FACTOR_BOUNDS, method="bounded")
    return Sharpness(factor=float(np.exp(best.x)), loss=float(best.fun))


class Blend(NamedTuple):
    """softmax(factor * scores + weight * evidence) gives the probabilities."""

    factor: float
    weight: float


def fit_blend(scores: np.ndarray, evidence: np.ndarray, truth: np.ndarray) -> Blend | None:
    """`fit_sharpness`, with other held-out `evidence` beside the scores. It is None if that does not improve them.

    `evidence` is a log likelihood for each specimen and class, so it counts at most in full.
    """
    targets = _smoothed_targets(truth, class_count=scores.shape[1])

    def cross_entropy(parameters: np.ndarray) -> float:
        log_factor, weight = parameters
        return _cross_entropy(np.exp(log_factor) * scores + weight * evidence, targets)

    alone = fit_sharpness(scores, truth)
    best = optimize.minimize(cross_entropy, [np.log(alone.factor), 0], bounds=[_LOG_FACTOR_BOUNDS, (0, 1)])
    if alone.loss - best.fun < _LEAST_GAIN:
        return None
    log_factor, weight = best.x
    return Blend(factor=float(np.exp(log_factor)), weight=float(weight))


def _cross_entropy(logits: np.ndarray, targets: np.ndarray) -> float:
    return -float((targets * special.log_softmax(logits, axis=1)).sum())


def _smoothed_targets(truth: np.ndarray, class_count: int) -> np.ndarray:
    """As in Platt's scaling, the true class gets (n + 1) / (n + 2), and the others share the rest.

    So a few specimens that were all identified rightly do not give certainty.
    """
    n = len(truth)
    is_true_class = np.eye(class_count, dtype=bool)[truth]
    return np.where(is_true_class, n + 1, 1 / (class_count - 1)) / (n + 2)
