"""The rows of an Excel or OpenDocument workbook."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pybiomass.errors import InputError, check_choice, listed
from pybiomass.io.rows import HEADER_SEARCH_ROWS, Header, HeaderTest, find_header
from pybiomass.io.text import as_text

WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods"})
_THREE_DECIMALS = re.compile(r"-?\d+\.\d{3}")


class _Worksheet(NamedTuple):
    title: str
    header: Header
    rows: pd.DataFrame  # text, from the header down


def read_workbook(path: Path, is_header: HeaderTest | None, worksheet: str | None) -> pd.DataFrame:
    """The rows of the one worksheet that holds the table, as text, from its header down."""
    cells_by_title = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine")
    if worksheet is not None:
        check_choice("worksheet", worksheet, cells_by_title)
        cells_by_title = {worksheet: cells_by_title[worksheet]}
    worksheets = [_read_worksheet(title, cells, is_header) for title, cells in cells_by_title.items()]
    return _only_table(worksheets, path).rows


def _read_worksheet(title: str, cells: pd.DataFrame, is_header: HeaderTest | None) -> _Worksheet:
    text = cells.map(_unambiguous).apply(as_text)
    top_rows = text.head(HEADER_SEARCH_ROWS).fillna("").to_numpy().tolist()
    header = find_header(top_rows, is_header)
    return _Worksheet(title, header, text.iloc[header.row :])


def _unambiguous(cell: object) -> object:
    """The number 1.234 as '1.234e0', so that as text it is not taken for thousands. Other cells are unchanged."""
    if _THREE_DECIMALS.fullmatch(repr(cell)):  # the repr of text has quotes, so only a number matches
        return f"{cell}e0"
    return cell


def _only_table(worksheets: list[_Worksheet], path: Path) -> _Worksheet:
    """The only worksheet with a recognized header, or else the only one that is not empty."""
    candidates = [worksheet for worksheet in worksheets if worksheet.header.recognized]
    if not candidates:
        candidates = [worksheet for worksheet in worksheets if worksheet.header.n_filled]
    if not candidates:
        raise InputError(f"'{path}' is empty.")
    if len(candidates) > 1:
        titles = listed(worksheet.title for worksheet in candidates)
        raise InputError(f"'{path}' has a table on each of {titles}. Choose one (`worksheet`), or put them together.")
    return candidates[0]
