"""Which column of the weights sheet is which.

To add a column to the sheet:

- One that describes the animal, as `sample` does, needs a line in `DESCRIPTIVE_HEADERS`. (Without one it is still
  carried along to the specimens table, but under whatever header the user typed.)
- One that changes what the weight means, as `batch` does, needs its headers here and a field in `SheetColumns`. Read it
  in `read_rows` (rows.py). If the specimens table gains a column, fill it in `_weights_by_specimen` and list it in
  `WEIGHT_COLUMNS` (reading.py).
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from pybiomass.errors import InputError, check_choice, listed
from pybiomass.io.sheets import Sheet
from pybiomass.io.text import has_any_header
from pybiomass.io.weights.matching import match_names
from pybiomass.io.weights.units import MG_PER_UNIT, as_words, units_in, with_micro_sign

# The headers that each column may have. Case and punctuation are ignored.
SPECIMEN_HEADERS = ("specimen", "specimen id", "specimen name", "individual", "individual id", "animal", "animal id")
BATCH_HEADERS = ("batch", "pool", "batch id", "weighing batch")
UNIT_HEADERS = ("unit", "units", "mass unit")
# Our name for each column that describes the animal, and its headers.
DESCRIPTIVE_HEADERS = {
    "sample": ("sample",),
    "taxon": ("taxon",),
    "genus": ("genus",),
    "family": ("family",),
    "order": ("order",),
}

# The column of weights has too many spellings to list, so it is found by the words in its header.
_MASS_WORDS = re.compile(r"mass|weight|wgt|\b(wt|dw|dm|afdm|afdw)\b")
_DRY_WORDS = re.compile(r"\b(dry|dw|dm)")
_ASH_FREE_WORDS = re.compile(r"\b(ash.?free|afdm|afdw)")
_WET_WORDS = re.compile(r"\b(wet|fresh)")
_NOT_THE_ANIMALS_MASS = re.compile(r"\b(tare|empty|cup|tin|boat|pan|foil|gross|date|type|unit|units|sd|se|error)\b")
_MAX_HEADER_LENGTH = 49  # a longer cell that mentions a mass is a title or a note


class SheetColumns(NamedTuple):
    """The headers of the columns that give the weights."""

    specimen: str
    mass: str
    batch: str | None


def is_weights_header(cells: Sequence[str], mass_column: str | None) -> bool:
    """Whether a row holds the header that the user named, or else any header of masses."""
    if mass_column:
        return has_any_header(cells, [mass_column])
    return any(_mentions_mass(cell) and len(cell) <= _MAX_HEADER_LENGTH for cell in cells)


def find_columns(
    sheet: Sheet, specimens: pd.Series, mass_column: str | None, specimen_column: str | None
) -> SheetColumns:
    """The columns that the user named, and the rest as found from the sheet's headers and the names in `specimens`."""
    mass = sheet.require(mass_column) if mass_column else _find_mass_column(sheet)
    specimen = sheet.require(specimen_column) if specimen_column else _find_specimen_column(sheet, mass, specimens)
    return SheetColumns(specimen=specimen, mass=mass, batch=sheet.find(*BATCH_HEADERS))


def standard_name(header: str) -> str:
    """Our name for one of the descriptive columns, so that 'Sample' is `sample`. Any other header is unchanged."""
    for name, headers in DESCRIPTIVE_HEADERS.items():
        if has_any_header([header], headers):
            return name
    return header


def kind_of_mass(header: str) -> str | None:
    """The kind that a header of masses states: "dry", "ash-free" or "wet"."""
    words = as_words(header)
    if _ASH_FREE_WORDS.search(words):
        return "ash-free"
    if _WET_WORDS.search(words):
        return None if _is_dry_mass(header) else "wet"
    return "dry" if _is_dry_mass(header) else None


def _find_mass_column(sheet: Sheet) -> str:
    """The only column of the animals' masses, preferring those with a unit, and among those the dry mass."""
    masses = [header for header in sheet.cells.columns if _is_animals_mass(header)]
    if not masses:
        raise InputError(
            f"{sheet.name} has no column of weights among {listed(sheet.cells)}. Name the one to use (`mass_column`)."
        )
    masses = _prefer([header for header in masses if units_in(header)], otherwise=masses)
    best = _prefer([header for header in masses if _is_dry_mass(header)], otherwise=masses)
    if len(best) > 1:
        raise InputError(
            f"{sheet.name} has several columns of weights, {listed(masses)}. Name the one to use (`mass_column`)."
        )
    return best[0]


def _prefer(preferred: list[str], otherwise: list[str]) -> list[str]:
    return preferred if preferred else otherwise


def _mentions_mass(header: str) -> bool:
    return bool(_MASS_WORDS.search(as_words(header)) or units_in(header))


def _is_animals_mass(header: str) -> bool:
    return _mentions_mass(header) and not _NOT_THE_ANIMALS_MASS.search(as_words(header))


def _is_dry_mass(header: str) -> bool:
    words = as_words(header)
    return bool(_DRY_WORDS.search(words)) and "ash" not in words


def _find_specimen_column(sheet: Sheet, mass_header: str, specimens: pd.Series) -> str:
    """The column that is headed as such, or else the only one that holds any of the specimens' names."""
    header = sheet.find(*SPECIMEN_HEADERS)
    if header is not None:
        return header
    others = [header for header in sheet.cells.columns if header != mass_header]
    if len(others) == 1:
        return others[0]
    matching = [header for header in others if match_names(sheet.text(header), specimens).notna().any()]
    best = _prefer([header for header in matching if has_any_header([header], ["id", "name"])], otherwise=matching)
    if len(best) == 1:
        return best[0]
    if best:
        cause = f"several columns could name the specimens, {listed(best)}"
    else:
        cause = "no column holds the specimens' names"
    examples = listed(specimens, 3)
    raise InputError(f"{sheet.name}: {cause} (such as {examples}). Name the one to use (`specimen_column`).")


def find_unit(sheet: Sheet, mass_header: str, given: str | None) -> str:
    """The one unit that the header, any column of units and the user's argument agree on. It is never guessed."""
    stated = units_in(mass_header)
    unit_header = sheet.find(*UNIT_HEADERS)
    if unit_header is not None:
        for cell in sheet.text(unit_header).dropna().unique():
            stated |= units_in(cell)
    if given is not None:
        check_choice("unit", with_micro_sign(str(given)), MG_PER_UNIT)
        stated |= units_in(given)
    if not stated:
        raise InputError(
            f"{sheet.name}: the header '{mass_header}' gives no unit. "
            "Add mg, µg or g to it, as in 'mass_mg', or give `unit`."
        )
    if len(stated) > 1:
        raise InputError(f"{sheet.name}: the unit of '{mass_header}' is given as both {' and '.join(sorted(stated))}.")
    return stated.pop()
