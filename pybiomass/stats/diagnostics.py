"""Checks of a regression's assumptions, row by row and as a whole. The tests are statsmodels' and SciPy's."""

from __future__ import annotations

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, special, stats
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.outliers_influence import variance_inflation_factor

from pybiomass.stats.regression import Regression

ALPHA = 0.01  # a test fails below this p-value
MOST_VIF = 10.0
MOST_COOKS_DISTANCE = 0.5
OUTLIER_SD = 3.0
_LEAST_SHARE = 1e-6  # of the scatter, that is left without one row
_MOST_SHAPIRO_ROWS = 5000  # the test is not defined for more
_MOST_VIF_COLUMNS = 200  # each takes a regression on all the others


class Check(NamedTuple):
    """A row of `diagnose`."""

    check: str
    test: str
    statistic: float  # missing where these rows cannot support the check
    p_value: float
    ok: bool | None
    message: str


def checks_table(checks: list[Check]) -> pd.DataFrame:
    return pd.DataFrame(checks, columns=Check._fields).astype({"ok": "boolean"})


def row_diagnostics(regression: Regression) -> pd.DataFrame:
    """For each row used: what R's fitted, residuals, rstandard, rstudent, hatvalues and cooks.distance give."""
    influence = regression.influence()
    studentized = _studentized(regression)
    p_values = _outlier_p_values(regression, studentized)
    return pd.DataFrame(
        {
            "fitted": regression.fitted + regression.observations.offset,
            "resid": regression.residuals,
            "std_resid": influence.standardized,
            "student_resid": studentized,
            "hat": regression.leverage,
            "cooksd": influence.cooks_distance,
            "flag_outlier": p_values < 2 * stats.norm.sf(OUTLIER_SD),
            "flag_influential": influence.cooks_distance > MOST_COOKS_DISTANCE,
        }
    )


def _studentized(regression: Regression) -> np.ndarray:
    """Each residual against its own group's scatter, taken without it. statsmodels would refit once for each row."""
    scatter = regression.scatter
    own_share = (regression.response.values - regression.fitted) ** 2 / (regression.unfitted_share * scatter.variance)
    others_share = np.maximum(scatter.df - own_share, _LEAST_SHARE) / np.where(scatter.df > 1.5, scatter.df - 1, np.nan)
    return regression.residuals / np.sqrt(regression.unfitted_share * others_share * scatter.variance)


def _outlier_p_values(regression: Regression, studentized: np.ndarray) -> np.ndarray:
    return 2 * special.stdtr(np.maximum(regression.scatter.df - 1, 1), -np.abs(studentized))


def diagnose(regression: Regression) -> pd.DataFrame:
    """A row for each check."""
    checks = [_normality(regression), _variance_trend(regression)]
    if len(regression.scatter.levels) > 1:
        checks.append(_variance_by_group(regression))
    checks += [_curvature(regression), _collinearity(regression), _influence(regression), _convergence(regression)]
    return checks_table(checks)


def _untested(check: str, test: str, message: str = "These rows are too few, or too alike, for this check.") -> Check:
    return Check(check, test, np.nan, np.nan, None, message)


def _tested(check: str, test: str, statistic: float, p_value: float, good: str, bad: str) -> Check:
    if np.isnan(statistic):
        return _untested(check, test)
    ok = bool(p_value >= ALPHA)
    return Check(check, test, float(statistic), float(p_value), ok, good if ok else bad)


def _normality(regression: Regression) -> Check:
    # Groups that differ only in their scatter would look heavy-tailed together.
    residuals = regression.residuals / np.sqrt(regression.scatter.variance)
    residuals = residuals[~np.isnan(residuals)]
    if len(residuals) <= 3:
        return _untested("normality", "Shapiro-Wilk")
    if len(residuals) <= _MOST_SHAPIRO_ROWS:
        test, result = "Shapiro-Wilk", stats.shapiro(residuals)
    else:
        test, result = "Jarque-Bera", stats.jarque_bera(residuals)
    return _tested(
        "normality",
        test,
        result.statistic,
        result.pvalue,
        good="The residuals show no departure from normality.",
        bad="The residuals are not normal, so intervals may be off in the tails. "
        "Look at the Q-Q plot and the outliers.",
    )


