"""Frozen encoders, and the model that corrects the linear one with them."""

import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.linear_model import Ridge

import pybiomass as pb
from pybiomass.deep.framing import Framing
from pybiomass.deep.network import Network, Sample
from pybiomass.deep.pretrained import ENCODERS, read_card, weights_file
from pybiomass.deep.ridge import PENALTIES, ridge_path, spread
from pybiomass.deep.runtime import cuda_problem
from pybiomass.deep.views import choose_views, image_table

pytestmark = pytest.mark.xdist_group("images")


@pytest.mark.parametrize("encoder", ENCODERS)
def test_encoders_agree_with_timm(encoder, frames):
    import timm
    import torch

    network = Network.pretrained(encoder, False, None, "cpu", None)
    images = network.framing.normalised(network.framing.window(frames.path[0])[0][None])
    size = {"img_size": 224} if "dino" in encoder else {}
    theirs = timm.create_model(read_card(encoder)["source"][5:], pretrained=True, num_classes=0, **size).eval()
    expected = theirs(torch.from_numpy(images)).detach().numpy()
    ours = network.run([Sample((frames.path[0],))]).values
    np.testing.assert_allclose(ours[:, -expected.shape[1] :], expected, atol=1e-4, rtol=1e-4)


def test_weights_from_a_folder(frames, tmp_path):
    with pytest.raises(pb.InputError, match=r"has no resnet18\.safetensors"):
        pb.rank_frames(frames[:4], encoder_dir=tmp_path)
    file = shutil.copy(
        weights_file(read_card("resnet18")["source"], "resnet18", None), tmp_path / "resnet18.safetensors"
    )
    assert len(pb.rank_frames(frames[:4], encoder_dir=tmp_path)) == 4
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(pb.InputError, match="damaged"):
        pb.rank_frames(frames[:4], encoder_dir=tmp_path)


def test_no_network_is_a_message(frames, monkeypatch):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(pb.InputError, match="could not be downloaded"):
        pb.rank_frames(frames[:4])


def test_cuda_where_there_is_none(frames):
    if cuda_problem() is None:
        pytest.skip("there is a GPU")
    with pytest.raises(pb.BiomassError, match="device='cuda' cannot be used"):
        pb.rank_frames(frames[:4], device="cuda")


def test_a_changed_image_is_not_answered_from_memory(frames, tmp_path):
    network, sample = Network.pretrained("resnet18", False, None, "cpu", None), [Sample((str(tmp_path / "a.png"),))]
    found = []
    for path in frames.path[[0, len(frames) - 1]]:
        shutil.copy(path, tmp_path / "a.png")
        found.append(network.run(sample).values)
    assert not np.allclose(*found)


@pytest.mark.parametrize("size", [(200, 150), (464, 464), (900, 300)])
@pytest.mark.parametrize("elastic", [False, True])
def test_framing_keeps_the_scale(size, elastic, tmp_path):
    image = np.full((*size, 3), 40, np.uint8)
    image[60:140, 50:110] = 220
    Image.fromarray(image).save(tmp_path / "a.png")
    window, cut = Framing(112, [0] * 3, [1] * 3, True, 224, elastic).window(str(tmp_path / "a.png"))
    assert not cut
    assert ((window[..., 0] - 40.0) / 180).sum() == pytest.approx(80 * 60 / 4, rel=0.01)


@pytest.mark.parametrize("shape", [(30, 8), (8, 30)])
def test_ridge_agrees_with_scikit_learn(shape):
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=shape), rng.normal(size=(shape[0], 2)), rng.uniform(0.5, 2, shape[0])
    ones, scaled = np.ones((len(x), 1)), x / spread(x) / np.sqrt(shape[1])
    for penalty, ours in zip(PENALTIES, ridge_path(x, ones, y, weights)(x, ones), strict=True):
        np.testing.assert_allclose(ours, Ridge(penalty).fit(scaled, y, weights).predict(scaled), atol=1e-8)


@given(st.lists(st.integers(1, 30), min_size=1, max_size=2), st.integers(2, 12))
def test_each_camera_gives_its_share_of_the_views(counts, most):
    rows = [("a", str(camera), f"{camera}-{n:02}.png") for camera, count in enumerate(counts) for n in range(count)]
    frames = image_table(pd.DataFrame(rows, columns=["specimen", "camera", "path"]))
    views = choose_views(pd.Series(["a"]), frames, most)
    assert views.path.is_unique
    assert list(views.groupby("side").size()) == [min(count, most // len(counts)) for count in counts]
