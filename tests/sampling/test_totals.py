"""Totals, densities and their draws."""

import numpy as np
import pandas as pd
import pytest
from conftest import simulated_specimens

import pybiomass as pb

SHEET = pd.DataFrame(
    {"Sample": list("ABCD"), "site": list("xxyy"), "fraction": [1, 0.25, 1, 0.5], "area_m2": [0.1, 0.1, 0.2, 0.3]}
)


@pytest.fixture(scope="module")
def model():
    return pb.fit(simulated_specimens())


def test_a_total_of_weights_is_exact(model, specimens):
    total = pb.totals(model, specimens).iloc[0]
    assert total.biomass_mg == pytest.approx(specimens.mass_mg.sum())
    assert total.biomass_lower_mg == total.biomass_mg
    assert total.biomass_upper_mg == total.biomass_mg


def test_weighed_animals_count_at_their_weight_and_the_rest_at_their_estimate(model, specimens):
    specimens.loc[::2, "mass_mg"] = np.nan
    specimens.loc[0, "area_px"] = np.nan
    specimens.loc[2, "taxon"] = "new"
    with pytest.warns(pb.DataWarning, match="1 of 150 animals have no estimate"):
        total = pb.totals(model, specimens).iloc[0]

    each = specimens.mass_mg.fillna(model.predict(specimens).pred_mean)
    assert total.n == 150
    assert total.n_weighed == 75
    assert total.n_no_estimate == 1
    assert total.biomass_mg == pytest.approx(each.sum())
    assert total.share_new_taxon == pytest.approx(each[2] / each.sum())


@pytest.mark.parametrize(
    "formula", ["log(mass_mg) ~ log(area_px)", "log(mass_mg) ~ log(area_px) + (1 | taxon) + (1 | sample)"]
)
def test_one_animals_total_has_its_prediction_interval(specimens, formula):
    model = pb.fit(specimens, formula)
    few = specimens[::31]
    totals = pb.totals(model, few, "specimen", use_weights=False, draws=40_000)
    predicted = model.predict(few)
    np.testing.assert_allclose(totals.biomass_lower_mg, predicted.pred_lower, rtol=0.04)
    np.testing.assert_allclose(totals.biomass_upper_mg, predicted.pred_upper, rtol=0.04)


def test_the_models_error_does_not_average_out(model, specimens):
    many = pd.concat([specimens.drop(columns=["mass_mg", "specimen"])] * 100)
    total = pb.totals(model, many).iloc[0]
    assert 0.08 < np.log(total.biomass_upper_mg / total.biomass_lower_mg) < 0.3
    draws = pb.total_draws(model, many, "sample").pivot(index="draw", columns="sample", values="biomass_mg")
    assert draws.corr().min().min() > 0.25
    assert draws.sum(axis=1).quantile(0.975) == pytest.approx(total.biomass_upper_mg, rel=0.005)


def test_densities_by_hand_with_empty_samples_as_zeros(model, specimens):
    sums = specimens.groupby("sample").mass_mg.sum()
    samples = pb.totals(model, specimens, "sample", samples=SHEET)
    np.testing.assert_allclose(samples.biomass_mg_m2, [sums.A / 0.1, sums.B * 4 / 0.1, sums.C / 0.2, 0])
    sites = pb.totals(model, specimens, "site", samples=SHEET)
    np.testing.assert_allclose(sites.biomass_mg_m2, [(sums.A + 4 * sums.B) / 0.2, sums.C / 0.5])


def test_only_subsampled_densities_of_weighed_animals_are_uncertain(model, specimens):
    totals = pb.totals(model, specimens, "sample", samples=SHEET)
    uncertain = totals.biomass_upper_mg_m2 > totals.biomass_mg_m2
    assert list(totals["sample"][uncertain]) == ["B", "D"]


