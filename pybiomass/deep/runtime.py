"""ONNX Runtime sessions, on the device that was asked for."""

from __future__ import annotations

import contextlib
import io
import platform
import threading
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from pybiomass.errors import BiomassError, InputError, check_choice, warn
from pybiomass.extras import optional
from pybiomass.parallel import worker_count

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

DEVICES = ("auto", "cpu", "cuda")

# ONNX Runtime's names for what runs a network, which it calls providers.
CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"

# TF32 would move the results, and an exhaustive search for algorithms takes longer than most jobs.
_CUDA_OPTIONS = {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}
_CPU_BATCH_SIZE = 4
GPU_BATCH_SIZE = 32
_PROBE_SHAPE = (1, 3, 8, 8)
_LOG_FATAL_ONLY = 4
_LONGEST_REASON = 300  # characters of ONNX Runtime's own complaint that are quoted

# The size of each axis of a graph's input. An axis that may have any size has a name, or None.
type Shape = list[int | str | None]


def choose_provider(device: str) -> str:
    """The provider for a `device`. "auto" falls back on the CPU, and "cuda" never does."""
    check_choice("device", device, DEVICES)
    if device == "cpu":
        return CPU
    problem = cuda_problem()
    if problem is None:
        return CUDA
    if device == "cuda":
        raise BiomassError(f"device='cuda' cannot be used: {problem}.")
    if has_gpu_build():
        warn(f"Networks run on the CPU, since CUDA cannot be used: {problem}.")
    return CPU


def has_gpu_build() -> bool:
    """Whether the ONNX Runtime that is installed is the one for CUDA, which says that the user wants a GPU."""
    return CUDA in optional("onnxruntime", "cpu").get_available_providers()


@cache
def cuda_problem() -> str | None:
    """Why CUDA cannot be used, or None if it can. Only running a convolution tells."""
    runtime = optional("onnxruntime", "cpu")
    if not has_gpu_build():
        if platform.system() == "Darwin":
            return "a Mac has no CUDA"
        return "the ONNX Runtime that is installed is the CPU build; install the 'gpu' extra in place of 'cpu'"
    # ONNX Runtime prints some of its failures, instead of raising them.
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            runtime.preload_dlls()
            session = runtime.InferenceSession(
                _one_convolution(), providers=[(CUDA, _CUDA_OPTIONS)], enable_fallback=False
            )
            if _provider_of(session) == CUDA:
                session.run(None, {"x": np.ones(_PROBE_SHAPE, np.float32)})
                return None
        except Exception as error:
            print(error)
    reason = " ".join(printed.getvalue().split())
    if not reason:
        return "ONNX Runtime could not start it, and has printed why"
    return f"its driver or libraries did not work ({reason[:_LONGEST_REASON]})"


def _one_convolution() -> bytes:
    """A network that needs both cuDNN and ONNX Runtime's own code for the card."""
    onnx = optional("onnx", "gpu")
    helper = onnx.helper
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, _PROBE_SHAPE)
    y = helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)
    kernel = onnx.numpy_helper.from_array(np.ones((4, 3, 3, 3), np.float32), "kernel")
    nodes = [helper.make_node("Conv", ["x", "kernel"], ["sums"]), helper.make_node("Sigmoid", ["sums"], ["y"])]
    graph = helper.make_graph(nodes, "probe", [x], [y], [kernel])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    return model.SerializeToString()


def _provider_of(session: InferenceSession) -> str:
    """The provider that a session prefers, of those that loaded."""
    return session.get_providers()[0]


class Session:
    """A network that is loaded and ready to run.

    Attributes
    ----------
    name
        What the network is called in messages.
    provider
        What really runs it, `CPU` or `CUDA`.
    inputs
        The name and shape of each input, in the graph's order.
    """

    def __init__(self, graph: bytes, device: str, name: str, gpu_batch_size: int = GPU_BATCH_SIZE) -> None:
        self._session = _load(graph, choose_provider(device), name)
        self.name = name
        self.provider = _provider_of(self._session)
        if device == "cuda" and self.provider != CUDA:
            raise BiomassError(f"device='cuda' cannot be used: ONNX Runtime would run {name} on the CPU.")
        self.inputs: dict[str, Shape] = {entry.name: entry.shape for entry in self._session.get_inputs()}
        self._fixed_batch_size = _fixed_batch_size(self.inputs)
        self._turn: contextlib.AbstractContextManager[object] = contextlib.nullcontext()
        if self.provider == CUDA:
            self._fixed_batch_size = self._fixed_batch_size or gpu_batch_size  # a new shape would be planned afresh
            self._turn = threading.Lock()  # batches that ran at once would each take their own memory

    @property
    def batch_size(self) -> int:
        """How many samples to run at once."""
        return self._fixed_batch_size or _CPU_BATCH_SIZE

    @property
    def threads(self) -> int:
        """How many batches to work on at once."""
        cores = worker_count(None)
        if self.provider == CUDA:
            return cores + 1  # so that every core goes on decoding while one thread waits for the GPU
        return cores

    def run(self, inputs: dict[str, np.ndarray]) -> np.ndarray:
        """A row for each sample of one batch, with all of the network's outputs side by side."""
        count = _sample_count(inputs)
        if self._fixed_batch_size and count != self._fixed_batch_size:
            # The graph takes only whole batches, so the samples are repeated to fill one.
            repeated = np.arange(self._fixed_batch_size) % count
            inputs = {name: values[repeated] for name, values in inputs.items()}
        rows = _sample_count(inputs)
        flattened = [output.reshape(rows, -1) for output in self.outputs(inputs)]
        return np.concatenate(flattened, axis=1)[:count]

    def outputs(self, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        """Each of the network's outputs for one batch, in the shape that the graph gives it."""
        try:
            with self._turn:
                return self._session.run(None, inputs)
        except Exception as error:
            shapes = ", ".join(f"{name} {values.shape}" for name, values in inputs.items())
            raise InputError(f"{self.name} could not run on {shapes}: {error}") from error


@lru_cache(maxsize=4)
def open_session(graph: bytes, device: str, name: str, gpu_batch_size: int = GPU_BATCH_SIZE) -> Session:
    """A `Session` that is shared by the models that hold the same graph, since loading one is slow."""
    return Session(graph, device, name, gpu_batch_size)


def _load(graph: bytes, provider: str, name: str) -> InferenceSession:
    runtime = optional("onnxruntime", "cpu")
    options = runtime.SessionOptions()
    options.log_severity_level = _LOG_FATAL_ONLY
    # On the CPU each core takes its own batch, which beats splitting small convolutions among them.
    options.intra_op_num_threads = 1
    providers = [(CUDA, _CUDA_OPTIONS), CPU] if provider == CUDA else [CPU]
    try:
        session = runtime.InferenceSession(graph, options, providers=providers)
    except Exception as error:
        raise InputError(f"{name} is not an ONNX network that can be loaded, or is damaged: {error}") from error
    session.disable_fallback()  # or a failure on the GPU would silently move the work to the CPU
    return session


def _fixed_batch_size(inputs: dict[str, Shape]) -> int | None:
    """The only size of batch that a graph takes, or None if it takes any. Its first input with axes tells."""
    for shape in inputs.values():
        if shape:
            batch_axis = shape[0]
            return batch_axis if isinstance(batch_axis, int) else None
    return None


def _sample_count(inputs: dict[str, np.ndarray]) -> int:
    first_input = next(iter(inputs.values()))
    return len(first_input)
