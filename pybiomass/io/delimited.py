"""The rows of a text table, whatever its encoding and separator."""

from __future__ import annotations

import csv
import io
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import pandas as pd

from pybiomass.errors import InputError
from pybiomass.io.limits import MAX_TEXT_COLUMNS
from pybiomass.io.rows import HEADER_SEARCH_ROWS, Header, HeaderTest, find_header

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # left to choose from all, the detector misreads short tables
_SEPARATORS = (";", "\t", ",", "|")  # in order of preference
_NOT_A_ROW = ("# ", "sep=")  # how notes above the header start, and Excel's line that names the separator
_HEADER_SEARCH_CHARACTERS = 200_000
_ARROW_BLOCK_BYTES = 2**24


class DelimitedRows(NamedTuple):
    rows: pd.DataFrame  # text, from the header down
    separator: str


class _Layout(NamedTuple):
    """How the top of a file reads with one separator."""

    separator: str
    header: Header
    n_regular_rows: int  # those with as many cells as the header

    def plausibility(self) -> tuple[bool, int, int]:
        """A recognized header counts most, then regular rows, then a wide header."""
        return self.header.recognized, self.n_regular_rows, self.header.n_filled


def read_delimited(path: Path, is_header: HeaderTest | None) -> DelimitedRows:
    """The rows of a delimited file from its header down, with the separator that was found."""
    text = _read_text(path)
    top = io.StringIO(text[:_HEADER_SEARCH_CHARACTERS], newline="")
    lines = list(islice(top, HEADER_SEARCH_ROWS))
    layouts = [_layout_with(separator, lines, is_header) for separator in _SEPARATORS]
    layout = max(layouts, key=_Layout.plausibility)

    n_columns = len(_split(lines[layout.header.row], layout.separator))
    if n_columns > MAX_TEXT_COLUMNS:
        raise InputError(f"'{path}' has {n_columns:,} columns; the limit is {MAX_TEXT_COLUMNS:,}.")
    header_start = sum(len(line) for line in lines[: layout.header.row])
    rows = _parse(text[header_start:].encode(), layout.separator, n_columns, path)
    return DelimitedRows(rows, layout.separator)


def _read_text(path: Path) -> str:
    readings = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1.0)
    # The likeliest reading comes first, but bytes are hardly ever valid UTF-8 by accident.
    best = max(readings, key=lambda reading: reading.encoding == "utf_8", default="")
    text = str(best)
    if not text.strip() or "\0" in text:
        raise InputError(f"'{path}' is empty, or is not a text table. Save it as CSV (UTF-8) or as an Excel workbook.")
    return text


def _layout_with(separator: str, lines: list[str], is_header: HeaderTest | None) -> _Layout:
    rows = [[] if line.startswith(_NOT_A_ROW) else _split(line, separator) for line in lines]
    header = find_header(rows, is_header)
    if header.n_filled <= 1:  # every row is regular under a separator that splits nothing
        return _Layout(separator, header, n_regular_rows=0)
    n_columns = len(rows[header.row])
    n_regular_rows = sum(len(row) == n_columns for row in rows[header.row :])
    return _Layout(separator, header, n_regular_rows)


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator), [])


def _parse(body: bytes, separator: str, n_columns: int, path: Path) -> pd.DataFrame:
    """Arrow reads a plain, regular table many times as fast. Quotes, and rows of other lengths, are left to pandas."""
    if b'"' not in body:
        with suppress(ValueError, ImportError):
            return _parse_with_arrow(body, separator, n_columns)
    return _parse_with_pandas(body, separator, n_columns, path)


def _parse_with_arrow(body: bytes, separator: str, n_columns: int) -> pd.DataFrame:
    from pyarrow import csv as arrow  # deferred: it is a compiled library that only this function needs

    names = [str(number) for number in range(n_columns)]
    all_text = dict.fromkeys(names, "large_string")
    table = arrow.read_csv(
        io.BytesIO(body),
        read_options=arrow.ReadOptions(column_names=names, block_size=_ARROW_BLOCK_BYTES),
        parse_options=arrow.ParseOptions(delimiter=separator),
        convert_options=arrow.ConvertOptions(column_types=all_text, null_values=[""], strings_can_be_null=True),
    )
    return pd.DataFrame({name: pd.array(table[name], "str") for name in names}, copy=False)


def _parse_with_pandas(body: bytes, separator: str, n_columns: int, path: Path) -> pd.DataFrame:
    # A spare column lets rows end in a separator that the header lacks. It must stay empty.
    table = pd.read_csv(
        io.BytesIO(body),
        sep=separator,
        names=range(n_columns + 1),
        dtype="str",
        na_filter=False,
        index_col=False,
        skipinitialspace=True,
    )
    spare = table.pop(n_columns).fillna("").str.strip()
    too_long = table[spare != ""]
    if len(too_long):
        raise InputError(
            f"'{path}': the row that starts with '{too_long.iat[0, 0]}' has more cells than the header. "
            f"A '{separator}' inside a cell, such as a decimal comma, needs quotes around the cell."
        )
    return table
