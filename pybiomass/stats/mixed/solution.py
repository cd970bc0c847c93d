"""A mixed model's effects at given variances, and the errors of those effects.

Covariances are in units of σ². The crossed and the fixed effects together are called "dense".
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from pybiomass.stats.design import Groups, Matrices
from pybiomass.stats.mixed.algebra import invert_lower
from pybiomass.stats.mixed.dense_covariances import DenseCovariances
from pybiomass.stats.mixed.elimination import Eliminated, spread, stacked_levels
from pybiomass.stats.mixed.structure import CrossProducts, Structure

_CELLS = 250_000  # of work space for one block of rows


class TierErrors(NamedTuple):
    """Each array is (levels, k, ...)."""

    covariance: np.ndarray  # given the dense effects and those of the tiers above
    by_above: np.ndarray  # how far a level's effects fall as those of the levels that it lies in rise
    by_dense: np.ndarray  # and as the dense ones rise


class _Combination(NamedTuple):
    """For each row, a combination of the effects of one level and of those that it lies in."""

    codes: np.ndarray
    weights: np.ndarray


def dense_effects(state: Eliminated) -> np.ndarray:
    """The (batch, q + p) dense effects."""
    unspread = -state.root_inverse[:, -1, :-1] * state.root[:, -1, -1:]
    return spread(state.structure, state.factors, unspread[..., None])[..., 0]


def fixed_covariances(state: Eliminated) -> np.ndarray:
    """The (batch, p, p) covariances of β."""
    fixed = slice(state.structure.q, -1)
    inverse = invert_lower(state.root[:, fixed, fixed])
    return inverse.mT @ inverse


def residual_weights(dense: np.ndarray) -> np.ndarray:
    """The (batch, m) combination of W's columns that is y less the dense effects."""
    return np.append(-dense, np.ones((len(dense), 1)), axis=1)


def nested_effects(state: Eliminated, residual: np.ndarray) -> list[np.ndarray]:
    """For each tier, (batch, levels, K): each level's effects, and then those of the levels that it lies in."""
    by_tier: list[np.ndarray] = []
    for tier, own in zip(state.structure.tiers[::-1], state.tiers[::-1], strict=True):
        effects = np.matvec(own.gain, own.zw_times(residual[..., None])[..., 0])
        if tier.parents is not None:
            above = by_tier[0][:, tier.parents]
            effects = np.concatenate([effects - np.matvec(own.gain_za, above), above], axis=2)
        by_tier.insert(0, effects)
    return by_tier


