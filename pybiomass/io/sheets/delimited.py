"""The rows of a text table, whatever its encoding and separator."""

from __future__ import annotations

import csv
import io
import re
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import numpy as np
import pandas as pd

from pybiomass.errors import InputError, inform
from pybiomass.io.sheets.headers import HEADER_SEARCH_ROWS, Header, HeaderTest, find_header
from pybiomass.io.sheets.limits import MAX_TEXT_COLUMNS
from pybiomass.io.text_bytes import LAST_ASCII

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # left to choose from all, the detector misreads short tables
_SEPARATORS = (";", "\t", ",", "|")  # in order of preference
_NOT_A_ROW = ("# ", "sep=")  # how notes above the header start, and Excel's line that names the separator
_DECIMAL_COMMA = r"(?m)[\t|](0,\d+|\d+,\d{1,2})([\t|]|\r?$)"
_ACCENT = r"[^\x00-\x7fµ²³°±×–—\xa0]"
_WORD_WITH_ACCENT = rf"\w*{_ACCENT}+\w*"
_HEADER_SEARCH_CHARACTERS = 200_000
_TOP_BYTES = 4 * _HEADER_SEARCH_CHARACTERS  # a character takes up to four
_ARROW_BLOCK_BYTES = 2**22


class DelimitedRows(NamedTuple):
    rows: pd.DataFrame  # text, from the header down
    header: Header
    decimal_mark: str  # the one to expect
    encoding_doubt: str | None  # a sentence, if the letters may have been misread


class _Text(NamedTuple):
    """A file's text. Most of a long one need not be decoded, since Arrow and pandas read bytes."""

    start: str  # whole lines
    rest: memoryview  # in UTF-8
    encoding: str
    has_quotes_in_rest: bool


class _Layout(NamedTuple):
    """How the top of a file reads with one separator."""

    separator: str
    header: Header
    header_start: int  # in characters
    n_regular_rows: int  # those with as many cells as the header

    def plausibility(self) -> tuple[int, int, int]:
        """A recognized header counts most, then regular rows, then a wide header."""
        return self.header.score, self.n_regular_rows, self.header.n_filled


def read_delimited(path: Path, is_header: HeaderTest | None) -> DelimitedRows:
    """The rows of a delimited file from its header down."""
    text = _read_text(path)
    top = text.start[:_HEADER_SEARCH_CHARACTERS]
    lines = list(islice(io.StringIO(top, newline=""), HEADER_SEARCH_ROWS))
    # Separators that the lines lack all give the same layout, so the first of them stands for the others.
    absent = [separator for separator in _SEPARATORS if not any(separator in line for line in lines)]
    layouts = [_layout_with(separator, lines, is_header) for separator in _SEPARATORS if separator not in absent[1:]]
    layout = max(layouts, key=_Layout.plausibility)

    n_columns = len(layout.header.names)
    if n_columns > MAX_TEXT_COLUMNS:
        raise InputError(f"'{path}' has {n_columns:,} columns; the limit is {MAX_TEXT_COLUMNS:,}.")
    rows = _parse(text._replace(start=text.start[layout.header_start :]), layout.separator, n_columns, path)
    # Spreadsheets use semicolons where the decimal mark is a comma.
    has_decimal_commas = layout.separator == ";" or (layout.separator != "," and re.search(_DECIMAL_COMMA, top))
    doubt = _encoding_doubt(top) if text.encoding == "cp1252" else None
    if doubt is not None:
        inform(f"'{path}': {doubt}")
    return DelimitedRows(rows, layout.header, "," if has_decimal_commas else ".", doubt)


def _read_text(path: Path) -> _Text:
    contents = path.read_bytes()
    text = _decoded_by_its_top(contents)
    if text is not None:
        return text
    reading = _likeliest_reading(contents)
    if reading is None or "\0" in str(reading):
        raise InputError(
            f"'{path}' is not a text table, or is in an encoding that is not read (those are UTF-8, UTF-16 and "
            "Windows-1252). Save it as CSV (UTF-8) or as an Excel workbook."
        )
    if not str(reading).strip():
        raise InputError(f"'{path}' is empty.")
    return _Text(str(reading), memoryview(b""), reading.encoding, has_quotes_in_rest=False)


