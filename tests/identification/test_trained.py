"""A classifier trained end to end, small enough for two cores."""

import pandas as pd
import pytest

import pybiomass as pb

SMALL = {"method": "cnn", "side": 64, "max_frames": 2, "batch_size": 16, "device": "cpu"}


@pytest.fixture(scope="module")
def labelled_frames(devices):
    frames, _ = devices[0]
    return frames


@pytest.fixture(scope="module")
def classifier(labelled_frames):
    return pb.fit_classifier(labelled_frames, encoder="resnet18", epochs=5, augmentation="rotation", **SMALL)


def test_it_learns_and_is_exported_faithfully(classifier):
    glance = classifier.glance().iloc[0]
    assert glance.accuracy > 0.6  # chance is about 0.2
    assert glance.export_error <= 1e-4
    assert len(classifier.held_out()) == 18


def test_it_shows_where_it_looks(classifier, labelled_frames):
    looked = pb.grad_cam(classifier, labelled_frames, most=10)
    assert len(looked) == 10
    assert looked.attention_on_animal.between(0, 1, inclusive="neither").all()


def test_its_file_keeps_the_record_of_its_training(classifier, tmp_path):
    classifier.save(tmp_path / "c.pbm")
    pd.testing.assert_frame_equal(pb.load(tmp_path / "c.pbm").glance(), classifier.glance())


def test_it_says_how_it_was_trained(classifier):
    identified, trained, *_ = (step.sentence for step in classifier.steps())
    assert identified == "Unlabelled animals were identified by a network (resnet18) fitted to 90 labelled animals."
    assert trained == (
        "It was trained, starting from pretrained weights, with PyTorch and timm for 5 epochs, with 'rotation' "
        "augmentation and AdamW; about 20% of the animals were set aside to test it. "
        f"Epoch {classifier.glance().best_epoch[0]} was kept for its least loss on animals that it was not trained on."
    )


@pytest.mark.parametrize("change", [{"encoder": "resnet34"}, {"side": 96}, {"head_layers": 2}])
def test_fine_tuning_cannot_change_the_network(classifier, labelled_frames, change):
    [name] = change
    with pytest.raises(pb.InputError, match=f"{name}. cannot be chosen here"):
        pb.fit_classifier(labelled_frames, method="cnn", start_from=classifier, **change)


def test_fine_tuning_from_a_file_cannot_add_a_taxon(classifier, labelled_frames, tmp_path):
    classifier.save(tmp_path / "c.pbm")
    frames = labelled_frames[labelled_frames.specimen <= "sim0010"].replace({"taxon": {"Diptera": "Odonata"}})
    with pytest.raises(pb.InputError, match="does not know 'Odonata'"):
        pb.fit_classifier(frames, method="cnn", start_from=tmp_path / "c.pbm")
