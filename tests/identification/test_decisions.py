"""From the scores of frames to a specimen's taxon, by hand."""

import numpy as np
import pandas as pd
import pytest

from pybiomass.identification.decisions import decide, specimen_scores, split_outputs


@pytest.mark.parametrize(("combine", "taxon", "confidence"), [("sum", "bee", 0.6), ("vote", "ant", 2 / 3)])
def test_one_sure_frame_outweighs_two_unsure_ones_unless_they_vote(combine, taxon, confidence):
    shown = pd.DataFrame({"owner": [0, 0, 0], "side": [0, 0, 0]})
    view_scores = np.array([[0.6, 0.4], [0.6, 0.4], [0.0, 1.0]])
    decisions = decide(specimen_scores(shown, view_scores, combine), ["ant", "bee"], sharpness=None)
    assert decisions.taxon.tolist() == [taxon]
    assert decisions.confidence == pytest.approx([confidence], abs=1e-3)


def test_sharpness_scales_the_log_odds():
    decisions = decide(np.array([[0.0, 1.0]]), ["ant", "bee"], sharpness=np.log(9))
    assert decisions.confidence == pytest.approx([0.9])


def test_logits_come_before_the_features():
    scores, features = split_outputs(np.array([[0, np.log(3), 7.0]]), n_classes=2)
    np.testing.assert_allclose(scores, [[0.25, 0.75]])
    np.testing.assert_array_equal(features, [[7]])
