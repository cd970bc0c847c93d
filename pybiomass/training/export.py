"""From PyTorch to ONNX, and back. The graph keeps the parameters' names, so it is the only copy that a model needs."""

from __future__ import annotations

import contextlib
import io
import logging
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import onnx
import torch
from torch import nn

from pybiomass.deep.runtime import Session
from pybiomass.errors import FitError, InputError

TOLERANCE = 1e-4  # the greatest `disagreement` that an export may have
_OPSET = 18


class Exported(NamedTuple):
    graph: bytes
    error: float  # its `disagreement` with PyTorch


def checked_export(net: nn.Module, inputs: dict[str, np.ndarray]) -> Exported:
    """The graph of a trained network, once it is seen to give what PyTorch gives for these `inputs`."""
    graph = to_onnx(net, inputs, ["prediction", "features"]).SerializeToString()
    error = disagreement(net, graph, inputs)
    if np.isnan(error) or error > TOLERANCE:
        raise FitError(f"This network's ONNX export differs from PyTorch by {error:.1e}. Choose another encoder.")
    return Exported(graph, error)


def to_onnx(
    net: nn.Module, inputs: dict[str, np.ndarray], outputs: list[str], free_axes: tuple[int, ...] = (0,)
) -> onnx.ModelProto:
    """The graph of `net`, traced on `inputs`, with its `outputs` so named. Inputs may have any size on `free_axes`."""
    free_shapes = tuple(dict.fromkeys(free_axes, torch.export.Dim.DYNAMIC) for _ in inputs)
    with _silenced():
        program = torch.onnx.export(
            net.eval(),
            _as_tensors(inputs),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=(free_shapes,),  # `forward` has one argument, `*inputs`
            optimize=False,  # optimising would merge and rename the parameters
            opset_version=_OPSET,
        )
    model = program.model_proto
    _clear_notes(model)
    return model


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """Hide the exporter's progress, warnings and logging, none of which a user can act on."""
    level_before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(level_before)


def _clear_notes(model: onnx.ModelProto) -> None:
    """Remove what the exporter notes for debugging. It is large, and holds paths on this machine."""
    graph = model.graph
    parts = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for function in model.functions:
        parts.extend(function.node)
    for part in parts:
        part.ClearField("metadata_props")
    graph.ClearField("value_info")


def disagreement(net: nn.Module, graph: bytes, inputs: dict[str, np.ndarray]) -> float:
    """The largest difference between PyTorch and ONNX Runtime, relative to the value where that is over one."""
    with torch.no_grad():
        outputs = net.eval()(*_as_tensors(inputs))
    expected = torch.cat(outputs, dim=1).numpy()
    found = Session(graph, "cpu", "The exported network").run(inputs)
    differences = np.abs(found - expected) / np.maximum(np.abs(expected), 1)
    return float(differences.max())


def _as_tensors(inputs: dict[str, np.ndarray]) -> tuple[torch.Tensor, ...]:
    return tuple(torch.from_numpy(array) for array in inputs.values())


def load_weights(net: nn.Module, graph: bytes) -> None:
    """Give `net` the weights in the graph that a network of the same design was exported to."""
    initializers = onnx.load_from_string(graph).graph.initializer
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in initializers}
    for name, _ in net.named_parameters():
        if name not in stored:
            raise InputError(f"The model in `start_from` lacks the parameter '{name}', so it cannot be fine-tuned.")
    # A graph has every parameter, but only those buffers that inference uses.
    state = {name: torch.tensor(stored[name]) for name in net.state_dict() if name in stored}
    net.load_state_dict(state, strict=False)
