"""The values of expressions, and turning one kind into another as R does."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError
from pybiomass.stats.columns import Factor, as_factor, holds_times, numbers


class Column(NamedTuple):
    """A column as it stands. Whether it is wanted as numbers or as a factor is for the function to say."""

    table: pd.DataFrame
    name: str

    @property
    def cells(self) -> pd.Series:
        return self.table[self.name]


class Logical(NamedTuple):
    values: np.ndarray  # 1, 0 or missing


# Numbers are an array: one number, one for each row, or a basis of several columns. Text is a list of strings.
type Value = Column | Logical | Factor | np.ndarray | list[str] | dict[str, Any]


def to_numbers(value: Value) -> np.ndarray:
    if isinstance(value, Column):
        if pd.api.types.is_timedelta64_dtype(value.cells):
            raise InputError(
                f"The column '{value.name}' holds spans of time, whose unit is not clear. Make it a number of days."
            )
        if holds_times(value.cells):
            raise InputError(f"The column '{value.name}' must hold numbers, as it did when fitted, but holds dates.")
        return numbers(value.table, value.name)
    if isinstance(value, Logical):
        return value.values
    if not isinstance(value, np.ndarray):
        raise TypeError("a number is needed")
    return value


def to_factor(value: Value) -> Factor:
    if isinstance(value, Factor):
        return value
    if isinstance(value, Column):
        return as_factor(value.cells)
    if isinstance(value, Logical):
        return Factor(np.nan_to_num(value.values, nan=-1).astype(int), ["FALSE", "TRUE"])
    return as_factor(pd.Series(to_numbers(value)))


def to_labels(value: Value) -> list[str]:
    """Constants, such as c("a", "b") or c(4, 6), as the names of levels."""
    if isinstance(value, list):
        return value
    if isinstance(value, Column):
        raise TypeError("constants are needed")
    if isinstance(value, Logical):
        return ["TRUE" if each else "FALSE" for each in np.atleast_1d(value.values)]
    factor = as_factor(pd.Series(np.atleast_1d(to_numbers(value))))
    return [factor.levels[code] for code in factor.codes]


def to_constant(value: Value) -> float:
    """One number, such as a degree, that does not come from a column."""
    if isinstance(value, Column) or to_numbers(value).ndim > 0:
        raise TypeError("one number is needed")
    return float(to_numbers(value))


def logical(is_true: np.ndarray, is_missing: np.ndarray) -> Logical:
    return Logical(np.where(is_missing, np.nan, is_true))
