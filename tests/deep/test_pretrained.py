"""The shipped encoders, and where their weights come from."""

import shutil

import huggingface_hub
import numpy as np
import pytest
import timm
import torch

import pybiomass as pb
from pybiomass.deep.network import Network, Sample
from pybiomass.deep.pretrained import ENCODERS, read_card, weights_file
from pybiomass.training.networks import timm_encoder

RESNET_SOURCE = read_card("resnet18")["source"]


def timm_features(encoder, images):
    name = read_card(encoder)["source"].removeprefix("timm/")
    options = {} if read_card(encoder)["any_size"] else {"img_size": images.shape[-1]}
    options["pretrained_cfg_overlay"] = {"file": str(weights_file(f"timm/{name}", encoder, None))}
    net = timm.create_model(name, pretrained=True, num_classes=0, **options).eval()
    return net(torch.from_numpy(images)).detach().numpy()


@pytest.mark.parametrize(("encoder", "side"), [*[(name, 224) for name in ENCODERS], ("dinov2_small", 168)])
def test_encoders_agree_with_timm(encoder, side, frames):
    path = frames.path[0]
    network = Network.pretrained(encoder, False, None, "cpu", None).reframed(side)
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
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(pb.InputError, match=r"could not be downloaded.*`encoder_dir`"):
        pb.rank_frames(frames[:4])


# Commits on the hub

OTHER_COMMIT = "a" * 40


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty cache, and a hub that serves empty files. It gives the revisions that have been asked for."""
    asked = []

    def download(source, _, revision):
        asked.append(revision)
        return put_in_cache(tmp_path, source, revision or OTHER_COMMIT, b"", newest=revision is None)

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return asked


@pytest.fixture(scope="module")
def resnet_weights():
    return weights_file(RESNET_SOURCE, "resnet18", None).read_bytes()


def put_in_cache(cache, source, commit, contents, newest=True):
    repository = cache / f"models--{source.replace('/', '--')}"
    file = repository / "snapshots" / commit / "model.safetensors"
    file.parent.mkdir(parents=True)
    file.write_bytes(contents)
    if newest:
        (repository / "refs").mkdir()
        (repository / "refs" / "main").write_text(commit)
    return file


@pytest.mark.parametrize("encoder", ENCODERS)
def test_a_shipped_encoder_is_downloaded_once_at_its_commit(encoder, hub):
    card = read_card(encoder)
    for _ in range(2):
        weights_file(card["source"], encoder, None)
    assert hub == [card["revision"]]
    assert len(card["revision"]) == 40


def test_the_same_weights_at_another_commit_need_no_download(resnet_weights, hub, tmp_path):
    file = put_in_cache(tmp_path, RESNET_SOURCE, OTHER_COMMIT, resnet_weights)
    assert weights_file(RESNET_SOURCE, "resnet18", None) == file
    assert hub == []


def test_other_weights_at_another_commit_are_passed_over(hub, tmp_path):
    put_in_cache(tmp_path, RESNET_SOURCE, OTHER_COMMIT, b"trained again")
    assert weights_file(RESNET_SOURCE, "resnet18", None).parent.name == read_card("resnet18")["revision"]


def test_another_network_keeps_to_its_first_commit_and_names_it(hub):
    with pytest.warns(pb.DataWarning, match=f"encoder='resnet10t@{OTHER_COMMIT}'"):
        first = weights_file("timm/resnet10t.c3_in1k", "resnet10t", None)
    assert weights_file("timm/resnet10t.c3_in1k", "resnet10t", None) == first
    assert hub == [None]


def test_a_commit_after_the_name_is_the_one_downloaded(hub):
    encoder = timm_encoder(f"resnet10t@{OTHER_COMMIT}")
    weights_file(encoder.config.hf_hub_id, encoder.name, None, encoder.revision)
    assert hub == [OTHER_COMMIT]
    with pytest.raises(pb.InputError, match="40 characters of a commit; not 'main'"):
        timm_encoder("resnet10t@main")
