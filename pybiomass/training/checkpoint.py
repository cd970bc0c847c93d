"""A training run's state after an epoch, as one safetensors file."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from pybiomass.errors import InputError
from pybiomass.io.files import atomic

State = dict[str, torch.Tensor]


def save_checkpoint(path: Path, net: Any, optimiser: Any, best: State, history: list[dict[str, float]]) -> None:
    parts = {"net": net.state_dict(), "best": best, **optimiser.state_dict()["state"]}
    tensors = {f"{part}/{name}": value.contiguous() for part, state in parts.items() for name, value in state.items()}
    with atomic(path) as scratch:
        save_file(tensors, scratch, {"history": json.dumps(history)})


def load_checkpoint(path: Path, net: Any, optimiser: Any) -> tuple[State, list[dict[str, float]]]:
    """Restore `net` and `optimiser`, and return the best state and the history."""
    try:
        parts: dict[str, State] = {}
        with safe_open(path, "pt") as file:
            for key in file.keys():  # noqa: SIM118
                part, _, name = key.partition("/")
                parts.setdefault(part, {})[name] = file.get_tensor(key).clone()
            history = json.loads(file.metadata()["history"])
        net.load_state_dict(parts.pop("net"))
        best = parts.pop("best")
        optimiser.load_state_dict(optimiser.state_dict() | {"state": {int(n): state for n, state in parts.items()}})
    except Exception as error:
        raise InputError(f"The checkpoint '{path}' is damaged; delete it to train afresh. ({error})") from error
    for parameter, state in optimiser.state.items():  # the fused step needs the moments laid out as their parameters
        for name in ("exp_avg", "exp_avg_sq"):
            state[name] = torch.empty_like(parameter).copy_(state[name])
    return best, history
