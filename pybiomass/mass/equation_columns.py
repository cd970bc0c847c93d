"""The columns of a table of equations that go by many headers: the unit of mass, and the range of sizes."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.io.headers.units import as_words, has_only_words, has_word, mass_units_in, words_of
from pybiomass.io.sheets import Sheet

# Each pattern but the last two is for one whole word of a header.
_LIMITS = {"size_min": r"min|minimum|lower|from|smallest", "size_max": r"max|maximum|upper|to|largest"}
_SIZE_UNITS = r"µm|um|mm|cm|m|px|mm2|cm2"
_OF_SIZE = rf"body|size|range|length|len|l|bl|width|area|feret|predictor|x|in|{_SIZE_UNITS}"
_OF_MASS_UNIT = r"units?|mass|weight|dry|biomass|dw|dm|of"
_LOOKS_MEANT = r"units?|range|min|max|scale|factor|correction|cf|mse|rmse|rms|residual|loss|ethanol|shrinkage|exclude"
_MASS_UNIT_CELL = r"(?i)[kmnµμu]?g( [a-z]{2,4})?"
_RANGE_CELL = r"^([\d.,]+)\s*(?:-|–|to)\s*([\d.,]+)"


def mass_units(sheet: Sheet) -> tuple[pd.Series, list[str]]:
    """Each equation's unit of mass, and the header used: one that says so, or any over units of mass."""
    headers = []
    for header in sheet.cells.columns:
        cells = sheet.written(header).dropna()
        holds_units = len(cells) > 0 and cells.str.fullmatch(_MASS_UNIT_CELL).all()
        is_headed = has_word(header, "units?") and has_only_words(header, _OF_MASS_UNIT)
        if holds_units or (is_headed and not cells.str.fullmatch(_SIZE_UNITS).any()):
            headers.append(header)
    header = sheet.only(headers, "unit of mass")
    if header is None:
        return pd.Series("mg", sheet.cells.index, dtype="str"), []
    return sheet.text(header).map(_unit_of, na_action="ignore").astype("str"), headers


def _unit_of(cell: str) -> str:
    """'µg DM' as 'µg'. A cell with no one unit is unchanged, to be refused."""
    units = mass_units_in(cell)
    return units.pop() if len(units) == 1 else cell


def size_limits(sheet: Sheet) -> tuple[pd.DataFrame, list[str]]:
    """`size_min` and `size_max`, from columns of their own or from one with cells such as '2-10'; and the headers."""
    limits = pd.DataFrame(np.nan, sheet.cells.index, list(_LIMITS))
    used = []
    for name, limit in _LIMITS.items():
        header = _size_header(sheet, limit, name)
        if header is not None:
            limits[name] = sheet.numbers(header)
            used.append(header)
    header = None if used else _size_header(sheet, "range", "range of sizes")
    if header is not None:
        ends = sheet.written(header).str.extract(_RANGE_CELL)
        if ends[0].count() == sheet.written(header).count():
            limits["size_min"] = sheet.parse_numbers(ends[0].rename(header))
            limits["size_max"] = sheet.parse_numbers(ends[1].rename(header))
            used.append(header)
    return limits, used


def _size_header(sheet: Sheet, word: str, meaning: str) -> str | None:
    headers = [header for header in sheet.cells.columns if has_word(header, word)]
    return sheet.only([header for header in headers if has_only_words(header, f"{word}|{_OF_SIZE}")], meaning)


def checked_size_units(sheet: Sheet, predictors: pd.Series, limit_headers: list[str]) -> list[str]:
    """The headers that give a unit of size. It is an error if that is not the one that the predictor's name ends in."""
    stated = {}
    for header in limit_headers:
        for word in words_of(header):
            if re.fullmatch(_SIZE_UNITS, word):
                stated[header] = pd.Series(word, predictors.index, dtype="str")
    for header in sheet.cells.columns:
        cells = sheet.written(header).map(as_words, na_action="ignore").astype("str")
        if has_word(header, "units?") and cells.str.fullmatch(_SIZE_UNITS).any():
            stated[header] = cells

    own_units = predictors.str.lower().str.extract(rf"[_. (]({_SIZE_UNITS})\)?$", expand=False)
    for header, units in stated.items():
        differs = units.notna() & own_units.notna() & (units.replace("um", "µm") != own_units.replace("um", "µm"))
        if differs.any():
            raise InputError(
                f"{sheet.name}: '{header}' gives sizes in {units[differs].iloc[0]}, but the predictor is "
                f"'{predictors[differs].iloc[0]}'. Name a column in that unit as the `predictor`."
            )
    return list(stated)


def name_unused_columns(sheet: Sheet, unused: list[str], our_names: list[str]) -> None:
    """Warn of those columns that would change an estimate, if they were understood."""
    meant = [header for header in unused if has_word(header, _LOOKS_MEANT) and sheet.written(header).notna().any()]
    if meant:
        warn(f"{sheet.name}: the columns {listed(meant)} are not used. Those that are read: {listed(our_names, 12)}.")
