"""Newton's method for the variance parameters, on many problems at once.

θ is left unbounded. The deviance is even in the sign of each column of L, so a variance of zero is a smooth interior
point, and a singular fit converges as quickly and exactly as any other.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from pybiomass.stats.mixed.deviance import by_factors, gradient, objective
from pybiomass.stats.mixed.elimination import Eliminated, in_batches
from pybiomass.stats.mixed.information import approximate_hessian
from pybiomass.stats.mixed.structure import CrossProducts, Structure

MOST_STEPS = 300
STARTS = 3  # small data sets often have one optimum on the boundary and another inside
_MANY_LEVELS = 30  # for each effect of a level. A large problem with so many in every grouping gets one start.

# Beyond this size, the exact Hessian's factoring for each entry of θ takes longer than NumPy's calls do.
_MOST_CELLS_OF_SMALL = 10_000
_MOST_APPROXIMATE_STEPS = 30
_NEARLY_ZERO = 1e-6  # stands in for a θ of zero, at which the approximate Hessian cannot tell a saddle

_TOLERANCE = 1e-10  # of the fall in deviance that the next step promises
# Rounding ends the search a little sooner in large data, where the trust region shrinks to nothing.
_STALLED_RADIUS = 1e-7
_STALLED_TOLERANCE = 1e-4
_SADDLE_CURVATURE = -1e-3

# The starting points: the SD of the first effect as a multiple of σ; and, as shares of that, each further effect's own
# SD and how far it follows the first.
_START_SIZES = (0.08, 0.3, 1.0, 3.5)
_PLAIN_SHAPE = (0.2, 0)
_START_SHAPES = ((1, 0), _PLAIN_SHAPE, (0.1, 0.7), (0.1, -0.7))


class Derivatives(NamedTuple):
    deviance: np.ndarray  # (batch,)
    gradient: np.ndarray  # (batch, θ)
    hessian: np.ndarray  # (batch, θ, θ)

    @property
    def finite(self) -> np.ndarray:
        return np.isfinite(self.deviance + self.hessian.sum(axis=(1, 2)))


class Optimum(NamedTuple):
    theta: np.ndarray  # (batch, θ)
    deviance: np.ndarray
    hessian: np.ndarray
    converged: np.ndarray


def derivatives(structure: Structure, cross: CrossProducts, theta: np.ndarray) -> Derivatives:
    """The deviance and its derivatives at each row of `theta`. The Hessian is from the gradient's differences."""
    batch, size = theta.shape
    step = 1e-6 * np.maximum(np.abs(theta), 1)
    points = theta[:, None] + np.eye(size + 1, size, -1) * step[:, None]  # θ itself, and a step in each direction
    problems = np.repeat(np.arange(batch), size + 1)
    deviances, gradients = in_batches(_objective_and_gradient, structure, cross, problems, points.reshape(-1, size))
    gradients = gradients.reshape(points.shape)
    hessian = (gradients[:, 1:] - gradients[:, :1]) / step[:, :, None]
    return Derivatives(deviances[:: size + 1], gradients[:, 0], (hessian + hessian.mT) / 2)


def _objective_and_gradient(state: Eliminated) -> tuple[np.ndarray, np.ndarray]:
    return objective(state), gradient(state, by_factors(state))


def _approximate_derivatives(structure: Structure, cross: CrossProducts, theta: np.ndarray) -> Derivatives:
    def evaluate(state: Eliminated) -> Derivatives:
        by_factor = by_factors(state)
        return Derivatives(objective(state), gradient(state, by_factor), approximate_hessian(state, by_factor))

    return Derivatives(*in_batches(evaluate, structure, cross, np.arange(len(theta)), theta))


def _is_large(cross: CrossProducts) -> bool:
    return cross.cells > _MOST_CELLS_OF_SMALL


def descend(structure: Structure, cross: CrossProducts, theta: np.ndarray) -> Optimum:
    """The local optimum from each row of `theta`. A large problem gets the exact Hessian only if it needs it."""
    if _is_large(cross):
        found = _newton(structure, cross, np.where(theta == 0, _NEARLY_ZERO, theta), exact=False)
        if found.converged.all():
            return found
        theta = found.theta
    return _newton(structure, cross, theta, exact=True)


