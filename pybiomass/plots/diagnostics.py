"""Figures of a fitted model.

In each, `rows` is the model's augmented table, less the rows that have no residual; `by` is the column that gives the
colours; and `response` is the left side of the formula, such as "log(mass_mg)".
"""

from __future__ import annotations

import numpy as np
import pandas as pd
import plotnine as gg
from scipy import special

from pybiomass.plots.labels import as_labels, axis_title, literal
from pybiomass.plots.parts import colours_by, dots, drawn_from, points_with_intervals, thinned_figure
from pybiomass.plots.style import GREY, log_x, log_y, theme

MOST_LEVELS = 60
ROOT_RESIDUAL = "√|standardised residual|"
_POINTS_PER_SLICE = 20  # at least, behind each point of a trend line
_FEWEST_SLICES = 3
_MOST_SLICES = 10


def fit_figure(
    rows: pd.DataFrame, lines: pd.DataFrame, by: str | None, x: str, y: str, logs: tuple[bool, bool]
) -> gg.ggplot:
    """The weighed animals, and each group's line.

    `lines` has the columns that `x`, `y` and `by` name. `logs` says whether each of the two axes is logarithmic.
    """
    shade = colours_by(rows, by).shade
    shade_of_group = shade.groupby(_group_labels(rows, by)).first()
    line = _group_labels(lines, by)
    line_shade = line.map(shade_of_group).astype(shade.dtype)
    paths = drawn_from(lines, x=lines[x], y=lines[y], line=line, shade=line_shade).dropna(subset=["x", "y", "shade"])

    figure = _scatter(rows, by, rows[x], rows[y]) + gg.labs(x=axis_title(x), y=axis_title(y))
    figure += gg.geom_line(gg.aes(color="shade", group="line"), paths, show_legend=False)
    x_is_log, y_is_log = logs
    if x_is_log:
        figure += log_x()
    if y_is_log:
        figure += log_y()
    return figure


def observed_figure(rows: pd.DataFrame, by: str | None, response: str) -> gg.ggplot:
    """Observed against fitted values, with the 1:1 line."""
    observed = rows["fitted"] + rows["resid"]
    return (
        _scatter(rows, by, rows["fitted"], observed)
        + gg.geom_abline(color=GREY)
        + gg.labs(x=f"fitted {literal(response)}", y=f"observed {literal(response)}")
    )


def residuals_figure(rows: pd.DataFrame, by: str | None, response: str) -> gg.ggplot:
    """Residuals against fitted values. A bent trend shows that the relation is not straight."""
    return (
        _scatter(rows, by, rows["fitted"], rows["resid"])
        + gg.geom_hline(yintercept=0, color=GREY)
        + _trend(rows["fitted"], rows["resid"])
        + gg.labs(x=f"fitted {literal(response)}", y="residual")
    )


def qq_figure(rows: pd.DataFrame, by: str | None, response: str) -> gg.ggplot:
    """Standardised residuals against the quantiles of a normal distribution."""
    residuals = rows["std_resid"]
    probabilities = (residuals.rank(method="first") - 0.5) / residuals.count()
    return (
        _scatter(rows, by, special.ndtri(probabilities), residuals)
        + gg.geom_abline(color=GREY)
        + gg.labs(x="normal quantile", y="standardised residual")
    )


def scale_location_figure(rows: pd.DataFrame, by: str | None, response: str) -> gg.ggplot:
    """The residuals' size against fitted values. A sloping trend shows that their variance is not constant."""
    size = np.sqrt(rows["std_resid"].abs())
    return (
        _scatter(rows, by, rows["fitted"], size)
        + _trend(rows["fitted"], size)
        + gg.labs(x=f"fitted {literal(response)}", y=ROOT_RESIDUAL)
    )


def leverage_figure(rows: pd.DataFrame, by: str | None, response: str) -> gg.ggplot:
    """Standardised residuals against leverage. Influential rows are ringed."""
    figure = (
        _scatter(rows, by, rows["hat"], rows["std_resid"])
        + gg.geom_hline(yintercept=0, color=GREY)
        + gg.labs(x="leverage", y="standardised residual")
    )
    influential = rows[rows["flag_influential"]]
    if len(influential):
        rings = drawn_from(influential, x=influential["hat"], y=influential["std_resid"])
        figure += gg.geom_point(data=rings, fill="none", size=4)
        figure += gg.labs(caption="Ringed: Cook's distance over 0.5")
    return figure


def effects_figure(effects: pd.DataFrame) -> gg.ggplot:
    """Each level's coefficients with their intervals, from `level`, `term`, `estimate`, `conf_low` and `conf_high`.

    There is a panel for each term, and the levels are in order of the first term's estimates.
    """
    terms = as_labels(effects["term"])
    points = drawn_from(
        effects,
        x=effects["estimate"],
        low=effects["conf_low"],
        high=effects["conf_high"],
        y=as_labels(effects["level"]),
        term=pd.Categorical(terms, terms.unique()),
    )
    levels = points[terms == terms.iloc[0]].sort_values("x")["y"].tolist()
    caption = None
    if len(levels) > MOST_LEVELS:
        each_end = MOST_LEVELS // 2
        caption = f"The lowest and highest {each_end} of {len(levels)}"
        levels = levels[:each_end] + levels[-each_end:]

    shown = points[points["y"].isin(levels)].astype({"y": pd.CategoricalDtype(levels)})
    return (
        gg.ggplot(shown, gg.aes("x", "y"))
        + points_with_intervals()
        + gg.facet_wrap("term", scales="free_x", nrow=1)
        + gg.labs(x="coefficient, with its 95% interval", y="", caption=caption)
        + theme(height=1.4 + 0.17 * max(len(levels), 6))
    )


def _scatter(rows: pd.DataFrame, by: str | None, x: pd.Series, y: pd.Series) -> gg.ggplot:
    known = x.notna() & y.notna()
    colours = colours_by(rows[known], by)
    points = drawn_from(rows[known], x=x[known], y=y[known], shade=colours.shade)
    return thinned_figure(points, gg.aes("x", "y")) + dots() + colours.scale + theme()


def _trend(x: pd.Series, y: pd.Series) -> gg.geom_line | None:
    """A line through the means of equal slices of the points, from left to right. None if there are too few."""
    points = pd.DataFrame({"x": x, "y": y}).dropna().sort_values("x")
    slices = min(len(points) // _POINTS_PER_SLICE, _MOST_SLICES)
    if slices < _FEWEST_SLICES:
        return None
    slice_of_point = np.arange(len(points)) * slices // len(points)
    return gg.geom_line(data=points.groupby(slice_of_point).mean(), color="#333333")


def _group_labels(table: pd.DataFrame, by: str | None) -> pd.Series:
    if by is None:
        return pd.Series("all", table.index)
    return as_labels(table[by])
