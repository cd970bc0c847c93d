"""Whether a group's estimates agree with its weights."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb


def test_a_bias_that_ks_misses_is_still_reported(specimens):
    table = specimens[:30].assign(pred_median=specimens.mass_mg[:30] * np.linspace(1.25, 1.35, 30))
    row = pb.compare_groups(table).iloc[0]
    assert row.ks_p_value > 0.3
    assert 1.25 < row.total_ratio_lower < row.total_ratio < row.total_ratio_upper < 1.35
    assert row.concordance < row.pearson_r


@pytest.mark.parametrize(
    ("ratios", "message"),
    [
        ([1.1, 1.3], "too high by 10% to 30%"),
        ([0.74, 0.9], "too low by 10% to 26%"),
        ([0.8, 1.1], "between 20% below the true one and 10% above it"),
    ],
)
def test_the_message_gives_the_direction_in_words_and_the_size_with_no_sign(ratios, message):
    """One resample in 64 has only the one ratio, or only the other, so those are the limits."""
    table = pd.DataFrame({"observed": 1.0, "pred_median": ratios * 3})
    assert pb.compare_groups(table, by=None, level=0.999).message[0] == f"The predicted total is {message}."
