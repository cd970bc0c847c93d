"""The order of the review page, on simulated tables."""

import numpy as np
import pandas as pd
import pytest

from pybiomass.reporting.review import doubts


def test_a_stray_and_a_wrong_label_are_named():
    rng = np.random.default_rng(0)
    taxa = pd.Series(["A"] * 30 + ["B"] * 30 + [None], dtype="str")
    traits = pd.DataFrame({"size": rng.uniform(-1, 1, 61), "lightness": rng.uniform(-0.1, 0.1, 61), "speed": np.nan})
    traits.loc[30:59, "lightness"] += 1
    traits.loc[0, "lightness"] = 1
    traits.loc[[40, 60], "size"] = 8
    found = doubts.taxon_doubts(traits, taxa, is_confirmed=pd.Series(False, taxa.index)).dropna(subset="text")
    assert sorted(found[["kind", "text"]].itertuples(name=None)) == [
        (0, "like another taxon", "more like B"),
        (0, "unlike its taxon", "unusually pale"),
        (40, "unlike its taxon", "unusually large"),
        (60, "unlike the others", "unusually large"),
    ]


def test_a_weight_is_judged_by_its_interval_and_a_batch_by_its_sum():
    specimens = pd.DataFrame(
        {
            "mass_mg": [1.2, 10, 10, None, None],
            "insist": [False, False, True, False, False],
            "batch": [None, None, None, "b", "b"],
            "batch_mass_mg": [None, None, None, 2, 2],
        }
    )
    estimates = pd.DataFrame({"pred_median": 1.0, "pred_mean": 1.0, "pred_lower": 0.5, "pred_upper": 2}, range(5))
    found = doubts.mass_doubts(specimens, estimates, "mass_mg")
    assert found.text.dropna().to_dict() == {1: "weighs 10 times the expected 1"}
    assert found.score[3] == 0


def test_a_common_flag_counts_for_less():
    specimens = pd.DataFrame({"flag_edge": [True, False, False, False], "flag_multiple": True})
    scores = doubts.flag_doubts(specimens).groupby("kind").score.max()
    assert scores.to_dict() == pytest.approx({"edge": 1.5})
