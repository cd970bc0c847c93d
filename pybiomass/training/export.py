"""From PyTorch to ONNX, and back. The graph keeps the parameters' names, so it is the only copy that a model needs."""

from __future__ import annotations

import contextlib
import io
import logging
import warnings
from typing import Any

import numpy as np
import onnx
import torch

from pybiomass.deep.runtime import Session
from pybiomass.errors import FitError, InputError

TOLERANCE = 1e-4


def to_onnx(
    net: Any, inputs: dict[str, np.ndarray], outputs: list[str], free: tuple[int, ...] = (0,)
) -> onnx.ModelProto:
    """The graph for any size of the `free` axes, without the exporter's notes, which hold local paths."""
    before = logging.root.manager.disable
    tensors = tuple(map(torch.from_numpy, inputs.values()))
    shapes = tuple(dict.fromkeys(free, torch.export.Dim.DYNAMIC) for _ in inputs)
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")
            program = torch.onnx.export(
                net.eval(),
                tensors,
                input_names=list(inputs),
                output_names=outputs,
                dynamic_shapes=(shapes,),
                optimize=False,
                opset_version=18,
            )
    finally:
        logging.disable(before)
    model = program.model_proto
    nodes = [*model.graph.node, *(node for function in model.functions for node in function.node)]
    for part in (model, model.graph, *nodes, *model.graph.input, *model.graph.output, *model.graph.initializer):
        part.ClearField("metadata_props")
    model.graph.ClearField("value_info")
    return model


def disagreement(net: Any, graph: bytes, inputs: dict[str, np.ndarray]) -> float:
    """The largest difference between PyTorch and ONNX Runtime, relative to the value where that is over one."""
    with torch.no_grad():
        expected = torch.cat(net.eval()(*map(torch.from_numpy, inputs.values())), 1).numpy()
    found = Session(graph, "cpu", "The exported network").run(inputs)
    return float((np.abs(found - expected) / np.maximum(np.abs(expected), 1)).max())


def checked_export(net: Any, inputs: dict[str, np.ndarray]) -> tuple[bytes, float]:
    graph = to_onnx(net, inputs, ["prediction", "features"]).SerializeToString()
    if not (error := disagreement(net, graph, inputs)) <= TOLERANCE:
        raise FitError(f"This network's ONNX export differs from PyTorch by {error:.1e}. Choose another encoder.")
    return graph, error


def load_weights(net: Any, graph: bytes) -> None:
    stored = {
        tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in onnx.load_from_string(graph).graph.initializer
    }
    if lacking := [name for name, _ in net.named_parameters() if name not in stored]:
        raise InputError(f"The model in `start_from` lacks the weights '{lacking[0]}', so it cannot be fine-tuned.")
    net.load_state_dict({name: torch.tensor(stored[name]) for name in net.state_dict() if name in stored}, strict=False)
