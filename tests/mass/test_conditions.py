"""The conditions that a model holds under."""

import pandas as pd
import pytest

import pybiomass as pb


def test_other_conditions_are_flagged(specimens):
    model = pb.fit(specimens.assign(px_per_mm=49.6), mass_type="dry", ethanol_pct=75)
    new = specimens[:3].assign(mass_type=["DM", "AFDM", None], ethanol_pct=[75, 75, 96])
    with pytest.warns(pb.DataWarning, match="mass_type|ethanol_pct"):
        assert list(model.predict(new).flag_mismatch) == [False, True, True]


def test_a_model_in_millimetres_holds_at_any_scale(specimens):
    table = specimens.assign(px_per_mm=50.0, area_mm2=specimens.area_px / 2500)
    model = pb.fit(table, size="area_mm2", speed=False)
    pd.testing.assert_frame_equal(model.predict(table.assign(px_per_mm=30.0)), model.predict(table))


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        ("dry mass (mg)", "dry"),
        ("AFDM_mg", "ash-free"),
        ("Ash-free dry mass (mg)", "ash-free"),
        ("wet weight mg", "wet"),
    ],
)
def test_the_sheets_header_gives_the_kind_of_mass(specimens, header, kind):
    sheet = specimens[["specimen", "mass_mg"]][:100].rename(columns={"mass_mg": header})
    table = pb.summarize(specimens[["specimen", "area_px"]], sheet)
    assert pb.fit(table).glance().mass_type[0] == kind
