"""Checks of a regression's assumptions, row by row and as a whole."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from pybiomass.stats.deviance import solve
from pybiomass.stats.regression import Regression

ALPHA, MOST_VIF, MOST_COOK, OUTLIER_SD = 0.01, 10.0, 0.5, 3.0
_SHAPIRO_ROWS = 5000  # the test is not defined for more

Check = tuple[str, str, float, float, bool, str]  # check, test, statistic, p-value, passed, sentence


def row_diagnostics(fit: Regression) -> pd.DataFrame:
    """For each row used: as R's fitted, residuals, rstandard, hatvalues and cooks.distance give them.

    Batched and censored rows have no residual of their own. An outlier is judged by its own taxon's scatter, taken
    without it.
    """
    residual = np.where(np.isnan(fit.weighings.own), np.nan, fit.observed - fit.fitted)
    free = np.where(fit.leverage < 1 - 1e-9, 1 - fit.leverage, np.nan)
    standard = residual / (fit.sigma * np.sqrt(free))
    taxon = fit.taxon_codes(fit.problem.rows)
    df = fit.scatter.df[taxon]
    others = fit.scatter.variance[taxon] * df - (fit.estimates.y - fit.fitted) ** 2 / free
    studentized = residual / np.sqrt(free * np.maximum(others, 1e-300) / np.where(df > 1.5, df - 1, np.nan))
    cook = standard**2 * fit.leverage / (free * fit.structure.p)
    limit = stats.t.isf(stats.norm.sf(OUTLIER_SD), np.maximum(fit.scatter.df - 1, 1))[taxon]
    table = pd.DataFrame({"fitted": fit.fitted, "resid": residual, "std_resid": standard, "student_resid": studentized})
    flags = {"flag_outlier": np.abs(studentized) > limit, "flag_influential": cook > MOST_COOK}
    return table.assign(hat=fit.leverage, cooksd=cook, **flags)


def checks(fit: Regression) -> pd.DataFrame:
    """A row for each check. A check that these rows cannot support has no statistic, and `ok` is missing."""
    rows = row_diagnostics(fit)
    found = [
        *_normality(fit, rows),
        *_variance(fit, rows),
        _curvature(fit),
        _collinearity(fit),
        _influence(rows),
        _convergence(fit),
    ]
    table = pd.DataFrame(found, columns=["check", "test", "statistic", "p_value", "ok", "message"])
    untested = table["statistic"].isna()
    table["ok"] = table["ok"].astype("boolean").mask(untested)
    table["message"] = table["message"].mask(untested, "These rows are too few, or too alike, for this check.")
    return table


def _tested(check: str, test: str, statistic: float, p_value: float, good: str, bad: str) -> Check:
    return check, test, float(statistic), float(p_value), p_value >= ALPHA, good if p_value >= ALPHA else bad


def _normality(fit: Regression, rows: pd.DataFrame) -> Iterator[Check]:
    residual = rows["resid"]
    if fit.mixed:  # taxa that differ only in their scatter would look heavy-tailed together
        residual = residual / np.sqrt(fit.scatter.variance[fit.taxon_codes(fit.problem.rows)])
    residual = residual.dropna()
    name, test = (
        ("Shapiro-Wilk", stats.shapiro) if len(residual) <= _SHAPIRO_ROWS else ("Jarque-Bera", stats.jarque_bera)
    )
    statistic, p_value = test(residual) if len(residual) > 3 else (np.nan, np.nan)
    bad = "The residuals are not normal, so intervals may be off in the tails. Look at the Q-Q plot and the outliers."
    yield _tested("normality", name, statistic, p_value, "The residuals show no departure from normality.", bad)


def _variance(fit: Regression, rows: pd.DataFrame) -> Iterator[Check]:
    from statsmodels.stats.diagnostic import het_breuschpagan

    residual = rows["resid"].dropna()
    varying = fit.x[residual.index][:, np.ptp(fit.x, axis=0) > 0]
    exog = np.column_stack([np.ones(len(residual)), varying])
    testable = varying.size and len(residual) > exog.shape[1] + 1
    statistic, p_value = het_breuschpagan(residual, exog)[:2] if testable else (np.nan, np.nan)
    bad = "The scatter changes with the predictors, so intervals are too wide at one end and too narrow at the other."
    yield _tested(
        "unequal variance", "Breusch-Pagan", statistic, p_value, "The scatter shows no trend with the predictors.", bad
    )
    if fit.mixed:
        taxa = [
            part for _, part in residual.groupby(fit.taxon_codes(fit.problem.rows)[residual.index]) if len(part) > 2
        ]
        statistic, p_value = stats.levene(*taxa) if len(taxa) > 1 else (np.nan, np.nan)
        bad = (
            "The groups differ in their scatter. Prediction intervals allow for that; the coefficients' errors do not."
        )
        yield _tested(
            "variance by group", "Brown-Forsythe", statistic, p_value, "The groups show no difference in scatter.", bad
        )


def _curvature(fit: Regression) -> Check:
    """Ramsey's RESET: the F test for adding the square of the fixed part, at the fitted variances."""
    line = fit.x @ fit.beta
    square = (line - line.mean()) ** 2 if () in fit.formula.fixed else line**2
    cross = fit.problem.cross_products(square[:, None])
    cross.ww[0, -1, -1] = 2 * cross.ww[0, -1, -1] + 1  # so that a square which the model fits exactly can be solved for
    unfitted = square @ (square - fit.problem.values(solve(fit.structure, cross, fit.factors), fit.problem.rows))
    df, statistic = fit.structure.n - fit.structure.p - 1 - fit.estimates.unexplained.sum(), np.nan
    if df >= 1 and unfitted > 1e-9 * (square @ square) and np.ptp(line) > 0:
        gain = (square @ (fit.estimates.y - fit.fitted)) ** 2 / unfitted
        statistic = gain / max((fit.solution.rss[0] - fit.estimates.extra_ss - gain) / df, 1e-300)
    bad = (
        "The relation bends, so the smallest and largest are biased. Add a squared term, or fit a narrower size range."
    )
    return _tested(
        "curvature", "RESET", statistic, stats.f.sf(statistic, 1, df), "A straight line shows no lack of fit.", bad
    )


