"""Post-processing by differential evolution, of the write-up's form. Every constant is fitted."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from scipy.optimize import differential_evolution

from pybiomass.pasture.targets import Targets, r_squared, score_weights

Pairs = tuple[np.ndarray, np.ndarray]  # predicted and true components, of quadrats that the model did not see


def corrected(parts: np.ndarray, rule: np.ndarray) -> np.ndarray:
    """(n, k) components under one rule, or under (rules, size) of them.

    A rule has a bias for each component; a threshold for each, and what its excess adds to each other one (occlusion);
    and a total above which all are scaled (saturation).
    """
    k = parts.shape[1]
    bias, threshold, (start, boost) = rule[..., None, :k], rule[..., None, k : 2 * k], rule.T[-2:, ..., None, None]
    crossed = rule[..., 2 * k : -2].reshape(*rule.shape[:-1], k, k) * (1 - np.eye(k))
    moved = (parts + bias + (parts - threshold).clip(0) @ crossed).clip(0)
    total = moved.sum(axis=-1, keepdims=True)
    return moved * (1 + boost * (total - start).clip(0) / (total + 1e-12))


def best_rule(pairs: Pairs, targets: Targets, seed: int) -> np.ndarray:
    (parts, truth), weights = pairs, score_weights(targets.names)
    spread, total = truth.std(axis=0) / 2 + 1e-9, parts.sum(axis=1)
    bounds = [*zip(-spread, spread, strict=True), *((0, most + 1e-9) for most in parts.max(axis=0))]
    bounds += [*[(-0.3, 0.3)] * parts.shape[1] ** 2, (0, total.max() + 1e-9), (-0.3, 0.5)]

    def loss(rules: np.ndarray) -> np.ndarray:
        return -r_squared(targets.with_sums(truth), targets.with_sums(corrected(parts, rules.T)), weights)

    options = {"popsize": 4, "maxiter": 40, "vectorized": True, "updating": "deferred", "polish": False, "tol": 0}
    return differential_evolution(loss, bounds, x0=np.zeros(len(bounds)), seed=seed, **options).x


def nested_gain(folds: Iterable[tuple[Pairs, Pairs]], targets: Targets, seed: int) -> tuple[float, bool]:
    """The gain in weighted R² on each fold's outer pairs, of rules fitted to its inner ones; and if it is clear."""
    weights, saved, truths = score_weights(targets.names), [], []
    for inner, (parts, truth) in folds:
        after = corrected(parts, best_rule(inner, targets, seed))
        plain, ruled = ((weights * targets.with_sums(each - truth) ** 2).sum() for each in (parts, after))
        saved.append(plain - ruled)
        truths.append(targets.with_sums(truth))
    if not truths:
        return np.nan, False
    whole = np.concatenate(truths)
    spread = (weights * (whole - (weights * whole).sum() / weights.sum() / len(whole)) ** 2).sum()
    return sum(saved) / spread, bool(len(saved) > 2 and np.mean(saved) > 2 * np.std(saved, ddof=1) / len(saved) ** 0.5)
