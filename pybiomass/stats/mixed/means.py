"""What a mixed model adds to the residual variance, so that its back-transformed means add up without bias.

A group's effect is shrunk, so its exponential is too small on average: the effect's remaining variance is added. The
fixed part is estimated with error, so its exponential is too large on average: its variance is taken off.

A grouping with one level, such as that of the default model's bends, is shrunk only where its columns differ from every
line in the fixed predictors. The rest of it counts as fixed, or the mean would depend on where a bend is centred.

A new taxon would get the whole variance between taxa, and real taxa are too far from log-normal for that. It gets what
being of its own taxon adds, on average, to a weighed animal of its size.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from statsmodels.genmod.families import Gamma
from statsmodels.genmod.families.links import Log
from statsmodels.genmod.generalized_linear_model import GLM

from pybiomass.errors import FitError
from pybiomass.stats.design import Matrices
from pybiomass.stats.mixed.intervals import Uncertainty

_MOST_LOG_FACTOR = 100


class _AverageTaxon(NamedTuple):
    """The log of the mean factor of the weighed animals' taxa, as a line in the fixed predictors."""

    coefficients: np.ndarray
    lowest: float
    highest: float

    def at(self, x: np.ndarray) -> np.ndarray:
        return (x @ self.coefficients).clip(self.lowest, self.highest)


@dataclass(frozen=True, eq=False)
class MeanCorrection:
    uncertainty: Uncertainty

    def at(self, rows: Matrices) -> np.ndarray:
        """The variance that is added for each row, on the model's scale. It may be negative."""
        fit = self.uncertainty.fit
        scale = fit.observations.formula.scale
        if scale.is_linear:
            return np.zeros(len(rows.x))

        of_known_levels = self._variance_of(rows, range(len(rows.groups)))
        correction = of_known_levels - self._fixed_variance(rows)
        taxon = fit.scatter_place if scale.is_log else None
        unseen = self.uncertainty.unseen(rows)
        if taxon is not None and unseen[taxon].any():
            new = unseen[taxon]
            correction[new] = of_known_levels[new] + 2 * self._average_taxon.at(rows.x[new]) / scale.log_factor**2
        for place, new in enumerate(unseen):
            if place != taxon and new.any():
                correction[new] += self.uncertainty.between_variance(rows.take(new), place)
        return correction

    def _fixed_variance(self, rows: Matrices) -> np.ndarray:
        groups = [own._replace(z=rows.x @ lines) for own, lines in zip(rows.groups, self._fixed_lines, strict=True)]
        return self.uncertainty.line_variance(Matrices(rows.x, groups))

    def _variance_of(self, rows: Matrices, places: Collection[int]) -> np.ndarray:
        """Of the shrunk effects of some groupings."""
        groups = [
            own._replace(z=own.z - rows.x @ lines) for own, lines in zip(rows.groups, self._fixed_lines, strict=True)
        ]
        return self.uncertainty.line_variance(Matrices(rows.x, groups).only(places, fixed=False))

    @cached_property
    def _fixed_lines(self) -> list[np.ndarray]:
        """For each grouping, the part of its columns that counts as fixed, as (fixed effects, effects) coefficients."""
        fit = self.uncertainty.fit
        rows = fit.problem.rows
        lines = [np.linalg.lstsq(rows.x, groups.z)[0] for groups in rows.groups]
        for place in fit.varying_places:
            lines[place][:] = 0
        return lines

    @cached_property
    def _average_taxon(self) -> _AverageTaxon:
        fit = self.uncertainty.fit
        rows = fit.problem.rows
        unit = fit.observations.formula.scale.log_factor
        taxon = [place for place in range(len(rows.groups)) if place == fit.scatter_place]
        effect = fit.solution.values(rows.only(taxon, fixed=False))
        log_factor = unit * effect + unit**2 * (self._variance_of(rows, taxon) - self._fixed_variance(rows)) / 2
        if not (np.abs(log_factor) < _MOST_LOG_FACTOR).all():
            raise FitError("The taxa's effects are too large for a new taxon to be estimated from them.")
        line = GLM(np.exp(log_factor), rows.x, Gamma(Log())).fit(tol=1e-10, scale=1.0)
        fitted = rows.x @ line.params
        return _AverageTaxon(line.params, fitted.min(), fitted.max())
