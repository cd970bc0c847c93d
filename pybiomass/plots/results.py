"""Figures of data and results, as in the source papers. Each takes a table and gives a plotnine figure."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import plotnine as gg

from pybiomass.errors import InputError, check_choice, check_columns
from pybiomass.io.text import as_text
from pybiomass.plots.style import BLUE, GREY, ORANGE, axis_title, coloured, literal, log_axes, names, theme, thinned

MOST_GROUPS = 30
_SCORE_TITLES = {"mdape": "median relative error", "mape": "mean relative error", "total_error": "error of the total",
                 "total_bias": "bias of the total", "coverage": "coverage of the intervals", "accuracy": "accuracy",
                 "mae": "MAE ({})", "rmse": "RMSE ({})", "r_squared_log": "R² on logs"}  # fmt: skip


def _percent(breaks: Any) -> list[str]:
    return [f"{100 * value:.4g}%" for value in breaks]


def _by_group(table: pd.DataFrame, by: str | None, value: str) -> tuple[pd.DataFrame, list[Any]]:
    """The commonest groups as `group_`, ordered by their median, and the theme and caption that fit their number."""
    groups = names(table[by]) if by in table else pd.Series("all", table.index)
    table = table.assign(group_=groups)[groups.isin(groups.value_counts().index[:MOST_GROUPS])]
    if table.empty:
        raise InputError(f"No row has a positive '{value}' to draw.")
    order = table.groupby("group_")[value].median().sort_values().index
    caption = (
        {"caption": f"The {MOST_GROUPS} commonest of {groups.nunique()}"} if groups.nunique() > MOST_GROUPS else {}
    )
    layers = [gg.labs(**caption), theme(height=1.5 + 0.26 * max(len(order), 4))]
    return table.astype({"group_": pd.CategoricalDtype(order)}), layers


def _response(held_out: pd.DataFrame) -> str:
    """The title of the column that `observed` was taken from."""
    check_columns(held_out, ["observed", "pred_median"], "`held_out`")
    same = [name for name in held_out.columns if name != "observed" and held_out[name].equals(held_out["observed"])]
    usual = "mass_mg" in (same or held_out)
    return axis_title(str(same[0]) if len(same) == 1 else "mass_mg" if usual else "value")


def plot_masses(specimens: pd.DataFrame, by: str | None = "taxon", mass: str = "mass_mg") -> Any:
    """The distribution of mass in each group.

    Parameters
    ----------
    specimens
        A table with a row for each animal.
    by
        The column of groups.
    mass
        The column to draw, such as "pred_median" for estimates.
    """
    check_columns(specimens, [mass])
    table, layers = _by_group(
        specimens.filter(items=[by]).assign(value=specimens[mass])[specimens[mass] > 0], by, "value"
    )
    dots = gg.geom_jitter(
        data=thinned(table)[0], width=0.2, height=0, size=1.8, alpha=0.5, color=BLUE, stroke=0, random_state=0
    )
    figure = gg.ggplot(table, gg.aes("group_", "value")) + gg.geom_boxplot(outlier_shape="", color="#555555") + dots
    return figure + log_axes(x=False) + gg.coord_flip() + gg.labs(x="", y=axis_title(mass)) + layers


def plot_predictors(specimens: pd.DataFrame, by: str | None = "taxon", mass: str = "mass_mg") -> Any:
    """Mass against area, and against sinking speed where it is known.

    Parameters
    ----------
    specimens
        A specimens table with weights.
    by
        The column that gives the colours.
    mass
        The column of weights.
    """
    check_columns(specimens, [mass, "area_px"])
    table, colours = coloured(specimens.filter(items=[by]).assign(value=specimens[mass]), by)
    sinking = specimens.filter(items=["speed_px_s"]).mask(
        specimens.get("flag_not_sinking", pd.Series(False, specimens.index)), axis=0
    )
    columns = {"area_px": specimens["area_px"], **dict(sinking.items())}
    long = pd.concat(
        table[["value", "shade"]].assign(x=values, panel=axis_title(name)) for name, values in columns.items()
    )
    long, caption = thinned(long[(long["x"] > 0) & (long["value"] > 0)])
    figure = (
        gg.ggplot(long, gg.aes("x", "value", color="shade")) + gg.geom_point(size=2.4, alpha=0.7, stroke=0) + colours
    )
    return (
        figure
        + gg.facet_wrap("panel", scales="free_x")
        + log_axes()
        + gg.labs(x="", y=axis_title(mass))
        + caption
        + theme(height=3.4)
    )


def plot_predictions(held_out: pd.DataFrame, by: str | None = "taxon", residuals: bool = False) -> Any:
    """Predicted against true mass, with the 1:1 line.

    Parameters
    ----------
    held_out
        A table from `cross_validate`.
    by
        The column that gives the colours.
    residuals
        Whether to draw the ratio of predicted to true mass instead.
    """
    title = _response(held_out)
    table, colours = coloured(held_out.dropna(subset=["observed", "pred_median"]), by)
    table, caption = thinned(table[["observed", "pred_median", "shade"]])
    logs = bool(table["observed"].min() > 0 and table["pred_median"].min() > 0)
    table = table.assign(y=table["pred_median"] / table["observed"] if residuals else table["pred_median"])
    line = gg.geom_hline(yintercept=1, color=GREY) if residuals else gg.geom_abline(color=GREY)
    figure = (
        gg.ggplot(table, gg.aes("observed", "y", color="shade")) + line + gg.geom_point(size=2.4, alpha=0.7, stroke=0)
    )
    titles = gg.labs(x=f"true {title}", y="predicted ÷ true" if residuals else f"predicted {title}")
    return figure + colours + log_axes(logs, logs) + titles + caption + theme()


def plot_groups(held_out: pd.DataFrame, by: str = "taxon", predicted_by: str | None = None) -> Any:
    """True and predicted masses side by side, for each group.

    Parameters
    ----------
    held_out
        A table from `cross_validate`.
    by
        The column of groups.
    predicted_by
        The column of predicted groups, such as "pred_taxon". Misidentified animals then count where they were put.
    """
    title = _response(held_out)
    check_columns(held_out, [by, predicted_by or by])
    both = held_out.dropna(subset=["observed", "pred_median"])
    sides = (("true", by, "observed"), ("predicted", predicted_by or by, "pred_median"))
    long = pd.concat(
        (pd.DataFrame({"name": as_text(both[g]), "value": both[v], "side": side}) for side, g, v in sides),
        ignore_index=True,
    )
    table, layers = _by_group(long[long["value"] > 0], "name", "value")
    figure = gg.ggplot(table, gg.aes("group_", "value", fill="side")) + gg.geom_boxplot(outlier_size=0.5, size=0.3)
    fills = gg.scale_fill_manual({"true": BLUE, "predicted": ORANGE}, name=" ", breaks=["true", "predicted"])
    return figure + fills + log_axes(x=False) + gg.coord_flip() + gg.labs(x="", y=title) + layers


def _score_axis(metric: str, unit: str, axis: Any) -> Any:
    title = _SCORE_TITLES[metric].format(unit)
    return axis(name=title) if metric in ("mae", "rmse", "r_squared_log") else axis(name=title, labels=_percent)


def plot_models(evaluation: pd.DataFrame, metric: str = "mdape", unit: str = "mg") -> Any:
    """Models compared, with 95% intervals from their bootstrap errors.

    Parameters
    ----------
    evaluation
        A table from `evaluate`, or tables from `metrics` stacked with a `model` column.
    metric
        The score to draw.
    unit
        The unit of "mae" and "rmse".
    """
    check_choice("metric", metric, _SCORE_TITLES)
    check_columns(evaluation, ["model", metric, f"{metric}_se"])
    overall = evaluation.isin(["(all)"]).any(axis=1)
    rows = evaluation[overall] if overall.any() else evaluation
    half, models = 1.96 * rows[f"{metric}_se"], names(rows["model"])
    table = pd.DataFrame({"model": pd.Categorical(models, models.unique()[::-1]), "score": rows[metric], "half": half})
    figure = gg.ggplot(table.assign(scheme=names(rows["scheme"]) if "scheme" in rows else ""), gg.aes("score", "model"))
    figure += [
        gg.geom_segment(gg.aes("score - half", xend="score + half", yend="model"), color=BLUE, na_rm=True),
        gg.geom_point(color=BLUE),
    ]
    figure += [gg.facet_wrap("scheme", nrow=1)] * ("scheme" in rows)
    return (
        figure
        + _score_axis(metric, unit, gg.scale_x_continuous)
        + gg.labs(y="")
        + theme(height=1.4 + 0.28 * models.nunique())
    )


def plot_learning_curve(curve: pd.DataFrame, metric: str | None = None, unit: str = "mg") -> Any:
    """Error or accuracy against the number of animals, with the range of the middle 80% of repeats.

    Parameters
    ----------
    curve
        A table from `learning_curve` or `classifier_curve`.
    metric
        "mdape", "mae", "total_error" or "accuracy"; by default the table's first.
    unit
        The unit of "mae".
    """
    check_columns(curve, [])
    size, title = (
        ("n_per_taxon", "specimens of each taxon") if "n_per_taxon" in curve else ("n_weighed", "weighed animals")
    )
    metric = metric or ("accuracy" if "accuracy" in curve else "mdape")
    check_choice("metric", metric, _SCORE_TITLES)
    check_columns(curve, [size, metric, f"{metric}_low", f"{metric}_high"])
    figure = gg.ggplot(curve.dropna(subset=metric), gg.aes(size, metric, ymin=f"{metric}_low", ymax=f"{metric}_high"))
    figure += [
        gg.geom_ribbon(fill=BLUE, alpha=0.2),
        gg.geom_line(color=BLUE),
        gg.geom_point(color=BLUE),
        gg.expand_limits(y=0),
    ]
    return (
        figure
        + gg.scale_x_log10(name=title, breaks=list(curve[size]))
        + _score_axis(metric, unit, gg.scale_y_continuous)
        + theme(height=3.4)
    )


def plot_confusion(confusion: pd.DataFrame) -> Any:
    """The confusion matrix, shaded by the share of each true taxon.

    Parameters
    ----------
    confusion
        A table from `confusion_matrix`.
    """
    check_columns(confusion, ["taxon", "pred_taxon", "n", "share"])
    both = names(pd.concat([confusion["taxon"], confusion["pred_taxon"]], ignore_index=True)).to_numpy().reshape(2, -1)
    order = sorted(set(both.ravel()))
    table = pd.DataFrame({"true": pd.Categorical(both[0], order[::-1]), "named": pd.Categorical(both[1], order)})
    table = table.assign(n=confusion["n"].to_numpy(), share=confusion["share"].fillna(0).to_numpy())
    counts = table[table["n"] > 0].assign(ink=lambda rows: np.where(rows["share"] > 0.55, "white", "black"))
    figure = gg.ggplot(table, gg.aes("named", "true")) + gg.geom_tile(gg.aes(fill="share"), color="#eeeeee")
    figure += [gg.geom_text(gg.aes(label="n", color="ink"), counts, size=8), gg.scale_color_identity()] * (
        len(order) <= MOST_GROUPS
    )
    figure += gg.scale_fill_gradient(low="white", high=BLUE, limits=(0, 1), labels=_percent, name="share")
    side = min(2.6 + 0.26 * len(order), 16)
    return (
        figure
        + gg.labs(x="identified as", y="true taxon")
        + theme(side + 1, side)
        + gg.theme(axis_text_x=gg.element_text(angle=45, ha="right"))
    )


def plot_track(frames: pd.DataFrame, specimen: str) -> Any:
    """One animal's position and area through each of its drops. Flagged frames are crosses.

    Parameters
    ----------
    frames
        A frames table.
    specimen
        The animal's name.
    """
    check_columns(frames, ["specimen", "run", "camera", "time", "area_px", "position_px"], "The frames table")
    rows = frames[as_text(frames["specimen"]) == as_text(pd.Series([specimen]))[0]]
    if rows.empty:
        raise InputError(f"The frames table has no specimen '{specimen}'.")
    timed = rows["time"].notna().any()
    since = (rows["time"] - rows.groupby("run")["time"].transform("min")).dt.total_seconds()
    table = pd.DataFrame({"x": since if timed else rows.groupby(["run", "camera"], dropna=False).cumcount() + 1})
    flagged = rows.filter(regex="^flag_").any(axis=1).map({True: "flagged", False: "sound"})
    table, colours = coloured(table.assign(camera=rows["camera"], run=names(rows["run"]), frame=flagged), "camera")
    long = pd.concat(table.assign(y=rows[name], panel=axis_title(name)) for name in ("position_px", "area_px"))
    figure = (
        gg.ggplot(thinned(long.dropna(subset=["x", "y"]))[0], gg.aes("x", "y", color="shade", shape="frame"))
        + gg.geom_point()
    )
    figure += [
        *colours,
        gg.scale_shape_manual({"sound": "o", "flagged": "x"}),
        gg.facet_grid("panel", "run", scales="free_y"),
    ]
    return figure + gg.labs(x="time (s)" if timed else "frame", y="", title=literal(specimen)) + theme()


def plot_totals(totals: pd.DataFrame) -> Any:
    """The largest totals, with their intervals; densities where the table has them.

    Parameters
    ----------
    totals
        A table from `totals`.
    """
    check_columns(totals, ["n"], "`totals`")
    keys, lower = list(totals.columns[: totals.columns.get_loc("n")]), totals.filter(regex="^biomass_lower").columns[-1]
    value, upper = lower.replace("_lower", ""), lower.replace("_lower", "_upper")
    label = pd.concat([names(totals[key]) for key in keys], axis=1).agg(" · ".join, axis=1) if keys else "all"
    table = totals.assign(label_=label).dropna(subset=value).nlargest(MOST_GROUPS, value)
    table = pd.DataFrame(
        {
            "x": table[value],
            "low": table[lower],
            "high": table[upper],
            "y": pd.Categorical(table["label_"], table["label_"].unique()[::-1]),
        }
    )
    caption = {"caption": f"The {MOST_GROUPS} largest of {len(totals)}"} if len(totals) > MOST_GROUPS else {}
    figure = gg.ggplot(thinned(table)[0], gg.aes("x", "y")) + gg.expand_limits(x=0)
    figure += [gg.geom_segment(gg.aes("low", xend="high", yend="y"), color=BLUE, na_rm=True), gg.geom_point(color=BLUE)]
    return figure + gg.labs(x=axis_title(value), y="", **caption) + theme(height=1.2 + 0.2 * max(len(table), 4))
