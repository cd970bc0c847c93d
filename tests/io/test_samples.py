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
        ({"area (cm2)": [900, 900]}, "Name that column 'area_m2'"),
        ({"split": [2, 4]}, "Name that column 'fraction'"),
    ],
)
def test_what_would_leave_the_densities_wrong_is_refused(columns, cause):
    with pytest.raises(pb.InputError, match=cause):
        read_samples(pd.DataFrame({"sample": ["S1", "S2"]} | columns))
