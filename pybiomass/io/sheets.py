"""Tables as people save them: CSV in any dialect, Excel, OpenDocument or Parquet."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import pandas as pd

from pybiomass.errors import InputError, check_choice, check_columns, check_not_given, listed
from pybiomass.io.decimals import DecimalMark, counts_without_separators, parse_numbers
from pybiomass.io.delimited import read_delimited
from pybiomass.io.files import PathLike, atomic, existing
from pybiomass.io.limits import check_size
from pybiomass.io.rows import FORMULA_START, HeaderTest, table_under_header
from pybiomass.io.text import as_text, key, one_spelling
from pybiomass.io.workbooks import WORKBOOK_SUFFIXES, read_workbook

TABLE_SUFFIXES = WORKBOOK_SUFFIXES | {".csv", ".tsv", ".txt", ".parquet"}
# What people and programs write for a missing value.
MISSING = frozenset({"", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "NULL", "null", "-", "–", "—"})
# Columns that name things, in any table. They stay text even when every name looks like a number.
IDENTIFIERS = ("specimen", "run", "camera", "taxon", "sample", "batch", "site", "station", "individual", "path")
# Columns that name taxa. They are text too, and each taxon in them is given one spelling.
TAXONOMY = ("taxon", "taxa", "morphospecies", "species", "genus", "family", "order")

_ISO_TIME = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?"
_CODE = r"0\d+|\d{16,}"  # as a float, it would lose its leading zeros or its last digits
_NUMBER_START = r"[\s<≤=+\-−]*[.,]?\d"


@dataclass(frozen=True)
class Sheet:
    """A table whose cells are still text, unless it came as a data frame or a Parquet file, which have types."""

    cells: pd.DataFrame
    name: str  # what messages call it
    decimal: DecimalMark

    def find(self, *spellings: str) -> str | None:
        """The header of the first of `spellings` that the sheet has, whatever its case and punctuation."""
        headers: dict[str, str] = {}
        for header in self.cells.columns:
            headers.setdefault(key(header), header)
        for spelling in spellings:
            if key(spelling) in headers:
                return headers[key(spelling)]
        return None

    def require(self, name: str, *other_spellings: str) -> str:
        """The header that `find` gives. It is an error if there is none."""
        column = self.find(name, *other_spellings)
        if column is None:
            raise InputError(f"{self.name} has no column '{name}'. Its columns are {listed(self.cells.columns, 12)}.")
        return column

    def text(self, column: str) -> pd.Series:
        """A column as text, missing where it is blank."""
        return as_text(self.cells[column])

    def numbers(self, column: str, counts: bool = False) -> pd.Series:
        """A column as floats. It is an error if a cell holds something else.

        `counts` says that the column holds whole numbers, so that 4.422 is a number of thousands.
        """
        written = self.cells[column]
        if counts and isinstance(written.dtype, pd.StringDtype):
            numbers = self.parse_numbers(counts_without_separators(written))
        else:
            numbers = self.parse_numbers(written)
        unparsed = written[numbers.isna()].dropna()
        not_numbers = unparsed[~unparsed.isin(MISSING)].unique()
        if len(not_numbers):
            raise InputError(f"{self.name}: column '{column}' should hold numbers, but holds {listed(not_numbers, 3)}.")
        return numbers

    def parse_numbers(self, cells: pd.Series) -> pd.Series:
        """Cells as floats, missing where they are not numbers."""
        return parse_numbers(cells, self.decimal, self.name)

    def typed(self, column: str) -> pd.Series:
        """A column as flags, times or numbers if all of its cells are such, and otherwise as text."""
        cells = self.cells[column]
        if key(column) in TAXONOMY:
            return one_spelling(as_text(cells))
        if key(column) in IDENTIFIERS:
            return as_text(cells)
        if isinstance(cells.dtype, pd.StringDtype):
            return self._with_inferred_type(cells.mask(cells.isin(MISSING)))
        return cells

    def _with_inferred_type(self, text: pd.Series) -> pd.Series:
        distinct = pd.Series(text.dropna().unique())
        if distinct.empty:
            return self.parse_numbers(text)
        if distinct.str.lower().isin(["true", "false"]).all():
            flags = text.str.lower().map({"true": True, "false": False})
            return flags.astype("boolean" if text.hasnans else bool)
        if distinct.str.fullmatch(_ISO_TIME).all():
            return pd.to_datetime(text, format="ISO8601", errors="coerce")
        has_codes = distinct.str.fullmatch(_CODE).any()
        has_words = not distinct.str.contains(r"\d|[iI]nf").all()
        if has_codes or has_words:
            return text
        numbers = self.parse_numbers(text)
        return numbers if numbers.count() == text.count() else text


def read_sheet(
    source: PathLike | pd.DataFrame,
    is_header: HeaderTest | None = None,
    *,
    what: str = "The table",
    decimal: str | None = None,
    worksheet: str | None = None,
) -> Sheet:
    """Read the table under the first row that `is_header` accepts, or else under the first row that spans it.

    `what` is what messages call a data frame. `decimal` and `worksheet` are the user's arguments, and are checked here.
    """
    check_choice("decimal", decimal, [None, ".", ","])
    if isinstance(source, pd.DataFrame):
        check_not_given("to a data frame", worksheet=worksheet is not None)
        return _typed_sheet(source.rename(columns=str), what, decimal)
    path = existing(source)
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        check_not_given(f"to '{path}', which is not a workbook", worksheet=worksheet is not None)
    try:
        return _read_file(path, is_header, decimal, worksheet)
    except InputError:
        raise
    except Exception as error:  # each parser raises its own kinds
        raise InputError(f"'{path}' cannot be read as a table: {str(error).strip()}") from error


def _read_file(path: Path, is_header: HeaderTest | None, decimal: str | None, worksheet: str | None) -> Sheet:
    check_size(path)
    name = f"'{path}'"
    if path.suffix.lower() == ".parquet":
        return _typed_sheet(pd.read_parquet(path), name, decimal)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        rows = read_workbook(path, is_header, worksheet)
        return Sheet(table_under_header(rows, name), name, DecimalMark(decimal))
    rows, separator = read_delimited(path, is_header)
    expected_mark = "," if separator == ";" else "."  # spreadsheets use semicolons where the decimal mark is a comma
    return Sheet(table_under_header(rows, name), name, DecimalMark(decimal, expected_mark))


def _typed_sheet(table: pd.DataFrame, name: str, decimal: str | None) -> Sheet:
    """A table whose columns have types already. A decimal mark applies to it only if it has numbers as text."""
    if decimal is not None and not _has_numbers_as_text(table):
        check_not_given("to a table in which no number is written as text", decimal=True)
    return Sheet(table.reset_index(drop=True), name, DecimalMark(decimal))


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

    Blank rows and repeats of the header are left out. So is a last row named "Total", and taxa that differ only in
    case, spaces or a final full stop are given one spelling; a warning says so.

    Examples
    --------
    >>> pb.read_table("export/samples.csv").head(2)
      sample      site  fraction  area_m2
    0     S1  upstream       1.0     0.09
    1     S2  upstream       0.5     0.09
    """
    sheet = read_sheet(path, decimal=decimal, worksheet=worksheet)
    return pd.DataFrame({column: sheet.typed(column) for column in sheet.cells.columns})


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table as UTF-8 CSV, or as Parquet if `path` ends in .parquet.

    Parameters
    ----------
    table
        The data frame, which may have any columns. Its row labels are not written.
    path
        The file, which may not be a workbook. Its folder is made if need be, and a file that is there already is
        replaced only once the new one is whole.

    Notes
    -----
    A CSV file has commas and decimal points, whatever its suffix. Text that a spreadsheet would run as a formula gets
    an apostrophe before it, which `read_table` removes and other readers do not. Only Parquet keeps each column's type.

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
    with atomic(path) as scratch:
        suffix = scratch.suffix.lower()
        if suffix in WORKBOOK_SUFFIXES:
            raise InputError(f"Cannot write '{path}': tables are written as .csv or .parquet.")
        if suffix == ".parquet":
            table.to_parquet(scratch, index=False)
        else:
            write_csv(table, scratch)


def write_csv(table: pd.DataFrame, target: Path | TextIO) -> None:
    """Write a CSV file that R reads with the right types, and in which a spreadsheet runs nothing."""
    header = _for_csv(pd.Series(table.columns)).tolist()
    # The columns are held by position, since two may share a name.
    by_position = {position: _for_csv(column) for position, (_, column) in enumerate(table.items())}
    pd.DataFrame(by_position).to_csv(target, index=False, header=header, lineterminator="\n")


def _for_csv(column: pd.Series) -> pd.Series:
    if pd.api.types.is_bool_dtype(column):
        return column.map({True: "TRUE", False: "FALSE"})  # R and Excel read these as logical
    if pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column):
        return column
    return column.astype("str").str.replace(f"^({FORMULA_START})", r"'\1", regex=True)
