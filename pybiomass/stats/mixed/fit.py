"""A mixed model at its optimum: the effects, the fitted values, and each group's scatter."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pybiomass.errors import FitError
from pybiomass.stats.design import Matrices
from pybiomass.stats.imputation import WorkingResponse, informative_rows
from pybiomass.stats.mixed.deviance import CrossProducts, Solution, Structure, solve
from pybiomass.stats.mixed.optimise import best_optimum, descend
from pybiomass.stats.mixed.problem import Problem
from pybiomass.stats.observations import Observations
from pybiomass.stats.regression import Scatter

PRIOR_DF = 4  # how many animals' worth of the common scatter a rare taxon's own is blended with
FADING_DF = 10  # that weight is halved for a taxon with this many of its own: a fixed one narrows the widest taxa
SINGULAR = 1e-4  # lme4's tolerance for a standard deviation of zero, relative to the residual one
_RUNAWAY = 1e5  # a relative SD that means that no residual is left
_PRIOR_ROUNDS = 20


@dataclass(frozen=True, eq=False)
class MixedFit:
    """A least-squares line is taken from the response first, for precision. `cross` and `solution` are of the rest."""

    problem: Problem
    response: WorkingResponse
    line: np.ndarray  # that line's coefficients, in the solver's coordinates
    cross: CrossProducts
    theta: np.ndarray
    scatter_place: int | None  # the grouping whose levels have their own residual variance; None if all have σ²

    @classmethod
    def search(
        cls, problem: Problem, response: WorkingResponse, scatter_place: int | None, near: np.ndarray | None = None
    ) -> MixedFit:
        """The fit at the optimum: the one `near` a known θ if there is one, or else the best of several."""
        line, cross = _line_and_rest(problem, response)
        found = None if near is None else descend(problem.structure, cross, near[None])
        if found is None or not found.converged[0]:
            found = best_optimum(problem.structure, cross)
        theta = found.theta[0]
        if not found.converged[0] or np.abs(theta).max() > _RUNAWAY:
            raise FitError(
                f"'{problem.observations.formula.text}' did not converge. The groups may explain the response "
                "exactly, or the random terms may be too many for these data."
            )
        theta = np.where(np.abs(theta) < SINGULAR / 10, 0.0, theta)
        return cls(problem, response, line, cross, theta, scatter_place)

    @classmethod
    def at(cls, theta: np.ndarray, problem: Problem, response: WorkingResponse, scatter_place: int | None) -> MixedFit:
        if theta.shape != (sum(int(pattern.sum()) for pattern in problem.structure.patterns),):
            raise FitError("The variance parameters are not those of this formula.")
        line, cross = _line_and_rest(problem, response)
        return cls(problem, response, line, cross, theta, scatter_place)

    @property
    def observations(self) -> Observations:
        return self.problem.observations

    @property
    def structure(self) -> Structure:
        return self.problem.structure

    @cached_property
    def factors(self) -> list[np.ndarray]:
        """Each grouping's L, as a batch of one."""
        return self.structure.factors(self.theta[None])

    @cached_property
    def solution(self) -> Solution:
        return solve(self.structure, self.cross, self.factors)

    @property
    def beta(self) -> np.ndarray:
        return self.observations.basis @ (self.line + self.solution.dense[0, self.structure.q :])

    @property
    def sigma(self) -> float:
        return float(np.sqrt(self.solution.rss[0] / self.structure.df))

    @property
    def log_lik(self) -> float:
        return self.problem.log_lik(self.solution.deviance[0])

    @cached_property
    def standardized_covariance(self) -> np.ndarray:
        """Of the fixed effects in the solver's coordinates, at the fitted variances."""
        solution = self.solution
        if not self.observations.exact:
            solution = solve(self.structure, self.information(), self.factors)
        q = self.structure.q
        return self.sigma**2 * solution.dense_cov[0, q:, q:]

    @property
    def covariance(self) -> np.ndarray:
        """Of the fixed effects, as lme4 gives it."""
        basis = self.observations.basis
        return basis @ self.standardized_covariance @ basis.T

    def centre(self, rows: Matrices) -> np.ndarray:
        """The fitted line, random effects included, at any rows in the solver's coordinates."""
        return rows.x @ self.line + self.problem.values(self.solution, rows)

    @cached_property
    def fitted(self) -> np.ndarray:
        return self.centre(self.problem.rows)

    @cached_property
    def leverage(self) -> np.ndarray:
        return self.observations.case_weights * self.problem.variances(self.solution, self.problem.rows)

    def scatter_codes(self, rows: Matrices) -> np.ndarray:
        """Each row's index into the arrays of `scatter`."""
        if self.scatter_place is None:
            return np.zeros(len(rows.x), int)
        return np.minimum(rows.groups[self.scatter_place].codes, self.structure.levels[self.scatter_place])

    @cached_property
    def scatter(self) -> Scatter:
        """Each group's residual variance, shrunk towards the others' as under a scaled inverse-χ² prior."""
        codes = self.scatter_codes(self.problem.rows)
        squares = self.observations.case_weights * (self.response.values - self.fitted) ** 2
        sum_of_squares = np.bincount(codes, squares)
        df = np.bincount(codes, 1 - self.leverage - self.response.missing_information).clip(0)
        total_df = max(df.sum(), PRIOR_DF)
        if self.scatter_place is None:
            return Scatter("Residual", ["all"], np.full(2, self.sigma**2), np.full(2, total_df), codes)

        prior_df = PRIOR_DF / (1 + df / FADING_DF)
        prior = self.sigma**2
        for _ in range(_PRIOR_ROUNDS):  # the prior's likeliest scale is the harmonic mean of the shrunken variances
            variance = (sum_of_squares + prior_df * prior) / (df + prior_df)
            prior = max(1 / np.mean(1 / variance), 0.01 * self.sigma**2)
        grouping = self.problem.groupings[self.scatter_place]
        return Scatter(
            grouping=grouping.name,
            levels=grouping.levels,
            variance=np.append(variance, variance.mean()),
            df=np.append(df + prior_df, total_df),
            codes=codes,
        )

    def information(self, precision: np.ndarray | float = 1.0) -> CrossProducts:
        """Cross-products that weigh each row by what its weighing really tells, and by its relative `precision`."""
        rows, weights = informative_rows(self.observations, self.problem.rows, self.response, self.fitted)
        y = self.problem.values(self.solution, rows) + self.response.values - self.fitted
        return self.problem.cross_products(y[:, None], rows, weights * precision)


def _line_and_rest(problem: Problem, response: WorkingResponse) -> tuple[np.ndarray, CrossProducts]:
    x = problem.rows.x
    line = response.values @ x / len(x)  # the columns of x are orthogonal, with a mean square of one
    cross = problem.cross_products((response.values - x @ line)[:, None])
    cross.ww[0, -1, -1] += response.imputed_ss
    return line, cross
