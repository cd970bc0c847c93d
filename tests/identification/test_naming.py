"""`identify`, with a network that names an image's colour."""

import numpy as np
import onnx.parser
import pandas as pd
import pytest
from PIL import Image

import pybiomass as pb

MEAN_OF_EACH_COLOUR = """
<ir_version: 8, opset_import: ["": 17]>
graph (float[n, 3, 8, 8] images) => (float[n, 3] means) { means = ReduceMean <axes = [2, 3], keepdims = 0> (images) }
"""
COLOURS = {"a": (204, 51, 0), "b": (0, 153, 102), "c": (0, 0, 255)}


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    path = tmp_path_factory.mktemp("network") / "colours.onnx"
    onnx.save(onnx.parser.parse_model(MEAN_OF_EACH_COLOUR), path)
    card = {
        "task": "classifier",
        "input": {"side": 8, "mean": 0, "std": 1},
        "output": "probabilities",
        "classes": ["red", "green", "blue"],
    }
    return pb.from_onnx(path, card)


@pytest.fixture(scope="module")
def swatches(tmp_path_factory):
    folder = tmp_path_factory.mktemp("swatches")
    for name, colour in COLOURS.items():
        Image.new("RGB", (8, 8), colour).save(folder / f"{name}.png")
    return pd.DataFrame({"specimen": list(COLOURS), "path": [str(folder / f"{name}.png") for name in COLOURS]})


def test_a_factor_keeps_its_levels_and_gains_the_new_taxa(classifier, swatches):
    taxon = pd.Categorical(["kept", None, None], ["red", "unused", "kept"], ordered=True)
    specimens = pd.DataFrame({"specimen": list("cba"), "taxon": taxon})
    named = pb.identify(classifier, specimens, swatches)
    assert named.taxon.tolist() == ["kept", "green", "red"]
    assert named.taxon.dtype == pd.CategoricalDtype(["red", "unused", "kept", "green"], ordered=True)
    assert named.pred_taxon.dtype == named.taxon.dtype


@pytest.mark.parametrize("column", ["taxon", "family"])
def test_only_the_unlabelled_are_identified(classifier, swatches, column):
    specimens = pd.DataFrame({"specimen": list("cbad"), column: ["kept", "unknown", None, None]}, index=[7, 7, 3, 1])
    named = pb.identify(classifier, specimens, swatches, taxon=column)
    assert list(named.columns) == [*specimens, "pred_taxon", "confidence", "flag_unknown_taxon", "flag_identified"]
    assert named[column].fillna("none").tolist() == ["kept", "green", "red", "none"]
    assert named.flag_identified.tolist() == [False, True, True, False]
    np.testing.assert_allclose(named.confidence, [np.nan, 0.6, 0.8, np.nan], rtol=1e-5)


def test_a_missing_column_is_added(classifier, swatches):
    specimens = swatches[["specimen"]].assign(taxon="kept")
    named = pb.identify(classifier, specimens, swatches, taxon="colour")
    assert named.colour.tolist() == ["red", "green", "blue"]
    assert named.taxon.tolist() == ["kept"] * 3


def test_bad_arguments(classifier, swatches):
    with pytest.raises(pb.InputError, match="`classifier` must be a classifier, not str"):
        pb.identify("classifier.pbm", swatches, swatches)
    with pytest.raises(pb.InputError, match="`taxon` must be the name of a column"):
        pb.identify(classifier, swatches, swatches, taxon=["family"])


def test_a_given_network_claims_nothing_of_its_training(classifier):
    first, second = (step.sentence for step in classifier.steps())
    assert first == "Unlabelled animals were identified by the network colours.onnx, which was trained elsewhere."
    assert "ONNX Runtime" in second
    assert classifier.held_out() is None
    assert classifier.tidy().to_dict("list") == {"taxon": ["red", "green", "blue"]}
