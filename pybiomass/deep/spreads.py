"""The shipped vision transformer with further outputs: how much each feature varies from patch to patch.

A mean over the patches loses most of a spot, a stripe or a fin. Their spread keeps some of it, and takes no time.
"""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from pybiomass.extras import optional

if TYPE_CHECKING:
    from onnx import NodeProto

PATCH_MEANS = ("early", "middle")  # among the transformer's outputs; see models/export.py


@lru_cache(maxsize=1)
def with_spreads(graph: bytes) -> bytes:
    """The graph with one more output for each of the `PATCH_MEANS`: the patches' mean absolute deviation from it."""
    onnx = optional("onnx", "cpu")
    model = onnx.load_from_string(graph)
    source_of = {node.output[0]: node for node in model.graph.node}
    for name in PATCH_MEANS:
        spread = f"{name}.spread"
        model.graph.node.extend(_spread_nodes(source_of[name], spread))
        model.graph.output.append(onnx.helper.make_tensor_value_info(spread, onnx.TensorProto.FLOAT, None))
    return model.SerializeToString()


def _spread_nodes(mean: NodeProto, spread: str) -> list[NodeProto]:
    make_node = optional("onnx", "cpu").helper.make_node
    patches, axis = mean.input
    return [
        make_node("Unsqueeze", [mean.output[0], axis], [f"{spread}.centre"]),
        make_node("Sub", [patches, f"{spread}.centre"], [f"{spread}.deviations"]),
        make_node("Abs", [f"{spread}.deviations"], [f"{spread}.distances"]),
        make_node("ReduceMean", [f"{spread}.distances", axis], [spread], keepdims=0),
    ]
