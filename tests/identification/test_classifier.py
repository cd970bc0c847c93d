"""What a finished classifier predicts, says of itself, and keeps in its file."""

import dataclasses

import onnxruntime
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.storage.classifier import from_format_1, from_format_3


@pytest.fixture(scope="module", params=["sum", "vote"])
def classifier(devices, request):
    """Fitted to the first 70 of 90 specimens."""
    frames, _ = devices[0]
    return pb.fit_classifier(
        frames[frames.specimen <= "sim0070"], combine=request.param, encoder="resnet18", max_frames=2
    )


@pytest.fixture(scope="module")
def unseen(devices):
    frames, _ = devices[0]
    return frames[frames.specimen > "sim0070"]


def test_it_identifies_new_specimens_and_flags_one_without_an_image(classifier, unseen, tmp_path):
    lost = pd.DataFrame({"specimen": ["lost"], "path": [str(tmp_path / "no.png")]})
    with pytest.warns(pb.DataWarning, match="could not be read"):
        named = classifier.predict(pd.concat([lost, unseen[["specimen", "path"]]]))
    assert list(named.specimen) == ["lost", *unseen.specimen.unique()]
    assert list(named.flag_no_image) == [True] + [False] * 20

    truth = unseen.groupby("specimen").taxon.first()
    assert (named.pred_taxon[1:].to_numpy() == truth).mean() >= 0.8


def test_its_file_holds_all_of_it(classifier, unseen, tmp_path):
    classifier.save(tmp_path / "c.pbm")
    loaded = pb.load(tmp_path / "c.pbm")
    pd.testing.assert_frame_equal(loaded.predict(unseen), classifier.predict(unseen))
    pd.testing.assert_frame_equal(loaded.glance(), classifier.glance())
    pd.testing.assert_frame_equal(loaded.held_out(), classifier.held_out())
    assert loaded.steps() == classifier.steps()


def test_it_cannot_be_changed(classifier):
    with pytest.raises(dataclasses.FrozenInstanceError):
        classifier.max_frames = 1


def test_glance(classifier):
    assert classifier.glance().to_dict("records") == [
        {
            "method": "frozen",
            "encoder": "resnet18",
            "label": "taxon",
            "n_obs": 70,
            "provider": classifier.network.session.provider,
            "n_taxa": 5,
            "combine": classifier.combine,
            "max_frames": 2,
            "accuracy": classifier.tidy().accuracy[0],
        }
    ]


def test_steps(classifier):
    combined = {"sum": "summed scores", "vote": "majority vote"}[classifier.combine]
    assert [step.sentence for step in classifier.steps()] == [
        "Unlabelled animals were identified by a penalised linear classifier on frozen resnet18 features of 70 "
        "labelled animals.",
        f"The network was run on ONNX Runtime {onnxruntime.__version__}, "
        f"and each animal was named from the {combined} of up to 2 frames.",
        "An animal that looked unlike all that the classifier had seen was given no taxon.",
    ]


@pytest.mark.parametrize(
    "about",
    [
        {"method": "onnx", "encoder": "mine.onnx", "n_obs": 0},
        {"method": "frozen", "encoder": "resnet18", "label": "order", "n_obs": 9, "provider": "P", "n_adapted": 20},
        {
            **{"method": "cnn", "encoder": "resnet18", "label": "taxon", "n_obs": 9, "augmentation": "flips"},
            **{"head_layers": 1, "side": 32, "epochs": 4, "batch_size": 8, "learning_rate": 0.001},
            **{"validation_share": 0.2, "pretrained": True, "freeze": False, "mmd_weight": 1.0, "best_epoch": 3},
            **{"n_target": 0, "export_error": 1e-6, "trained_on": "cpu", "provider": "P"},
        },
    ],
    ids=["own network", "adapted", "trained"],
)
def test_format_1_keeps_its_record(about):
    framing = {"side": 8, "mean": [0] * 3, "std": [1] * 3, "follow": False, "span_px": None, "elastic": False}
    parts = dict.fromkeys(["head", "sharpness", "familiar", "checked"])
    parts |= {"network": {"framing": framing, "encoder": None, "graph": b""}, "classes": ["ant", "bee"]}
    parts |= {"combine": "sum", "max_frames": 8, "about": about, "variants": 1, "probabilities": True}

    classifier = pb.Classifier.from_fields(from_format_3(from_format_1({"parts": parts})))
    glance = classifier.glance()
    assert list(glance.columns) == [*about, "n_taxa", "combine", "max_frames", "accuracy"]
    assert glance[list(about)].to_dict("records") == [about]
    assert classifier.gives_probabilities
