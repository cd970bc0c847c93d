"""The weighted R² and the other scores."""

import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.pasture.scores import score_weights


def test_the_competitions_weights():
    assert score_weights(["green", "dead", "clover", "GDM", "total"]) == pytest.approx([0.1, 0.1, 0.1, 0.2, 0.5])
    assert score_weights(["green", "dead", "total"]) == pytest.approx([0.25, 0.25, 0.5])


def test_scores_worked_by_hand():
    held_out = pd.DataFrame(
        {
            "component": ["green", "dead", "total"] * 2,
            "observed": [1, 1, 2, 3, 3, 6],
            "pred_mean": [1, 1, 2, 5, 3, 8],
            "pred_lower": 0,
            "pred_upper": 4,
        }
    )
    scores = pb.pasture_metrics(held_out).set_index("component")
    # The weighted mean is 3, and the weighted squares about it add up to 7. The weighted squared errors add up to 3.
    weighted = {"n": 6, "r_squared": 1 - 3 / 7, "mae": 1.5 / 2, "coverage": 5 / 6}
    assert scores.loc["(weighted)"].to_dict() == pytest.approx(weighted)
    assert scores.loc["total"].to_dict() == pytest.approx({"n": 2, "r_squared": 1 - 4 / 8, "mae": 1, "coverage": 0.5})


def test_predicting_each_components_mean_scores_what_is_published(real_data):
    quadrats = pb.read_pasture(real_data / "pasture" / "train.csv")
    held_out = quadrats.filter(regex="_g$").melt(var_name="component", value_name="observed")
    held_out["pred_mean"] = held_out.groupby("component")["observed"].transform("mean")
    assert pb.pasture_metrics(held_out).r_squared[0] == pytest.approx(0.24, abs=0.005)
