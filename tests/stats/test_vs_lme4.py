"""Mixed models against lme4 and lmerTest.

lme4's own search sometimes stops short, so it is also asked for its figures at our optimum. Every case must match
there, and none may have a lower likelihood than lme4 finds.
"""

import numpy as np
import pytest
from conftest import find_r
from lme4_cases import FORMULAS, Case, hard_case, lme4_figures, stored_cases

import pybiomass as pb

HARD_CASES = 120
QUICK_CASES = 2 * len(FORMULAS)
SEARCH = 1e-3  # our log-likelihood is never lower than lme4's by this much
# Between figures at the same parameters; and at the two programs' own optima.
SAME_PARAMETERS = 1e-5
OWN_OPTIMA = 2e-3
DF = 1e-2  # relative. lmerTest's derivatives are numerical.
LAKE = "log(M_ind) ~ log(length_ind) + (log(length_ind) | Taxon)"


def assert_agrees(model, case, lme4, tolerance, with_df=True):
    glance = model.glance().iloc[0]
    tidy = model.tidy()
    rows = model.augment()
    tests = model.tidy("terms")
    assert glance.log_lik > lme4["best_log_lik"] - SEARCH
    assert glance.log_lik == pytest.approx(lme4["log_lik"], abs=SAME_PARAMETERS)
    assert glance.aic == pytest.approx(lme4["aic"], abs=2 * SAME_PARAMETERS)
    assert glance.sigma == pytest.approx(lme4["sigma"], rel=tolerance)
    assert list(tidy.term) == lme4["term"]
    assert (abs(tidy.estimate - lme4["estimate"]) < tolerance * tidy.std_error).all()
    np.testing.assert_allclose(tidy.std_error, lme4["std_error"], rtol=tolerance)
    np.testing.assert_allclose(sorted(model.tidy("ran_pars").dropna().estimate), lme4["sd"], atol=tolerance)
    np.testing.assert_allclose(rows.fitted, lme4["fitted"], atol=tolerance)
    np.testing.assert_allclose(tests.statistic, lme4["f"], rtol=5 * tolerance, atol=tolerance)
    base = 10 if case.formula.startswith("log10") else np.e
    np.testing.assert_allclose(
        np.emath.logn(base, model.predict(case.data).pred_median), lme4["fitted"], atol=tolerance
    )
    np.testing.assert_allclose(rows.hat, lme4["hat"], atol=tolerance)
    if with_df:
        np.testing.assert_allclose(tidy.df, lme4["df"], rtol=DF)
        np.testing.assert_allclose(tests.den_df, lme4["den_df"], rtol=DF)


@pytest.mark.parametrize("name", stored_cases())
def test_lme4s_stored_answers(name):
    case, lme4 = stored_cases()[name]
    assert_agrees(case.fit(), case, lme4, OWN_OPTIMA)


@pytest.mark.parametrize(
    "seeds", [range(QUICK_CASES), pytest.param(range(QUICK_CASES, HARD_CASES), marks=pytest.mark.slow)]
)
def test_hard_cases(tmp_path, seeds):
    """lmerTest's numerical Hessian fails on uncentred slopes, so degrees of freedom are compared on centred copies."""
    find_r()
    cases = {f"case{seed}": hard_case(seed) for seed in seeds}
    cases |= {f"{name}centred": case.centred() for name, case in cases.items()}
    models = {name: case.fit() for name, case in cases.items()}
    figures = lme4_figures(cases, tmp_path, at=models)
    failures = []
    for name, case in cases.items():
        try:
            assert_agrees(models[name], case, figures[name], SAME_PARAMETERS, with_df=name.endswith("centred"))
        except AssertionError as error:
            failures.append(f"{name}, {case.formula}: {error}")
    assert failures == []
    assert sum(each["singular"] for each in figures.values()) > len(seeds) / 4


@pytest.mark.parametrize("seed", range(0, HARD_CASES, len(FORMULAS)))
def test_a_slopes_degrees_of_freedom_do_not_depend_on_centring(seed):
    case = hard_case(seed)
    assert case.fit().tidy().df[1] == pytest.approx(case.centred().fit().tidy().df[1], rel=1e-3)


def test_lake_invertebrates(lake, tmp_path):
    find_r()
    formulas = [LAKE, f"{LAKE} + (1 | Lake)", "log(M_ind) ~ log(length_ind) + (1 | Order/Taxon) + (1 | Lake)"]
    cases = {}
    for number, formula in enumerate(formulas):
        cases[f"reml{number}"] = Case(lake, formula, reml=True)
        cases[f"ml{number}"] = Case(lake, formula, reml=False)
    for name, lme4 in lme4_figures(cases, tmp_path).items():
        assert_agrees(cases[name].fit(), cases[name], lme4, OWN_OPTIMA)


def test_lake_reference_values(lake):
    model = pb.fit(lake, LAKE)
    assert model.glance().log_lik[0] == pytest.approx(-386.70267, abs=1e-5)
    assert model.glance().sigma[0] == pytest.approx(0.449836, abs=1e-5)
    expected = [[-5.773534, 0.259139, 24.19], [2.515013, 0.104593, 11.69]]
    np.testing.assert_allclose(model.tidy()[["estimate", "std_error", "df"]], expected, rtol=5e-4)


def test_lake_coverage_is_nominal(lake):
    assert 0.93 <= pb.metrics(pb.cross_validate(lake, LAKE), draws=0).coverage[0] <= 0.97
