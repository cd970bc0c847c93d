"""How the residual variance changes from row to row: with the group, and with the fitted value.

    variance = exp(level + group + trend · m) + log(1 + (noise / exp(m))²)

for a row whose fitted log mass is m. The first part is how much animals differ. The second is a balance's error of
`noise`, which is the same for every mass, and so matters to the lightest alone. Where the response is not known to be a
log mass, there is only a level and the groups.

The parameters are the mode of their posterior, given the squared residuals. Each group's factor has a scaled inverse-χ²
prior, whose spread is learnt from all the groups.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pybiomass.stats.censoring import BelowLimit

# The priors' means and SDs.
LEVEL_PRIOR = (np.log(0.35**2), 1.5)
TREND_PRIOR = (-0.1, 0.3)  # large animals are measured and weighed more exactly
NOISE_PRIOR = (np.log(0.1**2), 3.0)  # of the log of (noise / mass)², for the lightest tenth
_VAGUE_SD = 10.0

GROUP_SPREAD = 0.5  # the SD of the groups' log variances, before they are seen,
GROUP_SPREAD_DF = 3  # and how many groups that guess is worth

_LIGHTEST = 0.1
_MOST_STEPS = 200
_SETTLED = 1e-5


class Residuals(NamedTuple):
    """Each array has an entry for each fitted row."""

    values: np.ndarray  # for a censored row, that of its limit
    censored: np.ndarray
    informative: np.ndarray  # the share of a row's variance that its value shows, which is less than 1 in a batch
    leverage: np.ndarray
    fitted: np.ndarray
    codes: np.ndarray  # the row's group


class MassRange(NamedTuple):
    """Landmarks among the fitted log masses. Beyond the `lowest` and `highest`, the variance changes no further."""

    lowest: float
    light: float
    middle: float
    highest: float

    @classmethod
    def of(cls, fitted: np.ndarray) -> MassRange:
        return cls(fitted.min(), float(np.quantile(fitted, _LIGHTEST)), fitted.mean(), fitted.max())


class RowScatter(NamedTuple):
    """The variance of some rows, and how its log changes with the parameters."""

    variance: np.ndarray
    by_common: np.ndarray  # (rows, common parameters)
    by_group: np.ndarray  # with the row's own group


@dataclass(frozen=True, eq=False)
class VarianceFunction:
    """Arrays by group have one more entry, for a group that was never seen."""

    masses: MassRange | None  # None if the variance does not go by the fitted value
    prior_mean: np.ndarray  # of the common parameters
    prior_precision: np.ndarray
    common: np.ndarray  # the level; and with `masses`, the trend and the noise
    groups: np.ndarray  # each one's log factor
    spread: float  # the SD of those

    # The posterior's shape about its mode.
    common_covariance: np.ndarray
    group_variance: np.ndarray  # given the common parameters
    coupling: np.ndarray  # (groups, common parameters): how far a group's log factor falls as they rise

    @classmethod
    def for_log_masses(cls, fitted: np.ndarray, group_count: int) -> VarianceFunction:
        """The prior, from which `fitted_to` starts."""
        means, sds = np.array([LEVEL_PRIOR, TREND_PRIOR, NOISE_PRIOR]).T
        return cls._prior(MassRange.of(fitted), means, sds, group_count)

    @classmethod
    def for_any_response(cls, variance: float, group_count: int) -> VarianceFunction:
        """The prior for a response of any scale, whose common `variance` is roughly known."""
        return cls._prior(None, np.log([variance]), np.array([_VAGUE_SD]), group_count)

    @classmethod
    def _prior(cls, masses: MassRange | None, means: np.ndarray, sds: np.ndarray, group_count: int) -> VarianceFunction:
        return cls(
            masses=masses,
            prior_mean=means,
            prior_precision=1 / sds**2,
            common=means,
            groups=np.zeros(group_count + 1),
            spread=GROUP_SPREAD,
            common_covariance=np.diag(sds**2),
            group_variance=np.full(group_count + 1, GROUP_SPREAD**2),
            coupling=np.zeros((group_count + 1, len(means))),
        )

    def at(self, fitted: np.ndarray, codes: np.ndarray) -> RowScatter:
        among_animals = np.exp(self.common[0] + self.groups[codes])
        if self.masses is None:
            return RowScatter(among_animals, np.ones((len(codes), 1)), np.ones(len(codes)))

        _, trend, noise = self.common
        log_mass = fitted.clip(self.masses.lowest, self.masses.highest)
        above_middle = log_mass - self.masses.middle
        among_animals = among_animals * np.exp(trend * above_middle)
        relative_noise = np.exp(noise - 2 * (log_mass - self.masses.light))
        variance = among_animals + np.log1p(relative_noise)

        share = among_animals / variance
        by_noise = relative_noise / (1 + relative_noise) / variance
        return RowScatter(variance, np.column_stack([share, share * above_middle, by_noise]), share)

    def df(self, rows: RowScatter, codes: np.ndarray) -> np.ndarray:
        """The degrees of freedom of a χ² estimate that is as uncertain as each row's variance."""
        by_common = rows.by_common - rows.by_group[:, None] * self.coupling[codes]
        of_common = np.einsum("nk,nk->n", by_common @ self.common_covariance, by_common)
        return 2 / (of_common + rows.by_group**2 * self.group_variance[codes])

    @property
    def effective_parameters(self) -> float:
        """How many parameters the data have fixed, as against the priors."""
        of_common = len(self.common) - self.prior_precision @ np.diag(self.common_covariance)
        return float(of_common + self._group_shares().sum())

    def fitted_to(self, residuals: Residuals) -> VarianceFunction:
        """The mode, by Fisher's scoring from here."""
        current = self if self.masses is None else replace(self, masses=MassRange.of(residuals.fitted))
        for _ in range(_MOST_STEPS):
            before = current
            current = before._scored(residuals)._with_new_spread()
            moved = np.concatenate([current.common - before.common, current.groups - before.groups])
            if np.abs(moved).max() < _SETTLED:
                break
        return current

    def _scored(self, residuals: Residuals) -> VarianceFunction:
        """One step. The groups are eliminated one by one, so there may be thousands."""
        rows = self.at(residuals.fitted, residuals.codes)
        score, information = _by_log_variance(residuals, rows.variance)

        def by_group(values: np.ndarray) -> np.ndarray:
            return np.bincount(residuals.codes, values * rows.by_group, len(self.groups))

        prior_information = 1 / self.spread**2
        group_score = by_group(score) + prior_information * np.expm1(-self.groups)
        group_information = by_group(information * rows.by_group) + prior_information * (1 + np.exp(-self.groups)) / 2
        shared = np.column_stack([by_group(information * column) for column in rows.by_common.T])
        coupling = shared / group_information[:, None]

        common_score = score @ rows.by_common - self.prior_precision * (self.common - self.prior_mean)
        common_information = (rows.by_common.T * information) @ rows.by_common + np.diag(self.prior_precision)
        if self.masses is not None:
            # Where the weights call for less noise, the likelihood is curved in its log by as much as it slopes.
            common_information[-1, -1] += max(-score @ rows.by_common[:, -1], 0)
        covariance = np.linalg.inv(common_information - shared.T @ coupling)
        common_step = covariance @ (common_score - group_score @ coupling)
        common_step /= max(np.abs(common_step).max(), 1)
        groups = self.groups + (group_score / group_information - coupling @ common_step).clip(-1, 1)

        group_variance = 1 / group_information
        groups[-1] = np.log(np.exp(groups[:-1]).mean())
        group_variance[-1] = self.spread**2
        return replace(
            self,
            common=self.common + common_step,
            groups=groups,
            common_covariance=covariance,
            group_variance=group_variance,
            coupling=coupling,
        )

    def _group_shares(self) -> np.ndarray:
        """How far each group's factor rests on its own rows, from 0 to 1."""
        coupling = self.coupling[:-1]
        variance = self.group_variance[:-1] + np.einsum("gk,gk->g", coupling @ self.common_covariance, coupling)
        return (1 - variance / self.spread**2).clip(0)

    def _with_new_spread(self) -> VarianceFunction:
        sum_of_squares = self.groups[:-1] @ self.groups[:-1] + GROUP_SPREAD_DF * GROUP_SPREAD**2
        return replace(self, spread=float(np.sqrt(sum_of_squares / (self._group_shares().sum() + GROUP_SPREAD_DF))))


def _by_log_variance(residuals: Residuals, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's score and information in the restricted likelihood, for the log of its variance."""
    z = residuals.values / np.sqrt(variance)
    expected_square = (residuals.informative - residuals.leverage).clip(0)
    score = (z**2 - expected_square) / 2
    # Halfway between the expected and the observed information, a step does not overshoot at an outlier.
    information = (expected_square + z**2) / 4

    censored = residuals.censored
    if censored.any():
        below = BelowLimit.at(z[censored])
        score[censored] = below.variance_score
        information[censored] = np.abs(below.on_variance)
    return score, information
