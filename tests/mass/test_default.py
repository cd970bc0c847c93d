"""The default model: what it is made of, and that its summaries describe the fit that makes its estimates."""

import numpy as np
import pandas as pd
import pytest
from conftest import log_width, simulated_specimens

import pybiomass as pb


@pytest.mark.parametrize(("taxa", "each"), [(1, 30), (2, 30), (2, 2), (20, 2), (6, 1)])
def test_it_keeps_the_taxon_however_few_are_weighed(taxa, each):
    table = simulated_specimens(taxa=taxa, each=each)
    model = pb.fit(table)
    assert model.glance().method[0] == "mixed"
    assert set(model.tidy("ran_vals").query("group == 'taxon'").level) == set(table.taxon)
    assert not model.predict(table).flag_new_taxon.any()


def test_a_rare_taxon_keeps_its_own_height():
    table = simulated_specimens(taxa=2, each=60, sd=0.2)
    rare = table.taxon == "taxon 1"
    table["mass_mg"] = table.mass_mg.mask(rare, 4 * table.mass_mg)
    predicted = pb.fit(table[:69]).predict(table[69:])
    assert predicted.pred_mean.sum() == pytest.approx(table.mass_mg[69:].sum(), rel=0.15)


def test_it_takes_any_measure_of_size(specimens):
    """A length that is the root of the area says the same, so the estimates are the same."""
    lengths = specimens.assign(length_mm=np.sqrt(specimens.area_px) / 20).drop(columns="area_px")
    by_length = pb.fit(lengths, size="length_mm")
    by_area = pb.fit(specimens)
    assert by_length.tidy().estimate[1] == pytest.approx(2 * by_area.tidy().estimate[1], rel=0.01)
    np.testing.assert_allclose(by_length.predict(lengths).pred_mean, by_area.predict(specimens).pred_mean, rtol=1e-4)
    assert set(by_length.predict(lengths).model_used) == {"length+speed"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"size": "length"}, "no column 'length'"),
        ({"size": "mass_mg"}, "must name a measure of size"),
        ({"size": "area_px", "formula": "mass_mg ~ area_px"}, "`size` does not apply"),
        ({"size": "speed_px_s", "method": "deep"}, "`size` does not apply"),
    ],
)
def test_a_size_that_cannot_be_used_is_refused(specimens, options, cause):
    with pytest.raises(pb.InputError, match=cause):
        pb.fit(specimens, **options)


@pytest.mark.parametrize("place", ["sample", "Site"])
def test_a_place_has_its_effect_and_a_new_one_is_less_certain(place):
    table = simulated_specimens(each=60, sd=0.1).drop(columns="sample")
    table[place] = np.arange(len(table)) % 6
    table["mass_mg"] *= np.exp(0.2 * (table[place] - 2.5))
    predicted = pb.fit(table).predict(table.iloc[[0, 0, 0, 0]].assign(**{place: [0, 5, 99, None]}))
    lightest, heaviest, *_ = predicted.pred_median
    assert np.log(heaviest / lightest) == pytest.approx(1, abs=0.08)
    assert list(predicted.flag_new_group) == [False, False, True, False]
    assert log_width(predicted)[2] > 2 * log_width(predicted)[0]


def test_the_site_may_come_from_the_sample_sheet(specimens):
    sheet = pd.DataFrame({"sample": ["A", "B", "C"], "site": ["Up", "Up", "Down"]})
    with_sites = specimens.merge(sheet)
    model = pb.fit(with_sites)
    totals = [pb.totals(model, table, samples=sheet, use_weights=False) for table in (specimens, with_sites)]
    pd.testing.assert_frame_equal(*totals)


@pytest.mark.parametrize("bend", [-0.1, 0, 0.1])
def test_it_finds_a_bend_and_shrinks_one_that_is_not_there(bend):
    table = simulated_specimens(each=200, sd=0.2)
    table["mass_mg"] *= np.exp(bend * np.log(table.area_px / 8000) ** 2)
    size_bend = pb.fit(table).tidy("ran_vals").query("group == 'all'").estimate.iloc[0]
    assert size_bend == pytest.approx(bend, abs=0.025)


def test_the_scatter_follows_the_balances_noise():
    table = simulated_specimens(taxa=1, each=800, sd=0.1)
    noise = 0.1 * table.mass_mg.median()
    table["mass_mg"] += np.random.default_rng(1).normal(0, noise, len(table))
    predicted = pb.fit(table[table.mass_mg > 0]).predict(table)
    expected = 2 * 1.96 * np.sqrt(0.1**2 + np.log1p((noise / predicted.pred_median) ** 2))
    assert np.median(np.abs(log_width(predicted) / expected - 1)) < 0.1


