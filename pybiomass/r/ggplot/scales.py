"""Scales. Their names go with the figure's labels, since ggplot2's `labs` cannot replace a scale's own name."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

from plotnine.scales.scale import scale as Scale

from pybiomass.plots.labels import from_literal, percentages, plain_numbers
from pybiomass.r.ggplot.calls import (
    Call,
    Untranslated,
    aesthetic,
    call,
    changed,
    check_known,
    constant,
    kind_of,
    look_up,
    named_vector,
)
from pybiomass.r.ggplot.layers import SHAPES

_SCALES = (
    "scale_color_identity",
    "scale_color_manual",
    "scale_fill_gradient",
    "scale_fill_manual",
    "scale_shape_manual",
    "scale_x_continuous",
    "scale_x_discrete",
    "scale_x_log10",
    "scale_y_continuous",
    "scale_y_discrete",
    "scale_y_log10",
)
_TICK_LABELS = {plain_numbers: constant("plain_numbers"), percentages: constant("percentages")}


def scale_call(scale: Scale) -> Call:
    kind = kind_of(scale)
    if kind not in _SCALES:
        raise Untranslated(kind)
    defaults = {field.name: field.default for field in dataclasses.fields(scale) if field.init}
    given = changed({name: getattr(scale, name) for name in defaults}, defaults)
    check_known(scale, given, ["name", "aesthetics", "breaks", "limits", "labels", "guide"])
    if list(scale.aesthetics) != list(scale._aesthetics):
        raise Untranslated(f"`aesthetics` of {kind}")

    arguments = _palette(scale)
    for name in ("breaks", "limits"):
        if name in given:
            arguments[name] = _ticks(given[name], f"`{name}` of {kind}")
    if "labels" in given:
        if not callable(given["labels"]):
            raise Untranslated(f"`labels` of {kind}")
        arguments["labels"] = look_up(_TICK_LABELS, given["labels"], "labelling function")
    is_axis = scale.aesthetics[0] in ("x", "y")  # plotnine draws an axis whatever its guide, and ggplot2 does not
    if "guide" in given and not is_axis:
        arguments["guide"] = look_up({None: "none"}, given["guide"], "guide")
    return call(aesthetic(kind), arguments)


def _ticks(values: Any, what: str) -> list[str | float]:
    if not isinstance(values, list | tuple):
        raise Untranslated(what)
    return [from_literal(value) if isinstance(value, str) else float(value) for value in values]


def _palette(scale: Scale) -> dict[str, Any]:
    kind = kind_of(scale)
    if kind.endswith("_gradient"):
        low, high = scale.palette.colors
        return {"low": low, "high": high}
    if not kind.endswith("_manual"):
        return {}
    values = scale.palette(0)  # all of them, however many are asked for
    in_order = list(values.values() if isinstance(values, Mapping) else values)
    if kind == "scale_shape_manual":
        in_order = [look_up(SHAPES, shape, "shape") for shape in in_order]
    if isinstance(values, Mapping):
        return {"values": named_vector(dict(zip(values, in_order, strict=True)))}
    return {"values": in_order}
