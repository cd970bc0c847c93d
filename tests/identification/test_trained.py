"""A classifier trained end to end, small enough for two cores."""

import pytest

import pybiomass as pb

pytestmark = pytest.mark.xdist_group("training")
SMALL = {"method": "cnn", "side": 64, "max_frames": 4, "batch_size": 16, "device": "cpu"}


def test_a_classifier_is_trained(devices):
    frames = devices[0][0]
    classifier = pb.fit_classifier(frames, encoder="resnet18", epochs=5, **SMALL | {"augmentation": "rotation"})
    assert classifier.glance().accuracy[0] > 0.6  # chance is about 0.2
    assert classifier.glance().export_error[0] <= 1e-4
