"""Random changes to the images that are trained on."""

import numpy as np
import pytest
import torch

from pybiomass.training.augment import augmented


@pytest.fixture
def images():
    """Twenty copies of a bright bar, off the centre of a black image."""
    images = torch.zeros((20, 3, 64, 64), dtype=torch.uint8)
    images[:, :, 20:30, 15:45] = 255
    return images


@pytest.mark.parametrize("kind", ["flips", "rotation"])
def test_augmentation_keeps_the_size(images, kind):
    changed = augmented(images, kind, np.random.default_rng(0))
    assert len(changed.unique(dim=0)) > 4
    np.testing.assert_allclose(changed.sum(dim=(1, 2, 3)), images.sum(dim=(1, 2, 3)), rtol=0.01)


def test_photometric_augmentation_changes_the_brightness(images):
    changed = augmented(images, "photometric", np.random.default_rng(0))
    assert changed.dtype == torch.uint8
    assert len(changed.sum(dim=(1, 2, 3)).unique()) > 2


def test_none_changes_nothing(images):
    assert augmented(images, "none", np.random.default_rng(0)).equal(images)
