"""The figure of totals."""

import datetime
import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pybiomass as pb
from pybiomass.plots.style import BLUE, ORANGE


@pytest.fixture
def totals():
    return pd.DataFrame(
        {
            "sample": ["A", "A", "B"],
            "taxon": ["ant", "bee", "ant"],
            "n": 4,
            "biomass_mg": [5, 20, np.nan],
            "biomass_lower_mg": [4, 15, np.nan],
            "biomass_upper_mg": [7, 30, np.nan],
        }
    )


def crossed(**keys):
    """A row for each combination of the keys. The biomass is the row's number, from 1."""
    table = pd.DataFrame(itertools.product(*keys.values()), columns=list(keys))
    biomass = np.arange(1.0, len(table) + 1)
    return table.assign(n=1, biomass_mg=biomass, biomass_lower_mg=biomass - 0.5, biomass_upper_mg=biomass + 1)


def top_down(figure):
    return figure.ticks("y")[::-1]


def test_one_key_is_listed_in_the_tables_order(build):
    figure = build(pb.plot_totals(crossed(site=["Up", "Mid", "Down"])))
    assert top_down(figure) == ["Up", "Mid", "Down"]
    assert_allclose(figure.xy(), [[1, 3], [2, 2], [3, 1]])
    assert_allclose(figure.layer("segment")[["x", "xend"]], [[0.5, 2], [1.5, 3], [2.5, 4]])
    assert_allclose(figure.layout.panel_scales_x[0].final_limits, [0, 4])
    assert figure.titles == ("biomass (mg)", "")
    assert figure.caption is None


def test_a_factor_is_listed_in_the_order_of_its_levels(build):
    table = crossed(site=["Down", None, "Up"]).astype({"site": pd.CategoricalDtype(["Up", "Unvisited", "Down"])})
    figure = build(pb.plot_totals(table))
    assert top_down(figure) == ["Up", "Down", "(unknown)"]
    assert_allclose(figure.xy(), [[1, 2], [2, 1], [3, 3]])


@pytest.mark.parametrize(
    ("dates", "ticks"),
    [
        (pd.to_datetime(["2024-06-01", "2023-12-31"]), ["2023-12-31", "2024-06-01"]),
        ([datetime.date(2024, 6, 1), datetime.date(2023, 12, 31)], ["2023-12-31", "2024-06-01"]),
        (["2024-06-01", "2023-12-31"], ["2023-12-31", "2024-06-01"]),
        (["01/06/2024", "31/05/2024"], ["31/05/2024", "01/06/2024"]),
        (["1.6.2024", "2.5.2024"], ["2.5.2024", "1.6.2024"]),
        (["01/06/2024", "02/05/2024"], ["01/06/2024", "02/05/2024"]),  # either could be first
        (["May", "June"], ["May", "June"]),
    ],
)
def test_dates_run_from_left_to_right(build, dates, ticks):
    figure = build(pb.plot_totals(crossed(date=dates)))
    assert figure.ticks("x") == ticks
    assert figure.titles == ("", "biomass (mg)")


@pytest.mark.parametrize("keys", list(itertools.permutations(["site", "date", "taxon"])))
def test_sites_are_colours_and_taxa_are_panels(build, keys):
    table = crossed(site=["Up", "Down"], date=["2024-06-01", "2024-05-01"], taxon=["bee", "ant"])
    figure = build(pb.plot_totals(table[[*keys, *table.columns[3:]]]))
    assert figure.panels("panel") == ["bee", "ant"]
    assert figure.scale("color").get_labels() == ["Up", "Down"]
    bees = figure.layer("point").query("PANEL == 1").sort_values("x")
    assert_allclose(bees[["x", "y"]], [[0.825, 3], [1.175, 7], [1.825, 1], [2.175, 5]])
    assert list(bees["color"]) == [BLUE, ORANGE, BLUE, ORANGE]
    limits = figure.layer("linerange").query("PANEL == 1").sort_values("x")
    assert_allclose(limits[["x", "ymax"]], bees[["x", "y"]] + [0, 1])
    assert figure.caption == "Each panel has its own scale"


