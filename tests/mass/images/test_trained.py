"""Mass models trained end to end, small enough for two cores."""

import numpy as np
import pandas as pd
import pytest
from conftest import mdape

import pybiomass as pb
from pybiomass.training import loop

SMALL = {"method": "cnn", "side": 64, "max_frames": 4, "batch_size": 16, "device": "cpu"}
TINY = SMALL | {"encoder": "test_resnet", "pretrained": False, "epochs": 3}


@pytest.mark.slow
@pytest.mark.parametrize("network", ["metadata", "single", "multi"])
def test_each_network_learns_and_is_exported(network, devices):
    (frames, specimens), (other_frames, others) = devices
    model = pb.fit(specimens[:70], frames=frames, network=network, epochs=8, learning_rate=1e-3, **SMALL)
    about = model.glance().iloc[0]
    test = specimens[70:]
    predicted = model.predict(test, frames=frames)
    familiar = ~predicted.flag_unfamiliar
    errors = np.log(predicted.pred_median / test.mass_mg)[familiar]
    assert familiar.mean() > 0.6
    assert (errors**2).mean() < 0.5 * np.log(test.mass_mg).var()
    assert about.export_error <= 1e-4
    linear = pb.fit(specimens[:70]).predict(others)
    assert mdape(model.predict(others, frames=other_frames), others.mass_mg) <= 1.1 * mdape(linear, others.mass_mg)


@pytest.mark.parametrize("network", ["single", "multi"])
def test_the_other_networks_are_exported(network, devices):
    frames, specimens = devices[0]
    model = pb.fit(specimens[:30], frames=frames, network=network, **TINY)
    about = model.glance().iloc[0]
    assert about.export_error <= 1e-4
    assert about.best_epoch == model.tidy("history").validation_loss.idxmin() + 1
    assert model.predict(specimens[30:35], frames=frames).pred_median.notna().all()


@pytest.mark.slow
def test_resuming_and_fine_tuning(devices, tmp_path, monkeypatch):
    (frames, specimens), (other_frames, others) = devices
    specimens = specimens[:70]
    options = TINY | {"frames": frames, "max_frames": 1, "augmentation": "photometric", "loss": "percentage"}
    whole = pb.fit(specimens, **options)
    assert whole.glance().n_held_out.item() == 14
    save = loop.save_checkpoint

    def interrupted(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(loop, "save_checkpoint", interrupted)
    for _ in range(3):  # each call adds one epoch
        with pytest.raises(KeyboardInterrupt):
            pb.fit(specimens, checkpoint=tmp_path / "state", **options)
    resumed = pb.fit(specimens, checkpoint=tmp_path / "state", **options)
    pd.testing.assert_frame_equal(resumed.tidy("history"), whole.tidy("history"))
    resumed.save(tmp_path / "m.pbm")
    again = pb.load(tmp_path / "m.pbm", "cpu")
    pd.testing.assert_frame_equal(again.predict(specimens, frames=frames), whole.predict(specimens, frames=frames))
    assert "epoch" in pb.report(again, specimens, tmp_path / "r.html", frames=frames).read_text("utf-8")

    before = whole.corrector.network.session.run
    inputs = {"images": np.ones((1, 3, 64, 64), np.float32), "metadata": np.ones((1, 4), np.float32)}
    for freeze in (True, False):
        tuned = pb.fit(
            others, method="cnn", frames=other_frames, start_from=tmp_path / "m.pbm", freeze=freeze, epochs=1
        )
        moved = ~np.isclose(tuned.corrector.network.session.run(inputs), before(inputs), atol=1e-6)[0]
        assert moved[0]  # the estimate
        assert moved[1:].any() == (not freeze)  # the features


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"loss": "huber"}, "`loss` must be one of"), ({"epoch": 3}, "not an argument"), ({"encoder": "x"}, "timm's")],
)
def test_bad_settings(devices, options, cause):
    with pytest.raises(pb.InputError, match=cause):
        pb.fit(devices[0][1], method="cnn", frames=devices[0][0], **options)
