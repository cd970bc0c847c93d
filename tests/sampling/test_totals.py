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


def test_weighed_animals_count_at_their_weight(model, specimens):
    total = pb.totals(model, specimens).iloc[0]
    assert (
        total.biomass_lower_mg == total.biomass_mg == total.biomass_upper_mg == pytest.approx(specimens.mass_mg.sum())
    )
    specimens.loc[::2, "mass_mg"], specimens.loc[0, "area_px"], specimens.loc[2, "taxon"] = np.nan, np.nan, "new"
    with pytest.warns(pb.DataWarning, match="1 of 150 animals have no estimate"):
        total = pb.totals(model, specimens).iloc[0]
    each = specimens.mass_mg.fillna(model.predict(specimens).pred_mean)
    assert (total.n, total.n_weighed, total.n_no_estimate) == (150, 75, 1)
    assert (total.biomass_mg, total.share_new_taxon) == pytest.approx((each.sum(), each[2] / each.sum()))


@pytest.mark.parametrize(
    "formula", ["log(mass_mg) ~ log(area_px)", "log(mass_mg) ~ log(area_px) + (1 | taxon) + (1 | sample)"]
)
def test_one_animals_total_has_its_prediction_interval(specimens, formula):
    model = pb.fit(specimens, formula)
    totals, predicted = (
        pb.totals(model, specimens[::31], "specimen", use_weights=False, draws=40_000),
        model.predict(specimens[::31]),
    )
    np.testing.assert_allclose(
        totals[["biomass_lower_mg", "biomass_upper_mg"]], predicted[["pred_lower", "pred_upper"]], rtol=0.04
    )


def test_the_models_error_does_not_average_out(model, specimens):
    many = pd.concat([specimens.drop(columns=["mass_mg", "specimen"])] * 100)
    total = pb.totals(model, many).iloc[0]
    assert 0.08 < np.log(total.biomass_upper_mg / total.biomass_lower_mg) < 0.3
    draws = pb.total_draws(model, many, "sample").pivot(index="draw", columns="sample", values="biomass_mg")
    assert draws.corr().min().min() > 0.7
    assert draws.sum(axis=1).quantile(0.975) == pytest.approx(total.biomass_upper_mg, rel=0.005)


def test_densities_by_hand_with_empty_samples_as_zeros(model, specimens):
    sums = specimens.groupby("sample").mass_mg.sum()
    totals = pb.totals(model, specimens, "sample", samples=SHEET)
    np.testing.assert_allclose(totals.biomass_mg_m2, [sums.A / 0.1, sums.B * 4 / 0.1, sums.C / 0.2, 0])
    assert list(totals.biomass_upper_mg_m2 > totals.biomass_mg_m2) == [
        False,
        True,
        False,
        False,
    ]  # only B was subsampled
    sites = pb.totals(model, specimens, "site", samples=SHEET)
    np.testing.assert_allclose(sites.biomass_mg_m2, [(sums.A + 4 * sums.B) / 0.2, sums.C / 0.5])
    matrix = pb.biomass_matrix(model, specimens, samples=SHEET).set_index("sample")
    assert matrix.shape == (4, 5)
    np.testing.assert_allclose(matrix.sum(axis=1), totals.biomass_mg_m2)


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (SHEET[1:], "lacks the samples 'A'"),
        (SHEET.assign(fraction=25), "fraction above 0 and at most 1"),
        (SHEET.rename(columns={"area_m2": "area_cm2"}), "unit of 'area_cm2'"),
        (pd.concat([SHEET, SHEET]), "listed twice"),
    ],
)
def test_a_doubtful_sample_sheet_is_refused(model, specimens, sheet, cause):
    with pytest.raises(pb.InputError, match=cause):
        pb.totals(model, specimens, "sample", samples=sheet)


def test_batches_and_limits(model, specimens):
    table = specimens[:3].assign(
        mass_mg=np.nan,
        batch=["b", "b", None],
        batch_size=2,
        batch_mass_mg=[9, 9, np.nan],
        mass_below_mg=[np.nan, np.nan, 0.01],
    )
    whole = pb.totals(model, table, "batch")
    assert list(whole.iloc[0][["biomass_lower_mg", "biomass_mg", "biomass_upper_mg"]]) == pytest.approx([9, 9, 9])
    assert 0 < whole.biomass_lower_mg[1] < whole.biomass_mg[1] < whole.biomass_upper_mg[1] < 0.01
    split = pb.totals(model, table[:2], "specimen")
    assert split.biomass_mg.sum() == pytest.approx(9)
    assert (split.biomass_lower_mg < split.biomass_mg).all()
    assert pb.totals(model, table[:1]).n_weighed[0] == 0  # half a batch does not weigh 9


def test_part_of_a_named_batch_does_not_weigh_what_the_whole_did(specimens):
    cups = specimens.assign(cup=specimens.index // 2)
    cups["mass_mg"] = cups.groupby("cup").mass_mg.transform("sum")
    model = pb.fit(cups, "log(mass_mg) ~ log(area_px)", batch="cup")
    total = pb.totals(model, cups[:3]).iloc[0]
    assert total.n_weighed == 2
    assert total.biomass_mg == pytest.approx(cups.mass_mg[0] + model.predict(cups).pred_mean[2])


def test_rows_with_no_key_are_kept(model, specimens):
    totals = pb.totals(
        model, specimens.assign(sample=specimens["sample"].mask(specimens.index < 5)), ["sample", "taxon"]
    )
    assert (totals.n.sum(), totals.n[totals["sample"].isna()].sum()) == (150, 5)
