"""ONNX Runtime sessions, on the device that was asked for."""

from __future__ import annotations

import contextlib
import io
from functools import cache, lru_cache

import numpy as np

from pybiomass.errors import BiomassError, InputError, check_choice, optional
from pybiomass.parallel import worker_count

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
DEVICES = ("auto", "cpu", "cuda")


@cache
def cuda_problem() -> str | None:
    """Why CUDA cannot be used, or None if it can. Only opening a session tells."""
    runtime = optional("onnxruntime", "cpu")
    if CUDA not in runtime.get_available_providers():
        return "the ONNX Runtime that is installed is the CPU build; install the 'gpu' extra in place of 'cpu'"
    helper = optional("onnx", "gpu").helper
    ends = [[helper.make_tensor_value_info(name, 1, [1])] for name in "xy"]
    graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "probe", *ends)
    probe = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()
    with contextlib.redirect_stdout(io.StringIO()) as said:  # ONNX Runtime prints its failures instead of raising them
        try:
            runtime.preload_dlls()
            if runtime.InferenceSession(probe, providers=[CUDA]).get_providers()[0] == CUDA:
                return None
        except Exception as error:
            print(error)
    return f"its driver or libraries did not load ({' '.join(said.getvalue().split())[:300] or 'no GPU was found'})"


def choose_provider(device: str) -> str:
    check_choice("device", device, DEVICES)
    problem = "not asked for" if device == "cpu" else cuda_problem()
    if device == "cuda" and problem:
        raise BiomassError(f"device='cuda' cannot be used: {problem}.")
    return CPU if problem else CUDA


class Session:
    """A loaded network. `provider` is the one that really runs it."""

    def __init__(self, graph: bytes, device: str, name: str) -> None:
        runtime, wanted = optional("onnxruntime", "cpu"), choose_provider(device)
        options = runtime.SessionOptions()
        options.log_severity_level = 4
        # On the CPU each core takes its own batch, which beats splitting small convolutions among them.
        options.intra_op_num_threads = 1
        # TF32 would move the results, and an exhaustive search would be repeated for each size of input.
        providers = [(CUDA, {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}), CPU] if wanted == CUDA else [CPU]
        try:
            self._session = runtime.InferenceSession(graph, options, providers=providers)
        except Exception as error:
            raise InputError(f"{name} is not an ONNX network that can be loaded, or is damaged: {error}") from error
        self._session.disable_fallback()
        self.name, self.provider = name, self._session.get_providers()[0]
        if device == "cuda" and self.provider != CUDA:
            raise BiomassError(f"device='cuda' cannot be used: ONNX Runtime would run {name} on the CPU.")
        self.inputs = {entry.name: entry.shape for entry in self._session.get_inputs()}
        first = next((shape[0] for shape in self.inputs.values() if shape), None)
        self._fixed = first if isinstance(first, int) else 0

    @property
    def batch_size(self) -> int:
        return self._fixed or (64 if self.provider == CUDA else 4)

    @property
    def threads(self) -> int:
        """For a GPU there is one more than the cores, so that it is never left waiting for images."""
        return worker_count(None) + (self.provider == CUDA)

    def run(self, inputs: dict[str, np.ndarray]) -> np.ndarray:
        """A row for each sample, with the outputs side by side."""
        count = len(next(iter(inputs.values())))
        size = self.batch_size if self._fixed else count  # a graph with a fixed batch gets repeats to fill it
        filled = {name: value if size == count else value[np.arange(size) % count] for name, value in inputs.items()}
        return np.concatenate([part.reshape(size, -1) for part in self.outputs(filled)], axis=1)[:count]

    def outputs(self, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        try:
            return self._session.run(None, inputs)
        except Exception as error:
            shapes = ", ".join(f"{name} {value.shape}" for name, value in inputs.items())
            raise InputError(f"{self.name} could not run on {shapes}: {error}") from error


@lru_cache(maxsize=4)
def open_session(graph: bytes, device: str, name: str) -> Session:
    return Session(graph, device, name)
