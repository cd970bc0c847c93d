"""Which animals a plan chooses, and the totals that come of them. benchmarks/planning.py has the full study."""

import warnings

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import pybiomass as pb

pytestmark = pytest.mark.filterwarnings("error::pybiomass.errors.DataWarning")

ABUNDANCE = {"midge": 300, "mayfly": 150, "snail": 40, "beetle": 8, "leech": 2}


def catch(seed=0, sd=0.4, taxon_sd=0.5):
    """Simulated animals, of which none is weighed, and their true masses."""
    rng = np.random.default_rng(seed)
    code = np.repeat(np.arange(len(ABUNDANCE)), list(ABUNDANCE.values()))
    log_size = rng.normal(0.2 * code, 0.8)
    true_mg = np.exp(rng.normal(0, taxon_sd, len(ABUNDANCE))[code] + 1.4 * log_size + rng.normal(0, sd, len(code)))
    names = {"specimen": [f"{number:03}" for number in range(len(code))], "taxon": np.array(list(ABUNDANCE))[code]}
    return pd.DataFrame({**names, "area_px": np.exp(9 + log_size), "mass_mg": np.nan}), pd.Series(true_mg)


ANIMALS, TRUE_MG = catch()


def chosen(animals, *arguments, **options):
    return animals.specimen.isin(pb.plan_weighing(animals, *arguments, **options).specimen)


def weighed(animals, true_mg, *arguments, **options):
    return animals.assign(mass_mg=animals.mass_mg.mask(chosen(animals, *arguments, **options), true_mg))


def total(animals, **options):
    return pb.totals(pb.fit(animals), animals, **options).iloc[0]


def half_width(animals):
    found = total(animals)
    return (found.biomass_upper_mg - found.biomass_lower_mg) / 2 / found.biomass_mg


PILOT = weighed(ANIMALS, TRUE_MG, 20)


@pytest.mark.parametrize("seed", range(3))
def test_it_covers_every_taxon_and_size_and_favours_the_biomass(seed):
    is_chosen = chosen(ANIMALS, 60, seed=seed)
    size_rank = ANIMALS.area_px.rank(pct=True)[is_chosen]
    assert is_chosen.sum() == 60
    assert set(ANIMALS.taxon[is_chosen]) == set(ABUNDANCE)
    assert size_rank.min() < 0.05
    assert size_rank.max() == 1
    assert np.histogram(size_rank, np.linspace(0, 1, 5))[0].all()
    assert TRUE_MG[is_chosen].sum() / TRUE_MG.sum() > 2.5 * is_chosen.mean()


def test_the_top_of_a_plan_is_the_shorter_plan():
    assert_frame_equal(pb.plan_weighing(ANIMALS, 60)[:25], pb.plan_weighing(ANIMALS, 25))


@pytest.mark.parametrize("animals", [ANIMALS, PILOT], ids=["unweighed", "pilot"])
def test_the_seed_matters_and_the_order_of_rows_does_not(animals):
    animals = animals.assign(area_px=animals.area_px.round(-3) + 500)  # with ties
    plan = pb.plan_weighing(animals, 30)
    assert_frame_equal(pb.plan_weighing(animals.sample(frac=1, random_state=1), 30), plan)
    assert set(pb.plan_weighing(animals, 30, seed=1).specimen) != set(plan.specimen)


def test_it_fills_the_gaps_that_earlier_weighings_left():
    midges = ANIMALS.assign(mass_mg=TRUE_MG.where((ANIMALS.taxon == "midge") & (ANIMALS.index % 3 == 0)))
    is_chosen = chosen(midges, 20)
    assert is_chosen.sum() == 20
    assert midges.mass_mg[is_chosen].isna().all()
    assert (midges.taxon[is_chosen] == "midge").sum() < (ANIMALS.taxon[chosen(ANIMALS, 20)] == "midge").sum() / 2


def test_any_size_and_taxon_column():
    plan = pb.plan_weighing(ANIMALS, 30)
    renamed = ANIMALS.rename(columns={"taxon": "kind", "area_px": "wing area"})
    assert_frame_equal(pb.plan_weighing(renamed, 30, taxon="kind"), plan)
    lengths = ANIMALS.assign(length=np.sqrt(ANIMALS.area_px) / 20)
    assert pb.plan_weighing(lengths, 30, size="length").specimen.equals(plan.specimen)
    without_taxa = pb.plan_weighing(ANIMALS.drop(columns="taxon"), 30)
    assert_frame_equal(pb.plan_weighing(ANIMALS, 30, taxon=False), without_taxa)


