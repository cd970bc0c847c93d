"""Limits on the size of a table, checked before it is unpacked."""

from __future__ import annotations

import re
import zipfile
from pathlib import Path

from pybiomass.errors import InputError

MAX_FILE_BYTES = 4_000_000_000
MAX_TEXT_COLUMNS = 20_000
MAX_PARQUET_CELLS = 500_000_000
MAX_WORKBOOK_BYTES = 1_000_000_000  # when unpacked
MAX_WORKSHEET_CELLS = 50_000_000

# In a worksheet's XML, a cell such as <c r="AB12">. An empty one closes itself: <c r="AB12"/>.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="(?P<column>[A-Z]{1,3})(?P<row>\d{1,9})"[^>]*(?<!/)>')


def check_size(path: Path) -> None:
    """Refuse a file that would not fit into memory. A small Parquet file or workbook can unpack to a vast table."""
    _check_at_most(path, path.stat().st_size, MAX_FILE_BYTES, "bytes")
    if path.suffix.lower() == ".parquet":
        _check_parquet(path)
    elif zipfile.is_zipfile(path):
        _check_workbook(path)


def _check_at_most(path: Path, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"'{path}' has {count:,} {what}; the limit is {limit:,}. Split it, or trim it.")


def _check_parquet(path: Path) -> None:
    from pyarrow import parquet  # deferred: it is slow to load, and most tables are not Parquet

    metadata = parquet.read_metadata(path)
    _check_at_most(path, metadata.num_rows * metadata.num_columns, MAX_PARQUET_CELLS, "cells")


def _check_workbook(path: Path) -> None:
    with zipfile.ZipFile(path) as workbook:
        unpacked_bytes = sum(member.file_size for member in workbook.filelist)
        _check_at_most(path, unpacked_bytes, MAX_WORKBOOK_BYTES, "bytes when unpacked")
        for name in workbook.namelist():
            if name.startswith("xl/worksheets/"):
                cells = _spanned_cells(workbook.read(name))
                _check_at_most(path, cells, MAX_WORKSHEET_CELLS, "cells up to its last filled row and column")


def _spanned_cells(worksheet_xml: bytes) -> int:
    """The size of the rectangle from A1 to the last filled row and column, all of which the reader allocates."""
    last_row = 0
    filled_columns = set()
    for cell in _FILLED_CELL.finditer(worksheet_xml):
        last_row = max(last_row, int(cell["row"]))
        filled_columns.add(cell["column"])
    last_column = max(map(_column_number, filled_columns), default=0)
    return last_row * last_column


def _column_number(letters: bytes) -> int:
    """A is 1, Z is 26 and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + (letter - ord("A") + 1)
    return number
