"""A mixed model's equations, factored at given variances.

The notation is that of Bates et al. (2015): a grouping's effects have the covariance σ²LL', and θ holds the free
entries of every L. The rows enter only through cross-products. The nested groupings are eliminated tier by tier, each
level on its own; W = [crossed groupings' columns, X, y] is then a dense problem.

Every array has a leading batch axis, so that starting points, finite differences and bootstrap replicates are each one
NumPy call.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pybiomass.stats.mixed.algebra import cholesky, invert_lower, invert_tiny, product, sparse_products
from pybiomass.stats.mixed.structure import CrossProducts, Structure

_CELLS = 200_000  # of cross-products in one batch, which then stays in the processor's cache


class EliminatedTier(NamedTuple):
    """Each array is (batch or 1, levels, k, ...), and is what the tiers below have left of the cross-products.

    Z is a level's own columns, and A those of the levels that it lies in.
    """

    zz: np.ndarray
    za: np.ndarray
    zw: np.ndarray
    sparse_zw: list[Any] | None
    gain: np.ndarray  # L (I + L'Z'ZL)⁻¹ L'
    gain_za: np.ndarray
    gain_zw: np.ndarray

    def zw_times(self, matrix: np.ndarray) -> np.ndarray:
        """Z'W times a (batch, m, columns) matrix."""
        if self.sparse_zw is None:
            products = stacked_levels(self.zw) @ matrix
        else:
            products = sparse_products(self.sparse_zw, matrix)
        return products.reshape(*self.gain.shape[:3], -1)

    def wz_times(self, by_level: np.ndarray) -> np.ndarray:
        """W'Z times a (batch, levels, k, columns) array, summed over the levels."""
        if self.sparse_zw is None:
            return stacked_levels(self.zw).mT @ stacked_levels(by_level)
        return sparse_products([zw.T for zw in self.sparse_zw], stacked_levels(by_level))


@dataclass(frozen=True, eq=False)
class Eliminated:
    """Λ has the L of each crossed level on its diagonal, and then ones."""

    structure: Structure
    factors: list[np.ndarray]
    tiers: list[EliminatedTier]
    reduced: np.ndarray  # W'V⁻¹W, V being the covariance from the nested groupings
    spread_reduced: np.ndarray  # Λ'W'V⁻¹W
    root: np.ndarray  # the Cholesky factor of Λ'W'V⁻¹WΛ, with ones added for the crossed effects
    log_det: np.ndarray

    @classmethod
    def of(cls, structure: Structure, cross: CrossProducts, factors: list[np.ndarray]) -> Eliminated:
        tiers, reduced, log_det = _eliminate_tiers(structure, cross, factors)
        transposed = [factor.mT for factor in factors]
        spread_reduced = spread(structure, transposed, reduced)
        penalised = spread(structure, transposed, spread_reduced.mT)
        q = structure.q
        penalised[:, np.arange(q), np.arange(q)] += 1
        root = cholesky(penalised)

        integrated = q + structure.p if structure.reml else q  # REML integrates out the fixed effects too
        log_det += 2 * np.log(np.diagonal(root, axis1=1, axis2=2)[:, :integrated]).sum(axis=1)
        return cls(structure, factors, tiers, reduced, spread_reduced, root, log_det)

    @property
    def rss(self) -> np.ndarray:
        """The penalised residual sum of squares."""
        return self.root[:, -1, -1] ** 2

    @property
    def deviance(self) -> np.ndarray:
        """-2 × the log-likelihood, with β and σ profiled out."""
        df = self.structure.df
        return self.log_det + df * (1 + np.log(2 * np.pi * self.rss / df))

    @cached_property
    def theta(self) -> np.ndarray:
        return self.structure.free_entries(self.factors)

    @cached_property
    def root_inverse(self) -> np.ndarray:
        return invert_lower(self.root)


def in_batches(
    evaluate: Callable[[Eliminated], tuple[np.ndarray, ...]],
    structure: Structure,
    cross: CrossProducts,
    problems: np.ndarray,
    theta: np.ndarray,
) -> list[np.ndarray]:
    """What `evaluate` gives for each of `problems` at its row of `theta`, in bounded memory."""
    at_once = max(_CELLS // cross.cells, 1)
    results = []
    with np.errstate(all="ignore"):
        for start in range(0, len(theta), at_once):
            some = slice(start, start + at_once)
            factors = structure.factors(theta[some])
            results.append(evaluate(Eliminated.of(structure, cross.take(problems[some]), factors)))
    return [np.concatenate(parts) for parts in zip(*results, strict=True)]


def spread(structure: Structure, factors: list[np.ndarray], matrix: np.ndarray) -> np.ndarray:
    """Λ times a (batch, rows, columns) matrix; or Λ', if the `factors` are transposed."""
    if not structure.crossed:
        return matrix
    result = np.empty(matrix.shape)
    result[:, structure.q :] = matrix[:, structure.q :]
    for place, rows in structure.crossed.items():
        result[:, rows] = stacked_levels(product(factors[place][:, None], structure.by_level(matrix, place)))
    return result


def stacked_levels(values: np.ndarray) -> np.ndarray:
    """From (batch, levels, k, columns) to (batch, levels × k, columns)."""
    batch, levels, k, columns = values.shape
    return values.reshape(batch, levels * k, columns)


def _eliminate_tiers(
    structure: Structure, cross: CrossProducts, factors: list[np.ndarray]
) -> tuple[list[EliminatedTier], np.ndarray, np.ndarray]:
    """The tiers, W'V⁻¹W, and the log-determinant of V."""
    zz, zw, reduced, sparse_zw = cross
    zz = zz[None]
    tiers = []
    log_det = np.zeros(len(factors[0]))
    for tier in structure.tiers:
        factor = factors[tier.place][:, None]
        k = factor.shape[-1]
        own_zz = zz[:, :, :k, :k]
        za = zz[:, :, :k, k:]
        own_zw = zw[:, :, :k]
        inverse, log_dets = invert_tiny(product(product(factor.mT, own_zz), factor) + np.eye(k))
        gain = product(product(factor, inverse), factor.mT)
        eliminated = EliminatedTier(own_zz, za, own_zw, sparse_zw, gain, product(gain, za), product(gain, own_zw))
        tiers.append(eliminated)
        log_det += log_dets.sum(axis=1)

        reduced = reduced - eliminated.wz_times(eliminated.gain_zw)
        if tier.parents is not None:
            zz = tier.sum_by_parent(zz[:, :, k:, k:] - product(za.mT, eliminated.gain_za))
            zw = tier.sum_by_parent(zw[:, :, k:] - product(za.mT, eliminated.gain_zw))
            sparse_zw = None
    return tiers, reduced, log_det
