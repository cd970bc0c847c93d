"""Writing a table."""

from __future__ import annotations

from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from pybiomass.errors import InputError, check_columns, quietly
from pybiomass.io import plans
from pybiomass.io.files import PathLike, as_path, atomic
from pybiomass.io.sheets.reading import read_sheet
from pybiomass.io.sheets.rows import FORMULA_START
from pybiomass.io.sheets.workbooks import WORKBOOK_SUFFIXES

_WIDEST_COLUMN = 40  # characters


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table as UTF-8 CSV; or for Excel or as Parquet, if `path` ends in .xlsx or .parquet.

    Parameters
    ----------
    table
        The data frame, which may have any columns. Its row labels are not written.
    path
        The file. Its folder is made if need be, and a file that is there already is replaced only once the new one is
        whole. A blank plan from `plan_weighing` never replaces one that has been filled in.

    Notes
    -----
    A text file has decimal points, and commas between its cells, or tabs if it ends in .tsv. Text that a spreadsheet
    would run as a formula gets an apostrophe before it, which `read_table` removes and other readers do not. In a
    workbook, text stays text, so that Excel does not turn 007 into 7. Only Parquet keeps each column's type.

    Examples
    --------
    >>> weights = pd.DataFrame({"specimen": ["007", "008"], "mass_mg": [0.25, 1.5]})
    >>> pb.write_table(weights, "weights.csv")
    >>> pb.read_table("weights.csv")
      specimen  mass_mg
    0      007     0.25
    1      008     1.50
    """
    check_columns(table, [], "`table`")
    _check_no_weights_are_lost(table, as_path(path))
    with atomic(path) as scratch:
        suffix = scratch.suffix.lower()
        if suffix == ".xlsx":
            _write_workbook(table, scratch, path)
        elif suffix in WORKBOOK_SUFFIXES:
            raise InputError(f"Cannot write '{path}': tables are written as .csv, .xlsx or .parquet.")
        elif suffix == ".parquet":
            table.to_parquet(scratch, index=False)
        else:
            write_csv(table, scratch, separator="\t" if suffix == ".tsv" else ",")


def _check_no_weights_are_lost(table: pd.DataFrame, path: Path) -> None:
    """A script that wrote a plan is often run again after the weights have been typed into that file."""
    is_blank_plan = plans.REASON in table and not table.filter(["mass_mg"]).notna().any(axis=None)
    if not is_blank_plan or not path.is_file() or path.stat().st_size == 0:
        return
    try:
        with quietly():
            earlier = read_sheet(path).cells
    except InputError as error:  # as for a workbook to which a second table was added
        raise InputError(
            f"'{path}' may hold weights, so a blank plan is not written over it. Give the new plan another name."
        ) from error
    if plans.is_plan(earlier.columns) and plans.is_filled_in(earlier):
        raise InputError(
            f"'{path}' is a weighing plan that has been filled in, so a blank one is not written over it. "
            "Give the new plan another name."
        )


def _write_workbook(table: pd.DataFrame, scratch: Path, path: PathLike) -> None:
    from openpyxl.utils.exceptions import IllegalCharacterError  # deferred: most tables are not workbooks

    with scratch.open("wb") as file:
        workbook = pd.ExcelWriter(file, engine="openpyxl")
        try:
            table.to_excel(workbook, index=False, freeze_panes=(1, 0))
        except (ValueError, IllegalCharacterError) as error:  # too many rows, a time zone, or a control character
            raise InputError(f"Cannot write '{path}' as a workbook; a .csv file can hold it. {error}") from error
        [worksheet] = workbook.sheets.values()
        for column in worksheet.columns:
            _lay_out(column)
        workbook.close()


def _lay_out(column: tuple[Any, ...]) -> None:
    """Make a worksheet's column wide enough, and keep its text from being run as formulas."""
    for cell in column:
        if cell.value == "":  # as pandas writes a missing value
            cell.value = None
        elif isinstance(cell.value, str):
            cell.data_type = "s"
    header = column[0]
    longest = max(len(str(cell.value)) for cell in column)
    header.parent.column_dimensions[header.column_letter].width = min(longest, _WIDEST_COLUMN) + 2


def write_csv(table: pd.DataFrame, target: Path | TextIO, separator: str = ",") -> None:
    """Write a CSV file that R reads with the right types, and in which a spreadsheet runs nothing."""
    header = _for_csv(pd.Series(table.columns)).tolist()
    # The columns are held by position, since two may share a name.
    by_position = {position: _for_csv(column) for position, (_, column) in enumerate(table.items())}
    pd.DataFrame(by_position).to_csv(target, sep=separator, index=False, header=header, lineterminator="\n")


def _for_csv(column: pd.Series) -> pd.Series:
    if pd.api.types.is_bool_dtype(column):
        return column.map({True: "TRUE", False: "FALSE"})  # R and Excel read these as logical
    if pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column):
        return column
    return column.astype("str").str.replace(f"^({FORMULA_START})", r"'\1", regex=True)
