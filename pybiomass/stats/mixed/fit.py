"""A mixed model at its optimum: the effects, the fitted values, and each group's scatter."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pybiomass.errors import FitError
from pybiomass.stats.censoring import covariance_from_scatter
from pybiomass.stats.design import Matrices
from pybiomass.stats.imputation import WorkingResponse, informative_rows
from pybiomass.stats.mixed.nearby import Nearby
from pybiomass.stats.mixed.optimise import Optimum, best_optimum, derivatives, descend
from pybiomass.stats.mixed.problem import Problem
from pybiomass.stats.mixed.solution import Solution
from pybiomass.stats.mixed.structure import CrossProducts, Structure
from pybiomass.stats.observations import Observations
from pybiomass.stats.regression import Scatter
from pybiomass.stats.scatter import Residuals, RowScatter, VarianceFunction

SINGULAR = 1e-4  # lme4's tolerance for a standard deviation of zero, relative to the residual one
_RUNAWAY = 1e5  # a relative SD that means that no residual is left


@dataclass(frozen=True, eq=False)
class MixedFit:
    """A least-squares line is taken from the response first, for precision. `cross` and `solution` are of the rest."""

    problem: Problem
    response: WorkingResponse
    line: np.ndarray  # that line's coefficients, in the solver's coordinates
    cross: CrossProducts
    theta: np.ndarray
    scatter_place: int | None  # the grouping whose levels have their own residual variance; None if all have σ²
    scatter_start: VarianceFunction | None = None  # that of a fit much like this one, to save time
    found: Optimum | None = None  # what the search ended with; a stored fit has none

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
        if problem.structure.prior is None:
            theta = np.where(np.abs(theta) < SINGULAR / 10, 0.0, theta)
        return cls(problem, response, line, cross, theta, scatter_place, found=found._replace(theta=theta[None]))

    @classmethod
    def at(cls, theta: np.ndarray, problem: Problem, response: WorkingResponse, scatter_place: int | None) -> MixedFit:
        if theta.shape != (sum(int(pattern.sum()) for pattern in problem.structure.patterns),):
            raise FitError("The variance parameters are not those of this formula.")
        line, cross = _line_and_rest(problem, response)
        return cls(problem, response, line, cross, theta, scatter_place)

    def refitted(self, response: WorkingResponse, step: float) -> MixedFit:
        """The fit to another response. With a prior, the weights move by `step` towards the scatter of this fit."""
        problem = self.problem
        if self.structure.prior is not None:
            assumed = self.structure.prior.sigma**2 / self.observations.case_weights
            variance = assumed * (self.scatter.variance / assumed) ** step * self.observations.given_weights
            problem = problem.with_scatter(float(np.sqrt(variance.mean())), variance.mean() / variance)
        found = MixedFit.search(problem, response, self.scatter_place, near=self.theta)
        return replace(found, scatter_start=self.variance_function)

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
        return Solution.of(self.structure, self.cross, self.factors)

    @property
    def optimum(self) -> Optimum:
        """For a stored fit, the search goes on from its θ."""
        return self.found or descend(self.structure, self.cross, self.theta[None])

    @cached_property
    def hessian(self) -> np.ndarray:
        """The deviance's, with respect to θ. That of a large problem's `optimum` is only approximate."""
        return derivatives(self.structure, self.cross, self.theta[None]).hessian[0]

    @cached_property
    def nearby(self) -> Nearby:
        return Nearby.of(self.structure, self.cross, self.theta)

    @property
    def beta(self) -> np.ndarray:
        return self.observations.basis @ (self.line + self.solution.fixed)

    @property
    def sigma(self) -> float:
        return float(np.sqrt(self.solution.rss / self.structure.df))

    @property
    def log_lik(self) -> float:
        return self.problem.log_lik(self.solution.deviance)

    @cached_property
    def standardized_covariance(self) -> np.ndarray:
        """Of the fixed effects in the solver's coordinates, at the fitted variances."""
        covariance = self.sigma**2 * self.informed_solution.fixed_covariance
        if self.observations.weighings.censored.any():
            covariance = covariance + self._covariance_from_scatter()
        return covariance

    def _covariance_from_scatter(self) -> np.ndarray:
        rows, weights = self._informative_rows

        def regress(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            cross = self.problem.cross_products(y[:, None], rows, weights)
            cross.ww[0, -1, -1] = 2 * cross.ww[0, -1, -1] + 1  # so that an exact fit can be solved for too
            solution = Solution.of(self.structure, cross, self.factors)
            return solution.fixed, solution.values(rows)

        return covariance_from_scatter(
            self.observations,
            self.fitted,
            self.scatter.variance,
            self._row_scatter.by_common,
            self.variance_function.prior_precision,
            regress,
        )

    @property
    def covariance(self) -> np.ndarray:
        """Of the fixed effects, as lme4 gives it."""
        basis = self.observations.basis
        return basis @ self.standardized_covariance @ basis.T

    def centre(self, rows: Matrices) -> np.ndarray:
        """The fitted line, random effects included, at any rows in the solver's coordinates."""
        return rows.x @ self.line + self.solution.values(rows)

    @cached_property
    def fitted(self) -> np.ndarray:
        return self.centre(self.problem.rows)

    @property
    def varying_places(self) -> list[int]:
        """The groupings that have several levels. The effects of one with a single level are shared, as β is."""
        return [place for place, levels in enumerate(self.structure.levels) if levels > 1]

    @property
    def shared_part(self) -> np.ndarray:
        """The fitted values without the effects that vary between groups."""
        return self.fitted - self.solution.values(self.problem.rows.only(self.varying_places, fixed=False))

    @cached_property
    def leverage(self) -> np.ndarray:
        return self.observations.case_weights * self.solution.variances(self.problem.rows)

    @property
    def scatter_groups(self) -> int:
        return 1 if self.scatter_place is None else self.structure.levels[self.scatter_place]

    def scatter_codes(self, rows: Matrices) -> np.ndarray:
        """Each row's group in the `variance_function`."""
        if self.scatter_place is None:
            return np.zeros(len(rows.x), int)
        return np.minimum(rows.groups[self.scatter_place].codes, self.scatter_groups)

    @property
    def residuals(self) -> Residuals:
        """They are scaled to the typical case weight, so the unit of the weights is of no account."""
        observations = self.observations
        censored = observations.weighings.censored
        values = np.where(censored, observations.observed, self.response.values) - self.fitted
        return Residuals(
            values=values * np.sqrt(observations.given_weights * observations.typical_variance),
            censored=censored,
            informative=1 - self.response.missing_information,
            leverage=self.leverage if observations.exact else self._informative_leverage(),
            fitted=self.fitted,
            codes=self.scatter_codes(self.problem.rows),
        )

    def _informative_leverage(self) -> np.ndarray:
        rows, weights = self._informative_rows
        return weights * self.observations.case_weights * self.informed_solution.variances(rows)

    def prior_variance_function(self) -> VarianceFunction:
        if self.structure.prior is not None:
            return VarianceFunction.for_log_masses(self.fitted, self.scatter_groups)
        variance = self.sigma**2 * self.observations.typical_variance
        return VarianceFunction.for_any_response(variance, self.scatter_groups)

    @cached_property
    def variance_function(self) -> VarianceFunction:
        return (self.scatter_start or self.prior_variance_function()).fitted_to(self.residuals)

    @cached_property
    def _row_scatter(self) -> RowScatter:
        return self.variance_function.at(self.fitted, self.scatter_codes(self.problem.rows))

    @cached_property
    def scatter(self) -> Scatter:
        observations = self.observations
        codes = self.scatter_codes(self.problem.rows)
        variance = self._row_scatter.variance / (observations.given_weights * observations.typical_variance)
        df = self.variance_function.df(self._row_scatter, codes)
        if self.scatter_place is None:
            return Scatter("Residual", ["all"], codes, variance, df)
        grouping = self.problem.groupings[self.scatter_place]
        return Scatter(grouping.name, grouping.levels, codes, variance, df)

    @cached_property
    def _informative_rows(self) -> tuple[Matrices, np.ndarray]:
        return informative_rows(self.observations, self.problem.rows, self.response, self.fitted)

    @cached_property
    def informed_solution(self) -> Solution:
        """The `solution`, with covariances for only what batched and censored weighings really tell."""
        if self.observations.exact:
            return self.solution
        return Solution.of(self.structure, self.information(), self.factors)

    def information(self, precision: np.ndarray | float = 1.0) -> CrossProducts:
        """Cross-products that weigh each row by what its weighing really tells, and by its relative `precision`."""
        rows, weights = self._informative_rows
        y = self.solution.values(rows) + self.response.values - self.fitted
        return self.problem.cross_products(y[:, None], rows, weights * precision)


def _line_and_rest(problem: Problem, response: WorkingResponse) -> tuple[np.ndarray, CrossProducts]:
    x = problem.rows.x
    line = response.values @ x / len(x)  # the columns of x are orthogonal, with a mean square of one
    cross = problem.cross_products((response.values - x @ line)[:, None])
    cross.ww[0, -1, -1] += response.imputed_ss
    return line, cross
