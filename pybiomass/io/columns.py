"""A table as plain typed columns: the one definition that model files and both bridges to R use.

A column is a plain dict, so that it can be written as JSON or sent to R as a list. `Column` names its keys.

| kind | values | in pandas | in R |
|---|---|---|---|
| double | float64 | float64 | double |
| integer | int32 | int64, Int64 | integer |
| large | float64, all whole and within 2⁵³ | int64, Int64 | double |
| logical | bool | bool, boolean | logical |
| text | int32 indices into `levels` | str | character |
| factor | int32 indices into `levels` | category | factor |
| time | float64 seconds since 1970, UTC | datetime64, with or without a zone | POSIXct |
| date | float64 days since 1970 | datetime.date | Date |
| duration | float64 seconds | timedelta64 | difftime |
"""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Mapping
from typing import Any, NotRequired, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api import types
from pandas.api.extensions import ExtensionArray

from pybiomass.errors import InputError
from pybiomass.io.text import as_text

_SECONDS_PER_DAY = 86_400
_MICROSECONDS_PER_SECOND = 1e6
_R_INTEGER_LIMIT = 2**31
_EXACT_DOUBLE_LIMIT = 2**53  # beyond this a double would change an integer's digits
_INT64_LIMIT = 2**63


class _Contents(TypedDict):
    kind: str
    values: np.ndarray  # missing places hold a zero
    levels: NotRequired[list[str]]  # for text and factors
    ordered: NotRequired[bool]  # for factors
    zone: NotRequired[str]  # for times


class Column(_Contents):
    name: str
    missing: np.ndarray  # boolean


def to_columns(table: pd.DataFrame) -> list[Column]:
    """Each column of `table` in its plain form. The index is left out."""
    return [
        {"name": str(name), "missing": np.array(column.isna()), **_encode(column)} for name, column in table.items()
    ]


