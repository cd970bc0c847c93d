"""The sample sheet: how much of each sample was imaged, and how much ground it covers.

To add a column of numbers to the sheet, add an entry to `NUMBER_COLUMNS`. A column that needs no other spellings and
no check, such as `site`, needs no code: it is carried along under its own header.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.io.files import PathLike
from pybiomass.io.sheets import Sheet, read_sheet
from pybiomass.io.text import has_any_header, key


@dataclass(frozen=True)
class NumberColumn:
    """An optional column of numbers in the sample sheet."""

    name: str  # in the table that is returned
    headers: tuple[str, ...]  # its spellings in the sheet; case and punctuation are ignored
    is_valid: Callable[[pd.Series], pd.Series]
    requirement: str  # completes "the samples 'S1' ...", for those that are not valid
    lookalikes: tuple[str, ...]  # parts of other headers that may mean this column, in some other unit
    advice: str  # completes "Name that column ...", for such a header
    default: float | None = None  # for a sheet that lacks the column; with None, the table lacks it too


SAMPLE_HEADERS = ("sample", "sample id", "sample name")
NUMBER_COLUMNS = (
    NumberColumn(
        name="fraction",
        headers=("fraction", "subsample fraction", "subsampled fraction", "fraction sorted", "subsample"),
        is_valid=lambda fraction: (fraction > 0) & (fraction <= 1),
        requirement="need a fraction above 0 and at most 1",
        lookalikes=("frac", "subsampl", "split"),
        advice="'fraction' (0 to 1)",
        default=1.0,
    ),
    NumberColumn(
        name="area_m2",
        headers=(
            "area_m2",
            "area m²",
            "sampled area m2",
            "sampled area m²",
            "area sampled m2",
            "area sampled m²",
            "sample area m2",
        ),
        is_valid=lambda area: area > 0,
        requirement="need an area above 0",
        lookalikes=("area",),
        advice="'area_m2'",
    ),
)


def read_samples(source: PathLike | pd.DataFrame) -> pd.DataFrame:
    """A row for each sample, with `sample`, `fraction`, `area_m2` if the sheet has it, and its other columns."""
    sheet = read_sheet(source, _is_header, what="The sample sheet")
    sample_header = sheet.require(*SAMPLE_HEADERS)
    headers = {column: sheet.find(*column.headers) for column in NUMBER_COLUMNS}
    other_headers = [header for header in sheet.cells.columns if header not in (sample_header, *headers.values())]

    table = pd.DataFrame({"sample": sheet.text(sample_header).str.strip()})
    for column, header in headers.items():
        if header is None:
            _check_no_lookalike(sheet, column, other_headers)
    for column, header in headers.items():
        if header is not None:
            table[column.name] = sheet.numbers(header)
        elif column.default is not None:
            table[column.name] = column.default
    _check_values(table, sheet.name)
    return table.assign(**{header: sheet.typed(header) for header in other_headers})


def _is_header(cells: Sequence[str]) -> bool:
    return has_any_header(cells, SAMPLE_HEADERS)


def _check_no_lookalike(sheet: Sheet, column: NumberColumn, other_headers: list[str]) -> None:
    """Refuse numbers that seem meant as `column`, such as 'area (cm2)'. Passed over, they leave the densities wrong."""
    for header in other_headers:
        looks_alike = any(part in key(header) for part in column.lookalikes)
        if looks_alike and sheet.parse_numbers(sheet.cells[header]).notna().any():
            raise InputError(f"{sheet.name}: the unit of '{header}' is not clear. Name that column {column.advice}.")


def _check_values(table: pd.DataFrame, sheet_name: str) -> None:
    names = table["sample"]
    faults = {"are listed twice, or have no name": names.duplicated() | names.isna()}
    for column in NUMBER_COLUMNS:
        if column.name in table:
            faults[column.requirement] = ~column.is_valid(table[column.name])
    for fault, has_fault in faults.items():
        if has_fault.any():
            raise InputError(f"{sheet_name}: the samples {listed(names[has_fault].fillna('(no name)'))} {fault}.")
