"""The uncertainty of a regression's predictions.

The line is lme4's. Its error is worked out again with each taxon's own scatter, and with the variances between groups
raised by about one standard error of a zero estimate, so that a singular fit does not pass for certainty.
How far that moves the line counts as part of its error.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np
import pandas as pd

from pybiomass.stats.design import Matrices
from pybiomass.stats.deviance import solve
from pybiomass.stats.forecast import Errors, Forecast, named_generator
from pybiomass.stats.regression import Regression

_CACHED_LEVELS = 2000


class Uncertainty:
    """`stream` names the data behind the fit. Fits to the same animals share one, and so err together in the draws."""

    def __init__(self, fit: Regression, stream: str = "") -> None:
        self.fit, self.stream = fit, stream
        structure = fit.structure
        self.group_df = [self._between_df(index) for index in range(len(structure.levels))]
        self.factors = [
            _root(factor @ factor.mT + np.sqrt(2 / df) * levels / structure.n * np.eye(factor.shape[-1]))
            for factor, levels, df in zip(fit.factors, structure.levels, self.group_df, strict=True)
        ]
        precision = fit.sigma**2 / fit.scatter.variance[fit.taxon_codes(fit.problem.rows)]
        self.solution = solve(structure, fit.information(precision), self.factors)
        numeric = [predictor for predictor in fit.formula.predictors if predictor not in fit.design.levels]
        self.ranges = {predictor: np.quantile(predictor.values(fit.data), [0, 1]) for predictor in numeric}

    def _between_df(self, index: int) -> int:
        """A grouping's levels, less the fixed effects that do not vary within them."""
        codes, levels = self.fit.problem.rows.groups[index].codes, self.fit.structure.levels[index]
        some_row = np.zeros(levels, int)
        some_row[codes] = np.arange(len(codes))
        return max(levels - int((self.fit.x == self.fit.x[some_row[codes]]).all(axis=0).sum()), 1)

    def forecast(self, data: pd.DataFrame, label: str) -> Forecast:
        """The forecast for those rows of `data` that have every predictor."""
        fit = self.fit
        matrices = fit.design.matrices(data)
        complete = np.flatnonzero(matrices.complete)
        rows = fit.problem.convert(matrices.take(complete))
        taxon = fit.taxon_codes(rows)
        unseen = [part.codes >= levels for part, levels in zip(rows.groups, fit.structure.levels, strict=True)]
        new = unseen[fit.taxon_index]
        shift = fit.problem.values(self.solution, rows) - fit.problem.values(fit.solution, rows)
        line = fit.sigma**2 * fit.problem.variances(self.solution, rows) + shift**2
        # For a new taxon the line's error is mostly that of the mean over taxa, as poorly known as their variance.
        spreads: list[tuple[np.ndarray, np.ndarray | float]] = [
            (fit.scatter.variance[taxon] + line * ~new, fit.scatter.df[taxon])
        ]
        for index, part in enumerate(rows.groups):
            if unseen[index].any():
                between = fit.sigma**2 * ((part.z @ self.factors[index][0]) ** 2).sum(axis=1)
                spreads.append(((between + line * (index == fit.taxon_index)) * unseen[index], self.group_df[index]))
        outside = np.zeros(len(data), bool)
        for predictor, (low, high) in self.ranges.items():
            values = predictor.values(data)
            outside |= (values < low - 1e-9 * (high - low)) | (values > high + 1e-9 * (high - low))
        flags = {"flag_extrapolated": outside[complete], "flag_new_taxon": new}
        if len(unseen) > 1:
            flags["flag_new_group"] = np.any(unseen, axis=0)
        centre, scatter = fit.centre(rows), fit.scatter.variance[taxon]
        errors, coefficients = _Draws(self, rows, shift).start, dict(zip(fit.design.fixed_names, fit.beta, strict=True))
        return Forecast(complete, label, fit.formula.scale, centre, scatter, spreads, flags, errors, coefficients)


