"""R's functions inside formulas, on values worked by hand. The R tests compare whole fits with lm and lmerTest."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pybiomass as pb
from pybiomass.stats.expressions import Expression
from pybiomass.stats.formula import tokens_of

TABLE = pd.DataFrame({"x": [1.0, 2, 3, 4, np.nan], "g": ["b", "a", "b", "c", "a"]})
LEARNING_TERMS = ["poly(x, 3)", "scale(x)", "splines::ns(x, 3)", "splines::bs(x, 4)", "I(x - mean(x))", "cut(x, 3)"]


def learnt(text):
    return Expression.parse(tokens_of(text)).learn(TABLE)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I(x - mean(x))", [-1.5, -0.5, 0.5, 1.5]),
        ("I(-x^2)", [-1, -4, -9, -16]),
        ("I(2^-x * 16)", [8, 4, 2, 1]),
        ("I(x %% 2 + x %/% 2)", [1, 1, 2, 2]),
        ("log(x, 2)", [0, 1, np.log2(3), 2]),
        ("scale(x, center = FALSE)", np.array([1, 2, 3, 4]) / np.sqrt(10)),
        ('ifelse(g == "b", x, 0)', [1, 0, 3, 0]),
        ("poly(x, 2)", np.column_stack([np.array([-3, -1, 1, 3]) / np.sqrt(20), [0.5, -0.5, -0.5, 0.5]])),
    ],
)
def test_numbers(text, expected):
    np.testing.assert_allclose(learnt(text).values(TABLE)[:4], expected, atol=1e-12)


@pytest.mark.parametrize(
    ("text", "levels", "codes"),
    [
        ("I(x > 2)", ["FALSE", "TRUE"], [0, 0, 1, 1, -1]),
        ('I(x > 2 & g == "b")', ["FALSE", "TRUE"], [0, 0, 1, 0, 0]),
        ('relevel(g, "c")', ["c", "a", "b"], [2, 1, 2, 0, 1]),
        ("cut(x, 2)", ["(0.997,2.5]", "(2.5,4]"], [0, 0, 1, 1, -1]),
        ("cut(x, c(1, 2, Inf))", ["(1,2]", "(2,Inf]"], [-1, 0, 1, 1, -1]),
        ("cut(x, c(1, 2, 4), right = FALSE, include.lowest = TRUE)", ["[1,2)", "[2,4]"], [0, 1, 1, 1, -1]),
        ('interaction(x > 2, g == "b")', ["FALSE.FALSE", "TRUE.FALSE", "FALSE.TRUE", "TRUE.TRUE"], [2, 0, 3, 1, -1]),
    ],
)
def test_factors(text, levels, codes):
    factor = learnt(text).factor(TABLE)
    assert factor.levels == levels
    assert factor.codes.tolist() == codes


@given(st.sampled_from(LEARNING_TERMS), st.sets(st.integers(0, 29), min_size=1, max_size=4).map(list))
def test_a_row_is_predicted_alike_whatever_rows_come_with_it(term, rows):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.uniform(1, 9, 30), "y": rng.normal(size=30)})
    model = pb.fit(table, f"y ~ {term}")
    np.testing.assert_allclose(model.predict(table.loc[rows]).pred_median, model.predict(table).pred_median[rows])


def test_an_infinite_break_is_stored_as_r_spells_it():
    assert learnt("cut(x, c(-Inf, 2, Inf))").code == "cut(x, c(-Inf, 2.0, Inf))"


def test_an_aliased_column_is_dropped_and_named(specimens):
    table = specimens.assign(twice=2 * specimens.area_px)
    with pytest.warns(pb.DataWarning, match="'twice'"):
        model = pb.fit(table, "mass_mg ~ area_px + twice")
    pd.testing.assert_frame_equal(model.tidy(), pb.fit(table, "mass_mg ~ area_px").tidy())


def test_a_basis_in_a_model_file_runs_no_code(specimens, tmp_path):
    pb.fit(specimens, "log(mass_mg) ~ scale(area_px)").save(tmp_path / "m.pbm")
    with zipfile.ZipFile(tmp_path / "m.pbm") as source, zipfile.ZipFile(tmp_path / "bad.pbm", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"scale(area_px, center", b"system(area_px, center"))
    with pytest.raises(pb.InputError, match=r"system\(\)"):
        pb.load(tmp_path / "bad.pbm")
