"""Short runs of the studies in benchmarks/, with limits that suit their noise."""

import numpy as np
import pandas as pd
import pytest
import totals
from conftest import one_in
from populations import REAL, Population

import pybiomass as pb
from pybiomass.errors import quietly

MIXED = "log(mass_mg) ~ log(area_px) + (log(area_px) | taxon)"


@pytest.mark.parametrize("scenario", one_in(6, totals.SCENARIOS))
def test_simulated_totals_hold(scenario):
    population, befall, by = totals.SCENARIOS[scenario]
    with quietly():
        replicates = [totals.simulated_replicate(population, befall, by, seed) for seed in range(30)]
    grand = pd.concat(total for total, _ in replicates)
    errors = grand.estimate / grand.truth - 1
    assert abs(errors.mean()) < 0.03 + 2 * errors.sem()
    assert pd.concat(parts for _, parts in replicates).covered.mean() > 0.86


@pytest.mark.parametrize(("name", "most_rmse"), one_in(3, [("insects", 0.19), ("lake", 0.14), ("moths", 0.12)]))
def test_real_totals_hold(real_data, name, most_rmse):
    animals = REAL[name]()
    with quietly():
        found = pd.DataFrame([totals.weighed_at_random(animals, 60, seed) for seed in range(80)])
    errors = found.estimate / found.truth - 1
    assert abs(errors.mean()) < 0.05
    assert np.sqrt((errors**2).mean()) < most_rmse
    assert found.covered.mean() > 0.9
    assert found[["small", "medium", "large"]].mean().between(0.91, 0.98).all()
    assert found.set_aside.mean() < 0.005


@pytest.mark.parametrize("formula", [None, MIXED])
@pytest.mark.parametrize("weighed", [(4, 0), (5, 5, 5, 0, 0), (30, 30, 0)])
def test_draws_agree_with_the_estimate(formula, weighed):
    table = Population(weighed).draw(np.random.default_rng(0))
    model = pb.fit(table, "log(mass_mg) ~ log(area_px)" if formula and len(weighed) == 2 else formula)
    total = pb.totals(model, table).iloc[0]
    draws = pb.total_draws(model, table).biomass_mg
    assert draws.mean() == pytest.approx(total.biomass_mg, rel=1e-4)
    assert total.biomass_lower_mg < total.biomass_mg < total.biomass_upper_mg
    assert draws.max() < 100 * total.biomass_mg


@pytest.mark.parametrize("formula", [None, MIXED])
def test_the_influence_check_passes_a_model_that_is_right(formula):
    population = Population((30, 20, 10, 5, 3, 2), unweighed=0)
    checks = [pb.fit(population.draw(np.random.default_rng(seed)), formula).diagnose() for seed in range(40)]
    assert pd.concat(checks).query("check == 'influence'").ok.mean() >= 0.95
