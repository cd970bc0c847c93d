"""How unlike the training specimens a new one looks."""

import numpy as np
import pytest

from pybiomass.deep import novelty
from pybiomass.deep.novelty import Familiar, fade, nearest

ON_A_LINE = np.array([[0.0], [1.0], [2.0], [3.0], [10.0]])


def test_the_mean_distance_to_the_three_nearest():
    assert nearest(np.array([[-1.0]]), ON_A_LINE) == pytest.approx((1 + 2 + 3) / 3)


def test_a_point_is_not_compared_with_its_own_group():
    point = np.array([[0.0]])
    group = np.array([7])
    assert nearest(point, ON_A_LINE, group, np.array([7, 7, 1, 2, 3])) == pytest.approx((2 + 3 + 10) / 3)
    assert np.isnan(nearest(point, ON_A_LINE, group, np.full(5, 7)))


def test_an_image_counts_for_less_beyond_the_limit():
    np.testing.assert_allclose(fade(np.array([0.5, 1, 1.1, 1.2, np.inf, np.nan])), [1, 1, 0.5, 0, 0, 0], atol=1e-12)


def test_a_change_in_one_small_layer_is_seen():
    features = np.random.default_rng(0).normal(size=(200, 103))
    changed = np.zeros((1, 103))
    changed[0, 100:] = 5
    together = Familiar.learn(features, np.arange(200), 0.99)
    by_layer = Familiar.learn(features, np.arange(200), 0.99, layers=[100, 3])
    assert together.novelty(changed) < 1.1
    assert by_layer.novelty(changed) > 3


def test_the_specimens_that_are_kept_do_not_depend_on_the_order_of_the_rows(monkeypatch):
    monkeypatch.setattr(novelty, "MOST_KEPT", 20)
    rng = np.random.default_rng(0)
    features = rng.normal(size=(60, 4))
    units = np.arange(60) // 2
    order = rng.permutation(60)
    in_order = Familiar.learn(features, units, 0.95)
    reordered = Familiar.learn(features[order], units[order], 0.95)
    assert len(in_order.reference) == 20
    np.testing.assert_allclose(reordered.novelty(features), in_order.novelty(features), rtol=1e-6)
