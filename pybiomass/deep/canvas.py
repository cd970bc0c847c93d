"""Windows of many sizes in batches of one shape, with the same results.

On a GPU, ONNX Runtime plans every convolution again when the shape of its input changes, and that takes far longer
than the convolution. So each window is laid in the top left corner of a blank square, the canvas, and the network gets
a mask of where it lies. A convolution pads its input with zeros. Setting all else on the canvas to zero before each
one therefore gives just what the window alone would have given.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from pybiomass.deep.framing import STRIDE, Framing
from pybiomass.extras import optional

if TYPE_CHECKING:
    from onnx import GraphProto, NodeProto

_MASK = "mask"  # (n, 1, side / STRIDE, side / STRIDE): 1 where the window lies, and 0 elsewhere
_SHARES = "shares"  # the mask over its own mean, by which a mean over the canvas becomes one over the window
_SLIDING = ("Conv", "MaxPool")


def canvas_side(framing: Framing, window: np.ndarray) -> int:
    """The framing's own side holds every animal that was fitted to. A larger animal gets twice that."""
    if max(window.shape[:2]) <= framing.side:
        return framing.side
    return 2 * framing.side


def on_canvases(framing: Framing, windows: Sequence[np.ndarray], side: int) -> list[np.ndarray]:
    """The inputs of a `masked` graph, for (height, width, 3) uint8 windows whose sides are multiples of `STRIDE`."""
    canvases = np.zeros((len(windows), 3, side, side), np.float32)
    masks = np.zeros((len(windows), 1, side // STRIDE, side // STRIDE), np.float32)
    for canvas, mask, window in zip(canvases, masks, windows, strict=True):
        height, width = window.shape[:2]
        canvas[:, :height, :width] = framing.normalised(window[np.newaxis])[0]
        mask[:, : height // STRIDE, : width // STRIDE] = 1
    shares = masks / masks.mean(axis=(2, 3), keepdims=True)
    return [canvases, masks, shares]


@lru_cache(maxsize=2)
def masked(graph: bytes) -> bytes:
    """A shipped convolutional encoder that takes the inputs of `on_canvases`.

    It holds for these graphs, whose only means are over the image, and which pool by maximum only after a ReLU.
    """
    onnx = optional("onnx", "cpu")
    model = onnx.load_from_string(graph)
    masking = _Masking(model.graph)
    for node in model.graph.node:
        masking.add(node)
    del model.graph.node[:]
    model.graph.node.extend(masking.nodes)
    for name in (_MASK, _SHARES):
        model.graph.input.append(
            onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, 1, None, None])
        )
    return model.SerializeToString()


class _Masking:
    """A graph's nodes in their order, with a mask before each one that mixes the pixels of different places."""

    def __init__(self, graph: GraphProto) -> None:
        self.nodes: list[NodeProto] = []
        self._helper = optional("onnx", "cpu").helper
        self._strides = {graph.input[0].name: 1}  # of each tensor: the image's pixels for each of its own
        self._enlarged: set[str] = set()

    def add(self, node: NodeProto) -> None:
        stride = max((self._strides.get(name, 1) for name in node.input), default=1)
        step = 1
        if node.op_type in _SLIDING:
            step = _largest(node, "strides")
            if _largest(node, "kernel_shape") > 1:
                self._multiply_input(node, self._at_stride(_MASK, stride))
        elif node.op_type == "ReduceMean":
            self._multiply_input(node, self._at_stride(_SHARES, stride))
        self._strides.update(dict.fromkeys(node.output, stride * step))
        self.nodes.append(node)

    def _multiply_input(self, node: NodeProto, mask: str) -> None:
        product = f"{node.output[0]}.masked"
        self.nodes.append(self._helper.make_node("Mul", [node.input[0], mask], [product]))
        node.input[0] = product

    def _at_stride(self, mask: str, stride: int) -> str:
        """The name of a mask that has the size of the tensors with this stride."""
        name = f"{mask}.{stride}"
        if name not in self._enlarged:
            scales = [1.0, 1.0, STRIDE / stride, STRIDE / stride]
            self.nodes.append(self._helper.make_node("Constant", [], [f"{name}.scales"], value_floats=scales))
            self.nodes.append(self._helper.make_node("Resize", [mask, "", f"{name}.scales"], [name], mode="nearest"))
            self._enlarged.add(name)
        return name


def _largest(node: NodeProto, attribute: str) -> int:
    return max(max(entry.ints) for entry in node.attribute if entry.name == attribute)
