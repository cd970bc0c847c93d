"""The rows of a delimited file or a workbook, from its header down."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import charset_normalizer
import pandas as pd

from pybiomass.errors import InputError, check_choice, listed
from pybiomass.io.limits import MOST_COLUMNS
from pybiomass.io.text import as_text

HEADER_ROWS = 40  # how far down the header is looked for
Recognizer = Callable[[Sequence[str]], bool]


def _header_row(rows: list[list[str]], is_header: Recognizer | None) -> tuple[tuple[bool, int], int]:
    """How convincing the best header among `rows` is, and its index."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    widest = max(widths, default=0)
    for index, row in enumerate(rows):
        if is_header and widths[index] > 1 and is_header(row):
            return (True, widths[index]), index
    index = next((index for index, width in enumerate(widths) if width >= max(min(widest, 2), 0.6 * widest)), 0)
    return (False, widths[index] if rows else 0), index


def text_rows(path: Path, is_header: Recognizer | None) -> tuple[pd.DataFrame, str]:
    """The rows of a delimited file from its header down, and the separator."""
    readings = charset_normalizer.from_bytes(
        path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    )
    text = str(max(readings, key=lambda reading: reading.encoding == "utf_8", default=""))  # UTF-8 is never an accident
    if not text.strip() or "\0" in text:
        raise InputError(f"'{path}' is empty, or is not a text table. Save it as CSV (UTF-8) or as an Excel workbook.")
    lines = [line for line in islice(io.StringIO(text[:200_000], newline=""), HEADER_ROWS)]
    candidates = []
    for separator in ";\t,|":
        # Notes above the header, and Excel's "sep=;", are not rows.
        rows = [
            [] if re.match(r"# |sep=", line) else next(csv.reader([line], delimiter=separator), []) for line in lines
        ]
        (recognized, width), index = _header_row(rows, is_header)
        agreeing = sum(len(row) == len(rows[index]) for row in rows[index:]) if width > 1 else 0
        candidates.append(((recognized, agreeing, width), index, separator))
    _, index, separator = max(candidates, key=lambda candidate: candidate[0])
    width = len(next(csv.reader([lines[index]], delimiter=separator)))
    if width > MOST_COLUMNS:
        raise InputError(f"'{path}' has {width:,} columns; the limit is {MOST_COLUMNS:,}.")
    return _cells(path, text[sum(map(len, lines[:index])) :].encode(), separator, width), separator


def _cells(path: Path, body: bytes, separator: str, width: int) -> pd.DataFrame:
    """Arrow reads a plain, regular table many times as fast. Rows of other lengths, and quotes, need pandas' care."""
    if b'"' not in body:
        with suppress(ValueError, ImportError):
            from pyarrow import csv as arrow

            names = list(map(str, range(width)))
            kinds = arrow.ConvertOptions(
                column_types=dict.fromkeys(names, "large_string"), null_values=[""], strings_can_be_null=True
            )
            options = (
                arrow.ReadOptions(column_names=names, block_size=2**24),
                arrow.ParseOptions(delimiter=separator),
                kinds,
            )
            plain = arrow.read_csv(io.BytesIO(body), *options)
            return pd.DataFrame({name: pd.array(plain[name], "str") for name in names}, copy=False)
    # A spare column lets rows end in a separator that the header lacks; anything found in it is refused later.
    table = pd.read_csv(
        io.BytesIO(body),
        sep=separator,
        names=range(width + 1),
        dtype="str",
        na_filter=False,
        index_col=False,
        skipinitialspace=True,
    )
    spill = table[table.pop(width).fillna("").str.strip() != ""]
    if len(spill):
        raise InputError(
            f"'{path}': the row that starts with '{spill.iat[0, 0]}' has more cells than the header. "
            f"A '{separator}' inside a cell, such as a decimal comma, needs quotes around the cell."
        )
    return table


def workbook_rows(path: Path, is_header: Recognizer | None, worksheet: str | None) -> pd.DataFrame:
    """The rows of the one worksheet that holds the table, from its header down."""
    book = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine")
    if worksheet is not None:
        check_choice("worksheet", worksheet, book)
        book = {worksheet: book[worksheet]}
    found = {}
    for title, cells in book.items():
        # A number stored as a number has no doubtful marks. Exponent form keeps 1.234 from being taken for thousands.
        text = cells.map(lambda cell: f"{cell}e0" if re.fullmatch(r"-?\d+\.\d{3}", repr(cell)) else cell).apply(as_text)
        (recognized, width), index = _header_row(text.head(HEADER_ROWS).fillna("").to_numpy().tolist(), is_header)
        if width:
            found[title] = (recognized, text.iloc[index:])
    titles = [title for title, (recognized, _) in found.items() if recognized] or list(found)
    if not titles:
        raise InputError(f"'{path}' is empty.")
    if len(titles) > 1:
        raise InputError(
            f"'{path}' has a table on each of {listed(titles)}. Choose one (`worksheet`), or put them together."
        )
    return found[titles[0]][1]
