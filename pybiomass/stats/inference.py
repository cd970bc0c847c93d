"""A regression's coefficients, variances and summary figures, as tables."""

from __future__ import annotations

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from pybiomass.stats.design import INTERCEPT
from pybiomass.stats.deviance import solve
from pybiomass.stats.intervals import Uncertainty
from pybiomass.stats.optimise import curvature
from pybiomass.stats.regression import Regression


def covariance(fit: Regression) -> np.ndarray:
    """The covariance of the fixed effects at the fitted variances."""
    q, basis = fit.structure.q, fit.problem.x_basis
    solution = fit.solution if fit.exact else solve(fit.structure, fit.information(), fit.factors)
    return fit.sigma**2 * basis @ solution.dense_cov[0, q:, q:] @ basis.T


def satterthwaite(fit: Regression, contrasts: np.ndarray) -> np.ndarray:
    """The degrees of freedom of each row of `contrasts` times β: 2 / var(log of its estimated variance).

    With σ profiled out, that variance has a part from θ, by the delta method, and an independent 2/df from σ.
    """
    structure, theta = fit.structure, fit.estimates.theta
    residual_df = max(structure.df - fit.estimates.unexplained.sum(), 1)
    if not fit.mixed:
        return np.full(len(contrasts), float(residual_df))
    steps = 1e-4 * np.maximum(np.abs(theta), 0.1)
    points = np.concatenate([theta + np.diag(steps), theta - np.diag(steps)])
    solution, turned = solve(structure, fit.cross, structure.factors(points)), contrasts @ fit.problem.x_basis
    unscaled = np.einsum("ci,bij,cj->bc", turned, solution.dense_cov[:, structure.q :, structure.q :], turned)
    up, down = np.split(np.log(solution.rss[:, None] * unscaled), 2)
    bend, axes = np.linalg.eigh(curvature(structure, fit.cross, theta[None])[2][0])
    slopes = axes.T @ ((up - down) / (2 * steps[:, None]))
    identified = bend > 1e-4
    return 1 / ((slopes[identified] ** 2 / bend[identified, None]).sum(axis=0) + 1 / residual_df)


def coefficients(fit: Regression, level: float, first: np.ndarray | None = None) -> pd.DataFrame:
    """The fixed effects, with t tests. `first` is a contrast to take the place of the first."""
    contrasts = np.eye(fit.structure.p)
    contrasts[0] = contrasts[0] if first is None else first
    error, df = np.sqrt(np.diag(contrasts @ covariance(fit) @ contrasts.T)), satterthwaite(fit, contrasts)
    estimate = contrasts @ fit.beta
    statistic = estimate / error
    columns = {
        "term": fit.design.fixed_names,
        "estimate": estimate,
        "std_error": error,
        "statistic": statistic,
        "df": df,
    }
    return pd.DataFrame(
        columns | {"p_value": 2 * special.stdtr(df, -np.abs(statistic))} | _limits(estimate, error, df, level)
    )


def _limits(estimate: np.ndarray, error: np.ndarray, df: np.ndarray, level: float) -> dict[str, np.ndarray]:
    half = special.stdtrit(df, (1 + level) / 2) * error
    return {"conf_low": estimate - half, "conf_high": estimate + half}


def term_tests(fit: Regression) -> pd.DataFrame:
    """A Wald F test of each term given all the others, with lmerTest's denominator degrees of freedom."""
    rows, cov = [], covariance(fit)
    for term, columns in fit.design.term_columns().items():
        size, axes = np.linalg.eigh(cov[np.ix_(columns, columns)])
        contrasts = axes.T @ np.eye(len(cov))[columns]
        each = satterthwaite(fit, contrasts)
        if np.ptp(each) < 1e-8:
            df = each[0]
        elif each.min() > 2:
            mean = (each / (each - 2)).sum()
            df = 2 * mean / (mean - len(each))
        else:
            df = 2.0
        statistic = ((contrasts @ fit.beta) ** 2 / size).mean()
        rows.append((term, len(each), df, statistic, special.fdtrc(len(each), df, statistic)))
    return pd.DataFrame(rows, columns=["term", "num_df", "den_df", "statistic", "p_value"])


