"""Figures of a fitted model. `rows` is its augmented table, less the rows that have no residual."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import plotnine as gg
from scipy import special

from pybiomass.plots.style import BLUE, GREY, axis_title, coloured, literal, log_axes, names, theme, thinned

MOST_LEVELS = 60


def _points(rows: pd.DataFrame, by: str | None, x: Any, y: Any, titles: tuple[str, str]) -> Any:
    table, colours = coloured(rows.filter(items=[by]).assign(x_=x, y_=y).dropna(subset=["x_", "y_"]), by)
    table, caption = thinned(table[["x_", "y_", "shade"]])
    figure = gg.ggplot(table, gg.aes("x_", "y_")) + gg.geom_point(gg.aes(color="shade"), size=2.4, alpha=0.7, stroke=0)
    return figure + colours + gg.labs(x=titles[0], y=titles[1]) + caption + theme()


def _trend(x: pd.Series, y: pd.Series) -> Any:
    """A line through the means of equal slices of the points."""
    slices = pd.DataFrame({"x_": x, "y_": y}).dropna().sort_values("x_")
    means = slices.groupby(
        np.arange(len(slices)) * int(np.clip(len(slices) // 20, 1, 10)) // max(len(slices), 1)
    ).mean()
    return [gg.geom_line(data=means, color="#333333")] * (len(means) > 2)


def fit_figure(rows: pd.DataFrame, lines: pd.DataFrame, by: str | None, x: str, y: str, logs: tuple[bool, bool]) -> Any:
    """The weighed animals, and each group's line. `lines` has `x`, `y` and `by`."""
    figure = _points(rows, by, rows[x], rows[y], (axis_title(x), axis_title(y)))
    shades = coloured(rows.filter(items=[by]), by)[0]
    lines = pd.DataFrame({"x_": lines[x], "y_": lines[y], "line": names(lines[by]) if by else "all"})
    lookup = shades["shade"].groupby(names(shades[by]) if by else np.full(len(shades), "all")).first()
    lines["shade"] = lines["line"].map(lookup).astype(shades["shade"].dtype)
    return (
        figure + gg.geom_line(gg.aes(color="shade", group="line"), lines.dropna(), show_legend=False) + log_axes(*logs)
    )


def observed_figure(rows: pd.DataFrame, by: str | None, response: str) -> Any:
    titles = (f"fitted {literal(response)}", f"observed {literal(response)}")
    return _points(rows, by, rows["fitted"], rows["fitted"] + rows["resid"], titles) + gg.geom_abline(color=GREY)


def residuals_figure(rows: pd.DataFrame, by: str | None, response: str) -> Any:
    figure = _points(rows, by, rows["fitted"], rows["resid"], (f"fitted {literal(response)}", "residual"))
    return figure + gg.geom_hline(yintercept=0, color=GREY) + _trend(rows["fitted"], rows["resid"])


def qq_figure(rows: pd.DataFrame, by: str | None, response: str) -> Any:
    normal = special.ndtri((rows["std_resid"].rank(method="first") - 0.5) / rows["std_resid"].count())
    return _points(rows, by, normal, rows["std_resid"], ("normal quantile", "standardised residual")) + gg.geom_abline(
        color=GREY
    )


def scale_location_figure(rows: pd.DataFrame, by: str | None, response: str) -> Any:
    size = np.sqrt(rows["std_resid"].abs())
    return _points(
        rows, by, rows["fitted"], size, (f"fitted {literal(response)}", "√|standardised residual|")
    ) + _trend(rows["fitted"], size)


def leverage_figure(rows: pd.DataFrame, by: str | None, response: str) -> Any:
    """Influential rows are ringed."""
    figure = _points(rows, by, rows["hat"], rows["std_resid"], ("leverage", "standardised residual"))
    ringed = pd.DataFrame({"x_": rows["hat"], "y_": rows["std_resid"]})[rows["flag_influential"]]
    rings = [gg.geom_point(data=ringed, fill="none", size=4), gg.labs(caption="Ringed: Cook's distance over 0.5")]
    return figure + gg.geom_hline(yintercept=0, color=GREY) + rings * (len(ringed) > 0)


def effects_figure(effects: pd.DataFrame) -> Any:
    """Each level's coefficients with their intervals, from `level`, `term`, `estimate`, `conf_low` and `conf_high`."""
    table = effects.assign(
        level=names(effects["level"]), term=pd.Categorical(names(effects["term"]), names(effects["term"]).unique())
    )
    order = table[table["term"] == table["term"].iloc[0]].sort_values("estimate")["level"].tolist()
    shown = order if len(order) <= MOST_LEVELS else order[: MOST_LEVELS // 2] + order[-MOST_LEVELS // 2 :]
    table = table[table["level"].isin(shown)].astype({"level": pd.CategoricalDtype(shown)})
    caption = {} if shown is order else {"caption": f"The lowest and highest {MOST_LEVELS // 2} of {len(order)}"}
    return (
        gg.ggplot(table, gg.aes("estimate", "level"))
        + gg.geom_segment(gg.aes("conf_low", xend="conf_high", yend="level"), color=BLUE)
        + gg.geom_point(color=BLUE)
        + gg.facet_wrap("term", scales="free_x", nrow=1)
        + gg.labs(x="coefficient, with its 95% interval", y="", **caption)
        + theme(height=1.4 + 0.17 * max(len(shown), 6))
    )
