"""What every fitted regression answers, whether it is a least-squares line or a mixed model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError
from pybiomass.stats.design import Design
from pybiomass.stats.forecast import Forecast
from pybiomass.stats.formula import Formula
from pybiomass.stats.imputation import WorkingResponse
from pybiomass.stats.observations import Observations
from pybiomass.stats.re_form import NO_EFFECTS

RESIDUAL_SD = ("Residual", "sd__Observation")  # its group and term, as broom.mixed names them

# Turns a user's table into one with the columns that the formula names.
type Prepare = Callable[[pd.DataFrame], pd.DataFrame]


class Scatter(NamedTuple):
    """The residual variance that the intervals use. Each array has an entry for each fitted row."""

    grouping: str  # "Residual" where no groups have their own
    levels: list[str]
    codes: np.ndarray
    variance: np.ndarray
    df: np.ndarray


class FTest(NamedTuple):
    statistic: float
    num_df: float
    den_df: float
    p_value: float


NOT_TESTED = FTest(np.nan, np.nan, np.nan, np.nan)


class Influence(NamedTuple):
    """For each fitted row, what R's rstandard and cooks.distance give."""

    standardized: np.ndarray
    cooks_distance: np.ndarray


class Regression(ABC):
    """One formula fitted to one table. It does not change once it is made. Arrays by row are for the rows used."""

    observations: Observations
    response: WorkingResponse
    robust: bool

    @property
    def formula(self) -> Formula:
        return self.observations.formula

    @property
    def design(self) -> Design:
        return self.observations.design

    @property
    def mixed(self) -> bool:
        return bool(self.formula.groupings)

    @property
    def plain(self) -> bool:
        """Whether it was fitted to the responses as they are, so that lm or lme4 can match its likelihood."""
        return self.observations.exact and not self.robust

    # What was estimated

    @property
    @abstractmethod
    def beta(self) -> np.ndarray:
        """The fixed effects."""

    @property
    @abstractmethod
    def theta(self) -> np.ndarray:
        """The variance parameters of the random effects, in the solver's coordinates. A line has none."""

    @property
    @abstractmethod
    def reml(self) -> bool:
        """Whether `log_lik` is a restricted likelihood."""

    @property
    @abstractmethod
    def rss(self) -> float:
        """The residual sum of squares, penalised in a mixed model."""

    @property
    @abstractmethod
    def residual_df(self) -> int:
        """What `rss` is divided by, for σ²."""

    @property
    def sigma(self) -> float:
        return float(np.sqrt(self.rss / self.residual_df))

    @property
    @abstractmethod
    def log_lik(self) -> float:
        """As R's logLik gives it; missing unless the fit is `plain`."""

    @abstractmethod
    def log_lik_as(self, reml: bool) -> float:
        """The restricted or the full likelihood, at the fitted θ."""

    @property
    def n_parameters(self) -> int:
        return self.observations.p + len(self.theta) + 1

    @property
    @abstractmethod
    def smallest_group_sd(self) -> float:
        """The least SD of the random effects in any direction, as a multiple of σ; infinite for a line."""

    @property
    @abstractmethod
    def singular(self) -> bool: ...

    @property
    @abstractmethod
    def scatter(self) -> Scatter: ...

    @property
    def learns_scatter(self) -> bool:
        """Whether its rows are weighted by a scatter that it estimates, so that `refitted` changes the weights too."""
        return self.observations.scatter_weights is not None

    @abstractmethod
    def refitted(self, response: WorkingResponse, step: float) -> Regression:
        """The same regression, fitted to another working response. Any scatter weights move by a `step` of 0 to 1."""

    # Row by row

    @property
    @abstractmethod
    def fitted(self) -> np.ndarray:
        """The fitted values, random effects included."""

    @property
    @abstractmethod
    def leverage(self) -> np.ndarray: ...

    @property
    def residuals(self) -> np.ndarray:
        """Missing for batched and censored rows, which have none of their own."""
        has_own = ~np.isnan(self.observations.weighings.own)
        return np.where(has_own, self.observations.observed - self.fitted, np.nan)

    @property
    def weighted_residuals(self) -> np.ndarray:
        return self.residuals * np.sqrt(self.observations.case_weights)

    @property
    def unfitted_share(self) -> np.ndarray:
        """One less the leverage; missing for a row that the model fits exactly."""
        return np.where(self.leverage < 1 - 1e-9, 1 - self.leverage, np.nan)

    def influence(self) -> Influence:
        """lme4's definitions, for the fits that statsmodels has none for."""
        standardized = self.weighted_residuals / (self.sigma * np.sqrt(self.unfitted_share))
        cooks_distance = standardized**2 * self.leverage / (self.unfitted_share * self.observations.p)
        return Influence(standardized, cooks_distance)

    # Inference

    @property
    @abstractmethod
    def covariance(self) -> np.ndarray:
        """Of the fixed effects."""

    @abstractmethod
    def t_tests(self, contrasts: np.ndarray, level: float) -> pd.DataFrame:
        """For each row of `contrasts` times β: `estimate`, `std_error`, `statistic`, `df`, `p_value` and the limits."""

    @abstractmethod
    def f_test(self, contrasts: np.ndarray) -> FTest:
        """The Wald test that `contrasts` times β is all zero."""

    @abstractmethod
    def reset_test(self) -> FTest:
        """Ramsey's test for adding the square of the fixed part; or its cube, in a model that can bend already."""

    @abstractmethod
    def variance_components(self) -> dict[tuple[str, str], float]:
        """Standard deviations and correlations, by group and term."""

    @abstractmethod
    def group_effects(self, level: float, with_fixed: bool, centred: bool = False) -> list[pd.DataFrame]:
        """A table for each random term: its levels' effects or, `with_fixed`, their whole coefficients.

        If `centred`, the intercept is the line's height at the mean of the predictors.
        """

    @abstractmethod
    def effect_covariances(self) -> list[pd.DataFrame]:
        """A table for each block of random effects: each level's covariances, given the fixed effects and θ."""

    @abstractmethod
    def explained(self) -> dict[str, float]:
        """`r_squared`, and for a mixed model its marginal and conditional forms and the `icc`."""

    # New rows

    def centre(self, table: pd.DataFrame) -> np.ndarray:
        """The fitted line at each row of `table`, random effects included."""
        return self.design.matrices(table).x @ self.beta

    @abstractmethod
    def forecast(self, table: pd.DataFrame, label: str, stream: str = "") -> Forecast:
        """The forecast for those rows of `table` that have every predictor.

        `stream` names the rows behind the fit. Fits to the same animals share one, and so err together in the draws.
        """

    @abstractmethod
    def conditioned(self, re_form: str | None, allow_new_levels: bool) -> Regression:
        """The same fit, whose forecasts use only the random effects in `re_form`."""

    @abstractmethod
    def simulate(self, count: int, rng: np.random.Generator, re_form: str | None = NO_EFFECTS) -> np.ndarray:
        """(rows, count) responses from the fitted model, on its scale. Effects that are not in `re_form` are drawn."""

    @abstractmethod
    def refit_all(self, responses: np.ndarray) -> pd.DataFrame:
        """The estimates for each column of `responses`, with (group, term) columns. One that fails is all missing."""

    @property
    @abstractmethod
    def cells_per_refit(self) -> int:
        """How many numbers one column of `refit_all` takes in memory."""

    @property
    def is_confirmed(self) -> bool:
        """Whether statsmodels' own arithmetic made or checked it."""
        return True

    @abstractmethod
    def statsmodels(self, prepare: Prepare) -> Any:
        """statsmodels' results, which agree with this fit; an InputError that says why, where it can have none."""

    def check_not_imputed(self) -> None:
        if self.formula.offsets:
            raise InputError("statsmodels' linear models have no offset, so its results would mislead. Use `tidy`.")
        if not self.observations.exact:
            raise InputError(
                "statsmodels has no model of batched or censored weights, so its results would not be this fit's. "
                "Use `tidy`."
            )
