"""The weights sheet, read into a row for each imaged specimen."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.io.files import PathLike
from pybiomass.io.sheets import Sheet, read_sheet
from pybiomass.io.weights.exports import match_in_exports
from pybiomass.io.weights.headers import (
    SheetColumns,
    find_columns,
    find_unit,
    is_weights_header,
    kind_of_mass,
    standard_name,
)
from pybiomass.io.weights.matching import match_names
from pybiomass.io.weights.problems import problem_table, with_problems
from pybiomass.io.weights.rows import read_rows, split_names

# The columns of the specimens table that `_weights_by_specimen` fills.
WEIGHT_COLUMNS = ["mass_mg", "mass_below_mg", "batch", "batch_size", "batch_mass_mg"]


class Weights(NamedTuple):
    table: pd.DataFrame  # a row for each imaged specimen: WEIGHT_COLUMNS, the sheet's other columns and flag_bad_mass
    problems: pd.DataFrame  # specimen, problem, value


def read_weights(
    source: PathLike | pd.DataFrame,
    specimens: pd.Series,
    exports: pd.Series | None = None,
    *,
    unit: str | None = None,
    mass_column: str | None = None,
    specimen_column: str | None = None,
    decimal: str | None = None,
    worksheet: str | None = None,
) -> Weights:
    """The weights of the imaged `specimens`, in mg and in their order, and every weight that cannot be used.

    `exports` holds each specimen's export, where there are several.

    The keyword arguments are the user's, and settle what the sheet leaves open: its unit, the headers of its weights
    and names, its decimal mark, and its worksheet.
    """
    is_header = partial(is_weights_header, mass_column=mass_column)
    sheet = read_sheet(source, is_header, what="The weights table", decimal=decimal, worksheet=worksheet)
    columns = find_columns(sheet, specimens, mass_column, specimen_column)
    rows = read_rows(sheet, columns, find_unit(sheet, columns.mass, unit))
    other_columns = _other_columns(sheet, columns, has_batches=rows["batch"].notna().any())

    rows = split_names(rows, specimens)
    if exports is None:
        rows["specimen"] = match_names(rows["name"], specimens)
    else:
        header = sheet.find("export")
        stated = sheet.text(header) if header else pd.Series(index=sheet.cells.index, dtype="str")
        stated = stated.iloc[rows["sheet_row"]].set_axis(rows.index)
        rows["specimen"] = match_in_exports(rows["name"], stated, specimens, exports, sheet.name)
    if rows["specimen"].isna().all():
        raise InputError(
            f"{sheet.name}: no name in column '{columns.specimen}' ({listed(rows['name'].dropna(), 3)}) "
            f"is that of an imaged specimen ({listed(specimens, 3)})."
        )
    rows = with_problems(rows)
    table = _specimen_table(rows, other_columns, specimens)
    kind = kind_of_mass(columns.mass)
    if kind is not None and "mass_type" not in table:
        is_weighed = table.filter(WEIGHT_COLUMNS).notna().any(axis=1)
        table["mass_type"] = pd.Series(kind, table.index, dtype="str").where(is_weighed)
    return Weights(table, problem_table(rows))


def _other_columns(sheet: Sheet, columns: SheetColumns, has_batches: bool) -> pd.DataFrame:
    """The columns to carry along. A `batch` column is among them if no animals were weighed together."""
    headers = [header for header in sheet.cells.columns if header not in (columns.specimen, columns.mass)]
    if has_batches:
        headers = [header for header in headers if header != columns.batch]
    table = pd.DataFrame({header: sheet.typed(header) for header in headers}, index=sheet.cells.index)
    return table.set_axis(pd.Index([_carried_name(header) for header in headers]), axis=1)


def _carried_name(header: str) -> str:
    name = standard_name(header)
    if name in WEIGHT_COLUMNS:  # set apart from the column that we fill ourselves
        return f"{name}_sheet"
    return name


def _specimen_table(rows: pd.DataFrame, other_columns: pd.DataFrame, specimens: pd.Series) -> pd.DataFrame:
    weights = _weights_by_specimen(rows).reindex(specimens)
    others_by_row = other_columns.iloc[rows["sheet_row"]].set_axis(rows.index)
    others = others_by_row.groupby(rows["specimen"]).first().reindex(specimens)
    table = pd.concat([weights, others], axis=1).reset_index(drop=True)
    is_refused = rows["problem"].notna() & ~rows["usable"]
    table["flag_bad_mass"] = specimens.isin(rows["specimen"][is_refused]).to_numpy()
    return table


def _weights_by_specimen(rows: pd.DataFrame) -> pd.DataFrame:
    """`WEIGHT_COLUMNS`, indexed by specimen. Those for limits and batches appear only where the sheet has any."""
    rows = rows[rows["usable"]].drop_duplicates("specimen").set_index("specimen")
    in_batch = rows["batch"].notna()
    table = pd.DataFrame({"mass_mg": rows["weight_mg"].mask(in_batch | rows["is_limit"])})
    if rows["is_limit"].any():
        table["mass_below_mg"] = rows["weight_mg"].where(rows["is_limit"])
    if in_batch.any():
        table["batch"] = rows["batch"]
        table["batch_size"] = rows.groupby("batch")["weight_mg"].transform("size")
        table["batch_mass_mg"] = rows["weight_mg"].where(in_batch)
    return table
