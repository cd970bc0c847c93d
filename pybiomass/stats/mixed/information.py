"""An estimate of the deviance's Hessian that needs no further factoring: Gilmour et al.'s (1995) average information.

Each entry of θ has a "working response" v = ∂V/∂θ Py, and the average information is v'Pv / σ². It is near the truth
where the groupings have many levels. The notation is that of `elimination.py`.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from pybiomass.stats.mixed.algebra import product
from pybiomass.stats.mixed.elimination import Eliminated, spread, stacked_levels
from pybiomass.stats.mixed.solution import dense_effects, nested_effects, residual_weights


def approximate_hessian(state: Eliminated, by_factor: list[np.ndarray]) -> np.ndarray:
    """(batch, θ, θ), given the derivative with respect to each L. No L may be exactly singular."""
    hessian = _average_information(state) + _from_squaring(state, by_factor)
    prior = state.structure.prior
    if prior is None:
        return hessian
    return hessian + prior.curvature(state.theta)[..., None] * np.eye(hessian.shape[1])


def _from_squaring(state: Eliminated, by_factor: list[np.ndarray]) -> np.ndarray:
    """The part that comes from LL' being quadratic in θ. It is all of the curvature where a variance is zero."""
    batch, size = state.theta.shape
    hessian = np.zeros((batch, size, size))
    for place, (own, rows, columns) in enumerate(_entries(state)):
        twice_by_covariance = by_factor[place] @ np.linalg.pinv(state.factors[place])
        hessian[:, own, own] = twice_by_covariance[:, rows[:, None], rows] * (columns[:, None] == columns)
    return (hessian + hessian.mT) / 2


def _entries(state: Eliminated) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """For each grouping, its part of θ, and the rows and columns of L that those entries stand in."""
    start = 0
    for pattern in state.structure.patterns:
        rows, columns = np.nonzero(pattern)
        yield slice(start, start + len(rows)), rows, columns
        start += len(rows)


def _average_information(state: Eliminated) -> np.ndarray:
    """The working responses are taken through the elimination, as further columns of W would be."""
    structure = state.structure
    working = _working_effects(state)
    batch, size = state.theta.shape
    vv = np.zeros((batch, size, size))
    wv = np.zeros((batch, state.root.shape[1], size))
    zv = np.zeros((*state.tiers[0].gain.shape[:3], size))
    av = np.zeros((*zv.shape[:2], state.tiers[0].za.shape[-1], size))
    for tier, own, above in zip_longest(structure.tiers, state.tiers, state.tiers[1:]):
        effects = working[tier.place]
        vv += stacked_levels(zv).mT @ stacked_levels(effects)
        zv = zv + product(own.zz, effects)
        unexplained = effects - product(own.gain, zv)
        vv += stacked_levels(unexplained).mT @ stacked_levels(zv)
        wv += own.wz_times(unexplained)
        if above is not None:
            zv, av = np.split(tier.sum_by_parent(av + product(own.za.mT, unexplained)), [above.gain.shape[2]], axis=2)

    effects = np.zeros(wv.shape)
    for place, rows in structure.crossed.items():
        effects[:, rows] = stacked_levels(working[place])
    vv += wv.mT @ effects
    wv += state.reduced @ effects
    vv += effects.mT @ wv
    explained = state.root_inverse @ spread(structure, [factor.mT for factor in state.factors], wv)
    if structure.prior is not None:
        return (vv - explained[:, :-1].mT @ explained[:, :-1]) / structure.prior.sigma**2
    # Taking off what y explains too allows for σ being profiled out.
    return (vv - explained.mT @ explained) * (structure.df / state.rss)[:, None, None]


def _working_effects(state: Eliminated) -> list[np.ndarray]:
    """For each grouping, the (batch, levels, k, θ) effects that Z turns into the working responses."""
    scores = _scores(state)
    working = []
    for place, (own, rows, columns) in enumerate(_entries(state)):
        factor = state.factors[place]
        score = scores[place]
        effects = np.zeros((*score.shape, state.theta.shape[1]))
        effects[..., own] = factor[:, None, :, columns] * score[:, :, None, rows]
        effects[:, :, rows, np.arange(own.start, own.stop)] += (score @ factor)[..., columns]
        working.append(effects)
    return working


def _scores(state: Eliminated) -> dict[int, np.ndarray]:
    """Z'Py for each grouping, as (batch, levels, k)."""
    structure = state.structure
    residual = residual_weights(dense_effects(state))
    of_dense = np.matvec(state.reduced, residual)
    scores = {place: structure.by_level(of_dense, place) for place in structure.crossed}
    for tier, own, effects in zip(structure.tiers, state.tiers, nested_effects(state, residual), strict=True):
        fitted = np.einsum("...kj,...j->...k", np.concatenate([own.zz, own.za], axis=3), effects)
        scores[tier.place] = own.zw_times(residual[..., None])[..., 0] - fitted
    return scores
