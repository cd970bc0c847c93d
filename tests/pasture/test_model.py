"""What a fitted pasture model does."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.pasture.auxiliary import Auxiliary
from pybiomass.pasture.intervals import with_intervals
from pybiomass.steps import SCIKIT_IMAGE


def paragraph(steps):
    return " ".join(step.sentence for step in steps)


def test_a_model_is_frozen(supplied_model):
    with pytest.raises(dataclasses.FrozenInstanceError):
        supplied_model.split = "date"


def test_glance_with_supplied_features(supplied_model):
    assert supplied_model.glance().iloc[0].to_dict() == {
        "method": "frozen",
        "encoder": "supplied features",
        "n_obs": 60,
        "split": "site",
        "post_processing_gain": pytest.approx(0, abs=0.01),
        "auxiliary": "none",
        "post_processed": False,
        "r_squared": pytest.approx(0.95, abs=0.02),
    }


def test_glance_with_an_encoder(encoder_model):
    row = encoder_model.glance().iloc[0]
    assert list(row[["encoder", "cover_from", "depth_from", "split"]]) == ["resnet18", "colour", "none", "Date"]
    assert row.auxiliary == "entropy_green, cover_soil, cover_green, cover_dead"
    assert row.r_squared > 0.9


def test_an_unreadable_image_has_no_estimate(encoder_model, tmp_path):
    with pytest.warns(pb.DataWarning, match="'lost' cannot be read"):
        predictions = encoder_model.predict(pd.DataFrame({"image": ["lost"], "path": [str(tmp_path / "lost.png")]}))
    assert list(predictions.flag_no_estimate) == [True, True, True]


def test_new_quadrats_must_be_measured_as_those_of_the_fit_were(encoder_model, photographed):
    with pytest.raises(pb.InputError, match="`cover_from` is 'colour'"):
        encoder_model.predict(photographed.assign(cover_from="masks"))


def test_intervals_worked_by_hand():
    # The errors in the roots are 1 to 9. At 75%, a new quadrat's is under the 8 / 9 quantile of them, rounded up to 9.
    held_out = pd.DataFrame({"component": "total", "pred_mean": 100.0, "observed": np.arange(11, 20) ** 2})
    predictions = pd.DataFrame({"component": "total", "pred_mean": [100.0, 4.0]})
    intervals = with_intervals(predictions, held_out, level=0.75)
    assert list(intervals.pred_lower) == [1, 0]
    assert list(intervals.pred_upper) == [19**2, 11**2]


def test_the_steps_with_supplied_features(supplied_model):
    said = paragraph(supplied_model.steps())
    assert "60 weighed quadrats" in said
    assert "features that were supplied (2 in all)" in said
    assert "holding out the quadrats of each 'site' in turn" in said
    assert "differential evolution was tried, and was left out" in said
    for absent in ("photograph", "ONNX Runtime", "scikit-image", "uxiliary"):
        assert absent not in said


def test_the_steps_with_an_encoder(encoder_model):
    steps = encoder_model.steps()
    said = paragraph(steps)
    assert "pretrained encoder resnet18, run by ONNX Runtime" in said
    assert "thresholds on hue" in said
    assert "were not post-processed" in said
    assert "Heights" not in said
    assert [work for step in steps for work in step.works] == [SCIKIT_IMAGE]


def test_the_steps_with_no_groups(supplied):
    model = pb.fit_pasture(supplied.drop(columns="site"), post_process=False)
    assert "holding out each quadrat in turn" in paragraph(model.steps())


@pytest.mark.parametrize(
    ("cover_from", "depth_from", "expected"),
    [
        (None, None, ["They were supplied with the data"]),
        ("masks", "maps", ["masks that were supplied", "depth maps that were supplied"]),
        ("s.onnx", "d.onnx", ["masks from the network s.onnx", "depth maps from the network d.onnx"]),
    ],
)
def test_the_steps_say_where_the_auxiliary_features_came_from(cover_from, depth_from, expected):
    said = paragraph(Auxiliary({"cover_soil": 0.5, "canopy_height": 3}, cover_from, depth_from).steps())
    for phrase in expected:
        assert phrase in said
    assert "scikit-image" not in said
