"""A mixed model as a `Regression`."""

from __future__ import annotations

import math
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, InputError
from pybiomass.stats.forecast import ErrorPart, Forecast
from pybiomass.stats.imputation import WorkingResponse
from pybiomass.stats.method import Method
from pybiomass.stats.mixed import effects, inference, simulation, variances
from pybiomass.stats.mixed.conditioning import Conditioning
from pybiomass.stats.mixed.draws import ErrorDraws
from pybiomass.stats.mixed.fit import SINGULAR, MixedFit
from pybiomass.stats.mixed.intervals import Uncertainty
from pybiomass.stats.mixed.means import MeanCorrection
from pybiomass.stats.mixed.problem import Problem
from pybiomass.stats.mixed.results import MixedResults, SparseMixedResults
from pybiomass.stats.mixed.statsmodels_model import checked_results, suits_statsmodels
from pybiomass.stats.observations import Observations
from pybiomass.stats.re_form import NO_EFFECTS
from pybiomass.stats.regression import FTest, Prepare, Regression, Scatter
from pybiomass.stats.results import BADLY_SCALED


class LearntScatter(NamedTuple):
    """What the rows of a fit with priors were last weighted by."""

    sigma: float
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class MixedRegression(Regression):
    observations: Observations
    response: WorkingResponse
    robust: bool
    optimum: MixedFit
    re_form: str | None = None  # the effects that its forecasts use
    allow_new_levels: bool = True

    @classmethod
    def fit(cls, observations: Observations, response: WorkingResponse, method: Method) -> Self:
        problem = Problem(observations, method.reml, method.prior_sds)
        if method.prior_sds is not None:
            x = problem.rows.x
            about_line = response.values - x @ (response.values @ x) / len(x)
            sigma = about_line.std() / np.sqrt(observations.typical_variance)
            problem = problem.with_scatter(float(sigma), np.ones(observations.n))
        return cls._of(MixedFit.search(problem, response, _place(problem, method.scatter_by)), method.robust)

    @classmethod
    def at(
        cls,
        theta: np.ndarray,
        scatter: LearntScatter | None,
        observations: Observations,
        response: WorkingResponse,
        method: Method,
    ) -> Self:
        """The regression whose optimum is known to be `theta`."""
        problem = Problem(observations, method.reml, method.prior_sds)
        if scatter is not None:
            problem = problem.with_scatter(*scatter)
        return cls._of(MixedFit.at(theta, problem, response, _place(problem, method.scatter_by)), method.robust)

    @classmethod
    def _of(cls, optimum: MixedFit, robust: bool) -> Self:
        return cls(optimum.observations, optimum.response, robust, optimum)

    def refitted(self, response: WorkingResponse, step: float) -> MixedRegression:
        return self._of(self.optimum.refitted(response, step), self.robust)

    def finished(self) -> Self:
        """The fit as a model file will give it again, once statsmodels has found the same effects and likelihood."""
        fit = self._of(replace(self.optimum, scatter_start=None), self.robust)
        # Where only the formula's units are too much for statsmodels, it confirms the fit in the solver's.
        if fit._results is None and checked_results(fit.optimum, standardized=True) is None:
            raise FitError(
                f"statsmodels does not confirm the optimum of '{fit.formula.text}', so the fit cannot be trusted. "
                "The groups may explain the response almost exactly."
            )
        return fit

    @property
    def is_confirmed(self) -> bool:
        return suits_statsmodels(self.optimum)

    @property
    def learnt_scatter(self) -> LearntScatter | None:
        prior = self.optimum.structure.prior
        weights = self.observations.scatter_weights
        return None if prior is None or weights is None else LearntScatter(prior.sigma, weights)

    @cached_property
    def _results(self) -> Any | None:
        return checked_results(self.optimum)

    def statsmodels(self, prepare: Prepare) -> MixedResults:
        self.check_not_imputed()
        if self.robust:
            raise InputError(
                "statsmodels has no robust mixed model, so its results would not be this fit's. Use `tidy`."
            )
        if self._results is None:
            raise InputError(BADLY_SCALED)
        wrapper = MixedResults if suits_statsmodels(self.optimum) else SparseMixedResults
        return wrapper.of(self._results, self.observations, prepare)

    @property
    def beta(self) -> np.ndarray:
        return self.optimum.beta

    @property
    def theta(self) -> np.ndarray:
        return self.optimum.theta

    @property
    def reml(self) -> bool:
        return self.optimum.structure.reml

    @property
    def rss(self) -> float:
        return self.optimum.solution.rss

    @property
    def residual_df(self) -> int:
        return self.optimum.structure.df

    @property
    def log_lik(self) -> float:
        return self.optimum.log_lik if self.plain else np.nan

    def log_lik_as(self, reml: bool) -> float:
        if reml == self.reml or not self.plain:
            return self.log_lik
        problem = copy(self.optimum.problem)
        problem.structure = problem.structure._replace(reml=reml)
        return replace(self.optimum, problem=problem).log_lik

    @property
    def n_parameters(self) -> int:
        if not self.learns_scatter:
            return super().n_parameters
        return self.observations.p + len(self.theta) + math.ceil(self.optimum.variance_function.effective_parameters)

    @property
    def smallest_group_sd(self) -> float:
        return min(float(np.linalg.svd(factor, compute_uv=False).min()) for factor in self.optimum.factors)

    @property
    def singular(self) -> bool:
        return self.smallest_group_sd < SINGULAR

    @property
    def scatter(self) -> Scatter:
        return self.optimum.scatter

    @property
    def fitted(self) -> np.ndarray:
        return self.optimum.fitted

    @property
    def leverage(self) -> np.ndarray:
        return self.optimum.leverage

    @property
    def covariance(self) -> np.ndarray:
        return self.optimum.covariance

    def t_tests(self, contrasts: np.ndarray, level: float) -> pd.DataFrame:
        return inference.t_tests(self.optimum, contrasts, level)

    def f_test(self, contrasts: np.ndarray) -> FTest:
        return inference.f_test(self.optimum, contrasts)

    def reset_test(self) -> FTest:
        return inference.reset_test(self.optimum)

    def variance_components(self) -> dict[tuple[str, str], float]:
        batch = variances.variance_components(self.optimum.problem, self.optimum.factors, np.array([self.sigma]))
        return {name: float(values[0]) for name, values in batch.items()}

    def explained(self) -> dict[str, float]:
        return variances.explained(self.optimum)

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        return Uncertainty.of(self.optimum)

    @cached_property
    def _mean_correction(self) -> MeanCorrection:
        return MeanCorrection(self._uncertainty)

    def group_effects(self, level: float, with_fixed: bool, centred: bool = False) -> list[pd.DataFrame]:
        if with_fixed:
            return effects.group_coefficients(self._uncertainty, level, centred)
        return effects.departures(self.optimum, level)

    def effect_covariances(self) -> list[pd.DataFrame]:
        return effects.covariance_tables(self.optimum)

    def conditioned(self, re_form: str | None, allow_new_levels: bool) -> Self:
        Conditioning.of(self.optimum, re_form)  # refuses effects that the model lacks
        return replace(self, re_form=re_form, allow_new_levels=allow_new_levels)

    def centre(self, table: pd.DataFrame) -> np.ndarray:
        return self.optimum.centre(self.optimum.problem.convert(self.design.matrices(table)))

    def forecast(self, table: pd.DataFrame, label: str, stream: str = "") -> Forecast:
        optimum = self.optimum
        matrices = self.design.matrices(table)
        complete = np.flatnonzero(matrices.complete)
        matrices = matrices.take(complete)
        conditioning = Conditioning.of(optimum, self.re_form)
        rows = conditioning.rows(matrices)
        if not self.allow_new_levels:
            conditioning.check_no_new_levels(rows)
        centre = optimum.centre(rows)
        codes = optimum.scatter_codes(rows)
        typical = optimum.variance_function.at(centre, codes)
        relative_variance = self.observations.relative_variance(table)[complete] / self.observations.typical_variance
        scatter = typical._replace(variance=typical.variance * relative_variance)
        among_animals = ErrorPart(scatter.variance, optimum.variance_function.df(scatter, codes))
        shift = self._uncertainty.shift(rows)

        flags = {"flag_extrapolated": self.observations.outside_range(table)[complete]}
        unseen = [new & conditioning.uses(place) for place, new in enumerate(self._uncertainty.unseen(rows))]
        unseen_taxon = np.zeros(len(complete), bool)
        if optimum.scatter_place is not None:
            unseen_taxon = unseen.pop(optimum.scatter_place)
        if unseen:
            flags["flag_new_group"] = np.any(unseen, axis=0)

        forecast = Forecast(
            rows=complete,
            label=label,
            scale=self.formula.scale,
            centre=centre,
            scatter=scatter.variance,
            mean_correction=self._mean_correction.at(rows),
            parts=self._uncertainty.error_parts(rows, shift, among_animals),
            errors=partial(ErrorDraws, self._uncertainty, rows, shift, scatter, stream),
            unseen=unseen_taxon,
            flags=flags,
            line_error=partial(inference.line_error, optimum, rows),
        )
        for place in conditioning.partly_kept_places:
            between = self._uncertainty.between_variance(conditioning.left_out(matrices), place)
            forecast = forecast.widened("effects left out", own=between)
        return forecast

    def simulate(self, count: int, rng: np.random.Generator, re_form: str | None = NO_EFFECTS) -> np.ndarray:
        return simulation.simulate(Conditioning.of(self.optimum, re_form), count, rng)

    def refit_all(self, responses: np.ndarray) -> pd.DataFrame:
        return simulation.refit_all(self.optimum, responses)

    @property
    def cells_per_refit(self) -> int:
        return self.observations.n + self.optimum.cross.cells


def _place(problem: Problem, grouping: str | None) -> int | None:
    if grouping is None:
        return None
    return [each.name for each in problem.groupings].index(grouping)
