"""Which column holds the animals' masses. There is one rule: use the only candidate, or else refuse and list them.

A candidate is a column of the animals' own masses, or a gross mass less its tare. Wet and ash-free masses are
candidates only where there is no dry one. A column that follows from another by arithmetic is not a second candidate.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.io.headers.masses import (
    Part,
    kind_of_mass,
    mentions_mass,
    names_container,
    names_mass,
    part_weighed,
    says_container_is_included,
)
from pybiomass.io.headers.units import MG_PER_UNIT, as_words, mass_units_in
from pybiomass.io.sheets import Sheet
from pybiomass.io.sheets.sheet import FORMULA, SPREADSHEET_ERROR

_AGREEING_SHARE = 0.8  # of the rows, for one column to follow from others; the rest may be slips of typing
_MEAN = r"\b(mean|average|avg)\b"
_ROUNDING = 0.02  # relative


@dataclass(frozen=True)
class MassColumn:
    header: str
    part: Part
    kind: str | None  # "dry", "ash-free" or "wet"
    unit: str | None  # that the header states
    tare: MassColumn | None = None  # to take off a gross mass

    @classmethod
    def of(cls, header: str, part: Part) -> MassColumn:
        units = mass_units_in(header)
        return cls(header, part, kind_of_mass(header), unit=units.pop() if len(units) == 1 else None)

    @property
    def headers(self) -> list[str]:
        return [self.header] if self.tare is None else [self.header, self.tare.header]


def mass_like_columns(sheet: Sheet) -> list[MassColumn]:
    """Every column that may hold a mass, of whatever. A column of words, such as 'weight checked by', does not."""
    columns = []
    for header in sheet.cells.columns:
        written = sheet.written(header).dropna()
        has_failed = written.str.fullmatch(f"{SPREADSHEET_ERROR}|{FORMULA}").any()
        if names_mass(header):
            may_be_mass = written.empty or has_failed or sheet.has_numbers(header) or bool(mass_units_in(header))
        elif mentions_mass(header):  # under 'Dry Creek', noughts and ones are no masses
            may_be_mass = has_failed or (sheet.has_numbers(header) and not written.isin(["0", "1"]).all())
        else:  # under 'tin', whole numbers are the tins' own
            may_be_mass = names_container(header) and written.str.fullmatch(r"\d+[.,]\d+").any()
        part = part_weighed(header) if may_be_mass else None
        if part is not None:
            columns.append(MassColumn.of(header, part))
    return columns


def named_mass_column(sheet: Sheet, name: str) -> MassColumn:
    """The column that the user named. If it is headed as a gross mass, the tare is taken off."""
    header = _header_named(sheet, name)
    column = MassColumn.of(header, part_weighed(header) or "own")
    tares = [other for other in mass_like_columns(sheet) if other.part == "tare" and other.header != header]
    if column.part == "gross" and len(tares) == 1:
        return replace(column, tare=tares[0])
    if column.part in ("gross", "tare", "ash"):
        warn(f"{sheet.name}: '{header}' is used as the animals' masses, as asked, but is headed as the {column.part}.")
        return replace(column, kind=None)
    return column


def _header_named(sheet: Sheet, name: str) -> str:
    """The header as it is typed; or in another case or punctuation; or without the unit that its second row adds."""
    if name in sheet.cells:
        sheet.check_not_repeated(name)
        return name
    with_unit = [header for header in sheet.cells.columns if re.fullmatch(rf"{re.escape(name)} \(\w+\)", header)]
    return sheet.only(with_unit, name) or sheet.require(name)


def find_mass_column(sheet: Sheet) -> MassColumn:
    columns = mass_like_columns(sheet)
    tares = [column for column in columns if column.part == "tare" and sheet.has_numbers(column.header)]
    candidates = [column for column in columns if column.part in ("own", "net", "gross")]
    if len(tares) == 1:
        candidates = _with_tare(sheet, candidates, tares[0])
    candidates = _of_wanted_kind(_without_spare_gross(_without_empty(sheet, candidates)))
    candidates = _without_derived(sheet, candidates)

    if not candidates:
        others = f" ({listed(column.header for column in columns)} would not be the animals' own)" if columns else ""
        raise InputError(
            f"{sheet.name} has no column of weights among {listed(sheet.cells, 12)}{others}. "
            "Name the one to use (`mass_column`)."
        )
    if len(candidates) > 1:
        for column in candidates:
            sheet.check_not_repeated(column.header)
        may_hold_tare = not tares and any(column.kind is None for column in candidates)
        of_tare = " If one is the empty container, put 'tare' in its header and 'gross' in the other's."
        raise InputError(
            f"{sheet.name} has several columns of weights, {listed(column.header for column in candidates)}. "
            f"Name the one to use (`mass_column`).{of_tare if may_hold_tare else ''}"
        )
    _check_is_own_mass(sheet, candidates[0], tares)
    return candidates[0]


def _with_tare(sheet: Sheet, candidates: list[MassColumn], tare: MassColumn) -> list[MassColumn]:
    """Give the gross masses their tare. One that is another column plus the tare gives way to that column."""
    gross_headers = set()
    settled = []
    for column in candidates:
        for gross in candidates:
            in_unit = column if column.unit else replace(column, unit=gross.unit)
            difference = _masses(sheet, gross, tare) - _masses(sheet, tare, gross)
            if gross is not column and _agree(_masses(sheet, in_unit, gross), difference):
                gross_headers.add(gross.header)
                column = replace(in_unit, part="net", kind=column.kind or gross.kind)
                break
        is_total = column.part == "own" and "total" in as_words(column.header) and _outweighs(sheet, column, tare)
        if column.part == "gross" or is_total:
            column = replace(column, part="gross", tare=tare)
        settled.append(column)
    return [column for column in settled if column.header not in gross_headers]


def _without_empty(sheet: Sheet, candidates: list[MassColumn]) -> list[MassColumn]:
    """An empty column is no candidate, unless it is the dry mass and only another kind is filled in."""
    filled = [column for column in candidates if sheet.written(column.header).notna().any()]
    if any(column.kind in ("dry", None) for column in filled):
        return filled
    dry = [column for column in candidates if column.kind == "dry"]
    if filled and dry:
        raise InputError(
            f"{sheet.name}: the column '{dry[0].header}' is empty. To use another kind of mass, "
            f"{listed(column.header for column in filled)}, name it (`mass_column`)."
        )
    return filled or candidates


def _without_spare_gross(candidates: list[MassColumn]) -> list[MassColumn]:
    """A gross mass is not needed where the sheet gives the animals' own mass of that kind."""
    own_kinds = {column.kind for column in candidates if column.part != "gross"}

    def is_spare(gross: MassColumn) -> bool:
        return gross.kind in own_kinds or None in own_kinds or (gross.kind is None and "dry" in own_kinds)

    return [column for column in candidates if column.part != "gross" or not is_spare(column)]


