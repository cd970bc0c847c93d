"""Names and headers, as text that can be compared."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

import pandas as pd

from pybiomass.errors import listed, warn

# What people and programs write for a missing value.
MISSING = frozenset({"", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "NULL", "null", "-", "–", "—"})
# A cell that a person would call a number, such as 1,5 or <0.005 mg or 25% or 1/4.
NUMBER_CELL = r"[<≤]?=? ?[+\-−]?[.,]?\d[\d.,/ ]*([eE][+-]?\d+)? ?(%|[mµμu]?g|c?m[2²])?"


def key(header: object) -> str:
    """A header without its case, spaces and punctuation: 'Sample ID' and 'sample_id' are both 'sampleid'."""
    return re.sub(r"[\W_]", "", str(header).casefold())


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
    blank = text == ""
    if not blank.any():  # the usual case, which needs no copy
        return text
    return text.mask(blank)


def missing_text(index: pd.Index) -> pd.Series:
    """A column of text in which every value is missing."""
    return pd.Series(index=index, dtype="str")


def map_distinct(text: pd.Series, change: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """`change(text)`, worked out once for each distinct value. A device's table repeats a few names very often."""
    codes, distinct = pd.factorize(text)
    before = pd.Series(distinct)
    after = change(before)
    if after.equals(before):
        return text
    return pd.Series(after.array.take(codes, allow_fill=True), index=text.index)


def one_spelling(taxa: pd.Series) -> pd.Series:
    """Taxa that differ only in case, spaces, Unicode form or a final full stop, spelled in their commonest way."""
    return _respelled(taxa, ignored=r"\s|\.\s*$", what="taxa")


def one_case(names: pd.Series, what: str) -> pd.Series:
    """Names that differ only in case, outer spaces or Unicode form, spelled in their commonest way."""
    return _respelled(names, ignored=r"^\s+|\s+$", what=what)


def _respelled(names: pd.Series, ignored: str, what: str) -> pd.Series:
    spellings = names.value_counts().index.to_series()  # the commonest first
    normalized = spellings.str.normalize("NFKC").str.casefold().str.replace(ignored, "", regex=True)
    if normalized.is_unique:
        return names
    commonest = spellings.groupby(normalized).transform("first")
    respelled = commonest[commonest != spellings]
    warn(f"The {what} {listed(respelled.index)} are taken to be {listed(respelled)}.")
    return names.map(commonest).astype("str")
