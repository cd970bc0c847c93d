"""Means of replicate samples, and their ratios. benchmarks/sampling.py has the full study."""

import datetime

import numpy as np
import pandas as pd
import pytest
from conftest import simulated_specimens
from scipy import stats

import pybiomass as pb
from pybiomass.sampling.methods import mean_steps

LINE = "log(mass_mg) ~ log(area_px)"
LIMITS = ["mean_lower_mg_m2", "mean_upper_mg_m2"]
TEST = ["ratio_lower", "ratio_upper", "p_value"]


@pytest.fixture(scope="module")
def model():
    return pb.fit(simulated_specimens(taxa=1), LINE)


def survey(masses, **columns):
    """Specimens and their sheet: a sample of 1 m² for each mass, with one weighed animal, or with none for a zero."""
    names = [f"S{number:05}" for number in range(len(masses))]
    specimens = pd.DataFrame({"sample": names, "mass_mg": np.array(masses, float), "area_px": 8000})
    sheet = pd.DataFrame({"sample": names, "area_m2": 1, **columns})
    return specimens[specimens.mass_mg > 0], sheet


def two_sites(up, down):
    return survey([*up, *down], site=["Up"] * len(up) + ["Down"] * len(down))


def compared(model, specimens, sheet, **options):
    return pb.sample_means(model, specimens, sheet, "site", reference="Up", **options).set_index("site")


# The means


def test_a_mean_is_that_of_the_samples_densities_with_empty_ones_as_zeros(model):
    specimens, sheet = survey([2, 3, 0], fraction=[1, 0.25, 0.5], area_m2=[0.1, 0.2, 0.3])
    means = pb.sample_means(model, specimens, sheet)
    assert list(means.columns) == ["n_samples", "mean_mg_m2", *LIMITS, "n_per_m2", "n_no_estimate"]
    assert means.n_samples.item() == 3
    assert means.mean_mg_m2.item() == pytest.approx((20 + 60 + 0) / 3)
    assert means.n_per_m2.item() == pytest.approx((10 + 20 + 0) / 3)


def test_without_areas_the_means_are_of_whole_samples(model):
    specimens, sheet = survey([2, 3], fraction=[1, 0.25])
    means = pb.sample_means(model, specimens, sheet.drop(columns="area_m2")).iloc[0]
    assert means.mean_lower_mg < means.mean_mg == 7 < means.mean_upper_mg
    assert means.n_per_sample == 2.5


def test_an_interval_by_hand(model):
    means = pb.sample_means(model, *survey([1, 1, 2, 4]), level=0.9)
    variance = 3 * np.log([7 / 3, 7 / 3, 2, 4 / 3]).var()  # the means with each sample left out
    cv_squared = 1 / 2
    df = 3 / (1 + cv_squared * 3 / 8)
    half_width = stats.t.ppf(0.95, df) * np.sqrt(variance)
    shift = stats.norm.ppf(0.95) ** 2 / 2 * cv_squared / 4
    np.testing.assert_allclose(means[LIMITS].iloc[0], 2 * np.exp([shift - half_width, shift + half_width]))


def test_one_occupied_sample_gives_a_wide_and_finite_interval(model):
    means = pb.sample_means(model, *survey([0, 0, 0, 0, 5])).iloc[0]
    assert 0 < means.mean_lower_mg_m2 < 0.2
    assert 5 < means.mean_upper_mg_m2 < np.inf


@pytest.mark.parametrize(
    ("down", "reason"), [([4], "one sample"), ([0, 0, 0], "no biomass"), ([4, 4, 4], "the samples are all exactly")]
)
def test_samples_that_show_no_variation_give_no_interval(model, down, reason):
    with pytest.warns(pb.DataWarning, match=f"no interval or test for 'Down': {reason}"):
        means = compared(model, *two_sites([1, 2, 3], down))
    assert means.ratio["Down"] == down[0] / 2
    assert means.loc["Down", LIMITS + TEST].isna().all()
    assert means.loc["Up", LIMITS].notna().all()


def test_there_is_no_ratio_to_an_empty_reference(model):
    means = compared(model, *two_sites([0, 0], [1, 2]))
    assert means[["ratio", *TEST]].isna().all(axis=None)


