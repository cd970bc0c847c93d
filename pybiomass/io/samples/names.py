"""A name of its own for each sample, where one name is used at several sites, on several dates or in several exports.

Such a sample is called "Up_S1", "S1_2024-05-14" or "may/S1", in the sample sheet and among the animals alike. The name
that it was given is kept in `sample_given`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import combinations

import pandas as pd

from pybiomass.io.text import as_text, key, map_distinct

GIVEN_NAME = "sample_given"

# What tells samples of one name apart, in the order in which it is tried, and the headers that it may have.
_OCCASION_HEADERS = {
    "site": ("site", "site id", "site name", "site code", "sampling site", "study site", "station", "sample station"),
    "date": ("collection date", "sampling date", "sample date", "date sampled", "date collected", "date"),
    "export": ("export",),
}
_DEVICE_DATE = "collection_date"  # whose day comes first
_DAY_FIRST = r"(?<!\d)(\d\d?)[/.-](\d\d?)[/.-](\d{4})(?!\d)"
_MIDNIGHT = r"[ T]00:00(:00)?$"
_SEPARATORS = r"[\s_/\\-]+"


def occasion_headers(table: pd.DataFrame) -> dict[str, str]:
    """The table's header for each of "site", "date" and "export" that it gives."""
    found = {}
    for kind, spellings in _OCCASION_HEADERS.items():
        headers = [header for spelling in spellings for header in table.columns if key(header) == key(spelling)]
        filled = [header for header in headers if table[[header]].notna().any(axis=None)]
        if filled and list(table.columns).count(filled[0]) == 1:
            found[kind] = filled[0]
    return found


def occasions_of(table: pd.DataFrame) -> pd.DataFrame:
    """Each row's `site`, `date` and `export` as text, where the table gives them."""
    columns = {kind: as_label(table[header]) for kind, header in occasion_headers(table).items()}
    return pd.DataFrame(columns, table.index)


def as_label(column: pd.Series) -> pd.Series:
    """A column as a part of a name. The device's dates are written as 2024-05-14, and others as they were typed."""
    text = map_distinct(as_text(column), lambda names: names.str.strip().str.replace(_MIDNIGHT, "", regex=True))
    return map_distinct(text, _with_iso_dates) if column.name == _DEVICE_DATE else text


def _with_iso_dates(names: pd.Series) -> pd.Series:
    def reordered(match: re.Match[str]) -> str:
        day, month, year = match.groups()
        return f"{year}-{month:0>2}-{day:0>2}"

    return names.str.replace(_DAY_FIRST, reordered, regex=True)


def comparable(names: pd.Series) -> pd.Series:
    """Names in which 'Up 14/05/2024' and 'up_2024-05-14' are alike."""

    def plain(distinct: pd.Series) -> pd.Series:
        return _with_iso_dates(distinct).str.casefold().str.replace(_SEPARATORS, "_", regex=True)

    return map_distinct(names, plain)


def qualified(names: pd.Series, kind: str, values: pd.Series) -> pd.Series:
    if kind == "export":
        return values + "/" + names
    return values + "_" + names if kind == "site" else names + "_" + values


def recurring(names: pd.Series, values: pd.Series) -> pd.Series:
    """Whether each of `names` is found beside several different `values`."""
    return comparable(values).groupby(names.str.casefold()).transform("nunique") > 1


def told_apart(names: pd.Series, occasions: pd.DataFrame) -> pd.Series:
    """The `names`, with what tells them apart added to those that are used on several `occasions`."""
    for kind in occasions.columns:
        is_renamed = recurring(names, occasions[kind]) & occasions[kind].notna()
        names = names.mask(is_renamed, qualified(names, kind, occasions[kind]))
    return names


def longer_names(table: pd.DataFrame) -> Iterator[pd.Series]:
    """Every name that `told_apart` could give to each row's sample, the longest first."""
    given = as_text(table["sample"])
    if GIVEN_NAME in table:
        before = as_text(table[GIVEN_NAME])
        given = given.mask(_is_within(before, given), before)  # unless the row has since been moved to another sample
    occasions = occasions_of(table)
    for length in range(len(occasions.columns), 0, -1):
        for kinds in combinations(occasions.columns, length):
            names = given
            for kind in kinds:
                names = qualified(names, kind, occasions[kind])
            yield names


def _is_within(names: pd.Series, longer: pd.Series) -> pd.Series:
    pairs = zip(comparable(names), comparable(longer), strict=True)
    return pd.Series([f"_{name}_" in f"_{whole}_" for name, whole in pairs], names.index, dtype=bool) & names.notna()


def names_by_place(sheet: pd.DataFrame) -> Iterator[pd.Series]:
    """What each sample of a sheet is called by its station or site, with its date and without."""
    dates = occasions_of(sheet).get("date")
    for header in sheet.columns:
        if key(header) in map(key, _OCCASION_HEADERS["site"]):
            places = as_label(sheet[header])
            yield places
            if dates is not None:
                yield qualified(places, "date", dates)
