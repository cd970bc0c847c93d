"""Names as people type them, matched to the names that are known."""

from __future__ import annotations

import pandas as pd

_PADDED_NUMBER = r"^0*(\d+?)([.,]0+)?$"  # 007, 7 and 7.0 are one name, since spreadsheets turn one into another


def match_names(names: pd.Series, known: pd.Series) -> pd.Series:
    """Each of `names` as `known` spells it, or missing.

    Case, stray spaces and the zeros that Excel strips from 007 are forgiven, where that leaves one candidate.
    """
    known = known.dropna().drop_duplicates()
    by_normalized = pd.Series(known.array, index=_normalized(known))
    unambiguous = by_normalized[~by_normalized.index.duplicated(keep=False)]
    loose_matches = _normalized(names).map(unambiguous).astype("str")
    return names.where(names.isin(known), loose_matches)


def _normalized(names: pd.Series) -> pd.Series:
    folded = names.str.strip().str.normalize("NFC").str.casefold()
    return folded.str.replace(_PADDED_NUMBER, r"\1", regex=True)
