"""A table's columns as arrays: numbers, or the codes of a factor."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns
from pybiomass.io.text import as_text

SECONDS_PER_DAY = 86_400
_NUMERIC_OBJECTS = ("floating", "integer", "mixed-integer-float", "decimal", "empty")


class Factor(NamedTuple):
    codes: np.ndarray  # each row's index in `levels`; -1 where it is missing
    levels: list[str]

    def codes_in(self, levels: Sequence[str]) -> np.ndarray:
        """Each row's index in other `levels`; -1 where it is missing or is not among them."""
        place = {level: index for index, level in enumerate(levels)}
        new_codes = [place.get(level, -1) for level in self.levels]
        return np.array([*new_codes, -1])[self.codes]  # a code of -1 picks the last entry


def as_factor(column: pd.Series) -> Factor:
    """A column as a factor of the levels that occur, named and ordered as R would."""
    is_text = isinstance(column.dtype, pd.StringDtype) or column.dtype == object
    codes, distinct = pd.factorize(column, sort=not is_text)
    names = _level_names(distinct)
    levels = list(dict.fromkeys(name for name in names if name))  # a blank is missing
    if is_text:
        levels.sort(key=lambda name: (name.casefold(), name.swapcase()))
    return Factor(Factor(codes, names).codes_in(levels), levels)


def occurring_levels(factor: Factor) -> list[str]:
    return [factor.levels[code] for code in np.flatnonzero(np.bincount(factor.codes + 1)[1:])]


def _level_names(distinct: pd.Index) -> list[str]:
    if isinstance(distinct.dtype, pd.StringDtype):
        return distinct.tolist()
    if pd.api.types.infer_dtype(distinct) == "boolean":
        return ["TRUE" if level else "FALSE" for level in distinct]
    return as_text(pd.Series(distinct)).fillna("").tolist()


def combined_factor(table: pd.DataFrame, columns: Sequence[str]) -> Factor:
    """The combinations of some columns that occur, named "a:b". A column that the table lacks is all missing."""
    [factor] = combined_factors(table, [columns])
    return factor


def combined_factors(table: pd.DataFrame, column_sets: Sequence[Sequence[str]]) -> list[Factor]:
    """The `combined_factor` of each set. Nested groupings share columns, and each is coded only once."""
    factors = {}
    for column in {column for columns in column_sets for column in columns}:
        factors[column] = as_factor(table[column]) if column in table else Factor(np.full(len(table), -1), [])
    return [reduce(_interaction, (factors[column] for column in columns)) for columns in column_sets]


def _interaction(outer: Factor, inner: Factor) -> Factor:
    missing = (outer.codes < 0) | (inner.codes < 0)
    pair_numbers = np.where(missing, np.nan, outer.codes * len(inner.levels) + inner.codes)
    codes, distinct = pd.factorize(pair_numbers, sort=True)
    pairs = [divmod(int(number), len(inner.levels)) for number in distinct.tolist()]
    return Factor(codes, [f"{outer.levels[first]}:{inner.levels[second]}" for first, second in pairs])


def holds_numbers(column: pd.Series) -> bool:
    if column.dtype == object:
        return pd.api.types.infer_dtype(column) in _NUMERIC_OBJECTS
    return pd.api.types.is_numeric_dtype(column)


def holds_dates(column: pd.Series) -> bool:
    """Whether it has days with no time of day, as R's Date does."""
    if column.dtype == object:
        return pd.api.types.infer_dtype(column) == "date"
    return column.dtype == "period[D]"


def holds_times(column: pd.Series) -> bool:
    """Whether it has dates, with or without times of day."""
    return pd.api.types.is_datetime64_any_dtype(column) or holds_dates(column)


def seconds(column: pd.Series) -> np.ndarray:
    """Dates or times as seconds since 1970."""
    times = column.dt.to_timestamp() if column.dtype == "period[D]" else column
    since_1970 = pd.to_datetime(times, utc=True) - pd.Timestamp(0, tz="UTC")
    return since_1970.dt.total_seconds().to_numpy(float)


def magnitudes(table: pd.DataFrame, name: str) -> np.ndarray:
    """A column as numbers that can be put in order: times as their seconds, and a factor as all missing."""
    column = table[name]
    if holds_numbers(column):
        return numbers(table, name)
    return seconds(column) if holds_times(column) else np.full(len(column), np.nan)


def numbers(table: pd.DataFrame, name: str) -> np.ndarray:
    """A column as floats, with NaN for missing values."""
    column = table[name]
    if column.dtype == float:
        return column.to_numpy()
    if column.isna().all():
        return np.full(len(column), np.nan)
    if not holds_numbers(column):
        text = column.dropna().astype(str)
        unreadable = text[pd.to_numeric(text, errors="coerce").isna()]
        example = unreadable.iloc[0] if len(unreadable) else text.iloc[0]
        raise InputError(f"The column '{name}' must hold numbers, but holds text such as '{example}'.")
    return column.to_numpy(float, na_value=np.nan)


def with_numbers(table: pd.DataFrame, names: Sequence[str], what: str = "The table") -> pd.DataFrame:
    """A copy of `table`, which must have each of `names`, with those columns as floats."""
    check_columns(table, names, what)
    return table.assign(**{name: numbers(table, name) for name in names})


def numbers_or_missing(table: pd.DataFrame, name: str | None) -> np.ndarray:
    """`numbers`, or all NaN if the table has no such column."""
    if name is None or name not in table:
        return np.full(len(table), np.nan)
    return numbers(table, name)


def row_names(table: pd.DataFrame, rows: np.ndarray) -> tuple[str, Sequence[object]]:
    """How a message names the rows where `rows` is true: "specimens" and their names, or "rows" and their numbers."""
    if "specimen" in table:
        return "specimens", table["specimen"][rows].tolist()
    return "rows", (np.flatnonzero(rows) + 1).tolist()
