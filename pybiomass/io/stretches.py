"""Stretches of rows that are alike. A table of frames repeats each run's names in one row after another.

Comparing a row with the one above is much quicker than looking it up, so work is done once for each stretch.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.io.text_bytes import is_constant


def starts_stretch(*columns: pd.Series) -> np.ndarray:
    """For each row, whether it may differ from the one above in any of the columns."""
    is_start = np.zeros(len(columns[0]), bool)
    is_start[:1] = True
    for column in columns:
        is_start[1:] |= _differs_from_above(column)
    return is_start


def _differs_from_above(column: pd.Series) -> np.ndarray | bool:
    if is_constant(column):
        return False
    is_missing = pd.isna(column.array)
    if is_missing.all():
        return False
    if isinstance(column.dtype, pd.StringDtype):
        cells = column.array.astype("str", copy=False)
        differs = np.asarray(cells[1:] != cells[:-1])
    elif isinstance(column.dtype, np.dtype) and column.dtype != object:
        values = column.to_numpy()
        differs = values[1:] != values[:-1]
    else:
        return True
    return differs & ~(is_missing[1:] & is_missing[:-1])


def for_each_row(of_stretches: np.ndarray, is_start: np.ndarray) -> np.ndarray:
    """Each stretch's value, repeated for all of its rows."""
    return np.repeat(of_stretches, np.diff(np.flatnonzero(is_start), append=len(is_start)))


def group_numbers(*columns: pd.Series) -> np.ndarray:
    """A number for each combination of values, missing ones too, counted from 0 in order of first appearance."""
    is_start = starts_stretch(*columns)
    numbers = np.zeros(is_start.sum(), np.int64)
    for column in columns:
        codes, distinct = pd.factorize(column.array[is_start], use_na_sentinel=False)
        numbers, _ = pd.factorize(numbers * len(distinct) + codes)
    return for_each_row(numbers, is_start)


def order_in_time(group: np.ndarray, time: pd.Series) -> np.ndarray:
    """The positions that sort the rows by group and then by time, with missing times last. Ties keep their order."""
    instants = time.to_numpy(f"datetime64[{time.dt.unit}]").view(np.int64)
    instants = np.where(time.isna(), np.iinfo(np.int64).max, instants)
    order = np.argsort(group, kind="stable")
    goes_back = (instants[order[1:]] < instants[order[:-1]]) & (np.diff(group[order]) == 0)
    return np.lexsort((instants, group)) if goes_back.any() else order


def shares_time(group: np.ndarray, time: pd.Series) -> np.ndarray:
    """For each row, whether another of its group has the same time, or lacks one as it does."""
    order = order_in_time(group, time)
    instants = time.to_numpy(f"datetime64[{time.dt.unit}]").view(np.int64)[order]
    ties = np.flatnonzero((instants[1:] == instants[:-1]) & (np.diff(group[order]) == 0))
    is_shared = np.zeros(len(order), bool)
    is_shared[order[ties]] = True
    is_shared[order[ties + 1]] = True
    return is_shared


def first_and_last(time: pd.Series, is_start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each stretch's earliest and latest time, in UTC if the times have a zone."""
    instants = time.to_numpy(f"datetime64[{time.dt.unit}]")
    starts = np.flatnonzero(is_start)
    return np.fmin.reduceat(instants, starts), np.fmax.reduceat(instants, starts)
