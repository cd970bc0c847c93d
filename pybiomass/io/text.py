"""Names and headers, as text that can be compared."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

import pandas as pd

from pybiomass.errors import listed, warn
from pybiomass.io.stretches import for_each_row, starts_stretch
from pybiomass.io.text_bytes import may_have_blanks, same_text

# What people and programs write for a missing value.
MISSING = frozenset({"", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "NULL", "null", "-", "–", "—"})
# A cell that a person would call a number, such as 1,5 or <0.005 mg or 25% or 1/4.
NUMBER_CELL = r"[<≤]?=? ?[+\-−]?[.,]?\d[\d.,/ ]*([eE][+-]?\d+)? ?(%|[mµμu]?g|c?m[2²])?"
_SPACES_OR_FULL_STOP = r"\s|\.\s*$"
_OUTER_SPACES = r"^\s+|\s+$"


def key(header: object) -> str:
    """A header without its case, spaces and punctuation: 'Sample ID' and 'sample_id' are both 'sampleid'."""
    return _key_of(str(header))


@lru_cache(maxsize=4096)
def _key_of(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())


def has_any_header(cells: Iterable[str], headers: Iterable[str]) -> bool:
    """Whether any of `cells` is one of `headers`, whatever its case and punctuation."""
    return not set(map(key, cells)).isdisjoint(map(key, headers))


def as_text(column: pd.Series) -> pd.Series:
    """Names as text, whatever type they came in: 7 and 7.0 are both '7', and a blank is missing."""
    if isinstance(column.dtype, pd.StringDtype):
        return blank_as_missing(column.astype("str"))
    codes, distinct = pd.factorize(column)
    names = pd.array([_name_as_text(name) for name in distinct], dtype="str")
    text = pd.Series(names.take(codes, allow_fill=True), index=column.index, name=column.name)
    return blank_as_missing(text)


def _name_as_text(name: object) -> str:
    if isinstance(name, float) and name.is_integer():
        return str(int(name))
    return str(name)


def blank_as_missing(text: pd.Series) -> pd.Series:
    if not may_have_blanks(text):  # the usual case, which needs no copy
        return text
    return text.mask(text == "")


def missing_text(index: pd.Index) -> pd.Series:
    """A column of text in which every value is missing."""
    return same_text(None, index)


def map_distinct(text: pd.Series, change: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """`change(text)`, worked out once for each distinct value. A device's table repeats a few names very often."""
    is_start = starts_stretch(text)
    codes, distinct = pd.factorize(text.array[is_start])
    before = pd.Series(distinct)
    after = change(before)
    if after is before or after.equals(before):
        return text
    if isinstance(after.dtype, pd.StringDtype) and after.isna().all():
        return missing_text(text.index)
    return pd.Series(after.array.take(for_each_row(codes, is_start), allow_fill=True), index=text.index, copy=False)


def one_spelling(taxa: pd.Series) -> pd.Series:
    """Taxa that differ only in case, spaces, Unicode form or a final full stop, spelled in their commonest way."""
    return _respelled(taxa, other_spellings(taxa), "taxa")


def one_case(names: pd.Series, what: str) -> pd.Series:
    """Names that differ only in case, outer spaces or Unicode form, spelled in their commonest way."""
    return _respelled(names, other_spellings(names, ignored=_OUTER_SPACES), what)


def other_spellings(names: pd.Series, ignored: str = _SPACES_OR_FULL_STOP) -> pd.Series:
    """The commonest spelling of each name that has several, indexed by the others."""
    spellings = names.value_counts().index.to_series()  # the commonest first
    normalized = _normalized(spellings, ignored)
    if normalized.is_unique:
        return spellings.iloc[:0]
    commonest = spellings.groupby(normalized).transform("first")
    return commonest[commonest != spellings]


def spelled_as_in(names: pd.Series, known: pd.Series) -> pd.Series:
    """`names`, with each that differs from a `known` one only as `one_spelling` forgives spelled as that one."""
    spellings = pd.Series(known.dropna().unique(), dtype="str")
    spelling_of = spellings.groupby(_normalized(spellings, _SPACES_OR_FULL_STOP)).first()
    respelled = _normalized(names, _SPACES_OR_FULL_STOP).map(spelling_of).astype("str")
    return respelled.mask(respelled.isna() | names.isin(spellings), names)


def _normalized(names: pd.Series, ignored: str) -> pd.Series:
    return names.str.normalize("NFKC").str.casefold().str.replace(ignored, "", regex=True)


def _respelled(names: pd.Series, commonest: pd.Series, what: str) -> pd.Series:
    if commonest.empty:
        return names
    warn(f"The {what} {listed(commonest.index)} are taken to be {listed(commonest)}.")
    return names.map(commonest).fillna(names).astype("str")


def with_names(table: pd.DataFrame, names: Iterable[str | None]) -> pd.DataFrame:
    """`table`, with a copy under each of `names` that it lacks of the one column that has it in another letter case."""
    headers: dict[str, list[str]] = {}
    for header in table.columns:
        headers.setdefault(str(header).strip().casefold(), []).append(header)
    copies = {}
    for name in names:
        if isinstance(name, str) and name not in table and len(headers.get(name.casefold(), [])) == 1:
            copies[name] = table[headers[name.casefold()][0]]
    return table.assign(**copies) if copies else table
