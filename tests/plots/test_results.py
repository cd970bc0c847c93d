"""Figures of held-out predictions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pybiomass as pb
from pybiomass.plots.style import BLUE, ORANGE


@pytest.fixture
def held_out():
    masses = [1.0, 100, 10, 1000, np.nan]
    return pd.DataFrame(
        {
            "taxon": ["ant", "ant", "bee", "bee", "bee"],
            "pred_taxon": ["ant", "bee", "bee", "bee", "bee"],
            "mass_mg": masses,
            "observed": masses,
            "pred_median": [10.0, 100, 1, 10000, 5],
        }
    )


def test_predictions_against_the_truth(build, held_out):
    figure = build(pb.plot_predictions(held_out))
    assert_allclose(figure.xy(), [[0, 1], [2, 2], [1, 0], [3, 4]])
    assert list(figure.layer("point")["color"]) == [BLUE, BLUE, ORANGE, ORANGE]
    assert_allclose(figure.layer("abline")[["intercept", "slope"]], [[0, 1]])
    assert figure.titles == ("true mass (mg)", "predicted mass (mg)")


def test_ratios_lie_about_a_line_at_one(build, held_out):
    figure = build(pb.plot_predictions(held_out, residuals=True))
    assert_allclose(figure.xy(), [[0, 1], [2, 0], [1, -1], [3, 1]])
    assert_allclose(figure.layer("hline")["yintercept"], [0])
    assert figure.titles == ("true mass (mg)", "predicted ÷ true")


def test_a_response_with_zeros_keeps_plain_scales_and_its_own_name(build):
    table = pd.DataFrame({"green_g": [0.0, 20], "observed": [0.0, 20], "pred_median": [2.0, 30]})
    figure = build(pb.plot_predictions(table))
    assert_allclose(figure.xy(), [[0, 2], [20, 30]])
    assert figure.titles == ("true green (g)", "predicted green (g)")


@pytest.mark.parametrize(("name", "value"), [("by", "site"), ("residuals", "yes")])
def test_a_bad_argument_is_an_error(held_out, name, value):
    with pytest.raises(pb.InputError, match=value):
        pb.plot_predictions(held_out, **{name: value})


def medians(figure, colour):
    boxes = figure.layer("boxplot")
    return boxes[boxes["fill"] == colour].sort_values("x")["middle"]


def test_groups_have_a_true_and_a_predicted_box(build, held_out):
    figure = build(pb.plot_groups(held_out))
    assert figure.ticks("y") == ["ant", "bee"]
    assert_allclose(medians(figure, BLUE), [1, 2])
    assert_allclose(medians(figure, ORANGE), [1.5, 2])
    assert figure.titles == ("", "mass (mg)")


def test_a_misidentified_animal_counts_where_it_was_put(build, held_out):
    figure = build(pb.plot_groups(held_out, predicted_by="pred_taxon"))
    assert_allclose(medians(figure, BLUE), [1, 2])
    assert_allclose(medians(figure, ORANGE), [1, 2])


def test_groups_need_their_column(held_out):
    with pytest.raises(pb.InputError, match="no column 'taxon'"):
        pb.plot_groups(held_out.drop(columns="taxon"))


def test_right_answers_lie_on_the_diagonal_from_the_top_left(build):
    confusion = pd.DataFrame(
        {"taxon": list("aabb"), "pred_taxon": list("abab"), "n": [3, 1, 0, 2], "share": [0.75, 0.25, 0, 1]}
    )
    figure = build(pb.plot_confusion(confusion))
    assert (figure.ticks("x"), figure.ticks("y")) == (["a", "b"], ["b", "a"])
    assert_allclose(figure.xy("tile"), [[1, 2], [2, 2], [1, 1], [2, 1]])
    assert list(figure.layer("tile")["fill"].str.upper())[2:] == ["#FFFFFF", BLUE]
    counts = figure.layer("text")[["x", "y", "label", "color"]]
    assert counts.to_numpy().tolist() == [[1, 2, 3, "white"], [2, 2, 1, "black"], [2, 1, 2, "white"]]
    assert figure.titles == ("identified as", "true taxon")
