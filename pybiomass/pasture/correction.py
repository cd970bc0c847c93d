"""Post-processing: a correction of the predicted components, found by differential evolution.

Its form is that of the fourth-place solution of the CSIRO Image2Biomass competition, but every constant is fitted.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import differential_evolution

from pybiomass.pasture.scores import score_weights, total_sum_of_squares
from pybiomass.pasture.targets import Targets
from pybiomass.storage.pasture import CorrectionFields

# The range that is searched.
_MOST_BIAS_SDS = 0.5  # in standard deviations of the component
_OCCLUSION_BOUNDS = (-0.3, 0.3)
_BOOST_BOUNDS = (-0.3, 0.5)
_LEAST_RANGE = 1e-9  # so that a component that is always zero still has one

_CANDIDATES_PER_CONSTANT = 4
_GENERATIONS = 40

# A gain is clear if it is this many standard errors, over at least this many folds.
_CLEAR_STANDARD_ERRORS = 2
_LEAST_FOLDS = 3


class Predictions(NamedTuple):
    """The (quadrats, components) masses of quadrats that the model was not fitted to."""

    predicted: np.ndarray
    observed: np.ndarray

    def rows(self, chosen: np.ndarray) -> Predictions:
        return Predictions(self.predicted[chosen], self.observed[chosen])


class NestedFold(NamedTuple):
    train: Predictions  # what a correction is fitted to
    test: Predictions  # what it is judged on


class Gain(NamedTuple):
    """What correcting does for quadrats that the correction was not fitted to."""

    r_squared: float  # the rise in weighted R²; missing if it was not measured
    is_clear: bool


NOT_MEASURED = Gain(np.nan, is_clear=False)


@dataclass(frozen=True)
class Correction:
    """A correction of k components. During the search, each array has a first axis of candidates too."""

    bias: np.ndarray  # (k,), added to each component
    threshold: np.ndarray  # (k,), above which a component hides others
    occlusion: np.ndarray  # (k, k), what a unit of each component's excess adds to each other one
    saturation: np.ndarray  # (1,), the total above which a photograph no longer shows more mass
    boost: np.ndarray  # (1,), what a unit of the total's excess adds to the total

    @classmethod
    def from_constants(cls, constants: np.ndarray, k: int) -> Correction:
        """From the constants that the search moves, which lie along the last axis in the order of the fields."""
        ends = np.cumsum([k, k, k * k, 1])
        bias, threshold, occlusion, saturation, boost = np.split(constants, ends, axis=-1)
        square = occlusion.reshape(*occlusion.shape[:-1], k, k)
        off_diagonal = 1 - np.eye(k)
        return cls(bias, threshold, square * off_diagonal, saturation, boost)

    def apply(self, masses: np.ndarray) -> np.ndarray:
        """(quadrats, k) masses, corrected. They stay at or above zero."""
        excess = np.maximum(masses - _for_each_quadrat(self.threshold), 0)
        shifted = np.maximum(masses + _for_each_quadrat(self.bias) + excess @ self.occlusion, 0)

        total = shifted.sum(axis=-1, keepdims=True)
        total_excess = np.maximum(total - _for_each_quadrat(self.saturation), 0)
        share_in_excess = total_excess / (total + 1e-12)
        return shifted * (1 + _for_each_quadrat(self.boost) * share_in_excess)

    def to_fields(self) -> CorrectionFields:
        return {
            "bias": self.bias,
            "threshold": self.threshold,
            "occlusion": self.occlusion,
            "saturation": self.saturation,
            "boost": self.boost,
        }

    @classmethod
    def from_fields(cls, fields: CorrectionFields) -> Correction:
        return cls(
            bias=fields["bias"],
            threshold=fields["threshold"],
            occlusion=fields["occlusion"],
            saturation=fields["saturation"],
            boost=fields["boost"],
        )


def fit_correction(held_out: Predictions, targets: Targets, seed: int) -> Correction:
    """The correction that gives these predictions the best weighted R². The search starts from no correction."""
    k = len(targets.components)

    def loss(population: np.ndarray) -> np.ndarray:
        candidates = Correction.from_constants(population.T, k)
        return _squared_error(candidates.apply(held_out.predicted), held_out.observed, targets)

    bounds = _bounds(held_out)
    result = differential_evolution(
        loss,
        bounds,
        x0=np.zeros(len(bounds)),
        seed=seed,
        popsize=_CANDIDATES_PER_CONSTANT,
        maxiter=_GENERATIONS,
        tol=0,
        polish=False,
        vectorized=True,
        updating="deferred",
    )
    return Correction.from_constants(result.x, k)


def nested_gain(folds: Iterable[NestedFold], targets: Targets, seed: int) -> Gain:
    """Fit a correction in each fold, and judge it on that fold's test quadrats."""
    reductions = []
    observed = []
    for train, test in folds:
        correction = fit_correction(train, targets, seed)
        before = _squared_error(test.predicted, test.observed, targets)
        after = _squared_error(correction.apply(test.predicted), test.observed, targets)
        reductions.append(float(before - after))
        observed.append(targets.with_sums(test.observed))
    if not reductions:
        return NOT_MEASURED
    squares = total_sum_of_squares(np.concatenate(observed), score_weights(targets.names))
    return Gain(sum(reductions) / squares, _is_clearly_positive(reductions))


def _bounds(held_out: Predictions) -> list[tuple[float, float]]:
    """The range of each constant, in the order that `Correction.from_constants` takes them."""
    predicted, observed = held_out
    _, k = predicted.shape
    most_bias = _MOST_BIAS_SDS * observed.std(axis=0) + _LEAST_RANGE
    bias = [(-most, most) for most in most_bias]
    threshold = [(0, most + _LEAST_RANGE) for most in predicted.max(axis=0)]
    occlusion = [_OCCLUSION_BOUNDS for _ in range(k * k)]
    saturation = (0, predicted.sum(axis=1).max() + _LEAST_RANGE)
    return [*bias, *threshold, *occlusion, saturation, _BOOST_BOUNDS]


def _squared_error(predicted: np.ndarray, observed: np.ndarray, targets: Targets) -> np.ndarray:
    """The numerator of the weighted R², summed over the last two axes: the quadrats and the components."""
    errors = targets.with_sums(predicted - observed)
    return (score_weights(targets.names) * errors**2).sum(axis=(-2, -1))


def _is_clearly_positive(values: list[float]) -> bool:
    if len(values) < _LEAST_FOLDS:
        return False
    standard_error = np.std(values, ddof=1) / np.sqrt(len(values))
    return bool(np.mean(values) > _CLEAR_STANDARD_ERRORS * standard_error)


def _for_each_quadrat(constants: np.ndarray) -> np.ndarray:
    """`constants` with an axis that broadcasts over the quadrats."""
    return np.expand_dims(constants, -2)
