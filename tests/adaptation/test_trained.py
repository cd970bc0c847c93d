"""A classifier trained towards another device by the maximum mean discrepancy (MMD), and then fine-tuned there."""

import numpy as np
import pytest
import torch

import pybiomass as pb
from pybiomass.training.losses import mmd

SMALL = {"method": "cnn", "encoder": "resnet18", "side": 64, "max_frames": 2, "batch_size": 16, "device": "cpu"}
TINY = SMALL | {"encoder": "test_resnet", "pretrained": False}


@pytest.fixture(scope="module")
def target(devices):
    frames, _ = devices[1]
    return frames


@pytest.fixture(scope="module")
def adapted(devices, target):
    source, _ = devices[0]
    return pb.fit_classifier(source, target=target.drop(columns="taxon"), epochs=1, **TINY)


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


@pytest.mark.slow
def test_it_identifies_the_target_without_its_labels(devices, target):
    source, _ = devices[0]
    adapted = pb.fit_classifier(source, target=target.drop(columns="taxon"), epochs=8, **SMALL)
    named = adapted.predict(target)
    truth = target.groupby("specimen").taxon.first().to_numpy()
    assert (named.pred_taxon == truth).mean() > 0.5  # chance is 0.2
    assert named.flag_unknown_taxon.mean() < 0.3
    looked = pb.grad_cam(adapted, target, most=10)
    assert looked.attention_on_animal.mean() > looked.animal_share.mean()


def test_the_target_becomes_familiar_and_is_named_in_the_steps(adapted, target):
    assert adapted.predict(target).flag_unknown_taxon.mean() < 0.3
    assert any("50 unlabelled images from another device" in step.sentence for step in adapted.steps())


def test_fine_tuning_keeps_a_taxon_that_its_own_labels_lack(adapted, target):
    tuned = pb.fit_classifier(
        target[target.taxon != "Diptera"], start_from=adapted, method="cnn", epochs=1, max_frames=1
    )
    assert tuned.classes == adapted.classes
    assert any("starting from an earlier classifier" in step.sentence for step in tuned.steps())
