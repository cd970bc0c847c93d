"""The profiled deviance of a linear mixed model, its gradient, and the effects that go with it.

The notation is that of Bates et al. (2015): a grouping's effects have the covariance σ²LL', and θ holds the free
entries of every L. The rows enter only through cross-products. The grouping with the most effects (the "main" one) is
eliminated level by level; W = [other groupings' columns, X, y] is then a small dense problem.

Every function takes a leading batch axis, so that starting points, finite differences and bootstrap replicates are
each one NumPy call.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pybiomass.stats.mixed.priors import Prior


class CrossProducts(NamedTuple):
    zz: np.ndarray  # (levels, k, k): Z'Z within each level of the main grouping
    zw: np.ndarray  # (batch or 1, levels, k, m)
    ww: np.ndarray  # (batch or 1, m, m)

    def take(self, batch: np.ndarray) -> CrossProducts:
        """Those of some problems of the batch. A single problem serves them all."""
        return self if len(self.ww) == 1 else CrossProducts(self.zz, self.zw[batch], self.ww[batch])


class Structure(NamedTuple):
    """The model's sizes, and where θ goes. Each list has an entry for each grouping, the main one first."""

    n: int
    p: int
    reml: bool
    levels: list[int]
    patterns: list[np.ndarray]  # (k, k) booleans: the free entries of L
    prior: Prior | None = None

    @property
    def q(self) -> int:
        """The number of effects outside the main grouping."""
        return sum(count * len(pattern) for count, pattern in zip(self.levels[1:], self.patterns[1:], strict=True))

    @property
    def df(self) -> int:
        return self.n - self.p if self.reml else self.n

    def factors(self, theta: np.ndarray) -> list[np.ndarray]:
        """Each grouping's L, as (batch, k, k)."""
        factors = []
        start = 0
        for pattern in self.patterns:
            stop = start + int(pattern.sum())
            factor = np.zeros((len(theta), *pattern.shape))
            factor[:, pattern] = theta[:, start:stop]
            factors.append(factor)
            start = stop
        return factors

    def blocks(self) -> list[np.ndarray]:
        """For each of the other groupings, the (levels, k) columns of W that its effects occupy."""
        blocks = []
        start = 0
        for count, pattern in zip(self.levels[1:], self.patterns[1:], strict=True):
            size = count * len(pattern)
            blocks.append(start + np.arange(size).reshape(count, -1))
            start += size
        return blocks


class Solution(NamedTuple):
    """The effects at given variances. Covariances are in units of σ². Call W's columns before y "dense"."""

    dense: np.ndarray  # (batch, q + p)
    dense_cov: np.ndarray  # (batch, q + p, q + p)
    main: np.ndarray  # (batch, levels, k)
    main_cov: np.ndarray  # (batch, levels, k, k), given the dense effects
    coupling: np.ndarray  # (batch, levels, k, q + p): how far the main effects fall as the dense ones rise
    rss: np.ndarray  # (batch,), penalised
    deviance: np.ndarray  # (batch,)


class _Eliminated(NamedTuple):
    gain: np.ndarray  # L (I + L'Z'ZL)⁻¹ L'
    gain_zw: np.ndarray
    reduced: np.ndarray  # W'V⁻¹W, V being the main grouping's covariance
    spread: np.ndarray  # the other groupings' L's on a diagonal, then ones
    root_inverse: np.ndarray  # of the Cholesky factor of the penalised, reduced cross-products
    log_det: np.ndarray
    rss: np.ndarray
    deviance: np.ndarray


def _eliminate(structure: Structure, cross: CrossProducts, factors: list[np.ndarray]) -> _Eliminated:
    main = factors[0][:, None]
    batch = len(main)
    size = cross.ww.shape[-1]
    q = structure.q

    # The main grouping, level by level.
    inverse, main_log_dets = _invert(main.mT @ cross.zz @ main + np.eye(main.shape[-1]))
    gain = main @ inverse @ main.mT
    gain_zw = gain @ cross.zw
    reduced = cross.ww - cross.zw.reshape(len(cross.zw), -1, size).mT @ gain_zw.reshape(batch, -1, size)

    # The other groupings and the fixed effects, in one Cholesky factor.
    spread = np.tile(np.eye(size), (batch, 1, 1))
    for block, factor in zip(structure.blocks(), factors[1:], strict=True):
        spread[:, block[:, :, None], block[:, None, :]] = factor[:, None]
    penalised = reduced
    if q:
        penalised = spread.mT @ reduced @ spread + np.diag(np.arange(size) < q)
    root = _cholesky(penalised)

    diagonal = np.diagonal(root, axis1=1, axis2=2)
    rss = diagonal[:, -1] ** 2
    integrated = q + structure.p if structure.reml else q  # REML integrates out the fixed effects too
    log_det = main_log_dets.sum(axis=1) + 2 * np.log(diagonal[:, :integrated]).sum(axis=1)
    deviance = log_det + structure.df * (1 + np.log(2 * np.pi * rss / structure.df))
    return _Eliminated(gain, gain_zw, reduced, spread, np.linalg.inv(root), log_det, rss, deviance)


