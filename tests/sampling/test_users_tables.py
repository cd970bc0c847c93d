"""A user's own data frames: letter case, units, rows of totals, empty samples, and columns that are meant for us."""

import pandas as pd
import pytest
from conftest import simulated_specimens

import pybiomass as pb

SPECIMENS = simulated_specimens(each=8)[["specimen", "taxon", "area_px", "mass_mg"]].assign(
    sample=lambda table: ["S1", "S2"] * (len(table) // 2)
)
SHEET = pd.DataFrame({"sample": ["S1", "S2"], "site": ["Up", "Up"], "area_m2": 0.1})


@pytest.fixture(scope="module")
def model():
    return pb.fit(SPECIMENS)


def test_headers_in_any_letter_case_give_the_same_totals(model):
    expected = pb.totals(model, SPECIMENS, ["site", "taxon"], samples=SHEET)
    shouted = SPECIMENS.rename(columns=str.upper)
    for fitted in (model, pb.fit(shouted)):
        totals = pb.totals(fitted, shouted, ["site", "taxon"], samples=SHEET.rename(columns=str.title))
        pd.testing.assert_frame_equal(totals, expected)


def test_samples_and_sites_in_any_letter_case_are_one(model):
    mixed = SPECIMENS.assign(sample=SPECIMENS["sample"].mask(SPECIMENS.index == 0, "s1"))
    assert list(pb.totals(model, mixed, "sample")["sample"]) == ["S1", "S2"]
    assert len(pb.totals(model, mixed, "site", samples=SHEET.assign(site=["Up", "UP"]))) == 1


def test_taxa_that_are_fitted_apart_for_a_stray_space_are_named():
    stray = SPECIMENS.assign(taxon=SPECIMENS["taxon"].mask(SPECIMENS.index == 0, SPECIMENS["taxon"][0] + " "))
    with pytest.warns(pb.DataWarning, match="are fitted apart from"):
        pb.fit(stray)


def test_weights_in_grams_count_for_a_model_in_milligrams(model):
    in_grams = SPECIMENS.assign(mass_g=SPECIMENS["mass_mg"] / 1000).drop(columns="mass_mg")
    assert pb.totals(model, in_grams)["biomass_mg"][0] == pytest.approx(SPECIMENS["mass_mg"].sum())


def test_a_row_of_totals_in_a_data_frame_is_refused(model):
    total = pd.DataFrame({"taxon": ["Total"], "area_px": [90_000], "mass_mg": [SPECIMENS["mass_mg"].sum()]})
    with_total = pd.concat([SPECIMENS, total], ignore_index=True)
    for use in (pb.fit, lambda table: pb.totals(model, table)):
        with pytest.raises(pb.InputError, match="'Total' sum up the other rows"):
            use(with_total)


@pytest.mark.parametrize("function", [pb.totals, pb.total_draws, pb.sample_means, pb.biomass_matrix])
def test_a_sample_with_no_animals_is_named(model, function):
    with pytest.warns(pb.DataWarning, match="samples 'S2' have no animals, and count as zeros"):
        function(model, SPECIMENS[SPECIMENS["sample"] == "S1"], samples=SHEET)


@pytest.mark.parametrize("column", [{"no_ind": 3}, {"Exclude": True}, {"fraction": 0.5}])
def test_a_column_that_would_change_the_total_is_named(model, column):
    with pytest.warns(pb.DataWarning, match=f"'{next(iter(column))}'"):
        pb.totals(model, SPECIMENS.assign(**column))


@pytest.mark.parametrize("blank", [None, ""])
@pytest.mark.parametrize("label", [{"taxon": "Total"}, {"specimen": "Mean"}, {"specimen": "All"}, {}])
def test_a_last_row_that_sums_up_only_the_masses_is_refused(model, label, blank):
    row = dict.fromkeys(["specimen", "taxon", "sample"], blank) | label
    numbers = {"area_px": 9000, "speed_px_s": 300, "mass_mg": SPECIMENS["mass_mg"].sum()}
    with_total = pd.concat([SPECIMENS.assign(speed_px_s=400), pd.DataFrame([row | numbers])], ignore_index=True)
    for use in (pb.fit, lambda table: pb.totals(model, table)):
        with pytest.raises(pb.InputError, match="sum up the other rows"):
            use(with_total)


def test_wet_weights_are_not_added_to_dry_estimates():
    dry_model = pb.fit(SPECIMENS, mass_type="dry")
    wet = SPECIMENS.assign(mass_mg=5 * SPECIMENS["mass_mg"], mass_type="wet")
    with pytest.warns(pb.DataWarning, match="weights of another kind .'wet'. are not summed"):
        totals = pb.totals(dry_model, wet)
    assert totals["biomass_mg"][0] == pytest.approx(dry_model.predict(SPECIMENS)["pred_mean"].sum())
    assert totals["n_weighed"][0] == 0
