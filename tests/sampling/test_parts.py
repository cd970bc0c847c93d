"""Samples that were sorted in several parts, each with its own fraction."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.io.samples import read_samples

SHEET = pd.DataFrame(
    [
        ("A", "coarse", 1, 0.5, "Up"),
        ("A", "fine", 0.25, None, None),
        ("B", "coarse", 0.5, 0.25, "Up"),
        ("B", "fine", 0.125, 0.25, "Up"),
        ("C", None, 0.5, 0.1, "Down"),
        ("D", "coarse", 1, 0.1, "Down"),
        ("D", "fine", 0.5, 0.1, "Down"),
    ],
    columns=["sample", "part", "fraction", "area_m2", "site"],
)
ANIMALS = pd.DataFrame(
    [
        ("A", "coarse", "Perla", 10.0),
        ("A", "fine", "Baetis", 1.0),
        ("A", "Fine", "Baetis", 0.5),
        ("B", "coarse", "Perla", 6.0),
        ("B", "fine", "Baetis", 0.25),
        ("C", "fine", "Baetis", 2.0),
    ],
    columns=["sample", "part", "taxon", "mass_mg"],
).assign(length_mm=[12, 5, 4, 10, 3, 6], specimen=list("abcdef"))
# Whole samples: A is 10 + 1.5 × 4 = 16 mg, B is 6 × 2 + 0.25 × 8 = 14 mg, and C is 2 × 2 = 4 mg.
DENSITIES = [32, 56, 40, 0]


@pytest.fixture(scope="module")
def model():
    return pb.fit(ANIMALS, "log(mass_mg) ~ log(length_mm)")


def test_each_part_is_scaled_by_its_own_fraction_and_the_area_counts_once(model):
    by_sample = pb.totals(model, ANIMALS, "sample", samples=SHEET)
    assert by_sample.biomass_mg_m2.tolist() == pytest.approx(DENSITIES)
    assert by_sample.n_per_m2.tolist() == pytest.approx([9 / 0.5, 10 / 0.25, 2 / 0.1, 0])
    by_site = pb.totals(model, ANIMALS, "site", samples=SHEET)
    assert by_site.area_m2.tolist() == pytest.approx([0.75, 0.2])
    assert by_site.biomass_mg_m2.tolist() == pytest.approx([30 / 0.75, 4 / 0.2])


def test_the_parts_add_up_to_their_sample_and_one_picked_whole_is_exact(model):
    parts = pb.totals(model, ANIMALS, ["sample", "part"], samples=SHEET)
    assert parts.groupby("sample").biomass_mg_m2.sum().tolist() == pytest.approx(DENSITIES)
    assert len(parts) == len(SHEET)
    coarse, fine = parts.iloc[0], parts.iloc[1]
    assert coarse.biomass_lower_mg_m2 == coarse.biomass_upper_mg_m2 == 20
    assert fine.biomass_lower_mg_m2 < 12 < fine.biomass_upper_mg_m2


def test_a_sample_is_one_replicate_however_many_parts_it_has(model):
    means = pb.sample_means(model, ANIMALS, SHEET, "site", reference="Up")
    assert means.n_samples.tolist() == [2, 2]
    assert means.mean_mg_m2.tolist() == pytest.approx([44, 20])
    assert means.n_per_m2.tolist() == pytest.approx([29, 10])
    assert pb.sample_means(model, ANIMALS, SHEET.drop(columns="area_m2")).mean_mg.item() == pytest.approx(34 / 4)


def test_the_matrix_and_the_draws_have_each_sample_once(model):
    matrix = pb.biomass_matrix(model, ANIMALS, samples=SHEET)
    assert matrix.to_dict("list") == {"sample": list("ABCD"), "Baetis": [12, 8, 40, 0], "Perla": [20, 48, 0, 0]}
    draws = pb.total_draws(model, ANIMALS, "sample", samples=SHEET).groupby("sample").biomass_mg_m2
    totals = pb.totals(model, ANIMALS, "sample", samples=SHEET)
    np.testing.assert_allclose(draws.quantile(0.975), totals.biomass_upper_mg_m2)


def test_a_site_that_only_the_animals_have_describes_whole_samples(model):
    sheet = SHEET.query("sample != 'D'").drop(columns="site")
    animals = ANIMALS.assign(reach=["Up"] * 5 + ["Down"])
    assert pb.totals(model, animals, "reach", samples=sheet).biomass_mg_m2.tolist() == pytest.approx([40, 40])


@pytest.mark.parametrize(
    ("header", "names", "of_animals"),
    [
        ("Sieve (mm)", ["1", "0.25"], "Sieve (mm)"),
        ("Size fraction", [">1 mm", "<1 mm"], "size class"),
        ("Fraction", ["large", "rest"], "fraction"),
        ("Subsample", ["Coarse", "Fine"], "notes"),
    ],
)
def test_parts_may_be_headed_and_named_in_other_ways(model, tmp_path, header, names, of_animals):
    path = tmp_path / "samples.csv"
    path.write_text(f"Sample;{header};% sorted;Area (m2)\nA;{names[0]};100;0,5\nA;{names[1]};25;0,5\n")
    animals = ANIMALS[:3].drop(columns="part").assign(**{of_animals: [names[0], names[1], names[1]]})
    assert pb.totals(model, animals, samples=path).biomass_mg_m2.item() == pytest.approx(32)
    pd.testing.assert_frame_equal(read_samples(read_samples(path)), read_samples(path))


@pytest.mark.parametrize(
    ("sheet", "animals", "message"),
    [
        (SHEET.drop(columns="part"), ANIMALS, "listed twice.*column 'part'"),
        (SHEET.rename(columns={"part": "replicate"}), ANIMALS, "listed twice"),
        (SHEET.fillna({"area_m2": 0.2}), ANIMALS, "parts of 'A' have different areas"),
        (SHEET.assign(exclude=[True] + [False] * 6), ANIMALS, "only some rows of the samples 'A'"),
        (SHEET, ANIMALS.drop(columns="part"), "nothing says which the specimens 'a', 'b', 'c', 'd', 'e' are from"),
        (SHEET, ANIMALS.replace("Fine", None), r"'c' are from parts that the sample sheet lacks: 'A: \(blank\)'"),
        (SHEET.query("part != 'coarse'").fillna({"area_m2": 0.5}), ANIMALS, "'A: coarse', 'B: coarse'"),
    ],
)
def test_parts_that_are_unclear_are_refused(model, sheet, animals, message):
    with pytest.raises(pb.InputError, match=message):
        pb.totals(model, animals, samples=sheet)


def test_one_name_on_two_dates_is_two_samples(model):
    sheet = pd.DataFrame({"sample": "S1", "date": ["2024-05-14", "2024-06-11"], "fraction": [1, 0.5]})
    animals = ANIMALS[:2].drop(columns="part").assign(sample="S1", collection_date=["14/05/2024", "11/06/2024"])
    totals = pb.totals(model, animals, "sample", samples=sheet)
    assert totals.set_index("sample").biomass_whole_mg.to_dict() == {"S1_2024-05-14": 10, "S1_2024-06-11": 2}
    with pytest.warns(pb.DataWarning, match="'S1' differ in 'collection_date'"):
        pb.totals(model, animals, "sample")


def test_large_animals_that_were_picked_whole_do_not_widen_the_interval_of_the_rest(model):
    animals = ANIMALS[:3].assign(insist=True)
    widths = []
    for large_mg in (10, 1000):
        total = pb.totals(model, animals.assign(mass_mg=[large_mg, 1, 0.5]), samples=SHEET[:2]).iloc[0]
        widths.append(total.biomass_upper_mg_m2 - total.biomass_lower_mg_m2)
    assert widths[0] == pytest.approx(widths[1])


def test_intervals_cover_simulated_samples_whose_large_animals_were_picked_whole(model):
    rng = np.random.default_rng(0)
    n_samples, n_each = 600, 120
    names = [f"S{number:03}" for number in range(n_samples)]
    animals = pd.DataFrame({"sample": np.repeat(names, n_each), "mass_mg": rng.lognormal(0, 1.5, n_samples * n_each)})
    animals["part"] = pd.cut(animals.mass_mg * rng.lognormal(0, 0.3, len(animals)), [0, 2, 15, np.inf], labels=False)
    fractions = {0: 1 / 8, 1: 1 / 2, 2: 1}
    sheet = pd.DataFrame([(name, *part) for name in names for part in fractions.items()], columns=SHEET.columns[:3])
    imaged = animals[rng.random(len(animals)) < animals.part.map(fractions)].assign(length_mm=5, insist=True)

    totals = pb.totals(model, imaged, "sample", samples=sheet, draws=500)
    truth = animals.groupby("sample").mass_mg.sum().to_numpy()
    assert totals.biomass_whole_mg.sum() == pytest.approx(truth.sum(), rel=0.02)
    assert 0.93 < pd.Series(truth).between(totals.biomass_lower_whole_mg, totals.biomass_upper_whole_mg).mean() < 0.99
