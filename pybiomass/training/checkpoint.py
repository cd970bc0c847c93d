"""A training run's state after an epoch, as one safetensors file.

Each tensor's key is "part/name". The part is "net" for the network as it stands, "best" for the network at its best
epoch, or the number of a parameter for the optimiser's state of that parameter. The history is in the file's metadata.
"""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import nn
from torch.optim import Optimizer

from pybiomass.deep.framing import Framing
from pybiomass.errors import InputError
from pybiomass.io.files import as_path, atomic
from pybiomass.training.examples import Examples
from pybiomass.training.recipe import Job

type State = dict[str, torch.Tensor]
_NAME_LENGTH = 16


class Epoch(NamedTuple):
    """A row of a run's history."""

    epoch: int  # counted from 1
    loss: float
    validation_loss: float


class Progress(NamedTuple):
    """What a run has to show, apart from its network and optimiser."""

    best: State  # of the network, at the epoch with the least validation loss
    history: list[Epoch]


def checkpoint_file(job: Job, framing: Framing, examples: Examples) -> Path | None:
    """The run's file in the folder `job.checkpoint`, or None if it has no folder.

    Its name is a hash of the settings and the data, so that a run never resumes from another's state.
    """
    if job.checkpoint is None:
        return None
    settings = (asdict(job.recipe), job.encoder, job.seed, framing, job.classes)
    digest = hashlib.sha256(repr(settings).encode())
    if job.start is not None:
        digest.update(job.start)
    for array in examples:
        digest.update(np.ascontiguousarray(array).data)
    return as_path(job.checkpoint) / f"{digest.hexdigest()[:_NAME_LENGTH]}.safetensors"


def save_checkpoint(path: Path, net: nn.Module, optimiser: Optimizer, progress: Progress) -> None:
    """Write the file whole or not at all, so that an interruption leaves the previous epoch's."""
    parts = {"net": net.state_dict(), "best": progress.best, **optimiser.state_dict()["state"]}
    tensors = {}
    for part, state in parts.items():
        for name, tensor in state.items():
            tensors[f"{part}/{name}"] = tensor.contiguous()
    history = json.dumps([epoch._asdict() for epoch in progress.history])
    with atomic(path) as scratch:
        save_file(tensors, scratch, metadata={"history": history})


def load_checkpoint(path: Path, net: nn.Module, optimiser: Optimizer) -> Progress:
    """Restore `net` and `optimiser` in place, and return the rest."""
    try:
        with safe_open(path, "pt") as file:
            parts = _read_parts(file)
            history = [Epoch(**row) for row in json.loads(file.metadata()["history"])]
        net.load_state_dict(parts.pop("net"))
        best = parts.pop("best")
        _restore_optimiser(optimiser, {int(number): state for number, state in parts.items()})
    except Exception as error:
        raise InputError(f"The checkpoint '{path}' is damaged; delete it to train afresh. ({error})") from error
    return Progress(best, history)


def _read_parts(file: safe_open) -> dict[str, State]:
    parts: dict[str, State] = {}
    keys = file.keys()
    for key in keys:
        part, _, name = key.partition("/")
        parts.setdefault(part, {})[name] = file.get_tensor(key).clone()  # a copy, since the file will be replaced
    return parts


def _restore_optimiser(optimiser: Optimizer, states: dict[int, State]) -> None:
    optimiser.load_state_dict(optimiser.state_dict() | {"state": states})
    # The fused step needs each moment to be laid out in memory as its parameter is, with the channels last.
    for parameter, state in optimiser.state.items():
        for moment in ("exp_avg", "exp_avg_sq"):
            state[moment] = torch.empty_like(parameter).copy_(state[moment])