def test_animals_of_one_size():
    assert chosen(ANIMALS.drop(columns="area_px").assign(size=3.0), 12).sum() == 12


def test_a_subsample_counts_for_more():
    animals = ANIMALS.assign(sample=np.where(ANIMALS.index % 2, "split", "whole"))
    samples = pd.DataFrame({"sample": ["split", "whole"], "fraction": [1 / 16, 1]})
    for table in (animals, animals.assign(mass_mg=PILOT.mass_mg)):
        assert (table["sample"][chosen(table, 40, samples=samples)] == "split").mean() > 0.7


def test_each_part_of_a_sample_has_its_own_fraction():
    animals = ANIMALS.assign(sample="a", part=np.where(ANIMALS.index % 2, "fine", "coarse"))
    samples = pd.DataFrame({"sample": "a", "part": ["fine", "coarse"], "fraction": [1 / 16, 1]})
    assert (animals.part[chosen(animals, 40, samples=samples)] == "fine").mean() > 0.7


def test_weighing_one_of_a_counted_row_leaves_the_others_uncertain():
    rows = ANIMALS[::5].assign(count=200, mass_of="one")
    with pytest.warns(pb.DataWarning, match="out of reach"):
        rows = weighed(rows, TRUE_MG, precision=0.05)
    assert rows.mass_mg.notna().all()
    assert half_width(rows) > 0.05


def test_a_counted_row_of_light_animals_is_weighed_whole():
    rows = midges_and_amphipods().assign(count=[1, 1, 30, 30] * 100)
    plan = pb.plan_weighing(rows, 60, balance_limit_mg=0.3)
    is_counted = plan.specimen.map(rows.set_index("specimen")["count"]) > 1
    assert set(plan.mass_of[is_counted & (plan.plan_size < 6) & (plan.plan_taxon == "Chironomidae")]) == {"all"}
    assert set(plan.mass_of[is_counted & (plan.plan_size > 8) & (plan.plan_taxon == "Gammarus")]) == {"one"}
    assert plan.reindex(columns=["plan_batch"])[is_counted].plan_batch.isna().all()


def test_flagged_animals_are_avoided_unless_their_taxon_has_no_other():
    is_large = ANIMALS.area_px > ANIMALS.area_px.quantile(0.9)
    is_leech = ANIMALS.taxon == "leech"
    is_chosen = chosen(ANIMALS.assign(flag_edge=is_large | is_leech), 60)
    assert not (is_chosen & is_large & ~is_leech).any()
    assert (is_chosen & is_leech).any()


def test_an_animal_whose_weighing_failed_is_not_asked_for_again():
    with pytest.warns(pb.DataWarning, match="leech"):
        is_chosen = chosen(ANIMALS.assign(flag_bad_mass=ANIMALS.taxon == "leech"), 60)
    assert "leech" not in set(ANIMALS.taxon[is_chosen])


def test_too_few_weighings_or_animals():
    with pytest.warns(pb.DataWarning, match="no weight of their own"):
        assert len(pb.plan_weighing(ANIMALS, 3)) == 3
    with pytest.warns(pb.DataWarning, match="only 8 more"):
        assert len(pb.plan_weighing(ANIMALS[:8], 60)) == 8


@pytest.mark.parametrize(
    ("animals", "options", "message"),
    [
        (ANIMALS, {"n": 10, "precision": 0.1}, "not both"),
        (ANIMALS, {"n": -1}, "`n`"),
        (ANIMALS, {"precision": 10}, "`precision`"),
        (ANIMALS, {"size": "length_mm"}, "length_mm"),
        (ANIMALS.drop(columns="area_px"), {}, "no other measure of size"),
        (ANIMALS.assign(specimen="a"), {}, "one row for each animal"),
    ],
)
def test_bad_input(animals, options, message):
    with pytest.raises(pb.InputError, match=message):
        pb.plan_weighing(animals, **options)


