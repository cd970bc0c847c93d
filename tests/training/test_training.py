"""Networks trained end to end, small enough for two cores."""

import numpy as np
import pytest
import torch

from pybiomass.training.augment import augmented
from pybiomass.training.losses import mean_loss

pytestmark = pytest.mark.xdist_group("training")


@pytest.mark.parametrize(
    ("loss", "expected"), [("l1", 1.5), ("l2", 2.5), ("percentage", 0.75), ("log_l1", 1.5), ("log_percentage", 0.75)]
)
def test_losses_by_hand(loss, expected):
    assert mean_loss(loss, torch.tensor([[2.0], [2.0]]), torch.tensor([1.0, 4.0])).item() == expected


@pytest.mark.parametrize("kind", ["flips", "rotation"])
def test_augmentation_keeps_the_size(kind):
    images = torch.zeros((20, 3, 64, 64), dtype=torch.uint8)
    images[:, :, 20:30, 15:45] = 255
    changed = augmented(images, kind, np.random.default_rng(0))
    assert len(changed.unique(dim=0)) > 4
    np.testing.assert_allclose(changed.sum((1, 2, 3)), images.sum((1, 2, 3)), rtol=0.01)
