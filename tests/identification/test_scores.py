"""The scores of identifications."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import pybiomass as pb


@pytest.fixture(scope="module")
def guesses():
    """The taxon "d" is never predicted."""
    rng = np.random.default_rng(0)
    return pd.DataFrame({"taxon": rng.choice(list("abcd"), 80), "pred_taxon": rng.choice(list("abc"), 80)})


def test_metrics_agree_with_scikit_learn(guesses):
    ours = pb.classification_metrics(guesses).set_index("taxon")
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        guesses.taxon, guesses.pred_taxon, zero_division=0
    )
    by_taxon = ours.drop("(all)").fillna(0)
    np.testing.assert_allclose(by_taxon.precision, precision)
    np.testing.assert_allclose(by_taxon.recall, recall)
    np.testing.assert_allclose(by_taxon.f1, f1)
    assert ours.accuracy["(all)"] == pytest.approx(metrics.accuracy_score(guesses.taxon, guesses.pred_taxon))
    assert ours.f1["(all)"] == pytest.approx(f1.mean())


def test_the_confusion_matrix_agrees_with_scikit_learn(guesses):
    theirs = metrics.confusion_matrix(guesses.taxon, guesses.pred_taxon)
    np.testing.assert_array_equal(pb.confusion_matrix(guesses).n, theirs.ravel())


def test_there_must_be_something_to_score():
    with pytest.raises(pb.InputError, match="No row of `held_out` has both 'order' and 'pred_taxon'"):
        pb.classification_metrics(pd.DataFrame({"order": ["a", None], "pred_taxon": [None, "a"]}), "order")