def _invert(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Inverses and log-determinants of many tiny positive-definite matrices, by sweeping all of them at once.

    LAPACK spends far longer on calling than on computing at this size.
    """
    swept = np.moveaxis(matrices, (-2, -1), (0, 1)).copy()
    log_det = np.zeros(swept.shape[2:])
    for index in range(len(swept)):
        pivot = np.maximum(swept[index, index], 1.0)  # these matrices are I plus a square
        row = swept[index].copy()
        scaled = row / pivot
        swept -= row[:, None] * scaled
        swept[index] = scaled
        swept[:, index] = scaled
        swept[index, index] = -1 / pivot
        log_det += np.log(pivot)
    return np.ascontiguousarray(np.moveaxis(-swept, (0, 1), (-2, -1))), log_det


def _cholesky(matrices: np.ndarray) -> np.ndarray:
    """Cholesky factors. One that rounding has spoiled, at an absurd trial step, is NaN and so is never accepted."""
    try:
        return np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        if len(matrices) == 1:
            return np.full_like(matrices, np.nan)
        return np.concatenate([_cholesky(matrix[None]) for matrix in matrices])


def deviance_and_gradient(
    structure: Structure, cross: CrossProducts, theta: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """-2 × the log-likelihood, with β and σ profiled out, as (batch,); and its gradient, as (batch, θ).

    With a prior it is -2 × the log posterior, at the prior's σ.
    """
    factors = structure.factors(theta)
    state = _eliminate(structure, cross, factors)
    prior = structure.prior
    rss_in_variances = np.full(len(theta), structure.df) if prior is None else state.rss / prior.sigma**2

    # The deviance is a weighted sum of the logs of the Cholesky diagonal, so its derivative with respect to the
    # penalised cross-products is the same weighted sum of the inverse factor's rows.
    weights = np.ones(state.root_inverse.shape[:2])
    weights[:, structure.q : -1] = structure.reml
    weights[:, -1] = rss_in_variances
    by_penalised = state.root_inverse.mT @ (weights[..., None] * state.root_inverse)
    by_reduced = state.spread @ by_penalised @ state.spread.mT if structure.q else by_penalised

    # The main grouping's L acts through its covariance LL', on Z'V⁻¹Z and Z'V⁻¹W.
    zvw = cross.zw - cross.zz @ state.gain_zw
    zvz = cross.zz - cross.zz @ state.gain @ cross.zz
    weighted_zvw = (zvw.reshape(len(theta), -1, zvw.shape[-1]) @ by_reduced).reshape(zvw.shape)
    by_covariance = (zvz - weighted_zvw @ zvw.mT).sum(axis=1)
    by_factor = [by_covariance @ factors[0]]

    # Each other grouping's L stands in `spread` once for each of its levels.
    if structure.q:
        by_spread = state.reduced @ state.spread @ by_penalised
        by_factor += [by_spread[:, block[:, :, None], block[:, None, :]].sum(axis=1) for block in structure.blocks()]

    by_grouping = [2 * part[:, pattern] for part, pattern in zip(by_factor, structure.patterns, strict=True)]
    gradient = np.concatenate(by_grouping, axis=1)
    if prior is None:
        return state.deviance, gradient
    penalty, penalty_gradient = prior.penalty(theta)
    return state.log_det + rss_in_variances + penalty, gradient + penalty_gradient


def solve(structure: Structure, cross: CrossProducts, factors: list[np.ndarray]) -> Solution:
    """Generalised least squares for β, and the conditional modes of the random effects."""
    state = _eliminate(structure, cross, factors)
    half = state.spread[:, :-1, :-1] @ state.root_inverse[:, :-1, :-1].mT
    dense_cov = half @ half.mT
    dense = (dense_cov @ state.reduced[:, :-1, -1:])[..., 0]
    coupling = state.gain_zw[..., :-1]
    main = state.gain_zw[..., -1] - (coupling @ dense[:, None, :, None])[..., 0]
    return Solution(dense, dense_cov, main, state.gain, coupling, state.rss, state.deviance)
