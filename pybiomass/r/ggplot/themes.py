"""Themes: `theme_bw`, and what a figure changes in it."""

from __future__ import annotations

from typing import Any

import plotnine as gg

from pybiomass.r.ggplot.calls import Call, Untranslated, call, changed, check_known, kind_of, look_up

_MAY_BE_BLANK = ("axis_text", "axis_ticks", "legend_key", "panel_grid_minor")
_JUSTIFICATION = {"left": 0.0, "center": 0.5, "right": 1.0}


def theme_calls(theme: gg.theme) -> list[Call]:
    if kind_of(theme) != "theme_bw":
        raise Untranslated(kind_of(theme))
    base_size = theme.getp(("text", "size"))
    elements = {}
    for name, properties in _changes(theme, gg.theme_bw(base_size)).items():
        if name != "figure_size":  # a ggplot has no size of its own
            elements[name.replace("_", ".")] = _element(theme, name, properties)
    return [call("theme_bw", {"base_size": base_size}), call("theme", elements)]


def _changes(theme: gg.theme, base: gg.theme) -> dict[str, dict[str, Any]]:
    """The properties of each element that are not those of `base`."""
    changes = {}
    for name, element in theme.themeables.items():
        usual = base.themeables[name]._properties if name in base.themeables else {}
        if properties := changed(element._properties, usual):
            changes[name] = properties
    # plotnine copies a change to the element's horizontal and vertical kinds, which in ggplot2 inherit it.
    return {name: properties for name, properties in changes.items() if properties != changes.get(_parent(name))}


def _parent(name: str) -> str:
    return name[:-2] if name.endswith(("_x", "_y")) else ""


def _element(theme: gg.theme, name: str, properties: dict[str, Any]) -> Call:
    element = theme.themeables[name]
    if element.is_blank() and name in _MAY_BE_BLANK:
        return call("element_blank")
    if name == "strip_background":
        check_known(element, properties, ["facecolor"])
        return call("element_rect", {"fill": properties["facecolor"]})
    if name == "axis_text_x":
        check_known(element, properties, ["rotation", "ha"])
        justification = look_up(_JUSTIFICATION, properties.get("ha", "center"), "alignment")
        return call("element_text", {"angle": properties.get("rotation", 0), "hjust": justification})
    if name == "panel_spacing_x":
        width, _ = theme.getp("figure_size")
        return call("unit", {"x": properties["value"] * width, "units": "in"})
    raise Untranslated(f"`{name}` of a theme")
