"""Weights that cannot be right."""

import numpy as np
import pandas as pd
import pytest
from conftest import one_in, simulated_specimens
from populations import insects

import pybiomass as pb

MIXED = "log(mass_mg) ~ log(area_px) + (log(area_px) | taxon)"


def with_slips(table, rows, factor=1000):
    return table.assign(mass_mg=table.mass_mg.mask(table.index.isin(rows), factor * table.mass_mg))


def named(model):
    rows = model.augment()
    return list(rows.index[rows.flag_impossible_weight])


@pytest.mark.parametrize("factor", [1000, 100, 15, 1 / 15, 1 / 1000])
def test_the_default_model_leaves_a_slip_out_and_estimates_the_animal(specimens, factor):
    slipped = with_slips(specimens, [7], factor)
    with pytest.warns(pb.DataWarning, match="cannot be right: '007'"):
        model = pb.fit(slipped)
    assert model.glance()[["n_obs", "n_impossible"]].to_numpy().tolist() == [[149, 1]]

    unweighed = specimens.assign(mass_mg=specimens.mass_mg.drop(7))
    pd.testing.assert_frame_equal(model.tidy(), pb.fit(unweighed).tidy())
    pd.testing.assert_frame_equal(pb.totals(model, slipped), pb.totals(pb.fit(unweighed), unweighed))


@pytest.mark.parametrize(
    ("taxa", "each", "rows"),
    [
        (5, 30, range(0, 150, 4)),
        (5, 30, range(30)),
        (20, 2, [3]),
        (12, 1, [5]),
        (1, 6, [0]),
    ],
    ids=["a quarter", "a whole taxon", "one of a pair", "one of a kind", "one of six"],
)
def test_slips_hide_neither_each_other_nor_in_a_rare_taxon(taxa, each, rows):
    with pytest.warns(pb.DataWarning, match="cannot be right"):
        model = pb.fit(with_slips(simulated_specimens(taxa=taxa, each=each), rows))
    assert named(model) == list(rows)


def test_a_taxon_that_is_really_heavy_is_kept(specimens):
    assert named(pb.fit(with_slips(specimens, range(30), 20))) == []


def test_a_batchs_slip_leaves_out_all_its_members(specimens):
    cup = pd.Series(["cup"] * 4).reindex(specimens.index)
    table = specimens.assign(batch=cup, mass_mg=specimens.mass_mg[4:])
    table["batch_mass_mg"] = np.where(cup.notna(), 1000 * specimens.mass_mg[:4].sum(), np.nan)
    with pytest.warns(pb.DataWarning, match="4 weights cannot be right"):
        model = pb.fit(table)
    assert pb.totals(model, table).biomass_mg[0] == pytest.approx(specimens.mass_mg.sum(), rel=0.05)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("how", ["all", "name", "names", "column"])
def test_the_user_can_insist(specimens, how):
    table = with_slips(specimens, [7])
    if how == "column":
        table["insist"] = pd.Series({7: "Yes", 8: "no"})
    model = pb.fit(table, insist={"all": True, "name": "007", "names": ["007", "008"], "column": False}[how])
    assert model.glance().n_obs[0] == 150
    assert pb.totals(model, table).biomass_mg[0] == pytest.approx(table.mass_mg.sum())


def test_insisting_on_nobody_is_refused(specimens):
    with pytest.raises(pb.InputError, match="no specimen '999'"):
        pb.fit(specimens, insist=["007", "999"])
    with pytest.raises(pb.InputError, match="yes or no, not 'perhaps'"):
        pb.fit(specimens.assign(insist="perhaps"))


@pytest.mark.parametrize("formula", [MIXED, "log10(mass_mg) ~ log10(area_px)", "mass_mg ~ area_px + taxon"])
def test_a_formula_warns_and_fits_every_row(specimens, formula):
    with pytest.warns(pb.DataWarning, match="'007'.*fitted to every row"):
        model = pb.fit(with_slips(specimens, [7]), formula)
    assert model.glance().n_obs[0] == 150
    assert named(model) == [7]


def test_the_checks_find_a_slip_that_is_fitted(specimens):
    largest = specimens.area_px.idxmax()
    model = pb.fit(with_slips(specimens, [largest]), MIXED, insist=True)
    assert model.augment().flag_outlier[largest]
    assert {"normality", "influence"} <= set(model.diagnose().query("~ok").check)


def test_cross_validation_is_not_scored_on_a_slip(specimens):
    with pytest.warns(pb.DataWarning, match="'007'"):
        held_out = pb.cross_validate(with_slips(specimens, [7]))
    assert list(held_out.index[held_out.observed.isna()]) == [7]
    assert abs(pb.metrics(held_out, draws=0).total_bias[0]) < 0.05


def test_a_saved_model_still_leaves_it_out(specimens, tmp_path):
    slipped = with_slips(specimens, [7])
    with pytest.warns(pb.DataWarning):
        pb.fit(slipped).save(tmp_path / "model.pbm")
    pb.write_table(slipped, tmp_path / "specimens.csv")
    total = pb.totals(pb.load(tmp_path / "model.pbm"), pb.read_table(tmp_path / "specimens.csv"))
    assert total.n_weighed[0] == 149


@pytest.mark.parametrize(("weighed", "slips"), one_in(3, [(8, 1), (20, 1), (80, 16), (80, 30)]))
def test_slips_among_real_insects(real_data, weighed, slips):
    animals = insects().rename(columns={"size": "area_px"})
    found = []
    for seed in range(20):
        table = animals.sample(weighed, random_state=seed, ignore_index=True)
        model = pb.fit(with_slips(table, range(slips), 1000 if seed % 2 else 0.001))
        found.append(set(range(slips)) <= set(named(model)))
    assert np.mean(found) >= 0.85


@pytest.mark.filterwarnings("error::pybiomass.errors.DataWarning")
def test_a_taxons_only_weight_is_named_if_it_is_far_from_the_other_taxa(specimens):
    lone = specimens.assign(taxon=specimens.taxon.mask(specimens.index == 7, "rare"))
    pb.fit(lone)
    slipped = with_slips(lone, [7], 12)
    with pytest.warns(pb.DataWarning, match="Check the weight of '007'"):
        model = pb.fit(slipped)
    assert model.glance().n_obs.item() == len(specimens)
    pb.fit(slipped, insist="007")
