"""Formulas: what they mean, and that they run no code."""

import numpy as np
import pytest
from conftest import simulated_specimens
from hypothesis import given
from hypothesis import strategies as st

import pybiomass as pb
from pybiomass.stats.formula import parse_formula

TABLE = simulated_specimens().rename(columns={"mass_mg": "y", "area_px": "x", "taxon": "g"})


@pytest.mark.parametrize("name", ["Spec.wgt", "class", "lambda", "`dry mass (µg)`", "log", "päivä", "x0", "`a~b|c`"])
def test_any_column_name_works(name):
    ours = pb.fit(TABLE.rename(columns={"y": name.strip("`")}), f"log({name}) ~ log(x) + (1 | g)")
    np.testing.assert_allclose(ours.tidy().estimate, pb.fit(TABLE, "log(y) ~ log(x) + (1 | g)").tidy().estimate)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ I(open('{0}', 'w'))",
        "y ~ x + __import__('os').mkdir('{0}')",
        "y ~ I(x.__class__)",
        "y ~ {{x}}",
        "y ~ I(9^9^9^9)",
        "y ~ (x | g",
        "~ x",
        "y ~ x ~ g",
        "y ~ 0",
        "y ~ y",
        "y ~ x * (1 | g)",
        "y ~ 2 * x",
        "log(y / x) ~ g",
        "y ~ " + "(" * 900 + "x" + ")" * 900,
        "y ~ (x + g)^99",
        "y ~ (1 | log(x))",
        "y ~ x +",
        "y ~ (| g)",
    ],
)
def test_anything_else_is_refused(tmp_path, formula):
    with pytest.raises(pb.InputError):
        pb.fit(TABLE, formula.format(tmp_path / "made"))
    assert not list(tmp_path.iterdir())


@given(st.lists(st.sampled_from([*"xg+-*/^:|()10, ", "log(", "I(", "||", "factor(", "`", "~"]), max_size=12))
def test_the_parser_answers_or_refuses(tokens):
    try:
        assert parse_formula("y ~ " + "".join(tokens)).fixed
    except pb.InputError as error:
        assert "formula" in str(error)


@pytest.mark.parametrize("response", ["log10(y)", "log2(y)", "log(1000 * y)", "log(y / 7)"])
def test_predictions_come_back_in_the_responses_own_unit(response):
    columns = ["pred_median", "pred_mean", "pred_lower", "pred_upper"]
    ours = pb.fit(TABLE, f"{response} ~ log(x) + (1 | g)").predict(TABLE)[columns]
    natural = pb.fit(TABLE, "log(y) ~ log(x) + (1 | g)").predict(TABLE)[columns]
    np.testing.assert_allclose(ours, natural, rtol=1e-5)
