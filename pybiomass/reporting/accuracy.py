"""The report's section on the animals that were held out."""

from __future__ import annotations

import pandas as pd

from pybiomass.evaluation.fitted import HeldOut
from pybiomass.evaluation.groups import compare_groups
from pybiomass.evaluation.mass_metrics import metrics
from pybiomass.mass.model import Model
from pybiomass.plots.results import plot_groups, plot_predictions
from pybiomass.reporting.blocks import (
    Block,
    Columns,
    Section,
    count,
    figures,
    formatted,
    number,
    p_value,
    percent,
    span,
    table,
    words,
)

_SCORES: Columns = {
    "mdape": ("MdAPE", percent),
    "mape": ("MAPE", percent),
    "mae": ("MAE{unit}", number),
    "rmse": ("RMSE{unit}", number),
    "r_squared_log": ("R² on logs", "{:.2f}".format),
    "total_bias": ("bias of total", percent),
    "coverage": ("coverage", percent),
}
_AGREEMENT: Columns = {
    "n": ("n", count),
    "total_ratio": ("predicted ÷ true total", number),
    "span": ("95% interval", format),
    "pearson_r": ("Pearson r", number),
    "concordance": ("Lin's concordance", number),
    "ks_statistic": ("KS D", number),
    "ks_p_value": ("KS p", p_value),
}


def accuracy(model: Model, held_out: HeldOut, overall: pd.DataFrame) -> Section:
    """`overall` is the `metrics` of all the held-out animals."""
    rows = held_out.table
    by = model.roles.group
    scores = overall
    captioned = []
    if by is not None and by in rows and rows[by].nunique() > 1:
        scores = pd.concat([overall.assign(**{by: "(all)"}), metrics(rows, by)], ignore_index=True)
    else:
        by = None
    captioned.append((plot_predictions(rows, by), "Each weighed animal, predicted by a model that did not see it."))
    if by is not None and (rows["observed"] > 0).any():
        captioned.append((plot_groups(rows, by), "True and predicted masses."))
    blocks = [_scores_table(scores, by, model.unit, held_out.description), figures(*captioned), _agreement(rows, by)]
    return Section("Cross-validated accuracy", blocks)


def _scores_table(scores: pd.DataFrame, by: str | None, unit: str | None, description: str) -> Block:
    rows = scores.copy()
    columns = words(by) | {"n": ("n", count)}
    for name, (title, form) in _SCORES.items():
        value = formatted(scores[name], form)
        rows[name] = (value + " ± " + formatted(scores[f"{name}_se"], form)).fillna(value)
        columns[name] = (title.format(unit=f" ({unit})" if unit else ""), format)
    return table(rows, f"From {description}; ± the bootstrap's standard error.", columns)


def _agreement(held_out: pd.DataFrame, by: str | None) -> Block:
    compared = compare_groups(held_out, by)
    compared["span"] = span(compared, "total_ratio_lower", "total_ratio_upper")
    caption = (
        "Agreement. Go by the ratio. The KS test has almost no power on paired masses, "
        "so a large p-value is no sign of agreement."
    )
    return table(compared, caption, words(by) | _AGREEMENT)
