"""The translation to ggplot2. The R package's tests build every figure in both libraries, and compare them."""

import pandas as pd
import plotnine as gg
import pytest

import pybiomass as pb
from pybiomass.plots.style import theme
from pybiomass.r.ggplot.calls import Untranslated
from pybiomass.r.ggplot.figure import ggplot_calls


def arguments_of(figure, function):
    (found,) = [call for call in ggplot_calls(figure)["calls"] if call[".call"] == function]
    return found["arguments"]


@pytest.fixture
def figure():
    return gg.ggplot(pd.DataFrame({"a": [1, 2], "b": ["x", "Y"]}), gg.aes("a", "b")) + gg.geom_point() + theme()


@pytest.mark.parametrize(
    ("part", "named"),
    [
        (gg.geom_smooth(), "geom_smooth"),
        (gg.geom_line(linetype="dashed"), "linetype"),
        (gg.geom_line(gg.aes(linetype="b")), "linetype"),
        (gg.geom_line(lineend="round"), "lineend"),
        (gg.geom_line(gg.aes(y="a + 1")), "no column"),
        (gg.geom_point(stat="unique"), "stat_unique"),
        (gg.geom_point(position="stack"), "position_stack"),
        (gg.geom_point(position=gg.position_dodge(preserve="single")), "preserve"),
        (gg.geom_point(raster=True), "raster"),
        (gg.geom_boxplot(coef=3), "coef"),
        (gg.scale_x_sqrt(), "scale_x_sqrt"),
        (gg.scale_x_continuous(trans="sqrt"), "trans"),
        (gg.scale_x_continuous(expand=(0, 0)), "expand"),
        (gg.scale_x_continuous(labels=str), "labelling function"),
        (gg.scale_x_continuous(breaks=None), "breaks"),
        (gg.scale_shape_manual(["*"]), "shape"),
        (gg.facet_wrap("b", dir="v"), "dir"),
        (gg.facet_wrap("b", labeller="label_both"), "labeller"),
        (gg.facet_grid("b", space="free"), "space"),
        (gg.coord_fixed(), "coord_fixed"),
        (gg.coord_cartesian(expand=False), "expand"),
        (gg.guides(color=gg.guide_legend(nrow=1)), "color"),
        (gg.theme_dark(), "theme_dark"),
        (gg.theme(legend_position="top"), "legend_position"),
        (gg.theme(axis_text_x=gg.element_text(color="red")), "color"),
    ],
)
def test_nothing_is_dropped_silently(figure, part, named):
    with pytest.raises(Untranslated, match=named):
        ggplot_calls(figure + part)


def test_text_becomes_a_factor_in_plotnines_order(figure):
    assert list(arguments_of(figure, "ggplot")["data"]["b"].cat.categories) == ["Y", "x"]


def test_a_scales_name_becomes_a_label(figure):
    figure += gg.scale_x_log10(name="size")
    assert arguments_of(figure, "labs") == {"x": "size"}
    assert arguments_of(figure, "scale_x_log10") == {}


def test_only_matplotlibs_escapes_are_undone():
    names = ["$5", r"\$6"]
    figure = pb.plot_predictors(pd.DataFrame({"$": names, "mass_mg": 1, "area_px": 1}), by="$")
    data = arguments_of(figure, "ggplot")["data"]
    assert list(data["shade"]) == list(data["$"]) == names
    assert arguments_of(figure, "scale_colour_manual")["values"][".names"] == names
    assert arguments_of(figure, "labs")["colour"] == "$"
