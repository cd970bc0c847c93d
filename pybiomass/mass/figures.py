"""The tables behind a model's figures."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_choice
from pybiomass.mass.regressions import RegressionSet
from pybiomass.stats import tables
from pybiomass.stats.columns import as_factor, holds_numbers
from pybiomass.stats.design import INTERCEPT
from pybiomass.stats.expressions import Expression
from pybiomass.stats.formula import Formula

_LINE_POINTS = 25
_MOST_LINES = 60  # more would hide the animals, and plotnine draws them one by one


def regression_figure(kind: str, regressions: RegressionSet, augmented: pd.DataFrame) -> Any:
    """A figure of a linear model, or for "all" a dict of them."""
    from pybiomass.plots import diagnostics  # loads plotnine

    rows = augmented.reset_index(drop=True).dropna(subset="resid")
    group = regressions.rows.roles.group
    makers: dict[str, Callable[[], Any]] = {"fit": partial(_fit_figure, regressions, rows)}
    makers |= _residual_figures(rows, group, regressions.formula.response.label)
    makers["leverage"] = partial(diagnostics.leverage_figure, rows, group, regressions.formula.response.label)
    if regressions.pooled.mixed or regressions.lines:
        makers["taxa"] = lambda: diagnostics.effects_figure(_group_coefficients(regressions))
    elif kind == "taxa":
        raise InputError("This model has one line for all taxa, so it has no taxon effects to draw.")
    check_choice("kind", kind, [*makers, "all"])
    if rows.empty and kind != "taxa":
        raise InputError("No animal was weighed alone, so there are no residuals to draw.")
    return _made(kind, makers)


def held_out_figure(kind: str, augmented: pd.DataFrame, group: str | None, response: str) -> Any:
    """A figure of a model of log mass that is no regression, or for "all" a dict of them."""
    from pybiomass.plots import diagnostics  # loads plotnine

    rows = augmented.dropna(subset="resid")
    label = f"log({response})"
    makers: dict[str, Callable[[], Any]] = {"fit": partial(diagnostics.observed_figure, rows, group, label)}
    makers |= _residual_figures(rows, group, label)
    check_choice("kind", kind, [*makers, "all"])
    return _made(kind, makers)


def _residual_figures(rows: pd.DataFrame, group: str | None, label: str) -> dict[str, Callable[[], Any]]:
    from pybiomass.plots import diagnostics  # loads plotnine

    return {
        "residuals": partial(diagnostics.residuals_figure, rows, group, label),
        "qq": partial(diagnostics.qq_figure, rows, group, label),
        "scale_location": partial(diagnostics.scale_location_figure, rows, group, label),
    }


def _made(kind: str, makers: dict[str, Callable[[], Any]]) -> Any:
    if kind == "all":
        return {name: make() for name, make in makers.items()}
    return makers[kind]()


def _group_coefficients(regressions: RegressionSet) -> pd.DataFrame:
    """The coefficients that differ between taxa. An intercept at a size of one pixel says little, so it is moved."""
    pooled = regressions.pooled
    if pooled.mixed:
        names = [grouping.name for grouping in pooled.formula.groupings]
        name = regressions.scatter_by or names[0]
        table = tables.group_effects(pooled, 0.95, with_fixed=True, centred=True)
        table = table[(table["group"] == name) & table["term"].isin(pooled.design.effect_names[names.index(name)])]
    else:
        lines = regressions.lines
        mean = pd.concat(
            pd.DataFrame(line.observations.x, columns=line.design.fixed_names) for line in lines.values()
        ).mean()
        by_line = []
        for level, line in lines.items():
            intercept_at = mean[line.design.fixed_names].to_numpy() if pooled.formula.has_intercept else None
            by_line.append(tables.coefficients(line, 0.95, intercept_at).assign(level=level))
        table = pd.concat(by_line, ignore_index=True)
    return table.assign(term=table["term"].replace(INTERCEPT, "height at the mean"))


def _fit_figure(regressions: RegressionSet, rows: pd.DataFrame) -> Any:
    """The response against the first size, with a line for each group."""
    from pybiomass.plots import diagnostics  # loads plotnine

    formula = regressions.formula
    group = regressions.rows.roles.group
    numbers = {column for column, values in rows.items() if holds_numbers(values)}
    sizes = [size for size in regressions.pooled.design.numeric_predictors if size.columns[0] in numbers]
    if not sizes:
        return diagnostics.observed_figure(rows, group, formula.response.label)
    x = sizes[0].columns[0]
    y = formula.response_column
    terms = [size for size in sizes if size.columns == (x,)]

    log_x = "log" in sizes[0].label and bool(rows[x].min() > 0)
    log_y = formula.scale.is_log and bool(rows[y].min() > 0)
    varying = _groups_that_vary(rows, group, x) if terms else []
    lines = _trend_lines(rows, varying[:_MOST_LINES], group, terms, formula)
    figure = diagnostics.fit_figure(rows, lines, group, x, y, (log_x, log_y))
    if len(varying) > _MOST_LINES:
        of_lines = f"Lines for the {_MOST_LINES} commonest of {len(varying)} groups"
        figure.labels.caption = ". ".join(filter(None, [figure.labels.caption, of_lines]))
    return figure


def _groups_that_vary(rows: pd.DataFrame, group: str | None, x: str) -> list[np.ndarray]:
    """The positions of the rows of each group that has several sizes, the commonest group first."""
    sizes = rows[x].to_numpy(float)
    codes = np.zeros(len(rows), int) if group is None else as_factor(rows[group]).codes
    members = [np.flatnonzero(codes == code) for code in np.unique(codes)]
    return sorted((own for own in members if np.ptp(sizes[own]) > 0), key=len, reverse=True)


def _trend_lines(
    rows: pd.DataFrame, members: list[np.ndarray], group: str | None, terms: list[Expression], formula: Formula
) -> pd.DataFrame:
    """Points along the `_trend` of each group's `members`."""
    if not members:
        return rows.iloc[:0]
    [x] = terms[0].columns
    sizes = rows[x].to_numpy(float)
    fitted = rows["fitted"].to_numpy()
    grids, trends = np.hstack([_trend(sizes[own], fitted[own], terms) for own in members])
    lines = pd.DataFrame({x: grids, formula.response_column: formula.scale.back(trends)})
    if group is not None:
        first_rows = np.repeat([own[0] for own in members], _LINE_POINTS)
        lines[group] = rows[group].array[first_rows]  # of the same type, so that a factor stays one
    return lines


def _trend(sizes: np.ndarray, fitted: np.ndarray, terms: list[Expression]) -> tuple[np.ndarray, np.ndarray]:
    """A grid of sizes, and there the trend in `terms` of the fitted values, which have other predictors too."""

    def matrix(values: np.ndarray) -> np.ndarray:
        return np.column_stack([np.ones(len(values)), *(term.at(values) for term in terms)])

    coefficients, *_ = np.linalg.lstsq(matrix(sizes), fitted)
    grid = np.quantile(sizes, np.linspace(0, 1, _LINE_POINTS))
    return grid, matrix(grid) @ coefficients
