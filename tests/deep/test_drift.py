"""A batch's drift, on simulated features of four taxa."""

import numpy as np
import pytest

from pybiomass.deep.drift import Departures, coherence
from pybiomass.deep.novelty import Familiar

FEATURES = 300
TAXA, DEVICE = np.split(np.random.default_rng(0).normal(size=(5, FEATURES)), [4])


def specimens(counts, seed):
    means = np.repeat(TAXA, counts, axis=0)
    return means + np.random.default_rng(seed).normal(size=means.shape)


@pytest.fixture(scope="module")
def departures():
    return Departures.from_familiar(Familiar.learn(specimens([25] * 4, seed=1), np.arange(100), 0.99))


def test_coherence_is_the_mean_cosine():
    assert coherence(np.array([[1.0, 0], [1, 0], [0, 1]])) == pytest.approx(1 / 3)


@pytest.mark.parametrize("counts", [[20] * 4, [60, 0, 0, 0], [3, 1, 1, 0]])
def test_the_device_shows_and_the_shares_do_not(departures, counts):
    batch = specimens(counts, seed=2)
    assert not departures.drifted(batch).any()
    assert departures.drifted(batch + 0.7 * DEVICE).all()


def test_a_part_of_a_table_is_found(departures):
    batch = specimens([50] * 4, seed=3)
    is_new = np.arange(200) % 10 == 0
    assert list(departures.drifted(batch + is_new[:, None] * DEVICE)) == list(is_new)


@pytest.mark.parametrize("count", [0, 1, 4])
def test_too_few_show_nothing(departures, count):
    assert not departures.drifted(specimens([count, 0, 0, 0], seed=4) + DEVICE).any()
