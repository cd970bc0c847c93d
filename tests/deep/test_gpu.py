"""The CUDA paths against the CPU's. Run them with PYBIOMASS_TEST_RUNTIME=gpu."""

import numpy as np
import pytest

import pybiomass as pb
from pybiomass.deep.network import Network, Sample
from pybiomass.deep.pretrained import ENCODERS
from pybiomass.deep.runtime import CUDA, cuda_problem

pytestmark = pytest.mark.skipif(cuda_problem() is not None, reason="there is no GPU")


@pytest.mark.parametrize("encoder", ENCODERS)
def test_features_agree(encoder, frames):
    samples = [Sample((path,)) for path in frames.path[:100]]
    on_gpu = Network.pretrained(encoder, True, 300, "cuda", None)
    on_cpu = Network.pretrained(encoder, True, 300, "cpu", None)
    assert on_gpu.session.provider == CUDA
    np.testing.assert_allclose(on_gpu.run(samples).values, on_cpu.run(samples).values, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("options", [{"method": "deep"}, {"method": "cnn", "epochs": 3}])
def test_a_model_from_the_gpu_runs_on_the_cpu(options, devices, tmp_path):
    frames, specimens = devices[0]
    model = pb.fit(specimens, frames=frames, device="cuda", **options)
    model.save(tmp_path / "m.pbm")
    on_gpu = model.predict(specimens, frames=frames)
    on_cpu = pb.load(tmp_path / "m.pbm", "cpu").predict(specimens, frames=frames)
    assert set(on_gpu.provider) == {CUDA}
    if options["method"] == "cnn":
        assert model.glance().trained_on.item() == "cuda"
    np.testing.assert_allclose(on_gpu.pred_median, on_cpu.pred_median, rtol=1e-2)