def test_a_model_that_states_no_error_gives_no_interval():
    equation = pd.DataFrame({"taxon": ["midge"], "a": -9, "b": 1, "log_base": "e", "predictor": "length_mm"})
    specimens, sheet = two_sites([1, 2], [3, 5])
    specimens = pd.DataFrame({"sample": specimens["sample"], "taxon": "midge", "length_mm": specimens.mass_mg})
    with pytest.warns(pb.DataWarning, match="the model's error is not known"):
        means = compared(pb.from_equations(equation), specimens, sheet)
    assert means[LIMITS + TEST].isna().all(axis=None)


def test_a_site_that_only_the_specimens_give_has_only_its_own_samples(model):
    specimens, sheet = two_sites([1, 2, 3], [4, 8])
    with pytest.warns(pb.DataWarning, match="'site' never varies within a sample"):
        means = compared(model, specimens.assign(site=sheet.site), sheet.drop(columns="site"))
    pd.testing.assert_frame_equal(means, compared(model, specimens, sheet))


def test_the_site_of_an_empty_sample_is_not_guessed(model):
    specimens, sheet = two_sites([1, 2, 0], [4, 8])
    with pytest.raises(pb.InputError, match="No animal gives the 'site' of the samples 'S00002'"):
        compared(model, specimens.assign(site=sheet.site), sheet.drop(columns="site"))


def test_a_taxon_is_a_zero_in_the_samples_that_lack_it(model):
    specimens, sheet = two_sites([2, 4], [6, 12])
    specimens = specimens.assign(taxon=["midge", "snail"] * 2)
    means = pb.sample_means(model, specimens, sheet, ["taxon", "site"], reference="Up")
    assert list(means.n_samples) == [2, 2, 2, 2]
    assert list(means.mean_mg_m2) == [1, 3, 2, 6]
    assert list(means.ratio) == [1, 3, 1, 3]


# The ratios


def test_a_ratio_of_samples_that_vary_little_has_welchs_test_of_the_logs(model):
    up = np.array([100, 103, 98, 101])
    down = np.array([104, 109, 103, 106])
    means = compared(model, *two_sites(up, down))
    welch = stats.ttest_ind(np.log(down), np.log(up), equal_var=False)
    assert means.ratio["Down"] == pytest.approx(422 / 402)
    assert means.p_value["Down"] == pytest.approx(welch.pvalue, rel=0.05)
    assert list(means.loc["Down", TEST[:2]]) == pytest.approx(np.exp(welch.confidence_interval()), rel=0.001)
    assert means.ratio["Up"] == 1
    assert means.loc["Up", TEST].isna().all()


def test_the_interval_reaches_one_at_the_level_of_the_p_value(model):
    tables = two_sites([1, 2, 4], [5, 9, 6, 14])
    p_value = compared(model, *tables).p_value["Down"]
    assert compared(model, *tables, level=1 - p_value).ratio_lower["Down"] == pytest.approx(1)


def test_the_models_error_is_in_the_means_and_cancels_in_their_ratio():
    rough = pb.fit(simulated_specimens(taxa=1, each=8), LINE)
    _, sheet = two_sites([1] * 5, [1] * 5)
    specimens = pd.DataFrame({"sample": sheet["sample"].repeat(300 + sheet.index), "area_px": 8000})
    down = compared(rough, specimens, sheet).loc["Down"]
    assert down.mean_upper_mg_m2 / down.mean_lower_mg_m2 > 1.4
    assert down.ratio_upper / down.ratio_lower < 1.1


def test_error_that_the_sites_do_not_share_stays_in_their_ratio():
    rough = pb.fit(simulated_specimens(taxa=1, each=8), LINE)
    _, sheet = two_sites([1] * 5, [1] * 5)
    animals = sheet.loc[sheet.index.repeat(300 + sheet.index)]
    specimens = animals[["sample"]].assign(area_px=np.where(animals.site == "Up", 4000, 16_000))
    down = compared(rough, specimens, sheet).loc["Down"]
    assert down.ratio_upper / down.ratio_lower > 1.5


