"""The shipped encoders, and where their weights come from."""

import shutil

import numpy as np
import pytest
import timm
import torch

import pybiomass as pb
from pybiomass.deep.network import Network, Sample
from pybiomass.deep.pretrained import ENCODERS, read_card, weights_file

pytestmark = pytest.mark.xdist_group("images")
RESNET_SOURCE = read_card("resnet18")["source"]


def timm_features(encoder, images):
    name = read_card(encoder)["source"].removeprefix("timm/")
    options = {} if read_card(encoder)["any_size"] else {"img_size": 224}
    net = timm.create_model(name, pretrained=True, num_classes=0, **options).eval()
    return net(torch.from_numpy(images)).detach().numpy()


@pytest.mark.parametrize("encoder", ENCODERS)
def test_encoders_agree_with_timm(encoder, frames):
    path = frames.path[0]
    network = Network.pretrained(encoder, False, None, "cpu", None)
    images = network.framing.normalised(network.framing.window(path).pixels[None])
    last_layer = network.run([Sample((path,))]).values[:, -network.layers[-1] :]
    np.testing.assert_allclose(last_layer, timm_features(encoder, images), atol=1e-4, rtol=1e-4)


def test_an_encoder_from_a_folder(frames, tmp_path):
    with pytest.raises(pb.InputError, match=r"`encoder_dir`, .* has no resnet18\.safetensors"):
        pb.rank_frames(frames[:4], encoder_dir=tmp_path)

    file = tmp_path / "resnet18.safetensors"
    shutil.copy(weights_file(RESNET_SOURCE, "resnet18", None), file)
    assert len(pb.rank_frames(frames[:4], encoder_dir=tmp_path)) == 4

    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(pb.InputError, match="damaged"):
        pb.rank_frames(frames[:4], encoder_dir=tmp_path)


def test_the_environment_variable_stands_in_for_encoder_dir(tmp_path, monkeypatch):
    file = tmp_path / "resnet18.safetensors"
    file.touch()
    monkeypatch.setenv("PYBIOMASS_WEIGHTS", str(tmp_path))
    assert weights_file(RESNET_SOURCE, "resnet18", None) == file

    monkeypatch.setenv("PYBIOMASS_WEIGHTS", str(tmp_path / "missing"))
    assert weights_file(RESNET_SOURCE, "resnet18", tmp_path) == file
    with pytest.raises(pb.InputError, match="`PYBIOMASS_WEIGHTS` must be a folder"):
        weights_file(RESNET_SOURCE, "resnet18", None)


def test_no_connection_is_a_message(frames, monkeypatch):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(pb.InputError, match=r"could not be downloaded.*`encoder_dir`"):
        pb.rank_frames(frames[:4])
