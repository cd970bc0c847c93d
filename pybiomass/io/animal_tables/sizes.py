"""The sizes in such a table, and the body's length in millimetres."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, inform, listed, warn
from pybiomass.io.headers.sizes import LENGTH, MM_PER_UNIT, is_body_length_header, length_units_in
from pybiomass.io.sheets import Sheet
from pybiomass.io.sheets.sheet import SPREADSHEET_ERROR
from pybiomass.io.text import key

_UNIT_IN_CELL = r"(?<=\d)\s*([mcµμu]m)$"


def with_sizes(animals: pd.DataFrame, sheet: Sheet, headers: list[str]) -> tuple[pd.DataFrame, dict[str, float]]:
    """The body's length becomes `length_mm`, if its unit is known. Any other size keeps its header and its unit."""
    sizes = {header: _numbers(sheet, header, animals["specimen"]) for header in headers}
    lengths = [header for header in headers if is_body_length_header(header)]
    in_mm = {header: sizes[header] * _mm_per_unit(sheet, header) for header in lengths}
    known = [header for header in lengths if in_mm[header].count() == sizes[header].count()]
    for header in [header for header in lengths if header not in known]:
        if in_mm[header].notna().any():
            raise InputError(f"{sheet.name}: only some cells of '{header}' have a unit. Put it in the header.")
        warn(f"{sheet.name}: '{header}' has no unit, which published equations need. Add mm, cm or µm to its header.")
    if LENGTH in known:
        known = [LENGTH]
    if len(known) != 1:
        return animals.assign(**sizes), {}

    (header,) = known
    if header != LENGTH:
        inform(f"{sheet.name}: the lengths (`{LENGTH}`) are from '{header}'.")
    del sizes[header]
    mm_per_unit = {header: float(_mm_per_unit(sheet, header).median())}
    return animals.assign(**{LENGTH: in_mm[header].round(9)}, **sizes), mm_per_unit


def _numbers(sheet: Sheet, header: str, names: pd.Series) -> pd.Series:
    """A word, such as 'damaged', is an animal with no size. A range, such as 2-4, is refused."""
    written = sheet.written(header)
    cells = sheet.cells[header]
    if not pd.api.types.is_numeric_dtype(cells):
        cells = written.str.replace(_UNIT_IN_CELL, "", regex=True)
    numbers = sheet.parse_numbers(cells)
    unread = written[numbers.isna() & ~written.str.fullmatch(SPREADSHEET_ERROR)].dropna()
    if unread.str.contains(r"\d").any():
        raise InputError(
            f"{sheet.name}: '{header}' should hold one number in each cell, but holds "
            f"{listed(unread[unread.str.contains(r'\d')].unique(), 3)}. For a size class, write its middle."
        )
    is_no_size = written.notna() & ~((numbers > 0) & np.isfinite(numbers))
    if is_no_size.any():
        warn(
            f"{sheet.name}: {listed(names[is_no_size])} have no size, since '{header}' says "
            f"{listed(written[is_no_size].unique(), 3)}. They are still counted."
        )
    return numbers.mask(is_no_size)


def _mm_per_unit(sheet: Sheet, header: str) -> pd.Series:
    """For each row, by its cell, a column of units, or the header; missing if none says."""
    stated = [sheet.written(header).str.extract(_UNIT_IN_CELL, expand=False), pd.Series(header, sheet.cells.index)]
    stated += [sheet.written(other) for other in sheet.cells.columns if key(other) in ("unit", "units", "lengthunit")]

    def mm_in(cell: str) -> float:
        units = length_units_in(cell)
        return MM_PER_UNIT[units.pop()] if len(units) == 1 else float("nan")

    factors = pd.concat([cells.map(mm_in, na_action="ignore").astype(float) for cells in stated], axis=1)
    if (factors.max(axis=1) > factors.min(axis=1)).any():
        raise InputError(f"{sheet.name}: '{header}' is given two units, by its header, its cells or a column of units.")
    return factors.max(axis=1)
