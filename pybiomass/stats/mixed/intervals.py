"""The uncertainty of a mixed model's predictions.

The line is lme4's. Its error is worked out again with each taxon's own scatter, and with the variances between groups
raised by about one standard error of a zero estimate, so that a singular fit does not pass for certainty.
How far that moves the line counts as part of its error.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pybiomass.stats.design import Matrices
from pybiomass.stats.forecast import ErrorPart, covariance_root
from pybiomass.stats.mixed.deviance import Solution, solve
from pybiomass.stats.mixed.fit import MixedFit


@dataclass(frozen=True, eq=False)
class Uncertainty:
    fit: MixedFit
    between_df: list[int]  # behind each grouping's variance
    factors: list[np.ndarray]  # each grouping's L, raised
    solution: Solution  # at those, and with each taxon's own scatter

    @classmethod
    def of(cls, fit: MixedFit) -> Uncertainty:
        structure = fit.structure
        between_df = [_between_df(fit, place) for place in range(len(structure.levels))]
        factors = []
        for factor, levels, df in zip(fit.factors, structure.levels, between_df, strict=True):
            error_of_zero = np.sqrt(2 / df) * levels / structure.n
            factors.append(covariance_root(factor @ factor.mT + error_of_zero * np.eye(factor.shape[-1])))
        precision = fit.sigma**2 / fit.scatter.variance[fit.scatter.codes]
        return cls(fit, between_df, factors, solve(structure, fit.information(precision), factors))

    def unseen(self, rows: Matrices) -> list[np.ndarray]:
        """For each grouping, whether each row's level is new."""
        return [groups.codes >= levels for groups, levels in zip(rows.groups, self.fit.structure.levels, strict=True)]

    def shift(self, rows: Matrices) -> np.ndarray:
        """How far the line moves at each row."""
        problem = self.fit.problem
        return problem.values(self.solution, rows) - problem.values(self.fit.solution, rows)

    def error_parts(self, rows: Matrices, shift: np.ndarray, scatter: np.ndarray) -> list[ErrorPart]:
        """Each row's own `scatter` and the line's error; and for each new level, the variance between levels."""
        fit = self.fit
        line_variance = fit.sigma**2 * fit.problem.variances(self.solution, rows) + shift**2
        parts = []
        for place, unseen in enumerate(self.unseen(rows)):
            if not unseen.any():
                continue
            between = fit.sigma**2 * ((rows.groups[place].z @ self.factors[place][0]) ** 2).sum(axis=1)
            if place == fit.scatter_place:
                # For a new taxon the line's error is mostly that of the mean over taxa,
                # which is as poorly known as their variance.
                between += line_variance
                line_variance = np.where(unseen, 0.0, line_variance)
            parts.append(ErrorPart(np.where(unseen, between, 0.0), self.between_df[place]))
        return [ErrorPart(scatter + line_variance, fit.scatter.df[fit.scatter_codes(rows)]), *parts]


def _between_df(fit: MixedFit, place: int) -> int:
    """A grouping's levels, less the fixed effects that do not vary within them."""
    codes = fit.problem.rows.groups[place].codes
    levels = fit.structure.levels[place]
    a_row_of_level = np.zeros(levels, int)
    a_row_of_level[codes] = np.arange(len(codes))
    x = fit.observations.x
    constant_within = (x == x[a_row_of_level[codes]]).all(axis=0)
    return max(levels - int(constant_within.sum()), 1)
