"""Layers: geoms with their mappings, positions and fixed aesthetics."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd
from plotnine.layer import layer as Layer

from pybiomass.r.ggplot.calls import (
    Call,
    Untranslated,
    aesthetic,
    call,
    changed,
    check_known,
    column,
    constant,
    kind_of,
    look_up,
)

SHAPES = {"o": 19, "x": 4, "": constant("NA")}

_RING = 1
_POINTS_PER_MM = 72.27 / 25.4

# What ggplot2 calls each geom's `size`.
_SIZE_OF = {
    "geom_abline": "linewidth",
    "geom_blank": "size",
    "geom_boxplot": "linewidth",
    "geom_hline": "linewidth",
    "geom_line": "linewidth",
    "geom_linerange": "linewidth",
    "geom_point": "size",
    "geom_ribbon": "linewidth",
    "geom_segment": "linewidth",
    "geom_text": "size",
    "geom_tile": "linewidth",
}
_NEVER_INHERIT = ("geom_abline", "geom_hline")  # ggplot2 3.5 gives them no `inherit.aes`
_MAPPED = ("x", "xend", "y", "yend", "ymin", "ymax", "color", "fill", "shape", "group", "label")
_OF_REFERENCE_LINES = ("intercept", "slope", "yintercept")
_PARAMETERS = {"na_rm": "na.rm", "outlier_shape": "outlier.shape", "outlier_size": "outlier.size"}
_POSITIONS = {
    "position_identity": {},
    "position_dodge": {"width": "width"},
    "position_dodge2": {},
    "position_jitter": {"width": "width", "height": "height", "random_state": "seed"},
}


def layer_call(layer: Layer, data: pd.DataFrame | None) -> Call:
    """`data` is the layer's own table as R is to have it, or None if it draws the figure's."""
    geom = kind_of(layer.geom)
    look_up(_SIZE_OF, geom, "layer")
    _check_statistic(layer)
    if layer.raster:
        raise Untranslated(f"`raster` of {geom}")

    arguments = {"mapping": mapping_call(layer.mapping), **_fixed_aesthetics(layer), **_parameters(layer)}
    if data is not None:
        arguments["data"] = data
    if geom not in _NEVER_INHERIT:
        arguments["inherit.aes"] = layer.inherit_aes
        arguments["position"] = _position_call(layer.position)
    elif kind_of(layer.position) != "position_identity":
        raise Untranslated(f"`position` of {geom}")
    if layer.show_legend is not None:
        arguments["show.legend"] = look_up({True: True, False: False}, layer.show_legend, "`show_legend`")
    return call(geom, arguments)


def mapping_call(mapping: Mapping[str, str]) -> Call:
    check_known(mapping, mapping, [*_MAPPED, *_OF_REFERENCE_LINES])
    return call("aes", {aesthetic(name): column(mapped) for name, mapped in mapping.items()})


def _check_statistic(layer: Layer) -> None:
    """Each geom has the same statistic by default in both libraries."""
    statistic = layer.stat
    if kind_of(statistic) != f"stat_{layer.geom.DEFAULT_PARAMS['stat']}":
        raise Untranslated(f"{kind_of(statistic)} in {kind_of(layer.geom)}")
    check_known(statistic, changed(statistic.params, statistic.DEFAULT_PARAMS), ["geom", "position", "na_rm"])


def _fixed_aesthetics(layer: Layer) -> dict[str, Any]:
    geom = kind_of(layer.geom)
    check_known(layer.geom, layer.geom.aes_params, ["color", "fill", "alpha", "size", "stroke"])
    fixed = {aesthetic(name): value for name, value in layer.geom.aes_params.items()}
    if "size" in fixed:
        size = fixed.pop("size")
        fixed[_SIZE_OF[geom]] = size / _POINTS_PER_MM if geom == "geom_text" else size
    if geom == "geom_point" and "fill" in fixed:  # ggplot2's usual point has no fill
        fixed["shape"] = look_up({"none": _RING}, fixed.pop("fill"), "fill of a point")
    return fixed


def _parameters(layer: Layer) -> dict[str, Any]:
    given = changed(layer.geom.params, layer.geom.DEFAULT_PARAMS)
    check_known(layer.geom, given, [*_PARAMETERS, "stat", "position", "inherit_aes"])
    if "outlier_shape" in given:
        given["outlier_shape"] = look_up(SHAPES, given["outlier_shape"], "shape")
    return {_PARAMETERS[name]: value for name, value in given.items() if name in _PARAMETERS}


def _position_call(position: Any) -> Call:
    names = look_up(_POSITIONS, kind_of(position), "position")
    given = changed(position.params, type(position)().params)
    check_known(position, given, names)
    return call(kind_of(position), {names[name]: value for name, value in given.items()})
