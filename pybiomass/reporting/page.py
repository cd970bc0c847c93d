"""The report: one HTML file that needs nothing else."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import jinja2
import pandas as pd

from pybiomass.errors import check_columns, check_not_given
from pybiomass.identification.classifier import Classifier
from pybiomass.io.corrections import CorrectionsSource
from pybiomass.io.files import PathLike, as_path, atomic, check_replaces_own_kind
from pybiomass.io.outputs.reports import is_unedited_report, sealed
from pybiomass.mass.model import Model
from pybiomass.pasture.model import PastureModel
from pybiomass.reporting.blocks import Section
from pybiomass.reporting.corrections import corrections_behind
from pybiomass.reporting.masses import mass_sections
from pybiomass.reporting.pasture import pasture_sections
from pybiomass.sampling.cells import By
from pybiomass.sampling.sums import Samples

TITLE = "Biomass report"


def report(
    model: Model | PastureModel,
    specimens: pd.DataFrame,
    path: PathLike,
    *,
    frames: pd.DataFrame | None = None,
    samples: Samples = None,
    by: By = None,
    classifier: Classifier | None = None,
    corrections: CorrectionsSource | None = None,
    title: str = TITLE,
    notes: Sequence[str] = (),
    split: str | None = None,
) -> Path:
    """Write a self-contained HTML report: each site's and sample's biomass, how far to trust it, and the methods.

    Parameters
    ----------
    model
        Any mass model, or a pasture model.
    specimens
        The animals to estimate and sum, with the model's predictors; or the quadrats, with `path`.
    path
        The file to write. An earlier report there is replaced, unless it has been edited; no other kind of file is.
    frames
        The frames table. It adds pictures of the flagged animals, and a model that looks at images needs it.
    samples
        A sample sheet, with `sample`, the `fraction` of it that was imaged, and its `area_m2`. It adds densities,
        and with a `site` (and `date`) the means of replicate samples.
    by
        Columns to sum by, after each sample's total; the sample and the taxon by default.
    classifier
        The classifier that `identify` was given. It adds the accuracy of the identifications.
    corrections
        The corrections sheet that `summarize` was given. It is listed, with its reasons, and needs `frames`.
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
    Weights in `specimens` that the model was not made from are used to score it. The cross-validated accuracy is that
    of its own weighed animals, and looks too good if one individual has several rows and there is no `split`. The
    Methods paragraph says only what pybiomass did: add how the animals were collected, preserved and weighed.

    Examples
    --------
    >>> specimens = pb.summarize(pb.read_frames("export"), "export/weights.csv")
    >>> pb.report(pb.fit(specimens), specimens, "report.html").name
    'report.html'
    """
    check_columns(specimens, [], "`specimens`")
    check_replaces_own_kind(path, "an unedited pybiomass report", is_unedited_report)
    notes = [notes] if isinstance(notes, str) else list(notes)
    if isinstance(model, PastureModel):
        check_not_given(
            "to a pasture model",
            frames=frames is not None,
            samples=samples is not None,
            by=by is not None,
            classifier=classifier is not None,
            corrections=corrections is not None,
            split=split is not None,
        )
        sections = pasture_sections(model, specimens, notes)
    else:
        applied = corrections_behind(specimens, frames, corrections)
        sections = mass_sections(model, specimens, frames, samples, by, classifier, applied, notes, split)
    write_page(sections, title, specimens, path)
    return as_path(path)


def is_simulated(specimens: pd.DataFrame) -> bool:
    return "notes" in specimens and bool(specimens["notes"].isin(["simulated"]).any())


def write_page(sections: list[Section], title: str, specimens: pd.DataFrame, path: PathLike) -> None:
    template = (files(__package__) / "page.html").read_text("utf-8")
    page = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(template)
    simulated = is_simulated(specimens)
    html = page.render(title=title, sections=[section for section in sections if section.blocks], simulated=simulated)
    with atomic(path) as scratch:
        scratch.write_bytes(sealed(html.replace("\r\n", "\n").encode(errors="replace")))