def test_batches_are_of_one_taxon_and_heavy_enough():
    limit_mg = TRUE_MG.quantile(0.8)
    plan = pb.plan_weighing(PILOT, 40, balance_limit_mg=limit_mg)
    plan["true_mg"] = plan.specimen.map(TRUE_MG.set_axis(ANIMALS.specimen))
    loads = plan.groupby(plan.plan_batch.fillna(plan.specimen))
    assert loads.ngroups == 40
    assert plan.plan_batch.nunique() > 5
    assert (loads.plan_taxon.nunique() == 1).all()
    assert (loads.true_mg.sum() > limit_mg).mean() >= 0.9


def midges_and_amphipods():
    """Equally many of each length. An amphipod weighs several times as much as a midge larva."""
    animals = pd.DataFrame({"taxon": ["Chironomidae", "Gammarus"] * 200, "length_mm": np.linspace(2, 10, 400)})
    return animals.assign(specimen=animals.index.astype("str"))


def test_the_shipped_equations_say_which_taxa_are_heavy():
    assert (pb.plan_weighing(midges_and_amphipods(), 40).plan_taxon == "Gammarus").mean() > 0.7


@pytest.mark.parametrize("is_imaged", [False, True])
def test_batches_before_anything_is_weighed(is_imaged):
    animals = midges_and_amphipods()
    if is_imaged:
        animals = animals.assign(area_px=animals.pop("length_mm") ** 2 * 250, px_per_mm=50.0)
    with warnings.catch_warnings(action="ignore"):
        rough_mg = pb.from_equations().predict(animals).pred_mean.set_axis(animals.specimen)
    plan = pb.plan_weighing(animals, 30, balance_limit_mg=rough_mg.median())
    loads = plan.specimen.map(rough_mg).groupby(plan.plan_batch.fillna(plan.specimen))
    assert loads.ngroups == 30
    assert loads.size().min() == 1 < loads.size().max()
    assert loads.sum().min() > rough_mg.median()


def test_a_taxon_too_light_for_any_batch_still_gets_one():
    animals = midges_and_amphipods()
    plan = pb.plan_weighing(animals, 3, balance_limit_mg=20)
    midges = plan[plan.plan_taxon == "Chironomidae"]
    assert midges.plan_batch.nunique() == 1
    assert set(midges.specimen) == set(animals.query("taxon == 'Chironomidae'").nlargest(50, "length_mm").specimen)


def test_one_batch_is_enough_to_tell_which_animals_are_light():
    in_batch = ANIMALS.index < 30
    animals = ANIMALS.assign(batch=np.where(in_batch, "a", None), batch_mass_mg=np.where(in_batch, 45.0, np.nan))
    assert pb.plan_weighing(animals, 30, balance_limit_mg=1).plan_batch.nunique() > 1


def test_no_batches_with_neither_weights_nor_a_scale():
    with pytest.warns(pb.DataWarning, match="no batches"):
        assert "plan_batch" not in pb.plan_weighing(ANIMALS, 30, balance_limit_mg=0.1)


@pytest.mark.parametrize(("pilot", "sd", "taxon_sd"), [(0, 0.6, 0.5), (20, 0.3, 1.2)])
def test_a_wanted_precision_comes_true(pilot, sd, taxon_sd):
    warnings.filterwarnings("ignore", "Check the weight")  # these taxa are far apart
    reached = []
    for seed in range(3):
        animals, true_mg = catch(seed, sd, taxon_sd)
        if pilot:
            animals = weighed(animals, true_mg, pilot)
        reached.append(half_width(weighed(animals, true_mg, precision=0.1)))
    assert 0.04 < np.median(reached) < 0.1


def test_a_plan_is_empty_just_when_the_total_is_precise_enough():
    now = half_width(PILOT)
    assert pb.plan_weighing(PILOT, precision=1.02 * now).empty
    assert not pb.plan_weighing(PILOT, precision=0.98 * now).empty


def test_totals_are_unbiased_and_better_than_by_chance():
    of_plan, of_chance = [], []
    for seed in range(10):
        animals, true_mg = catch(seed)
        at_random = animals.assign(mass_mg=true_mg.sample(60, random_state=seed))
        of_plan.append(total(weighed(animals, true_mg, 60, seed=seed), draws=2).biomass_mg / true_mg.sum() - 1)
        of_chance.append(total(at_random, draws=2).biomass_mg / true_mg.sum() - 1)
    assert abs(np.mean(of_plan)) < 0.03
    assert np.std(of_plan) < 0.7 * np.std(of_chance)
