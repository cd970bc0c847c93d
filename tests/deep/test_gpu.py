"""The CUDA paths against the CPU's. Run them with PYBIOMASS_TEST_RUNTIME=gpu."""

import numpy as np
import pytest

import pybiomass as pb
from pybiomass.deep.network import Network, Sample
from pybiomass.deep.pretrained import ENCODERS
from pybiomass.deep.runtime import CUDA, cuda_problem

pytestmark = [pytest.mark.xdist_group("images"), pytest.mark.skipif(bool(cuda_problem()), reason="there is no GPU")]


@pytest.mark.parametrize("encoder", ENCODERS)
def test_features_agree(encoder, frames):
    samples = [Sample((path,)) for path in frames.path[:100]]
    cuda, cpu = (Network.pretrained(encoder, True, 300, device, None) for device in ("cuda", "cpu"))
    assert cuda.session.provider == CUDA
    np.testing.assert_allclose(cuda.run(samples).values, cpu.run(samples).values, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("options", [{"method": "deep"}, {"method": "cnn", "epochs": 3}])
def test_a_model_from_the_gpu_runs_on_the_cpu(options, devices, tmp_path):
    frames, specimens = devices[0]
    model = pb.fit(specimens, frames=frames, device="cuda", **options)
    model.save(tmp_path / "m.pbm")
    cuda, cpu = (each.predict(specimens, frames=frames) for each in (model, pb.load(tmp_path / "m.pbm", "cpu")))
    assert set(cuda.provider) == {CUDA}
    assert model.glance().get("trained_on", ["cuda"])[0] == "cuda"
    np.testing.assert_allclose(cuda.pred_median, cpu.pred_median, rtol=1e-2)
