"""The names of the animals in such a table, which need not have any."""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import InputError, inform, listed
from pybiomass.io.samples.names import occasions_of, told_apart
from pybiomass.io.sheets import Sheet
from pybiomass.io.text import as_text, has_any_header
from pybiomass.io.weights.headers import NAME_HEADERS, SPECIMEN_HEADERS


def find_names(sheet: Sheet) -> str | None:
    """Under 'name' or 'animal', values that recur are taxa or the like."""
    header = sheet.find("specimen")
    if header is not None:
        return header
    for spellings in (SPECIMEN_HEADERS, NAME_HEADERS):
        headed = [header for header in sheet.cells.columns if has_any_header([header], spellings)]
        distinct = [header for header in headed if sheet.written(header).dropna().is_unique]
        if distinct:
            return sheet.only(distinct, "animals' names")
    return None


def animal_names(sheet: Sheet, header: str | None, animals: pd.DataFrame) -> pd.Series:
    """A row with no name is 'row 7'. A name that starts afresh in each sample is 'S1/7'."""
    numbers = "row " + pd.Series(range(1, len(animals) + 1), animals.index).astype("str")
    if header is None:
        inform(f"{sheet.name} names no animals, so they are called 'row 1' and so on, from under its header.")
        return numbers
    names = as_text(sheet.text(header).str.strip()).fillna(numbers)
    is_repeated = pd.concat([animals["export"], names], axis=1).duplicated(keep=False)
    if is_repeated.any() and "sample" in animals:
        samples = told_apart(as_text(animals["sample"]), occasions_of(animals.drop(columns="export")))
        names = names.mask(is_repeated & samples.notna(), samples + "/" + names)
        inform(f"{sheet.name}: names that several samples use are written such as {listed(names[is_repeated], 2)}.")
    is_repeated = pd.concat([animals["export"], names], axis=1).duplicated()
    if is_repeated.any():
        raise InputError(
            f"{sheet.name}: {listed(names[is_repeated].unique())} each have several rows. Give each animal one row and "
            f"its own name; or, if '{header}' does not name the animals, rename it."
        )
    return names
