"""The report: one HTML file that needs nothing else."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path

import jinja2
import pandas as pd

from pybiomass.errors import FitError, InputError, check_columns, quietly
from pybiomass.evaluation.metrics import metrics
from pybiomass.identification.classifier import Classifier
from pybiomass.io.files import PathLike, as_path, atomic, check_not_input
from pybiomass.mass.model import Model
from pybiomass.pasture.model import PastureModel
from pybiomass.reporting import sections
from pybiomass.reporting.blocks import Section
from pybiomass.reporting.identification import caveats, identification
from pybiomass.reporting.methods import methods
from pybiomass.reporting.pasture import pasture_sections
from pybiomass.reporting.quality import IMAGE_FLAGS, quality
from pybiomass.sampling.totals import By, Samples, default_keys, totals


def report(
    model: Model | PastureModel,
    specimens: pd.DataFrame,
    path: PathLike,
    *,
    frames: pd.DataFrame | None = None,
    samples: Samples = None,
    by: By = None,
    classifier: Classifier | None = None,
    title: str = "Biomass report",
    notes: Sequence[str] = (),
) -> Path:
    """Write a self-contained HTML report: the totals, how far to trust them, the model's checks, and the methods.

    Parameters
    ----------
    model
        Any mass model, or a pasture model.
    specimens
        The animals to estimate and sum, or the quadrats.
    path
        The file to write.
    frames
        The frames table. It adds pictures of the flagged animals, and image models need it.
    samples
        A sample sheet, as for `totals`.
    by
        The columns to sum by; the sample and the taxon by default.
    classifier
        The classifier that `identify` was given. It adds the accuracy of the identifications.
    title
        The page's heading.
    notes
        Sentences to show under "Data quality".

    Returns
    -------
    The path of the report.
    """
    check_columns(specimens, [], "`specimens`")
    check_not_input([as_path(path)], samples)
    notes = [notes] if isinstance(notes, str) else list(notes)
    if isinstance(model, PastureModel):
        parts = pasture_sections(model, specimens, notes)
    else:
        parts = _sections(model, specimens, frames, samples, by, classifier, notes)
    template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(
        (files(__package__) / "page.html").read_text("utf-8")
    )
    simulated = "notes" in specimens and specimens["notes"].isin(["simulated"]).any()
    with atomic(path) as scratch:
        page = template.render(title=title, sections=[part for part in parts if part.blocks], simulated=simulated)
        scratch.write_text(page, "utf-8", errors="replace")
    return as_path(path)


def _sections(
    model: Model,
    specimens: pd.DataFrame,
    frames: pd.DataFrame | None,
    samples: Samples,
    by: By,
    classifier: Classifier | None,
    notes: list[str],
) -> list[Section]:
    if not isinstance(model, Model):
        raise InputError(f"`model` must be a mass model, not {type(model).__name__}.")
    if not isinstance(classifier, Classifier | None):
        raise InputError(f"`classifier` must be a classifier, not {type(classifier).__name__}.")
    keys = default_keys(model, specimens) if by is None else [by] if isinstance(by, str) else list(by)
    summed = partial(totals, model, specimens, samples=samples, frames=frames if model.needs_frames else None)
    overall = summed().iloc[0]
    with quietly():
        tables = {part: summed(part) for part in dict.fromkeys([*((key,) for key in keys), tuple(keys)]) if part}
        flagged = (
            specimens.assign(**model.predict(specimens, frames=frames).filter(IMAGE_FLAGS))
            if model.needs_frames
            else specimens
        )
    held_out, checks = None, None
    if model.glance()["n_obs"].iloc[0]:
        checks = model.diagnose()
        try:
            held_out = model.held_out()
        except (FitError, InputError) as error:
            notes.append(f"No cross-validation was possible. {error}")
    scores = (
        metrics(held_out)
        if held_out is not None and (held_out["observed"] + held_out["pred_median"]).notna().any()
        else None
    )
    parts = [
        sections.answer(model, overall, tables),
        sections.trust(model, overall, scores, checks, caveats(flagged, classifier)),
    ]
    parts += [quality(flagged, frames, notes), sections.coefficients(model)]
    if checks is not None:
        parts.append(sections.diagnostics(model, checks, parts[-1]))
    if held_out is not None and scores is not None:
        parts.append(sections.accuracy(model, held_out, scores))
    parts.append(identification(specimens, classifier))
    parts.append(methods(model, specimens, classifier, scores is not None, samples is not None))
    return parts