def test_taxa_are_compared_within_their_samples(model):
    midges, sheet = survey([1, 10, 30, 4])
    snails = midges.assign(mass_mg=midges.mass_mg * [2.1, 1.9, 2, 2.05])
    specimens = pd.concat([midges.assign(taxon="midge"), snails.assign(taxon="snail")])
    snail = pb.sample_means(model, specimens, sheet, "taxon", reference="midge").iloc[1]
    assert 1.7 < snail.ratio_lower < 2 < snail.ratio_upper < 2.3


@pytest.mark.parametrize("design", [(3, 3), (3, 10), *(pytest.param((n, n), marks=pytest.mark.slow) for n in (5, 10))])
@pytest.mark.parametrize("sd", [0.3, 1])
def test_identical_simulated_sites_are_seldom_called_different(model, design, sd):
    pairs = 2000
    site = np.tile(np.repeat(["Up", "Down"], design), pairs)
    masses = np.random.default_rng(0).lognormal(-(sd**2) / 2, sd, len(site))
    specimens, sheet = survey(masses, site=site, pair=np.arange(pairs).repeat(sum(design)))
    means = pb.sample_means(model, specimens, sheet, ["pair", "site"], reference="Up", draws=2)
    assert 0.02 < (means.p_value.dropna() < 0.05).mean() < 0.07
    assert 0.915 < ((means.mean_lower_mg_m2 < 1) & (means.mean_upper_mg_m2 > 1)).mean() < 0.98


# The reference

JUNE = ["2024-06-01", datetime.date(2024, 6, 1), pd.Timestamp("2024-06-01"), np.datetime64("2024-06-01")]


@pytest.mark.parametrize("reference", JUNE, ids=lambda value: type(value).__name__)
@pytest.mark.parametrize("written", [str, datetime.date.fromisoformat, pd.Timestamp])
def test_each_site_is_compared_with_itself_on_the_reference_date(model, reference, written):
    dates = [written(date) for date in ["2024-05-01", "2024-05-01", "2024-06-01", "2024-06-01"]]
    tables = survey([1, 3, 3, 5, 20, 40, 5, 15], site=list("aaaabbbb"), date=dates * 2)
    means = pb.sample_means(model, *tables, ["site", "date"], reference=reference)
    assert list(means.ratio) == [0.5, 1, 3, 1]


@pytest.mark.parametrize("reference", [2023, 2023.0, "2023", {"year": 2023}])
def test_a_number_is_found_however_it_is_given(model, reference):
    tables = survey([1, 3, 3, 5], year=[2023, 2023, 2024, 2024])
    assert list(pb.sample_means(model, *tables, "year", reference=reference).ratio) == [1, 2]


@pytest.mark.parametrize(
    ("by", "reference", "cause"),
    [
        (None, "Up", "`reference` does not apply without `by`"),
        ("site", "Upp", "'Upp', which no `by` column has: site has 'Down', 'Up'"),
        ("site", ["Up", "Down"], "must be one value"),
        ("site", {"reach": 1}, "names 'reach', which is not among `by`"),
        (["reach", "visit"], 1, "a value of each of 'reach', 'visit'"),
        (["site", "visit"], "Up", "The reference has no samples for '2'"),
    ],
)
def test_a_doubtful_reference_is_refused(model, by, reference, cause):
    tables = survey([1, 2, 3, 4], site=["Up", "Up", "Down", "Down"], reach=[1, 1, 2, 2], visit=[1, 1, 1, 2])
    with pytest.raises(pb.InputError, match=cause):
        pb.sample_means(model, *tables, by, reference=reference)


def test_a_sample_sheet_is_needed(model, specimens):
    with pytest.raises(pb.InputError, match="`samples` is needed"):
        pb.sample_means(model, specimens, None)


# The Methods paragraph


@pytest.mark.parametrize(
    ("up", "down", "sentences"), [([1, 2], [3, 5], 3), ([1, 2], [3], 2), ([1], [3], 1)], ids=["test", "limits", "means"]
)
def test_the_methods_claim_only_what_the_table_has(model, up, down, sentences):
    steps = mean_steps(compared(model, *two_sites(up, down)))
    starts = [step.sentence.split()[0] for step in steps]
    assert starts == ["Means", "Their", "Ratios"][:sentences]
