"""Figures of the measured animals."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pybiomass as pb
from pybiomass.plots.style import BLUE, GREY, ORANGE


@pytest.fixture
def animals():
    return pd.DataFrame(
        {
            "taxon": ["ant", "ant", "ant", "bee", "bee", "bee"],
            "mass_mg": [10, 100, 1000, 1, 10, 0],
            "area_px": [10, 100, 1000, 10, 100, 1000],
            "speed_px_s": [100, np.nan, 1, 10, 1000, 10],
            "flag_not_sinking": [False, False, True, False, False, False],
        }
    )


def test_masses_are_boxes_in_order_of_their_medians(build, animals):
    figure = build(pb.plot_masses(animals))
    boxes = figure.layer("boxplot").sort_values("x")
    assert figure.ticks("y") == ["bee", "ant"]
    assert_allclose(boxes[["lower", "middle", "upper"]], [[0.25, 0.5, 0.75], [1.5, 2, 2.5]])
    assert_allclose(sorted(figure.layer("point")["y"]), [0, 1, 1, 2, 3])
    assert figure.titles == ("", "mass (mg)")


def test_the_dots_are_jittered_alike_every_time(build, animals):
    assert_allclose(build(pb.plot_masses(animals)).xy(), build(pb.plot_masses(animals)).xy())


def test_only_the_commonest_groups_get_boxes(build):
    table = pd.DataFrame({"taxon": [*range(30), *range(32)], "mass_mg": 1.0})
    figure = build(pb.plot_masses(table))
    assert sorted(map(int, figure.ticks("y"))) == list(range(30))
    assert figure.caption == "The 30 commonest of 32"


def test_a_table_with_no_taxon_is_one_group(build, animals):
    unnamed = animals.drop(columns="taxon")
    assert build(pb.plot_masses(unnamed)).ticks("y") == ["all"]
    assert set(build(pb.plot_predictors(unnamed)).layer("point")["color"]) == {BLUE}


@pytest.mark.parametrize("plot", [pb.plot_masses, pb.plot_predictors])
def test_a_misspelt_group_or_nothing_to_draw_is_an_error(animals, plot):
    with pytest.raises(pb.InputError, match=r"no column 'taxa'. Did you mean 'taxon'"):
        plot(animals, by="taxa")
    with pytest.raises(pb.InputError, match=r"(?i)no row"):
        plot(animals.assign(mass_mg=np.nan))


def test_predictors_leave_out_the_speeds_of_animals_that_do_not_sink(build, animals):
    figure = build(pb.plot_predictors(animals))
    assert figure.panels("panel") == ["area (px)", "speed (px/s)"]
    assert_allclose(figure.xy(panel=1), [[1, 1], [2, 2], [3, 3], [1, 0], [2, 1]])
    assert_allclose(figure.xy(panel=2), [[2, 1], [1, 0], [3, 1]])
    assert list(figure.layer("point").query("PANEL == 1")["color"]) == [BLUE, BLUE, BLUE, ORANGE, ORANGE]
    assert figure.titles == ("", "mass (mg)")


def test_rare_groups_are_grey(build):
    table = pd.DataFrame({"taxon": list("aabbccddeeffgghi"), "mass_mg": 1.0, "area_px": range(1, 17)})
    figure = build(pb.plot_predictors(table))
    assert figure.scale("color").get_labels() == [*"abcdefg", "2 others"]
    assert list(figure.layer("point")["color"] == GREY) == [False] * 14 + [True] * 2


def test_colours_follow_a_factors_levels(build, animals):
    figure = build(pb.plot_predictors(animals.astype({"taxon": pd.CategoricalDtype(["bee", "cod", "ant"])})))
    assert figure.scale("color").get_labels() == ["bee", "ant"]


def test_a_figure_keeps_the_tables_columns_that_have_names_of_their_own(animals):
    odd = pd.DataFrame(0, animals.index, ["", "note", "note"])
    data = pb.plot_masses(pd.concat([animals, odd], axis=1)).data
    assert list(data.columns) == [*animals.columns, "note", "group", "value"]


def test_many_points_are_thinned(build):
    figure = build(pb.plot_predictors(pd.DataFrame({"mass_mg": 1.0, "area_px": range(1, 6001)})))
    assert len(figure.layer("point")) == 5000
    assert figure.caption == "A random 5,000 of 6,000 points"


@pytest.fixture
def drops():
    return pd.DataFrame(
        {
            "specimen": ["7", "7", "7", "8"],
            "run": ["first", "first", "second", "first"],
            "camera": ["1", "2", "1", "1"],
            "time": pd.to_datetime([10.0, 10.5, 60.0, 0.0], unit="s"),
            "position_px": [5, 55, 20, 0],
            "area_px": [900, 700, 800, 1],
            "flag_edge": [False, True, False, False],
        }
    )


def test_a_track_is_timed_from_the_start_of_each_run(build, drops):
    figure = build(pb.plot_track(drops, 7))
    assert figure.panels("panel") == ["area (px)", "area (px)", "position (px)", "position (px)"]
    assert figure.panels("run") == ["first", "second", "first", "second"]
    assert_allclose(figure.xy(panel=1), [[0, 900], [0.5, 700]])
    assert_allclose(figure.xy(panel=2), [[0, 800]])
    assert_allclose(figure.xy(panel=3), [[0, 5], [0.5, 55]])
    first_panel = figure.layer("point").query("PANEL == 1")
    assert list(first_panel["shape"]) == ["o", "x"]
    assert list(first_panel["color"]) == [BLUE, ORANGE]
    assert figure.titles == ("time (s)", "")


def test_a_track_with_no_times_counts_frames(build, drops):
    figure = build(pb.plot_track(drops.assign(time=pd.NaT, camera="1"), "7"))
    assert_allclose(figure.xy(panel=1), [[1, 900], [2, 700]])
    assert figure.title("x") == "frame"


def test_an_unknown_specimen_has_no_track(drops):
    with pytest.raises(pb.InputError, match="no specimen '9'"):
        pb.plot_track(drops, "9")
