"""Which row each row of a table of means is compared with."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_not_given, listed
from pybiomass.io.text import as_text
from pybiomass.io.weights import match_names
from pybiomass.sampling.cells import distinct_rows

_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?")


def reference_rows(keys: pd.DataFrame, reference: Any) -> np.ndarray:
    """For each row of `keys`, the row that has the `reference` value and the same other keys."""
    check_not_given("without `by`", reference=keys.columns.empty)
    column, is_reference = _find(keys, reference)
    others, codes = distinct_rows(keys.drop(columns=column))
    rows = np.full(len(others), -1)
    rows[codes[is_reference]] = np.flatnonzero(is_reference)
    if (rows < 0).any():
        raise InputError(
            f"The reference has no samples for {listed(row_labels(others[rows < 0]))}, so there is nothing to compare "
            "those with. Leave those samples and their animals out."
        )
    return rows[codes]


def row_labels(keys: pd.DataFrame) -> list[str]:
    """Each row's keys, for a message."""
    columns = [_labels(keys[name]).fillna("(none)") for name in keys.columns]
    return [", ".join(row) for row in zip(*columns, strict=True)]


def _find(keys: pd.DataFrame, reference: Any) -> tuple[str, np.ndarray]:
    """The one column that has the value, and the rows where it does."""
    columns = list(keys.columns)
    if isinstance(reference, Mapping) and len(reference) == 1:
        [(column, reference)] = reference.items()
        if column not in columns:
            raise InputError(f"`reference` names '{column}', which is not among `by`: {listed(columns)}.")
        columns = [column]
    if isinstance(reference, Iterable) and not isinstance(reference, str):
        raise InputError(f"`reference` must be one value of a `by` column, not {reference!r}.")

    wanted = _labels(pd.Series([reference]))
    labels = {column: _labels(keys[column]) for column in columns}
    matches = {column: labels[column] == match_names(wanted, labels[column]).item() for column in columns}
    found = [column for column in columns if matches[column].any()]
    if not found:
        choices = "; ".join(f"{column} has {listed(labels[column].dropna().unique())}" for column in columns)
        raise InputError(f"`reference` is '{wanted.item()}', which no `by` column has: {choices}.")
    if len(found) > 1:
        raise InputError(
            f"`reference` is '{wanted.item()}', which is a value of each of {listed(found)}. Name its column too, in a "
            "dict of one entry, or rename the values."
        )
    return found[0], matches[found[0]].to_numpy()


def _labels(values: pd.Series) -> pd.Series:
    """The values as text, in which a date is written in one way, whether it came as a date, a time or text."""
    codes, distinct = pd.factorize(values)
    labels = as_text(pd.Series([_time_as_text(value) for value in distinct], dtype=object))
    return pd.Series(labels.array.take(codes, allow_fill=True))


def _time_as_text(value: Any) -> Any:
    is_time = isinstance(value, datetime.date | np.datetime64)
    is_written_time = isinstance(value, str) and _ISO_TIME.fullmatch(value)
    if not is_time and not is_written_time:
        return value
    time = pd.to_datetime(value, errors="coerce")
    if pd.isna(time):
        return value
    return str(time.tz_localize(None)).removesuffix(" 00:00:00")
