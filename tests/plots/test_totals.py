"""The figure of totals."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pybiomass as pb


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


def test_the_largest_total_is_at_the_top(build, totals):
    figure = build(pb.plot_totals(totals))
    assert figure.ticks("y") == ["A · ant", "A · bee"]
    assert_allclose(figure.xy(), [[20, 2], [5, 1]])
    assert_allclose(figure.layer("segment")[["x", "xend"]], [[15, 30], [4, 7]])
    assert_allclose(figure.layout.panel_scales_x[0].final_limits, [0, 30])
    assert figure.titles == ("biomass (mg)", "")


def test_densities_are_drawn_where_there_are_any(build, totals):
    densities = totals.assign(biomass_mg_m2=[50, 2, 9], biomass_lower_mg_m2=1, biomass_upper_mg_m2=60)
    figure = build(pb.plot_totals(densities))
    assert figure.ticks("y") == ["A · bee", "B · ant", "A · ant"]
    assert_allclose(figure.xy(), [[50, 3], [9, 2], [2, 1]])
    assert figure.title("x") == "biomass (mg/m²)"


def test_one_total_of_everything(build, totals):
    assert build(pb.plot_totals(totals.drop(columns=["sample", "taxon"])[:1])).ticks("y") == ["all"]


def test_only_the_largest_are_drawn(build):
    many = pd.DataFrame({"sample": range(35), "n": 1, "biomass_mg": range(35)})
    figure = build(pb.plot_totals(many.assign(biomass_lower_mg=0, biomass_upper_mg=40)))
    assert figure.ticks("y") == [str(sample) for sample in range(5, 35)]
    assert figure.caption == "The 30 largest of 35"


def test_another_table_is_refused(totals):
    with pytest.raises(pb.InputError, match="biomass_lower_mg"):
        pb.plot_totals(totals[["sample", "n"]])
