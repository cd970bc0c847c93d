"""Votes, and the calibration of a classifier's confidence."""

import numpy as np
import pytest
from scipy import special

from pybiomass.deep.scores import fit_sharpness, votes


def test_a_majority_beats_one_confident_frame():
    scores = np.array([[0.6, 0.4], [0.6, 0.4], [0.0, 1.0]])
    np.testing.assert_allclose(votes(scores).sum(axis=0), [2, 1], atol=1e-3)


def test_the_scores_break_a_tie():
    scores = np.array([[0.6, 0.4], [0.0, 1.0]])
    assert votes(scores).sum(axis=0).argmax() == 1


def test_eight_right_out_of_eight_gives_a_confidence_of_nine_in_ten():
    truth = np.arange(8) % 3
    scores = np.eye(3)[truth]
    factor = fit_sharpness(scores, truth).factor
    assert special.softmax(factor * scores[0]).max() == pytest.approx(0.9, abs=1e-4)
