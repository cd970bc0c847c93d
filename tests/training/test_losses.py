"""The losses, worked by hand."""

import math

import pytest
import torch

from pybiomass.training.losses import mean_loss, mmd


@pytest.mark.parametrize(
    ("loss", "expected"),
    [("l1", 1.5), ("l2", 2.5), ("percentage", 0.75), ("log_l1", 1.5), ("log_l2", 2.5), ("log_percentage", 0.75)],
)
def test_losses_by_hand(loss, expected):
    predicted = torch.tensor([[2.0], [2.0]])
    truth = torch.tensor([1.0, 4.0])
    assert mean_loss(loss, predicted, truth).item() == expected


def test_a_log_of_zero_is_not_divided_by():
    loss = mean_loss("log_percentage", torch.tensor([[0.5]]), torch.tensor([0.0]))
    assert loss.item() == pytest.approx(0.5 / 0.1)


def test_the_mmd_of_two_points():
    # Their squared distance is also the mean one, so the kernel between them is exp(-1).
    discrepancy = mmd(torch.tensor([[0.0]]), torch.tensor([[3.0]]), widths=(1,))
    assert discrepancy.item() == pytest.approx(2 - 2 * math.exp(-1))
