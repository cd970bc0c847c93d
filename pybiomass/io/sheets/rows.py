"""From the rows under a header to a table: naming the columns, and leaving out the rows that are not data."""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import InputError
from pybiomass.io.text import NUMBER_CELL, blank_as_missing, key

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
    columns = {}
    for position, column_name in enumerate(column_names(header, len(rows.columns))):
        cells = _cleaned(rows.iloc[:, position])
        if cells.count() or (position < len(header) and header[position]):
            columns[column_name] = cells
    table = pd.DataFrame(columns, copy=False)
    if table.columns.empty:
        return table
    return _without_blank_or_header_rows(table.iloc[n_header_rows:], table.iloc[:n_header_rows], name)


def _cleaned(column: pd.Series) -> pd.Series:
    """Cells without their outer spaces, or the apostrophe that kept them from being run as formulas."""
    cells = column.str.strip()
    if cells.str.startswith("'").any():
        cells = cells.str.replace(f"^'({FORMULA_START})", r"\1", regex=True)
    return blank_as_missing(cells)


def _without_blank_or_header_rows(table: pd.DataFrame, header_rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """The header is repeated where one file was pasted under another. Another header there is refused."""
    # The first cell rules out nearly every row, so that few are compared in full.
    first_cells = table.iloc[:, 0]
    header_cells = [cell for cell in header_rows.to_numpy().ravel() if isinstance(cell, str)]
    starts_as_header = first_cells.str.lower().isin([cell.lower() for cell in header_cells])
    is_blank = table[first_cells.isna()].isna().all(axis=1)
    unwanted = list(is_blank.index[is_blank])
    if len(table.columns) == 1:
        return table.drop(unwanted)

    headers = [_keys(row) for _, row in header_rows.iterrows()]
    for position in starts_as_header.to_numpy().nonzero()[0]:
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
