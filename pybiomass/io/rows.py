"""From the rows of a file to a table: finding the header, and leaving out the rows that are not data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pandas as pd

from pybiomass.errors import InputError, warn
from pybiomass.io.text import blank_as_missing, key

HEADER_SEARCH_ROWS = 40  # how far down the header is looked for
# Text that a spreadsheet would run as a formula. In a CSV file, an apostrophe before it keeps it text.
FORMULA_START = r"'*[=+\-@\t\r]"
_MIN_HEADER_SHARE = 0.6  # of the filled cells in the fullest row; a title has fewer
_TOTAL_LABELS = ("total", "totals", "grandtotal", "sum")

# Whether a row's cells are the header of the kind of table that is wanted.
HeaderTest = Callable[[Sequence[str]], bool]


class Header(NamedTuple):
    row: int
    n_filled: int  # of its cells
    recognized: bool  # by the caller's test, rather than by its width alone


def find_header(rows: list[list[str]], is_header: HeaderTest | None) -> Header:
    """The first row that `is_header` accepts, or else the first that spans most of the table."""
    n_filled = [sum(1 for cell in row if cell.strip()) for row in rows]
    if is_header is not None:
        for row, cells in enumerate(rows):
            if n_filled[row] > 1 and is_header(cells):
                return Header(row, n_filled[row], recognized=True)
    fullest = max(n_filled, default=0)
    for row, count in enumerate(n_filled):
        if count >= _MIN_HEADER_SHARE * fullest:
            return Header(row, count, recognized=False)
    return Header(row=0, n_filled=0, recognized=False)  # there are no rows


def table_under_header(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """Name the columns by the first row, and drop blank rows and columns, repeats of the header, and a total.

    `rows` holds text. `name` is what messages call the file.
    """
    table = _named_columns(rows, name)
    if table.columns.empty:
        return table
    table = _without_blank_or_header_rows(table)
    return _without_total(table, name)


def _named_columns(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    for number, (_, column) in enumerate(rows.items(), start=1):
        cells = _cleaned(column)
        if cells.count() == 0:
            continue
        header = cells.iloc[0]
        if pd.isna(header):
            header = f"column_{number}"
        if header in columns:
            raise InputError(f"{name} has more than one column named '{header}'.")
        columns[header] = cells.iloc[1:]
    return pd.DataFrame(columns, copy=False)


def _cleaned(column: pd.Series) -> pd.Series:
    """Cells without their outer spaces, or the apostrophe that kept them from being run as formulas."""
    cells = column.str.strip()
    if cells.str.startswith("'").any():
        cells = cells.str.replace(f"^'({FORMULA_START})", r"\1", regex=True)
    return blank_as_missing(cells)


def _without_blank_or_header_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The header is repeated where one file was pasted under another."""
    # The first cell rules out nearly every row, so that few are compared in full.
    first_cells = table.iloc[:, 0]
    candidates = table[first_cells.isna() | (first_cells == table.columns[0])]
    unwanted = candidates.isna().all(axis=1)
    if len(table.columns) > 1:
        unwanted |= (candidates == table.columns).all(axis=1)
    if unwanted.any():
        table = table.drop(candidates.index[unwanted])
    return table.reset_index(drop=True)


def _without_total(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """A total needs two rows above it, and a column beside its label."""
    if len(table) < 3 or len(table.columns) < 2:
        return table
    label = table.iat[-1, 0]
    if key(label) not in _TOTAL_LABELS:
        return table
    warn(f"{name}: the last row, '{label}', is taken to be a sum of the others, and is left out.")
    return table[:-1]
