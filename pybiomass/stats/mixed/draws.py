"""Draws of the error that a mixed model's intervals describe. One draw has one set of effects for all rows."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from pybiomass.stats.design import Matrices
from pybiomass.stats.forecast import covariance_root, named_generator, t_factors
from pybiomass.stats.mixed.intervals import Uncertainty

_CACHED_LEVELS = 2000


class ErrorDraws:
    """The `Errors` of a forecast for `rows`. What rows share is drawn from streams that are named for it."""

    def __init__(
        self,
        uncertainty: Uncertainty,
        rows: Matrices,
        shift: np.ndarray,
        relative_variance: np.ndarray,
        stream: str,
        seed: int,
        draws: int,
    ) -> None:
        self.uncertainty = uncertainty
        self.fit = uncertainty.fit
        self.rows = rows
        self.shift = shift.astype(np.float32)
        self.relative_sd = np.sqrt(relative_variance, dtype=np.float32)
        self.stream = stream
        self.seed = seed
        self.draws = draws
        self.dense_errors = self._dense_errors()
        self.between_t_factors = [
            t_factors(named_generator(seed, "between", str(place)), df, draws)
            for place, df in enumerate(uncertainty.between_df)
        ]
        self.level_errors = lru_cache(_CACHED_LEVELS)(self._level_errors)
        self.taxon_scales = lru_cache(_CACHED_LEVELS)(self._taxon_scales)

    def __call__(self, chosen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        taxa = self._taxa(chosen)
        by_taxon = np.argsort(taxa, kind="stable")  # so that each taxon's rows are one slice
        errors = self._line_errors(self.rows.take(chosen[by_taxon]))
        residuals = rng.standard_normal(errors.shape, np.float32)
        if self.fit.observations.weighted:
            residuals *= self.relative_sd[chosen[by_taxon], None]
        for code, members in _members(taxa[by_taxon]):
            t_factor, sd = self.taxon_scales(code)
            errors[members] *= t_factor
            residuals[members] *= sd
        errors += residuals

        in_order = residuals  # its memory is used again
        in_order[by_taxon] = errors
        in_order += self.shift[chosen, None]
        return in_order

    def _taxa(self, chosen: np.ndarray) -> np.ndarray:
        if self.fit.scatter_place is None:
            return np.zeros(len(chosen), int)
        return self.rows.groups[self.fit.scatter_place].codes[chosen]

    def _dense_errors(self) -> np.ndarray:
        """The (effects, draws) errors of the other groupings' effects and the fixed ones."""
        covariance = self.uncertainty.solution.dense_cov[0]
        # Fixed effects are drawn first, so that their streams line up between the fits with and without speed.
        order = np.roll(np.arange(len(covariance)), self.fit.structure.p)
        noise = named_generator(self.seed, "dense", self.stream).standard_normal((len(order), self.draws))
        errors = np.empty_like(noise)
        errors[order] = self.fit.sigma * covariance_root(covariance[np.ix_(order, order)]) @ noise
        return errors

    def _line_errors(self, rows: Matrices) -> np.ndarray:
        """The (rows, draws) error of each row's line, random effects included."""
        errors = self.fit.problem.dense_columns(rows).astype(np.float32) @ self.dense_errors.astype(np.float32)
        for place, groups in enumerate(rows.groups):
            for code, members in _members(groups.codes):
                is_dense = place > 0 and code < self.fit.structure.levels[place]
                if not is_dense:
                    errors[members] += groups.z[members].astype(np.float32) @ self.level_errors(place, code)
        return errors

    def _level_errors(self, place: int, code: int) -> np.ndarray:
        """The (k, draws) error in the effects of a new level, or of one of the main grouping."""
        groups = self.rows.groups[place]
        rng = named_generator(self.seed, "level", groups.names[code])
        noise = self.fit.sigma * rng.standard_normal((groups.z.shape[1], self.draws))
        if code >= self.fit.structure.levels[place]:
            errors = self.uncertainty.factors[place][0] @ noise
            if place != self.fit.scatter_place:  # a new taxon's whole line gets its t factor later
                errors *= self.between_t_factors[place]
        else:
            solution = self.uncertainty.solution
            errors = (
                covariance_root(solution.main_cov[0, code]) @ noise - solution.coupling[0, code] @ self.dense_errors
            )
        return errors.astype(np.float32)

    def _taxon_scales(self, code: int) -> tuple[np.ndarray, np.ndarray]:
        """For one taxon, by draw: the t factor on its line's error, and its residual SD."""
        place = self.fit.scatter_place
        scatter = self.fit.scatter
        name = "" if place is None else self.rows.groups[place].names[code]
        rng = named_generator(self.seed, "scatter", name, self.stream)
        if place is None or code < len(scatter.levels):
            t_factor = t_factors(rng, scatter.df[code], self.draws)
            sd = np.sqrt(scatter.variance[code]) * t_factor
        else:  # in each draw, a new taxon scatters as some known one does
            known = rng.integers(len(scatter.levels), size=self.draws)
            sd = np.sqrt(scatter.variance[known]) * t_factors(rng, scatter.df[known], self.draws)
            t_factor = self.between_t_factors[place]
        return t_factor.astype(np.float32), sd.astype(np.float32)


def _members(codes: np.ndarray) -> Iterator[tuple[int, np.ndarray | slice]]:
    """Each code and its rows: a slice where they lie together, which spares a copy."""
    order = np.argsort(codes, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
        code = int(codes[rows[0]])
        if rows[-1] - rows[0] + 1 == len(rows):
            yield code, slice(rows[0], rows[-1] + 1)
        else:
            yield code, rows
