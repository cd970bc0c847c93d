"""An animal's estimate does not depend on the scale at which it was imaged. The animals are simulated."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb

ESTIMATES = ["pred_median", "pred_mean", "pred_lower", "pred_upper"]
SEVERAL = np.tile([20.0, 50.0, 80.0], 15)


def imaged(px_per_mm, seed=0):
    random = np.random.default_rng(seed)
    area = np.exp(random.normal(1, 0.8, len(SEVERAL)))
    speed = 5 * area**0.3 * np.exp(random.normal(0, 0.3, len(area)))
    table = pd.DataFrame({"specimen": [f"a{seed}-{i}" for i in range(len(area))], "px_per_mm": px_per_mm})
    table["mass_mg"] = 0.05 * area**1.2 * speed**0.8 * np.exp(random.normal(0, 0.1, len(area)))
    return table.assign(area_px=area * px_per_mm**2, speed_px_s=speed * px_per_mm, speed_se_px_s=0.2 * px_per_mm)


def assert_same_estimates(first, second, tolerance=1e-6):
    np.testing.assert_allclose(first[ESTIMATES], second[ESTIMATES], rtol=tolerance)
    assert first[ESTIMATES].notna().all(axis=None)


@pytest.mark.parametrize("arguments", [{}, {"size": "area_mm2"}, {"formula": "mass_mg ~ area_px + speed_px_s"}])
def test_a_model_of_one_scale_converts_animals_at_others(arguments):
    model = pb.fit(imaged(50.0), **arguments)
    assert_same_estimates(model.predict(imaged(SEVERAL, 1)), model.predict(imaged(50.0, 1)))
    assert model.has_seen(imaged(SEVERAL)).all()


def test_animals_at_several_scales_are_fitted_in_millimetres(tmp_path):
    pb.fit(imaged(SEVERAL)).save(tmp_path / "model.pbm")
    model = pb.load(tmp_path / "model.pbm")
    assert model.tidy().term.tolist() == ["(Intercept)", "log(area_mm2)", "log(speed_mm_s)"]
    assert_same_estimates(model.predict(imaged(33.0, 1)), pb.fit(imaged(50.0)).predict(imaged(50.0, 1)), 1e-3)
    assert pb.metrics(pb.cross_validate(imaged(SEVERAL), folds=3), draws=0).mdape.item() < 0.15


def test_an_animal_with_no_scale_is_at_the_models_only_if_all_the_others_are():
    model = pb.fit(imaged(50.0))

    def first_unknown(table):
        return table.assign(px_per_mm=table.px_per_mm[1:])

    assert_same_estimates(model.predict(first_unknown(imaged(50.0, 1))), model.predict(imaged(50.0, 1)))
    with pytest.warns(pb.DataWarning, match="'a1-0' have no 'px_per_mm'"):
        estimates = model.predict(first_unknown(imaged(100.0, 1)))
    assert estimates.flag_no_estimate[0]
    assert_same_estimates(estimates[1:], model.predict(imaged(50.0, 1))[1:])


def test_a_plan_ranks_animals_at_several_scales_by_their_true_size():
    plans = [pb.plan_weighing(imaged(scale).drop(columns="mass_mg"), n=10) for scale in (SEVERAL, 50.0)]
    assert set(plans[0].specimen) == set(plans[1].specimen)


@pytest.mark.parametrize("refit", [False, True])
def test_new_weights_may_be_of_any_scale(refit):
    model = pb.fit(imaged(50.0))
    at_several, at_one = (pb.recalibrate(model, imaged(scale, 1), refit=refit) for scale in (SEVERAL / 2, 50.0))
    assert_same_estimates(at_several.predict(imaged(70.0, 2)), at_one.predict(imaged(50.0, 2)), 1e-3)


def test_a_shift_that_stands_for_an_unknown_scale_is_not_applied_on_top_of_it():
    new = imaged(30.0, 1)
    model = pb.recalibrate(pb.fit(imaged(50.0)), new.drop(columns="px_per_mm"))
    assert_same_estimates(model.predict(new), model.predict(new.drop(columns="px_per_mm")))


def test_pixels_that_cannot_be_converted_are_refused():
    model = pb.fit(imaged(50.0).rename(columns={"area_px": "head_px"}), size="head_px")
    with pytest.raises(pb.InputError, match="cannot convert"):
        model.predict(imaged(30.0).rename(columns={"area_px": "head_px"}))
    with pytest.raises(pb.InputError, match="several scales"):
        pb.fit(imaged(SEVERAL), size="area_px")
