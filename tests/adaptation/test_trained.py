"""A classifier trained towards another device by the maximum mean discrepancy (MMD), and then fine-tuned there."""

import numpy as np
import pytest
import torch

import pybiomass as pb
from pybiomass.training.losses import mmd

pytestmark = pytest.mark.xdist_group("training")
SMALL = {"method": "cnn", "encoder": "resnet18", "side": 64, "max_frames": 2, "batch_size": 16, "device": "cpu"}


@pytest.fixture(scope="module")
def target(devices):
    frames, _ = devices[1]
    return frames


@pytest.fixture(scope="module")
def adapted(devices, target):
    source, _ = devices[0]
    return pb.fit_classifier(source, target=target.drop(columns="taxon"), epochs=8, **SMALL)


def test_mmd_by_hand():
    first = torch.tensor([[0.0], [1.0]])
    second = torch.tensor([[2.0]])
    # The squared distances are 1, 1 and 4. Their mean is 2, so the multiples 1 and 2 give widths of 2 and 4.
    by_width = []
    for width in (2, 4):
        within_first = (2 + 2 * np.exp(-1 / width)) / 4
        between = (np.exp(-4 / width) + np.exp(-1 / width)) / 2
        by_width.append(within_first + 1 - 2 * between)
    assert mmd(first, second, (1, 2)).item() == pytest.approx(np.mean(by_width))
    assert mmd(first, first).item() == pytest.approx(0, abs=1e-6)


def test_it_identifies_the_target_without_its_labels(adapted, target):
    named = adapted.predict(target)
    truth = target.groupby("specimen").taxon.first().to_numpy()
    assert (named.pred_taxon == truth).mean() > 0.5  # chance is 0.2
    assert named.flag_unknown_taxon.mean() < 0.3
    assert any("50 unlabelled images from another device" in step.sentence for step in adapted.steps())


def test_it_looks_at_the_animal(adapted, target):
    looked = pb.grad_cam(adapted, target, most=10)
    assert looked.attention_on_animal.mean() > looked.animal_share.mean()


def test_fine_tuning_keeps_a_taxon_that_its_own_labels_lack(adapted, target):
    tuned = pb.fit_classifier(target[target.taxon != "Diptera"], start_from=adapted, epochs=1, **SMALL)
    assert tuned.classes == adapted.classes
    assert any("starting from an earlier classifier" in step.sentence for step in tuned.steps())
