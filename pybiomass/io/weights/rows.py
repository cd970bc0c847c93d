"""The weights sheet as a row for each name on it. The rows have these columns:

| column | meaning |
|---|---|
| sheet_row | the row of the sheet that it came from |
| name | the specimen's name, as it was typed |
| written | the weight, as it was typed; missing if the animal was not weighed |
| weight_mg | that weight in mg, missing if it is not a number; for a member of a batch, the whole batch's |
| is_limit | whether the weight is only an upper limit, as in '<0.005' |
| batch | the name of the batch with which the animal was weighed; missing if it was weighed alone |
| kind | "dry", "ash-free" or "wet", from the header, a column of kinds or the title; missing if none says |
| is_excluded | whether the sheet says to leave the weight out, or crosses it out |
| is_no_weighing | whether the sheet says that the number was estimated, is a code, or is in another unit |
| count | how many animals the sheet says that the weight is of; missing if it does not say |
| planned_size | the size that a weighing plan gave the animal; missing on any other sheet |
"""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from pybiomass.errors import InputError
from pybiomass.io import plans
from pybiomass.io.headers.counts import is_count_header, whose_mass
from pybiomass.io.headers.marks import excluded_rows, is_exclusion_header, is_remark_header, rejected_rows
from pybiomass.io.headers.masses import kind_in_title, kind_of_mass
from pybiomass.io.headers.units import as_words, has_word, mass_units_in
from pybiomass.io.sheets import Sheet
from pybiomass.io.weights.amounts import Amounts
from pybiomass.io.weights.batches import batches_in_column, batches_in_merged_cells, with_batch_weights
from pybiomass.io.weights.mass_column import MassColumn

_ESTIMATED = r"(?i)regression|^(?:mass |weight )?(?:estimated|predicted|modell?ed|imputed)\b"
_MISSING_CODE = r"(?i)(-?\d+) ?(?:=|means) ?(?:not|no|missing|lost|n/?a)\b"  # as in '999 = not weighed'
_KIND_HEADER = r"\b(type|kind|state|basis|measure(ment)?|variable|parameter|weighing)\b"


def read_rows(
    sheet: Sheet, name_header: str, mass: MassColumn, amounts: Amounts, batch_header: str | None, is_batch_named: bool
) -> pd.DataFrame:
    """A row for each row of the sheet. A cell may still hold several names; `split_names` separates them."""
    rows = pd.DataFrame(
        {
            "sheet_row": sheet.cells.index,
            "name": sheet.text(name_header).str.strip(),
            "written": amounts.written,
            "weight_mg": amounts.mg,
            "is_limit": amounts.is_limit | _has_limit_sign(sheet),
            "kind": _kinds(sheet, mass),
            "is_excluded": _excluded(sheet) | sheet.is_crossed_out(mass.header) | sheet.is_crossed_out(name_header),
            "is_no_weighing": _is_no_weighing(sheet, amounts),
            "count": _counts(sheet, mass.header, name_header),
            "planned_size": _planned_sizes(sheet),
        }
    )
    _check_unit_holds(sheet, rows, mass.header, amounts.units)
    rows["batch"] = batches_in_merged_cells(sheet, mass.header, rows["name"])
    if batch_header is not None:
        rows["batch"] = rows["batch"].fillna(batches_in_column(sheet, batch_header, rows, is_batch_named))
    return with_batch_weights(rows)


def _planned_sizes(sheet: Sheet) -> pd.Series:
    """They have no separator of thousands, and may have another decimal mark than the weights that were typed."""
    header = sheet.find(plans.SIZE)
    if header is None:
        return pd.Series(np.nan, sheet.cells.index)
    return pd.to_numeric(sheet.written(header).str.replace(",", "."), errors="coerce").astype(float)


def _kinds(sheet: Sheet, mass: MassColumn) -> pd.Series:
    """A sheet with a row for each weighing may give its kind in a column, such as 'type'."""
    for header in sheet.cells.columns:
        if mass.kind is None and re.search(_KIND_HEADER, as_words(header)):
            cells = sheet.written(header)
            kinds = {cell: kind_of_mass(cell) for cell in cells.dropna().unique()}
            if kinds and any(kinds.values()):
                return cells.map(kinds).fillna(cells).astype("str")
    return pd.Series(mass.kind or kind_in_title(sheet.title), sheet.cells.index, dtype="str")


def _excluded(sheet: Sheet) -> pd.Series:
    excluded = pd.Series(False, sheet.cells.index)
    for header, cells in sheet.cells.items():
        excluded |= excluded_rows(cells, sheet.name) if is_exclusion_header(header) else rejected_rows(cells)
    return excluded


def _has_limit_sign(sheet: Sheet) -> pd.Series:
    """Laboratory systems put the < into a column of its own."""
    return sheet.cells.isin(["<", "≤", "<LOD", "<DL"]).any(axis=1)


def _is_no_weighing(sheet: Sheet, amounts: Amounts) -> pd.Series:
    codes = re.findall(_MISSING_CODE, " ".join([sheet.title, *sheet.notes]))
    found = amounts.written.isin(codes)
    for header in sheet.cells.columns:
        if is_remark_header(header) or has_word(header, "source|method|origin"):
            cells = sheet.written(header)
            in_other_unit = [cell for cell in cells.dropna().unique() if _gives_other_unit(cell, amounts.units)]
            found |= cells.str.contains(_ESTIMATED) | cells.isin(in_other_unit)
    return found


def _gives_other_unit(cell: str, units: list[str]) -> bool:
    """As 'in µg' does, and 'balance to 1 µg' does not."""
    return bool(mass_units_in(cell) - set(units)) and not re.search(r"\d\s*[mµμu]?g\b", cell)


def _counts(sheet: Sheet, mass_header: str, name_header: str) -> pd.Series:
    """A count says nothing of a mass for each animal, and a column that runs 1, 2, 3 only numbers the rows."""
    headers = [header for header in sheet.cells.columns if is_count_header(header) and header != name_header]
    header = sheet.only([header for header in headers if sheet.has_numbers(header)], "number of animals")
    if header is not None and whose_mass(mass_header) != "each":
        counts = sheet.parse_numbers(sheet.cells[header])
        if len(counts) < 4 or not (counts.diff().iloc[1:] == 1).all():
            return counts
    return pd.Series(np.nan, sheet.cells.index)


def _check_unit_holds(sheet: Sheet, rows: pd.DataFrame, mass_header: str, units: list[str]) -> None:
    """Refuse a row, such as a second header or a heading, that gives another unit to the weights under it."""
    has_weights_below = rows["weight_mg"].notna()[::-1].cummax()[::-1]
    between = rows[rows["weight_mg"].isna() & has_weights_below]
    is_heading = sheet.cells.loc[between.index].count(axis=1) == 1
    headings = between["name"][is_heading & between["name"].str.contains(" ")]
    for cell in [*sheet.written(mass_header)[between.index].dropna().unique(), *headings.unique()]:
        if _gives_other_unit(cell, units):
            raise InputError(
                f"{sheet.name}: '{cell}' seems to give another unit to the weights under it. "
                "Put them all in one unit, or give each row its own in a column 'unit'."
            )
