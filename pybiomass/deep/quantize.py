"""An 8-bit copy of a network, whose ranges come from the user's own images. It is of use only once checked."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from pybiomass.deep.network import Network, Sample
from pybiomass.deep.runtime import CPU, optional

CALIBRATION_SAMPLES = 32


def quantized(network: Network, samples: Sequence[Sample]) -> Network:
    runtime, tools = optional("onnxruntime", "cpu"), optional("onnxruntime.quantization", "cpu")
    chosen = samples[:: -(-len(samples) // CALIBRATION_SAMPLES)]
    batches = filter(None, (network.inputs([sample])[0] for sample in chosen))
    with tempfile.TemporaryDirectory() as folder:
        fused, result = str(Path(folder, "fused.onnx")), Path(folder, "int8.onnx")
        options = runtime.SessionOptions()  # opening a session folds the batch normalisations into the convolutions
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath, options.log_severity_level = fused, 4
        runtime.InferenceSession(network.float_graph, options, providers=[CPU])
        before = logging.root.manager.disable
        logging.disable(logging.WARNING)  # the quantiser gives its advice through the root logger
        try:
            tools.quantize_static(
                fused,
                result,
                SimpleNamespace(get_next=lambda: next(batches, None)),
                op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool"],
                per_channel=True,
                reduce_range=True,  # without it, sums overflow on some processors and not on others
                activation_type=tools.QuantType.QUInt8,
            )
        finally:
            logging.disable(before)
        return replace(network, int8_graph=result.read_bytes())
