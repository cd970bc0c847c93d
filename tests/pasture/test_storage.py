"""Pasture models in files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.loading import from_bytes

# pybiomass 0.1.0 fitted this to simulated quadrats with supplied features, and was made to keep its post-processing.
FORMAT_1 = Path(__file__).parent / "reference" / "post-processed-format-1.pbm"
QUADRATS = pd.DataFrame(
    {"image": ["light", "heavy"], "feature_1": [-1, 2.5], "feature_2": [0, 2], "cover_x": [np.nan, 6]}
)
# What that release predicted for them: pred_mean, pred_lower and pred_upper.
PREDICTED = [
    [24.718946, 16.799474, 0.625131, 25.344077, 42.143552, 66.475648, 33.139427, 6.76223, 73.237878, 106.377305],
    [17.28779, 14.633052, 0.069081, 18.463729, 35.554638, 53.865378, 30.066431, 4.295706, 61.161271, 95.744306],
    [33.475151, 19.11539, 1.738371, 33.311784, 49.292222, 80.410967, 36.361917, 9.785943, 86.401843, 117.570062],
]


def test_a_post_processed_model_of_format_1_predicts_what_it_did():
    model = pb.load(FORMAT_1)
    assert model.split is None
    assert model.glance().post_processed[0]
    np.testing.assert_allclose(model.predict(QUADRATS).filter(like="pred_").T, PREDICTED, atol=1e-6)


def test_a_correction_is_saved():
    model = from_bytes(pb.load(FORMAT_1).to_bytes())
    np.testing.assert_allclose(model.predict(QUADRATS).filter(like="pred_").T, PREDICTED, atol=1e-6)


@pytest.mark.parametrize(("model", "quadrats"), [("supplied_model", "supplied"), ("encoder_model", "photographed")])
def test_a_saved_model_is_the_same_model(model, quadrats, request):
    model = request.getfixturevalue(model)
    quadrats = request.getfixturevalue(quadrats)
    opened = from_bytes(model.to_bytes())
    pd.testing.assert_frame_equal(opened.predict(quadrats), model.predict(quadrats))
    pd.testing.assert_frame_equal(opened.glance(), model.glance())
    assert opened.steps() == model.steps()
