"""Kernel ridge regression."""

import numpy as np
import pytest

from pybiomass.pasture import head


@pytest.mark.parametrize("n_landmarks", [3, 12])  # fewer and more than the quadrats of a group
def test_the_left_out_errors_are_those_of_refitting(n_landmarks):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(12, 3))
    kernel = features @ features.T
    roots = rng.normal(size=(12, 2))
    left_out = np.arange(4)
    kept = np.arange(4, 12)

    axes = head._principal_axes(kernel[:, :n_landmarks], np.arange(n_landmarks))
    hat_root = axes.scores / np.sqrt(axes.squares + 1)
    errors = head._left_out_errors(hat_root, roots - hat_root @ hat_root.T @ roots, [left_out, kept])

    dual = np.linalg.solve(kernel[np.ix_(kept, kept)] + np.eye(8), roots[kept])
    refitted = kernel[np.ix_(left_out, kept)] @ dual
    np.testing.assert_allclose(errors[left_out], roots[left_out] - refitted, rtol=1e-5)


def test_a_few_landmarks_predict_as_all_quadrats_do(monkeypatch):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(400, 4))
    observed = (8 + features[:, :2] + 0.3 * features[:, 2:] ** 2 + rng.normal(0, 0.5, (400, 2))) ** 2
    training = (features[:300], np.empty((300, 0)), observed[:300], np.arange(300) % 3)
    new = (features[300:], np.empty((100, 0)))
    exact = head.fit_head(*training)
    monkeypatch.setattr(head, "MOST_LANDMARKS", 60)
    reduced = head.fit_head(*training)

    assert len(reduced.dual) == 60
    assert len(reduced.errors) == 300
    np.testing.assert_allclose(reduced.predict(*new), exact.predict(*new), rtol=0.02)


def test_auxiliary_features_get_weight_only_if_they_help():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(60, 1))
    noise = rng.normal(size=(60, 5))
    observed = (6 + signal) ** 2
    groups = np.arange(60) % 6
    assert head.fit_head(noise, signal, observed, groups).auxiliary_weight > 0
    assert head.fit_head(signal, noise, observed, groups).auxiliary_weight == 0
