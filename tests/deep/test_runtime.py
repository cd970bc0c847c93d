"""Choosing where a network runs. The paths that need a GPU are in test_gpu.py."""

import onnx
import onnxruntime
import pytest

import pybiomass as pb
from pybiomass.deep import runtime


@pytest.mark.parametrize(
    ("device", "problem", "provider"),
    [
        ("cpu", None, runtime.CPU),
        ("auto", None, runtime.CUDA),
        ("cuda", None, runtime.CUDA),
        ("auto", "there is no GPU", runtime.CPU),
    ],
)
def test_the_provider_for_each_device(device, problem, provider, monkeypatch):
    monkeypatch.setattr(runtime, "cuda_problem", lambda: problem)
    assert runtime.choose_provider(device) == provider


def test_cuda_where_there_is_none(frames):
    if runtime.cuda_problem() is None:
        pytest.skip("there is a GPU")
    with pytest.raises(pb.BiomassError, match="device='cuda' cannot be used"):
        pb.rank_frames(frames[:4], device="cuda")


@pytest.fixture
def gpu_build_without_cudnn(monkeypatch):
    """It opens a session on CUDA, and fails only at a convolution."""

    class Session(onnxruntime.InferenceSession):
        def __init__(self, graph, **_):
            super().__init__(graph, providers=[runtime.CPU])
            self.operations = [node.op_type for node in onnx.load_from_string(graph).graph.node]

        def get_providers(self):
            return [runtime.CUDA]

        def run(self, *arguments):
            outputs = super().run(*arguments)
            if "Conv" in self.operations:
                raise RuntimeError("CUDNN failure 1001")
            return outputs

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [runtime.CUDA, runtime.CPU])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(runtime, "cuda_problem", runtime.cuda_problem.__wrapped__)  # not its remembered answer


@pytest.mark.usefixtures("gpu_build_without_cudnn")
def test_a_convolution_that_fails_is_named():
    with pytest.warns(pb.DataWarning, match="run on the CPU.*CUDNN failure 1001"):
        assert runtime.choose_provider("auto") == runtime.CPU
    with pytest.raises(pb.BiomassError, match="CUDNN failure 1001"):
        runtime.choose_provider("cuda")


@pytest.mark.usefixtures("gpu_build_without_cudnn")
def test_training_says_when_pytorch_has_no_gpu(monkeypatch):
    from pybiomass.training import loop  # it loads PyTorch

    monkeypatch.setattr(loop.torch.cuda, "is_available", lambda: False)
    with pytest.warns(pb.DataWarning, match="Training runs on the CPU"):
        assert loop._torch_device("auto") == "cpu"
    with pytest.raises(pb.BiomassError, match="the PyTorch that is installed"):
        loop._torch_device("cuda")


def test_a_damaged_graph_is_named():
    with pytest.raises(pb.InputError, match="The network is not an ONNX network"):
        runtime.Session(b"not a graph", "cpu", "The network")
