"""Figures of scores: models compared, and learning curves."""

from __future__ import annotations

from typing import NamedTuple

import pandas as pd
import plotnine as gg
from plotnine.scales.scale_continuous import scale_continuous

from pybiomass.errors import check_choice, check_columns, check_not_given
from pybiomass.plots.labels import as_labels, literal, percentages, top_down
from pybiomass.plots.parts import drawn_from, points_with_intervals
from pybiomass.plots.style import BLUE, theme

_Z_95 = 1.96

# The titles of the scores, by how their axes are labelled.
_SHARES = {
    "mdape": "median relative error",
    "mape": "mean relative error",
    "total_error": "error of the total",
    "total_bias": "bias of the total",
    "coverage": "coverage of the intervals",
    "accuracy": "accuracy",
}
_MASSES = {"mae": "MAE", "rmse": "RMSE"}
_PLAIN_NUMBERS = {"r_squared_log": "R² on logs", "r_squared": "R²"}
_METRICS = [*_SHARES, *_MASSES, *_PLAIN_NUMBERS]


class _CurveKind(NamedTuple):
    size_column: str
    size_title: str
    usual_metric: str
    usual_unit: str


_MASS_CURVE = _CurveKind("n_weighed", "weighed animals", "mdape", "mg")
_CLASSIFIER_CURVE = _CurveKind("n_per_taxon", "specimens of each taxon", "accuracy", "mg")
_PASTURE_CURVE = _CurveKind("n_quadrats", "weighed quadrats", "r_squared", "g")


def plot_models(evaluation: pd.DataFrame, metric: str = "mdape", unit: str = "mg") -> gg.ggplot:
    """Models compared, with 95% intervals from their bootstrap errors.

    Parameters
    ----------
    evaluation
        A table from `evaluate`, or tables from `metrics` stacked with a `model` column. It needs the score's column
        and its standard error, such as `mdape` and `mdape_se`. If it also scores groups, only the "(all)" rows count.
    metric
        The score to draw: "mdape", "mape", "mae", "rmse", "r_squared_log", "total_bias" or "coverage".
    unit
        The unit of "mae" and "rmse", for the axis's title.

    Returns
    -------
    A plotnine figure with a point and an interval for each model, and a panel for each `scheme` if the table has them.

    Notes
    -----
    The models were scored on the same animals, so one can be clearly better even where the intervals overlap.
    """
    _check_metric(metric, unit_given=unit != "mg")
    check_columns(evaluation, ["model", metric, f"{metric}_se"])
    overall = evaluation.isin(["(all)"]).any(axis=1)
    rows = evaluation[overall] if overall.any() else evaluation

    models = as_labels(rows["model"])
    score = rows[metric]
    margin = _Z_95 * rows[f"{metric}_se"]
    points = drawn_from(rows, x=score, low=score - margin, high=score + margin, y=top_down(models))
    panels = gg.facet_null()
    if "scheme" in rows:
        points["scheme"] = as_labels(rows["scheme"])
        panels = gg.facet_wrap("scheme", nrow=1)
    return (
        gg.ggplot(points, gg.aes("x", "y"))
        + points_with_intervals()
        + panels
        + _score_axis(gg.scale_x_continuous, metric, unit)
        + gg.labs(y="")
        + theme(height=1.4 + 0.28 * models.nunique())
    )


def plot_learning_curve(curve: pd.DataFrame, metric: str | None = None, unit: str | None = None) -> gg.ggplot:
    """Error or accuracy against the number of animals or quadrats, with the range of the middle 80% of repeats.

    Parameters
    ----------
    curve
        A learning curve of a mass model, a classifier or a pasture model. It needs `n_weighed`, `n_per_taxon` or
        `n_quadrats`, and the score with its `_low` and `_high` columns.
    metric
        For masses "mdape" (the default), "mae" or "total_error"; for a classifier "accuracy"; for pasture "r_squared"
        (the default) or "mae".
    unit
        The unit of "mae", for the axis's title: by default "mg", or "g" for pasture.

    Returns
    -------
    A plotnine figure: a line through the median score at each size, in a band from `_low` to `_high`.
    """
    check_columns(curve, [], "`curve`")
    kind = _curve_kind(curve)
    metric = metric or kind.usual_metric
    _check_metric(metric, unit_given=unit is not None)
    low = f"{metric}_low"
    high = f"{metric}_high"
    check_columns(curve, [kind.size_column, metric, low, high])

    # A number of quadrats is a mean over the repeats, and need not be whole.
    ticks = curve[kind.size_column].dropna().round().astype(int).unique().tolist()
    return (
        gg.ggplot(drawn_from(curve.dropna(subset=metric)), gg.aes(kind.size_column, metric, ymin=low, ymax=high))
        + gg.geom_ribbon(fill=BLUE, alpha=0.2)
        + gg.geom_line(color=BLUE)
        + gg.geom_point(color=BLUE)
        + gg.expand_limits(y=0)
        + gg.scale_x_log10(name=kind.size_title, breaks=ticks)
        + _score_axis(gg.scale_y_continuous, metric, unit or kind.usual_unit)
        + theme(height=3.4)
    )


def _curve_kind(curve: pd.DataFrame) -> _CurveKind:
    for kind in (_CLASSIFIER_CURVE, _PASTURE_CURVE):
        if kind.size_column in curve:
            return kind
    return _MASS_CURVE


def _check_metric(metric: str, unit_given: bool) -> None:
    check_choice("metric", metric, _METRICS)
    if metric not in _MASSES:
        check_not_given(f"to the metric '{metric}', which has no unit", unit=unit_given)


def _score_axis(scale: type[scale_continuous], metric: str, unit: str) -> scale_continuous:
    if metric in _SHARES:
        return scale(name=_SHARES[metric], labels=percentages)
    if metric in _MASSES:
        return scale(name=f"{_MASSES[metric]} ({literal(unit)})")
    return scale(name=_PLAIN_NUMBERS[metric])
