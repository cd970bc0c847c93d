"""Ridge regression on frozen features, for every penalty at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pybiomass.storage.networks import HeadFields

PENALTIES = np.geomspace(0.001, 10, 9)  # on a kernel whose diagonal averages one


class Head(NamedTuple):
    """`features @ slopes + free @ free_slopes`. Both may have a first axis of penalties."""

    slopes: np.ndarray
    free_slopes: np.ndarray

    def __call__(self, features: np.ndarray, free: np.ndarray) -> np.ndarray:
        return features @ self.slopes + free @ self.free_slopes

    def to_fields(self) -> HeadFields:
        return {"slopes": self.slopes, "free_slopes": self.free_slopes}

    @classmethod
    def from_fields(cls, fields: HeadFields) -> Head:
        return cls(fields["slopes"], fields["free_slopes"])

    def at(self, index: int) -> Head:
        return Head(self.slopes[index], self.free_slopes[index])


def spread(features: np.ndarray) -> np.ndarray:
    """Each feature's SD, raised a little so that one that hardly varied in training cannot dominate later."""
    variance = features.var(axis=0, dtype=float)
    return np.sqrt(variance + 0.1 * np.median(variance) + 1e-12)


def ridge_path(features: np.ndarray, free: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None) -> Head:
    """A head for each of `PENALTIES`, from (n, d) `features`, (n, f) unpenalised columns and (n, k) `targets`."""
    root = np.ones((len(features), 1)) if weights is None else np.sqrt(weights)[:, None]
    scale = spread(features) * np.sqrt(features.shape[1])
    x, z, y = root * features / scale, root * free, root * targets
    inverse = np.linalg.pinv(z, rcond=1e-8)
    x_on_z, y_on_z = inverse @ x, inverse @ y
    x, y = x - z @ x_on_z, y - z @ y_on_z
    wide = len(x) < x.shape[1]
    values, vectors = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    basis, projected = (x.T @ vectors, vectors.T @ y) if wide else (vectors, vectors.T @ (x.T @ y))
    slopes = basis @ (projected / (values[:, None] + PENALTIES[:, None, None]))
    return Head(slopes / scale[:, None], y_on_z - x_on_z @ slopes)