def random_parameters(
    fit: Regression, factors: list[np.ndarray], sigma: np.ndarray
) -> dict[tuple[str, str], np.ndarray]:
    """Standard deviations and correlations for a batch of fits, by group and by broom.mixed's name for them."""
    found: dict[tuple[str, str], np.ndarray] = {}
    for index, grouping in enumerate(fit.formula.groupings):
        place, names = fit.problem.order.index(index), fit.design.effect_names[index]
        root = sigma[:, None, None] * fit.problem.z_bases[place] @ factors[place]
        cov, sd = root @ root.mT, np.linalg.norm(root, axis=2)
        found |= {(grouping.name, f"sd__{name}"): sd[:, i] for i, name in enumerate(names)}
        for i, j in combinations(range(len(names)), 2):
            if fit.structure.patterns[place][j, i]:
                scale = np.where(sd[:, i] * sd[:, j] > 0, sd[:, i] * sd[:, j], np.nan)
                found[grouping.name, f"cor__{names[i]}.{names[j]}"] = (cov[:, i, j] / scale).clip(-1, 1)
    return found | {("Residual", "sd__Observation"): sigma}


def variance_components(fit: Regression) -> pd.DataFrame:
    found = random_parameters(fit, fit.factors, np.array([fit.sigma]))
    table = pd.DataFrame([(*name, value[0]) for name, value in found.items()], columns=["group", "term", "estimate"])
    return table.assign(variance=(table["estimate"] ** 2).where(table["term"].str.startswith("sd__")))


def scatter(fit: Regression) -> pd.DataFrame:
    """The residual SD that each taxon's intervals and `pred_mean` use."""
    index = fit.problem.order[fit.taxon_index] if fit.mixed else None
    group = "Residual" if index is None else fit.formula.groupings[index].name
    levels = ["all"] if index is None else fit.design.group_levels[index]
    counts, (variance, df) = np.bincount(fit.taxon_codes(fit.problem.rows)), fit.scatter
    return pd.DataFrame({"group": group, "level": levels, "n": counts, "sigma": np.sqrt(variance[:-1]), "df": df[:-1]})


def group_effects(uncertainty: Uncertainty, level: float, with_fixed: bool, centred: bool = False) -> pd.DataFrame:
    """Each level's random effects or, `with_fixed`, its whole coefficients, with intervals from `uncertainty`.

    If `centred`, the intercept is the line's height at the mean of the predictors.
    """
    fit, solution, tables = uncertainty.fit, uncertainty.solution, []
    q, fixed_names = fit.structure.q, fit.design.fixed_names
    for index, grouping in enumerate(fit.formula.groupings):
        place, levels, names = (
            fit.problem.order.index(index),
            fit.design.group_levels[index],
            fit.design.effect_names[index],
        )
        effects, taxon = fit.problem.effects(fit.solution)[place], place == fit.taxon_index
        df = fit.scatter.df[:-1] if taxon else np.full(len(levels), fit.scatter.df[-1])
        for term in dict.fromkeys([*fixed_names, *names] if with_fixed else names):
            z = fit.problem.z_bases[place][names.index(term)] if term in names else np.zeros(len(names))
            x = with_fixed * (np.array(fixed_names) == term)
            if centred and term == INTERCEPT:
                x, z = fit.x.mean(axis=0), fit.problem.rows.groups[place].z.mean(axis=0)
            estimate, dense = effects @ z + x @ fit.beta, np.zeros((len(levels), q + fit.structure.p))
            dense[:, q:] = x @ fit.problem.x_basis
            if place == 0:
                dense -= z @ solution.coupling[0]
            else:
                np.put_along_axis(dense, fit.structure.blocks()[place - 1], z[None], axis=1)
            own = z @ solution.main_cov[0] @ z if place == 0 else 0
            error = fit.sigma * np.sqrt(own + ((dense @ solution.dense_cov[0]) * dense).sum(axis=1))
            columns = {"group": grouping.name, "level": levels, "term": term, "estimate": estimate, "std_error": error}
            tables.append(pd.DataFrame(columns | _limits(estimate, error, df, level)))
    columns = {"group": "str", "level": "str", "term": "str"} | dict.fromkeys(
        ["estimate", "std_error", "conf_low", "conf_high"], "float"
    )
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=list(columns)).astype(columns)


def explained(fit: Regression) -> dict[str, float]:
    """R², and for a mixed model the ICC and Nakagawa and Schielzeth's two R², with Johnson's term for random slopes."""
    if not fit.mixed:
        y = fit.estimates.y
        total = ((y - y.mean() * (INTERCEPT in fit.design.fixed_names)) ** 2).sum() + fit.estimates.extra_ss
        return {"r_squared": float(1 - fit.solution.rss[0] / total)}
    fixed, residual = float(np.var(fit.x @ fit.beta, ddof=1)), fit.sigma**2
    pairs = zip(fit.problem.rows.groups, fit.factors, strict=True)
    random = residual * sum(float(((part.z @ factor[0]) ** 2).sum(axis=1).mean()) for part, factor in pairs)
    total = fixed + random + residual
    shares = {"r_squared_marginal": fixed / total, "r_squared_conditional": (fixed + random) / total}
    return {"r_squared": shares["r_squared_conditional"], **shares, "icc": random / (random + residual)}
