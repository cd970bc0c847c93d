"""The sample sheet."""

import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.io.samples import read_samples


def test_headers_get_our_names_and_other_columns_are_carried(tmp_path):
    text = "Samples of 2024\nSample ID;Site;Subsample fraction;Sampled area (m²)\n01;up;0,5;0,09\n02;down;1;0,25"
    (tmp_path / "samples.csv").write_text(text, "utf-8")
    assert read_samples(tmp_path / "samples.csv").to_dict("list") == {
        "sample": ["01", "02"],
        "fraction": [0.5, 1],
        "area_m2": [0.09, 0.25],
        "Site": ["up", "down"],
    }


def test_samples_are_whole_and_have_no_area_unless_the_sheet_says():
    sheet = pd.DataFrame({"sample": ["S1"], "study area": ["north"]})
    assert read_samples(sheet).to_dict("list") == {"sample": ["S1"], "fraction": [1], "study area": ["north"]}


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"sample": ["S1", "S1"]}, "'S1' are listed twice"),
        ({"fraction": [1, 50]}, "'S2' need a fraction above 0 and at most 1"),
        ({"area_m2": [0, 1]}, "'S1' need an area above 0"),
        ({"sample": ["S1", "s1"]}, "'s1' are listed twice"),
        ({"area": [900, 900]}, "Name that column 'area_m2'"),
        ({"split": [2, 4]}, "Name that column 'fraction'"),
        ({"% sorted": [1, 0.5]}, "headed as percentages, but none is above 1"),
        ({"subsampled": ["no", "yes"]}, "'subsampled' may give the share"),
        ({"fraction": ["most", "some"]}, "'fraction' may give the share"),
        ({"dilution": [1, 4]}, "'dilution' may give the share"),
        ({"% unsorted": [0, 75]}, "'% unsorted' may give the share"),
        ({"Teil": ["1/4", "1/2"]}, "'Teil' may give the share"),
        ({"proportion": [1, 0.5], "% sorted": [100, 25]}, "they differ"),
        ({"fraction": ["1", "04-Jan"]}, "turns 1/4 into a date"),
        ({"Surber area (m2)": [0.09, 0.09], "No. of Surbers": [3, 3]}, "may be one part's"),
    ],
)
def test_what_would_leave_the_densities_wrong_is_refused(columns, cause):
    with pytest.raises(pb.InputError, match=cause):
        read_samples(pd.DataFrame({"sample": ["S1", "S2"]} | columns))


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("fraction", ["1", "1/2", "1/4"]),
        ("Fraction", ["whole", "½", "¼"]),
        ("fraction", ["all", "half", "a quarter"]),
        ("sorted", ["whole", "Half", "quarter"]),
        ("split", ["1/1", "1/2", "1/4"]),
        ("proportion", ["1", ".5", ".25"]),
        ("% subsampled", ["100%", "50%", "25 %"]),
        ("Percent sorted", ["100", "50", "25"]),
        ("subsampling factor", ["1", "2", "4"]),
        ("cells picked", None),
    ],
)
def test_fractions_as_people_write_them(header, cells):
    sheet = pd.DataFrame({"sample": ["S1", "S2", "S3"], header: cells or ["24", "12", "6"]})
    if cells is None:
        with pytest.raises(pb.InputError, match=header):
            read_samples(sheet)
    else:
        assert list(read_samples(sheet).fraction) == [1, 0.5, 0.25]


@pytest.mark.parametrize(
    "columns",
    [{"Area (cm²)": [900]}, {"Surber area m^2": [0.09]}, {"area": ["900 cm2"]}, {"area": [9], "unit": ["dm2"]}],
)
def test_areas_are_converted_from_the_unit_that_is_stated(columns):
    assert list(read_samples(pd.DataFrame({"sample": ["S1"]} | columns)).area_m2) == [0.09]


def test_what_describes_the_habitat_is_no_fraction_or_area():
    habitat = {"% canopy cover": [100, 50], "proportion sand": [0.5, 0.25], "catchment area (km2)": [3, 4]}
    table = read_samples(pd.DataFrame({"sample": ["S1", "S2"]} | habitat))
    assert list(table.columns) == ["sample", "fraction", *habitat]
    assert list(table.fraction) == [1, 1]


def test_an_excluded_sample_is_left_out_and_named():
    sheet = pd.DataFrame({"sample": ["S1", "S2"], "fraction": [1, None], "Exclude": [None, "jar broke"]})
    with pytest.warns(pb.DataWarning, match="excludes the samples 'S2'"):
        assert list(read_samples(sheet)["sample"]) == ["S1"]


def test_the_console_says_which_columns_were_used(capsys):
    read_samples(pd.DataFrame({"sample": ["S1"], "% sorted": [25], "area (cm2)": [900]}))
    assert "'% sorted', as percentages; the areas are 'area (cm2)', converted from cm2" in capsys.readouterr().err


def test_a_remark_that_rejects_a_sample_is_named():
    sheet = pd.DataFrame({"sample": ["S1", "S2"], "notes": ["rain", "net torn, do not use"]})
    with pytest.warns(pb.DataWarning, match="samples 'S2' are counted, whatever 'notes' says"):
        read_samples(sheet)


def test_a_sheet_may_say_that_nothing_was_subsampled():
    assert list(read_samples(pd.DataFrame({"sample": ["S1", "S2"], "subsampled": "no"})).fraction) == [1, 1]
