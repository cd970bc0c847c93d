"""What a worksheet shows that its stored values do not: formulas with no result, percentages and crossed-out cells."""

from __future__ import annotations

import re
import warnings
import zipfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from pybiomass.errors import InputError

type Cell = tuple[int, int]  # row and column, counted from 0

# Signs, in a workbook's XML, that it has such cells. Most have none, and are spared the slow reading.
_FORMULA_WITHOUT_RESULT = re.compile(rb"(</f>|<f [^>]*/>)(</c>|<v ?/>|<v></v>)")
_PERCENT_OR_STRIKE = re.compile(rb'<xf [^>]*numFmtId="(9|10)"|formatCode="[^"]*%|<strike ?(/>|val="(1|true)")')
_COMMENTS_PART = re.compile(r"xl/(comments/)?comments?\d*\.xml")
_ROWS_MERGED_IN_ODS = re.compile(rb'number-rows-spanned="(?!1")')


class Formatting(NamedTuple):
    uncalculated: dict[Cell, str]  # each formula whose result was never stored
    percentages: list[Cell]
    crossed_out: list[Cell]


def read_formatting(path: Path, title: str, values: list[list[object]]) -> Formatting:
    """The formatting of one worksheet, whose stored `values` are given. Only .xlsx and .xlsm files tell it."""
    formatting = Formatting({}, [], [])
    if path.suffix.lower() not in (".xlsx", ".xlsm") or not _may_have_any(path):
        return formatting

    import openpyxl  # deferred: it is slow to load

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of the features that it could not write back
        worksheet = openpyxl.load_workbook(file, read_only=True)[title]
        worksheet.reset_dimensions()  # some programs state them wrongly
        cells = [cell for row in worksheet.iter_rows(max_row=len(values) + 1) for cell in row if cell.value is not None]
    for cell in cells:
        place = (cell.row - 1, cell.column - 1)
        if cell.data_type == "f" and _value_at(values, place) is None:
            formatting.uncalculated[place] = str(getattr(cell.value, "text", cell.value))
        if "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):  # a quoted sign does not multiply by 100
            formatting.percentages.append(place)
        if cell.font.strike:
            formatting.crossed_out.append(place)
    return formatting


def _value_at(values: list[list[object]], place: Cell) -> object:
    row, column = place
    if row < len(values) and column < len(values[row]):
        return values[row][column]
    return None


def _may_have_any(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as workbook:
        for name in workbook.namelist():
            if name == "xl/styles.xml" and _PERCENT_OR_STRIKE.search(workbook.read(name)):
                return True
            if name.startswith("xl/worksheets/") and _FORMULA_WITHOUT_RESULT.search(workbook.read(name)):
                return True
    return False


def cell_comments(path: Path) -> tuple[str, ...]:
    """The comments on the cells of all worksheets, each after its cell's address."""
    if not zipfile.is_zipfile(path):
        return ()
    with zipfile.ZipFile(path) as workbook:
        parts = [workbook.read(name) for name in workbook.namelist() if _COMMENTS_PART.fullmatch(name)]
    comments = [comment for part in parts for comment in ElementTree.fromstring(part).iterfind(".//{*}comment")]
    return tuple(f"{comment.get('ref')}: {' '.join(comment.itertext())}" for comment in comments)


def check_no_merged_rows(path: Path) -> None:
    """The reader of OpenDocument files does not tell which cells are merged, and would give all to the first row."""
    with zipfile.ZipFile(path) as workbook:
        if _ROWS_MERGED_IN_ODS.search(workbook.read("content.xml")):
            raise InputError(f"'{path}' has cells that are merged over several rows. Save it as .xlsx to keep them.")
