"""The default head: kernel ridge regression of the square roots of the components and of their total.

The scatter of dry matter grows with its mean, and is about even in the square roots. The total is predicted better than
the components are, so they only decide how it is shared out.

A kernel between all pairs of quadrats would grow with the square of their number. So each is compared only with some
*landmarks* (Nyström's method). In a small set every quadrat is one, and the regression is exact.

Leaving out a group g of quadrats needs no refit. With the hat matrix H and the residuals r, its errors are the solution
e of (I - H_gg) e = r_g.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg

from pybiomass.deep.ridge import spread
from pybiomass.storage.pasture import KernelFields, KernelHeadFields

MOST_LANDMARKS = 800
_PENALTIES = (0.03, 0.1, 0.3, 1.0)
_AUXILIARY_WEIGHTS = (0.0, 0.1, 0.3)  # of the auxiliary features' kernel, where that of the image features has 1
_GAMMA = 0.15  # of the Gaussian kernel; so small that the kernel is nearly linear
_INTERCEPT_VARIANCE = 10.0  # a constant added to the kernel, which leaves the intercept nearly unpenalised
_ERROR_QUANTILES = np.linspace(0.01, 0.99, 50)
_JITTER = 1e-9  # added to the diagonal of the landmarks' kernel, since two of them may be alike
_TINY = 1e-12  # keeps a divisor above zero


@dataclass(frozen=True)
class Kernel:
    """A Gaussian kernel on one set of standardised features, between any quadrats and the landmarks."""

    training: np.ndarray  # (landmarks, features), standardised
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray, landmarks: np.ndarray, scale: np.ndarray) -> Kernel:
        centre = features.mean(axis=0)
        return cls((features[landmarks] - centre) / scale, centre, scale)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """The (quadrats, landmarks) similarities. Their scale makes them near the mean product of features."""
        new = (features - self.centre) / self.scale
        new_lengths = (new**2).sum(axis=1, keepdims=True)
        training_lengths = (self.training**2).sum(axis=1)
        squared_distances = new_lengths + training_lengths - 2 * new @ self.training.T
        n_features = max(len(self.centre), 1)
        return np.exp(-_GAMMA / n_features * squared_distances) / (2 * _GAMMA)

    def to_fields(self) -> KernelFields:
        return {"training": self.training, "centre": self.centre, "scale": self.scale}

    @classmethod
    def from_fields(cls, fields: KernelFields) -> Kernel:
        return cls(training=fields["training"], centre=fields["centre"], scale=fields["scale"])


@dataclass(frozen=True)
class KernelHead:
    """Its arrays have a column for the root of each component, and a last one for the root of the total."""

    image_kernel: Kernel
    auxiliary_kernel: Kernel
    auxiliary_weight: float
    mean_roots: np.ndarray
    dual: np.ndarray  # a row for each landmark
    errors: np.ndarray  # each training quadrat's observed less predicted roots, with its group left out

    def predict(self, features: np.ndarray, auxiliary: np.ndarray) -> np.ndarray:
        """The (quadrats, components) masses."""
        kernel = _combined(self.image_kernel(features), self.auxiliary_kernel(auxiliary), self.auxiliary_weight)
        return self._masses(self.mean_roots + kernel @ self.dual)

    def held_out(self, observed: np.ndarray) -> np.ndarray:
        """The masses of the training quadrats, each predicted without its group. `observed` is what was fitted to."""
        return self._masses(_roots(observed) - self.errors)

    def _masses(self, roots: np.ndarray) -> np.ndarray:
        """The square of a predicted root is below the mean mass, so the squares are averaged over its likely errors."""
        likely_errors = np.quantile(self.errors - self.errors.mean(axis=0), _ERROR_QUANTILES, axis=0)
        likely_roots = np.maximum(roots[:, np.newaxis] + likely_errors, 0)
        means = (likely_roots**2).mean(axis=1) + _TINY
        components = means[:, :-1]
        total = means[:, -1:]
        return total * components / components.sum(axis=1, keepdims=True)

    def to_fields(self) -> KernelHeadFields:
        return {
            "image_kernel": self.image_kernel.to_fields(),
            "auxiliary_kernel": self.auxiliary_kernel.to_fields(),
            "auxiliary_weight": self.auxiliary_weight,
            "mean_roots": self.mean_roots,
            "dual": self.dual,
            "errors": self.errors,
        }

    @classmethod
    def from_fields(cls, fields: KernelHeadFields) -> KernelHead:
        return cls(
            image_kernel=Kernel.from_fields(fields["image_kernel"]),
            auxiliary_kernel=Kernel.from_fields(fields["auxiliary_kernel"]),
            auxiliary_weight=fields["auxiliary_weight"],
            mean_roots=fields["mean_roots"],
            dual=fields["dual"],
            errors=fields["errors"],
        )


def fit_head(features: np.ndarray, auxiliary: np.ndarray, observed: np.ndarray, groups: np.ndarray) -> KernelHead:
    """The head whose penalty and auxiliary weight best predict each group from the others.

    Each argument has a row for each quadrat. `observed` has a column for each component, and `auxiliary` may have none.
    """
    candidates = _candidates(features, auxiliary, _roots(observed), groups)
    return min(candidates, key=lambda head: (head.errors**2).sum())


def _candidates(
    features: np.ndarray, auxiliary: np.ndarray, roots: np.ndarray, groups: np.ndarray
) -> Iterator[KernelHead]:
    """A head for each penalty and each weight of the auxiliary features."""
    landmarks = _landmarks(len(features))
    image_kernel = Kernel.of(features, landmarks, scale=spread(features))
    auxiliary_kernel = Kernel.of(auxiliary, landmarks, scale=auxiliary.std(axis=0) + _TINY)
    image_similarity = image_kernel(features)
    auxiliary_similarity = auxiliary_kernel(auxiliary)
    mean_roots = roots.mean(axis=0)
    centred = roots - mean_roots
    _, sizes = np.unique(groups, return_counts=True)
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(sizes)[:-1])

    weights = _AUXILIARY_WEIGHTS if auxiliary.size else (0.0,)
    for weight in weights:
        axes = _principal_axes(_combined(image_similarity, auxiliary_similarity, weight), landmarks)
        for penalty in _PENALTIES:
            shrinkage = 1 / (axes.squares + penalty)
            coefficients = shrinkage[:, np.newaxis] * (axes.scores.T @ centred)
            residuals = centred - axes.scores @ coefficients
            errors = _left_out_errors(axes.scores * np.sqrt(shrinkage), residuals, members)
            yield KernelHead(image_kernel, auxiliary_kernel, weight, mean_roots, axes.loadings @ coefficients, errors)


def _landmarks(n_quadrats: int) -> np.ndarray:
    """Their rows. They are drawn at random, since rows at even steps could all be one corner of the plots."""
    shuffled = np.random.default_rng(0).permutation(n_quadrats)
    return np.sort(shuffled[:MOST_LANDMARKS])


class _Axes(NamedTuple):
    """Uncorrelated predictors, on which ridge regression is the same as kernel ridge regression."""

    scores: np.ndarray  # (quadrats, axes)
    squares: np.ndarray  # each axis's sum of squared scores
    loadings: np.ndarray  # (landmarks, axes), which turn similarities into scores


def _principal_axes(similarity: np.ndarray, landmarks: np.ndarray) -> _Axes:
    """From the (quadrats, landmarks) similarities."""
    root = linalg.cholesky(similarity[landmarks] + _JITTER * np.eye(len(landmarks)))
    whitened = linalg.solve_triangular(root, similarity.T, trans="T").T
    squares, rotation = np.linalg.eigh(whitened.T @ whitened)
    return _Axes(whitened @ rotation, squares, linalg.solve_triangular(root, rotation))


def _left_out_errors(hat_root: np.ndarray, residuals: np.ndarray, members: list[np.ndarray]) -> np.ndarray:
    """Each quadrat's errors in a fit without its group.

    The hat matrix is `hat_root` times its transpose, and `members` has each group's rows.
    """
    errors = np.empty_like(residuals)
    for rows in members:
        own = hat_root[rows]
        n_rows, n_axes = own.shape
        if n_rows <= n_axes:
            errors[rows] = np.linalg.solve(np.eye(n_rows) - own @ own.T, residuals[rows])
        else:  # Woodbury's identity gives the same from a smaller system
            shift = np.linalg.solve(np.eye(n_axes) - own.T @ own, own.T @ residuals[rows])
            errors[rows] = residuals[rows] + own @ shift
    return errors


def _combined(image_similarity: np.ndarray, auxiliary_similarity: np.ndarray, auxiliary_weight: float) -> np.ndarray:
    return image_similarity + auxiliary_weight * auxiliary_similarity + _INTERCEPT_VARIANCE


def _roots(masses: np.ndarray) -> np.ndarray:
    """The square roots of the components, and of their total."""
    return np.sqrt(np.column_stack([masses, masses.sum(axis=1)]))
