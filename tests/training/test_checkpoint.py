"""A training run's state, on disk."""

import sys

import pytest
import torch
from file_system import changes_to_open_files

import pybiomass as pb
from pybiomass.training.checkpoint import Epoch, Progress, load_checkpoint, save_checkpoint


def new_run():
    net = torch.nn.Linear(2, 1)
    return net, torch.optim.AdamW(net.parameters(), lr=0.1)


def take_step(net, optimiser):
    optimiser.zero_grad()
    net(torch.ones(1, 2)).square().sum().backward()
    optimiser.step()


def test_a_resumed_run_takes_the_same_next_step(tmp_path):
    file = tmp_path / "state.safetensors"
    net, optimiser = new_run()
    take_step(net, optimiser)
    history = [Epoch(1, loss=0.5, validation_loss=0.75)]
    save_checkpoint(file, net, optimiser, Progress({"bias": torch.tensor([7.0])}, history))

    resumed_net, resumed_optimiser = new_run()
    progress = load_checkpoint(file, resumed_net, resumed_optimiser)
    take_step(net, optimiser)
    take_step(resumed_net, resumed_optimiser)
    assert resumed_net.weight.equal(net.weight)
    assert progress.history == history
    assert progress.best["bias"].item() == 7


def test_a_damaged_checkpoint(tmp_path):
    file = tmp_path / "state.safetensors"
    file.write_text("damaged")
    with pytest.raises(pb.InputError, match="delete it to train afresh"):
        load_checkpoint(file, *new_run())


@pytest.mark.skipif(sys.platform != "linux", reason="open files are listed in /proc")
def test_a_resumed_run_does_not_hold_the_file_that_it_replaces(tmp_path, monkeypatch):
    file = tmp_path / "state.safetensors"
    net, optimiser = new_run()
    take_step(net, optimiser)
    save_checkpoint(file, net, optimiser, Progress({"bias": torch.tensor([7.0])}, []))
    held_open = changes_to_open_files(monkeypatch)
    save_checkpoint(file, net, optimiser, load_checkpoint(file, net, optimiser))
    assert held_open == []