def test_the_matrix_holds_the_samples_densities(model, specimens):
    matrix = pb.biomass_matrix(model, specimens, samples=SHEET).set_index("sample")
    totals = pb.totals(model, specimens, "sample", samples=SHEET)
    assert matrix.shape == (4, 5)
    np.testing.assert_allclose(matrix.sum(axis=1), totals.biomass_mg_m2)


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (SHEET[1:], "lacks the samples 'A'"),
        (SHEET.assign(fraction=25), "fraction above 0 and at most 1"),
        (SHEET.rename(columns={"area_m2": "area"}), "unit of 'area'"),
        (pd.concat([SHEET, SHEET]), "listed twice"),
    ],
)
def test_a_doubtful_sample_sheet_is_refused(model, specimens, sheet, cause):
    with pytest.raises(pb.InputError, match=cause):
        pb.totals(model, specimens, "sample", samples=sheet)


@pytest.fixture
def batch_and_limit(specimens):
    """Two animals that weigh 9 mg together, and one that is below 0.01 mg."""
    return specimens[:3].assign(
        mass_mg=np.nan,
        batch=["b", "b", None],
        batch_size=2,
        batch_mass_mg=[9, 9, np.nan],
        mass_below_mg=[np.nan, np.nan, 0.01],
    )


def test_a_whole_batch_is_exact(model, batch_and_limit):
    batch = pb.totals(model, batch_and_limit, "batch").iloc[0]
    assert [batch.biomass_lower_mg, batch.biomass_mg, batch.biomass_upper_mg] == pytest.approx([9, 9, 9])


def test_an_animal_below_a_limit_is_drawn_below_it(model, batch_and_limit):
    light = pb.totals(model, batch_and_limit, "batch").iloc[1]
    assert 0 < light.biomass_lower_mg < light.biomass_mg < light.biomass_upper_mg < 0.01


def test_a_batch_that_is_split_between_totals_is_shared_out_and_uncertain(model, batch_and_limit):
    members = pb.totals(model, batch_and_limit[:2], "specimen")
    assert members.biomass_mg.sum() == pytest.approx(9)
    assert (members.biomass_lower_mg < members.biomass_mg).all()


def test_half_a_batch_is_not_weighed(model, batch_and_limit):
    assert pb.totals(model, batch_and_limit[:1]).n_weighed[0] == 0


def test_part_of_a_named_batch_does_not_weigh_what_the_whole_did(specimens):
    cups = specimens.assign(cup=specimens.index // 2)
    cups["mass_mg"] = cups.groupby("cup").mass_mg.transform("sum")
    model = pb.fit(cups, "log(mass_mg) ~ log(area_px)", batch="cup")
    total = pb.totals(model, cups[:3]).iloc[0]
    assert total.n_weighed == 2
    assert total.biomass_mg == pytest.approx(cups.mass_mg[0] + model.predict(cups).pred_mean[2])


def test_rows_with_no_key_are_kept(model, specimens):
    specimens.loc[:4, "sample"] = None
    totals = pb.totals(model, specimens, ["sample", "taxon"])
    assert totals.n.sum() == 150
    assert totals.n[totals["sample"].isna()].sum() == 5


def test_a_site_that_only_the_specimens_name_has_its_own_area(model, specimens):
    sheet = SHEET[:3].rename(columns={"Sample": "sample"})
    with_sites = specimens.merge(sheet[["sample", "site"]])
    with pytest.warns(pb.DataWarning, match="describe the samples"):
        found = pb.totals(model, with_sites, "site", samples=sheet.drop(columns="site"))
    pd.testing.assert_frame_equal(found, pb.totals(model, specimens, "site", samples=sheet))


def test_a_matrix_says_where_it_has_missing_values():
    animals = pd.DataFrame({"sample": ["A", "B"], "taxon": ["Baetis", "Caenis"], "length_mm": [5, np.nan]})
    with pytest.warns(pb.DataWarning, match="missing values under 'Caenis'"):
        matrix = pb.biomass_matrix(pb.from_equations(), animals)
    assert matrix.Caenis.isna().tolist() == [False, True]
