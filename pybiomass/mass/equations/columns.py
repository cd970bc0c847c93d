"""The columns of a table of equations that go by many headers: the predictor, the unit of mass and the size range."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, inform, listed, warn
from pybiomass.io.headers.masses import units_in_title
from pybiomass.io.headers.units import as_words, has_only_words, has_word, mass_units_in, words_of
from pybiomass.io.sheets import Sheet

# Each pattern but the last two is for one whole word of a header.
_LIMITS = {
    "size_min": r"(b?l|size|x)?min|minl|minimum|lower|from|smallest",
    "size_max": r"(b?l|size|x)?max|maxl|maximum|upper|to|largest",
}
_SIZE_UNITS = r"µm|um|mm|cm|m|px|mm2|cm2"
_OF_SIZE = rf"body|size|range|length|len|l|bl|width|area|feret|predictor|x|in|{_SIZE_UNITS}"
_OF_MASS_UNIT = r"units?|mass|weight|dry|biomass|dw|dm|of"
_OF_RESPONSE = rf"{_OF_MASS_UNIT}|wet|fresh|ash|free|afd[mw]|body|m|w|in|mg|µg|g"
_LOOKS_MEANT = r"units?|range|min|max|scale|factor|correction|cf|mse|rmse|rms|residual|loss|ethanol|shrinkage|exclude"
_MASS_UNIT_CELL = r"(?i)[kmnµμu]?g( [a-z]{2,4})?"
_RANGE_CELL = r"^([\d.,]+)\s*(?:-|–|to)\s*([\d.,]+)"


def predictors(sheet: Sheet) -> pd.Series:
    """The specimens' column for each equation. With no `predictor`, it is named for what was measured, and its unit."""
    measure = sheet.find("body_size_meas", "measurement", "dimension")
    unit = sheet.find("body_size_unit", "size_unit")
    length_unit = sheet.find("l_units", "length_units", "length_unit")
    if sheet.find("predictor") is None:
        if measure is not None and unit is not None:
            return sheet.written(measure).str.lower().str.replace(" ", "_") + "_" + sheet.written(unit)
        if measure is None and length_unit is not None:
            return "length_" + sheet.written(length_unit)
    return sheet.text(sheet.require("predictor")).str.strip()


def mass_units(sheet: Sheet) -> tuple[pd.Series, list[str]]:
    """Each equation's unit of mass, and the header used: one that says so, or any over units of mass."""
    headers = []
    for header in sheet.cells.columns:
        cells = sheet.written(header).dropna()
        holds_units = len(cells) > 0 and cells.map(_is_unit_of_mass).all()
        is_headed = has_word(header, "units?") and has_only_words(header, _OF_MASS_UNIT)
        if holds_units or (is_headed and not cells.str.fullmatch(_SIZE_UNITS).any()):
            headers.append(header)
    header = sheet.only(headers, "unit of mass")
    if header is None:
        _check_no_other_unit(sheet)
        return pd.Series("mg", sheet.cells.index, dtype="str"), []
    return sheet.text(header).map(_unit_of, na_action="ignore").astype("str"), headers


def _is_unit_of_mass(cell: str) -> bool:
    """Whether a cell is such as 'µg' or 'dry mass (µg)'."""
    if re.fullmatch(_MASS_UNIT_CELL, cell):
        return True
    return len(mass_units_in(cell)) == 1 and has_only_words(cell, _OF_RESPONSE)


def _check_no_other_unit(sheet: Sheet) -> None:
    """With no column of units, masses are in mg, unless anything on the sheet says otherwise."""
    cells = [cell for header in sheet.cells.columns for cell in sheet.written(header).dropna().unique()]
    for text in (sheet.title, *sheet.notes, *sheet.cells.columns, *cells):
        says_grams = "g" in units_in_title(text) or "(g)" in text  # a lone G is also an author's initial
        if says_grams or "µg" in mass_units_in(text):
            raise InputError(
                f"{sheet.name}: by '{text}', the masses may not be in mg. "
                "Add a column 'unit' that holds mg, µg or g for each equation."
            )


def say_which_unit(sheet: Sheet, units: pd.Series, headers: list[str]) -> None:
    """A data frame with no other header than ours left nothing to choose."""
    if sheet.has_types and set(headers) <= {"unit"}:
        return
    source = f"by '{headers[0]}'" if headers else "since no column gives a unit"
    inform(f"{sheet.name}: the equations give masses in {' and '.join(units.unique())}, {source}.")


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