def _variance_trend(regression: Regression) -> Check:
    observations = regression.observations
    has_residual = ~np.isnan(regression.residuals)
    count = int(has_residual.sum())
    with_constant = np.column_stack([np.ones(count), observations.x[has_residual] @ observations.basis])
    if count <= with_constant.shape[1]:
        return _untested("unequal variance", "Breusch-Pagan")
    centred = with_constant - with_constant.mean(axis=0)
    if np.abs(centred).max() < 1e-9:
        return _untested("unequal variance", "Breusch-Pagan")
    predictors = np.column_stack([np.ones(count), linalg.orth(centred, rcond=1e-9)])
    statistic, p_value, _, _ = het_breuschpagan(regression.weighted_residuals[has_residual], predictors)
    return _tested(
        "unequal variance",
        "Breusch-Pagan",
        statistic,
        p_value,
        good="The scatter shows no trend with the predictors.",
        bad="The scatter changes with the predictors, "
        "so intervals are too wide at one end and too narrow at the other.",
    )


def _variance_by_group(regression: Regression) -> Check:
    residuals = pd.Series(regression.weighted_residuals).groupby(regression.scatter.codes)
    groups = [group.dropna() for _, group in residuals if group.count() > 2]
    if len(groups) < 2:
        return _untested("variance by group", "Brown-Forsythe")
    result = stats.levene(*groups, center="median")
    return _tested(
        "variance by group",
        "Brown-Forsythe",
        result.statistic,
        result.pvalue,
        good="The groups show no difference in scatter.",
        bad="The groups differ in their scatter. Prediction intervals allow for that; the coefficients' errors do not.",
    )


def _curvature(regression: Regression) -> Check:
    test = regression.reset_test()
    return _tested(
        "curvature",
        "RESET",
        test.statistic,
        test.p_value,
        good="A straight line shows no lack of fit.",
        bad="The relation bends, so the smallest and largest are biased. "
        "Add a squared term, or fit a narrower size range.",
    )


def _collinearity(regression: Regression) -> Check:
    if regression.observations.p > _MOST_VIF_COLUMNS:
        return _untested("collinearity", "largest VIF", f"It is not run on over {_MOST_VIF_COLUMNS} coefficients.")
    inflation = _inflation_factors(pd.DataFrame(regression.observations.x, columns=regression.design.fixed_names))
    worst = max(inflation.values(), default=1.0)
    if worst < MOST_VIF:
        message = "The predictors are distinct enough to be told apart."
    else:
        name = max(inflation, key=inflation.__getitem__)
        message = (
            f"{name} nearly repeats the other predictors. Predictions hold, but its coefficient alone means little."
        )
    return Check("collinearity", "largest VIF", worst, np.nan, worst < MOST_VIF, message)


def _inflation_factors(x: pd.DataFrame) -> dict[str, float]:
    """The variance inflation factor of each column of X that varies."""
    x = x.loc[:, x.max() > x.min()]
    if x.shape[1] < 2:
        return {}
    root = np.linalg.qr(((x - x.mean()) / x.std()).to_numpy(float)).R
    # With no intercept, the last level of a factor repeats the others once they are centred.
    distinct = np.abs(np.diag(root)) > 1e-10 * np.sqrt(len(x))
    # These few rows have the means and correlations of all of X's, which are all that the factors depend on.
    few_rows = np.vstack([root, -root])[:, distinct]
    few_rows = np.column_stack([few_rows, np.ones(len(few_rows))])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of collinearity, which is what is being reported
        return {name: float(variance_inflation_factor(few_rows, i)) for i, name in enumerate(x.columns[distinct])}


def _influence(regression: Regression) -> Check:
    """A rare taxon or an extreme size has a large Cook's distance in any model, so the row must also be far out."""
    rows = row_diagnostics(regression)
    if rows["cooksd"].isna().all():
        return _untested("influence", "largest Cook's distance")
    p_values = _outlier_p_values(regression, rows["student_resid"].to_numpy())
    is_far_out = p_values * np.isfinite(p_values).sum() < ALPHA  # by Bonferroni's rule
    influential = int((rows["flag_influential"] & is_far_out).sum())
    if influential:
        message = f"{influential} of the rows are far out, and move the fit much. Check them, or fit robustly."
    else:
        message = "No row is both far out and able to move the fit much."
    message += f" Outliers: {rows['flag_outlier'].sum()}."
    return Check("influence", "largest Cook's distance", rows["cooksd"].max(), np.nan, influential == 0, message)


def _convergence(regression: Regression) -> Check:
    if not regression.mixed:
        return Check("convergence", "closed form", 0.0, np.nan, True, "Least squares has an exact solution.")
    if regression.singular:
        message = (
            "The fit converged, and is singular: a variance is zero, or a correlation ±1. It can be used as it is."
        )
    else:
        message = "The fit converged."
    smallest = regression.smallest_group_sd
    return Check("convergence", "smallest relative SD", smallest, np.nan, not regression.singular, message)
