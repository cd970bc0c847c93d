"""The sample sheet: how much of each sample was imaged, and how much ground it covers."""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.io.files import PathLike
from pybiomass.io.sheets import read_sheet
from pybiomass.io.text import key

_SAMPLE = ("sample", "sample id", "sample name")
_FRACTION = ("fraction", "subsample fraction", "subsampled fraction", "fraction sorted", "subsample")
_AREA = (
    "area_m2",
    "area m²",
    "sampled area m2",
    "sampled area m²",
    "area sampled m2",
    "area sampled m²",
    "sample area m2",
)


def read_samples(source: PathLike | pd.DataFrame) -> pd.DataFrame:
    """`sample`, `fraction`, `area_m2` if the sheet has it, and the sheet's other columns."""
    sheet = read_sheet(
        source, lambda cells: bool({key(name) for name in _SAMPLE} & set(map(key, cells))), what="The sample sheet"
    )
    name, fraction, area = sheet.require(*_SAMPLE), sheet.find(*_FRACTION), sheet.find(*_AREA)
    others = [column for column in sheet.cells.columns if column not in (name, fraction, area)]
    # A column that was meant as one of the two, and is passed over, would leave the densities wrong.
    for found, words, wanted in (
        (fraction, ("frac", "subsampl", "split"), "'fraction' (0 to 1)"),
        (area, ("area",), "'area_m2'"),
    ):
        near = [
            c
            for c in others
            if any(word in key(c) for word in words) and sheet.parse_numbers(sheet.cells[c]).notna().any()
        ]
        if near and found is None:
            raise InputError(f"{sheet.name}: the unit of '{near[0]}' is not clear. Name that column {wanted}.")
    table = pd.DataFrame(
        {"sample": sheet.text(name).str.strip(), "fraction": sheet.numbers(fraction) if fraction else 1.0}
    )
    faults = {
        "are listed twice, or have no name": table["sample"].duplicated() | table["sample"].isna(),
        "need a fraction above 0 and at most 1": ~((table["fraction"] > 0) & (table["fraction"] <= 1)),
    }
    if area:
        table["area_m2"] = sheet.numbers(area)
        faults["need an area above 0"] = ~(table["area_m2"] > 0)
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(f"{sheet.name}: the samples {listed(table['sample'][rows].fillna('(no name)'))} {fault}.")
    return table.assign(**{column: sheet.typed(column) for column in others})
