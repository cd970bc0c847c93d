"""How a GPU is fed, tried on the CPU: ONNX Runtime's session is wrapped so that it claims to be CUDA's."""

from collections import Counter

import numpy as np
import pytest

from pybiomass.deep import network, runtime
from pybiomass.deep.network import REMEMBERED, Network, Sample


@pytest.fixture
def calls(monkeypatch):
    """The session and the shape of the images of each call to a pretended GPU."""
    found = []
    load = runtime._load

    class Pretender:
        def __init__(self, graph, name):
            self.session = load(graph, runtime.CPU, name)
            self.get_inputs = self.session.get_inputs

        def get_providers(self):
            return [runtime.CUDA]

        def run(self, outputs, inputs):
            found.append((self, inputs["images"].shape))
            return self.session.run(outputs, inputs)

    def load_or_pretend(graph, provider, name):
        return Pretender(graph, name) if provider == runtime.CUDA else load(graph, provider, name)

    monkeypatch.setattr(network, "GPU_BATCH_SIZE", 8)
    monkeypatch.setattr(runtime, "cuda_problem", lambda: None)
    monkeypatch.setattr(runtime, "_load", load_or_pretend)
    yield found
    runtime.open_session.cache_clear()
    REMEMBERED.clear()


@pytest.mark.parametrize("encoder", ["efficientnet_b0", "resnet18"])
def test_windows_of_many_sizes_run_in_two_shapes_and_give_what_they_give_alone(encoder, frames, calls):
    paths = frames.dropna(subset="area_px").drop_duplicates("specimen").sort_values("feret_px").path[::-3]
    samples = [Sample((path,), mirrored=number % 2 == 1) for number, path in enumerate(paths)]
    span_px = round(frames.feret_px.quantile(0.85))  # so that a few animals are outsize
    on_cpu = Network.pretrained(encoder, True, span_px, "cpu", None)
    assert len({sample.windows(on_cpu.framing)[0].pixels.shape for sample in samples}) > 5

    found = Network.pretrained(encoder, True, span_px, "cuda", None).run(samples)

    np.testing.assert_allclose(found.values, on_cpu.run(samples).values, atol=1e-4, rtol=1e-4)
    shapes = Counter(shape for _, shape in calls)
    assert set(shapes) == {(8, 3, 224, 224), (2, 3, 448, 448)}
    assert shapes[8, 3, 224, 224] == 2  # for 14 animals
    assert len(set(calls)) == len({session for session, _ in calls})  # no session sees a second shape