@pytest.mark.parametrize("dropped", [[], ["sample"], ["sample", "taxon"]])
def test_its_summaries_describe_the_fit_that_makes_the_estimates(specimens, dropped):
    table = specimens.drop(columns=dropped)
    model = pb.fit(table)
    log_estimates = np.log(model.predict(table).pred_median)
    np.testing.assert_allclose(model.augment().fitted, log_estimates)
    np.testing.assert_allclose(model.statsmodels.fittedvalues, log_estimates, atol=1e-4)
    np.testing.assert_allclose(model.statsmodels.fe_params, model.tidy().estimate, rtol=1e-4)
    np.testing.assert_allclose(model.statsmodels.bse_fe, model.tidy().std_error, rtol=1e-3)


def test_each_taxons_equation_gives_its_estimates(specimens):
    table = specimens.drop(columns="sample")
    model = pb.fit(table)
    for row in model.tidy("equations").itertuples():
        own = table[table.taxon == row.level]
        assert (row.n_weighed, row.size_min, row.size_max) == (len(own), own.area_px.min(), own.area_px.max())
        right = row.equation.split(" = ")[1].translate(str.maketrans({"×": "*", "−": "-", "^": "**", "I": ""}))
        np.testing.assert_allclose(own.eval(right), np.log(model.predict(own).pred_median), atol=0.01)


@pytest.mark.parametrize("options", [{}, {"method": "ols", "by": "taxon"}])
def test_an_unseen_taxon_is_flagged_and_wider(specimens, options):
    new = specimens[:3].assign(taxon=["taxon 0", "other", None], area_px=[8e3, 8e3, 1e7])
    predicted = pb.fit(specimens, **options).predict(new)
    assert list(predicted.flag_new_taxon) == [False, True, True]
    assert list(predicted.flag_extrapolated) == [False, False, True]
    assert log_width(predicted)[1] > 1.3 * log_width(predicted)[0]


def test_an_unseen_taxon_borrows_from_its_order():
    table = simulated_specimens(taxa=20, each=10)
    order = table.taxon.str[6:].astype(int) % 4
    with_orders = table.assign(Order=order.map("o{}".format), mass_mg=table.mass_mg * 4.0**order)
    model = pb.fit(with_orders)
    predicted = model.predict(table.iloc[[0, 0, 0]].assign(taxon="new", Order=["o0", "o3", None]))
    assert predicted.pred_median.iloc[1] / predicted.pred_median.iloc[0] > 20
    assert log_width(predicted)[2] > 1.3 * log_width(predicted)[0]
    assert model.predict(table).pred_median.equals(model.predict(with_orders).pred_median)


def test_a_fitted_sample_keeps_its_site(specimens):
    with_sites = specimens.assign(site=specimens["sample"].map({"A": "Up", "B": "Up", "C": "Down"}))
    model = pb.fit(with_sites)
    pd.testing.assert_frame_equal(model.predict(specimens), model.predict(with_sites))


@pytest.fixture
def one_rich_sample():
    """Half of the animals are weighed, and those of sample A are twice as heavy."""
    table = simulated_specimens(each=60, sd=0.1)
    table["mass_mg"] = (table.mass_mg * np.where(table["sample"] == "A", 2, 1))[::2]
    return table


@pytest.mark.parametrize("prefix", ["", "2027-"], ids=["same animal names", "new animal names"])
def test_next_seasons_samples_are_new_though_their_names_are_not(one_rich_sample, prefix):
    model = pb.fit(one_rich_sample)
    later = simulated_specimens(seed=1, each=60).assign(specimen=lambda rows: prefix + rows.specimen)
    renamed = later.assign(sample=later["sample"] + " in 2027")
    pd.testing.assert_frame_equal(model.predict(later), model.predict(renamed))
    assert model.predict(later).flag_new_group.all()


@pytest.mark.filterwarnings("error::pybiomass.errors.DataWarning")
def test_a_model_of_the_weighed_animals_alone_says_when_it_goes_by_a_samples_name(one_rich_sample):
    model = pb.fit(one_rich_sample.dropna(subset="mass_mg"))
    pb.totals(model, one_rich_sample, "sample")
    later = one_rich_sample.assign(specimen="2027-" + one_rich_sample.specimen, mass_mg=np.nan)
    with pytest.warns(pb.DataWarning, match="samples .*'A'.* are taken to be those of the same names"):
        pb.totals(model, later, "sample")
    model.predict(later.assign(sample=later["sample"] + " in 2027"))


def test_its_own_animals_keep_their_samples(one_rich_sample):
    model = pb.fit(one_rich_sample)
    whole = model.predict(one_rich_sample)
    assert not whole.flag_new_group.any()
    pd.testing.assert_frame_equal(model.predict(one_rich_sample[1::2]), whole[1::2])
    pd.testing.assert_frame_equal(model.predict(one_rich_sample.drop(columns="sample")), whole)
    pd.testing.assert_frame_equal(model.predict(one_rich_sample.rename(columns={"taxon": "Taxon"})), whole)
    assert not pb.cross_validate(one_rich_sample).flag_new_group.any()


def test_a_size_that_outweighs_the_rest_is_named(one_rich_sample):
    model = pb.fit(one_rich_sample)
    one_rich_sample.loc[1, "area_px"] *= 1000
    with pytest.warns(pb.DataWarning, match="one animal.*'001'"):
        pb.totals(model, one_rich_sample)
