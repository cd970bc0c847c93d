"""`device` and `encoder_dir` are refused by name wherever a network is made."""

from dataclasses import replace

import pytest

import pybiomass as pb
from pybiomass.deep.arguments import check_device_and_encoder_dir
from pybiomass.deep.framing import Framing
from pybiomass.deep.network import Network
from pybiomass.training.recipe import Job, Recipe


def pretrained_network(device, encoder_dir):
    return Network.pretrained("resnet18", False, None, device, encoder_dir)


def moved_network(device, encoder_dir):
    return replace(Network(Framing(8, [0] * 3, [1] * 3)), device=device, encoder_dir=encoder_dir)


def training_job(device, encoder_dir):
    return Job(Recipe(), "resnet18", 0, device, encoder_dir)


@pytest.fixture(params=[check_device_and_encoder_dir, pretrained_network, moved_network, training_job])
def make(request):
    return request.param


def test_good_arguments_pass(make, tmp_path):
    make("auto", None)
    make("cpu", tmp_path)


def test_an_unknown_device(make):
    with pytest.raises(pb.InputError, match="`device` must be one of 'auto', 'cpu', 'cuda'; not 'tpu'"):
        make("tpu", None)


def test_a_folder_that_is_not_there(make, tmp_path):
    with pytest.raises(pb.InputError, match=r"`encoder_dir` must be a folder, and '.*nets' does not exist"):
        make("cpu", tmp_path / "nets")


def test_a_file_in_place_of_a_folder(make):
    with pytest.raises(pb.InputError, match=r"`encoder_dir` must be a folder, and '.*' is a file"):
        make("cpu", __file__)


def test_a_folder_that_is_no_path(make):
    with pytest.raises(pb.InputError, match="`encoder_dir` must be a path, not int"):
        make("cpu", 3)
