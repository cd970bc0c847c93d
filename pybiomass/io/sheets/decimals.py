"""Numbers as people write them: with a decimal point or a decimal comma, and perhaps a thousands separator."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pybiomass.errors import InputError
from pybiomass.io.text_bytes import in_arrow, is_constant, may_contain

_OTHER_MARK = {",": ".", ".": ","}
_TYPESET_MINUS = "−"
# Thousands that are set off by an apostrophe or by some kind of space, which cannot be decimal marks: 1 500, 1'500.
_SPACED_THOUSANDS = "(\\d)[ '’\u00a0\u202f](\\d{3})"
_PLAIN_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|-?[iI]nf"
_CLEARLY_DECIMAL = re.compile(r"[+-]?\d*\.(\d{0,2}|\d{4,})")  # the point cannot separate thousands
_CELLS_SAMPLED = 100


@dataclass(frozen=True)
class DecimalMark:
    """What is known of a table's decimal mark before its numbers are looked at."""

    given: str | None = None  # by the user
    expected: str = "."  # from the kind of file
    argument: str = "`decimal`"  # how messages name the way to give it


def parse_numbers(cells: pd.Series, decimal: DecimalMark, table_name: str) -> pd.Series:
    """A column as floats, missing where a cell is not a number. `table_name` is for the message."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float)
    clean = _clean_numbers(cells, decimal)
    if clean is not None:
        return pd.Series(clean, index=cells.index, name=cells.name, copy=False)
    codes, distinct = pd.factorize(cells)  # each distinct cell is parsed once
    text = pd.Series(distinct).astype("str").str.replace(_TYPESET_MINUS, "-")
    text = text.str.replace(_SPACED_THOUSANDS, r"\1\2", regex=True)
    separator = _thousands_separator(text, decimal, where=f"{table_name}: in column '{cells.name}'")
    if separator is not None:
        text = _without_separator(text, separator)
    text = text.str.replace(",", ".")
    numbers = text.where(text.str.fullmatch(_PLAIN_NUMBER)).astype(float)
    numbers_then_missing = np.append(numbers, np.nan)  # a missing cell has the code -1, and so takes the last
    return pd.Series(numbers_then_missing[codes], index=cells.index, name=cells.name)


def _clean_numbers(cells: pd.Series, decimal: DecimalMark) -> np.ndarray | None:
    """Arrow's reading of a column of plain numbers, which is many times as quick. None if anything in it needs care."""
    text = in_arrow(cells)
    if text is None or _may_have_thousands_points(cells, decimal):
        return None
    try:
        if is_constant(cells):
            numbers = np.full(len(text), text[0].cast("float64").as_py())
        else:
            numbers = np.array(text.cast("float64"))
    except ValueError:
        return None
    # Arrow also takes words for numbers, such as 'NAN' and 'infinity'.
    return numbers if np.isfinite(numbers).sum() == len(text) - text.null_count else None


def _may_have_thousands_points(cells: pd.Series, decimal: DecimalMark) -> bool:
    if (decimal.given or decimal.expected) == "." or not may_contain(cells, "."):
        return False
    sample = cells.head(_CELLS_SAMPLED).dropna().tolist()
    return decimal.given == "," or not any(map(_CLEARLY_DECIMAL.fullmatch, sample))


def _thousands_separator(text: pd.Series, decimal: DecimalMark, where: str) -> str | None:
    """The comma or point that separates thousands in a column, if either does. A doubtful one is never guessed."""
    if decimal.given:
        return _OTHER_MARK[decimal.given]
    for mark in (",", "."):
        marked = text[text.str.contains(mark, regex=False) & text.str.fullmatch(r"[+-]?[\d.,]+")]
        if marked.empty or not _is_grouped_by(marked, mark).all():
            continue  # the mark is absent, or a cell such as 0,25 shows that it is the decimal mark
        could_be_decimal = marked.str.fullmatch(rf"[+-]?\d+{re.escape(mark)}\d{{3}}")
        if not could_be_decimal.all():
            return mark  # a cell such as 1,234,567 or 1,234.5 settles it
        if _is_doubtful_decimal(mark, text, decimal.expected):
            raise InputError(
                f"{where}, '{marked.iloc[0]}' could be a decimal or a number of thousands. "
                f"Give the decimal mark ({decimal.argument}), or save the file without thousands separators."
            )
    return None


def _is_grouped_by(text: pd.Series, mark: str) -> pd.Series:
    """Which cells have `mark` between groups of three digits, and any decimals after the other mark."""
    separator = re.escape(mark)
    decimal_mark = re.escape(_OTHER_MARK[mark])
    return text.str.fullmatch(rf"[+-]?[1-9]\d{{0,2}}({separator}\d{{3}})+({decimal_mark}\d+)?")


def _is_doubtful_decimal(mark: str, text: pd.Series, expected_mark: str) -> bool:
    """Whether anything speaks against taking `mark` as the decimal mark, when three digits always follow it."""
    has_other_decimal_mark = text.str.fullmatch(rf"[+-]?\d*{re.escape(_OTHER_MARK[mark])}\d+").any()
    if has_other_decimal_mark:
        return True
    if mark == expected_mark:
        return False
    if mark == ",":
        return True
    # Programs write decimal points into files with semicolons too. But 1.234 beside 900 may well be thousands.
    return bool(text.str.fullmatch(r"\d+").any())


def _without_separator(text: pd.Series, separator: str) -> pd.Series:
    """Cells without their thousands separators. A cell that has one in the wrong place becomes missing."""
    mark = re.escape(separator)
    well_placed = text.str.fullmatch(rf"[+-]?[1-9]\d{{0,2}}({mark}\d{{3}})+([^{mark}]\d+)?")
    misplaced = text.str.contains(separator, regex=False) & ~well_placed
    return text.str.replace(separator, "").mask(misplaced)


def counts_without_separators(cells: pd.Series) -> pd.Series:
    """Text that holds whole numbers, without thousands separators: a count of 4.422 pixels is 4422.

    The marks stay if any of them is not followed by three digits, or if all are followed by 000, since they are then
    decimal marks.
    """
    if not may_contain(cells, ".,"):
        return cells
    marked = cells[cells.str.contains("[.,]")]
    all_look_like_thousands = marked.str.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}").all()
    all_end_in_zeros = marked.str.endswith("000").all()
    if all_look_like_thousands and not all_end_in_zeros:
        return cells.str.replace("[.,]", "", regex=True)
    return cells
