"""Tests of terms, against statsmodels and by their invariances. The R package's tests set them beside lmerTest's."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

import pybiomass as pb


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "a": rng.choice(["p", "q", "r"], 120, p=[0.2, 0.3, 0.5]),
            "b": rng.choice(["u", "v"], 120, p=[0.3, 0.7]),
            "g": rng.integers(10, size=120),
            "x": rng.normal(3, 1, 120),
            "w": rng.uniform(0.5, 3, 120),
        }
    )
    return table.assign(y=table.x * (table.a == "q") + rng.normal(size=10)[table.g] + rng.normal(size=120))


@pytest.mark.parametrize("kind", [1, 2, 3])
def test_a_weighted_line_agrees_with_statsmodels(table, kind):
    ours = pb.fit(table, "y ~ a * b * x", weights="w").anova(kind).set_index("term")
    theirs = smf.wls("y ~ C(a, Sum) * C(b, Sum) * x", table, weights=table.w).fit()
    if kind == 1:  # anova_lm's sequential table ignores weights, and puts numbers last
        smaller = [smf.wls(f"y ~ {terms}", table, weights=table.w).fit().ssr for terms in ("1", "a", "a + b")]
        assert list(ours.sum_sq[:2]) == pytest.approx(-np.diff(smaller))
    else:
        expected = anova_lm(theirs, typ=kind).rename(index=lambda term: term.replace("C(", "").replace(", Sum)", ""))
        assert list(ours.statistic[:-1]) == pytest.approx(list(expected.F[ours.index[:-1]]))
    assert ours.sum_sq["Residuals"] == pytest.approx(theirs.ssr)


def test_type_3_is_the_default_for_a_mixed_model_and_ignores_the_reference_level(table):
    formula = "y ~ a * b + a * x + (1 | g)"
    model = pb.fit(table, formula)
    renamed = pb.fit(table.replace({"p": "z", "u": "zz"}), formula)
    assert list(renamed.anova().statistic) == pytest.approx(list(model.anova("III").statistic), rel=1e-6)
    pd.testing.assert_frame_equal(model.tidy("terms"), model.anova())


@pytest.mark.parametrize("kind", [1, 2, 3])
@pytest.mark.parametrize("formula", ["y ~ a * b * x", "y ~ a * b * x + (1 | g)"])
def test_the_unit_of_a_predictor_is_of_no_account(table, formula, kind):
    expected = pb.fit(table, formula).anova(kind).statistic
    found = pb.fit(table.assign(x=table.x * 1e9), formula).anova(kind).statistic
    assert list(found) == pytest.approx(list(expected), rel=1e-5, nan_ok=True)


@pytest.mark.parametrize("kind", [0, 4, 2.5, True, "iii"])
def test_an_unknown_type_is_refused(table, kind):
    with pytest.raises(pb.InputError, match="`type` must be 1, 2 or 3"):
        pb.fit(table, "y ~ a").anova(kind)
