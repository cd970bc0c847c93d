"""The rows of a text table, whatever its encoding and separator."""

from __future__ import annotations

import csv
import io
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import pandas as pd

from pybiomass.errors import InputError, inform
from pybiomass.io.sheets.headers import HEADER_SEARCH_ROWS, Header, HeaderTest, find_header
from pybiomass.io.sheets.limits import MAX_TEXT_COLUMNS

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # left to choose from all, the detector misreads short tables
_SEPARATORS = (";", "\t", ",", "|")  # in order of preference
_NOT_A_ROW = ("# ", "sep=")  # how notes above the header start, and Excel's line that names the separator
_DECIMAL_COMMA = r"(?m)[\t|](0,\d+|\d+,\d{1,2})([\t|]|\r?$)"
_WORD_WITH_ACCENT = r"\w*[^\x00-\x7fµ²³°±×–—\xa0]+\w*"
_HEADER_SEARCH_CHARACTERS = 200_000
_ARROW_BLOCK_BYTES = 2**24


class DelimitedRows(NamedTuple):
    rows: pd.DataFrame  # text, from the header down
    header: Header
    decimal_mark: str  # the one to expect
    encoding_doubt: str | None  # a sentence, if the letters may have been misread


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
    text, encoding = _read_text(path)
    top = text[:_HEADER_SEARCH_CHARACTERS]
    lines = list(islice(io.StringIO(top, newline=""), HEADER_SEARCH_ROWS))
    layouts = [_layout_with(separator, lines, is_header) for separator in _SEPARATORS]
    layout = max(layouts, key=_Layout.plausibility)

    n_columns = len(layout.header.names)
    if n_columns > MAX_TEXT_COLUMNS:
        raise InputError(f"'{path}' has {n_columns:,} columns; the limit is {MAX_TEXT_COLUMNS:,}.")
    rows = _parse(text[layout.header_start :].encode(), layout.separator, n_columns, path)
    # Spreadsheets use semicolons where the decimal mark is a comma.
    has_decimal_commas = layout.separator == ";" or (layout.separator != "," and re.search(_DECIMAL_COMMA, top))
    doubt = _encoding_doubt(top) if encoding == "cp1252" else None
    if doubt is not None:
        inform(f"'{path}': {doubt}")
    return DelimitedRows(rows, layout.header, "," if has_decimal_commas else ".", doubt)


def _read_text(path: Path) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    contents = path.read_bytes()
    readings = charset_normalizer.from_bytes(contents, cp_isolation=_ENCODINGS, threshold=1.0)
    # The likeliest reading comes first, but bytes are hardly ever valid UTF-8 by accident.
    best = max(readings, key=lambda reading: reading.encoding == "utf_8", default=None)
    if best is None or "\0" in str(best):
        raise InputError(
            f"'{path}' is not a text table, or is in an encoding that is not read (those are UTF-8, UTF-16 and "
            "Windows-1252). Save it as CSV (UTF-8) or as an Excel workbook."
        )
    if not str(best).strip():
        raise InputError(f"'{path}' is empty.")
    return str(best), best.encoding


def _encoding_doubt(text: str) -> str | None:
    """The bytes of any other old encoding pass for Windows-1252, with the wrong letters."""
    example = re.search(_WORD_WITH_ACCENT, text)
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
