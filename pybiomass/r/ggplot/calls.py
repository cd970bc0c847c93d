"""The plain forms in which calls to ggplot2 cross. None holds R code: a string stays a string."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from pybiomass.plots.geoms import QuickBoxes, QuickSegments
from pybiomass.plots.labels import from_literal

type Call = dict[str, Any]

_STAND_INS: dict[type, str] = {QuickBoxes: "geom_boxplot", QuickSegments: "geom_segment"}


class Untranslated(NotImplementedError):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} has no translation to ggplot2")


def call(function: str, arguments: Mapping[str, Any] | None = None) -> Call:
    """A call to one of ggplot2's functions."""
    return {".call": function, "arguments": dict(arguments or {})}


def column(name: str) -> dict[str, str]:
    """A column of the data, as `aes` and `vars` take it."""
    return {".column": name}


def constant(name: str) -> dict[str, str]:
    """One of the values that only R can hold, which ggplot.R names."""
    return {".constant": name}


def named_vector(values: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The names are users' text, so they cross as values and never as keys."""
    return {".names": [from_literal(name) for name in values], "values": list(values.values())}


def aesthetic(name: str) -> str:
    return name.replace("color", "colour")


def changed(settings: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The `settings` that are not at their defaults."""
    return {name: value for name, value in settings.items() if name not in defaults or _differ(value, defaults[name])}


def _differ(value: Any, default: Any) -> bool:
    return value is not default and bool(value != default)


def check_known(owner: object, names: Collection[str], known: Collection[str] = ()) -> None:
    """Each of `names` is a setting of `owner`, a part of a figure."""
    for name in names:
        if name not in known:
            raise Untranslated(f"`{name}` of {kind_of(owner)}")


def kind_of(part: object) -> str:
    """The name of the plotnine function that made `part`, such as "geom_point", or that it stands in for."""
    return _STAND_INS.get(type(part), type(part).__name__)


def look_up(table: Mapping[Any, Any], value: Any, what: str) -> Any:
    if value not in table:
        raise Untranslated(f"The {what} {value!r}")
    return table[value]
