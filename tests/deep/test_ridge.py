"""Ridge regression for every penalty at once."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from pybiomass.deep.ridge import PENALTIES, ridge_path, spread


@pytest.mark.parametrize(("row_count", "feature_count"), [(30, 8), (8, 30)])
def test_ridge_agrees_with_scikit_learn(row_count, feature_count):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(row_count, feature_count))
    targets = rng.normal(size=(row_count, 2))
    weights = rng.uniform(0.5, 2, row_count)
    intercept = np.ones((row_count, 1))
    scaled = features / spread(features) / np.sqrt(feature_count)

    path = ridge_path(features, intercept, targets, weights)
    for penalty, predicted in zip(PENALTIES, path(features, intercept), strict=True):
        expected = Ridge(penalty).fit(scaled, targets, weights).predict(scaled)
        np.testing.assert_allclose(predicted, expected, atol=1e-8)


def test_the_free_columns_are_not_penalised():
    features = np.random.default_rng(0).normal(size=(10, 4))
    free = np.column_stack([np.ones(10), np.arange(10)])
    targets = free @ [[3], [2]]
    strongest = ridge_path(features, free, targets).at(len(PENALTIES) - 1)
    np.testing.assert_allclose(strongest.free_slopes, [[3], [2]])
    np.testing.assert_allclose(strongest.slopes, 0, atol=1e-12)
