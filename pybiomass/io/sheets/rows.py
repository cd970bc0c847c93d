"""From the rows under a header to a table: naming the columns, and leaving out the rows that are not data."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError
from pybiomass.io.text import NUMBER_CELL, blank_as_missing, key, map_distinct
from pybiomass.io.text_bytes import may_be_padded

# Text that a spreadsheet would run as a formula. In a CSV file, an apostrophe before it keeps it text.
FORMULA_START = r"'*[=+\-@\t\r]"
REPEAT_MARK = " (again)"  # after a header that an earlier column has too


def column_names(header: list[str], n_columns: int) -> list[str]:
    """A different name for each column."""
    cleaned = _cleaned(pd.Series(header, dtype="str")).reindex(range(n_columns))
    names: dict[str, None] = {}
    for number, cell in enumerate(cleaned, start=1):
        name = f"column_{number}" if pd.isna(cell) else cell
        while name in names:
            name += REPEAT_MARK
        names[name] = None
    return list(names)


def data_rows(rows: pd.DataFrame, n_header_rows: int, header: list[str], name: str) -> pd.DataFrame:
    """The rows under the header, less blank rows and columns, and repeats of the header.

    `rows` holds text, from the header down, and its rows keep their index. `name` is what messages call the file.
    """
    top = rows.iloc[:n_header_rows]
    header_cells = _cleaned(pd.Series(top.to_numpy().ravel(), dtype="str")).to_numpy().reshape(top.shape)
    names = column_names(header, len(rows.columns))
    columns = {}
    positions = []
    for position, (_, written) in enumerate(rows.iloc[n_header_rows:].items()):
        cells = _cleaned(written)
        is_named = position < len(header) and header[position]
        if is_named or cells.count() or pd.notna(header_cells[:, position]).any():
            columns[names[position]] = cells
            positions.append(position)
    table = pd.DataFrame(columns, copy=False)
    if table.columns.empty:
        return table
    return _without_blank_or_header_rows(table, header_cells[:, positions], name)


def _cleaned(column: pd.Series) -> pd.Series:
    """Cells without their outer spaces, or the apostrophe that kept them from being run as formulas."""
    if not may_be_padded(column):
        return blank_as_missing(column)
    cells = column.str.strip()
    if cells.str.startswith("'").any():
        cells = cells.str.replace(f"^'({FORMULA_START})", r"\1", regex=True)
    return blank_as_missing(cells)


def _without_blank_or_header_rows(table: pd.DataFrame, header_rows: np.ndarray, name: str) -> pd.DataFrame:
    """The header is repeated where one file was pasted under another. Another header there is refused."""
    # The first cell rules out nearly every row, so that few are compared in full.
    first_cells = table.iloc[:, 0]
    header_cells = [cell.lower() for cell in header_rows.ravel() if isinstance(cell, str)]
    starts_as_header = map_distinct(first_cells, lambda cells: cells.str.lower().isin(header_cells).astype("boolean"))
    unwanted = []
    if first_cells.hasnans:
        is_blank = table[first_cells.isna()].isna().all(axis=1)
        unwanted = list(is_blank.index[is_blank])
    if len(table.columns) == 1:
        return table.drop(unwanted)

    headers = [_keys(pd.Series(row, dtype="str")) for row in header_rows]
    for position in np.flatnonzero(starts_as_header.to_numpy(bool, na_value=False)):
        row = table.iloc[position]
        if _keys(row) in headers:
            for offset, (index, following) in enumerate(table.iloc[position : position + len(headers)].iterrows()):
                if offset == 0 or _keys(following) in headers:
                    unwanted.append(index)
        elif _is_another_header(row, table):
            raise InputError(
                f"{name} has a second table, with the headers '{', '.join(row.dropna())}', under the first. "
                "Put them under one header, in one unit, or save each by itself."
            )
    return table.drop(unwanted) if unwanted else table


def _keys(row: pd.Series) -> list[str]:
    return [key(cell) for cell in row.fillna("")]


def _is_another_header(row: pd.Series, table: pd.DataFrame) -> bool:
    """Whether a row has no numbers, and has words in a column that otherwise holds numbers."""
    if row.str.fullmatch(NUMBER_CELL).any():
        return False
    with_words = table.loc[:, row.notna()].iloc[:, 1:]
    return any(cells.str.fullmatch(NUMBER_CELL).sum() >= cells.count() / 2 for _, cells in with_words.items())
