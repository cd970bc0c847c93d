"""A table as plain typed columns: the one definition that model files and both bridges to R use.

A column is a dict with `name`, `kind`, `values` and `missing` (a boolean array), and `levels`, `ordered` or `zone`
where its kind needs them. Missing places in `values` hold a harmless filler.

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
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from pybiomass.errors import InputError
from pybiomass.io.text import as_text

Column = dict[str, Any]


def to_columns(table: pd.DataFrame) -> list[Column]:
    return [
        {"name": str(name), "missing": np.array(values.isna()), **_encode(values)} for name, values in table.items()
    ]


def _encode(column: pd.Series) -> Column:
    if column.dtype == "period[D]":
        return {"kind": "date", "values": _seconds(column.dt.to_timestamp()) / 86400}
    if column.dtype == object:
        held = types.infer_dtype(column)
        if held == "date":
            return {"kind": "date", "values": _seconds(pd.to_datetime(column).dt.as_unit("s")) / 86400}
        if (
            held not in ("string", "empty")
            and column.map(lambda cell: isinstance(cell, list | dict | tuple | np.ndarray)).any()
        ):
            raise InputError(f"The column '{column.name}' holds lists. Tables must be flat.")
        column = column.astype("Float64") if held in ("floating", "mixed-integer-float") else column.convert_dtypes()
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = as_text(pd.Series(column.cat.categories)).fillna("").tolist()
        return {
            "kind": "factor",
            "values": _codes(column.cat.codes),
            "levels": levels,
            "ordered": bool(column.cat.ordered),
        }
    if types.is_bool_dtype(column):
        return {"kind": "logical", "values": column.to_numpy(bool, na_value=False, copy=True)}
    if types.is_integer_dtype(column):
        largest = max(-int(column.min()), int(column.max())) if column.count() else 0
        if largest < 2**31:
            return {"kind": "integer", "values": column.to_numpy(np.int32, na_value=0)}
        if largest <= 2**53:  # beyond that a double would change the digits, so they cross as text
            return {"kind": "large", "values": column.to_numpy(float, na_value=0)}
        column = column.astype("Int64" if largest < 2**63 else "UInt64").astype("str")
    if types.is_float_dtype(column):
        return {"kind": "double", "values": column.to_numpy(float, na_value=0, copy=True)}
    if types.is_datetime64_any_dtype(column):
        return {"kind": "time", "values": _seconds(column), "zone": _zone_name(column.dt.tz)}
    if types.is_timedelta64_dtype(column):
        return {"kind": "duration", "values": column.dt.total_seconds().to_numpy(float, na_value=0, copy=True)}
    codes, levels = pd.factorize(column.astype("str"))
    return {"kind": "text", "values": _codes(codes), "levels": levels.tolist()}


def _codes(codes: Any) -> np.ndarray:
    return np.maximum(np.asarray(codes, np.int32), 0)


def _seconds(times: pd.Series) -> np.ndarray:
    """A time with no zone keeps its clock reading, as if it were in UTC."""
    naive = times.dt.tz_convert(None) if times.dt.tz else times
    return np.where(times.isna(), 0, naive.dt.as_unit("us").to_numpy().view(np.int64) / 1e6)


def _zone_name(zone: datetime.tzinfo | None) -> str:
    """The zone's Olson name; "" for none. A bare offset has no name, and is shown in UTC."""
    return "" if zone is None else getattr(zone, "key", None) or getattr(zone, "zone", None) or "UTC"


def from_columns(columns: Iterable[Column], rows: int | None = None) -> pd.DataFrame:
    """The table again. `rows` is needed only where there is no column."""
    columns = list(columns)
    table = pd.DataFrame(dict(enumerate(map(_decode, columns))), None if columns else range(rows or 0))
    return table.set_axis(pd.Index([column["name"] for column in columns], dtype="str"), axis=1)


def _decode(column: Column) -> Any:
    kind, values, missing = (
        column["kind"],
        np.array(column["values"]).ravel(),
        np.array(column["missing"], bool).ravel(),
    )
    if kind in ("text", "factor"):
        codes, levels = np.where(missing, -1, values).astype(int), pd.array(list(column["levels"]), dtype="str")
        if kind == "text":
            return levels.take(codes, allow_fill=True)
        return pd.Categorical.from_codes(codes, levels, bool(column["ordered"]))
    if kind == "logical":
        return pd.arrays.BooleanArray(values.astype(bool), missing) if missing.any() else values.astype(bool)
    if kind in ("integer", "large"):
        return pd.arrays.IntegerArray(values.astype(np.int64), missing) if missing.any() else values.astype(np.int64)
    values = np.where(missing, np.nan, values.astype(float))
    if kind == "double":
        return values
    micro = np.round(np.where(missing, 0, values) * (86400e6 if kind == "date" else 1e6)).astype(np.int64)
    stamps = pd.Series(micro.view("m8[us]" if kind == "duration" else "M8[us]")).mask(missing)
    if kind == "date":  # a column of objects with no date in it would not show what it is
        return stamps.dt.to_period("D") if missing.all() else stamps.dt.date.astype(object).where(~missing, None)
    return stamps.dt.tz_localize("UTC").dt.tz_convert(column["zone"]) if column.get("zone") else stamps
