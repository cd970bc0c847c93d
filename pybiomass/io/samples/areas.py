"""The sample sheet's column for the ground that each sample covers, and its unit."""

from __future__ import annotations

import re

import pandas as pd

from pybiomass.errors import InputError, warn
from pybiomass.io.headers.units import M2_PER_UNIT, area_units_in, has_only_words, has_word, words_of
from pybiomass.io.samples.candidates import Found, only_one
from pybiomass.io.sheets import Sheet

# Each pattern is for one whole word of a header. After the English words come those of other European languages.
AREA_WORDS = r"\w*area|\w*flache|ala|\w*areal|surface|superficie|plocha"
_SAMPLER = r"sampler|surber|hess|ekman|ponar|quadrat|corer?|grab|net|frame|kick"
_OF_SAMPLING = (
    r"sampled?|sampling|total|bottom|bed|benthic|substrate|plot|in|of|the|pinta|beprobte|de|muestr\w+|echant\w+"
)
_REPLICATES = (
    rf"(n|no|nr|number|count)( of)? ({_SAMPLER}|haul|rep|replicate|subsample|unit)s?( \w+)?"
    rf"|({_SAMPLER}|haul|rep|replicate)s( \w+)?|.*\b(pooled|composited?)\b.*"
)

# These are for cells.
_SIDES = r"^[\d.,]+ ?c?m? ?[x×] ?\d"  # 25 x 25 cm
_UNIT_IN_CELL = r"\s*([a-z]{1,2}[2²])$"


def is_area_header(header: object) -> bool:
    """Whether a header clearly gives the ground that a sample covers, with its unit."""
    is_plain = has_only_words(header, f"{AREA_WORDS}|{_SAMPLER}|{_OF_SAMPLING}|size|{'|'.join(M2_PER_UNIT)}")
    units = area_units_in(str(header))
    return is_plain and len(units) == 1 and (units != {"mm2"} or has_word(header, f"{_SAMPLER}|sampled?|sampling"))


def find_areas(sheet: Sheet, headers: list[str]) -> Found | None:
    """The ground that each sample covers, in m², from one of `headers`; None if the sheet does not give it."""
    numeric = [header for header in headers if sheet.has_numbers(header)]
    with_sides = [header for header in headers if sheet.written(header).str.contains(_SIDES).any()]
    meant = [header for header in numeric + with_sides if has_word(header, AREA_WORDS) or area_units_in(header)]
    clear = [header for header in meant if is_area_header(f"{header} {_unit_beside(sheet, header) or ''}")]
    totals = [header for header in clear if header == "area_m2" or has_word(header, "total")]
    found = only_one(sheet, [_read_areas(sheet, header) for header in totals or clear], "area_m2")

    unclear = [header for header in meant if header not in clear and has_word(header, AREA_WORDS)]
    if found is None:
        for header in unclear:
            if not has_word(header, "catchment|watershed|drainage|basin|lake|pond|ha|km2"):
                raise InputError(f"{sheet.name}: the unit of '{header}' is not clear. Name that column 'area_m2'.")
        return None

    if not has_word(found.header, "total"):
        _check_no_pooled_samplers(sheet, numeric, found.header)
    return found


def _check_no_pooled_samplers(sheet: Sheet, headers: list[str], area_header: str) -> None:
    """Where three Surber samples were pooled, the area may be that of one or of all three."""
    for header in headers:
        is_count = re.fullmatch(_REPLICATES, " ".join(words_of(header.replace("#", " no "))))
        if is_count and (sheet.parse_numbers(sheet.cells[header]) > 1).any():
            doubt = f"{sheet.name}: '{header}' counts the parts of each sample, and '{area_header}' may be one part's."
            if area_header != "area_m2":
                raise InputError(f"{doubt} Give the whole sample's area in a column 'area_m2'.")
            warn(f"{doubt} It is taken to be the whole sample's area.")


def _unit_beside(sheet: Sheet, header: str) -> str | None:
    """Any one of the units that the cells of a column, or a column of units, give where its header has none."""
    if area_units_in(header):
        return None
    units = _units_of_cells(sheet, header).dropna()
    return units.iloc[0] if len(units) else None


def _units_of_cells(sheet: Sheet, header: str) -> pd.Series:
    units = sheet.written(header).str.extract(_UNIT_IN_CELL, expand=False)
    unit_header = sheet.find("area unit", "area units", "unit", "units")
    if unit_header is not None:
        units = units.fillna(sheet.written(unit_header))
    return units.map(lambda cell: next(iter(area_units_in(cell)), None), na_action="ignore").astype("str")


def _read_areas(sheet: Sheet, header: str) -> Found:
    units = _units_of_cells(sheet, header)
    for unit in area_units_in(header):
        units = units.fillna(unit)
    cells = sheet.written(header)
    numbers = sheet.parse_numbers(cells.str.replace(_UNIT_IN_CELL, "", regex=True))
    sheet.refuse_as_numbers(cells[cells.notna() & numbers.isna()])
    if (units.isna() & numbers.notna()).any():
        raise InputError(f"{sheet.name}: the unit of '{header}' is not clear. Name that column 'area_m2'.")
    m2 = numbers * units.map(M2_PER_UNIT).astype(float)
    if (units == "m2").all():
        return Found(header, m2, "")
    return Found(header, m2.round(12), f", converted from {' and '.join(units.dropna().unique())}")
