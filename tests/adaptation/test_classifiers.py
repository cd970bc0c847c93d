"""A frozen classifier aligned with another device."""

import numpy as np
import pytest

import pybiomass as pb


@pytest.fixture(scope="module")
def source(devices):
    frames, _ = devices[0]
    return frames[frames.specimen <= "sim0040"]


@pytest.fixture(scope="module")
def target(devices):
    frames, _ = devices[1]
    return frames


@pytest.fixture(scope="module")
def classifier(source):
    return pb.fit_classifier(source, encoder="resnet18", max_frames=1)


@pytest.fixture(scope="module")
def adapted(classifier, target):
    return pb.adapt(classifier, target.drop(columns="taxon"))


def test_the_new_device_becomes_familiar(classifier, adapted, target):
    truth = target.groupby("specimen").taxon.first().to_numpy()
    before = classifier.predict(target)
    after = adapted.predict(target)
    assert before.flag_unknown_taxon.mean() > 0.5
    assert after.flag_unknown_taxon.mean() < 0.1
    assert (after.pred_taxon == truth).mean() >= max((before.pred_taxon == truth).mean(), 0.8)


def test_it_says_that_it_was_aligned_and_claims_no_accuracy(classifier, adapted, tmp_path):
    adapted.save(tmp_path / "c.pbm")
    loaded = pb.load(tmp_path / "c.pbm")
    assert loaded.glance().n_adapted[0] == 25
    assert np.isnan(loaded.glance().accuracy[0])

    aligned = "fitted on another device, and aligned with this one from the images of 25 animals"
    assert any(aligned in step.sentence for step in loaded.steps())
    assert not any("another device" in step.sentence for step in classifier.steps())


def test_it_is_left_as_it_is_for_its_own_device(classifier, devices):
    frames, _ = devices[0]
    with pytest.warns(pb.DataWarning, match="left as it is"):
        assert pb.adapt(classifier, frames[frames.specimen > "sim0065"].drop(columns="taxon")) is classifier


def test_the_order_of_the_rows_changes_nothing(classifier, adapted, target):
    shuffled = target.drop(columns="taxon").sample(frac=1, random_state=0)
    assert pb.adapt(classifier, shuffled).to_bytes() == adapted.to_bytes()


def test_a_taxon_that_only_the_new_device_has_is_learnt(source, target):
    classifier = pb.fit_classifier(source[source.taxon != "Diptera"], encoder="resnet18", max_frames=1)
    with pytest.warns(pb.DataWarning, match="^Only the target has labels of 'Diptera'.$"):
        adapted = pb.adapt(classifier, target)
    assert adapted.classes == [*classifier.classes, "Diptera"]
    assert set(adapted.predict(target[target.taxon == "Diptera"]).pred_taxon) == {"Diptera"}


def test_what_cannot_be_aligned(classifier, target, specimens, tmp_path):
    with pytest.raises(pb.InputError, match="A linear model needs `recalibrate`"):
        pb.adapt(pb.fit(specimens), target)
    with pytest.raises(pb.FitError, match="needs images of 20 specimens, and there are 19"):
        pb.adapt(classifier, target[target.specimen < "sim0020"])
    with pytest.raises(pb.FitError, match="none of these specimens has an image that can be read"):
        pb.adapt(classifier, target.assign(path=str(tmp_path / "lost.png")))
