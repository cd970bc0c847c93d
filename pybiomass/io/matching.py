"""Names as people type them, matched to the names that are known."""

from __future__ import annotations

import pandas as pd

# Spreadsheets turn 007 and 7.0 into 7, and 1.10 into 1.1.
_PADDED_NUMBER = r"^0*(\d+?)([.,]0+)?$"
_PADDED_DECIMAL = r"^(\d+)[.,](\d*[1-9])0*$"
_IMAGE_SUFFIX = r"\.(png|jpe?g|tiff?|bmp)$"
NAMED_BY_ROW = r"(.*/)?row \d+"  # as an animal is in a table that gives it no name


def match_names(names: pd.Series, known: pd.Series) -> pd.Series:
    """Each of `names` as `known` spells it, or missing.

    Case, stray spaces, an image's suffix and the zeros that Excel strips are forgiven, where that leaves one candidate.
    """
    known = known.dropna().drop_duplicates()
    is_exact = is_among(names, known)
    if (is_exact | names.isna()).all():
        return names
    by_normalized = pd.Series(known.array, index=_normalized(known))
    unambiguous = by_normalized[~by_normalized.index.duplicated(keep=False)]
    loose_matches = _normalized(names).map(unambiguous).astype("str")
    return names.where(is_exact, loose_matches)


def is_among(names: pd.Series, known: pd.Series) -> pd.Series:
    """`names.isin(known)`, which is slow for many names."""
    return pd.Series(pd.Index(known.dropna().unique()).get_indexer(pd.Index(names)) >= 0, names.index)


def could_be_several(names: pd.Series, known: pd.Series) -> pd.Series:
    """Which of `names` are several of the `known`, once case and zeros are forgiven."""
    normalized = _normalized(known.dropna().drop_duplicates())
    return is_among(_normalized(names), normalized[normalized.duplicated()])


def _normalized(names: pd.Series) -> pd.Series:
    folded = names.str.strip().str.normalize("NFC").str.casefold().str.replace(_IMAGE_SUFFIX, "", regex=True)
    return folded.str.replace(_PADDED_NUMBER, r"\1", regex=True).str.replace(_PADDED_DECIMAL, r"\1.\2", regex=True)
