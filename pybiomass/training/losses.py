"""The losses for masses, for classes, and for the distance between two domains.

The six for masses are those of "Computer vision-based estimation of invertebrate biomass".
"""

from __future__ import annotations

import torch

CROSS_ENTROPY = "cross_entropy"  # the name of a classifier's loss
_LABEL_SMOOTHING = 0.05
_LEAST_LOG = 0.1  # the log of a mass near 1 is near 0, and cannot be divided by
_KERNEL_WIDTHS = (0.25, 0.5, 1, 2, 4)
_LEAST_SQUARED_DISTANCE = 1e-12


def mean_loss(name: str, predicted: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    """The mean over a batch of the loss that has this name.

    For a mass, `predicted` is (n, 1) and `truth` is (n,). With a "log_" loss both are logs already. For
    `CROSS_ENTROPY`, `predicted` has a logit for each class, and `truth` the number of the right one.
    """
    if name == CROSS_ENTROPY:
        return torch.nn.functional.cross_entropy(predicted, truth, label_smoothing=_LABEL_SMOOTHING)
    error = predicted[:, 0] - truth
    if name in ("l2", "log_l2"):
        return error.square().mean()
    if name == "percentage":
        error = error / truth
    elif name == "log_percentage":
        error = error / truth.abs().clamp(min=_LEAST_LOG)
    return error.abs().mean()


def mmd(first: torch.Tensor, second: torch.Tensor, widths: tuple[float, ...] = _KERNEL_WIDTHS) -> torch.Tensor:
    """The squared maximum mean discrepancy of two sets of rows, averaged over Gaussian kernels.

    A kernel is exp(-d² / (width × m)), where m is the mean squared distance between different rows of both sets.
    """
    both = torch.cat([first, second])
    squared = _squared_distances(both)
    pair_count = len(both) * (len(both) - 1)
    mean_squared = (squared.detach().sum() / pair_count).clamp(min=_LEAST_SQUARED_DISTANCE)
    kernel = torch.stack([torch.exp(-squared / (width * mean_squared)) for width in widths]).mean(dim=0)
    n = len(first)
    within_first = kernel[:n, :n].mean()
    within_second = kernel[n:, n:].mean()
    between = kernel[:n, n:].mean()
    return within_first + within_second - 2 * between


def _squared_distances(rows: torch.Tensor) -> torch.Tensor:
    """Between every two rows."""
    norms = rows.square().sum(dim=1)
    return (norms[:, None] + norms - 2 * rows @ rows.T).clamp(min=0)
