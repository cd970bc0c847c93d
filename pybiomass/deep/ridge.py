"""Ridge regression on frozen features, for every penalty at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pybiomass.storage.networks import HeadFields

PENALTIES = np.geomspace(0.001, 10, 9)  # for features that are scaled so that their variances add up to about one
_ADDED_VARIANCE = 0.1  # times the median variance of the features
_LEAST_VARIANCE = 1e-12
_COLLINEAR = 1e-8  # a direction of the unpenalised columns is dropped if it is this small beside the largest


class Head(NamedTuple):
    """A linear model on a network's features and on unpenalised ("free") columns, such as an intercept.

    From `ridge_path`, both arrays and the predictions have one more axis in front, with an entry for each penalty.
    """

    slopes: np.ndarray  # (features, outputs)
    free_slopes: np.ndarray  # (free columns, outputs)

    def __call__(self, features: np.ndarray, free: np.ndarray) -> np.ndarray:
        """The (rows, outputs) predictions."""
        return features @ self.slopes + free @ self.free_slopes

    def at(self, index: int) -> Head:
        """The head for one of the `PENALTIES`, out of a whole path."""
        return Head(self.slopes[index], self.free_slopes[index])

    def to_fields(self) -> HeadFields:
        return {"slopes": self.slopes, "free_slopes": self.free_slopes}

    @classmethod
    def from_fields(cls, fields: HeadFields) -> Head:
        return cls(slopes=fields["slopes"], free_slopes=fields["free_slopes"])


def spread(features: np.ndarray) -> np.ndarray:
    """Each feature's SD, raised a little so that one that hardly varied in training cannot dominate later."""
    variance = features.var(axis=0, dtype=float)
    return np.sqrt(variance + _ADDED_VARIANCE * np.median(variance) + _LEAST_VARIANCE)


def ridge_path(
    features: np.ndarray,
    free: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None = None,
    layers: Sequence[int] = (),
) -> Head:
    """A head for each of the `PENALTIES`, by weighted least squares.

    `features` is (n, d), the unpenalised columns `free` are (n, f), `targets` is (n, k) and `weights` is (n,).
    `layers` gives the number of features from each depth of the network. Each depth then counts alike, so that the
    many late features do not drown the few early ones.

    The free columns are first regressed out of the features and the targets. Ridge regression on what is left gives
    the features' slopes, and the free slopes follow from those.
    """
    if weights is None:
        weights = np.ones(len(features))
    root_weights = np.sqrt(weights)[:, None]
    sizes = list(layers) or [features.shape[1]]
    scale = spread(features) * np.sqrt(len(sizes) * np.repeat(sizes, sizes))
    x = root_weights * features / scale
    y = root_weights * targets
    z = root_weights * free

    z_inverse = np.linalg.pinv(z, rcond=_COLLINEAR)
    x_on_z = z_inverse @ x
    y_on_z = z_inverse @ y
    slopes = _ridge_slopes(x - z @ x_on_z, y - z @ y_on_z)
    return Head(slopes=slopes / scale[:, None], free_slopes=y_on_z - x_on_z @ slopes)


def _ridge_slopes(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(x'x + λI)⁻¹x'y for each penalty λ, as (penalties, d, k).

    That equals x'(xx' + λI)⁻¹y. One eigendecomposition, of the smaller of x'x and xx', serves every penalty.
    """
    row_count, feature_count = x.shape
    if row_count < feature_count:
        eigenvalues, eigenvectors = np.linalg.eigh(x @ x.T)
        basis = x.T @ eigenvectors
        projected = eigenvectors.T @ y
    else:
        eigenvalues, eigenvectors = np.linalg.eigh(x.T @ x)
        basis = eigenvectors
        projected = eigenvectors.T @ (x.T @ y)
    penalised = eigenvalues[:, None] + PENALTIES[:, None, None]
    return basis @ (projected / penalised)
