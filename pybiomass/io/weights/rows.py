"""The weights sheet as a row for each name on it. The rows have these columns:

| column | meaning |
|---|---|
| sheet_row | the row of the sheet that it came from |
| name | the specimen's name, as it was typed |
| written | the weight, as it was typed; missing if the animal was not weighed |
| weight_mg | that weight in mg, missing if it is not a number; for a member of a batch, the whole batch's |
| is_limit | whether the weight is only an upper limit, as in '<0.005' |
| batch | the name of the batch with which the animal was weighed; missing if it was weighed alone |
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.io.sheets import MISSING, Sheet
from pybiomass.io.text import missing_text
from pybiomass.io.weights.headers import SheetColumns
from pybiomass.io.weights.matching import match_names
from pybiomass.io.weights.units import MG_PER_UNIT

_LESS_THAN = "[<≤]"
_NAME_SEPARATOR = r"[;,+&]"
_NAME_IN_LIST = r"[^;,+&\s](?:[^;,+&]*[^;,+&\s])?"  # what lies between separators, less its outer spaces


def read_rows(sheet: Sheet, columns: SheetColumns, unit: str) -> pd.DataFrame:
    """A row for each row of the sheet. A cell may still hold several names; `split_names` separates them."""
    rows = _read_weights(sheet, columns.mass, unit)
    rows["name"] = sheet.text(columns.specimen).str.strip()
    if columns.batch is None:
        return rows.assign(batch=missing_text(rows.index))
    rows["batch"] = _batches_weighed_together(sheet, columns.batch, rows["weight_mg"])
    return _with_batch_weights(rows)


def _read_weights(sheet: Sheet, header: str, unit: str) -> pd.DataFrame:
    cells = sheet.cells[header]
    written = sheet.text(header).str.strip()
    written = written.mask(written.isin(MISSING))
    if not pd.api.types.is_numeric_dtype(cells):
        cells = _without_sign_or_unit(written, unit)
    numbers = sheet.parse_numbers(cells)
    return pd.DataFrame(
        {
            "sheet_row": written.index,
            "written": written,
            "weight_mg": numbers.where(np.isfinite(numbers)) * MG_PER_UNIT[unit],
            "is_limit": written.str.match(_LESS_THAN),
        }
    )


def _without_sign_or_unit(written: pd.Series, unit: str) -> pd.Series:
    """'< 0.005 mg' as '0.005'. Any other unit than the column's stays, so that the cell is not taken for a number."""
    unit_pattern = "[µμu]g" if unit == "µg" else unit
    return written.str.replace(rf"^{_LESS_THAN}=?\s*|\s*{unit_pattern}$", "", regex=True)


def _batches_weighed_together(sheet: Sheet, header: str, weight_mg: pd.Series) -> pd.Series:
    """Each row's batch, if that has several rows and one weight; otherwise missing."""
    batch = sheet.text(header)
    batch = batch.where(batch.duplicated(keep=False) & ~batch.isin(MISSING))
    n_weights = weight_mg.groupby(batch).nunique()
    with_one_weight = n_weights.index[n_weights == 1]
    with_several_weights = n_weights.index[n_weights > 1]
    # If no batch has a single weight, the column means something else, such as an oven load.
    if len(with_one_weight) and len(with_several_weights):
        raise InputError(
            f"{sheet.name}: a batch is weighed as one, but the batches {listed(with_several_weights)} hold several "
            f"weights. Give each batch one weight, its total, or rename the column '{header}' if it means something "
            "else."
        )
    return batch.where(batch.isin(with_one_weight))


def _with_batch_weights(rows: pd.DataFrame) -> pd.DataFrame:
    """Put each batch's weight on all of its rows, since it may have been written on only one."""
    alone = rows["batch"].isna()
    if alone.all():
        return rows
    batches = rows.groupby("batch", dropna=False)
    return rows.assign(
        written=rows["written"].where(alone, batches["written"].transform("first")),
        weight_mg=rows["weight_mg"].where(alone, batches["weight_mg"].transform("first")),
        is_limit=rows["is_limit"].where(alone, batches["is_limit"].transform("any")),
    )


def split_names(rows: pd.DataFrame, specimens: pd.Series) -> pd.DataFrame:
    """Give a row to each name in a cell such as 'a1; a2; a3'. They form a batch, which is named by that cell.

    A cell that is the name of one of `specimens` is never split. Rows with neither a name nor a weight are left out.
    """
    cell = rows["name"]
    is_list = match_names(cell, specimens).isna() & cell.str.contains(_NAME_SEPARATOR)
    batch = rows["batch"].mask(is_list & rows["weight_mg"].notna(), cell)
    names = cell.astype(object).mask(is_list, cell.str.findall(_NAME_IN_LIST))
    rows = rows.assign(batch=batch, name=names).explode("name", ignore_index=True).astype({"name": "str"})
    return rows[rows["name"].notna() | rows["written"].notna()]
