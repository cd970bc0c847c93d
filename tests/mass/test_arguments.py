"""No argument is ignored: one that is wrong, or does not apply, is an error that names it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb

LINE = "log(mass_mg) ~ log(area_px)"
MIXED = f"{LINE} + (1 | taxon)"
FRAMES = pd.DataFrame({"specimen": ["000"], "path": "none.png", "area_px": 5000.0})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"split": "nope"}, "no column 'nope'"),
        ({"split": ["sample"]}, "`split`"),
        ({"taxon": "nope"}, "no column 'nope'"),
        ({"taxon": True}, "`taxon`"),
        ({"weights": "nope"}, "`weights` names a column"),
        ({"weights": Path("networks")}, "`weights` must name a column"),
        ({"weights": [1, 2]}, "each of the 150 rows"),
        ({"weights": pd.Series(1.0, range(1, 151))}, "another index"),
        ({"weights": "networks", "method": "deep", "frames": FRAMES}, "`encoder_dir`"),
        ({"device": "tpu"}, "`device`"),
        ({"device": "tpu", "method": "deep", "frames": FRAMES}, "`device`"),
        ({"device": "cpu"}, "`device` does not apply"),
        ({"frames": FRAMES}, "`frames` does not apply"),
        ({"encoder": "resnet18"}, "`encoder` does not apply"),
        ({"encoder_dir": "networks"}, "`encoder_dir` does not apply"),
        ({"max_frames": 2}, "`max_frames` does not apply"),
        ({"seed": 1}, "`seed` does not apply"),
        ({"epochs": 3}, "'epochs' is not an argument"),
        ({"method": "ols", "reml": False}, "`reml` does not apply"),
        ({"formula": LINE, "reml": False}, "`reml` does not apply"),
        ({"formula": LINE, "speed": True}, "`speed`"),
        ({"formula": LINE, "method": "mixed"}, "method='mixed'"),
        ({"formula": MIXED, "method": "ols"}, "method='ols'"),
        ({"formula": MIXED, "by": "sample"}, "`by`"),
        ({"formula": LINE, "method": "deep"}, "takes no formula"),
        ({"robust": "yes"}, "`robust`"),
    ],
)
def test_fit(specimens, options, cause):
    with pytest.raises(pb.InputError, match=cause):
        pb.fit(specimens, **options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"frames": FRAMES}, "per_frame=True"),
        ({"per_frame": True}, "needs the frames table"),
        ({"device": "tpu"}, "`device`"),
        ({"split": "nope"}, "no column 'nope'"),
        ({"leave_out": "taxon", "folds": 3}, "`folds` does not apply"),
        ({"leave_out": "taxon", "stratify": "sample"}, "`stratify` does not apply"),
        ({"foldz": 3}, "'foldz' is not an argument"),
    ],
)
def test_cross_validate(specimens, options, cause):
    with pytest.raises(pb.InputError, match=cause):
        pb.cross_validate(specimens, **options)


def test_frames_never_change_a_linear_models_estimator_unasked(specimens):
    model = pb.fit(specimens)
    with pytest.raises(pb.InputError, match="per_frame=True"):
        model.predict(specimens, frames=FRAMES)
    for function in (pb.totals, pb.total_draws, pb.biomass_matrix, pb.recalibrate):
        with pytest.raises(pb.InputError, match="`frames` does not apply"):
            function(model, specimens, frames=FRAMES)
    with pytest.raises(pb.InputError, match="per_frame=True"):
        pb.learning_curve(specimens, frames=FRAMES)


@pytest.mark.parametrize("formula", [None, LINE, MIXED])
def test_case_weights_are_a_column_or_numbers(specimens, formula):
    weights = np.exp(np.random.default_rng(0).normal(0, 1, len(specimens)))
    by_name = pb.fit(specimens.assign(w=weights), formula, weights="w")
    pd.testing.assert_frame_equal(pb.fit(specimens, formula, weights=weights).tidy(), by_name.tidy())
    assert by_name.glance().weights[0] == "w"
    assert not np.allclose(by_name.tidy().estimate[:2], pb.fit(specimens, formula).tidy().estimate[:2], rtol=1e-3)
    assert "(weights)" not in pb.cross_validate(specimens, formula, weights=weights)


def test_a_row_with_no_case_weight_is_left_out_and_a_negative_one_refused(specimens):
    specimens["w"] = [0, np.nan, *np.ones(148)]
    with pytest.warns(pb.DataWarning, match="2 rows .* case weight"):
        model = pb.fit(specimens, MIXED, weights="w")
    pd.testing.assert_frame_equal(model.tidy(), pb.fit(specimens[2:], MIXED).tidy())
    with pytest.raises(pb.InputError, match=r"negative.*'002'"):
        pb.fit(specimens.assign(w=[1, 1, -1, *np.ones(147)]), MIXED, weights="w")


def test_a_new_row_has_the_variance_of_its_case_weight_or_else_the_usual_one(specimens):
    specimens["w"] = np.where(specimens.index % 2, 100, 400)
    model = pb.fit(specimens, LINE, weights="w")
    predicted = model.predict(specimens[:2].assign(w=[50, np.nan]))
    variance = 2 * np.log(predicted.pred_mean / predicted.pred_median)
    np.testing.assert_allclose(variance, model.glance().sigma[0] ** 2 * np.array([1 / 50, (1 / 100 + 1 / 400) / 2]))
