"""The animals of a run that has no images, but a table of sizes that were measured by hand."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from pybiomass.errors import check_not_given
from pybiomass.io.animal_tables import AnimalTables, read_animal_tables
from pybiomass.io.corrections import Corrections
from pybiomass.io.factors import without_levels
from pybiomass.io.files import one_or_several
from pybiomass.io.headers.sizes import LENGTH
from pybiomass.io.plans import check_same_rows
from pybiomass.io.sample_sources import Animals, Sources
from pybiomass.mass.model import Model
from pybiomass.mass.options import IMAGE_METHODS
from pybiomass.measuring.corrections import corrected
from pybiomass.measuring.joining import Joined, WeightsToJoin, with_sheets
from pybiomass.pipeline.request import Request


def read_tables(request: Request) -> AnimalTables:
    check_not_given(
        "to a table of sizes, which has no images",
        px_per_mm=request.scale.px_per_mm is not None,
        scale_bar_mm=request.scale.scale_bar_mm is not None,
        specimen_from=request.specimen_from != "auto",
        device_areas=request.device_areas,
        overlays=request.overlays,
        classifier=request.classifier is not None,
        method=request.method in IMAGE_METHODS,
    )
    options = request.table_options
    tables = read_animal_tables(request.export, options, options.mass_column)
    if request.masses is None:
        # These two have served to open the table.
        request.check_weights_arguments(bool(tables.weighed), replace(options, decimal=None, worksheet=None))
        check_not_given("without `masses`", specimen_column=options.specimen_column is not None)
    return tables


def joined_tables(
    tables: AnimalTables, request: Request, corrections: Corrections | None, model: Model | None
) -> Joined:
    """The specimens, as `summarize` would give them."""
    specimens = without_levels(tables.specimens)
    sources = request.sources
    if sources is None and "sample" in specimens and specimens["sample"].notna().any():
        sources = Sources.of("sample")
    sheets = [*tables.weighed, *([] if request.masses is None else one_or_several(request.masses, "masses"))]
    left_out = tables.left_out + ([] if corrections is None else corrections.left_out.tolist())
    to_join = WeightsToJoin(sheets, request.sheet, request.conversion, left_out)
    joined, weights = with_sheets(Animals(specimens, tables.frames), sources, to_join)

    specimens = joined[~joined["specimen"].isin(tables.left_out)].reset_index(drop=True)
    if "mass_mg" not in specimens:
        specimens["mass_mg"] = float("nan")
    if corrections is not None:
        specimens = corrected(specimens, corrections)
    wanted = [request.size] if model is None else model.data.columns.tolist()
    if weights is not None:
        as_typed_and_corrected = pd.concat([joined, specimens])
        own_headers = list(tables.mm_per_unit)
        check_same_rows(weights.planned_sizes, _with_own_headers(as_typed_and_corrected, tables, own_headers))
    return Joined(_with_own_headers(specimens, tables, wanted), weights)


def _with_own_headers(specimens: pd.DataFrame, tables: AnimalTables, wanted: Collection[str | None]) -> pd.DataFrame:
    """`size`, or a model that was fitted elsewhere, may ask for the length under the header that it had."""
    own = {header: specimens[LENGTH] / mm for header, mm in tables.mm_per_unit.items() if header in wanted}
    return specimens.assign(**own)
