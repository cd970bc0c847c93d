"""Finding a table's header among its top rows, and joining a header that takes several rows."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pybiomass.io.headers.masses import mentions_mass
from pybiomass.io.headers.units import as_words, is_unit
from pybiomass.io.text import MISSING, NUMBER_CELL, key

HEADER_SEARCH_ROWS = 40  # how far down the header is looked for
_MIN_HEADER_SHARE = 0.6  # of the filled cells in the fullest row; a title has fewer

type Row = Sequence[str]  # a blank cell is ""
# How many of the wanted kinds of column a row names. It is 0, or False, for a row that is not the header.
type HeaderTest = Callable[[Row], int]


class Header(NamedTuple):
    row: int  # the main one, where there are several
    first_data_row: int
    names: list[str]  # one for each column; "" where the header is blank
    score: int  # from the caller's test; 0 if the row was found by its width alone
    has_numbers: bool  # whether any row under it does
    title: str  # the text above it

    @property
    def n_filled(self) -> int:
        return sum(1 for name in self.names if name)


def find_header(rows: Sequence[Row], is_header: HeaderTest | None) -> Header:
    """The row that `is_header` likes best, or else the first that spans most of the table, with its further rows."""
    if not rows:
        return Header(row=0, first_data_row=0, names=[], score=0, has_numbers=False, title="")
    width = max(map(len, rows))
    padded = [[" ".join(cell.split()) for cell in row] + [""] * (width - len(row)) for row in rows]
    scores = [int(is_header(row)) if is_header and _n_filled(row) > 1 else 0 for row in padded]
    main = _main_row(padded, scores)

    names = padded[main]
    end = main + 1
    if end < len(padded) and _is_subheader(padded[end], names, padded[end + 1 :]):
        names = _with_subheader(names, padded[end])
        end += 1
    elif main > 0:
        names = _with_groups(names, padded[main - 1], padded[end:])
    if end < len(padded) and _is_unit_row(padded[end], padded[end + 1 :]):
        names = [_with_unit(name, unit) for name, unit in zip(names, padded[end], strict=True)]
        end += 1
    n_columns = max(len(row) for row in rows[main:end])
    title = " ".join(cell for row in padded[:main] for cell in row if cell and cell not in " ".join(names))
    return Header(main, end, names[:n_columns], scores[main], any(map(_has_number, padded[end:])), title)


def _n_filled(row: Row) -> int:
    return sum(1 for cell in row if cell)


def _has_number(row: Row) -> bool:
    return any(re.fullmatch(NUMBER_CELL, cell) for cell in row)


def _first_filled(row: Row) -> int:
    return next((column for column, cell in enumerate(row) if cell), len(row))


def _holds_numbers(rows: Sequence[Row], column: int) -> bool:
    cells = [row[column] for row in rows if row[column] not in MISSING]
    return sum(1 for cell in cells if re.fullmatch(NUMBER_CELL, cell)) > len(cells) / 2


def _main_row(rows: Sequence[Row], scores: list[int]) -> int:
    """A title, a note or a row of data may have a header's words too. Those that look less like one drop out."""
    scored = [number for number, score in enumerate(scores) if score]
    candidates = [number for number in scored if not _has_number(rows[number])]
    if not candidates:
        wide = _first_wide(rows)
        return scored[0] if scored and _has_number(rows[wide]) else wide
    best_score = max(scores[number] for number in candidates)
    candidates = [number for number in candidates if scores[number] == best_score]
    for number in candidates[:-1]:
        following = next(later for later in range(number + 1, len(rows)) if any(rows[later]))
        is_followed_by_rival = following in candidates and rows[following][_first_filled(rows[number])] != ""
        is_wide = _n_filled(rows[number]) >= _MIN_HEADER_SHARE * max(_n_filled(rows[other]) for other in candidates)
        if is_wide and not is_followed_by_rival:
            return number
    return candidates[-1]


def _first_wide(rows: Sequence[Row]) -> int:
    """A title with a comma in it is as wide as a narrow table, but a blank row and another row of words follow it."""
    least_filled = _MIN_HEADER_SHARE * max(map(_n_filled, rows))
    wide = [number for number, row in enumerate(rows) if _n_filled(row) >= least_filled]
    if len(wide) > 2:
        first, second, third = wide[:3]
        is_set_apart = any(not any(row) for row in rows[first:second])
        if is_set_apart and _has_number(rows[third]) and not _has_number(rows[second]):
            return second
    main = wide[0]
    if main > 0 and _is_subheader(rows[main], rows[main - 1], rows[main + 1 :]) and not rows[main][0]:
        return main - 1
    return main


def _is_subheader(row: Row, above: Row, below: Sequence[Row]) -> bool:
    """Whether a row has words over columns of numbers, and fits into the header above it as no row of data does."""
    if _has_number(row) or not any(above) or _is_unit_row(row, below):
        return False
    labels = [column for column, cell in enumerate(row) if cell not in MISSING and _holds_numbers(below, column)]
    fills_a_gap = any(not above[column] and column > _first_filled(above) for column in labels)
    has_no_name = not row[_first_filled(above)]
    if fills_a_gap or (has_no_name and any(mentions_mass(row[column]) for column in labels)):
        return True
    # Long headers are also broken over two rows, as 'Dry' over 'weight'. A row of data has no such words.
    is_continued = any(is_unit(row[column]) or key(row[column]) in ("mass", "weight") for column in labels)
    return is_continued and len({row[column] for column in labels}) > 1


def _with_subheader(header: Row, subheader: Row) -> list[str]:
    """A header's cell stretches over the blanks to its right, as a merged cell does."""
    names = []
    group = ""
    for upper, lower in zip(header, subheader, strict=True):
        if upper or not lower:
            group = upper if lower else ""
        names.append(f"{upper or group} {lower}".strip())
    return names


def _with_groups(header: Row, above: Row, below: Sequence[Row]) -> list[str]:
    """Put a label from the row above, such as 'Mass (mg)', before the headers of the numbers that it stands over.

    A cell in the first column is a title. Other labels count where they speak of mass, or tell twin headers apart.
    """
    if _has_number(above):
        return list(header)
    names = []
    group = ""
    for column, name in enumerate(header):
        if above[column] and column > _first_filled(header):
            group = above[column]
        if not name or not _holds_numbers(below, column):
            group = ""
        is_needed = mentions_mass(group) or header.count(name) > 1
        names.append(f"{group} {name}".strip() if is_needed else name)
    return names


def _is_unit_row(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row has units, or words in brackets, over the columns of numbers, and nothing like a name."""
    filled = [column for column, cell in enumerate(row) if cell not in MISSING]
    has_unit_over_numbers = any(is_unit(row[column]) and _holds_numbers(below, column) for column in filled)
    first_cell = row[0].lstrip("#")
    is_unnamed = first_cell in MISSING or is_unit(first_cell) or first_cell.startswith(("(", "["))
    return has_unit_over_numbers and is_unnamed and not _has_number(row)


def _with_unit(name: str, cell: str) -> str:
    unit = cell.strip("()[] ")
    is_a_measure = is_unit(cell) and key(unit) not in ("unit", "units", "text", "id") and unit != "-"
    if not name or not is_a_measure or as_words(unit) in re.findall(r"[\w%]+", as_words(name)):
        return name
    return f"{name} ({unit})"
