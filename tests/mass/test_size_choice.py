"""The default model's choice of a measure of size, on simulated animals."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb


def animals(n=60, wings_sd=0.4, body_sd=0.02, seed=0):
    """Mass goes with the body's volume. Wings add to the area, and `body_sd` is the error in measuring the body."""
    random = np.random.default_rng(seed)
    length = np.exp(random.normal(5, 0.4, n))
    width = length / 5 * np.exp(random.normal(0, 0.2, n))
    table = pd.DataFrame({"specimen": [f"a{i}" for i in range(n)], "taxon": random.choice(["fly", "bug"], n)})
    table["area_px"] = length * width * np.exp(random.normal(0, wings_sd, n))
    table["mass_mg"] = 1e-5 * length * width**2 * np.exp(random.normal(0, 0.1, n))
    length, width = length * np.exp(random.normal(0, body_sd, n)), width * np.exp(random.normal(0, body_sd, n))
    return table.assign(
        body_length_px=length, body_width_px=width, body_area_px=length * width, body_volume_px=length * width**2
    )


def without_body(table):
    return table.drop(columns=table.filter(regex="^body_").columns)


@pytest.fixture(scope="module")
def model():
    return pb.fit(animals())


def test_a_measure_that_is_clearly_better_is_chosen_and_named(model):
    assert model.tidy().term.tolist() == ["(Intercept)", "log(body_volume_px)"]
    assert "The size is body_volume_px" in repr(model)
    assert "body_volume_px, was chosen from area_px" in " ".join(step.sentence for step in model.steps(animals()))


@pytest.mark.parametrize(
    ("table", "arguments"),
    [
        (animals(wings_sd=0.02, body_sd=0.15), {}),
        (animals(n=12), {}),
        (animals(), {"size": "area_px"}),
        (animals(), {"method": "ols"}),
    ],
)
def test_otherwise_the_area_is_kept(table, arguments):
    assert pb.fit(table, **arguments).size == "area_px"


def test_animals_with_no_body_measures_are_estimated_from_their_area(model, tmp_path):
    new = animals(seed=1)
    by_area = pb.fit(without_body(animals())).predict(new)
    partly = new.assign(body_volume_px=new.body_volume_px.where(new.index >= 5))
    model.save(tmp_path / "model.pbm")
    for each in (model, pb.load(tmp_path / "model.pbm")):
        pd.testing.assert_frame_equal(each.predict(without_body(new)), by_area)
        pd.testing.assert_frame_equal(each.predict(partly), pd.concat([by_area[:5], model.predict(new)[5:]]))
    assert model.predict(partly).model_used.tolist()[4:6] == ["area", "body volume"]
    assert pb.totals(model, partly.drop(columns="mass_mg")).biomass_mg.item() == pytest.approx(
        model.predict(partly).pred_mean.sum()
    )


def test_each_fold_chooses_for_itself():
    """Sixteen animals are enough to choose by, and the twelve that a fold is fitted to are not."""
    table = animals(n=16, wings_sd=0.8)
    assert pb.fit(table).size != "area_px"
    assert set(pb.cross_validate(table, folds=4).model_used) == {"area"}


def test_each_frame_is_estimated_only_if_its_body_was_measured(model):
    animal = animals(seed=1)[:1]
    frames = pd.concat([animal, without_body(animal), without_body(animal)]).assign(camera="1")
    by_frame = model.predict(animal, frames=frames, per_frame=True)
    assert by_frame.pred_median.item() == pytest.approx(model.predict(animal).pred_median.item())