def _of_wanted_kind(candidates: list[MassColumn]) -> list[MassColumn]:
    """A mass whose kind is not stated may be of any, so it rules out no other."""
    if any(column.kind == "dry" for column in candidates):
        return [column for column in candidates if column.kind in ("dry", None)]
    return candidates


def _without_derived(sheet: Sheet, candidates: list[MassColumn]) -> list[MassColumn]:
    """One mass in two units is one candidate, and so is a mean with the weighings that it is of."""
    if len(candidates) < 2 or any(column.part == "gross" for column in candidates):
        return candidates
    kinds = {column.kind for column in candidates} - {None}
    if len(kinds) > 1:
        return candidates
    masses = pd.DataFrame({column.header: _masses(sheet, column) for column in candidates})
    means = [column for column in candidates if re.search(_MEAN, as_words(column.header))]
    if len(candidates) == 2 and len(means) == 1 and masses[means[0].header].count() <= masses.count().max() / 2:
        return [column for column in candidates if column not in means]  # the groups' means, in a table at the side

    # Of the same mass in several units, the one in the smallest unit has been rounded least.
    for column in sorted(candidates, key=lambda column: MG_PER_UNIT.get(column.unit or "", np.inf)):
        own = masses[column.header]
        others = masses.drop(columns=column.header)
        is_conversion = len({other.unit for other in candidates}) == len(candidates)
        is_mean = len(candidates) > 2 and column in means
        if (is_conversion or is_mean) and own.count() == masses.count().max() and _agree(own, others.mean(axis=1)):
            return [replace(column, kind=next(iter(kinds), None))]
    return candidates


def _check_is_own_mass(sheet: Sheet, column: MassColumn, tares: list[MassColumn]) -> None:
    if column.part == "gross" and column.tare is None:
        cause = f"has several tares, {listed(tare.header for tare in tares)}" if tares else "has no tare"
        raise InputError(
            f"{sheet.name}: '{column.header}' includes the container, and the sheet {cause}. "
            "Add a column of the net masses, or name the one to use (`mass_column`)."
        )
    for note in (sheet.title, *sheet.notes):
        if column.part == "own" and says_container_is_included(note):
            raise InputError(
                f"{sheet.name}: by the note '{note}', '{column.header}' may include the container. "
                "Add a column of the net masses or, if these are they, name it (`mass_column`)."
            )
    for tare in tares:
        if column.part == "own" and _outweighs(sheet, column, tare):
            raise InputError(
                f"{sheet.name}: '{column.header}' is always more than '{tare.header}', so it may include it. If it "
                "does, put 'gross' in its header, and the tare is taken off. If not, name it (`mass_column`)."
            )


def _outweighs(sheet: Sheet, column: MassColumn, tare: MassColumn) -> bool:
    difference = (_masses(sheet, column, tare) - _masses(sheet, tare, column)).dropna()
    return len(difference) > 0 and bool((difference >= 0).mean() >= _AGREEING_SHARE)


def _masses(sheet: Sheet, column: MassColumn, beside: MassColumn | None = None) -> pd.Series:
    """A column in mg, for comparing it with others. With no unit, it is taken to have that of the one `beside` it."""
    unit = column.unit or (beside.unit if beside else None) or "mg"
    return sheet.parse_numbers(sheet.cells[column.header]) * MG_PER_UNIT[unit]


def _agree(first: pd.Series, second: pd.Series) -> bool:
    both = first.notna() & second.notna()
    return bool(both.any() and np.isclose(first[both], second[both], rtol=_ROUNDING).mean() >= _AGREEING_SHARE)
