"""Grad-CAM for a linear head on pooled features, where the gradient is the head's own slopes."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from pybiomass.deep.network import Network
from pybiomass.deep.pretrained import encoder_graph
from pybiomass.deep.ridge import Head
from pybiomass.deep.runtime import Session
from pybiomass.errors import optional

# From one normalised image: the best class, and that class's map at each depth.
Attention = Callable[[np.ndarray], tuple[int, list[np.ndarray]]]


def frozen_attention(network: Network, head: Head) -> Attention:
    """The encoder's graph is made to give what it pools, too. A transformer's class token has no place, and no map."""
    onnx = optional("onnx", "cpu")
    model = onnx.load_from_string(encoder_graph(str(network.encoder), network.encoder_dir))
    pooled = {node.output[0]: node.input[0] for node in model.graph.node if node.op_type == "ReduceMean"}
    layers = {index: pooled[output.name] for index, output in enumerate(model.graph.output) if output.name in pooled}
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in layers.values())
    session, ends = Session(model.SerializeToString(), network.device, "The encoder"), np.cumsum(network.layers)

    def attend(image: np.ndarray) -> tuple[int, list[np.ndarray]]:
        outputs = session.outputs(dict.fromkeys(session.inputs, image))
        best = int(head(np.hstack(outputs[: len(ends)]), np.ones((1, 1))).argmax())
        slopes, maps = np.split(head.slopes[:, best], ends[:-1]), []
        for index, (cells,) in zip(layers, outputs[len(ends) :], strict=True):
            grid = cells.T.reshape(-1, *[round(len(cells) ** 0.5)] * 2) if cells.ndim == 2 else cells
            heat = np.tensordot(slopes[index], grid, 1)
            maps.append(heat - np.median(heat))  # the head's intercept makes the level arbitrary
        return best, maps

    return attend
