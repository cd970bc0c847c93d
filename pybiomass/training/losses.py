"""The main paper's losses. A log loss compares log masses, and the others masses."""

from __future__ import annotations

import torch

CLASSES = "cross_entropy"
_LEAST_LOG = 0.1  # the log of a mass near 1 is near 0, and cannot be divided by


def mmd(first: torch.Tensor, second: torch.Tensor, widths: tuple[float, ...] = (0.25, 0.5, 1, 2, 4)) -> torch.Tensor:
    """The squared maximum mean discrepancy of two sets of rows, averaged over Gaussian kernels.

    A kernel is exp(-d² / (width × m)), where m is the mean squared distance between different rows of both sets.
    """
    both, n = torch.cat([first, second]), len(first)
    lengths = both.square().sum(1)
    squared = (lengths[:, None] + lengths - 2 * both @ both.T).clamp(min=0)
    usual = (squared.detach().sum() / (len(both) * (len(both) - 1))).clamp(min=1e-12)
    kernel = torch.stack([torch.exp(-squared / (width * usual)) for width in widths]).mean(0)
    return kernel[:n, :n].mean() + kernel[n:, n:].mean() - 2 * kernel[:n, n:].mean()


def mean_loss(name: str, predicted: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    if name == CLASSES:
        return torch.nn.functional.cross_entropy(predicted, truth, label_smoothing=0.05)
    error = predicted[:, 0] - truth
    if name.endswith("percentage"):
        error = error / (truth.abs().clamp(min=_LEAST_LOG) if name.startswith("log") else truth)
    return error.square().mean() if name.endswith("l2") else error.abs().mean()