def _newton(structure: Structure, cross: CrossProducts, theta: np.ndarray, exact: bool) -> Optimum:
    """Newton's steps within a trust region, and away from saddles."""
    derivatives_at = derivatives if exact else _approximate_derivatives
    theta = theta.copy()
    here = derivatives_at(structure, cross, theta)
    radius = 0.5 * np.maximum(np.linalg.norm(theta, axis=1), 0.5)
    converged = np.zeros(len(theta), bool)
    active = np.flatnonzero(here.finite)  # the searches that go on

    for _ in range(MOST_STEPS if exact else _MOST_APPROXIMATE_STEPS):
        curvature, axes = np.linalg.eigh(here.hessian[active])
        slope = (here.gradient[active, None] @ axes)[:, 0]
        promised_fall = (slope**2 / np.maximum(np.abs(curvature), 1e-6)).sum(axis=1) / 2
        arrived = (promised_fall < _TOLERANCE) & (curvature >= _SADDLE_CURVATURE).all(axis=1)
        stalled = radius[active] < _STALLED_RADIUS
        converged[active] = arrived | (stalled & (promised_fall < _STALLED_TOLERANCE))
        going = ~arrived & ~stalled
        if not going.any():
            break

        active = active[going]
        along_axes = _step_along_axes(slope[going], curvature[going], radius[active, None])
        step = (axes[going] @ along_axes[..., None])[..., 0]
        trial = derivatives_at(structure, cross.take(active), theta[active] + step)
        better = trial.finite & (trial.deviance < here.deviance[active])

        length = np.abs(along_axes).max(axis=1)
        radius[active] = np.where(better, np.maximum(radius[active], 2 * length), length / 4)
        moved = active[better]
        theta[moved] += step[better]
        here.deviance[moved] = trial.deviance[better]
        here.gradient[moved] = trial.gradient[better]
        here.hessian[moved] = trial.hessian[better]
    return Optimum(theta, here.deviance, here.hessian, converged)


def _step_along_axes(slope: np.ndarray, curvature: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Newton's step along each axis of the Hessian, no longer than `radius`. Off a saddle it is at least a quarter."""
    newton = -slope / np.maximum(np.abs(curvature), np.abs(slope) / radius + 1e-12)
    off_saddle = -np.copysign(np.maximum(np.abs(newton), radius / 4), slope)
    return np.where(curvature < _SADDLE_CURVATURE, off_saddle, newton)


def best_optimum(structure: Structure, cross: CrossProducts, starts: int = STARTS) -> Optimum:
    """For each problem in `cross`, the best of the optima reached from its most promising starting points."""
    problems = np.arange(len(cross.ww))
    if _is_large(cross) and _has_many_levels(structure):
        candidates = _starting_points(structure, [_PLAIN_SHAPE])
        starts = 1
    else:
        candidates = _starting_points(structure, _START_SHAPES)
        starts = min(starts, len(candidates))

    every_pair = np.repeat(problems, len(candidates))
    points = np.tile(candidates, (len(problems), 1))
    [deviances] = in_batches(lambda state: (objective(state),), structure, cross, every_pair, points)
    promising = np.argsort(deviances.reshape(len(problems), -1), axis=1)[:, :starts]
    found = descend(structure, cross.take(np.repeat(problems, starts)), candidates[promising.ravel()])

    score = np.nan_to_num(found.deviance, nan=np.inf)
    score[~found.converged] += 1e-6  # of two that end at one height, the one that converged wins
    best = starts * problems + score.reshape(len(problems), starts).argmin(axis=1)
    return Optimum(found.theta[best], found.deviance[best], found.hessian[best], found.converged[best])


def _has_many_levels(structure: Structure) -> bool:
    pairs = zip(structure.levels, structure.patterns, strict=True)
    return all(levels >= _MANY_LEVELS * len(pattern) for levels, pattern in pairs)


def _starting_points(structure: Structure, shapes: Sequence[tuple[float, float]]) -> np.ndarray:
    """Small to large variances, with slopes that are free or follow the intercept either way."""
    if structure.prior is not None:
        return structure.prior.theta[None]
    points = set()
    for size, (own_sd, following) in product(_START_SIZES, shapes):
        theta: list[float] = []
        for pattern in structure.patterns:
            factor = own_sd * np.eye(len(pattern))
            factor[:, 0] = following
            factor[0, 0] = 1
            theta.extend(size * factor[pattern])
        points.add(tuple(theta))
    return np.array(sorted(points))
