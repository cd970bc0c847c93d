"""Which column of the weights sheet is which, apart from that of the masses (mass_column.py).

To add a column to the sheet:

- One that describes the animal, as `sample` does, needs a line in `DESCRIPTIVE_HEADERS`. (Without one it is still
  carried along to the specimens table, but under whatever header the user typed.)
- One that changes what the weight means, as `batch` does, needs its headers here. Read it in `read_rows` (rows.py). If
  the specimens table gains a column, fill it in `_weights_by_specimen` and list it in `WEIGHT_COLUMNS` (reading.py).
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.io import plans
from pybiomass.io.headers.counts import MASS_OF
from pybiomass.io.headers.masses import mentions_mass, part_weighed
from pybiomass.io.matching import match_names
from pybiomass.io.samples import SAMPLE_HEADERS
from pybiomass.io.sheets import Sheet
from pybiomass.io.text import has_any_header

# The headers that each column may have. Case and punctuation are ignored.
SPECIMEN_HEADERS = ("specimen", "specimen id", "specimen name", "individual", "individual id", "animal", "animal id")
NAME_HEADERS = ("id", "name", "code", "label", "specimen code", "specimen no", "specimens", "image")
BATCH_HEADERS = ("batch", "batch id", "batch no", "weighing batch")  # such a column may be an oven load instead
POOL_HEADERS = ("pool", "pool id", "pool no", "weighed together", plans.BATCH)
# Our name for each column that describes the animal, and its headers.
DESCRIPTIVE_HEADERS = {
    "sample": SAMPLE_HEADERS,
    "site": ("site",),
    "taxon": ("taxon",),
    "genus": ("genus",),
    "family": ("family",),
    "order": ("order",),
    "insist": ("insist",),
    "export": ("export",),
    "mass_type": ("mass type",),
    MASS_OF: ("mass of",),
}

_MAX_HEADER_LENGTH = 49  # a longer cell that mentions a mass is a title or a note


def weights_header_score(cells: Sequence[str], mass_column: str | None) -> int:
    """1 for a row with a header of masses, and 1 more each for a header of names and the one that the user named."""
    is_named = bool(mass_column) and has_any_header(cells, [mass_column or ""])
    has_mass = any(len(cell) <= _MAX_HEADER_LENGTH and mentions_mass(cell) and part_weighed(cell) for cell in cells)
    if not (has_mass or is_named):
        return 0
    return 1 + is_named + has_any_header(cells, [*SPECIMEN_HEADERS, *NAME_HEADERS])


def standard_names(headers: Sequence[str]) -> list[str]:
    """Our name for each descriptive column, so that 'Sample ID' is `sample`. Any other header is unchanged."""
    names = list(headers)
    for name, spellings in DESCRIPTIVE_HEADERS.items():
        found = [header for header in headers if has_any_header([header], [name])]
        found = found or [header for header in headers if has_any_header([header], spellings)]
        if len(found) == 1:
            names[headers.index(found[0])] = name
    return names


def find_specimen_column(sheet: Sheet, used_headers: Collection[str], known_names: pd.Series, remedy: str) -> str:
    """The only column that holds any of the imaged names, among those headed as names if there are such."""
    others = [header for header in sheet.cells.columns if header not in used_headers]
    for header in others:
        if has_any_header([header], [*SPECIMEN_HEADERS, *NAME_HEADERS]):
            sheet.check_not_repeated(header)
    headed = [header for header in others if has_any_header([header], SPECIMEN_HEADERS)]
    if len(others) == 1:
        return others[0]

    if len(headed) == 1 and (_holds_any(sheet, headed[0], known_names) or _lists_names(sheet, headed[0])):
        return headed[0]
    holding = [header for header in others if _holds_any(sheet, header, known_names)]
    if len(headed) == 1 and not holding:
        return headed[0]
    candidates = [header for header in holding if header in headed]
    candidates = candidates or [header for header in holding if has_any_header([header], NAME_HEADERS)] or holding
    candidates = sheet.distinct(candidates)
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        cause = f"several columns could name the specimens, {listed(candidates)}"
    else:
        cause = f"none of the columns {listed(others)} holds the specimens' names"
    examples = listed(known_names, 3)
    raise InputError(f"{sheet.name}: {cause} (such as {examples}). {remedy}")


def _holds_any(sheet: Sheet, header: str, known_names: pd.Series) -> bool:
    return bool(match_names(sheet.text(header).drop_duplicates(), known_names).notna().any())


def _lists_names(sheet: Sheet, header: str) -> bool:
    return bool(sheet.text(header).str.contains("[;,+&]").any())
