"""Kernel ridge regression."""

import numpy as np

from pybiomass.pasture import head


def test_the_left_out_errors_are_those_of_refitting():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(12, 3))
    penalised = features @ features.T + np.eye(12)
    roots = rng.normal(size=(12, 2))
    left_out = np.arange(4)
    kept = np.arange(4, 12)

    inverse = np.linalg.inv(penalised)
    errors = head._left_out_errors(inverse, inverse @ roots, [left_out, kept])

    dual = np.linalg.solve(penalised[np.ix_(kept, kept)], roots[kept])
    refitted = penalised[np.ix_(left_out, kept)] @ dual
    np.testing.assert_allclose(errors[left_out], roots[left_out] - refitted)


def test_auxiliary_features_get_weight_only_if_they_help():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(60, 1))
    noise = rng.normal(size=(60, 5))
    observed = (6 + signal) ** 2
    groups = np.arange(60) % 6
    assert head.fit_head(noise, signal, observed, groups).auxiliary_weight > 0
    assert head.fit_head(signal, noise, observed, groups).auxiliary_weight == 0
