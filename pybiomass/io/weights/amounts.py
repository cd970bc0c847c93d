"""The cells of a column of masses, in mg. A unit is never guessed."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_choice, listed
from pybiomass.io.headers.masses import units_in_title
from pybiomass.io.headers.units import MG_PER_UNIT, as_words, has_scale_factor, mass_units_in, with_micro_sign
from pybiomass.io.sheets import Sheet
from pybiomass.io.text import key, map_distinct, missing_text
from pybiomass.io.weights.mass_column import MassColumn

_LESS_THAN = "[<≤]"
_UNIT_IN_CELL = r"\s*([mµμu]?g)$"
_DECIMALS_OF_DIFFERENCE = 9  # in mg; 20.5 - 20.1 is 0.4, and not 0.3999999999999986


class Amounts(NamedTuple):
    written: pd.Series  # as typed; missing if the animal was not weighed
    mg: pd.Series  # missing if it is not a number
    is_limit: pd.Series  # as in '<0.005'
    units: list[str]  # in which they were written


def read_amounts(sheet: Sheet, column: MassColumn, given_unit: str | None) -> Amounts:
    """The animals' own masses: the column itself, or a gross mass less its tare."""
    if given_unit is not None:
        check_choice("unit", with_micro_sign(str(given_unit)), MG_PER_UNIT)
    if sheet.cells.empty:
        raise InputError(f"{sheet.name} has a header and no rows.")
    amounts = _read_column(sheet, column, given_unit)
    in_title = units_in_title(sheet.title)
    if given_unit is None and in_title and in_title.isdisjoint(_units_on_sheet(sheet, amounts)):
        raise InputError(
            f"{sheet.name}: the title says that the weights are in {' and '.join(sorted(in_title))}, and "
            f"'{column.header}' has them in {' and '.join(amounts.units)}. Correct one, or give `unit`."
        )
    if column.tare is None:
        return amounts
    tare = _read_column(sheet, column.tare, None if column.tare.unit else given_unit)
    written = amounts.written + " - " + tare.written.fillna("(no tare)")
    return amounts._replace(written=written, mg=(amounts.mg - tare.mg).round(_DECIMALS_OF_DIFFERENCE))


def _units_on_sheet(sheet: Sheet, amounts: Amounts) -> set[str]:
    """A title may speak of another column, such as the tare."""
    return set(amounts.units).union(*map(mass_units_in, sheet.cells.columns))


def _read_column(sheet: Sheet, column: MassColumn, given_unit: str | None) -> Amounts:
    written = sheet.written(column.header)
    cells = sheet.cells[column.header]
    in_cells = missing_text(written.index)
    if not pd.api.types.is_numeric_dtype(cells):
        in_cells = _as_units(written.str.extract(rf"\d{_UNIT_IN_CELL}", expand=False))
        cells = written.str.replace(rf"^{_LESS_THAN}=?\s*|{_UNIT_IN_CELL}", "", regex=True)
    numbers = sheet.parse_numbers(cells)
    numbers = numbers.where(np.isfinite(numbers))

    units = in_cells.fillna(_units_of_rows(sheet, column, given_unit))
    lacking = units.isna() & numbers.notna()
    if lacking.any() or units.isna().all():
        rows = f", and nor do the weights {listed(written[lacking], 3)}" if units.notna().any() else ""
        raise InputError(
            f"{sheet.name}: the header '{column.header}' gives no unit{rows}. "
            "Add mg, µg or g to it, as in 'mass_mg', or give `unit`."
        )
    used = units[numbers.notna()] if numbers.notna().any() else units.dropna()
    mg = numbers * units.map(MG_PER_UNIT).astype(float)
    return Amounts(written, mg, written.str.match(_LESS_THAN), used.unique().tolist())


def _units_of_rows(sheet: Sheet, column: MassColumn, given_unit: str | None) -> pd.Series:
    """Each row's unit, from the header, the user's argument and a column of units, which must all agree."""
    if has_scale_factor(column.header):
        raise InputError(
            f"{sheet.name}: the header '{column.header}' has a factor beside its unit. "
            "Give the weights in plain mg, µg or g."
        )
    stated = mass_units_in(column.header) | mass_units_in(column.unit or "") | mass_units_in(given_unit or "")
    in_column = missing_text(sheet.cells.index)
    unit_header = _find_unit_column(sheet, column.header)
    if unit_header is not None:
        cells = sheet.written(unit_header)
        in_column = _as_units(cells)
        unknown = cells[in_column.isna() & sheet.written(column.header).notna()].dropna()
        if len(unknown) and in_column.notna().any():
            raise InputError(f"{sheet.name}: '{unit_header}' holds {listed(unknown.unique())}. Use mg, µg or g.")
    if not stated:
        return in_column
    stated |= set(in_column.dropna())
    if len(stated) > 1:
        units = " and ".join(sorted(stated))
        raise InputError(f"{sheet.name}: the unit of '{column.header}' is given as both {units}.")
    return pd.Series(stated.pop(), sheet.cells.index, dtype="str")


def _find_unit_column(sheet: Sheet, mass_header: str) -> str | None:
    """The column that is headed as the unit of these masses, or else the only column of units of mass."""
    headers = [header for header in sheet.cells.columns if as_words(header).strip("()[] ").endswith(("unit", "units"))]
    of_these = [header for header in headers if key(header).startswith(key(mass_header))]
    of_mass = [header for header in headers if _as_units(sheet.written(header)).notna().any()]
    return sheet.only(of_these or of_mass, "unit")


def _as_units(cells: pd.Series) -> pd.Series:
    """Each cell as "mg", "µg" or "g", or missing."""

    def unit_of(cell: str) -> str | None:
        units = mass_units_in(cell)
        return units.pop() if len(units) == 1 else None

    return map_distinct(cells.astype("str"), lambda distinct: distinct.map(unit_of).astype("str"))
