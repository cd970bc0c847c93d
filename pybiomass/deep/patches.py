"""The shipped vision transformer for a smaller input, which has fewer patches and is quicker in proportion."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from pybiomass.extras import optional

if TYPE_CHECKING:
    from onnx import NodeProto

_RESAMPLING = "resampling"  # the matrix that takes the position embeddings to the grid of patches; see models/export.py


@lru_cache(maxsize=1)
def with_side(graph: bytes, side: int) -> bytes:
    """The graph for square images of this `side`, a whole number of patches.

    Only two things in it depend on the side: the resampling of the position embeddings, and the count of tokens in
    the shapes. No other of its whole numbers equals that count.
    """
    onnx = optional("onnx", "cpu")
    model = onnx.load_from_string(graph)
    _, _, height, width = model.graph.input[0].type.tensor_type.shape.dim
    resampling = next(tensor for tensor in model.graph.initializer if tensor.name == _RESAMPLING)
    old_rows, learnt_rows = resampling.dims
    rows = side * old_rows // height.dim_value

    height.dim_value = width.dim_value = side
    resampling.CopyFrom(onnx.numpy_helper.from_array(_bicubic_matrix(learnt_rows, rows), _RESAMPLING))
    counts = {old_rows**2: rows**2, old_rows**2 + 1: rows**2 + 1}  # without the class token, and with it
    for node in model.graph.node:
        if node.op_type == "Constant":
            _replace_counts(node, counts)
    return model.SerializeToString()


def _bicubic_matrix(old_length: int, length: int) -> np.ndarray:
    """The (length, old_length) matrix that resamples a column, as timm does."""
    identity = Image.fromarray(np.eye(old_length, dtype=np.float32))
    return np.asarray(identity.resize((old_length, length), Image.Resampling.BICUBIC))


def _replace_counts(constant: NodeProto, counts: dict[int, int]) -> None:
    """A constant holds its numbers either as a list or as a tensor."""
    onnx = optional("onnx", "cpu")
    (value,) = constant.attribute
    if value.name == "value_ints":
        value.ints[:] = [counts.get(number, number) for number in value.ints]
    elif value.t.data_type == onnx.TensorProto.INT64:
        numbers = onnx.numpy_helper.to_array(value.t).copy()
        for old, new in counts.items():
            numbers[numbers == old] = new
        value.t.CopyFrom(onnx.numpy_helper.from_array(numbers))
