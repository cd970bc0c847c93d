"""A user's own ONNX file, checked against its card."""

import pytest
from onnx import TensorProto, helper

import pybiomass as pb
from pybiomass.deep.cards import card_classes, open_network
from pybiomass.deep.framing import Framing

TASKS = {"regressor": {"unit"}}
INPUT = {"side": 8, "mean": 0.5, "std": [1, 2, 3]}


@pytest.fixture
def file(tmp_path):
    """A network that takes images that are 8 pixels high and of any width."""
    images = helper.make_tensor_value_info("images", TensorProto.FLOAT, ["batch", 3, 8, "width"])
    pixels = helper.make_tensor_value_info("pixels", TensorProto.FLOAT, None)
    graph = helper.make_graph([helper.make_node("Identity", ["images"], ["pixels"])], "same", [images], [pixels])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    path = tmp_path / "own.onnx"
    path.write_bytes(model.SerializeToString())
    return path


def test_the_card_sets_the_framing(file):
    card = {"task": "regressor", "input": INPUT | {"span_px": 100.0}}
    opened = open_network(file, card, TASKS, "cpu")
    assert opened.network.framing == Framing(8, [0.5, 0.5, 0.5], [1, 2, 3], span_px=100)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"task": "detector"}, "`task` must be one of"),
        ({"colour": "red"}, "A regressor's card has no field 'colour'"),
        ({"input": {"side": 8}}, "needs `side`, and a `mean` and `std`"),
        ({"input": INPUT | {"size": 8}}, "has no field 'size'"),
        ({"input": INPUT | {"std": 0}}, "`std` that is not positive"),
        ({"input": INPUT | {"mean": float("nan")}}, "`mean` that is not finite"),
        ({"input": INPUT | {"side": 16}}, r"calls for one input of \[batch, 3, 16, 16\]"),
    ],
)
def test_a_wrong_card(file, change, cause):
    card = {"task": "regressor", "input": INPUT} | change
    with pytest.raises(pb.InputError, match=cause):
        open_network(file, card, TASKS, "cpu")


@pytest.mark.parametrize("classes", [[], "ant", ["ant", "bee", "ant"]])
def test_classes_are_two_or_more_distinct_names(classes):
    with pytest.raises(pb.InputError, match="two or more distinct names"):
        card_classes({"classes": classes})
