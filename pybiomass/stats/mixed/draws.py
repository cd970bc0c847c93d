"""Draws of the error that a mixed model's intervals describe. One draw has one set of effects for all rows."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np

from pybiomass.stats.design import Matrices
from pybiomass.stats.forecast import bounded_normal, covariance_root, named_generator
from pybiomass.stats.mixed.intervals import Uncertainty
from pybiomass.stats.scatter import RowScatter

_CACHED_LEVELS = 2000


class ErrorDraws:
    """The `Errors` of a forecast for `rows`. What rows share is drawn from streams that are named for it."""

    def __init__(
        self,
        uncertainty: Uncertainty,
        rows: Matrices,
        shift: np.ndarray,
        scatter: RowScatter,
        stream: str,
        seed: int,
        draws: int,
    ) -> None:
        self.uncertainty = uncertainty
        self.fit = uncertainty.fit
        self.rows = rows
        self.shift = shift.astype(np.float32)
        self.sd = np.sqrt(scatter.variance, dtype=np.float32)
        self.log_sd_slopes = np.column_stack([scatter.by_common, scatter.by_group]).astype(np.float32) / 2
        self.stream = stream
        self.seed = seed
        self.draws = draws
        self.shift_errors = named_generator(seed, "shift", stream).standard_normal(draws, np.float32)
        self.dense_errors = self._dense_errors()
        self.common_scatter_errors = self._common_scatter_errors()
        self.between_factors = [self._between_factors(place) for place in range(len(rows.groups))]
        self.level_errors = lru_cache(_CACHED_LEVELS)(self._level_errors)
        self.scatter_errors = lru_cache(_CACHED_LEVELS)(self._scatter_errors)

    def __call__(self, chosen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        taxa = self._taxa(chosen)
        by_taxon = np.argsort(taxa, kind="stable")  # so that each taxon's rows are one slice
        ordered = chosen[by_taxon]
        errors = self._line_errors(self.rows.take(ordered))
        residuals = rng.standard_normal(errors.shape, np.float32)
        residuals *= self.sd[ordered, None]
        for code, members in _members(taxa[by_taxon]):
            scatter_errors = self.scatter_errors(code)
            sd_factors = self.log_sd_slopes[ordered[members]] @ scatter_errors
            residuals[members] *= np.exp(sd_factors, out=sd_factors)
            errors[members] *= self._line_factors(code, scatter_errors)
        errors += residuals

        in_order = residuals  # its memory is used again
        in_order[by_taxon] = errors
        if self.shift.any():
            in_order += self.shift[chosen, None] * self.shift_errors
        return in_order

    def _taxa(self, chosen: np.ndarray) -> np.ndarray:
        if self.fit.scatter_place is None:
            return np.zeros(len(chosen), int)
        return self.rows.groups[self.fit.scatter_place].codes[chosen]

    def _dense_errors(self) -> np.ndarray:
        """The (effects, draws) errors of the crossed effects and the fixed ones."""
        root = self.uncertainty.solution.dense_root
        covariance = root @ root.T
        # Fixed effects are drawn first, so that their streams line up between the fits with and without speed.
        order = np.roll(np.arange(len(covariance)), self.fit.structure.p)
        noise = named_generator(self.seed, "dense", self.stream).standard_normal((len(order), self.draws))
        errors = np.empty_like(noise)
        errors[order] = self.uncertainty.sigma * covariance_root(covariance[np.ix_(order, order)]) @ noise
        return errors

    def _line_errors(self, rows: Matrices) -> np.ndarray:
        """The (rows, draws) error of each row's line, random effects included."""
        errors = self.fit.problem.dense_columns(rows).astype(np.float32) @ self.dense_errors.astype(np.float32)
        for place, groups in enumerate(rows.groups):
            for code, members in _members(groups.codes):
                is_dense = place in self.fit.structure.crossed and code < self.fit.structure.levels[place]
                if not is_dense:
                    errors[members] += groups.z[members].astype(np.float32) @ self.level_errors(place, code)
        return errors

    def _level_errors(self, place: int, code: int) -> np.ndarray:
        """The (k, draws) error in the effects of a new level, or of a nested one."""
        groups = self.rows.groups[place]
        rng = named_generator(self.seed, "level", self.fit.problem.groupings[place].name, groups.names[code])
        noise = self.uncertainty.sigma * rng.standard_normal((groups.z.shape[1], self.draws))
        if code >= self.fit.structure.levels[place]:
            errors = self.uncertainty.factors[place][0] @ noise
            if place != self.fit.scatter_place:  # a new taxon's whole line gets that factor later
                errors *= self.between_factors[place]
        else:
            errors = self._nested_errors(place, code, noise)
        return errors.astype(np.float32)

    def _nested_errors(self, place: int, code: int, noise: np.ndarray) -> np.ndarray:
        """A known level's own error, and what it takes from the dense effects and the levels that it lies in."""
        tiers = self.fit.structure.tiers
        height = [tier.place for tier in tiers].index(place)
        covariance, by_above, by_dense = (part[code] for part in self.uncertainty.solution.tier_errors[height])
        errors = covariance_root(covariance) @ noise - by_dense @ self.dense_errors
        above = []
        for tier, next_tier in pairwise(tiers[height:]):
            assert tier.parents is not None
            code = int(tier.parents[code])
            above.append(self.level_errors(next_tier.place, code))
        if above:
            errors -= by_above @ np.vstack(above)
        return errors

    def _between_factors(self, place: int) -> np.ndarray:
        """By draw, a grouping's SD as a multiple of its estimate."""
        rng = named_generator(self.seed, "between", self.fit.problem.groupings[place].name)
        return _sd_factors(bounded_normal(rng, self.draws) / np.sqrt(2 * self.uncertainty.between_df[place]))

    def _common_scatter_errors(self) -> np.ndarray:
        covariance = self.fit.variance_function.common_covariance
        noise = bounded_normal(named_generator(self.seed, "scatter", self.stream), (len(covariance), self.draws))
        return covariance_root(covariance) @ noise

    def _scatter_errors(self, code: int) -> np.ndarray:
        """The (parameters, draws) errors in one taxon's variance function: the common ones, and then its own."""
        function = self.fit.variance_function
        place = self.fit.scatter_place
        name = "" if place is None else self.rows.groups[place].names[code]
        noise = bounded_normal(named_generator(self.seed, "own scatter", name, self.stream), self.draws)
        group = min(code, self.fit.scatter_groups)
        own = np.sqrt(function.group_variance[group]) * noise - function.coupling[group] @ self.common_scatter_errors
        return np.vstack([self.common_scatter_errors, own]).astype(np.float32)

    def _line_factors(self, code: int, scatter_errors: np.ndarray) -> np.ndarray:
        """A known taxon's line is as uncertain as its animals scatter; a new one's, as taxa differ."""
        place = self.fit.scatter_place
        if place is not None and code >= self.fit.scatter_groups:
            return self.between_factors[place]
        return _sd_factors((scatter_errors[0] + scatter_errors[-1]) / 2)


def _sd_factors(log_errors: np.ndarray) -> np.ndarray:
    """An SD's multiples, from draws of the error in its log. As under a χ², an estimate is more often too small."""
    return np.exp(log_errors + log_errors.var()).astype(np.float32)


def _members(codes: np.ndarray) -> Iterator[tuple[int, np.ndarray | slice]]:
    """Each code and its rows: a slice where they lie together, which spares a copy."""
    order = np.argsort(codes, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
        code = int(codes[rows[0]])
        if rows[-1] - rows[0] + 1 == len(rows):
            yield code, slice(rows[0], rows[-1] + 1)
        else:
            yield code, rows
