"""The rows of an Excel or OpenDocument workbook."""

from __future__ import annotations

import datetime
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_choice, listed, warn
from pybiomass.io.sheets.formatting import Cell, check_no_merged_rows, read_formatting
from pybiomass.io.sheets.headers import HEADER_SEARCH_ROWS, Header, HeaderTest, find_header

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods"})


class WorkbookCells(NamedTuple):
    """What a workbook knows of each cell, beyond its text. Each table has the rows and columns of the text."""

    numbers: pd.DataFrame  # those that are stored as numbers, and so have no decimal mark to doubt
    merged_from: pd.DataFrame  # for cells that are merged over several rows, the first of those rows; otherwise missing
    is_percentage: pd.DataFrame  # shown as 25% and stored as 0.25
    is_crossed_out: pd.DataFrame

    def of(self, rows: pd.Index, names: list[str]) -> WorkbookCells:
        """Those of some rows, with the columns named."""
        return WorkbookCells(*(table.loc[rows].set_axis(names, axis=1).reset_index(drop=True) for table in self))

    def with_plain_column(self, header: str) -> WorkbookCells:
        """With a column of text, of which the workbook knows nothing more."""
        return WorkbookCells(
            numbers=self.numbers.assign(**{header: float("nan")}),
            merged_from=self.merged_from.assign(**{header: float("nan")}),
            is_percentage=self.is_percentage.assign(**{header: False}),
            is_crossed_out=self.is_crossed_out.assign(**{header: False}),
        )


class WorkbookRows(NamedTuple):
    rows: pd.DataFrame  # text, from the header down
    header: Header
    cells: WorkbookCells


class _Worksheet(NamedTuple):
    title: str
    is_hidden: bool
    values: list[list[object]]  # None where a cell is empty
    merged: list[tuple[Cell, Cell]]  # the first and last cell of each range
    header: Header


def read_workbook(path: Path, is_header: HeaderTest | None, worksheet: str | None, argument: str) -> WorkbookRows:
    """The one worksheet that holds the table. `argument` is how messages name the way to choose one."""
    from python_calamine import CalamineWorkbook  # deferred: most tables are not workbooks

    if path.suffix.lower() == ".ods":
        check_no_merged_rows(path)
    with CalamineWorkbook.from_path(path) as workbook:
        worksheets = _read_worksheets(workbook, is_header, worksheet, has_merged_ranges=path.suffix.lower() != ".ods")
    chosen = worksheets[0] if worksheet is not None else _only_table(worksheets, path, argument)
    return _rows_of(chosen, path)


def _read_worksheets(
    workbook: CalamineWorkbook, is_header: HeaderTest | None, wanted: str | None, has_merged_ranges: bool
) -> list[_Worksheet]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    listing = {each.name: each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet}
    if wanted is not None:
        check_choice("worksheet", wanted, listing)
        listing = {wanted: listing[wanted]}
    worksheets = []
    for title, metadata in listing.items():
        sheet = workbook.get_sheet_by_name(title, load_merged_cells=has_merged_ranges)
        values: list = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        top_rows = [[_as_shown(value) or "" for value in row] for row in values[:HEADER_SEARCH_ROWS]]
        merged = sheet.merged_cell_ranges if has_merged_ranges else []
        is_hidden = metadata.visible != SheetVisibleEnum.Visible
        worksheets.append(_Worksheet(title, is_hidden, values, merged, find_header(top_rows, is_header)))
    return worksheets


def _as_shown(value: object) -> str | None:
    """A cell as text: 7.0 is '7', a date is its midnight, and an error is such as '#DIV/0!'."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if type(value) is datetime.date:
        return f"{value} 00:00:00"
    return str(getattr(value, "value", value))


def _only_table(worksheets: list[_Worksheet], path: Path, argument: str) -> _Worksheet:
    """The only visible worksheet with a recognized header over numbers; failing that, with a header or anything."""
    candidates = [worksheet for worksheet in worksheets if worksheet.header.n_filled]
    candidates = [worksheet for worksheet in candidates if worksheet.header.score] or candidates
    candidates = [worksheet for worksheet in candidates if worksheet.header.has_numbers] or candidates
    if not candidates:
        raise InputError(f"'{path}' is empty.")
    visible = [worksheet for worksheet in candidates if not worksheet.is_hidden]
    hidden = listed(worksheet.title for worksheet in candidates if worksheet.is_hidden)
    if not visible:
        raise InputError(f"'{path}' has a table only on {hidden}, which is hidden. Show it, or name it ({argument}).")
    if len(visible) > 1:
        titles = listed(worksheet.title for worksheet in visible)
        raise InputError(f"'{path}' has a table on each of {titles}. Choose one ({argument}), or put them together.")
    if hidden:
        warn(f"'{path}': the worksheet '{visible[0].title}' is read, and not the hidden {hidden}.")
    return visible[0]


def _rows_of(worksheet: _Worksheet, path: Path) -> WorkbookRows:
    formatting = read_formatting(path, worksheet.title, worksheet.values)
    values = pd.DataFrame(worksheet.values, dtype=object).to_numpy(copy=True)
    for place, formula in formatting.uncalculated.items():
        if _is_inside(place, values):
            values[place] = formula
    marks = [_marked(values, formatting.percentages), _marked(values, formatting.crossed_out)]

    merged_from = np.full(values.shape, np.nan)
    for (top, left), (bottom, _) in worksheet.merged:
        if bottom > top >= worksheet.header.first_data_row and _is_inside((top, left), values):
            merged_from[top : bottom + 1, left] = top
            for grid in (values, *marks):
                grid[top : bottom + 1, left] = grid[top, left]

    text = pd.DataFrame(np.frompyfunc(_as_shown, 1, 1)(values)).astype("str")
    numbers = np.frompyfunc(_stored_number, 1, 1)(values).astype(float)
    cells = WorkbookCells(*map(pd.DataFrame, (numbers, merged_from, *marks)))
    header = worksheet.header._replace(title=f"{worksheet.title}: {worksheet.header.title}")
    return WorkbookRows(text.iloc[header.row :], header, cells)


def _stored_number(value: object) -> object:
    return value if type(value) in (int, float) else np.nan


def _is_inside(place: Cell, grid: np.ndarray) -> bool:
    return place[0] < grid.shape[0] and place[1] < grid.shape[1]


def _marked(grid: np.ndarray, places: Iterable[Cell]) -> np.ndarray:
    marks = np.zeros(grid.shape, bool)
    for place in places:
        if _is_inside(place, grid):
            marks[place] = True
    return marks