def test_too_many_sites_for_colours_are_panels_on_one_scale(build):
    figure = build(pb.plot_totals(crossed(site=list("hgfedcba"), date=["2024-05-01", "2024-06-01"])))
    assert figure.panels("panel") == list("hgfedcba")
    assert len(figure.layout.panel_scales_y) == 1


def test_samples_within_sites_and_dates_are_one_list(build):
    table = crossed(site=["Up", "Down"], date=["2024-06-01", "2024-05-01"], sample=[0])
    figure = build(pb.plot_totals(table.assign(sample=["S9", "S10", "S2", "S1"])))
    assert top_down(figure) == [
        "Up · 2024-05-01 · S10",
        "Up · 2024-06-01 · S9",
        "Down · 2024-05-01 · S1",
        "Down · 2024-06-01 · S2",
    ]


def test_a_row_with_no_estimate_keeps_its_place(build, totals):
    figure = build(pb.plot_totals(totals))
    assert figure.panels("panel") == ["ant", "bee"]
    assert top_down(figure) == ["A", "B"]
    assert figure.caption == "Each panel has its own scale. No estimate for 1 of 3 rows"


def test_densities_are_drawn_where_there_are_any(build, totals):
    densities = totals.assign(biomass_mg_m2=[50, 2, 9], biomass_lower_mg_m2=1, biomass_upper_mg_m2=60)
    figure = build(pb.plot_totals(densities))
    assert_allclose(figure.xy(), [[50, 2], [9, 1]])
    assert figure.title("x") == "biomass (mg/m²)"


def test_the_means_of_samples(build):
    means = pd.DataFrame({"site": ["Up", "Down"], "n_samples": 3, "mean_mg_m2": [5, 15], "mean_lower_mg_m2": 1})
    figure = build(pb.plot_totals(means.assign(mean_upper_mg_m2=[9, 900], n_per_m2=40)))
    assert_allclose(figure.xy(), [[5, 2], [15, 1]])
    assert figure.title("x") == "mean biomass (mg/m²)"
    assert figure.figure.coordinates.limits.x == (0, 60)
    assert figure.caption == "Some intervals run off the figure"


def test_one_total_of_everything(build, totals):
    assert build(pb.plot_totals(totals.drop(columns=["sample", "taxon"])[:1])).ticks("y") == ["all"]


@pytest.mark.parametrize(
    "sizes",
    [
        {"sample": 300},
        {"date": 100},
        {"sample": 40, "taxon": 8},
        {"site": 2, "taxon": 150},
        {"sample": 35, "taxon": 31},
        {"site": 4, "date": 6, "taxon": 12},
        {"site": 9, "date": 4, "taxon": 5},
        {"site": 3, "depth": 2, "taxon": 5},
        {"x": 2, "place": 3, "panel": 2},
    ],
)
def test_every_row_has_a_place_of_its_own(build, sizes):
    table = crossed(**{name: range(size) for name, size in sizes.items()})
    figure = build(pb.plot_totals(table))
    points = figure.layer("point")
    biomass, place = ("y", "x") if figure.layers("linerange") else ("x", "y")
    assert_allclose(sorted(points[biomass]), table["biomass_mg"])
    assert not points.duplicated(["PANEL", place]).any()


def test_a_long_list_is_split_into_parts(build):
    figure = build(pb.plot_totals(crossed(sample=range(130))))
    assert figure.panels("part") == ["1 to 44", "45 to 88", "89 to 130"]
    assert top_down(figure) == [str(sample) for sample in range(44)]


def test_another_table_is_refused(totals):
    with pytest.raises(pb.InputError, match="biomass_lower_mg"):
        pb.plot_totals(totals[["sample", "n"]])
