"""Cross-validation, scores and comparisons."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb


def test_metrics_by_hand():
    table = pd.DataFrame(
        {"observed": [1, 2, 4, 8, np.nan], "pred_median": [2, 2, 3, np.nan, 1], "pred_lower": 1.5, "pred_upper": 5}
    )
    row = pb.metrics(table.assign(pred_mean=table.pred_median * 1.1)).iloc[0]
    r_squared = 1 - (np.log(2) ** 2 + np.log(0.75) ** 2) / (2 * np.log(2) ** 2)
    expected = dict(
        n=3, n_no_estimate=1, mae=2 / 3, rmse=(2 / 3) ** 0.5, mape=1.25 / 3, mdape=0.25, total_bias=0.1, coverage=2 / 3
    )
    assert row[[*expected, "r_squared_log"]].to_dict() == pytest.approx(expected | {"r_squared_log": r_squared})


def test_bootstrap_errors_go_by_the_unit_that_was_split(specimens):
    held_out = pb.cross_validate(specimens)
    error = (held_out.pred_median - held_out.observed).abs()
    assert pb.metrics(held_out).mae_se[0] == pytest.approx(error.sem(), rel=0.1)
    assert pb.metrics(pd.concat([held_out] * 9)).mae_se[0] == pytest.approx(error.sem(), rel=0.1)


def test_folds_are_stratified_keep_units_together_and_do_not_leak(specimens):
    held_out = pb.cross_validate(specimens, method="mixed")
    assert (pd.crosstab(held_out.taxon, held_out.fold) == 6).all(axis=None)
    first = held_out.fold == 1
    by_hand = pb.fit(specimens[~first], method="mixed").predict(specimens[first])
    np.testing.assert_allclose(held_out.pred_upper[first], by_hand.pred_upper)
    paired = pb.cross_validate(specimens.assign(pair=np.arange(150) % 40), split="pair")
    assert (paired.groupby("pair").fold.nunique() == 1).all()
    assert pb.cross_validate(specimens, leave_out="taxon").flag_new_taxon.all()


def test_a_bias_that_ks_misses_is_still_reported(specimens):
    table = specimens[:30].assign(pred_median=specimens.mass_mg[:30] * np.linspace(1.25, 1.35, 30))
    row = pb.compare_groups(table).iloc[0]
    assert row.ks_p_value > 0.3
    assert 1.25 < row.total_ratio_lower < row.total_ratio < row.total_ratio_upper < 1.35
    assert row.concordance < row.pearson_r
    assert "too high" in row.message


def test_the_papers_estimator_is_the_median_over_frames(specimens):
    model, animal = pb.fit(specimens, method="ols"), specimens[:1]
    frames = pd.DataFrame({"specimen": "000", "area_px": [5000, 6000, 90_000]})
    assert model.predict(animal, frames=frames).pred_median[0] == pytest.approx(
        model.predict(animal.assign(area_px=6000)).pred_median[0]
    )


def test_evaluate_ranks_the_true_model_first(specimens):
    table = pb.evaluate(specimens, specimens[["specimen", "area_px"]], draws=20)
    overall = table[table.taxon == "(all)"].set_index(["scheme", "model"]).r_squared_log
    assert overall["5-fold"].idxmax().endswith("area+speed")
    assert overall["5-fold", "mixed, area+speed"] > overall["taxon left out", "mixed, area+speed"]
    assert overall["5-fold", "pooled OLS, area, median frame"] == pytest.approx(overall["5-fold", "pooled OLS, area"])


def test_compare_models_refits_by_maximum_likelihood_on_common_rows(specimens):
    specimens.loc[:4, "speed_px_s"] = np.nan
    models = {
        "line": pb.fit(specimens, method="ols", speed=False),
        "area": pb.fit(specimens, speed=False),
        "both": pb.fit(specimens),
    }
    with pytest.warns(pb.DataWarning, match="145 rows"):
        table = pb.compare_models(models).set_index("model")
    assert list(table.index) == ["both", "area", "line"]
    assert list(table.lrt_against[:2]) == ["area", "line"]
    assert table.aic["area"] == pytest.approx(pb.fit(specimens[5:], speed=False, reml=False).glance().aic[0])
    assert table.cv_mdape.is_monotonic_increasing
    with pytest.raises(pb.InputError, match="another response"):
        pb.compare_models(models["line"], pb.fit(specimens, "mass_mg ~ area_px"))


def test_the_learning_curve_falls(specimens):
    curve = pb.learning_curve(specimens, sizes=[10, 120], repeats=8)
    assert list(curve.n_fits) == [8, 8]
    assert curve.mdape[1] < 0.8 * curve.mdape[0]
