"""What to tell a user whose table lacks a column. A column in another unit is never offered in its place."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable
from typing import NamedTuple

_UNIT = re.compile(r"[kmun]?g|[cdmu]?m[23]?|px[23]?|m?s|frame|pct")
_JOINED_UNIT = re.compile(r"(?<=[a-z]{2})(mm[23]?|px|mg|ug)$")  # as in feretmm
_LEAST_LIKENESS = 0.65


class _Name(NamedTuple):
    words: tuple[str, ...]  # that say what is measured
    units: tuple[str, ...]

    @classmethod
    def of(cls, column: str) -> _Name:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).replace("²", "2").replace("³", "3")
        spaced = _JOINED_UNIT.sub(r" \1", re.sub("[µμ]", "u", spaced).lower())
        words = re.findall(r"[^\W_]+", spaced)
        # The first word is never a unit: m and s can be names.
        quantity = [*words[:1], *(word for word in words[1:] if not _UNIT.fullmatch(word))]
        return cls(tuple(quantity), tuple(word for word in words[1:] if _UNIT.fullmatch(word)))

    @property
    def quantity(self) -> str:
        return "".join(self.words)

    @property
    def is_in_pixels(self) -> bool:
        return any(unit.startswith("px") for unit in self.units)

    @property
    def is_in_millimetres(self) -> bool:
        return any(unit.startswith("mm") for unit in self.units)


def column_hint(missing: str, columns: Iterable[str]) -> str | None:
    """A sentence on the one of `columns` that may have been meant, or on how to get the missing one from it."""
    wanted = _Name.of(missing)
    names = {column: _Name.of(column) for column in columns}
    likeness = {column: _likeness(wanted, name) for column, name in names.items()}
    closest = max(likeness, key=likeness.__getitem__, default=None)
    namesakes = [name for name in names.values() if name.quantity == wanted.quantity and name.units]
    if wanted.units and namesakes and all(name.units != wanted.units for name in namesakes):
        return _how_to_convert(wanted, namesakes[0])
    if closest is not None and likeness[closest] >= _LEAST_LIKENESS:
        return f"Did you mean '{closest}'?"
    return None


def _likeness(wanted: _Name, name: _Name) -> float:
    """From 0 to 1. It is 0 unless the units are the same, or `wanted` says nothing of its unit."""
    words = wanted.words
    if wanted.units and wanted.units != name.units:
        return 0
    if name.units and not wanted.units and len(words) > len(name.words):  # its last word may be a mistyped unit
        if set(words[-1]) != set("".join(name.units)):
            return 0
        words = words[:-1]
    return difflib.SequenceMatcher(None, "".join(words), name.quantity).ratio()


def _how_to_convert(wanted: _Name, found: _Name) -> str:
    if wanted.is_in_millimetres and found.is_in_pixels:
        return "It has that only in pixels: give the scale, `px_per_mm`, to `summarize`, which then adds millimetres."
    if wanted.is_in_pixels and found.is_in_millimetres:
        return "It has that only in millimetres: convert it with the camera's `px_per_mm`, or fit to millimetres."
    return f"It has that only in {'/'.join(found.units)}: convert the values to {'/'.join(wanted.units)}."
