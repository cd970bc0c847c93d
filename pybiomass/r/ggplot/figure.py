"""A whole figure: its data, panels, coordinates and labels, with its layers, scales and theme."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection
from typing import Any

import pandas as pd
import plotnine as gg

from pybiomass.plots.diagnostics import ROOT_RESIDUAL
from pybiomass.plots.labels import from_literal
from pybiomass.r.ggplot.calls import Call, Untranslated, aesthetic, call, changed, check_known, column, kind_of, look_up
from pybiomass.r.ggplot.layers import layer_call, mapping_call
from pybiomass.r.ggplot.scales import scale_call
from pybiomass.r.ggplot.themes import theme_calls

_FREE_SCALES = {(False, False): "fixed", (True, False): "free_x", (False, True): "free_y", (True, True): "free"}
_IN_LATIN_1 = {ROOT_RESIDUAL: "sqrt(|standardised residual|)"}  # R's pdf() has no sign for a root


def ggplot_calls(figure: gg.ggplot) -> dict[str, Any]:
    """The `calls` whose sum is the figure, and its own width and height in `inches`."""
    check_known(figure.guides, [name for name, guide in dataclasses.asdict(figure.guides).items() if guide is not None])
    if figure.watermarks:
        raise Untranslated("A watermark")

    data = _data(figure.data, _drawn_columns(figure))
    calls = [call("ggplot", {"data": data, "mapping": mapping_call(figure.mapping)})]
    for layer in figure.layers:
        _check_columns(figure, layer)
        own_data = None if layer._data is None else _data(layer._data, _drawn_columns(figure, [layer]))
        calls.append(layer_call(layer, own_data))
    calls += [scale_call(scale) for scale in figure.scales]
    calls += _facet_calls(figure.facet)
    calls += _coordinate_calls(figure.coordinates)
    calls.append(_labels_call(figure))
    calls += theme_calls(figure.theme)
    return {"calls": calls, "inches": [float(side) for side in figure.theme.getp("figure_size")]}


def _mapped(figure: gg.ggplot, layer: Any) -> list[Any]:
    inherited = figure.mapping if layer.inherit_aes else {}
    return list({**inherited, **layer.mapping}.values())


def _check_columns(figure: gg.ggplot, layer: Any) -> None:
    """plotnine also maps expressions, which are Python."""
    data = figure.data if layer._data is None else layer._data
    for mapped in _mapped(figure, layer):
        if not isinstance(mapped, str) or mapped not in data:
            raise Untranslated(f"The mapping {mapped!r}, which is no column,")


def _drawn_columns(figure: gg.ggplot, layers: Collection[Any] | None = None) -> list[Any]:
    """The columns that `layers` draw, and those of the panels. By default, the layers with no data of their own."""
    if layers is None:
        layers = [layer for layer in figure.layers if layer._data is None]
    mapped = [name for layer in layers for name in _mapped(figure, layer)]
    panels = [name for side in ("vars", "rows", "cols") for name in getattr(figure.facet, side, [])]
    return [*mapped, *panels]


def _data(table: pd.DataFrame, drawn: Collection[Any]) -> pd.DataFrame:
    """The text that is drawn becomes factors in plotnine's order, since R would sort it by the user's locale."""
    factors = {}
    for name, values in table.items():
        is_text = isinstance(values.dtype, pd.CategoricalDtype) or pd.api.types.is_string_dtype(values)
        if name in drawn and is_text:
            factors[str(name)] = values.astype("category").cat.rename_categories(from_literal)
    return table.assign(**factors)


def _facet_calls(facet: Any) -> list[Call]:
    kind = kind_of(facet)
    if kind == "facet_null":
        return []
    if kind == "facet_wrap":
        usual = gg.facet_wrap()
        arguments = {"facets": _vars_call(facet.vars), "nrow": facet._nrow, "ncol": facet._ncol}
    elif kind == "facet_grid":
        usual = gg.facet_grid()
        arguments = {"rows": _vars_call(facet.rows), "cols": _vars_call(facet.cols)}
    else:
        raise Untranslated(kind)
    known = ["vars", "rows", "cols", "_nrow", "_ncol", "free", "labeller", "environment"]
    check_known(facet, changed(vars(facet), vars(usual)), known)
    check_known(facet.labeller, changed(vars(facet.labeller), vars(usual.labeller)))
    return [call(kind, {**arguments, "scales": _FREE_SCALES[facet.free["x"], facet.free["y"]]})]


def _vars_call(names: list[str]) -> Call:
    """Never the names as strings, which ggplot2 would parse."""
    return {".call": "vars", "arguments": [column(name) for name in names]}


def _coordinate_calls(coordinates: Any) -> list[Call]:
    kind = kind_of(coordinates)
    usual = look_up({"coord_cartesian": gg.coord_cartesian(), "coord_flip": gg.coord_flip()}, kind, "coordinates")
    check_known(coordinates, changed(vars(coordinates), vars(usual)), ["limits"])
    limits = {f"{axis}lim": list(map(float, ends)) for axis, ends in vars(coordinates.limits).items() if ends}
    if kind == "coord_cartesian" and not limits:
        return []  # so that ggplot2 takes a user's own without remark
    return [call(kind, limits)]


def _labels_call(figure: gg.ggplot) -> Call:
    labels = {name: text for name, text in dataclasses.asdict(figure.labels).items() if text is not None}
    labels |= {scale.aesthetics[0]: scale.name for scale in figure.scales if scale.name is not None}
    texts = {aesthetic(name): from_literal(_IN_LATIN_1.get(text, text)) for name, text in labels.items()}
    return call("labs", {name: text if text.strip() else None for name, text in texts.items()})
