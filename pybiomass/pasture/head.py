"""The default head: kernel ridge regression on square roots, for the total and for each component's share of it."""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

import numpy as np

from pybiomass.deep.ridge import spread

_PENALTIES, _AUXILIARY_WEIGHTS = (0.03, 0.1, 0.3, 1.0), (0.0, 0.1, 0.3)
_BEND, _LEVEL = 0.15, 10.0  # of the Gaussian kernel, which is nearly linear; and the constant beside it


class KernelHead(NamedTuple):
    rows: np.ndarray  # the training features, standardised: the images', then the auxiliary ones
    centre: np.ndarray
    scale: np.ndarray
    width: int  # how many are the images'
    auxiliary_weight: float
    means: np.ndarray  # of the roots of the components and of their total
    dual: np.ndarray
    errors: np.ndarray  # in those roots, each with its group left out

    @classmethod
    def fit(cls, images: np.ndarray, auxiliary: np.ndarray, parts: np.ndarray, groups: np.ndarray) -> KernelHead:
        """The penalty and the auxiliary features' weight are those that best foretell each group from the others."""
        both, width = np.hstack([images, auxiliary]), images.shape[1]
        centre, scale = both.mean(axis=0), np.append(spread(images), auxiliary.std(axis=0) + 1e-12)
        rows, roots = (both - centre) / scale, np.sqrt(np.column_stack([parts, parts.sum(axis=1)]))
        members, means, trials = [np.flatnonzero(groups == group) for group in set(groups)], roots.mean(axis=0), []
        kernels = _kernels(rows, rows, width)
        for weight, penalty in product(_AUXILIARY_WEIGHTS[: 3 if auxiliary.size else 1], _PENALTIES):
            inverse = np.linalg.inv(kernels[0] + weight * kernels[1] + _LEVEL + penalty * np.eye(len(rows)))
            dual = inverse @ (roots - means)
            errors = np.empty_like(dual)
            for own in members:
                errors[own] = np.linalg.solve(inverse[np.ix_(own, own)], dual[own])
            trials.append(cls(rows, centre, scale, width, weight, means, dual, errors))
        return min(trials, key=lambda head: (head.errors**2).sum())

    def __call__(self, images: np.ndarray, auxiliary: np.ndarray) -> np.ndarray:
        first, second = _kernels((np.hstack([images, auxiliary]) - self.centre) / self.scale, self.rows, self.width)
        return self._masses(self.means + (first + self.auxiliary_weight * second + _LEVEL) @ self.dual)

    def out_of_fold(self, parts: np.ndarray) -> np.ndarray:
        return self._masses(np.sqrt(np.column_stack([parts, parts.sum(axis=1)])) - self.errors)

    def _masses(self, roots: np.ndarray) -> np.ndarray:
        """A mean mass is the mean square of a root and its possible errors. The components then share the total."""
        errors = np.quantile(self.errors - self.errors.mean(axis=0), np.linspace(0.01, 0.99, 50), axis=0)
        means = ((roots[:, None] + errors).clip(0) ** 2).mean(axis=1) + 1e-12
        return means[:, :-1] / means[:, :-1].sum(axis=1, keepdims=True) * means[:, -1:]


def _kernels(new: np.ndarray, old: np.ndarray, width: int) -> list[np.ndarray]:
    """Of the images' features, and of the auxiliary ones."""
    found = []
    for a, b in zip(np.split(new, [width], 1), np.split(old, [width], 1), strict=True):
        squared = ((a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - 2 * a @ b.T) / max(a.shape[1], 1)
        found.append(np.exp(-_BEND * squared) / (2 * _BEND))
    return found
