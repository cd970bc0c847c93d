"""The report's sections for a pasture model."""

from __future__ import annotations

import pandas as pd

from pybiomass.measuring.flags import flag
from pybiomass.pasture.model import PastureModel
from pybiomass.pasture.scores import weighted_scores
from pybiomass.pasture.tables import FLAGS
from pybiomass.plots.results import plot_predictions
from pybiomass.reporting.blocks import Block, Section, bullets, count, figures, lead, number, span, table, words
from pybiomass.reporting.methods import methods


def pasture_sections(model: PastureModel, quadrats: pd.DataFrame, notes: list[str]) -> list[Section]:
    """The report on `quadrats`. `notes` are the user's own sentences about the quality of the data."""
    return [
        _answer(model, quadrats),
        _trust(model),
        _quality(quadrats, notes),
        _accuracy(model),
        methods(model.steps()),
    ]


def _answer(model: PastureModel, quadrats: pd.DataFrame) -> Section:
    predictions = model.predict(quadrats)
    totals = predictions[predictions["component"] == model.targets.total]
    headline = lead(_headline(totals["pred_mean"], model.targets.total))
    return Section("The answer", [headline, _quadrat_table(predictions, totals, model.targets.names)])


def _headline(totals: pd.Series, total_name: str) -> str:
    estimated = f"{totals.count():,} of {len(totals):,} quadrats have an estimate"
    if totals.count() == 0:
        return f"{estimated}."
    return f"{estimated}; their mean {total_name} is {number(totals.mean())}."


def _quadrat_table(predictions: pd.DataFrame, totals: pd.DataFrame, names: list[str]) -> Block:
    """A row for each quadrat, with a column for each component and sum."""
    masses = predictions["pred_mean"].to_numpy().reshape(len(totals), len(names))
    rows = pd.DataFrame(masses, index=totals.index, columns=names)
    rows["image"] = totals["image"]
    rows["interval"] = span(totals, "pred_lower", "pred_upper")

    columns = words("image")
    for name in names:
        columns[name] = (name, number)
    columns["interval"] = ("95% interval of the total", format)
    return table(rows, "Each quadrat's dry matter.", columns)


def _trust(model: PastureModel) -> Section:
    r_squared = weighted_scores(model.held_out()).r_squared
    how = "with no regard to date or site, which flatters the model" if model.split is None else f"by '{model.split}'"
    sentences = [
        f"On {model.n_held_out:,} quadrats held out {how}, the weighted R² is {r_squared:.2f}.",
        "Those quadrats also chose the model's settings, so that is a little high. "
        "Another camera, height or season may be far worse.",
    ]
    return Section("How far to trust it", [bullets(sentences)])


def _quality(quadrats: pd.DataFrame, notes: list[str]) -> Section:
    """A section with no blocks, which the report leaves out, if there is nothing to say."""
    sentences = list(notes)
    for name, meaning in FLAGS.items():
        n_flagged = flag(quadrats, name).sum()
        if n_flagged:
            sentences.append(f"{n_flagged:,} images {meaning}.")
    return Section("Data quality", [bullets(sentences)] if sentences else [])


def _accuracy(model: PastureModel) -> Section:
    columns = words("component") | {"n": ("n", count), "r_squared": ("R²", "{:.2f}".format), "mae": ("MAE", number)}
    scores = table(model.tidy(), "By component.", columns)

    # `plot_predictions` draws `pred_median`, and names its axes after the column that equals `observed`.
    held_out = model.held_out().rename(columns={"pred_mean": "pred_median"})
    held_out["dry matter"] = held_out["observed"]
    figure = plot_predictions(held_out, by="component")
    return Section("Held-out accuracy", [scores, figures((figure, "Held-out quadrats."))])
