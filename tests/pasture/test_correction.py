"""Post-processing by differential evolution."""

import numpy as np
import pytest

from pybiomass.pasture.correction import Correction, NestedFold, Predictions, nested_gain
from pybiomass.pasture.targets import Targets

TARGETS = Targets(["a", "b"], {"total": ["a", "b"]})


def test_constants_of_zero_change_nothing():
    masses = np.array([[20.0, 30.0], [0.0, 5.0]])
    np.testing.assert_array_equal(Correction.from_constants(np.zeros(10), 2).apply(masses), masses)


def test_a_correction_worked_by_hand():
    correction = Correction(
        bias=np.array([2, -4]),
        threshold=np.array([20, 100]),
        occlusion=np.array([[0, 0.2], [0, 0]]),
        saturation=np.array([30]),
        boost=np.array([0.5]),
    )
    # In the first quadrat, a's excess of 10 adds 2 to b, which gives 32 and 8. Their total's excess of 10 adds 5 to it.
    corrected = correction.apply(np.array([[30, 10], [1, 1]]))
    np.testing.assert_allclose(corrected, [[36, 9], [3, 0]])


@pytest.mark.parametrize(("bias", "is_clear"), [(0, False), (6, True)])
def test_only_a_real_gain_is_clear(bias, is_clear):
    rng = np.random.default_rng(1)

    def predictions():
        predicted = rng.uniform(20, 60, (60, 2))
        return Predictions(predicted, observed=predicted + rng.normal(bias, 5, predicted.shape))

    folds = [NestedFold(train=predictions(), test=predictions()) for _ in range(5)]
    assert nested_gain(folds, TARGETS, seed=0).is_clear == is_clear
