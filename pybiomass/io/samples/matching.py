"""The samples and parts that animals name, found in a sample sheet. Each function gives row numbers, or -1."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.io.matching import match_names
from pybiomass.io.samples.names import GIVEN_NAME, comparable, longer_names, names_by_place, occasion_headers
from pybiomass.io.samples.parts import PART, is_part_header
from pybiomass.io.text import as_text, key


def match_samples(animals: pd.DataFrame, samples: pd.DataFrame) -> np.ndarray:
    """Each animal's row of `samples`, which has one for each sample.

    A name that is not there as it stands may be there with its site, date or export, or as a station and a date.
    """
    known = as_text(samples["sample"])
    rows = pd.Index(known).get_indexer(pd.Index(match_names(as_text(animals["sample"]), known)))
    if (rows >= 0).all():
        return rows

    aliases = pd.concat([known, *longer_names(samples), *names_by_place(samples)])
    aliases = pd.DataFrame({"name": comparable(aliases).array, "row": np.resize(np.arange(len(known)), len(aliases))})
    row_of = aliases.dropna().drop_duplicates().drop_duplicates("name", keep=False).set_index("name")["row"]
    described = animals.filter(["sample", GIVEN_NAME, *occasion_headers(animals).values()])
    by_alias = np.full(len(rows), -1)
    for names in (as_text(animals["sample"]), *longer_names(described)):
        by_alias = np.where(by_alias >= 0, by_alias, comparable(names).map(row_of).fillna(-1).to_numpy(int))
    return np.where(rows >= 0, rows, _unless_merged(animals, np.where(rows >= 0, -1, by_alias)))


def _unless_merged(animals: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    """Two samples that were told apart, as may/S1 and june/S1 are, do not share a row for having one site."""
    names = comparable(as_text(animals["sample"]))
    if "flag_sample_corrected" in animals:  # such an animal may have been given its sample's shorter name
        names = names.mask(animals["flag_sample_corrected"].eq(True))
    return np.where(names.groupby(rows).transform("nunique") > 1, -1, rows)


def part_headers(animals: pd.DataFrame, sheet: pd.DataFrame) -> list[str]:
    """The animals' columns that may name their parts: `part`; or else those so headed, or with the sheet's names."""
    headers = [str(header) for header in animals.columns[~animals.columns.duplicated(keep=False)]]
    named = [header for header in headers if key(header) == PART]
    if named:
        return named
    parts = as_text(sheet[PART])
    copies = [key(header) for header, column in sheet.items() if as_text(column).equals(parts)]
    words = parts[parts.str.contains(r"[^\d.,]")]
    return [
        header
        for header in headers
        if is_part_header(header) or key(header) in copies or _holds_only(animals[header], words)
    ]


def _holds_only(column: pd.Series, names: pd.Series) -> bool:
    if pd.api.types.is_numeric_dtype(column):
        return False
    values = as_text(column.drop_duplicates()).dropna()
    return len(values) > 0 and not match_names(values, names).hasnans


def match_parts(samples: pd.Series, parts: pd.Series, sheet: pd.DataFrame) -> np.ndarray:
    """Each animal's row of the sheet, from its sample as the sheet names it, and its part.

    A sample with one row takes all of its animals, unless that row and an animal name different parts.
    """
    sheet_samples = as_text(sheet["sample"])
    sheet_parts = comparable(as_text(sheet[PART]))
    samples = as_text(samples)
    parts = comparable(as_text(parts).str.strip())
    parts = match_names(parts, sheet_parts).fillna(parts)
    known = pd.MultiIndex.from_arrays([sheet_samples, sheet_parts.fillna("")])
    rows = known.get_indexer(pd.MultiIndex.from_arrays([samples.array, parts.fillna("").array]))

    only_rows = pd.Series(np.arange(len(sheet)), sheet_samples.array)[~sheet_samples.duplicated(keep=False).to_numpy()]
    only_row = samples.map(only_rows).fillna(-1).to_numpy(int)
    is_unnamed = parts.isna().to_numpy() | sheet_parts.isna().to_numpy()[only_row]
    return np.where((only_row >= 0) & is_unnamed, only_row, rows)
