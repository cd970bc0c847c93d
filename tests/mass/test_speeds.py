"""What the default model makes of a speed that is timed, rough, bounded or missing."""

import pandas as pd
import pytest
from calibration import short_run_estimates
from conftest import log_width

import pybiomass as pb


def test_rows_stay_aligned_and_say_which_model_applied(specimens):
    columns = ["specimen", "area_px", "speed_px_s", "speed_se_px_s", "speed_lower_px_s"]
    rows = [
        (5, 8e3, 400, 2, None),
        (4, 8e3, 400, 200, None),
        (3, 8e3, None, None, 1200),
        (2, 8e3, None, None, None),
        (1, 8e3, -3, None, None),
        (0, None, 400, None, None),
    ]
    new = pd.DataFrame(rows, [9, 9, 7, 3, 2, 8], columns).assign(taxon="taxon 1")
    predicted = pb.fit(specimens).predict(new)
    assert list(predicted.index) == list(new.index)
    assert list(predicted.specimen) == list("543210")
    assert list(predicted.model_used[:5]) == ["area+speed", "area+rough speed", "area+speed bound", "area", "area"]
    assert list(predicted.flag_no_estimate) == list(predicted.pred_mean.isna()) == [False] * 5 + [True]

    timed, rough, *_ = log_width(predicted)
    assert rough > timed
    _, _, bounded, unknown, *_ = predicted.pred_median
    assert bounded > 1.7 * unknown
    assert unknown == pytest.approx(pb.fit(specimens, speed=False).predict(new).pred_median.iloc[3])


@pytest.mark.slow
def test_fast_sinkers_keep_their_mass():
    short = pd.concat(short_run_estimates(seed, 0.25) for seed in range(3))
    assert (short.model_used == "area+speed bound").sum() > 5
    assert short.pred_mean.sum() == pytest.approx(short.truth.sum(), rel=0.1)
    assert short.truth.between(short.pred_lower, short.pred_upper).mean() >= 0.9
