"""The report: one HTML file that needs nothing else."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import jinja2
import pandas as pd

from pybiomass.errors import FitError, InputError, check_columns, check_not_given, quietly
from pybiomass.evaluation.fitted import HeldOut, held_out
from pybiomass.evaluation.mass_metrics import metrics
from pybiomass.identification.classifier import Classifier
from pybiomass.io.files import PathLike, as_path, atomic, check_not_input
from pybiomass.mass.model import Model
from pybiomass.pasture.model import PastureModel
from pybiomass.reporting.accuracy import accuracy
from pybiomass.reporting.answer import GrandTotal, answer
from pybiomass.reporting.blocks import Section
from pybiomass.reporting.identification import caveats, identification
from pybiomass.reporting.methods import mass_steps, methods
from pybiomass.reporting.model import fitted_model, given_model
from pybiomass.reporting.pasture import pasture_sections
from pybiomass.reporting.quality import IMAGE_FLAGS, quality
from pybiomass.reporting.trust import trust
from pybiomass.sampling.cells import By
from pybiomass.sampling.sums import Samples, Sums
from pybiomass.sampling.totals import default_keys, totals, totals_table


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
    split: str | None = None,
) -> Path:
    """Write a self-contained HTML report: the totals, how far to trust them, the model's checks, and the methods.

    Parameters
    ----------
    model
        Any mass model, or a pasture model.
    specimens
        The animals to estimate and sum, with the model's predictors; or the quadrats, with `path`.
    path
        The file to write.
    frames
        The frames table. It adds pictures of the flagged animals, and a model that looks at images needs it.
    samples
        A sample sheet, with `sample`, the `fraction` of it that was imaged, and its `area_m2`. It adds densities.
    by
        The columns to sum by; the sample and the taxon by default.
    classifier
        The classifier that `identify` was given. It adds the accuracy of the identifications.
    title
        The page's heading.
    notes
        Sentences to show under "Data quality".
    split
        A column whose rows stay together when the accuracy is cross-validated, such as the individual. By default, the
        one that `fit` was given.

    Returns
    -------
    The path of the report.

    Notes
    -----
    The accuracy is that of the animals that the model was fitted to. It looks too good if one individual has several
    rows and there is no `split`, or if `specimens` are from another device or season. The Methods paragraph says only
    what pybiomass did: add how the animals were collected, preserved and weighed.

    Examples
    --------
    >>> specimens = pb.summarize(pb.read_frames("export"), "export/weights.csv")
    >>> pb.report(pb.fit(specimens), specimens, "report.html").name
    'report.html'
    """
    check_columns(specimens, [], "`specimens`")
    check_not_input([as_path(path)], samples)
    notes = [notes] if isinstance(notes, str) else list(notes)
    if isinstance(model, PastureModel):
        check_not_given(
            "to a pasture model",
            frames=frames is not None,
            samples=samples is not None,
            by=by is not None,
            classifier=classifier is not None,
            split=split is not None,
        )
        sections = pasture_sections(model, specimens, notes)
    else:
        sections = _mass_sections(model, specimens, frames, samples, by, classifier, notes, split)

    template = (files(__package__) / "page.html").read_text("utf-8")
    page = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(template)
    simulated = "notes" in specimens and specimens["notes"].isin(["simulated"]).any()
    html = page.render(title=title, sections=[section for section in sections if section.blocks], simulated=simulated)
    with atomic(path) as scratch:
        scratch.write_text(html, "utf-8", errors="replace")
    return as_path(path)


def _mass_sections(
    model: Model,
    specimens: pd.DataFrame,
    frames: pd.DataFrame | None,
    samples: Samples,
    by: By,
    classifier: Classifier | None,
    notes: list[str],
    split: str | None,
) -> list[Section]:
    if not isinstance(model, Model):
        raise InputError(f"`model` must be a mass model, not {type(model).__name__}.")
    if not isinstance(classifier, Classifier | None):
        raise InputError(f"`classifier` must be a classifier, not {type(classifier).__name__}.")
    images = frames if model.needs_frames else None
    sums = Sums.of(model, specimens, None, samples, use_weights=True, frames=images, per_frame=False)
    total = GrandTotal.of(totals_table(sums))
    with quietly():  # the grand total has given the warnings
        tables = [
            totals(model, specimens, keys, samples=samples, frames=images) for keys in _keys(model, specimens, by)
        ]
    flagged = specimens.assign(**{name: sums.flags[name] for name in IMAGE_FLAGS if name in sums.flags})

    tested, why_not = _held_out(model, split, specimens)
    scores = None if tested is None else metrics(tested.table)
    checks = None if model.data.empty else model.diagnose()
    sections = [
        answer(model, total, tables),
        trust(total, scores, checks, caveats(flagged, classifier)),
        quality(flagged, frames, notes + why_not),
    ]
    sections += [given_model(model)] if checks is None else fitted_model(model, checks)
    if tested is not None and scores is not None:
        sections.append(accuracy(model, tested, scores))
    sections.append(identification(specimens, classifier))
    sections.append(methods(mass_steps(model, specimens, classifier, sums, tested)))
    return sections


def _keys(model: Model, specimens: pd.DataFrame, by: By) -> list[list[str]]:
    """The columns of each table of totals: each of `by` alone, and then all together."""
    if by is None:
        by = default_keys(model, specimens)
    columns = [by] if isinstance(by, str) else list(dict.fromkeys(by))
    alone = [[column] for column in columns]
    return [*alone, columns] if len(columns) > 1 else alone


def _held_out(model: Model, split: str | None, specimens: pd.DataFrame) -> tuple[HeldOut | None, list[str]]:
    """The held-out animals, where some have an estimate; and a note if the folds could not be fitted."""
    try:
        tested = held_out(model, split, specimens)
    except FitError as error:
        return None, [f"No cross-validation was possible. {error}"]
    if tested is None or tested.table[["observed", "pred_median"]].dropna().empty:
        return None, []
    return tested, []
