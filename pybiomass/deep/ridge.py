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


class Ridge(NamedTuple):
    """A weighted ridge regression, solved as far as it can be without its targets.

    The free columns z are first regressed out of the features x and the targets y. Ridge regression on what is left
    gives the features' slopes, and the free slopes follow from those.
    """

    root_weights: np.ndarray  # (n, 1)
    scale: np.ndarray  # of each feature
    z_inverse: np.ndarray
    x_on_z: np.ndarray
    # The slopes (x'x + λI)⁻¹x'y are `basis` times `projection` times y, with each row over its eigenvalue plus λ.
    projection: np.ndarray
    eigenvalues: np.ndarray
    basis: np.ndarray

    @classmethod
    def of(
        cls, features: np.ndarray, free: np.ndarray, weights: np.ndarray | None = None, layers: Sequence[int] = ()
    ) -> Ridge:
        """`features` is (n, d), the unpenalised columns `free` are (n, f), and `weights` is (n,).

        `layers` gives the number of features from each depth of the network. Each depth then counts alike, so that the
        many late features do not drown the few early ones.
        """
        root_weights = np.sqrt(np.ones(len(features)) if weights is None else weights)[:, None]
        sizes = list(layers) or [features.shape[1]]
        scale = spread(features) * np.sqrt(len(sizes) * np.repeat(sizes, sizes))
        x = root_weights * features / scale
        z = root_weights * free
        z_inverse = np.linalg.pinv(z, rcond=_COLLINEAR)
        x_on_z = z_inverse @ x
        x -= z @ x_on_z

        # One eigendecomposition, of the smaller of x'x and xx', serves every penalty.
        row_count, feature_count = x.shape
        if row_count < feature_count:
            eigenvalues, eigenvectors = np.linalg.eigh(x @ x.T)
            projection = eigenvectors.T - eigenvectors.T @ z @ z_inverse
            basis = x.T @ eigenvectors
        else:
            eigenvalues, basis = np.linalg.eigh(x.T @ x)
            projection = (x @ basis).T
        return cls(root_weights, scale, z_inverse, x_on_z, projection, eigenvalues, basis)

    def heads(self, targets: np.ndarray) -> Head:
        """A head for each of the `PENALTIES`. `targets` is (n, k), or has one such array for each penalty."""
        y = self.root_weights * targets
        penalised = self.eigenvalues[:, None] + PENALTIES[:, None, None]
        slopes = self.basis @ (self.projection @ y / penalised)
        return Head(slopes=slopes / self.scale[:, None], free_slopes=self.z_inverse @ y - self.x_on_z @ slopes)


def ridge_path(
    features: np.ndarray,
    free: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None = None,
    layers: Sequence[int] = (),
) -> Head:
    """The heads of a `Ridge` for one set of targets."""
    return Ridge.of(features, free, weights, layers).heads(targets)
