"""Running a network on image files."""

import numpy as np
import pytest
from onnx import TensorProto, helper
from PIL import Image

from pybiomass.deep.framing import Framing
from pybiomass.deep.network import Network, Sample

BLACK = (0, 0, 0)
RED = (255, 0, 0)
BLUE = (0, 0, 255)


@pytest.fixture(scope="module")
def network():
    """Its outputs are its input of 2 by 2 pixels: the four red values, then the green, then the blue."""
    images = helper.make_tensor_value_info("images", TensorProto.FLOAT, ["batch", 3, 2, 2])
    pixels = helper.make_tensor_value_info("pixels", TensorProto.FLOAT, None)
    graph = helper.make_graph([helper.make_node("Identity", ["images"], ["pixels"])], "same", [images], [pixels])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    return Network(Framing(2, [0, 0, 0], [1, 1, 1]), graph=model.SerializeToString(), device="cpu")


def draw(file, left, right):
    """Save an image of 2 by 2 pixels whose columns have these colours, and return its path."""
    Image.fromarray(np.array([[left, right], [left, right]], np.uint8)).save(file)
    return str(file)


def test_a_sample_can_be_mirrored(network, tmp_path):
    path = draw(tmp_path / "a.png", RED, BLACK)
    outputs = network.run([Sample((path,)), Sample((path,), mirrored=True)])
    assert outputs.values[:, :4].tolist() == [[1, 0, 1, 0], [0, 1, 0, 1]]
    assert not outputs.cut.any()


def test_an_image_that_cannot_be_read_gives_missing_outputs(network, tmp_path):
    missing = Sample((str(tmp_path / "missing.png"),))
    readable = Sample((draw(tmp_path / "a.png", RED, RED),))
    values = network.run([missing, readable]).values
    assert np.isnan(values[0]).all()
    assert values[1].tolist() == [1] * 4 + [0] * 8
    assert network.run([missing]).values.shape == (1, 0)


def test_a_changed_image_is_not_answered_from_memory(network, tmp_path):
    samples = [Sample((draw(tmp_path / "a.png", RED, RED),))]
    network.run(samples)
    draw(tmp_path / "a.png", BLUE, BLACK)
    assert network.run(samples).values[0].tolist() == [0] * 8 + [1, 0, 1, 0]


def test_the_stored_fields_leave_out_what_belongs_to_this_machine(tmp_path):
    network = Network.pretrained("resnet18", True, 300, "cpu", tmp_path)
    fields = network.to_fields()
    assert fields == {
        "framing": {
            "side": 224,
            "mean": [0.485, 0.456, 0.406],
            "std": [0.229, 0.224, 0.225],
            "follow": True,
            "span_px": 300,
            "elastic": True,
            "stretch": False,
        },
        "encoder": "resnet18",
        "graph": b"",
        "spreads": False,
    }
    assert Network.from_fields(fields) == Network(network.framing, "resnet18")
