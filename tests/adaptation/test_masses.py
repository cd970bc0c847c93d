"""Mass models that look at images, carried to another device."""

import pytest
from conftest import mdape

import pybiomass as pb


def test_aligning_a_deep_model(devices, tmp_path):
    (frames, specimens), (other_frames, others) = devices
    model = pb.fit(specimens.drop(columns="taxon"), method="deep", frames=frames, speed=False, max_frames=2)
    pb.adapt(model, other_frames).save(tmp_path / "m.pbm")
    before = model.predict(others, frames=other_frames)
    after = pb.load(tmp_path / "m.pbm").predict(others, frames=other_frames)
    assert before.flag_unfamiliar.all()
    assert after.flag_new_device.all()
    assert mdape(after, others.mass_mg) < mdape(before, others.mass_mg)


@pytest.mark.slow
def test_a_mass_network_adapts_to_a_target(devices):
    (frames, specimens), (other, others) = devices
    options = {"encoder": "resnet18", "side": 64, "max_frames": 2, "epochs": 2, "device": "cpu"}
    with pytest.warns(pb.DataWarning, match="calibrated on the source"):
        model = pb.fit(specimens, method="cnn", frames=frames, target=other, **options)
    predicted = model.predict(others, frames=other)
    assert predicted.flag_unfamiliar.mean() < 0.3
    assert mdape(predicted, others.mass_mg) < 0.3
