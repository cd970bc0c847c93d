"""Limits on the size of a table, checked before it is unpacked."""

from __future__ import annotations

import re
import zipfile
from pathlib import Path

from pybiomass.errors import InputError

MOST_TEXT_BYTES, MOST_WORKBOOK_BYTES = 4_000_000_000, 1_000_000_000
MOST_CELLS, MOST_WORKBOOK_CELLS, MOST_COLUMNS = 500_000_000, 50_000_000, 20_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


def check_size(path: Path) -> None:
    def at_most(count: int, most: int, what: str) -> None:
        if count > most:
            raise InputError(f"'{path}' has {count:,} {what}; the limit is {most:,}. Split it, or trim it.")

    at_most(path.stat().st_size, MOST_TEXT_BYTES, "bytes")
    if path.suffix.lower() == ".parquet":
        from pyarrow import parquet

        about = parquet.read_metadata(path)
        at_most(about.num_rows * about.num_columns, MOST_CELLS, "cells")
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as book:
            at_most(sum(part.file_size for part in book.filelist), MOST_WORKBOOK_BYTES, "bytes when unpacked")
            for name in (name for name in book.namelist() if name.startswith("xl/worksheets/")):
                rows = columns = 0
                for cell in _FILLED_CELL.finditer(book.read(name)):
                    rows, columns = max(rows, int(cell[2])), max(columns, int(cell[1], 36))
                at_most(
                    rows * _column_number(columns), MOST_WORKBOOK_CELLS, "cells up to its last filled row and column"
                )


def _column_number(base_36: int) -> int:
    """A column's letters, read in base 36, as its number."""
    return base_36 and 26 * _column_number(base_36 // 36) + base_36 % 36 - 9
