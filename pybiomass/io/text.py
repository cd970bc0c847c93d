"""Names and headers, as text that can be compared."""

from __future__ import annotations

import re
from collections.abc import Callable

import pandas as pd

from pybiomass.errors import listed, warn


def key(header: object) -> str:
    """A header without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", str(header).casefold())


def as_text(column: pd.Series) -> pd.Series:
    """Names as text, whatever type they came in: 7 and 7.0 are both '7', and a blank is missing."""
    if isinstance(column.dtype, pd.StringDtype):
        text = column.astype("str")
    else:
        codes, distinct = pd.factorize(column)
        names = [str(int(name)) if isinstance(name, float) and name.is_integer() else str(name) for name in distinct]
        text = pd.Series(pd.array(names, dtype="str").take(codes, allow_fill=True), column.index, name=column.name)
    return blanked(text)


def blanked(text: pd.Series) -> pd.Series:
    return text.mask(blank) if (blank := text == "").any() else text


def by_distinct(text: pd.Series, change: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """`change(text)`, worked out once for each distinct value."""
    codes, distinct = pd.factorize(text)
    changed = change(before := pd.Series(distinct))
    return text if changed.equals(before) else pd.Series(changed.array.take(codes, allow_fill=True), text.index)


def one_spelling(names: pd.Series) -> pd.Series:
    """Taxa that differ only in case, spaces, Unicode form or a final full stop, spelled in their commonest way."""
    spellings = names.value_counts().index.to_series()
    loose = spellings.str.normalize("NFKC").str.casefold().str.replace(r"\s|\.\s*$", "", regex=True)
    if loose.is_unique:
        return names
    usual = spellings.groupby(loose).transform("first")
    warn(f"The taxa {listed(usual.index[usual != spellings])} are taken to be {listed(usual[usual != spellings])}.")
    return names.map(usual).astype("str")
