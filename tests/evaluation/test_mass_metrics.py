"""Scores of held-out estimates."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb


def test_by_hand():
    table = pd.DataFrame({"observed": [1, 2, 4, 8, np.nan], "pred_median": [2, 2, 3, np.nan, 1]})
    table = table.assign(pred_mean=1.1 * table.pred_median, pred_lower=1.5, pred_upper=5)
    expected = {
        "n": 3,
        "n_no_estimate": 1,
        "mae": 2 / 3,
        "rmse": (2 / 3) ** 0.5,
        "mape": 1.25 / 3,
        "mdape": 0.25,
        "r_squared_log": 1 - (np.log(2) ** 2 + np.log(0.75) ** 2) / (2 * np.log(2) ** 2),
        "total_bias": 0.1,
        "coverage": 2 / 3,
    }
    assert pb.metrics(table).iloc[0][list(expected)].to_dict() == pytest.approx(expected)


def test_bootstrap_errors_go_by_the_unit_that_was_split(specimens):
    held_out = pb.cross_validate(specimens)
    error = (held_out.pred_median - held_out.observed).abs()
    assert pb.metrics(held_out).mae_se[0] == pytest.approx(error.sem(), rel=0.1)
    assert pb.metrics(pd.concat([held_out] * 9)).mae_se[0] == pytest.approx(error.sem(), rel=0.1)
