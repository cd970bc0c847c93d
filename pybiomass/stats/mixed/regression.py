"""A mixed model as a `Regression`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, InputError
from pybiomass.stats.forecast import Forecast
from pybiomass.stats.imputation import WorkingResponse
from pybiomass.stats.mixed import effects, inference, simulation, variances
from pybiomass.stats.mixed.draws import ErrorDraws
from pybiomass.stats.mixed.fit import SINGULAR, MixedFit
from pybiomass.stats.mixed.intervals import Uncertainty
from pybiomass.stats.mixed.problem import Problem
from pybiomass.stats.mixed.results import MixedResults
from pybiomass.stats.mixed.statsmodels_model import checked_results
from pybiomass.stats.observations import Observations
from pybiomass.stats.regression import FTest, Prepare, Regression, Scatter
from pybiomass.stats.results import BADLY_SCALED


@dataclass(frozen=True, eq=False)
class MixedRegression(Regression):
    observations: Observations
    response: WorkingResponse
    robust: bool
    optimum: MixedFit

    @classmethod
    def fit(
        cls, observations: Observations, response: WorkingResponse, reml: bool, robust: bool, scatter_by: str | None
    ) -> Self:
        problem = Problem(observations, reml)
        return cls(observations, response, robust, MixedFit.search(problem, response, _place(problem, scatter_by)))

    @classmethod
    def at(
        cls,
        theta: np.ndarray,
        observations: Observations,
        response: WorkingResponse,
        reml: bool,
        robust: bool,
        scatter_by: str | None,
    ) -> Self:
        """The regression whose optimum is known to be `theta`."""
        problem = Problem(observations, reml)
        return cls(observations, response, robust, MixedFit.at(theta, problem, response, _place(problem, scatter_by)))

    def refitted(self, response: WorkingResponse) -> MixedRegression:
        optimum = MixedFit.search(self.optimum.problem, response, self.optimum.scatter_place, near=self.theta)
        return MixedRegression(self.observations, response, self.robust, optimum)

    def checked(self) -> Self:
        """Itself, once statsmodels has found the same effects and likelihood at its optimum.

        With several groupings statsmodels needs a dense column for each level, so that waits until it is asked for.
        """
        if len(self.formula.groupings) > 1 or self._results is not None:
            return self
        if (
            checked_results(self.optimum, standardized=True) is not None
        ):  # only the formula's units were too much for it
            return self
        raise FitError(
            f"statsmodels does not confirm the optimum of '{self.formula.text}', so the fit cannot be trusted. "
            "The groups may explain the response almost exactly."
        )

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
        return MixedResults.of(self._results, self.observations, prepare)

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
        return float(self.optimum.solution.rss[0])

    @property
    def residual_df(self) -> int:
        return self.optimum.structure.df

    @property
    def log_lik(self) -> float:
        return self.optimum.log_lik if self.plain else np.nan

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

    def group_effects(self, level: float, with_fixed: bool, centred: bool = False) -> list[pd.DataFrame]:
        return effects.group_effects(self._uncertainty, level, with_fixed, centred)

    def forecast(self, table: pd.DataFrame, label: str, stream: str = "") -> Forecast:
        optimum = self.optimum
        matrices = self.design.matrices(table)
        complete = np.flatnonzero(matrices.complete)
        rows = optimum.problem.convert(matrices.take(complete))
        relative_variance = self.observations.relative_variance(table)[complete]
        scatter = self.scatter.variance[optimum.scatter_codes(rows)] * relative_variance
        shift = self._uncertainty.shift(rows)

        flags = {"flag_extrapolated": self.observations.outside_range(table)[complete]}
        unseen = self._uncertainty.unseen(rows)
        unseen_taxon = np.zeros(len(complete), bool)
        if optimum.scatter_place is not None:
            unseen_taxon = unseen.pop(optimum.scatter_place)
        if unseen:
            flags["flag_new_group"] = np.any(unseen, axis=0)

        return Forecast(
            rows=complete,
            label=label,
            scale=self.formula.scale,
            centre=optimum.centre(rows),
            scatter=scatter,
            parts=self._uncertainty.error_parts(rows, shift, scatter),
            errors=partial(ErrorDraws, self._uncertainty, rows, shift, relative_variance, stream),
            unseen=unseen_taxon,
            flags=flags,
        )

    def simulate(self, count: int, rng: np.random.Generator, conditional: bool = False) -> np.ndarray:
        return simulation.simulate(self.optimum, count, rng, conditional)

    def refit_all(self, responses: np.ndarray) -> pd.DataFrame:
        return simulation.refit_all(self.optimum, responses)

    @property
    def cells_per_refit(self) -> int:
        return self.observations.n + self.optimum.cross.zw.size + self.optimum.cross.ww.size


def _place(problem: Problem, grouping: str | None) -> int | None:
    if grouping is None:
        return None
    return [each.name for each in problem.groupings].index(grouping)