@dataclass(frozen=True, eq=False)
class Solution:
    """Generalised least squares for β, and the conditional modes of the random effects, for a single problem.

    The rows that its methods take are in the solver's coordinates. An unseen level has no effect, and no error.
    """

    structure: Structure
    fixed: np.ndarray  # (p,)
    effects: list[np.ndarray]  # (levels, k) for each grouping
    # The dense effects' errors, as multiples of independent ones. The first q of those leave β as it is.
    dense_root: np.ndarray
    tier_errors: list[TierErrors]
    rss: float  # penalised
    deviance: float

    @classmethod
    def of(cls, structure: Structure, cross: CrossProducts, factors: list[np.ndarray]) -> Solution:
        state = Eliminated.of(structure, cross, factors)
        dense = dense_effects(state)
        effects = {place: structure.by_level(dense, place)[0] for place in structure.crossed}
        for tier, with_above in zip(structure.tiers, nested_effects(state, residual_weights(dense)), strict=True):
            effects[tier.place] = with_above[0, :, : len(structure.patterns[tier.place])]
        return cls(
            structure=structure,
            fixed=dense[0, structure.q :],
            effects=[effects[place] for place in sorted(effects)],
            dense_root=spread(structure, factors, state.root_inverse[:, :-1, :-1].mT)[0],
            tier_errors=[TierErrors(own.gain[0], own.gain_za[0], own.gain_zw[0, ..., :-1]) for own in state.tiers],
            rss=float(state.rss[0]),
            deviance=float(state.deviance[0]),
        )

    @cached_property
    def fixed_covariance(self) -> np.ndarray:
        root = self.dense_root[self.structure.q :]
        return root @ root.T

    def values(self, rows: Matrices) -> np.ndarray:
        """Xβ + Zu."""
        values = rows.x @ self.fixed
        for groups, effects in zip(rows.groups, self.effects, strict=True):
            z, codes = _known(groups, len(effects))
            values += np.einsum("nk,nk->n", z, effects[codes])
        return values

    def variances(self, rows: Matrices) -> np.ndarray:
        """The variance of the error in `values`."""
        widest = max(len(pattern) for pattern in self.structure.patterns)
        at_once = max(_CELLS // (widest * max(widest, self.structure.p)), 1)
        variances = np.empty(len(rows.x))
        for start in range(0, len(variances), at_once):
            block = slice(start, start + at_once)
            some = rows.take(block)
            variances[block] = self._dense_variances(some) + self._nested_variances(some)
        return variances

    def effect_covariances(self) -> list[np.ndarray]:
        """For each grouping, the (levels, k, k) covariances of its effects, were β known."""
        given_beta = [loadings[..., : self.structure.q] for loadings in self._loadings]
        covariances = [loadings @ loadings.mT for loadings in given_beta]
        joint = np.empty(0)  # of a level's effects and those of the levels that it lies in, given the dense ones
        for tier, errors in zip(self.structure.tiers[::-1], self.tier_errors[::-1], strict=True):
            if tier.parents is None:
                own = joint = errors.covariance
            else:
                above = joint[tier.parents]
                with_above = -errors.by_above @ above
                own = errors.covariance - with_above @ errors.by_above.mT
                joint = np.block([[own, with_above], [with_above.mT, above]])
            covariances[tier.place] += own
        return covariances

    @cached_property
    def _loadings(self) -> list[np.ndarray]:
        """For each grouping, (levels, k, q + p): what its effects take from each column of `dense_root`."""
        structure = self.structure
        loadings = {place: structure.by_level(self.dense_root[None], place)[0] for place in structure.crossed}
        above = np.empty(0)
        for tier, errors in zip(structure.tiers[::-1], self.tier_errors[::-1], strict=True):
            own = (stacked_levels(errors.by_dense[None]) @ -self.dense_root).reshape(errors.by_dense.shape)
            if tier.parents is None:
                above = own
            else:
                own -= errors.by_above @ above[tier.parents]
                above = np.concatenate([own, above[tier.parents]], axis=1)
            loadings[tier.place] = own
        return [loadings[place] for place in sorted(loadings)]

    def _dense_variances(self, rows: Matrices) -> np.ndarray:
        """The part that comes from the errors of the dense effects. Its time does not grow with their number."""
        variances = ((rows.x @ self.fixed_covariance) * rows.x).sum(axis=1)
        known = {place: _known(groups, self.structure.levels[place]) for place, groups in enumerate(rows.groups)}
        known = {place: (z, codes) for place, (z, codes) in known.items() if z.any()}
        for place, (z, codes) in known.items():
            variances += _bilinear(z, self._dense_covariances.within_level[place][codes], z)
            variances += 2 * _bilinear(z, self._dense_covariances.with_fixed[place][codes], rows.x)
        for first, second in combinations(known, 2):
            first_z, first_codes = known[first]
            second_z, second_codes = known[second]
            between = self._dense_covariances.between(first, first_codes, second, second_codes)
            variances += 2 * _bilinear(first_z, between, second_z)
        return variances.clip(min=0)

    @cached_property
    def _dense_covariances(self) -> DenseCovariances:
        return DenseCovariances(self._loadings, self.dense_root[self.structure.q :], set(self.structure.crossed))

    def _nested_variances(self, rows: Matrices) -> np.ndarray:
        """The rest. A new row's levels need not lie in each other, so each is followed up the tiers on its own."""
        variances = np.zeros(len(rows.x))
        followed: list[_Combination] = []
        for tier, errors in zip(self.structure.tiers, self.tier_errors, strict=True):
            levels, k, above = errors.by_above.shape
            z, codes = _known(rows.groups[tier.place], levels)
            followed.append(_Combination(codes, np.hstack([z, np.zeros((len(z), above))])))
            for first, second in product(followed, repeat=2):
                covariance = errors.covariance[first.codes]
                shared = _bilinear(first.weights[:, :k], covariance, second.weights[:, :k])
                variances += shared * (first.codes == second.codes)
            if tier.parents is not None:
                followed = [_moved_up(each, tier.parents, errors.by_above) for each in followed]
        return variances


def _bilinear(left: np.ndarray, matrices: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Each row of `left` times its own matrix times its row of `right`."""
    return np.einsum("nk,nkj,nj->n", left, matrices, right)


def _moved_up(combination: _Combination, parents: np.ndarray, by_above: np.ndarray) -> _Combination:
    codes, weights = combination
    k = by_above.shape[1]
    return _Combination(parents[codes], weights[:, k:] - np.einsum("nk,nka->na", weights[:, :k], by_above[codes]))


def _known(groups: Groups, levels: int) -> tuple[np.ndarray, np.ndarray]:
    """Z and the codes, with a row of an unseen level made into a row of zeros in the first."""
    seen = groups.codes < levels
    if seen.all():
        return groups.z, groups.codes
    return np.where(seen[:, None], groups.z, 0.0), np.where(seen, groups.codes, 0)
