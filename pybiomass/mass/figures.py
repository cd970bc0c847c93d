"""The tables behind a model's figures."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_choice
from pybiomass.mass.linear import LinearModel
from pybiomass.mass.model import Model
from pybiomass.plots import diagnostics
from pybiomass.stats import inference
from pybiomass.stats.design import INTERCEPT

_FROM_RESIDUALS = {
    "residuals": diagnostics.residuals_figure,
    "qq": diagnostics.qq_figure,
    "scale_location": diagnostics.scale_location_figure,
    "leverage": diagnostics.leverage_figure,
}


def model_figure(model: LinearModel, kind: str) -> Any:
    check_choice("kind", kind, ["fit", *_FROM_RESIDUALS, "taxa", "all"])
    grouped = model.main[0].fit.mixed or model.main[0].level is not None
    if kind == "taxa" and not grouped:
        raise InputError("This model has one line for all taxa, so it has no taxon effects to draw.")
    rows = model.augment().reset_index(drop=True).dropna(subset="resid")
    if rows.empty and kind != "taxa":
        raise InputError("No animal was weighed alone, so there are no residuals to draw.")

    def figure(name: str) -> Any:
        if name == "taxa":
            return diagnostics.effects_figure(_effects(model))
        if name == "fit":
            return _fit(model, rows)
        return _FROM_RESIDUALS[name](rows, model.taxon_column, model.main[0].formula.response.label)

    return (
        {name: figure(name) for name in ["fit", *_FROM_RESIDUALS, *["taxa"] * grouped]}
        if kind == "all"
        else figure(kind)
    )


def held_out_figure(model: Model, kind: str) -> Any:
    """For a model whose residuals are those of held-out specimens."""
    makers = {"fit": diagnostics.observed_figure, **_FROM_RESIDUALS}
    del makers["leverage"]
    check_choice("kind", kind, [*makers, "all"])
    arguments = model.augment().dropna(subset="resid"), model.taxon_column, f"log({model.response})"
    return {name: make(*arguments) for name, make in makers.items()} if kind == "all" else makers[kind](*arguments)


def _effects(model: LinearModel) -> pd.DataFrame:
    """The coefficients that differ between taxa. An intercept at a size of one pixel says little, so it is moved."""
    fit = model.main[0].fit
    if fit.mixed:
        index = fit.problem.order[fit.taxon_index]
        table = inference.group_effects(model.main[0].uncertainty, 0.95, with_fixed=True, centred=True)
        table = table[
            (table["group"] == fit.formula.groupings[index].name) & table["term"].isin(fit.design.effect_names[index])
        ]
    else:
        mean = pd.concat(pd.DataFrame(part.fit.x, columns=part.fit.design.fixed_names) for part in model.main).mean()
        centres = [mean[part.fit.design.fixed_names].to_numpy() if INTERCEPT in mean else None for part in model.main]
        table = pd.concat(
            (
                inference.coefficients(part.fit, 0.95, centre).assign(level=part.level)
                for part, centre in zip(model.main, centres, strict=True)
            ),
            ignore_index=True,
        )
    return table.assign(term=table["term"].replace(INTERCEPT, "height at the mean"))


def _fit(model: LinearModel, rows: pd.DataFrame) -> Any:
    """The response against the first size. Each taxon's line goes through its own fitted values."""
    fit, by = model.main[0].fit, model.taxon_column
    formula = fit.formula
    sizes = [predictor for predictor in formula.predictors if predictor not in fit.design.levels]
    if not sizes:
        return diagnostics.observed_figure(rows, by, formula.response.label)
    x, lines = sizes[0].columns[0], []
    terms = [size for size in sizes if size.columns == (x,)] or sizes[:1]
    for level, own in rows.groupby(by, dropna=False) if by else [(None, rows)]:
        if own[x].nunique() > 1 and len(terms[0].columns) == 1:
            grid = np.quantile(own[x], np.linspace(0, 1, 25))
            basis = [
                np.column_stack([np.ones(len(at)), *(term.at(at) for term in terms)])
                for at in (own[x].to_numpy(float), grid)
            ]
            line = formula.scale.back(basis[1] @ np.linalg.lstsq(basis[0], own["fitted"])[0])
            lines.append(pd.DataFrame({x: grid, model.response: line} | ({by: level} if by else {})))
    table = pd.concat(lines, ignore_index=True) if lines else rows.iloc[:0]
    logs = (
        "log" in sizes[0].label and rows[x].min() > 0,
        bool(formula.scale.log_factor) and rows[model.response].min() > 0,
    )
    return diagnostics.fit_figure(rows, table, by, x, model.response, (bool(logs[0]), bool(logs[1])))
