"""The error of imaging only a fraction of a sample. benchmarks/sampling.py has the full study."""

import numpy as np
import pandas as pd
import pytest
from conftest import one_in, simulated_specimens

import pybiomass as pb

LIMITS = ["biomass_lower_whole_mg", "biomass_upper_whole_mg"]


@pytest.fixture(scope="module")
def model():
    return pb.fit(simulated_specimens(), "log(mass_mg) ~ log(area_px)")


def weighed(mass, sample="A", **columns):
    return pd.DataFrame({"mass_mg": mass, "area_px": 8000, "sample": sample, **columns})


def sheet_of(**fractions):
    return pd.DataFrame({"sample": list(fractions), "fraction": list(fractions.values())})


def covered(model, masses, samples, animals, fraction, rng):
    """Whether each of some samples' totals is in its interval, when they are split binomially and share a table."""
    whole = rng.choice(masses, (samples, animals))
    imaged = rng.random(whole.shape) < fraction
    names = np.array([f"S{number:03}" for number in range(samples)])
    specimens = weighed(whole[imaged], names.repeat(imaged.sum(axis=1)))
    sheet = pd.DataFrame({"sample": names, "fraction": fraction})
    totals = pb.totals(model, specimens, "sample", samples=sheet, draws=1000)
    truth = whole.sum(axis=1)
    return (totals.biomass_lower_whole_mg <= truth) & (truth <= totals.biomass_upper_whole_mg)


@pytest.mark.parametrize(("animals", "fraction"), one_in(2, [(20, 1 / 4), (100, 1 / 8)]))
@pytest.mark.parametrize(("tables", "samples"), [(1, 400), (200, 1)], ids=["together", "alone"])
def test_subsamples_of_the_lake_masses_are_covered(model, lake, animals, fraction, tables, samples):
    rng = np.random.default_rng(0)
    masses = lake.M_ind.to_numpy()
    hits = [covered(model, masses, samples, animals, fraction, rng) for _ in range(tables)]
    assert np.mean(hits) >= 0.9


def test_few_skewed_animals_are_covered(model):
    rng = np.random.default_rng(0)
    assert covered(model, rng.lognormal(0, 1.5, 5000), 400, 20, 1 / 4, rng).mean() >= 0.9


def test_many_equal_animals_have_the_binomial_interval(model):
    total = pb.totals(model, weighed(np.ones(2500)), samples=sheet_of(A=0.25), draws=20_000).iloc[0]
    half_width = 1.96 * np.sqrt(2500 * 0.75) / 0.25
    assert list(total[LIMITS] - 10_000) == pytest.approx([-half_width, half_width], rel=0.05)


def test_an_absent_taxon_has_an_upper_limit_that_suits_its_mass_and_the_fraction(model):
    specimens = weighed([0.1] * 200 + [10] * 200, taxon=["midge"] * 200 + ["snail"] * 200)
    sheet = sheet_of(A=1, B=1, C=1 / 2, D=1 / 8)
    totals = pb.totals(model, specimens, ["sample", "taxon"], samples=sheet, draws=20_000)
    absent = totals[totals.n == 0].set_index(["sample", "taxon"])
    assert (absent[["biomass_upper_mg", "biomass_lower_whole_mg", "biomass_whole_mg"]] == 0).all(axis=None)

    upper = absent.biomass_upper_whole_mg
    assert list(upper["B"]) == [0, 0]
    for sample, fraction in [("C", 1 / 2), ("D", 1 / 8)]:
        animals = upper[sample] / [0.1, 10]
        chance_of_finding_none = (1 - fraction) ** animals
        assert chance_of_finding_none.between(0.025, 0.1).all()


def test_a_site_allows_for_its_least_imaged_sample(model):
    sheet = sheet_of(A=1, B=1 / 8).assign(site="x")
    site = pb.totals(model, weighed([1.0, 2.0, 3.0]), "site", samples=sheet).iloc[0]
    assert site.biomass_lower_whole_mg == 6
    assert site.biomass_upper_whole_mg > 12


def test_with_no_mass_at_all_there_is_no_limit(model):
    with pytest.warns(pb.DataWarning, match="no limit for what the subsamples missed"):
        total = pb.totals(model, weighed([1.0])[:0], samples=sheet_of(A=0.5)).iloc[0]
    assert total.biomass_whole_mg == 0
    assert np.isnan(total.biomass_upper_whole_mg)


@pytest.mark.parametrize("use_weights", [True, False])
def test_the_draws_are_those_of_the_interval_and_agree_with_the_estimate(model, specimens, use_weights):
    options = {"by": "sample", "samples": sheet_of(A=1 / 8, B=1 / 2, C=0.95), "use_weights": use_weights}
    totals = pb.totals(model, specimens, **options)
    draws = pb.total_draws(model, specimens, **options).groupby("sample")
    np.testing.assert_allclose(draws.biomass_whole_mg.quantile([0.025, 0.975]).unstack(), totals[LIMITS])
    scaled_up = draws.biomass_whole_mg.mean() / draws.biomass_mg.mean()
    np.testing.assert_allclose(scaled_up, totals.biomass_whole_mg / totals.biomass_mg, rtol=0.02)


@pytest.mark.parametrize("fraction", [0.001, 0.1, 0.5, 0.99])
def test_the_draws_of_a_single_animal_lie_on_both_sides_of_its_estimate(model, fraction):
    draws = pb.total_draws(model, weighed([2.0]), samples=sheet_of(A=fraction)).biomass_whole_mg
    assert 2 <= draws.quantile(0.025) < 2 / fraction < draws.quantile(0.975)
