"""A regression with no random effects. statsmodels fits it, and gives its tests and influence.

statsmodels is given X centred and scaled, since it loses digits on predictors such as a year or an area cubed.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.diagnostic import linear_reset
from statsmodels.stats.outliers_influence import OLSInfluence

from pybiomass.stats.censoring import covariance_from_scatter
from pybiomass.stats.design import Matrices
from pybiomass.stats.forecast import ErrorPart, Errors, Forecast, covariance_root, named_generator, t_factors
from pybiomass.stats.imputation import WorkingResponse, informative_rows, winsorized
from pybiomass.stats.line_results import fit_huber, fit_least_squares, named_results
from pybiomass.stats.observations import Observations
from pybiomass.stats.re_form import NO_EFFECTS, kept_effects
from pybiomass.stats.regression import NOT_TESTED, RESIDUAL_SD, FTest, Influence, Prepare, Regression, Scatter
from pybiomass.stats.results import check_agrees


@dataclass(frozen=True, eq=False)
class Line(Regression):
    observations: Observations
    response: WorkingResponse
    robust: bool
    least_squares: Any  # statsmodels' results for the working response

    @classmethod
    def fit(cls, observations: Observations, response: WorkingResponse, robust: bool) -> Line:
        x = observations.x @ observations.basis
        weights = observations.case_weights if observations.weighted else None
        return cls(observations, response, robust, fit_least_squares(response.values, x, weights))

    @classmethod
    def fit_huber(cls, observations: Observations) -> Line:
        """Huber's line through exact weights. Its pseudo-observations give the scatter for intervals."""
        x = observations.x @ observations.basis
        fitted = x @ fit_huber(observations.observed, x, observations.case_weights).params
        values = winsorized(observations.observed, fitted, 1 / np.sqrt(observations.case_weights))
        return cls.fit(observations, WorkingResponse.complete(values), robust=True)

    def refitted(self, response: WorkingResponse, step: float) -> Line:
        return Line.fit(self.observations, response, self.robust)

    @property
    def _x(self) -> np.ndarray:
        """X, centred and scaled."""
        return self.least_squares.model.exog

    @property
    def beta(self) -> np.ndarray:
        return self.observations.basis @ self.least_squares.params

    @property
    def theta(self) -> np.ndarray:
        return np.zeros(0)

    @property
    def reml(self) -> bool:
        return False

    @property
    def rss(self) -> float:
        return float(self.least_squares.ssr) + self.response.imputed_ss

    @property
    def residual_df(self) -> int:
        return self.observations.n - self.observations.p

    @property
    def informed_df(self) -> float:
        """`residual_df`, less what imputed responses do not tell."""
        return max(self.residual_df - float(self.response.missing_information.sum()), 1.0)

    @property
    def log_lik(self) -> float:
        return float(self.least_squares.llf) if self.plain else np.nan

    def log_lik_as(self, reml: bool) -> float:
        if not (reml and self.plain):
            return self.log_lik
        observations = self.observations
        _, log_det = np.linalg.slogdet(self.least_squares.normalized_cov_params)
        log_det += 2 * np.linalg.slogdet(observations.basis).logabsdet  # of (X'WX)⁻¹, in the formula's units
        deviance = self.residual_df * (1 + np.log(2 * np.pi * self.sigma**2)) - log_det
        return float(np.log(observations.case_weights).sum() - deviance) / 2

    @property
    def smallest_group_sd(self) -> float:
        return np.inf

    @property
    def singular(self) -> bool:
        return False

    @cached_property
    def scatter(self) -> Scatter:
        n = self.observations.n
        variance = self._variance / self.observations.case_weights
        return Scatter("Residual", ["all"], np.zeros(n, int), variance, np.full(n, self.informed_df))

    @property
    def _variance(self) -> float:
        """Of a row whose case weight is one."""
        return float(self.least_squares.ssr) / self.informed_df

    @property
    def fitted(self) -> np.ndarray:
        return self.least_squares.fittedvalues

    @cached_property
    def _influence(self) -> OLSInfluence:
        if not self.observations.weighted:
            return OLSInfluence(self.least_squares)
        model = self.least_squares.model
        return OLSInfluence(OLS(model.wendog, model.wexog).fit())  # it knows nothing of weights

    @property
    def leverage(self) -> np.ndarray:
        return self._influence.hat_matrix_diag

    def influence(self) -> Influence:
        if not self.plain:
            return super().influence()
        with np.errstate(divide="ignore", invalid="ignore"):
            standardized = self._influence.resid_studentized_internal
            cooks_distance, _ = self._influence.cooks_distance
        fitted_exactly = np.isnan(self.unfitted_share)
        return Influence(
            np.where(fitted_exactly, np.nan, standardized), np.where(fitted_exactly, np.nan, cooks_distance)
        )

    @cached_property
    def _informative(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows of X and their weights, for only what batched and censored weighings really tell."""
        rows, weights = informative_rows(self.observations, Matrices(self._x, []), self.response, self.fitted)
        return rows.x, weights * self.observations.case_weights

    @cached_property
    def _inference(self) -> Any:
        """The statsmodels results whose covariance is that of the coefficients."""
        observations = self.observations
        if self.plain:
            return self.least_squares
        if observations.exact:
            return fit_huber(observations.observed, self._x, observations.case_weights)
        x, weights = self._informative
        on_the_line = x @ self.least_squares.params
        return fit_least_squares(on_the_line, x, weights, variance=self.sigma**2, df=self.informed_df)

    @cached_property
    def _standardized_covariance(self) -> np.ndarray:
        covariance = self._inference.cov_params()
        if not self.observations.weighings.censored.any():
            return covariance
        x, weights = self._informative

        def regress(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            results = fit_least_squares(y, x, weights)
            return results.params, results.fittedvalues

        one_variance = np.ones((self.observations.n, 1))
        return covariance + covariance_from_scatter(
            self.observations, self.fitted, self.scatter.variance, one_variance, np.zeros(1), regress
        )

    @property
    def covariance(self) -> np.ndarray:
        basis = self.observations.basis
        return basis @ self._standardized_covariance @ basis.T

    def t_tests(self, contrasts: np.ndarray, level: float) -> pd.DataFrame:
        tests = self._inference.t_test(
            contrasts @ self.observations.basis, cov_p=self._standardized_covariance, use_t=True
        )
        lower, upper = tests.conf_int(alpha=1 - level).T
        return pd.DataFrame(
            {
                "estimate": np.ravel(tests.effect),
                "std_error": np.ravel(tests.sd),
                "statistic": np.ravel(tests.tvalue),
                "df": float(tests.df_denom),
                "p_value": np.ravel(tests.pvalue),
                "conf_low": lower,
                "conf_high": upper,
            }
        )

    def f_test(self, contrasts: np.ndarray) -> FTest:
        same_hypothesis = np.linalg.qr((contrasts @ self.observations.basis).T).Q.T  # with rows of one size
        test = self._inference.f_test(same_hypothesis, cov_p=self._standardized_covariance)
        return FTest(float(test.fvalue), len(contrasts), float(test.df_denom), float(test.pvalue))

    def reset_test(self) -> FTest:
        centre = self.fitted.mean() if self.formula.has_intercept else 0.0
        size = np.abs(self.fitted - centre).max()
        df = self.informed_df - 1
        if df < 1 or size <= 1e-9 * self.sigma:
            return NOT_TESTED
        y = (self.response.values - centre) / size  # so that its square is of the size of X
        square = ((self.fitted - centre) / size) ** 2
        if OLS(square, self._x).fit().ssr <= 1e-9 * (square @ square):  # as when every predictor is a factor
            return NOT_TESTED
        if self.observations.weighted:  # linear_reset would refit without the weights
            weights = self.observations.case_weights
            curved = fit_least_squares(y, np.column_stack([self._x, square]), weights)
            statistic, _, _ = curved.compare_f_test(fit_least_squares(y, self._x, weights))
        else:
            statistic = linear_reset(OLS(y, self._x).fit(), power=2, use_f=True).fvalue
        statistic = float(statistic) * df / (self.residual_df - 1)  # imputed responses add no degrees of freedom
        return FTest(statistic, 1, df, float(special.fdtrc(1, df, statistic)))

    def variance_components(self) -> dict[tuple[str, str], float]:
        return {RESIDUAL_SD: self.sigma}

    def group_effects(self, level: float, with_fixed: bool, centred: bool = False) -> list[pd.DataFrame]:
        return []

    def effect_covariances(self) -> list[pd.DataFrame]:
        return []

    def explained(self) -> dict[str, float]:
        results = self.least_squares
        total = results.centered_tss if self.formula.has_intercept else results.uncentered_tss
        return {"r_squared": float(1 - self.rss / (total + self.response.imputed_ss))}

    @cached_property
    def _for_intervals(self) -> Any:
        """The statsmodels results behind the intervals. How far their line is from this one counts as its error."""
        if self.observations.exact:
            return self.least_squares
        x, weights = self._informative
        y = x @ self.least_squares.params + self.least_squares.resid
        return fit_least_squares(y, x, weights, variance=self._variance, df=self.informed_df)

    def forecast(self, table: pd.DataFrame, label: str, stream: str = "") -> Forecast:
        matrices = self.design.matrices(table)
        rows = np.flatnonzero(matrices.complete)
        x = matrices.x[rows] @ self.observations.basis
        centre = self.least_squares.predict(x)
        line = self._for_intervals.get_prediction(x, weights=1.0)
        shift = line.predicted_mean - centre
        scatter = self._variance * self.observations.relative_variance(table)[rows]
        draws = _LineDraws(x, self._for_intervals.cov_params(), shift, np.sqrt(scatter), self.informed_df, stream)
        return Forecast(
            rows=rows,
            label=label,
            scale=self.formula.scale,
            centre=centre,
            scatter=scatter,
            mean_correction=np.zeros(len(rows)),
            parts=[ErrorPart(scatter + line.var_pred_mean + shift**2, self.informed_df)],
            errors=draws.errors,
            unseen=np.zeros(len(rows), bool),
            flags={"flag_extrapolated": self.observations.outside_range(table)[rows]},
            line_error=partial(self._line_error, x),
        )

    def _line_error(self, x: np.ndarray) -> ErrorPart:
        return ErrorPart(np.einsum("np,np->n", x @ self._standardized_covariance, x), self.informed_df)

    def conditioned(self, re_form: str | None, allow_new_levels: bool) -> Line:
        kept_effects(self.design, re_form)  # refuses any grouping
        return self

    def simulate(self, count: int, rng: np.random.Generator, re_form: str | None = NO_EFFECTS) -> np.ndarray:
        kept_effects(self.design, re_form)  # refuses any grouping
        sd = self.sigma / np.sqrt(self.observations.case_weights)
        return self.fitted[:, None] + sd[:, None] * rng.standard_normal((self.observations.n, count))

    def refit_all(self, responses: np.ndarray) -> pd.DataFrame:
        model = self.least_squares.model
        weighted = model.whiten(responses)
        params = model.pinv_wexog @ weighted
        sigma = np.sqrt(((weighted - model.wexog @ params) ** 2).sum(axis=0) / self.residual_df)
        beta = self.observations.basis @ params
        fixed = {("", name): values for name, values in zip(self.design.fixed_names, beta, strict=True)}
        return pd.DataFrame(fixed | {RESIDUAL_SD: sigma})

    @property
    def cells_per_refit(self) -> int:
        return self.observations.n

    def statsmodels(self, prepare: Prepare) -> Any:
        self.check_not_imputed()
        results = named_results(self.observations, self.robust, prepare)
        check_agrees(results, self.beta, self.covariance)
        return results


@dataclass(frozen=True)
class _LineDraws:
    """Draws of a line's error at some rows. One draw has one set of coefficients, and one σ, for all of them."""

    x: np.ndarray
    covariance: np.ndarray  # of the coefficients
    shift: np.ndarray
    sd: np.ndarray  # of each row's residual
    df: float
    stream: str

    def errors(self, seed: int, draws: int) -> Errors:
        noise = named_generator(seed, "dense", self.stream).standard_normal((len(self.covariance), draws))
        coefficient_errors = (covariance_root(self.covariance) @ noise).astype(np.float32)
        shift_errors = named_generator(seed, "shift", self.stream).standard_normal(draws, np.float32)
        t_factor = t_factors(named_generator(seed, "scatter", "", self.stream), self.df, draws).astype(np.float32)

        def draw(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
            values = rng.standard_normal((len(rows), draws), np.float32)
            values *= self.sd[rows, None].astype(np.float32)
            values += self.x[rows].astype(np.float32) @ coefficient_errors
            values *= t_factor
            if self.shift.any():
                values += self.shift[rows, None].astype(np.float32) * shift_errors
            return values

        return draw