def _collinearity(fit: Regression) -> Check:
    varying = np.ptp(fit.x, axis=0) > 0
    inflation = np.diag(np.linalg.pinv(np.corrcoef(fit.x[:, varying].T))) if varying.sum() > 1 else np.ones(1)
    worst, good = float(inflation.max()), "The predictors are distinct enough to be told apart."
    name = np.array(fit.design.fixed_names)[varying][inflation.argmax()] if worst >= MOST_VIF else ""
    bad = f"{name} nearly repeats the other predictors. Predictions hold, but its coefficient alone means little."
    return "collinearity", "largest VIF", worst, np.nan, worst < MOST_VIF, good if worst < MOST_VIF else bad


def _influence(rows: pd.DataFrame) -> Check:
    count, outliers = int(rows["flag_influential"].sum()), int(rows["flag_outlier"].sum())
    sentence = (
        f"{count} of the rows move the fit much. Check them, or fit robustly."
        if count
        else "No single row moves the fit much."
    )
    return (
        "influence",
        "largest Cook's distance",
        rows["cooksd"].max(),
        np.nan,
        not count,
        f"{sentence} Outliers: {outliers}.",
    )


def _convergence(fit: Regression) -> Check:
    if not fit.mixed:
        return "convergence", "closed form", 0.0, np.nan, True, "Least squares has an exact solution."
    smallest = min(float(np.linalg.svd(factor[0], compute_uv=False)[-1]) for factor in fit.factors)
    singular = "The fit converged, and is singular: a variance is zero, or a correlation ±1. It can be used as it is."
    return (
        "convergence",
        "smallest relative SD",
        smallest,
        np.nan,
        not fit.singular,
        singular if fit.singular else "The fit converged.",
    )
