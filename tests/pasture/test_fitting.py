"""`fit_pasture`: its arguments, and which quadrats it fits to."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.pasture import specification
from pybiomass.pasture.correction import Gain


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"device": "tpu"}, "`device` must be one of"),
        ({"device": "cpu"}, "`device` does not apply where features are supplied"),
        ({"encoder": "resnet18"}, "`encoder` does not apply"),
        ({"encoder_dir": "networks"}, "`encoder_dir` does not apply"),
        ({"method": "lora"}, "`method` does not apply"),
        ({"method": "forest"}, "`method` must be one of"),
        ({"epochs": 3}, "'epochs' is not an argument"),
        ({"post_process": "no"}, "`post_process` must be one of"),
        ({"split": "nope"}, "no column 'nope'"),
        ({"seed": -1}, "`seed` must be a whole number"),
    ],
)
def test_no_argument_is_ignored_with_supplied_features(supplied, arguments, message):
    with pytest.raises(pb.InputError, match=message):
        pb.fit_pasture(supplied, **arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"device": "tpu"}, "`device` must be one of"),
        ({"encoder": "nope"}, "`encoder` must be one of"),
        ({"method": "lora", "loss": "l1"}, "'loss' is not an argument"),
        ({"method": "lora", "pretrained": False, "encoder_dir": "networks"}, "`encoder_dir` does not apply"),
    ],
)
def test_no_argument_is_ignored_with_photographs(photographed, arguments, message):
    with pytest.raises(pb.InputError, match=message):
        pb.fit_pasture(photographed, **arguments)


@pytest.mark.parametrize("dropped", [[], ["site"]], ids=["by site", "no groups"])
def test_reordering_the_rows_changes_no_estimate(supplied, dropped):
    quadrats = supplied.drop(columns=dropped)
    shuffled = quadrats.sample(frac=1, random_state=1)
    model = pb.fit_pasture(quadrats)
    reordered = pb.fit_pasture(shuffled)

    pd.testing.assert_frame_equal(reordered.predict(quadrats), model.predict(quadrats), check_exact=True)
    pd.testing.assert_frame_equal(reordered.glance(), model.glance())
    assert list(reordered.held_out().image.unique()) == list(shuffled.image)


def test_faulty_quadrats_are_left_out_with_a_warning(supplied):
    quadrats = supplied.copy()
    quadrats.loc[0, "green_g"] = -1
    quadrats.loc[1, "feature_1"] = np.nan
    quadrats.loc[2, ["green_g", "dead_g"]] = np.nan  # not weighed, which is no fault
    with pytest.warns(pb.DataWarning) as warnings:
        model = pb.fit_pasture(quadrats, post_process=False)

    assert [str(warning.message) for warning in warnings] == [
        "1 quadrats have a missing, negative or doubtful component, and are not fitted to.",
        "The images 'q01' lack some of the supplied features, and are not fitted to.",
    ]
    assert model.glance().n_obs[0] == 57


def test_a_table_with_no_date_or_site_is_warned_of(supplied):
    with pytest.warns(pb.DataWarning, match="not three dates or sites"):
        model = pb.fit_pasture(supplied.drop(columns="site"), post_process=False)
    assert model.glance().split[0] == "none"


def test_tables_that_cannot_be_fitted_to(supplied):
    with pytest.raises(pb.FitError, match="It takes at least 20 weighed quadrats with an image, not 19"):
        pb.fit_pasture(supplied.head(19))
    with pytest.raises(pb.InputError, match="needs at least two values"):
        pb.fit_pasture(supplied.assign(site="a"), split="site")
    with pytest.raises(pb.InputError, match="must hold numbers"):
        pb.fit_pasture(supplied.assign(feature_3="tall"))
    with pytest.raises(pb.InputError, match="not all measured in one way"):
        pb.fit_pasture(supplied.assign(cover_soil=supplied.feature_1, cover_from=["colour", "masks"] * 30))


def test_a_clear_gain_keeps_the_correction(supplied, supplied_model, monkeypatch):
    monkeypatch.setattr(specification, "nested_gain", lambda *_: Gain(0.05, is_clear=True))
    corrected = pb.fit_pasture(supplied)

    assert corrected.glance().post_processed[0]
    assert corrected.glance().r_squared[0] > supplied_model.glance().r_squared[0]
    assert not corrected.predict(supplied).pred_mean.equals(supplied_model.predict(supplied).pred_mean)
