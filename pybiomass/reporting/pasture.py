"""The report's sections for a pasture model."""

from __future__ import annotations

import pandas as pd

from pybiomass import __version__
from pybiomass.measuring.flags import flag
from pybiomass.pasture.model import PastureModel
from pybiomass.pasture.tables import FLAGS
from pybiomass.plots.results import plot_predictions
from pybiomass.reporting.blocks import Section, bullets, count, figures, number, span, table, text, words


def pasture_sections(model: PastureModel, quadrats: pd.DataFrame, notes: list[str]) -> list[Section]:
    predicted, about, scores, total = (
        model.predict(quadrats),
        model.glance().iloc[0],
        model.tidy(),
        model.targets.names[-1],
    )
    totals = predicted[predicted["component"] == total]
    wide = predicted["pred_mean"].to_numpy().reshape(len(totals), -1)
    rows = pd.DataFrame(wide, totals.index, model.targets.names)
    rows = rows.assign(image=totals["image"], span=span(totals, "pred_lower", "pred_upper"))
    columns = (
        words("image")
        | {name: (name, number) for name in model.targets.names}
        | {"span": ("95% interval of the total", format)}
    )
    lead = f"{totals['pred_mean'].count():,} of {len(totals):,} quadrats have an estimate"
    lead += f"; their mean {total} is {number(totals['pred_mean'].mean())}." if totals["pred_mean"].count() else "."
    held = f"by '{about['split']}'" if about["split"] != "none" else "at random, which flatters the model"
    trust = [
        f"On {scores['n'][1]} quadrats held out {held}, the weighted R² is {about['r_squared']:.2f}.",
        "Those quadrats also chose the model's settings, so that is a little high. Another camera, "
        "height or season may "
        "be far worse.",
    ]
    notes = notes + [f"{n:,} images {what}." for name, what in FLAGS.items() if (n := flag(quadrats, name).sum())]
    scored = words("component") | {"n": ("n", count), "r_squared": ("R²", "{:.2f}".format), "mae": ("MAE", number)}
    held_out = model.held_out().rename(columns={"pred_mean": "pred_median"})
    figure = plot_predictions(held_out.assign(**{"dry matter": held_out["observed"]}), "component")
    return [
        Section("The answer", [{"kind": "lead", "text": lead}, table(rows, "Each quadrat's dry matter.", columns)]),
        Section("How far to trust it", [bullets(trust)]),
        Section("Data quality", [bullets(notes)] if notes else []),
        Section("Held-out accuracy", [table(scores, "By component.", scored), figures((figure, "Held-out quadrats."))]),
        Section("Methods", [text(_methods(about))]),
    ]


def _methods(about: pd.Series) -> str:
    how = {
        "frozen": "kernel ridge regression of square roots on frozen features",
        "lora": "a network with LoRA adapters, learned fusion and a head for each component",
    }[about["method"]]
    return (
        f"Dry matter was estimated with pybiomass {__version__}, by {how} ({about['encoder']}), fitted to "
        f"{about['n_obs']:,} weighed quadrats. Auxiliary features: {about['auxiliary']}. The components add up to the "
        f"total. {'A' if about['post_processed'] else 'No'} correction by differential evolution was applied. "
        "Intervals "
        "are conformal, from held-out errors in the square roots."
    )
