"""Samples that were sorted in several parts, such as a coarse and a fine sieve, each with its own fraction.

The sample sheet then has a row for each part, and its column `part` names them.
"""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.io.headers.units import has_only_words, has_word
from pybiomass.io.sheets import Sheet

PART = "part"

_PART_WORDS = r"parts?|fractions?|fraktion|sieves?|sieb|mesh"
_FURTHER_WORDS = r"size|class|sample|sorting|of|the|name|type|id|mm|µm|um"
# Under these, the rows could also be replicates, or two scoops of one sample. So the names must be those of parts.
_VAGUE_WORDS = r"sub|subsample|split|portion|component|pick|kind|category|group|method"
_SIEVE_WORDS = r"sieves?|sieb|mesh|size"  # under which numbers are names too
_PART_NAME = r"(?i)\b(?:coarse|fine|large|small|big|rare|rest|remainder|picked)\b"
_SHARE = r"(?i)[\d.,/ %¼½⅛]+|\d+ of \d+|whole|all|full|(?:an? |one )?(?:half|third|quarter|eighth)"


def is_part_header(header: object) -> bool:
    is_meant = has_word(header, _PART_WORDS) or (has_word(header, "size") and has_word(header, "class"))
    return is_meant and has_only_words(header, f"{_PART_WORDS}|{_FURTHER_WORDS}")


def find_part_column(sheet: Sheet, samples: pd.Series, headers: list[str]) -> str | None:
    """The one of `headers` that tells the rows of each of the `samples` apart; None if no sample has several."""
    names = samples.str.casefold()
    is_repeated = names.duplicated(keep=False) & names.notna()
    if not is_repeated.any():
        return None

    def tells_apart(header: str) -> bool:
        return not pd.concat([names, sheet.written(header).str.casefold()], axis=1)[is_repeated].duplicated().any()

    distinct = list(filter(tells_apart, headers))
    headed = [header for header in distinct if is_part_header(header) and not _holds_shares(sheet, header)]
    candidates = headed or [header for header in distinct if _holds_names_of_parts(sheet, header)]
    if PART in candidates:
        return PART
    if len(candidates) > 1:
        raise InputError(
            f"{sheet.name}: any of {listed(candidates)} could name the parts of a sample. "
            f"Give the one to use the name '{PART}'."
        )
    return candidates[0] if candidates else None


def _holds_shares(sheet: Sheet, header: str) -> bool:
    if has_word(header, _SIEVE_WORDS) or (header == PART and "fraction" in sheet.cells):
        return False
    cells = sheet.written(header).dropna()
    are_numbered = header == PART and cells.str.fullmatch(r"\d+").all()
    return bool(cells.str.fullmatch(_SHARE).all()) and not are_numbered


def _holds_names_of_parts(sheet: Sheet, header: str) -> bool:
    """As 'coarse' and 'fine' are, under a header such as 'type'. A coarse substrate is not."""
    is_plain = has_only_words(header, f"{_PART_WORDS}|{_FURTHER_WORDS}|{_VAGUE_WORDS}")
    return is_plain and bool(sheet.written(header).dropna().str.contains(_PART_NAME).any())


def with_samples_values(table: pd.DataFrame, sheet_name: str) -> pd.DataFrame:
    """`table`, with what is written on only one of a sample's rows, such as its area, on the others too."""
    samples = table.groupby("sample", sort=False, dropna=False)
    n_values = samples.nunique()
    if "area_m2" in table and (n_values["area_m2"] > 1).any():
        raise InputError(
            f"{sheet_name}: the parts of {listed(n_values.index[n_values['area_m2'] > 1])} have different areas. "
            "Give each the area of the whole sample, which counts once."
        )
    shared = n_values.columns[n_values.max() <= 1].difference([PART, "fraction"])
    return table.assign(**{name: samples[name].transform("first") for name in shared})


def whole_samples(sheet: pd.DataFrame) -> pd.DataFrame:
    """A row for each sample of a sheet that has been read, with the columns that do not differ between its parts."""
    if sheet["sample"].is_unique:
        return sheet.reset_index(drop=True)
    n_values = sheet.groupby("sample", observed=True).nunique(dropna=False).max()
    return sheet.drop(columns=n_values.index[n_values > 1]).drop_duplicates("sample").reset_index(drop=True)
