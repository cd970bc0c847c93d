"""The report's account of the weights: those that cannot be right, and those that put the model to the test."""

from __future__ import annotations

import pandas as pd

from pybiomass.mass.impossible import how_far
from pybiomass.mass.model import Model
from pybiomass.mass.scoring import Score
from pybiomass.plots.results import plot_predictions
from pybiomass.reporting.blocks import Block, Columns, Section, count, figures, number, percent, table, text


def impossible_blocks(weights: pd.DataFrame, unit: str | None) -> list[Block]:
    if weights.empty:
        return []
    rows = weights.assign(
        problem=[how_far(row.weight, row.expected) for row in weights.itertuples()],
        outcome=weights["left_out"].map({True: "left out; the animal is estimated", False: "fitted as it is"}),
    )
    columns: Columns = {
        "specimen": ("specimen", str),
        "weight": (f"weight ({unit})" if unit else "weight", number),
        "problem": ("which is", str),
        "outcome": ("what was done", str),
    }
    return [table(rows, "Weights that cannot be right. Check them against the balance's records.", columns)]


def score_sentences(score: Score) -> list[str]:
    if score.n == 0:
        return []
    sentence = (
        f"Tried on the {score.n:,} new weights here, the model was typically {percent(score.typical_error)} off, "
        f"and the weights were {number(score.factor)} times its estimates."
    )
    if len(score.covered):
        sentence += f" Its 95% intervals held {percent(score.covered.mean())} of them."
    if score.contradiction is None:
        return [sentence]
    return [f"{score.verdict} Recalibrate it, or fit a new one.", sentence]


def new_weights(model: Model, score: Score | None) -> Section:
    title = "The model against the new weights"
    if score is None or score.n == 0:
        return Section(title)
    rows = score.table.assign(group=score.table["group"].fillna("(unknown)"), covered=score.covered.astype(float))
    rows["error"] = (rows["pred_median"] / rows["observed"] - 1).abs()
    scores = rows.groupby("group", as_index=False).agg(
        n=("observed", "size"),
        observed=("observed", "sum"),
        estimated=("pred_mean", "sum"),
        mdape=("error", "median"),
        coverage=("covered", "mean"),
    )
    columns: Columns = {
        "group": (model.roles.group or "", str),
        "n": ("weights", count),
        "ratio": ("weighed ÷ estimated total", number),
        "mdape": ("MdAPE", percent),
        "coverage": ("coverage", percent),
    }
    figure = plot_predictions(rows.assign(**{model.response: rows["observed"]}), "group")
    blocks: list[Block] = [
        text(*score_sentences(score)),
        table(scores.assign(ratio=scores["observed"] / scores["estimated"]), "None of these made the model.", columns),
        figures((figure, "Each new weight, against its estimate.")),
    ]
    return Section(title, blocks)
