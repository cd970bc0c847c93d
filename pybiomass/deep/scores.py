"""From the scores of frames to a specimen's taxon, and how sure that is."""

from __future__ import annotations

import numpy as np
from scipy import optimize, special


def votes(scores: np.ndarray) -> np.ndarray:
    """One vote for each frame's best class. A trace of the scores themselves breaks ties."""
    return (scores == scores.max(axis=1, keepdims=True)) + 1e-4 * np.tanh(scores)


def fit_sharpness(scores: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """The factor under which softmax(factor * scores) best foretells held-out `truth`, and its loss.

    The targets are softened, as in Platt's scaling, so that a few specimens that were all right do not give certainty.
    """
    n, classes = scores.shape
    targets = (np.eye(classes)[truth] * (n + 1) + (1 - np.eye(classes)[truth]) / (classes - 1)) / (n + 2)

    def loss(log_factor: float) -> float:
        return -float((targets * special.log_softmax(np.exp(log_factor) * scores, axis=1)).sum())

    best = optimize.minimize_scalar(loss, bounds=(-4, 6), method="bounded")
    return float(np.exp(best.x)), float(best.fun)
