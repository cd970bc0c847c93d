"""One formula fitted to one table, by least squares, REML or maximum likelihood."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, InputError
from pybiomass.stats import latent
from pybiomass.stats.design import Design, Matrices
from pybiomass.stats.deviance import CrossProducts, solve
from pybiomass.stats.formula import Formula
from pybiomass.stats.latent import Weighings
from pybiomass.stats.optimise import best_optimum, descend
from pybiomass.stats.problem import Problem

PRIOR_DF = 4  # how many animals' worth of the common scatter a rare taxon's own is blended with
FADING_DF = 10  # that weight is halved for a taxon with this many of its own: a fixed one narrows the widest taxa
SINGULAR = 1e-4  # lme4's tolerance for a standard deviation of zero, relative to the residual one
_MOST_ROUNDS = 1000


class Estimates(NamedTuple):
    """All that the optimiser finds. With the table, it restores a fit."""

    theta: np.ndarray
    y: np.ndarray  # the response on the model's scale, with stand-ins where it is batched, censored or tamed
    unexplained: np.ndarray  # the variance that each stand-in leaves out, as a share of its taxon's scatter
    extra_ss: float  # the sum of those variances


class Scatter(NamedTuple):
    """The residual variance of each taxon, with one more entry for a taxon never seen."""

    variance: np.ndarray
    df: np.ndarray


class Regression:
    def __init__(
        self,
        formula: Formula,
        data: pd.DataFrame,
        weighings: Weighings,
        *,
        reml: bool = True,
        robust: bool = False,
        estimates: Estimates | None = None,
    ) -> None:
        self.formula, self.robust = formula, robust
        self.used = _whole_batches(Design.usable(formula, data, ~np.isnan(weighings.value)), weighings)
        if self.used.sum() < 2:
            raise FitError(
                f"Too few rows: {self.used.sum()} of {len(data)} have a value for each of {', '.join(formula.columns)}."
            )
        self.data = data if self.used.all() else data[formula.columns[1:]][self.used]
        self.weighings = weighings.take(self.used)
        self.exact = not (self.weighings.censored.any() or (self.weighings.batch >= 0).any())
        self.design, matrices = Design.learn(formula, self.data)
        self.x = matrices.x
        self.problem = Problem(self.design, matrices, reml or not formula.groupings)
        self.structure = self.problem.structure
        self.observed = formula.scale.forward(self.weighings.value)
        self._settle(estimates) if estimates else self._estimate()

    @property
    def mixed(self) -> bool:
        return bool(self.formula.groupings)

    @property
    def beta(self) -> np.ndarray:
        return self.problem.x_basis @ (self.start + self.solution.dense[0, self.structure.q :])

    @property
    def log_lik(self) -> float:
        """As R's logLik gives it: restricted under REML, and full for least squares. Stand-ins have none."""
        n = self.structure.n
        if self.robust or not self.exact:
            return np.nan
        if not self.mixed:
            return float(-n / 2 * (1 + np.log(2 * np.pi * self.solution.rss[0] / n)))
        return float(-(self.solution.deviance[0] + self.problem.deviance_shift) / 2)

    @property
    def parameters(self) -> int:
        return self.structure.p + len(self.estimates.theta) + 1

    @property
    def singular(self) -> bool:
        return self.mixed and any(np.linalg.svd(factor[0], compute_uv=False)[-1] < SINGULAR for factor in self.factors)

    @cached_property
    def taxon_index(self) -> int:
        """Which grouping, in the solver's order, is the taxon: the one so named, or else the first with a slope."""
        groupings = [self.formula.groupings[index] for index in self.problem.order]
        ranks = [
            (not {"taxon", "species"} & {column.lower() for column in grouping.columns}, len(pattern) == 1)
            for grouping, pattern in zip(groupings, self.structure.patterns, strict=False)
        ]
        return ranks.index(min(ranks)) if ranks else 0

    def centre(self, rows: Matrices) -> np.ndarray:
        """The fitted line at any rows, in the solver's coordinates."""
        return rows.x @ self.start + self.problem.values(self.solution, rows)

    def taxon_codes(self, rows: Matrices) -> np.ndarray:
        """Indices into `scatter`."""
        return np.minimum(rows.groups[self.taxon_index].codes, self.structure.levels[self.taxon_index])

    @cached_property
    def fitted(self) -> np.ndarray:
        return self.centre(self.problem.rows)

    @cached_property
    def leverage(self) -> np.ndarray:
        return self.problem.variances(self.solution, self.problem.rows)

    @cached_property
    def scatter(self) -> Scatter:
        """Each taxon's residual variance, shrunk towards the others' as under a scaled inverse-χ² prior."""
        codes, count = self.taxon_codes(self.problem.rows), self.structure.levels[self.taxon_index]
        squares = np.bincount(codes, (self.estimates.y - self.fitted) ** 2, count)
        df = np.bincount(codes, 1 - self.leverage - self.estimates.unexplained, count).clip(0)
        if not self.mixed:
            df = np.maximum(df, 1)
            return Scatter(np.repeat(squares / df, 2), np.repeat(df, 2))
        prior, weight = self.sigma**2, PRIOR_DF / (1 + df / FADING_DF)
        for _ in range(20):  # the prior's likeliest scale is the harmonic mean of the shrunken variances
            variance = (squares + weight * prior) / (df + weight)
            prior = max(1 / np.mean(1 / variance), 0.01 * self.sigma**2)
        return Scatter(np.append(variance, variance.mean()), np.append(df + weight, max(df.sum(), PRIOR_DF)))

    def _estimate(self) -> None:
        n = self.structure.n
        y, batch = self.observed, self.weighings.batch
        if (batched := batch >= 0).any():
            if not self.formula.scale.log_factor or self.formula.scale.shift:
                raise InputError(
                    f"Batch weights need a response such as log(mass), not '{self.formula.response.label}'."
                )
            y = y - np.where(batched, np.log(np.bincount(batch + 1)[batch + 1]), 0) / self.formula.scale.log_factor
        independent = (~batched & ~self.weighings.censored).sum() + len(np.unique(batch[batched]))
        if independent <= self.structure.p:
            raise FitError(f"Too few rows: {independent} weighings cannot fix {self.structure.p} coefficients.")
        self._refit(y, np.zeros(n), 0.0, fresh=True)
        if self.exact and not self.robust:
            return
        for _ in range(_MOST_ROUNDS):
            before = np.append(self.fitted, self.sigma)
            self._refit(*self._stand_ins(), fresh=False)
            if np.abs(np.append(self.fitted, self.sigma) - before).max() < 1e-5 * self.sigma:
                return
        raise FitError(
            "The fit did not settle. Too many of the weights may be censored, or in batches that are too alike."
        )

    def _stand_ins(self) -> tuple[np.ndarray, np.ndarray, float]:
        variance = self.scatter.variance[self.taxon_codes(self.problem.rows)]
        y, left = self.observed.copy(), np.zeros(self.structure.n)
        rows = self.weighings.censored
        y[rows], left[rows] = latent.below(y[rows], self.fitted[rows], variance[rows])
        if (rows := self.weighings.batch >= 0).any():
            unit = self.formula.scale.log_factor or 1.0
            mean, spread = latent.in_batch(
                y[rows] * unit, self.weighings.batch[rows], self.fitted[rows] * unit, variance[rows] * unit**2
            )
            y[rows], left[rows] = mean / unit, spread / unit**2
        if self.robust and (rows := ~np.isnan(self.weighings.own)).any():
            y[rows] = latent.tamed(y[rows], self.fitted[rows], np.sqrt(variance[rows]))
        return y, left / variance, float(left.sum())

    def _refit(self, y: np.ndarray, unexplained: np.ndarray, extra_ss: float, fresh: bool) -> None:
        start, cross = self._least_squares(y, extra_ss)
        if cross.ww[0, -1, -1] <= 1e-20 * (y @ y):
            raise FitError(
                f"'{self.formula.response.label}' is constant, or fitted exactly: there is no scatter to estimate."
            )
        near = descend(self.structure, cross, self.estimates.theta[None]) if self.mixed and not fresh else None
        found = near if near and near.converged[0] else best_optimum(self.structure, cross)
        if not found.converged[0] or np.abs(found.theta).max(initial=0) > 1e5:
            raise FitError(
                f"'{self.formula.text}' did not converge. The groups may explain the response exactly, "
                "or the random terms may be too many for these data."
            )
        theta = np.where(np.abs(found.theta[0]) < SINGULAR / 10, 0.0, found.theta[0])
        self._settle(Estimates(theta, y, unexplained, extra_ss), (start, cross))

    def _least_squares(self, y: np.ndarray, extra_ss: float) -> tuple[np.ndarray, CrossProducts]:
        """The OLS coefficients, and the cross-products of their residuals. Random effects then only adjust that fit."""
        from statsmodels.regression.linear_model import OLS

        start = OLS(y, self.problem.rows.x, hasconst=False).fit(method="qr").params
        cross = self.problem.cross_products((y - self.problem.rows.x @ start)[:, None])
        cross.ww[0, -1, -1] += extra_ss
        return start, cross

    def _settle(self, estimates: Estimates, least_squares: tuple[np.ndarray, CrossProducts] | None = None) -> None:
        self.estimates = estimates
        self.start, self.cross = least_squares or self._least_squares(estimates.y, estimates.extra_ss)
        self.factors = self.structure.factors(estimates.theta[None])
        self.solution = solve(self.structure, self.cross, self.factors)
        self.sigma = float(np.sqrt(self.solution.rss[0] / self.structure.df))
        for name in ("fitted", "leverage", "scatter"):
            self.__dict__.pop(name, None)

    def information(self, precision: np.ndarray | float = 1.0) -> CrossProducts:
        """Cross-products that weigh each row by what it really tells, and by its relative `precision`."""
        rows, weights = self._informative_rows()
        y = self.problem.values(self.solution, rows) + self.estimates.y - self.fitted
        return self.problem.cross_products(y[:, None], rows, weights * precision)

    def _informative_rows(self) -> tuple[Matrices, np.ndarray]:
        """Rows and weights that carry as much information as the weighings do.

        A censored row counts for the share of its variance that the limit explains. A batch tells about its
        mass-weighted mean row, and nothing about the differences among its members.
        """
        rows, weights = self.problem.rows, np.where(self.weighings.censored, 1 - self.estimates.unexplained, 1.0)
        if not (batched := self.weighings.batch >= 0).any():
            return rows, weights
        batch = self.weighings.batch[batched]
        share = latent.shares(batch, self.formula.scale.back(self.fitted[batched]))
        keys = np.column_stack([batch, *(part.codes[batched] for part in rows.groups)])
        cell = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        cell_share = np.bincount(cell, share)[cell]

        def averaged(matrix: np.ndarray) -> np.ndarray:
            matrix = matrix.copy()
            for column in matrix.T:
                column[batched] = np.bincount(cell, share * column[batched])[cell] / cell_share
            return matrix

        weights[batched] = cell_share**2 / np.bincount(batch, share**2)[batch] / np.bincount(cell)[cell]
        return Matrices(averaged(rows.x), [part._replace(z=averaged(part.z)) for part in rows.groups]), weights


def _whole_batches(rows: np.ndarray, weighings: Weighings) -> np.ndarray:
    """A batch's total says nothing once one of its members is left out."""
    broken = weighings.batch[~rows & (weighings.batch >= 0)]
    return rows & ~np.isin(weighings.batch, broken)
