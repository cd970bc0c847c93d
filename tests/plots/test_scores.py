"""Figures of scores."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pybiomass as pb


@pytest.fixture
def evaluation():
    return pd.DataFrame(
        {"model": ["area", "speed"], "mdape": [0.4, 0.2], "mdape_se": [0.1, 0.05], "mae": [3, 2], "mae_se": 1}
    )


def test_models_stand_in_order_from_the_top_with_their_intervals(build, evaluation):
    figure = build(pb.plot_models(evaluation))
    assert figure.ticks("y") == ["speed", "area"]
    assert_allclose(figure.xy(), [[0.4, 2], [0.2, 1]])
    assert_allclose(figure.layer("segment")[["x", "xend"]], [[0.204, 0.596], [0.102, 0.298]])
    assert figure.titles == ("median relative error", "")
    assert "40%" in figure.ticks("x")


def test_each_scheme_is_a_panel_of_the_overall_scores(build, evaluation):
    table = pd.concat(
        [
            evaluation.assign(scheme="a", taxon="(all)"),
            evaluation.assign(scheme="a", taxon="ant", mae=99),
            evaluation.assign(scheme="b", taxon="(all)", mae=[5, 4]),
        ]
    )
    figure = build(pb.plot_models(table, "mae", unit="µg"))
    assert figure.panels("scheme") == ["a", "b"]
    assert_allclose(figure.xy(panel=1), [[3, 2], [2, 1]])
    assert_allclose(figure.xy(panel=2), [[5, 2], [4, 1]])
    assert figure.title("x") == "MAE (µg)"


def curve(size_column, *metrics):
    """Scores of 0.5 and 0.3 at sizes 10 and 100, after a size at which nothing could be fitted."""
    table = pd.DataFrame({size_column: [1, 10, 100], "n_fits": [0, 5, 5]})
    for metric in metrics:
        table[metric] = [np.nan, 0.5, 0.3]
        table[f"{metric}_low"] = [np.nan, 0.4, 0.25]
        table[f"{metric}_high"] = [np.nan, 0.7, 0.35]
    return table


@pytest.mark.parametrize(
    ("table", "options", "titles"),
    [
        (curve("n_weighed", "mdape"), {}, ("weighed animals", "median relative error")),
        (curve("n_weighed", "mae"), {"metric": "mae"}, ("weighed animals", "MAE (mg)")),
        (curve("n_per_taxon", "accuracy"), {}, ("specimens of each taxon", "accuracy")),
        (curve("n_quadrats", "r_squared", "mae"), {}, ("weighed quadrats", "R²")),
        (curve("n_quadrats", "r_squared", "mae"), {"metric": "mae"}, ("weighed quadrats", "MAE (g)")),
        (curve("n_quadrats", "mae"), {"metric": "mae", "unit": "kg"}, ("weighed quadrats", "MAE (kg)")),
    ],
)
def test_every_kind_of_learning_curve(build, table, options, titles):
    figure = build(pb.plot_learning_curve(table, **options))
    assert_allclose(figure.xy("line"), [[1, 0.5], [2, 0.3]])
    assert_allclose(figure.xy("point"), [[1, 0.5], [2, 0.3]])
    assert_allclose(figure.layer("ribbon")[["ymin", "ymax"]], [[0.4, 0.7], [0.25, 0.35]])
    assert_allclose(figure.layout.panel_scales_y[0].final_limits, [0, 0.7])
    assert figure.ticks("x") == ["10", "100"]
    assert figure.titles == titles


def test_a_pasture_curve_may_have_mean_sizes_and_a_negative_score(build):
    table = curve("n_quadrats", "r_squared").assign(n_quadrats=[np.nan, 9.6, 100.2], r_squared_low=-0.5)
    figure = build(pb.plot_learning_curve(table))
    assert figure.ticks("x") == ["10", "100"]
    assert_allclose(figure.layout.panel_scales_y[0].final_limits, [-0.5, 0.7])


def test_a_unit_does_not_apply_to_a_relative_error(evaluation):
    with pytest.raises(pb.InputError, match="`unit` does not apply"):
        pb.plot_models(evaluation, unit="g")
    with pytest.raises(pb.InputError, match="`unit` does not apply"):
        pb.plot_learning_curve(curve("n_weighed", "mdape"), unit="g")


def test_an_unknown_metric_is_an_error(evaluation):
    with pytest.raises(pb.InputError, match="`metric` must be one of"):
        pb.plot_models(evaluation, "aic")
