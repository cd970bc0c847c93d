"""The model that corrects the linear one with a frozen encoder."""

import subprocess
import sys

import pandas as pd
import pytest
from conftest import log_width, mdape

import pybiomass as pb
from pybiomass.deep.runtime import CPU

DEEP = {"method": "deep", "speed": False, "max_frames": 2}


@pytest.fixture(scope="module")
def model(devices):
    """With no taxon and no speed, the images have something to add."""
    frames, specimens = devices[0]
    return pb.fit(specimens.drop(columns="taxon"), frames=frames, device="cpu", **DEEP)


@pytest.mark.slow
def test_shrimp(shrimp):
    frames, specimens = shrimp
    deep = {"method": "deep", "frames": frames, "split": "individual"}
    withheld = pb.cross_validate(specimens, **deep)
    assert mdape(withheld) <= 0.065
    assert 0.92 <= pb.metrics(withheld, draws=0).coverage[0] <= 0.98
    staged = specimens.assign(taxon=specimens.stage)
    assert mdape(pb.cross_validate(staged, **deep)) <= 1.05 * mdape(pb.cross_validate(staged, split="individual"))
    ours, linear = (pb.cross_validate(specimens, leave_out="stage", **options) for options in (deep, {}))
    assert (ours.groupby("stage").apply(mdape) <= 1.1 * linear.groupby("stage").apply(mdape)).all()
    assert not withheld.flag_new_device.any()
    assert ours.flag_new_device.all()
    assert (ours.observed.between(ours.pred_lower, ours.pred_upper).groupby(ours.stage).mean() >= 0.88).all()


def test_the_images_improve_the_held_out_estimates(devices):
    frames, specimens = devices[0]
    specimens = specimens.drop(columns="taxon")
    deep = pb.cross_validate(specimens, frames=frames, folds=3, **DEEP)
    assert mdape(deep) < 0.8 * mdape(pb.cross_validate(specimens, size="area_px", speed=False, folds=3))
    assert pb.metrics(deep, draws=0).coverage[0] > 0.88


def test_on_another_device_it_is_the_linear_model(model, devices):
    frames, specimens = devices[1]
    predicted = model.predict(specimens, frames=frames)
    assert model.glance().trust[0] > 0.3
    assert predicted.flag_unfamiliar.all()
    linear = pb.fit(devices[0][1].drop(columns="taxon"), size="area_px", speed=False).predict(specimens)
    assert mdape(predicted, specimens.mass_mg) <= 1.1 * mdape(linear, specimens.mass_mg)


def test_a_new_device_has_an_error_that_reaches_the_total(model, devices):
    frames, specimens = devices[1]
    unweighed = specimens.drop(columns="mass_mg")
    with pytest.warns(pb.DataWarning, match="25 animals look as if they were imaged with another device"):
        total = pb.totals(model, unweighed, frames=frames).iloc[0]
    assert total.biomass_upper_mg / total.biomass_lower_mg > 10  # an SD of 0.69 gives 15
    assert total.biomass_mg == pytest.approx(model.linear.predict(unweighed).pred_mean.sum(), rel=0.02)

    recalibrated = pb.totals(pb.recalibrate(model, specimens[:20], frames=frames), unweighed, frames=frames).iloc[0]
    assert recalibrated.biomass_upper_mg / recalibrated.biomass_lower_mg < 10


def test_one_specimen_cannot_show_its_device(model, devices):
    frames, specimens = devices[0]
    together = model.predict(specimens, frames=frames)
    row = together.index[~together.flag_unfamiliar][:1]
    alone = model.predict(specimens.loc[row], frames=frames)
    assert not together.flag_new_device.any()
    assert alone.pred_mean.item() == pytest.approx(together.pred_mean[row].item(), rel=1e-4)
    assert log_width(alone) > log_width(together.loc[row])


def test_it_builds_on_the_default_model(devices):
    frames, specimens = devices[0]
    deep = pb.fit(specimens, method="deep", frames=frames, encoder="resnet18", max_frames=1)
    pd.testing.assert_frame_equal(deep.tidy(), pb.fit(specimens).tidy())


def test_it_works_like_any_model(model, devices, tmp_path):
    frames, specimens = devices[0]
    asked = specimens.drop(columns="mass_mg")[::-1]
    predicted = model.predict(asked, frames=frames[frames.specimen != "sim0001"])
    assert list(predicted.specimen) == list(asked.specimen)
    assert list(predicted.specimen[predicted.flag_no_image]) == ["sim0001"]
    assert set(predicted.provider) == {CPU}
    total = pb.totals(model, asked, frames=frames).iloc[0]
    assert total.biomass_lower_mg < specimens.mass_mg.sum() < total.biomass_upper_mg
    model.save(tmp_path / "m.pbm")
    again = pb.load(tmp_path / "m.pbm", device="cpu")
    pd.testing.assert_frame_equal(again.predict(asked, frames=frames), model.predict(asked, frames=frames))
    assert "frozen efficientnet_b0" in pb.report(again, asked, tmp_path / "r.html", frames=frames).read_text("utf-8")
    with pytest.raises(pb.InputError, match="give `frames`"):
        again.predict(asked)


def test_it_needs_no_pytorch(model, devices, tmp_path):
    model.save(tmp_path / "m.pbm")
    pb.write_table(devices[0][0][:3], tmp_path / "f.csv")
    code = "import sys, pybiomass as pb; f = pb.read_table('f.csv');"
    code += "print(pb.load('m.pbm').predict(pb.summarize(f), frames=f).flag_no_image.any(), 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip() == "False False"