def _decoded_by_its_top(contents: bytes) -> _Text | None:
    """A long file, in the encoding of its first lines. None if it is short, or if those lines do not settle that."""
    cut = contents.find(b"\n", _TOP_BYTES) + 1
    if cut == 0 or b"\0" in contents:  # UTF-16 has zero bytes
        return None
    reading = _likeliest_reading(contents[:cut])
    if reading is None or reading.encoding == "utf_16" or not str(reading).strip():
        return None
    rest = memoryview(contents)[cut:]
    is_ascii = np.asarray(rest).max(initial=0) <= LAST_ASCII
    if not is_ascii:
        try:
            rest = memoryview(str(rest, reading.encoding).encode())
        except UnicodeDecodeError:
            return None
    return _Text(str(reading), rest, reading.encoding, has_quotes_in_rest=contents.find(b'"', cut) >= 0)


def _likeliest_reading(contents: bytes) -> charset_normalizer.CharsetMatch | None:
    readings = charset_normalizer.from_bytes(contents, cp_isolation=_ENCODINGS, threshold=1.0)
    # The likeliest reading comes first, but bytes are hardly ever valid UTF-8 by accident.
    return max(readings, key=lambda reading: reading.encoding == "utf_8", default=None)


def _encoding_doubt(text: str) -> str | None:
    """The bytes of any other old encoding pass for Windows-1252, with the wrong letters."""
    example = re.search(_ACCENT, text) and re.search(_WORD_WITH_ACCENT, text)  # the first search is much quicker
    if example is None:
        return None
    return (
        f"The file is not UTF-8, and was read in the encoding Windows-1252, which gives '{example[0]}'. "
        "If that is misspelled, save it as CSV (UTF-8)."
    )


def _layout_with(separator: str, lines: list[str], is_header: HeaderTest | None) -> _Layout:
    rows = []
    starts = [0]  # of each row, in characters; a quoted cell may hold a line break
    reader = csv.reader(lines, delimiter=separator)
    for cells in reader:
        rows.append([] if cells and cells[0].startswith(_NOT_A_ROW) else cells)
        starts.append(sum(map(len, lines[: reader.line_num])))
    header = find_header(rows, is_header)
    if header.n_filled <= 1:  # every row is regular under a separator that splits nothing
        return _Layout(separator, header, starts[header.row], n_regular_rows=0)
    n_regular_rows = sum(len(row) == len(header.names) for row in rows[header.row :])
    return _Layout(separator, header, starts[header.row], n_regular_rows)


def _parse(body: _Text, separator: str, n_columns: int, path: Path) -> pd.DataFrame:
    """Arrow reads a plain, regular table many times as fast. Quotes, and rows of other lengths, are left to pandas."""
    if '"' not in body.start and not body.has_quotes_in_rest:
        with suppress(ValueError, ImportError):
            return _parse_with_arrow(body, separator, n_columns)
    return _parse_with_pandas(body.start.encode() + body.rest, separator, n_columns, path)


def _parse_with_arrow(body: _Text, separator: str, n_columns: int) -> pd.DataFrame:
    # Deferred: it is a compiled library, without which pandas does the work.
    import pyarrow
    from pyarrow import csv as arrow

    names = [str(number) for number in range(n_columns)]
    all_text = dict.fromkeys(names, "large_string")
    read = partial(
        arrow.read_csv,
        read_options=arrow.ReadOptions(column_names=names, block_size=_ARROW_BLOCK_BYTES),
        parse_options=arrow.ParseOptions(delimiter=separator, quote_char=False),
        convert_options=arrow.ConvertOptions(
            column_types=all_text, null_values=[""], strings_can_be_null=True, check_utf8=False
        ),
    )
    parts = [body.start.encode(), body.rest] if body.rest else [body.start.encode()]
    table = pyarrow.concat_tables([read(pyarrow.BufferReader(part)) for part in parts])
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
