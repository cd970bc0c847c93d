"""Choosing where a network runs. The paths that need a GPU are in test_gpu.py."""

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


def test_the_graph_that_probes_for_cuda_can_be_loaded():
    assert runtime.Session(runtime._smallest_graph(), "cpu", "The probe").inputs == {"x": [1]}


def test_a_damaged_graph_is_named():
    with pytest.raises(pb.InputError, match="The network is not an ONNX network"):
        runtime.Session(b"not a graph", "cpu", "The network")
