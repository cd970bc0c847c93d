"""A model fitted again with the next season's weights. The animals are simulated."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from tests.conftest import simulated_specimens


def seasons(seed=0, shift=0.0, weighed=12):
    """Two seasons with the same taxa's lines, and the same names for other animals and samples."""
    table = simulated_specimens(seed, each=60).sample(frac=1, random_state=seed)
    first, second = (half.reset_index(drop=True) for half in (table[:150], table[150:]))
    first, second = (half.assign(specimen=[f"a{number}" for number in half.index]) for half in (first, second))
    truth = second.mass_mg * np.exp(shift)
    return first, second.assign(mass_mg=truth.where(second.index < weighed)), truth


def test_a_formula_is_fitted_as_to_the_two_tables_stacked():
    first, second, _ = seasons()
    formula = "log(mass_mg) ~ log(area_px) + (1 | taxon)"
    updated = pb.recalibrate(pb.fit(first, formula), second, refit=True)
    pd.testing.assert_frame_equal(updated.tidy(), pb.fit(pd.concat([first, second]), formula).tidy(), rtol=1e-5)


@pytest.mark.parametrize("shift", [pytest.param(0, marks=pytest.mark.slow), 0.5])
def test_the_new_season_is_estimated_better_than_from_either_season_alone(shift):
    errors = []
    for seed in range(6):
        first, second, truth = seasons(seed, shift)
        old = pb.fit(first)
        models = [pb.recalibrate(old, second, refit=True), old, pb.fit(second)]
        errors.append([np.log(model.predict(second).pred_median / truth).pow(2).mean() for model in models])
    updated, old_alone, new_alone = np.mean(errors, axis=0)
    assert updated < new_alone
    assert updated < (1.1 if shift == 0 else 0.5) * old_alone


def test_weights_that_the_model_has_count_once_and_it_is_stored_whole(tmp_path):
    first, second, _ = seasons()
    once = pb.recalibrate(pb.fit(first), second, refit=True)
    once.save(tmp_path / "m.pbm")
    twice = pb.recalibrate(pb.load(tmp_path / "m.pbm"), second, refit=True)
    assert once.glance().n_obs.item() == twice.glance().n_obs.item() == 162
    np.testing.assert_allclose(twice.predict(second).pred_mean, once.predict(second).pred_mean, rtol=1e-4)

    third = second.assign(mass_mg=second.mass_mg * 1.1)
    assert pb.recalibrate(twice, third, refit=True).data.earlier_fit.value_counts().to_dict() == {1: 150, 2: 12}


def test_batches_of_the_same_name_stay_apart():
    first, second, _ = seasons()

    def with_batch(table):
        is_member = table.index < 3
        batch = pd.DataFrame({"batch": "B1", "batch_size": 3, "batch_mass_mg": table.mass_mg[:3].sum()}, range(3))
        return table.assign(mass_mg=table.mass_mg.mask(is_member)).join(batch)

    assert pb.recalibrate(pb.fit(with_batch(first)), with_batch(second), refit=True).glance().n_batched.item() == 6


def test_what_cannot_be_pooled_is_refused():
    first, second, _ = seasons()
    model = pb.fit(first.assign(px_per_mm=50.0, mass_type="dry"))
    for other, cause in [
        (second.assign(mass_type="wet"), "dry mass, and these weights are wet"),
        (second.assign(mass_mg=np.nan), "nothing to update"),
    ]:
        with pytest.raises(pb.InputError, match=cause):
            pb.recalibrate(model, other, refit=True)
    with pytest.raises(pb.InputError, match="not yet recalibrated"):
        pb.recalibrate(pb.recalibrate(model, second), second, refit=True)
