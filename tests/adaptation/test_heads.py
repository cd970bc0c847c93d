"""A head moved to a new device, on simulated features of six taxa."""

import numpy as np
import pytest

from pybiomass.adaptation.heads import adapted_head
from pybiomass.deep.novelty import Familiar
from pybiomass.deep.ridge import ridge_path
from pybiomass.identification.decisions import head_scores, intercept

TAXA = 0.6 * np.random.default_rng(0).normal(size=(6, 100))


def specimens(counts, rng):
    truth = np.repeat(np.arange(6), counts)
    return TAXA[truth] + rng.normal(size=(len(truth), 100)), truth


def gain(counts, shift, seed):
    """In accuracy, from adapting to a device that makes every specimen look more like the first taxon."""
    rng = np.random.default_rng(seed)
    source, labels = specimens([30] * 6, rng)
    head = ridge_path(source, intercept(source), np.eye(6)[labels]).at(6)
    features, truth = specimens(counts, rng)
    features += shift * (TAXA[0] - TAXA.mean(axis=0))
    familiar = Familiar.learn(source, np.arange(len(source)), 0.95)
    adapted = adapted_head(head, 10.0, familiar, features, np.full(len(truth), -1)) or head
    before, after = ((head_scores(each, features).argmax(axis=1) == truth).mean() for each in (head, adapted))
    return after - before


@pytest.mark.parametrize("counts", [[40, 12, 5, 2, 1, 1], [1, 1, 2, 5, 12, 40], [0, 25, 0, 0, 0, 0]])
@pytest.mark.parametrize("shift", [0, 0.7])
def test_unequal_shares_do_no_harm(counts, shift):
    gains = [gain(counts, shift, seed) for seed in range(5)]
    assert np.mean(gains) >= -0.01
    assert min(gains) >= -0.05


def test_a_shift_that_sends_all_to_one_taxon_is_undone():
    assert gain([15] * 6, shift=3, seed=0) > 0.7


def test_unsure_answers_are_not_learnt_from():
    rng = np.random.default_rng(0)
    source, labels = specimens([30] * 6, rng)
    head = ridge_path(source, intercept(source), np.eye(6)[labels]).at(6)
    familiar = Familiar.learn(source, np.arange(len(source)), 0.95)
    of_no_taxon = rng.normal(size=(60, 100))
    assert adapted_head(head, 10.0, familiar, of_no_taxon, np.full(60, -1)) is None
