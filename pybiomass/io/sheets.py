"""Tables as people save them: CSV in any dialect, Excel, OpenDocument or Parquet."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_choice, listed, warn
from pybiomass.io.files import PathLike, atomic, existing
from pybiomass.io.limits import check_size
from pybiomass.io.rows import Recognizer, text_rows, workbook_rows
from pybiomass.io.text import as_text, blanked, key, one_spelling

WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods"})
TABLE_SUFFIXES = WORKBOOK_SUFFIXES | {".csv", ".tsv", ".txt", ".parquet"}
MISSING = frozenset({"", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "NULL", "null", "-", "–", "—"})
# Columns that name things. They stay text even when every name looks like a number.
IDENTIFIERS = frozenset(
    {"specimen", "run", "camera", "taxon", "sample", "batch", "site", "station", "individual", "path"}
)
TAXONOMY = ("taxon", "genus", "family", "order")
_FORMULA_START = r"'*[=+\-@\t\r]"  # what a spreadsheet would run; an apostrophe before it keeps it text


@dataclass
class Sheet:
    """A table whose cells are still text, unless the file itself gave them types."""

    cells: pd.DataFrame
    name: str  # for messages
    usual_decimal: str = "."  # a file separated by semicolons is from where the decimal mark is a comma
    decimal: str | None = None  # the user's word on it

    def find(self, *names: str) -> str | None:
        """The first of `names` that heads a column, however it is spelled."""
        headers = {key(column): column for column in reversed(self.cells.columns)}
        return next((headers[key(name)] for name in names if key(name) in headers), None)

    def require(self, *names: str) -> str:
        column = self.find(*names)
        if column is None:
            raise InputError(
                f"{self.name} has no column '{names[0]}'. Its columns are {listed(self.cells.columns, 12)}."
            )
        return column

    def text(self, column: str) -> pd.Series:
        return as_text(self.cells[column])

    def numbers(self, column: str, counts: bool = False) -> pd.Series:
        """A column as floats. A cell that holds something else is an error. In `counts`, 4.422 is thousands."""
        cells = self.cells[column]
        if counts and isinstance(cells.dtype, pd.StringDtype):
            marked = cells[cells.str.contains("[.,]")]
            if marked.str.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}").all() and not marked.str.endswith("000").all():
                cells = cells.str.replace("[.,]", "", regex=True)
        values = self.parse_numbers(cells)
        unread = self.cells[column][values.isna()].dropna()
        if len(unread := unread[~unread.isin(MISSING)]):
            raise InputError(
                f"{self.name}: column '{column}' should hold numbers, but holds {listed(unread.unique(), 3)}."
            )
        return values

    def parse_numbers(self, cells: pd.Series) -> pd.Series:
        """Cells as floats, missing where they are not numbers."""
        if pd.api.types.is_numeric_dtype(cells):
            return cells.astype(float)
        codes, distinct = pd.factorize(cells)
        text = pd.Series(distinct).astype("str").str.replace("−", "-")
        text = text.str.replace("(\\d)[ '’\u00a0\u202f](\\d{3})", r"\1\2", regex=True)
        if grouping := self._grouping_mark(text, str(cells.name)):
            mark = re.escape(grouping)
            grouped = text.str.fullmatch(rf"[+-]?[1-9]\d{{0,2}}({mark}\d{{3}})+([^{mark}]\d+)?")
            text = text.str.replace(grouping, "").where(grouped, text.mask(text.str.contains(grouping, regex=False)))
        text = text.str.replace(",", ".")
        values = text.where(text.str.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|-?[iI]nf")).astype(float)
        return pd.Series(np.append(values, np.nan)[codes], cells.index, name=cells.name)

    def _grouping_mark(self, text: pd.Series, column: str) -> str | None:
        """The mark that groups thousands in a column, if any. '1,234' alone could be either, and is not guessed."""
        if self.decimal:
            return "," if self.decimal == "." else "."
        for mark, other in (",.", ".,"):
            marked = text[text.str.contains(mark, regex=False) & text.str.fullmatch(r"[+-]?[\d.,]+")]
            group = rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+"
            if marked.empty or not marked.str.fullmatch(rf"{group}(\{other}\d+)?").all():
                continue
            if not marked.str.fullmatch(rf"[+-]?\d+\{mark}\d{{3}}").all():
                return mark
            uses_other = text.str.fullmatch(rf"[+-]?\d*\{other}\d+").any()
            if uses_other or (mark != self.usual_decimal and (mark == "," or text.str.fullmatch(r"\d+").any())):
                raise InputError(
                    f"{self.name}: in column '{column}', '{marked.iloc[0]}' could be a decimal or a number of "
                    "thousands. "
                    "Give the decimal mark (`decimal`), or save the file without thousands separators."
                )
        return None

    def typed(self, column: str) -> pd.Series:
        """A column as flags, numbers or times if all of its cells are such, else as text."""
        cells = self.cells[column]
        if key(column) in TAXONOMY:
            return one_spelling(as_text(cells))
        if key(column) in IDENTIFIERS:
            return as_text(cells)
        if not isinstance(cells.dtype, pd.StringDtype):
            return cells
        cells = cells.mask(cells.isin(MISSING))
        filled = pd.Series(cells.dropna().unique())
        if len(filled) and filled.str.lower().isin(["true", "false"]).all():
            flags = cells.str.lower().map({"true": True, "false": False})
            return flags.astype("boolean" if cells.hasnans else bool)
        if len(filled) and filled.str.fullmatch(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?").all():
            return pd.to_datetime(cells, format="ISO8601", errors="coerce")
        if filled.str.fullmatch(r"0\d+|\d{16,}").any() or not filled.str.contains(r"\d|[iI]nf").all():
            return cells
        numbers = self.parse_numbers(cells)
        return numbers if numbers.count() == cells.count() else cells


def read_sheet(
    source: PathLike | pd.DataFrame,
    is_header: Recognizer | None = None,
    *,
    what: str = "The table",
    decimal: str | None = None,
    worksheet: str | None = None,
) -> Sheet:
    """Read the table under the first row that `is_header` accepts, or else under the first row that spans it."""
    check_choice("decimal", decimal, [None, ".", ","])
    if isinstance(source, pd.DataFrame):
        return Sheet(source.rename(columns=str).reset_index(drop=True), what, decimal=decimal)
    path = existing(source)
    name, separator = f"'{path}'", ","
    try:
        check_size(path)
        if path.suffix.lower() == ".parquet":
            return Sheet(pd.read_parquet(path).reset_index(drop=True), name, decimal=decimal)
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            rows = workbook_rows(path, is_header, worksheet)
        else:
            rows, separator = text_rows(path, is_header)
    except InputError:
        raise
    except Exception as error:  # each parser has its own kinds
        raise InputError(f"{name} cannot be read as a table: {str(error).strip()}") from error
    return Sheet(_under_header(rows, name), name, "," if separator == ";" else ".", decimal)


def _under_header(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """Name the columns by the first row, and drop blank rows and columns, repeats of the header, and a total."""
    columns: dict[str, pd.Series] = {}
    for position, (_, column) in enumerate(rows.items(), 1):
        cells = column.str.strip()
        if cells.str.startswith("'").any():
            cells = cells.str.replace(f"^'({_FORMULA_START})", r"\1", regex=True)
        cells = blanked(cells)
        if cells.count():
            header = cells.iloc[0] if pd.notna(cells.iloc[0]) else f"column_{position}"
            if header in columns:
                raise InputError(f"{name} has more than one column named '{header}'.")
            columns[header] = cells.iloc[1:]
    table = pd.DataFrame(columns, copy=False)
    suspects = table[table.iloc[:, 0].isna() | (table.iloc[:, 0] == table.columns[0])] if columns else table
    spare = suspects.isna().all(axis=1) | (suspects == suspects.columns).all(axis=1) & (len(columns) > 1)
    table = (table.drop(suspects.index[spare]) if spare.any() else table).reset_index(drop=True)
    if len(table) > 2 and len(table.columns) > 1 and key(table.iat[-1, 0]) in ("total", "totals", "grandtotal", "sum"):
        warn(f"{name}: the last row, '{table.iat[-1, 0]}', is taken to be a sum of the others, and is left out.")
        return table[:-1]
    return table


def read_table(path: PathLike, decimal: str | None = None, worksheet: str | None = None) -> pd.DataFrame:
    """Read a CSV, Excel or Parquet table, keeping identifiers such as 007 as text.

    Parameters
    ----------
    path
        The file. Separator, encoding, decimal mark and a title above the header are found from its contents.
    decimal
        "." or ",", needed only where a column's numbers could be read both ways.
    worksheet
        The worksheet, needed only where a workbook holds several tables.
    """
    sheet = read_sheet(path, decimal=decimal, worksheet=worksheet)
    return pd.DataFrame({column: sheet.typed(column) for column in sheet.cells.columns})


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table as UTF-8 CSV, or as Parquet if `path` ends in .parquet.

    In a CSV, text that a spreadsheet would run as a formula gets an apostrophe before it, which `read_table` removes.

    Parameters
    ----------
    table
        The data frame.
    path
        The file. It is replaced only once the new one is whole.
    """
    with atomic(path) as scratch:
        if scratch.suffix.lower() == ".parquet":
            table.to_parquet(scratch, index=False)
        elif scratch.suffix.lower() in WORKBOOK_SUFFIXES:
            raise InputError(f"Cannot write '{path}': tables are written as .csv or .parquet.")
        else:
            write_csv(table, scratch)


def write_csv(table: pd.DataFrame, target: Path | TextIO) -> None:
    safe = pd.DataFrame({position: _for_csv(column) for position, (_, column) in enumerate(table.items())})
    safe.to_csv(target, index=False, header=list(_for_csv(pd.Series(table.columns))), lineterminator="\n")


def _for_csv(column: pd.Series) -> pd.Series:
    if pd.api.types.is_bool_dtype(column):
        return column.map({True: "TRUE", False: "FALSE"})  # R and Excel read these as logical
    if pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column):
        return column
    return column.astype("str").str.replace(f"^({_FORMULA_START})", r"'\1", regex=True)
