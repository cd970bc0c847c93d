"""The report of animals that have no masses yet: their counts and sizes."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import quietly
from pybiomass.identification.classifier import Classifier
from pybiomass.io.corrections import Corrections
from pybiomass.io.text import as_text
from pybiomass.mass.counts import counted
from pybiomass.mass.model import Model
from pybiomass.mass.roles import Roles
from pybiomass.measuring.methods import measuring_steps
from pybiomass.plots.data import plot_masses
from pybiomass.reporting.blocks import Block, Columns, Section, count, figures, lead, number, span, table, text, words
from pybiomass.reporting.corrections import correction_steps, corrections_section
from pybiomass.reporting.identification import identification
from pybiomass.reporting.methods import identification_steps, methods, software_step
from pybiomass.reporting.quality import quality
from pybiomass.sampling.totals import count_table, default_keys, taxon_column

# The first of these that the animals have is the one that is shown.
_SIZES = {"length_mm": "length (mm)", "area_mm2": "area (mm²)", "area_px": "area (px)"}


def unweighed_sections(
    model: Model,
    specimens: pd.DataFrame,
    frames: pd.DataFrame | None,
    sample_sheet: pd.DataFrame | None,
    classifier: Classifier | None,
    corrections: Corrections | None,
    notes: list[str],
) -> list[Section]:
    opening: list[Block] = [
        lead(f"{count_table(specimens, None, None)['n'].item():,} animals were measured. They have no masses yet."),
        text("Weigh some of them, and run again with `masses`. Until then, `px_per_mm` gives a provisional biomass."),
    ]
    with quietly():  # totals.csv has given the warnings
        counts = _count_tables(specimens, default_keys(model, specimens), sample_sheet)
    steps = [software_step("The animals were measured"), *measuring_steps(specimens, list(specimens.filter(_SIZES)))]
    return [
        Section("Counts", opening + counts),
        sizes(specimens, taxon_column(model, specimens)),
        quality(specimens, frames, notes, []),
        corrections_section(specimens, corrections),
        identification(specimens, classifier),
        methods(steps + correction_steps(specimens, corrections) + identification_steps(specimens, classifier)),
    ]


def _count_tables(specimens: pd.DataFrame, keys: list[str], sample_sheet: pd.DataFrame | None) -> list[Block]:
    """By each key alone, and then by all together."""
    key_sets = [[key] for key in keys] + ([keys] if len(keys) > 1 else [])
    tables: list[Block] = []
    for by in key_sets:
        rows = count_table(specimens, by, sample_sheet)
        rows = rows.assign(**{key: as_text(rows[key]).fillna("(unknown)") for key in by})
        columns = words(*by) | {"n": ("animals", count), "n_per_m2": ("individuals per m²", number)}
        tables.append(table(rows, f"Counts by {' and '.join(by)}.", columns))
    return tables


def sizes(specimens: pd.DataFrame, taxon: str | None) -> Section:
    specimens = specimens.iloc[np.repeat(np.arange(len(specimens)), counted(specimens, Roles()).n_animals)]
    specimens = specimens.reset_index(drop=True)
    size = next((name for name in _SIZES if name in specimens and specimens[name].notna().any()), None)
    if size is None:
        return Section("Sizes")
    taxa = pd.Series("all", specimens.index) if taxon is None else as_text(specimens[taxon]).fillna("(unknown)")
    rows = specimens[size].groupby(taxa.rename("taxon")).agg(["count", "median", "min", "max"]).reset_index()
    rows["range"] = span(rows, "min", "max")
    columns: Columns = {"taxon": ("taxon", str), "count": ("measured", count)}
    columns |= {"median": (f"median {_SIZES[size]}", number), "range": ("range", format)}
    figure = plot_masses(specimens, by=taxon, mass=size)
    return Section("Sizes", [figures((figure, "Each dot is an animal.")), table(rows, "Sizes by taxon.", columns)])
