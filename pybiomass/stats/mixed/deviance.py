"""The profiled deviance of a linear mixed model, and its gradient. The notation is that of `elimination.py`.

The deviance is a weighted sum of the logs of a Cholesky diagonal, so its derivative with respect to the penalised
cross-products is the same weighted sum of the inverse factor's rows. That "weighted inverse" is needed only where the
cross-products are not zero, and there it is found by going back down the tiers.
"""

from __future__ import annotations

import numpy as np

from pybiomass.stats.mixed.algebra import product
from pybiomass.stats.mixed.elimination import Eliminated, spread


def objective(state: Eliminated) -> np.ndarray:
    """The deviance, as (batch,). With a prior it is -2 × the log posterior, at the prior's σ."""
    prior = state.structure.prior
    if prior is None:
        return state.deviance
    penalty, _ = prior.penalty(state.theta)
    return state.log_det + _rss_in_variances(state) + penalty


def gradient(state: Eliminated, by_factor: list[np.ndarray]) -> np.ndarray:
    """Of the `objective`, as (batch, θ), from what `by_factors` gives."""
    by_theta = state.structure.free_entries(by_factor)
    if state.structure.prior is None:
        return by_theta
    _, penalty_gradient = state.structure.prior.penalty(state.theta)
    return by_theta + penalty_gradient


def by_factors(state: Eliminated) -> list[np.ndarray]:
    """The derivative with respect to each grouping's L, as (batch, k, k), with no prior's penalty."""
    structure = state.structure
    weights = np.ones(state.root.shape[:2])
    weights[:, structure.q : -1] = structure.reml
    weights[:, -1] = _rss_in_variances(state)
    weighted_rows = np.sqrt(weights)[..., None] * state.root_inverse
    by_penalised = weighted_rows.mT @ weighted_rows
    spread_inverse = spread(structure, state.factors, by_penalised).mT

    by_factor = _by_nested_factors(state, spread(structure, state.factors, spread_inverse))
    for place in structure.crossed:  # its L stands in Λ once for each level
        reduced_rows = structure.by_level(state.spread_reduced.mT, place)
        by_factor[place] = (reduced_rows @ structure.by_level(by_penalised, place).mT).sum(axis=1)
    return [2 * by_factor[place] for place in sorted(by_factor)]


def _rss_in_variances(state: Eliminated) -> np.ndarray:
    prior = state.structure.prior
    return np.full(len(state.rss), state.structure.df) if prior is None else state.rss / prior.sigma**2


def _by_nested_factors(state: Eliminated, inverse_ww: np.ndarray) -> dict[int, np.ndarray]:
    """Half the derivative with respect to each tier's L, by place. `inverse_ww` is W's part of the weighted inverse."""
    by_factor = {}
    inverse_aa = inverse_aw = np.empty(0)  # the parts of the tier above, and of those that it lies in
    for tier, own in zip(state.structure.tiers[::-1], state.tiers[::-1], strict=True):
        # Z'[A W] times the weighted inverse, and then times its own transpose.
        times_w = own.zw_times(inverse_ww)
        if tier.parents is None:
            square = times_w @ own.zw.mT
        else:
            inverse_aa = inverse_aa[:, tier.parents]
            inverse_aw = inverse_aw[:, tier.parents]
            times_w += product(own.za, inverse_aw)
            times_a = product(own.za, inverse_aa) + own.zw @ inverse_aw.mT
            square = times_w @ own.zw.mT + product(times_a, own.za.mT)

        # L acts through the covariance LL', on Z'V⁻¹Z and Z'V⁻¹[A W].
        unexplained = np.eye(own.gain.shape[-1]) - product(own.zz, own.gain)
        by_covariance = product(unexplained, own.zz - product(square, unexplained.mT)).sum(axis=1)
        by_factor[tier.place] = by_covariance @ state.factors[tier.place]
        if own is state.tiers[0]:
            break

        inverse_zz = own.gain + product(product(own.gain, square), own.gain)
        inverse_zw = -product(own.gain, times_w)
        if tier.parents is None:
            inverse_aa = inverse_zz
            inverse_aw = inverse_zw
        else:
            inverse_za = -product(own.gain, times_a)
            inverse_aa = np.block([[inverse_zz, inverse_za], [inverse_za.mT, inverse_aa]])
            inverse_aw = np.concatenate([inverse_zw, inverse_aw], axis=2)
    return by_factor
