"""Tests of a mixed model's fixed effects, with Satterthwaite's degrees of freedom, as lmerTest gives them."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import special

from pybiomass.stats.design import Matrices
from pybiomass.stats.forecast import ErrorPart
from pybiomass.stats.mixed.fit import MixedFit
from pybiomass.stats.mixed.solution import Solution
from pybiomass.stats.regression import NOT_TESTED, FTest

LEAST_CURVATURE = 1e-4  # of the deviance; along a flatter direction the data do not identify θ


def satterthwaite(fit: MixedFit, contrasts: np.ndarray) -> np.ndarray:
    """The degrees of freedom of each row of `contrasts` times β."""
    converted = contrasts @ fit.observations.basis
    variances = ((converted @ fit.nearby.fixed_covariances) * converted).sum(axis=-1)
    return _degrees_of_freedom(fit, variances)


def _degrees_of_freedom(fit: MixedFit, variances: np.ndarray) -> np.ndarray:
    """2 / var(log of an estimated variance). `variances` are in units of σ², with a row for each point of `fit.nearby`.

    With σ profiled out, that has a part from θ, by the delta method, and an independent 2/df from σ.
    """
    curvature, axes = np.linalg.eigh(fit.hessian)
    unscaled = np.maximum(variances, np.finfo(float).tiny)  # a line through the origin is exact there
    slopes = axes.T @ fit.nearby.slopes(np.log(fit.nearby.rss[:, None]) + np.log(unscaled))
    identified = curvature > LEAST_CURVATURE
    from_theta = (slopes[identified] ** 2 / curvature[identified, None]).sum(axis=0)
    residual_df = max(fit.structure.df - fit.response.missing_information.sum(), 1)
    return 1 / (from_theta + 1 / residual_df)


def line_error(fit: MixedFit, rows: Matrices) -> ErrorPart:
    """That of Xβ + Zu, at the fitted variances. `rows` are in the solver's coordinates; unseen levels add nothing."""
    solution = fit.informed_solution
    from_censoring = fit.standardized_covariance - fit.sigma**2 * solution.fixed_covariance
    variance = fit.sigma**2 * solution.variances(rows) + ((rows.x @ from_censoring) * rows.x).sum(axis=1)
    nearby_variances = np.array([nearby.variances(rows) for nearby in fit.nearby.solutions()])
    return ErrorPart(variance, _degrees_of_freedom(fit, nearby_variances))


def t_tests(fit: MixedFit, contrasts: np.ndarray, level: float) -> pd.DataFrame:
    estimate = contrasts @ fit.beta
    error = np.sqrt(np.diag(contrasts @ fit.covariance @ contrasts.T))
    df = satterthwaite(fit, contrasts)
    half_width = special.stdtrit(df, (1 + level) / 2) * error
    return pd.DataFrame(
        {
            "estimate": estimate,
            "std_error": error,
            "statistic": estimate / error,
            "df": df,
            "p_value": 2 * special.stdtr(df, -np.abs(estimate / error)),
            "conf_low": estimate - half_width,
            "conf_high": estimate + half_width,
        }
    )


def f_test(fit: MixedFit, contrasts: np.ndarray, null: np.ndarray | float = 0.0) -> FTest:
    """The Wald test that `contrasts` times β is `null`: the mean square of as many independent t statistics."""
    variances, axes = np.linalg.eigh(contrasts @ fit.covariance @ contrasts.T)
    statistic = float(((axes.T @ (contrasts @ fit.beta - null)) ** 2 / variances).mean())
    df = _denominator_df(satterthwaite(fit, axes.T @ contrasts))
    return FTest(statistic, len(contrasts), df, float(special.fdtrc(len(contrasts), df, statistic)))


def _denominator_df(t_df: np.ndarray) -> float:
    """That of the F distribution whose mean is the mean square of t statistics with `t_df` (Fai and Cornelius)."""
    if np.ptp(t_df) < 1e-8:
        return float(t_df[0])
    if t_df.min() <= 2:
        return 2.0
    expected_sum = (t_df / (t_df - 2)).sum()
    return float(2 * expected_sum / (expected_sum - len(t_df)))


def reset_test(fit: MixedFit) -> FTest:
    """The F test for adding a power of the fixed part, at the fitted variances. statsmodels has it only for OLS."""
    observations = fit.observations
    fixed_part = observations.x @ fit.beta
    df = observations.n - observations.p - 1 - fit.response.missing_information.sum()
    if df < 1 or np.ptp(fixed_part) == 0:
        return NOT_TESTED
    if observations.formula.has_intercept:
        fixed_part = fixed_part - fixed_part.mean()
    power = fixed_part ** (2 if fit.structure.prior is None else 3)
    weighted_power = observations.case_weights * power

    # The part of the power that the model cannot fit. Its sum of squares is raised, so that an exact fit can be
    # solved for too.
    cross = fit.problem.cross_products(power[:, None])
    cross.ww[0, -1, -1] = 2 * cross.ww[0, -1, -1] + 1
    fitted_power = Solution.of(fit.structure, cross, fit.factors).values(fit.problem.rows)
    unfitted = weighted_power @ (power - fitted_power)
    if unfitted <= 1e-9 * (weighted_power @ power):
        return NOT_TESTED

    explained = (weighted_power @ (fit.response.values - fit.fitted)) ** 2 / unfitted
    residual_variance = (fit.solution.rss - fit.response.imputed_ss - explained) / df
    statistic = float(explained / max(residual_variance, 1e-300))
    return FTest(statistic, 1, df, float(special.fdtrc(1, df, statistic)))
