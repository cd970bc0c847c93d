"""The estimate of each frame, and their median."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb


@pytest.fixture
def model(specimens):
    return pb.fit(specimens, method="ols")


def estimate(model, animal, frames):
    return model.predict(animal, frames=frames, per_frame=True).pred_median.iloc[0]


def at_area(model, animal, area):
    return model.predict(animal.assign(area_px=area)).pred_median.iloc[0]


def test_one_camera_gives_the_median_frames_estimate(model, specimens):
    frames = pd.DataFrame({"specimen": "000", "area_px": [5000, 6000, 90_000]})
    assert estimate(model, specimens[:1], frames) == pytest.approx(at_area(model, specimens[:1], 6000))


def test_two_cameras_count_alike_so_a_lost_frame_changes_nothing(model, specimens):
    animal = specimens[:1]
    frames = pd.DataFrame({"specimen": "000", "camera": list("111222"), "area_px": [7000.0] * 3 + [5000.0] * 3})
    between = np.sqrt(at_area(model, animal, 7000) * at_area(model, animal, 5000))
    for lost in frames.index:
        assert estimate(model, animal, frames.drop(lost)) == pytest.approx(between)


def test_an_animal_with_no_frames_keeps_its_estimate_and_says_so(model, specimens):
    frames = pd.DataFrame({"specimen": "000", "area_px": [5000.0]})
    predicted = model.predict(specimens[:2], frames=frames, per_frame=True)
    assert list(predicted.model_used) == ["area+speed, median frame", "area+speed"]
    assert predicted.pred_median[1] == model.predict(specimens[:2]).pred_median[1]
    total = pb.totals(model, specimens[:2], use_weights=False, frames=frames, per_frame=True)
    assert total.biomass_mg[0] == pytest.approx(predicted.pred_mean.sum())
