"""The arguments of `fit_classifier`, and what its result does not depend on."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

import pybiomass as pb
from pybiomass.deep import framing
from pybiomass.deep.ridge import PENALTIES, spread
from pybiomass.identification.decisions import head_scores
from pybiomass.identification.frozen import _Examples

QUICK = {"encoder": "resnet18", "max_frames": 2}


@pytest.fixture(scope="module")
def labelled_frames(devices):
    frames, _ = devices[0]
    return frames[frames.specimen <= "sim0030"]


@pytest.fixture(scope="module")
def classifier(labelled_frames):
    return pb.fit_classifier(labelled_frames, **QUICK)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "deep"}, "`method` must be one of"),
        ({"combine": "mean"}, "`combine` must be one of"),
        ({"encoder": "resnet"}, "`encoder` must be one of"),
        ({"device": "tpu"}, "`device` must be one of"),
        ({"device": "tpu", "method": "cnn"}, "`device` must be one of"),
        ({"max_frames": 0}, "`max_frames` must be a whole number"),
        ({"split": "nope"}, "no column 'nope'"),
        ({"label": "taxa"}, "Did you mean 'taxon'"),
        ({"epochs": 3}, "'epochs' is not an argument of `fit_classifier` with method='frozen'"),
        ({"checkpoint": "folder"}, "`checkpoint` does not apply with method='frozen'"),
        ({"method": "cnn", "epoch": 3}, "'epoch' is not an argument"),
        ({"method": "cnn", "loss": "l2"}, "`loss` does not apply to a classifier"),
        ({"method": "cnn", "mmd_weight": 2}, "`mmd_weight` does not apply without `target`"),
        ({"method": "cnn", "start_from": 3}, "`start_from` must be a classifier"),
    ],
)
def test_a_bad_argument_is_refused_before_an_image_is_read(labelled_frames, options, message, monkeypatch):
    monkeypatch.setattr(framing, "read_image", pytest.fail)
    with pytest.raises(pb.InputError, match=message):
        pb.fit_classifier(labelled_frames, **options)


def test_only_a_trained_classifier_can_be_fine_tuned(labelled_frames, classifier, specimens, tmp_path):
    pb.fit(specimens).save(tmp_path / "mass.pbm")
    for start in (classifier, tmp_path / "mass.pbm"):
        with pytest.raises(pb.InputError, match="must be a classifier that was fitted with method='cnn'"):
            pb.fit_classifier(labelled_frames, method="cnn", start_from=start)


def test_the_default_encoder_is_shown_less_and_a_stored_classifier_keeps_to_that(labelled_frames, tmp_path):
    frames = labelled_frames[labelled_frames.specimen <= "sim0005"].groupby("specimen").head(1)
    quick = pb.fit_classifier(frames)
    assert (quick.network.framing.side, quick.max_frames, quick.variants) == (168, 4, "plain")
    assert pb.fit_classifier(frames, max_frames=8).max_frames == 8
    quick.save(tmp_path / "quick.pbm")
    pd.testing.assert_frame_equal(pb.load(tmp_path / "quick.pbm").predict(frames), quick.predict(frames))
    assert pb.grad_cam(quick, frames, most=1).pred_taxon.notna().all()


def test_the_default_encoder_sees_oblong_photographs_stretched_and_as_they_are(tmp_path):
    paths = [str(tmp_path / f"{number}.png") for number in range(4)]
    ramp = np.tile(np.linspace(100, 120, 90).astype(np.uint8), (30, 1))  # no animal on a plain background
    for number, path in enumerate(paths):
        Image.fromarray(ramp + number).save(path)
    pb.fit_classifier(pd.DataFrame({"path": paths, "specimen": paths, "taxon": list("abab")})).save(tmp_path / "a.pbm")
    stored = pb.load(tmp_path / "a.pbm")
    assert stored.variants == "reshaped"
    stretched, padded = (stored.network.framing.window(paths[0], reshaped).pixels for reshaped in (False, True))
    assert np.ptp(stretched[0]) == 20
    assert np.ptp(padded[0]) == 0


def test_a_score_that_is_more_than_right_is_no_error():
    """Against scikit-learn's support vector machine. Far animals of one taxon would drag a plain ridge's boundary."""
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1, 1], [40, 30, 10])
    features = rng.normal(np.repeat([[-1.0, 0], [1, 0], [6, 3]], [40, 30, 10], axis=0), 0.7)
    shown = pd.DataFrame({"owner": range(80), "side": range(80)})
    heads = _Examples.of(shown, features, truth, 2).heads()
    ours = head_scores(heads.at(5), features) @ [-1, 1]

    scaled = features / spread(features) / np.sqrt(2)
    machine = LinearSVC(C=1 / (2 * PENALTIES[5]), intercept_scaling=100, dual=False).fit(scaled, truth)
    plain = Ridge(PENALTIES[5]).fit(scaled, 2 * truth - 1).predict(scaled)
    theirs = machine.decision_function(scaled)
    assert np.abs(ours - theirs).mean() < 0.6 * np.abs(plain - theirs).mean()
    assert ((ours > 0) == truth).mean() > ((plain > 0) == truth).mean()


def test_one_taxon_is_too_few(labelled_frames):
    with pytest.raises(pb.FitError, match="there are 30 in 1"):
        pb.fit_classifier(labelled_frames.assign(taxon="Diptera"), **QUICK)


def test_the_order_of_the_rows_changes_nothing(labelled_frames, classifier):
    shuffled = pb.fit_classifier(labelled_frames.sample(frac=1, random_state=0), **QUICK)
    assert shuffled.to_bytes() == classifier.to_bytes()


def test_the_name_of_the_label_changes_nothing(labelled_frames, classifier):
    renamed = pb.fit_classifier(labelled_frames.rename(columns={"taxon": "order"}), "order", **QUICK)
    pd.testing.assert_frame_equal(renamed.held_out(), classifier.held_out())
    assert renamed.glance().label[0] == "order"


def test_specimens_without_a_label_or_a_readable_image_are_not_counted(labelled_frames, tmp_path):
    names = labelled_frames.specimen
    frames = labelled_frames.assign(
        taxon=labelled_frames.taxon.mask(names == "sim0001", "Unknown"),
        path=labelled_frames.path.mask(names == "sim0002", str(tmp_path / "lost.png")),
    )
    with pytest.warns(pb.DataWarning, match="could not be read"):
        classifier = pb.fit_classifier(frames, **QUICK)
    assert classifier.glance().n_obs[0] == 28
    assert classifier.held_out().specimen[0] == "sim0003"