class _Draws:
    """Draws of the error that `Uncertainty.forecast` describes. One draw has one set of coefficients for all rows."""

    def __init__(self, uncertainty: Uncertainty, rows: Matrices, shift: np.ndarray) -> None:
        self.uncertainty, self.fit, self.rows, self.shift = uncertainty, uncertainty.fit, rows, shift

    def start(self, seed: int, draws: int) -> Errors:
        fit, solution, stream = self.fit, self.uncertainty.solution, self.uncertainty.stream
        # Fixed effects first, so that their streams line up between the fits with and without speed.
        order = np.roll(np.arange(solution.dense_cov.shape[-1]), fit.structure.p)
        noise = named_generator(seed, "dense", stream).standard_normal((len(order), draws))
        dense = np.empty_like(noise)
        dense[order] = fit.sigma * _root(solution.dense_cov[0][np.ix_(order, order)]) @ noise
        doubt = [
            _t_factor(named_generator(seed, "between", str(i)), df, draws)
            for i, df in enumerate(self.uncertainty.group_df)
        ]

        @lru_cache(_CACHED_LEVELS)
        def effects(index: int, code: int) -> np.ndarray:
            """The (k, draws) error in one level's effects, beyond what `dense` holds."""
            part = self.rows.groups[index]
            noise = named_generator(seed, "level", part.names[code]).standard_normal((part.z.shape[1], draws))
            if code >= fit.structure.levels[index]:
                errors = fit.sigma * self.uncertainty.factors[index][0] @ noise
                return (errors * (1 if index == fit.taxon_index else doubt[index])).astype(np.float32)
            own = fit.sigma * _root(solution.main_cov[0, code]) @ noise
            return (own - solution.coupling[0, code] @ dense).astype(np.float32)

        @lru_cache(_CACHED_LEVELS)
        def scales(code: int) -> tuple[np.ndarray, np.ndarray]:
            """For one taxon, by draw: the factor on its line's error, and its residual SD."""
            rng = named_generator(seed, "scatter", self.rows.groups[fit.taxon_index].names[code], stream)
            levels = fit.structure.levels[fit.taxon_index]
            like = (
                code if code < levels else rng.integers(levels, size=draws)
            )  # a new taxon scatters as some known one does
            factor = _t_factor(rng, fit.scatter.df[like], draws)
            sd = np.sqrt(fit.scatter.variance[like]) * factor
            return (factor if code < levels else doubt[fit.taxon_index]).astype(np.float32), sd.astype(np.float32)

        single = dense.astype(np.float32)

        def errors(chosen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
            order = np.argsort(self.rows.groups[fit.taxon_index].codes[chosen], kind="stable")
            rows = self.rows.take(chosen[order])
            values = fit.problem.dense_columns(rows).astype(np.float32) @ single
            for index, part in enumerate(rows.groups if fit.mixed else []):
                for code, members in _members(part.codes):
                    if index == 0 or code >= fit.structure.levels[index]:
                        values[members] += part.z[members].astype(np.float32) @ effects(index, code)
            noise = rng.standard_normal(values.shape, np.float32)
            for code, members in _members(rows.groups[fit.taxon_index].codes):
                factor, sd = scales(code)
                values[members] *= factor
                noise[members] *= sd
            noise += values
            values[order] = noise
            values += self.shift[chosen, None].astype(np.float32)
            return values

        return errors


def _members(codes: np.ndarray) -> list[tuple[int, np.ndarray | slice]]:
    """Each code and its rows, as a slice where they lie together."""
    order = np.argsort(codes, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    return [(int(codes[p[0]]), slice(p[0], p[-1] + 1) if p[-1] - p[0] + 1 == len(p) else p) for p in parts]


def _t_factor(rng: np.random.Generator, df: np.ndarray | float, draws: int) -> np.ndarray:
    """What turns normal draws into Student's."""
    return np.sqrt(df / rng.chisquare(df, draws))


def _root(covariance: np.ndarray) -> np.ndarray:
    """The Cholesky factor of a covariance that rounding may have left a hair short of positive definite."""
    return np.linalg.cholesky(covariance + 1e-10 * covariance * np.eye(covariance.shape[-1]))
