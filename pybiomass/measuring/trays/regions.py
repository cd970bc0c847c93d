"""The `region` of a photograph in which to look for animals: rectangles and circles, in its pixels."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.io.files import PathLike, existing
from pybiomass.io.sheets import read_sheet
from pybiomass.io.text import as_text, has_any_header, key
from pybiomass.measuring.photograph_names import PHOTOGRAPH_HEADERS, rows_naming

type Region = Sequence[float] | Sequence[Sequence[float]] | pd.DataFrame | PathLike

_FORMS = "a rectangle (left, top, right, bottom) or a circle (x, y, radius), in pixels from the top left corner"


class Rectangle(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def holds(self, x: Any, y: Any) -> Any:
        """For numbers, or arrays of them."""
        return (self.left <= x) & (x <= self.right) & (self.top <= y) & (y <= self.bottom)

    def reaches_into(self, width: int, height: int) -> bool:
        return self.left < width and self.top < height and self.right > 0 and self.bottom > 0


class Circle(NamedTuple):
    x: float
    y: float
    radius: float

    def holds(self, x: Any, y: Any) -> Any:
        """For numbers, or arrays of them."""
        return (x - self.x) ** 2 + (y - self.y) ** 2 <= self.radius**2

    def reaches_into(self, width: int, height: int) -> bool:
        return bool(self.holds(min(max(self.x, 0), width), min(max(self.y, 0), height)))


type Area = Rectangle | Circle


def regions_of(photographs: pd.DataFrame, region: Region | None) -> list[tuple[Area, ...]]:
    """The areas of each row of `photographs`, which has `specimen` and `path`. Having none means all of the image."""
    if region is None:
        return [()] * len(photographs)
    if isinstance(region, str | Path):
        region = _read(existing(region, "region"))
    if isinstance(region, pd.DataFrame):
        return _from_table(photographs, region)
    return [_from_numbers(region)] * len(photographs)


def _from_numbers(region: object) -> tuple[Area, ...]:
    if not hasattr(region, "__len__") or not hasattr(region, "__getitem__") or isinstance(region, dict):
        raise InputError(f"`region` must be {_FORMS}; a list of those; or a sheet. It is {region!r}.")
    parts = list(region)  # type: ignore[call-overload]
    if parts and all(hasattr(part, "__len__") for part in parts):
        return tuple(_area(list(part)) for part in parts)
    return (_area(parts),)


def _area(values: list[object]) -> Area:
    finite = [float(value) for value in values if isinstance(value, numbers.Real) and math.isfinite(value)]
    if len(finite) != len(values) or len(values) not in (3, 4):
        raise InputError(f"A `region` must be {_FORMS}; not {values!r}.")
    if len(finite) == 3:
        circle = Circle(*finite)
        if circle.radius <= 1:
            raise InputError(f"The `region` {_in_words(circle)} has a radius of {circle.radius:g}. Give it in pixels.")
        return circle
    rectangle = Rectangle(*finite)
    if min(rectangle.right - rectangle.left, rectangle.bottom - rectangle.top) <= 1:
        raise InputError(f"The `region` {_in_words(rectangle)} is empty. It must be {_FORMS}.")
    return rectangle


def _in_words(area: Area) -> str:
    return "(" + ", ".join(f"{value:g}" for value in area) + ")"


def _read(path: Path) -> pd.DataFrame:
    sheet = read_sheet(path, lambda cells: has_any_header(cells, ["left", "radius"]), may_have_summaries=False)
    columns = {}
    for header in sheet.cells.columns:
        columns[header] = sheet.text(header) if key(header) in PHOTOGRAPH_HEADERS else sheet.typed(header)
    return pd.DataFrame(columns)


def _from_table(photographs: pd.DataFrame, table: pd.DataFrame) -> list[tuple[Area, ...]]:
    """A row that names no photograph is for those that no row names."""
    table = table.rename(columns=lambda header: key(str(header))).reset_index(drop=True)
    if table.empty:
        raise InputError("The `region` sheet has no rows.")
    areas = pd.Series([_area_in_row(row) for _, row in table.iterrows()], dtype=object)
    header = next((header for header in PHOTOGRAPH_HEADERS if header in table), None)
    if header is None:
        _check_no_other_columns(table)
        return [tuple(areas)] * len(photographs)

    names = as_text(table[header])
    pairs = rows_naming(photographs, names)
    unknown = names.drop(pairs["row"]).dropna()
    if not unknown.empty:
        warn(f"The `region` sheet names {listed(unknown.unique())}, which are not among the photographs.")
    named = {photograph: tuple(areas[rows]) for photograph, rows in pairs.groupby("photograph")["row"]}
    regions = [named.get(position, tuple(areas[names.isna()])) for position in range(len(photographs))]
    whole = [name for name, own in zip(photographs["specimen"], regions, strict=True) if not own]
    if whole:
        warn(f"The `region` sheet has no row for {listed(whole)}, so the whole of those photographs is searched.")
    return regions


def _check_no_other_columns(table: pd.DataFrame) -> None:
    others = table.columns.difference([*Rectangle._fields, *Circle._fields])
    if not others.empty:
        raise InputError(
            f"The `region` sheet has {listed(others)}, but no column 'photograph' to say whose each row is."
        )


def _area_in_row(row: pd.Series) -> Area:
    for fields in (Rectangle._fields, Circle._fields):
        values = row.reindex(list(fields))
        if values.notna().all():
            return _area(values.tolist())
    raise InputError("Each row of the `region` sheet needs left, top, right and bottom; or x, y and radius.")
