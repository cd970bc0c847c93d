"""The main paper's losses. A log loss compares log masses, and the others masses."""

from __future__ import annotations

import torch

CLASSES = "cross_entropy"
_LEAST_LOG = 0.1  # the log of a mass near 1 is near 0, and cannot be divided by


def mean_loss(name: str, predicted: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    if name == CLASSES:
        return torch.nn.functional.cross_entropy(predicted, truth, label_smoothing=0.05)
    error = predicted[:, 0] - truth
    if name.endswith("percentage"):
        error = error / (truth.abs().clamp(min=_LEAST_LOG) if name.startswith("log") else truth)
    return error.square().mean() if name.endswith("l2") else error.abs().mean()
