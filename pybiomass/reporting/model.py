"""The report's sections on the model: its estimates, and its checks."""

from __future__ import annotations

from functools import partial
from typing import Any

import pandas as pd

from pybiomass.mass.model import Model
from pybiomass.reporting.blocks import (
    Block,
    Columns,
    Section,
    code,
    count,
    figures,
    number,
    p_value,
    span,
    table,
    text,
    words,
)
from pybiomass.stats.diagnostics import ALPHA

_FIT: Columns = {
    "n_obs": ("rows", count),
    "n_held_out": ("held out", count),
    "sigma": ("residual SD", number),
    "sigma_linear": ("of the linear model", number),
    "r_squared": ("R²", number),
    "r_squared_marginal": ("marginal R²", number),
    "icc": ("ICC", number),
    "log_lik": ("log-likelihood", "{:,.2f}".format),
    "aic": ("AIC", "{:,.1f}".format),
    "provider": ("run on", str),
}
_COEFFICIENTS: Columns = {
    "estimate": ("estimate", partial(number, digits=4)),
    "std_error": ("SE", number),
    "span": ("95% interval", format),
    "df": ("df", "{:.1f}".format),
    "p_value": ("p", p_value),
}
_CHECKS: Columns = {
    "statistic": ("statistic", number),
    "p_value": ("p", p_value),
    "verdict": ("verdict", str),
    "message": ("meaning", str),
}
_CHECK_CAPTIONS = {
    "residuals": "Residuals should show no trend.",
    "qq": "Normal residuals lie on the line.",
    "scale_location": "Equal scatter gives a level line.",
    "leverage": "Rows far to the right and far from zero move the fit most.",
}


def given_model(model: Model, specimens: pd.DataFrame) -> Section:
    """For a model that was fitted elsewhere."""
    blocks = _introduction(model.glance())
    for caption, rows in model.as_applied(specimens).items():
        columns: Columns = {name: (name, number if rows[name].dtype == float else str) for name in rows.columns}
        blocks.append(table(rows, caption, columns))
    return Section("The model", blocks)


def fitted_model(model: Model, checks: pd.DataFrame) -> list[Section]:
    glance = model.glance()
    drawn = model.plot("all") if model.augment()["resid"].notna().any() else {}
    if model.needs_frames:
        fit_caption = "The weighed animals, against their estimates."
    else:
        fit_caption = "The weighed animals, and the trend of each group's fitted values."
    of_fit = _captioned(drawn, {"fit": fit_caption, "taxa": "Each group's own coefficients."})
    estimates = [_fit_table(glance), _coefficients_table(model.tidy()), *_variance_tables(model.tidy("ran_pars"))]
    return [
        Section("The model", [*_introduction(glance), *estimates, of_fit]),
        Section("Diagnostics", [_checks_table(checks), _captioned(drawn, _CHECK_CAPTIONS)]),
    ]


def _introduction(glance: pd.DataFrame) -> list[Block]:
    return [code(glance["formula"][0]), text(glance["reason"][0])]


def _fit_table(glance: pd.DataFrame) -> Block:
    if "n_held_out" in glance:
        caption = "The errors in log mass of held-out animals. The tables below are those of the linear model."
    elif glance["reml"][0]:
        caption = "The fit, by REML, on the formula's scale."
    else:
        caption = "The fit, on the formula's scale."
    return table(glance, caption, _FIT)


def _coefficients_table(tidy: pd.DataFrame) -> Block:
    names = tidy.loc[:, :"term"].columns  # with the group, where each has its own line
    return table(tidy.assign(span=span(tidy, "conf_low", "conf_high")), "Coefficients.", words(*names) | _COEFFICIENTS)


def _variance_tables(components: pd.DataFrame) -> list[Block]:
    """One table, where there are random effects."""
    if (components["group"] == "Residual").all():
        return []
    terms = components["term"]
    for name, in_words in {
        "sd__Observation": "SD",
        "sd__": "SD of ",
        "cor__": "correlation of ",
        ").": ") and ",
    }.items():
        terms = terms.str.replace(name, in_words)
    columns = words("group", "term") | {"estimate": _COEFFICIENTS["estimate"]}
    return [table(components.assign(term=terms), "Variance components.", columns)]


def _checks_table(checks: pd.DataFrame) -> Block:
    verdict = checks["ok"].map({True: "fine", False: "note"}, na_action="ignore")
    columns = words(*checks.loc[:, :"test"].columns) | _CHECKS
    return table(checks.assign(verdict=verdict), f"A test fails at p < {ALPHA}.", columns)


def _captioned(drawn: dict[str, Any], captions: dict[str, str]) -> Block:
    return figures(*((drawn[kind], caption) for kind, caption in captions.items() if kind in drawn))
