"""The text in figures: users' names, axis titles and tick labels."""

from __future__ import annotations

import re
from collections.abc import Iterable

import pandas as pd

from pybiomass.io.text import as_text

_LONGEST_NAME = 40  # characters
_LONGEST_TITLE = 60
_LONGEST_WHOLE_NAME = 500

# A unit at the end of a column's name, and how it is printed.
_UNITS = {
    "px_s": "px/s",
    "mm_s": "mm/s",
    "mg_m2": "mg/m²",
    "mm2": "mm²",
    "px": "px",
    "mm": "mm",
    "mg": "mg",
    "ug": "µg",
    "g": "g",
}
_NAME_WITH_UNIT = re.compile(rf"(?P<quantity>.+?)_(?P<unit>{'|'.join(_UNITS)})")


def literal(text: object, longest: int = _LONGEST_NAME) -> str:
    """Users' text, shortened, and safe from matplotlib's reading of $…$ as mathematics."""
    shown = str(text)
    if len(shown) > longest:
        shown = shown[: longest - 1] + "…"
    return shown.replace("$", r"\$")


def from_literal(label: str) -> str:
    """A label as it is to be read, for a library that draws every character as it stands."""
    return label.replace(r"\$", "$")


def as_labels(column: pd.Series) -> pd.Series:
    """A column of users' names as labels. If shortening would make two names alike, all are kept whole."""
    names = _as_names(column).fillna("(unknown)")
    labels = {name: literal(name) for name in names.unique()}
    if len(set(labels.values())) < len(labels):
        labels = {name: literal(name, _LONGEST_WHOLE_NAME) for name in labels}
    return names.map(labels)


def _as_names(column: pd.Series) -> pd.Series:
    """Times that are all at midnight are dates."""
    names = as_text(column)
    if pd.api.types.is_datetime64_any_dtype(column) and column.dt.normalize().equals(column):
        return names.str[: len("2024-05-01")]
    return names


def top_down(labels: pd.Series) -> pd.Categorical:
    """`labels` for a vertical axis, on which they then stand in order of first appearance from the top."""
    return pd.Categorical(labels, labels.unique()[::-1])


def axis_title(column: str) -> str:
    """'speed_px_s' as 'speed (px/s)'."""
    match = _NAME_WITH_UNIT.fullmatch(column)
    if match is None:
        return literal(column, _LONGEST_TITLE)
    quantity = match["quantity"].replace("_", " ")
    return literal(f"{quantity} ({_UNITS[match['unit']]})", _LONGEST_TITLE)


def plain_numbers(breaks: Iterable[float]) -> list[str]:
    return [f"{value:,.10g}" for value in breaks]


def percentages(breaks: Iterable[float]) -> list[str]:
    return [f"{100 * value:.4g}%" for value in breaks]
