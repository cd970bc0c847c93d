"""The uncertainty of a mixed model's predictions.

A fit with priors is its own posterior. A formula's line is lme4's, which has one residual variance, and may put a
variance between groups at zero. Its error is worked out again with each group's own scatter, and with one standard
error of a zero estimate added to those variances. How far that moves the line counts as part of its error.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pybiomass.stats.design import Matrices
from pybiomass.stats.forecast import ErrorPart, covariance_root
from pybiomass.stats.mixed.fit import MixedFit
from pybiomass.stats.mixed.priors import PRIOR_GROUPS
from pybiomass.stats.mixed.solution import Solution


@dataclass(frozen=True, eq=False)
class Uncertainty:
    fit: MixedFit
    sigma: float  # the unit of `factors` and of the solution's covariances
    between_df: list[float]  # behind each grouping's variance
    factors: list[np.ndarray]  # each grouping's L
    solution: Solution

    @classmethod
    def of(cls, fit: MixedFit) -> Uncertainty:
        structure = fit.structure
        spare_levels = [_spare_levels(fit, place) for place in range(len(structure.levels))]
        if structure.prior is not None:
            between_df = [spare + PRIOR_GROUPS for spare in spare_levels]
            return cls(fit, structure.prior.sigma, between_df, fit.factors, fit.informed_solution)

        between_df = [max(spare, 1.0) for spare in spare_levels]
        factors = []
        for factor, levels, df in zip(fit.factors, structure.levels, between_df, strict=True):
            error_of_zero = np.sqrt(2 / df) * levels / structure.n
            factors.append(covariance_root(factor @ factor.mT + error_of_zero * np.eye(factor.shape[-1])))
        precision = fit.sigma**2 / (fit.scatter.variance * fit.observations.case_weights)
        return cls(fit, fit.sigma, between_df, factors, Solution.of(structure, fit.information(precision), factors))

    def unseen(self, rows: Matrices) -> list[np.ndarray]:
        """For each grouping, whether each row's level is new."""
        return [groups.codes >= levels for groups, levels in zip(rows.groups, self.fit.structure.levels, strict=True)]

    def shift(self, rows: Matrices) -> np.ndarray:
        """How far the line moves at each row."""
        if self.fit.structure.prior is not None:
            return np.zeros(len(rows.x))
        return self.solution.values(rows) - self.fit.solution.values(rows)

    def line_variance(self, rows: Matrices) -> np.ndarray:
        """Of the error in the fixed effects and the known levels' effects, at each row."""
        return self.sigma**2 * self.solution.variances(rows)

    def between_variance(self, rows: Matrices, place: int) -> np.ndarray:
        """Of a new level's effect in one grouping, at each row."""
        return self.sigma**2 * ((rows.groups[place].z @ self.factors[place][0]) ** 2).sum(axis=1)

    def error_parts(self, rows: Matrices, shift: np.ndarray, among_animals: ErrorPart) -> list[ErrorPart]:
        """The scatter with the line's error; and for each new level, the variance between levels."""
        line_variance = self.line_variance(rows) + shift**2
        parts = []
        for place, unseen in enumerate(self.unseen(rows)):
            if not unseen.any():
                continue
            between = self.between_variance(rows, place)
            if place == self.fit.scatter_place:
                # For a new taxon the line's error is mostly that of the mean over taxa,
                # which is as poorly known as their variance.
                between += line_variance
                line_variance = np.where(unseen, 0.0, line_variance)
            parts.append(ErrorPart(np.where(unseen, between, 0.0), self.between_df[place]))
        return [ErrorPart(among_animals.variance + line_variance, among_animals.df), *parts]


def _spare_levels(fit: MixedFit, place: int) -> float:
    """A grouping's levels, less the fixed effects that do not vary within them."""
    codes = fit.problem.rows.groups[place].codes
    levels = fit.structure.levels[place]
    a_row_of_level = np.zeros(levels, int)
    a_row_of_level[codes] = np.arange(len(codes))
    x = fit.observations.x
    constant_within = (x == x[a_row_of_level[codes]]).all(axis=0)
    return max(levels - int(constant_within.sum()), 0)
