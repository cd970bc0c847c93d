"""Reading a table from a file of any kind, or from a data frame."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from pybiomass.errors import InputError, check_choice, check_not_given
from pybiomass.io.files import PathLike, existing
from pybiomass.io.headers.units import mass_units_in
from pybiomass.io.sheets.decimals import DecimalMark
from pybiomass.io.sheets.delimited import read_delimited
from pybiomass.io.sheets.formatting import cell_comments
from pybiomass.io.sheets.headers import Header, HeaderTest
from pybiomass.io.sheets.limits import check_size
from pybiomass.io.sheets.rows import column_names, data_rows
from pybiomass.io.sheets.sheet import IDENTIFIERS, Sheet
from pybiomass.io.sheets.summaries import without_summaries
from pybiomass.io.sheets.workbooks import WORKBOOK_SUFFIXES, read_workbook
from pybiomass.io.text import as_text, key

TABLE_SUFFIXES = WORKBOOK_SUFFIXES | {".csv", ".tsv", ".txt", ".parquet"}
_NUMBER_START = r"[\s<≤=+\-−]*[.,]?\d"


def read_sheet(
    source: PathLike | pd.DataFrame,
    is_header: HeaderTest | None = None,
    *,
    what: str = "The table",
    decimal: str | None = None,
    worksheet: str | None = None,
    takes_arguments: bool = True,
    may_have_summaries: bool = True,
) -> Sheet:
    """Read the table under the row that `is_header` likes best, or else under the first row that spans it.

    `what` is what messages call a data frame. `decimal` and `worksheet` are the user's arguments, and are checked here.
    If the user's function has none for this table (`takes_arguments`), messages point to those of `read_table`.
    Rows of totals and notes are looked for only if it `may_have_summaries`.
    """
    check_choice("decimal", decimal, [None, ".", ","])
    if isinstance(source, pd.DataFrame):
        check_not_given("to a data frame", worksheet=worksheet is not None)
        return _typed_sheet(source, what, decimal, may_have_summaries)
    path = existing(source)
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        check_not_given(f"to '{path}', which is not a workbook", worksheet=worksheet is not None)
    of_function = "" if takes_arguments else " of `read_table`"
    try:
        return _read_file(path, is_header, decimal, worksheet, of_function, may_have_summaries)
    except InputError:
        raise
    except Exception as error:  # each parser raises its own kinds
        raise InputError(f"'{path}' cannot be read as a table: {str(error).strip()}") from error


def _read_file(
    path: Path,
    is_header: HeaderTest | None,
    decimal: str | None,
    worksheet: str | None,
    of_function: str,
    may_have_summaries: bool,
) -> Sheet:
    check_size(path)
    name = f"'{path}'"
    if path.suffix.lower() == ".parquet":
        return _typed_sheet(pd.read_parquet(path), name, decimal, may_have_summaries)
    argument = f"`decimal`{of_function}"
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        rows, header, stored = read_workbook(path, is_header, worksheet, f"`worksheet`{of_function}")
        cells, notes = _cells_and_notes(_under(header, rows, name), name, may_have_summaries)
        return Sheet(
            cells.reset_index(drop=True),
            name,
            DecimalMark(decimal, argument=argument),
            title=header.title,
            notes=notes + cell_comments(path),
            workbook=stored.of(cells.index, column_names(header.names, len(rows.columns))),
        )
    text = read_delimited(path, is_header)
    cells, notes = _cells_and_notes(_under(text.header, text.rows, name), name, may_have_summaries)
    return Sheet(
        cells.reset_index(drop=True),
        name,
        DecimalMark(decimal, text.decimal_mark, argument),
        title=text.header.title,
        notes=notes,
        encoding_doubt=text.encoding_doubt,
    )


def _under(header: Header, rows: pd.DataFrame, name: str) -> pd.DataFrame:
    return data_rows(rows, header.first_data_row - header.row, header.names, name)


def _cells_and_notes(table: pd.DataFrame, name: str, may_have_summaries: bool) -> tuple[pd.DataFrame, tuple[str, ...]]:
    return without_summaries(table, name) if may_have_summaries else (table, ())


def _typed_sheet(table: pd.DataFrame, name: str, decimal: str | None, may_have_summaries: bool) -> Sheet:
    """A table whose columns have types already. A decimal mark applies to it only if it has numbers as text."""
    if decimal is not None and not _has_numbers_as_text(table):
        check_not_given("to a table in which no number is written as text", decimal=True)
    if any(name is not None and name not in table for name in table.index.names):
        table = table.reset_index()
    names = column_names([str(header) for header in table.columns], len(table.columns))
    cells, notes = _cells_and_notes(table.set_axis(names, axis=1).reset_index(drop=True), name, may_have_summaries)
    return Sheet(cells.reset_index(drop=True), name, DecimalMark(decimal), has_types=True, notes=notes)


def _has_numbers_as_text(table: pd.DataFrame) -> bool:
    text_columns = table.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"])
    for header, cells in text_columns.items():
        if key(header) not in IDENTIFIERS and as_text(cells).str.match(_NUMBER_START).any():
            return True
    return False


def read_table(path: PathLike, decimal: str | None = None, worksheet: str | None = None) -> pd.DataFrame:
    """Read a CSV, Excel, OpenDocument or Parquet table, keeping identifiers such as 007 as text.

    Parameters
    ----------
    path
        The file, which may have any columns. Its separator, its encoding, its decimal mark and any title above the
        header are found from its contents.
    decimal
        "." or ",". It is needed only where a column's numbers could be read both ways, as 1,234 can. It does not
        apply to a Parquet file in which no number is written as text.
    worksheet
        The name of the worksheet. It is needed only where a workbook holds several tables, and does not apply to
        other files.

    Returns
    -------
    A data frame with the file's columns. A column becomes logical values, times or numbers if all of its cells are
    such, and is otherwise text. Columns of names, such as `specimen`, `sample`, `site` and `taxon`, are always text.

    Notes
    -----
    One stray word, such as "lost", leaves a whole column of numbers as text. Only times written as
    2024-10-29 12:10:51 are recognized; other dates stay text, since 01/02/2024 could be either of two days.

    A header of two rows, or a row of units, is joined into names such as "dry mass (mg)". Blank rows and repeats of the
    header are left out. So are rows of totals, means and SDs, and notes under the table; errors such as #DIV/0! become
    missing; and taxa, samples and sites that differ only in case or spaces get one spelling. A warning says so.

    Examples
    --------
    >>> pb.read_table("export/samples.csv").head(2)
      sample      site  fraction  area_m2
    0     S1  upstream       1.0     0.09
    1     S2  upstream       0.5     0.09
    """
    sheet = read_sheet(path, decimal=decimal, worksheet=worksheet)
    for column in sheet.cells.columns:
        sheet.check_not_repeated(column)
        if sheet.merged_from(column).notna().any() and mass_units_in(column):
            raise InputError(
                f"{sheet.name}: cells of '{column}' are merged over several rows, as for animals that were weighed "
                "together. Give the file as the weights sheet (`masses`), which reads them so."
            )
    return pd.DataFrame({column: sheet.typed(column) for column in sheet.cells.columns})