def _encode(column: pd.Series) -> _Contents:
    if _holds_dates(column):
        return _encode_dates(column)
    if column.dtype == object:
        column = _with_own_type(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _encode_factor(column)
    if types.is_bool_dtype(column):
        return {"kind": "logical", "values": column.to_numpy(bool, na_value=False, copy=True)}
    if types.is_integer_dtype(column):
        return _encode_integers(column)
    if types.is_float_dtype(column):
        return {"kind": "double", "values": column.to_numpy(float, na_value=0, copy=True)}
    if types.is_datetime64_any_dtype(column):
        return {"kind": "time", "values": _seconds_since_1970(column), "zone": _zone_name(column.dt.tz)}
    if types.is_timedelta64_dtype(column):
        return {"kind": "duration", "values": column.dt.total_seconds().to_numpy(float, na_value=0, copy=True)}
    return _encode_text(column)


def _holds_dates(column: pd.Series) -> bool:
    if column.dtype == object:
        return types.infer_dtype(column) == "date"
    return column.dtype == "period[D]"


def _with_own_type(column: pd.Series) -> pd.Series:
    """A column of Python objects, converted to the type that its cells share."""
    inferred = types.infer_dtype(column)
    if inferred not in ("string", "empty") and column.map(_is_container).any():
        raise InputError(f"The column '{column.name}' holds lists. Tables must be flat.")
    if inferred in ("floating", "mixed-integer-float"):
        return column.astype("Float64")  # convert_dtypes would turn whole floats into integers
    return column.convert_dtypes()


def _is_container(cell: object) -> bool:
    return isinstance(cell, list | dict | tuple | np.ndarray)


def _encode_dates(column: pd.Series) -> _Contents:
    midnights = pd.to_datetime(column).dt.as_unit("s") if column.dtype == object else column.dt.to_timestamp()
    return {"kind": "date", "values": _seconds_since_1970(midnights) / _SECONDS_PER_DAY}


def _encode_factor(column: pd.Series) -> _Contents:
    levels = as_text(pd.Series(column.cat.categories)).fillna("").tolist()
    return {
        "kind": "factor",
        "values": _indices(column.cat.codes),
        "levels": levels,
        "ordered": bool(column.cat.ordered),
    }


def _encode_integers(column: pd.Series) -> _Contents:
    """Integers as the first of R's types that keeps their digits: integer, double or character."""
    largest = 0
    if column.count():
        largest = max(-int(column.min()), int(column.max()))
    if largest < _R_INTEGER_LIMIT:
        return {"kind": "integer", "values": column.to_numpy(np.int32, na_value=0)}
    if largest <= _EXACT_DOUBLE_LIMIT:
        return {"kind": "large", "values": column.to_numpy(float, na_value=0)}
    return _encode_text(column.astype("Int64" if largest < _INT64_LIMIT else "UInt64"))


def _encode_text(column: pd.Series) -> _Contents:
    codes, levels = pd.factorize(column.astype("str"))
    return {"kind": "text", "values": _indices(codes), "levels": levels.tolist()}


def _indices(codes: ArrayLike) -> np.ndarray:
    """Codes as indices into the levels, with a zero in place of pandas' -1 for a missing value."""
    return np.maximum(np.asarray(codes, np.int32), 0)


def _seconds_since_1970(times: pd.Series) -> np.ndarray:
    """A time with no zone keeps its clock reading, as if it were in UTC."""
    in_utc = times.dt.tz_convert(None) if times.dt.tz else times
    microseconds = in_utc.dt.as_unit("us").to_numpy().view(np.int64)
    return np.where(times.isna(), 0, microseconds / _MICROSECONDS_PER_SECOND)


def _zone_name(zone: datetime.tzinfo | None) -> str:
    """The zone's Olson name, or "" for no zone. A bare offset has no name, and is shown in UTC."""
    if zone is None:
        return ""
    for attribute in ("key", "zone"):  # where zoneinfo and pytz keep the name
        if name := getattr(zone, attribute, None):
            return name
    return "UTC"


def from_columns(columns: Iterable[Mapping[str, Any]], rows: int | None = None) -> pd.DataFrame:
    """The table again, from mappings with the keys of `Column`. `rows` is needed only where there is no column."""
    columns = list(columns)
    # The names are put on last, since R lets two columns share one.
    by_position = {position: _decode(column) for position, column in enumerate(columns)}
    table = pd.DataFrame(by_position) if columns else pd.DataFrame(index=range(rows or 0))
    names = pd.Index([column["name"] for column in columns], dtype="str")
    return table.set_axis(names, axis=1)


def _decode(column: Mapping[str, Any]) -> np.ndarray | ExtensionArray | pd.Series:
    kind = column["kind"]
    # A vector of length one may arrive from R as a scalar, which ravel makes an array again.
    values = np.array(column["values"]).ravel()
    missing = np.array(column["missing"], bool).ravel()
    if kind in ("text", "factor"):
        codes = np.where(missing, -1, values).astype(int)
        levels = pd.array(list(column["levels"]), dtype="str")
        if kind == "text":
            return levels.take(codes, allow_fill=True)
        return pd.Categorical.from_codes(codes, levels, ordered=bool(column["ordered"]))
    if kind == "logical":
        flags = values.astype(bool)
        return pd.arrays.BooleanArray(flags, missing) if missing.any() else flags
    if kind in ("integer", "large"):
        integers = values.astype(np.int64)
        return pd.arrays.IntegerArray(integers, missing) if missing.any() else integers
    if kind == "double":
        return np.where(missing, np.nan, values.astype(float))
    if kind == "duration":
        return _from_seconds(values, missing, "timedelta64[us]")
    if kind == "date":
        return _decode_dates(values, missing)
    return _decode_times(values, missing, column.get("zone"))


def _decode_dates(days: np.ndarray, missing: np.ndarray) -> pd.Series:
    midnights = _from_seconds(days.astype(float) * _SECONDS_PER_DAY, missing, "datetime64[us]")
    if missing.all():  # a column of objects with no date in it would not show that it holds dates
        return midnights.dt.to_period("D")
    return midnights.dt.date.astype(object).where(~missing, None)


def _decode_times(seconds: np.ndarray, missing: np.ndarray, zone: str | None) -> pd.Series:
    times = _from_seconds(seconds, missing, "datetime64[us]")
    if zone:
        return times.dt.tz_localize("UTC").dt.tz_convert(zone)
    return times


def _from_seconds(seconds: np.ndarray, missing: np.ndarray, dtype: str) -> pd.Series:
    """Seconds as times since 1970, or as durations, to the nearest microsecond."""
    filled = np.where(missing, 0, seconds.astype(float))
    microseconds = np.round(filled * _MICROSECONDS_PER_SECOND).astype(np.int64)
    return pd.Series(microseconds.view(dtype)).mask(missing)
