"""Newton's method for the variance parameters, on many problems at once.

θ is left unbounded. The deviance is even in the sign of each column of L, so a variance of zero is a smooth interior
point, and a singular fit converges as quickly and exactly as any other.
"""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

import numpy as np

from pybiomass.stats.deviance import CrossProducts, Structure, deviance_and_gradient

MOST_STEPS = 300
STARTS = 3  # small data sets often have one optimum on the boundary and another inside
_TOLERANCE = 1e-10  # of the fall in deviance that the next step promises
_CELLS = 4_000_000  # of work space in one call


class Optimum(NamedTuple):
    theta: np.ndarray  # (batch, θ)
    deviance: np.ndarray
    converged: np.ndarray


def curvature(
    structure: Structure, cross: CrossProducts, theta: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The deviance, its gradient and its Hessian, which comes from differences of the exact gradient."""
    batch, size = theta.shape
    step = 1e-6 * np.maximum(np.abs(theta), 1)
    points = theta[:, None] + np.eye(size + 1, size, -1) * step[:, None]
    values, gradients = _evaluate(structure, cross, np.repeat(np.arange(batch), size + 1), points.reshape(-1, size))
    gradients = gradients.reshape(points.shape)
    hessian = (gradients[:, 1:] - gradients[:, :1]) / step[:, :, None]
    return values[:: size + 1], gradients[:, 0], (hessian + hessian.mT) / 2


def _evaluate(
    structure: Structure, cross: CrossProducts, problem: np.ndarray, theta: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    most = max(_CELLS // (cross.zw[0].size + cross.ww[0].size), 1)
    with np.errstate(all="ignore"):
        parts = [
            deviance_and_gradient(structure, cross.take(problem[start : start + most]), theta[start : start + most])
            for start in range(0, len(theta), most)
        ]
    return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


def descend(structure: Structure, cross: CrossProducts, theta: np.ndarray) -> Optimum:
    """The local optimum from each row of `theta`, within a trust region, and away from saddles."""
    theta = theta.copy()
    value, gradient, hessian = curvature(structure, cross, theta)
    radius = 0.5 * np.maximum(np.linalg.norm(theta, axis=1), 0.5)
    converged = np.zeros(len(theta), bool)
    active = np.flatnonzero(np.isfinite(value + hessian.sum(axis=(1, 2))))
    for _ in range(MOST_STEPS):
        bend, axes = np.linalg.eigh(hessian[active])
        slope = (gradient[active, None] @ axes)[:, 0]
        reach = radius[active, None]
        saddle = bend < -1e-3
        promised = (slope**2 / np.maximum(np.abs(bend), 1e-6)).sum(axis=1) / 2
        # Rounding ends the search a little sooner in large data, where the trust region shrinks to nothing.
        exact, stalled = (promised < _TOLERANCE) & ~saddle.any(axis=1), reach[:, 0] < 1e-7
        converged[active] = exact | (stalled & (promised < 1e-4))
        going = ~exact & ~stalled
        if not going.any():
            break
        along = -slope / np.maximum(np.abs(bend), np.abs(slope) / reach + 1e-12)
        along = np.where(saddle, -np.copysign(np.maximum(np.abs(along), reach / 4), slope), along)
        active, step = active[going], (axes @ along[..., None])[going, :, 0]
        trial = curvature(structure, cross.take(active), theta[active] + step)
        better = (trial[0] < value[active]) & np.isfinite(trial[2].sum(axis=(1, 2)))
        length = np.abs(along[going]).max(axis=1)
        radius[active] = np.where(better, np.maximum(radius[active], 2 * length), length / 4)
        moved = active[better]
        theta[moved] += step[better]
        value[moved], gradient[moved], hessian[moved] = (part[better] for part in trial)
    return Optimum(theta, value, converged)


def best_optimum(structure: Structure, cross: CrossProducts, starts: int = STARTS) -> Optimum:
    """For each problem in `cross`, the best of the optima reached from its most promising starting points."""
    problems, candidates = len(cross.ww), _candidates(structure)
    if candidates.shape[1] == 0:
        return Optimum(np.zeros((problems, 0)), np.zeros(problems), np.ones(problems, bool))
    starts = min(starts, len(candidates))
    problem = np.repeat(np.arange(problems), len(candidates))
    values = _evaluate(structure, cross, problem, np.tile(candidates, (problems, 1)))[0].reshape(problems, -1)
    chosen = np.argsort(values, axis=1)[:, :starts].ravel()
    found = descend(structure, cross.take(np.repeat(np.arange(problems), starts)), candidates[chosen])
    score = np.nan_to_num(found.deviance, nan=np.inf) + 1e-6 * ~found.converged
    best = score.reshape(problems, starts).argmin(axis=1) + starts * np.arange(problems)
    return Optimum(*(part[best] for part in found))


def _candidates(structure: Structure) -> np.ndarray:
    """Small to large variances, with slopes that are free or follow the intercept either way."""
    candidates = []
    for size, (rest, lean) in product((0.08, 0.3, 1.0, 3.5), ((1, 0), (0.2, 0), (0.1, 0.7), (0.1, -0.7))):
        entries = []
        for pattern in structure.patterns:
            factor = np.eye(len(pattern)) * rest
            factor[:, :1], factor[:1, :1] = lean, 1
            entries.append(size * factor[pattern])
        candidates.append(np.concatenate(entries))
    return np.unique(candidates, axis=0) if len(candidates[0]) else np.zeros((1, 0))
