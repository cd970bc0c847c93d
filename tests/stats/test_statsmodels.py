"""statsmodels does its share of every fit, and its results agree with `tidy` or say why they cannot."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from lme4_cases import hard_case
from statsmodels.regression.linear_model import RegressionModel
from statsmodels.regression.mixed_linear_model import MixedLM
from statsmodels.robust.robust_linear_model import RLM

import pybiomass as pb
from pybiomass.stats.mixed.problem import Problem

LINE = "log(mass_mg) ~ log(area_px) + sample"
MIXED = f"{LINE} + (log(area_px) | taxon)"
FITS = {
    "line": {"formula": LINE},
    "weighted line": {"formula": LINE, "weights": "w"},
    "robust line": {"formula": LINE, "robust": True},
    "robust weighted line": {"formula": LINE, "robust": True, "weights": "w"},
    "mixed": {"formula": MIXED},
    "mixed by ML": {"formula": MIXED, "reml": False},
    "weighted mixed": {"formula": MIXED, "weights": "w"},
    "uncorrelated": {"formula": f"{LINE} + (log(area_px) || taxon)", "reml": False},
    "crossed": {"formula": "log(mass_mg) ~ log(area_px) + (log(area_px) | taxon) + (1 | sample)"},
    "tiny slope variance": {"formula": "log(mass_mg) ~ log(area_px) + (I(area_px * 1000) | taxon)"},
    "default": {},
}


@pytest.fixture(params=FITS)
def model(request, specimens):
    specimens["w"] = 1 + np.arange(len(specimens)) % 3
    return pb.fit(specimens, **FITS[request.param])


class Refused(Exception):
    pass


def refuse(*arguments, **options):
    raise Refused


@pytest.mark.parametrize(
    ("owner", "method", "options"),
    [
        (MixedLM, "fit", {"speed": False}),
        (MixedLM, "loglike", {"speed": False}),
        (MixedLM, "fit", {"formula": MIXED}),
        (MixedLM, "fit", {"formula": MIXED, "robust": True}),
        (RegressionModel, "fit", {"method": "ols", "speed": False}),
        (RegressionModel, "fit", {"formula": LINE}),
        (RLM, "fit", {"formula": LINE, "robust": True}),
    ],
)
def test_there_is_no_fit_without_statsmodels(specimens, monkeypatch, owner, method, options):
    monkeypatch.setattr(owner, method, refuse)
    with pytest.raises(Refused):
        pb.fit(specimens, **options)


def test_a_likelihood_that_statsmodels_does_not_confirm_is_no_fit(specimens, monkeypatch):
    true_log_lik = Problem.log_lik
    monkeypatch.setattr(Problem, "log_lik", lambda problem, deviance: true_log_lik(problem, deviance) + 0.01)
    with pytest.raises(pb.FitError, match="statsmodels does not confirm"):
        pb.fit(specimens, MIXED)


def test_its_table_is_tidys(model):
    results = model.statsmodels
    tidy = model.tidy().set_index("term")
    np.testing.assert_allclose(results.params[tidy.index], tidy.estimate, rtol=1e-5)
    np.testing.assert_allclose(results.bse[tidy.index], tidy.std_error, rtol=1e-5)
    np.testing.assert_allclose(results.pvalues[tidy.index], tidy.p_value, rtol=1e-3)
    np.testing.assert_allclose(results.conf_int().loc[tidy.index], tidy[["conf_low", "conf_high"]], rtol=1e-4)
    np.testing.assert_allclose(results.fittedvalues, model.augment().fitted, atol=1e-4)
    np.testing.assert_allclose(results.resid, model.augment().resid, atol=1e-4)
    assert f"{tidy.conf_low['log(area_px)']:.3f}" in str(results.summary())
    if not model.glance().robust[0]:
        assert results.llf == pytest.approx(model.glance().log_lik[0], abs=1e-3)


def test_it_predicts_the_fixed_part_from_a_table(model, specimens):
    some = specimens.iloc[[7, 3, 140]]
    predicted = model.statsmodels.predict(some)
    assert list(predicted.index) == [7, 3, 140]
    np.testing.assert_allclose(predicted, model.fixed_part().fitted[[7, 3, 140]], atol=1e-4)
    np.testing.assert_allclose(model.statsmodels.predict(), model.fixed_part().fitted, atol=1e-4)


def test_a_table_as_wide_as_the_model_matrix_is_still_a_table(specimens):
    model = pb.fit(specimens, "log(mass_mg) ~ log(area_px) + (1 | taxon)")
    intercept, slope = model.tidy().estimate
    predicted = model.statsmodels.predict(pd.DataFrame({"area_px": [8000.0], "speed_px_s": [400.0]}))
    assert predicted[0] == pytest.approx(intercept + slope * np.log(8000))
    with pytest.raises(pb.InputError, match="no column 'area_px'"):
        model.statsmodels.predict(pd.DataFrame({"a": [1.0], "b": [2.0]}))


def test_it_takes_contrasts_by_name(model):
    slope = model.tidy().set_index("term").loc["log(area_px)"]
    test = model.statsmodels.t_test("log(area_px) = 1.5")
    assert np.ravel(test.tvalue)[0] == pytest.approx((slope.estimate - 1.5) / slope.std_error, rel=1e-4)
    assert np.ravel(model.statsmodels.t_test("log(area_px)").pvalue)[0] == pytest.approx(slope.p_value, rel=1e-3)


@pytest.mark.parametrize("formula", [LINE, MIXED])
def test_a_joint_test_by_name_is_the_terms(specimens, formula):
    model = pb.fit(specimens, formula)
    term = model.tidy("terms").set_index("term").loc["sample"]
    test = model.statsmodels.f_test("sampleB = 0, sampleC = 0")
    assert (test.fvalue, test.pvalue) == pytest.approx((term.statistic, term.p_value))


def test_separate_lines_each_have_their_results(specimens):
    model = pb.fit(specimens, "log(mass_mg) ~ log(area_px)", by="taxon")
    own = specimens[specimens.taxon == "taxon 2"]
    np.testing.assert_allclose(np.exp(model.statsmodels["taxon 2"].predict(own)), model.predict(own).pred_median)


@pytest.mark.parametrize("seed", range(33))
def test_hard_cases_have_results(seed):
    model = hard_case(seed).fit()
    results = model.statsmodels
    assert results.converged
    assert results.llf == pytest.approx(model.glance().log_lik[0], abs=1e-3)
    assert results.aic == pytest.approx(model.glance().aic[0], abs=2e-3)
    np.testing.assert_allclose(results.fe_params, model.tidy().estimate, atol=1e-4)
    assert np.isfinite(results.bse).all()


def test_the_variances_errors_are_statsmodels_own(specimens):
    results = pb.fit(specimens, "log(mass_mg) ~ log(area_px) + (1 | taxon)").statsmodels
    stock = MixedLM(np.log(specimens.mass_mg), sm.add_constant(np.log(specimens.area_px)), specimens.taxon).fit()
    np.testing.assert_allclose(results.cov_re, stock.cov_re, rtol=1e-3)
    np.testing.assert_allclose(results.bse_re, stock.bse_re, rtol=0.02)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"formula": MIXED, "robust": True}, "no robust mixed model"),
        ({"formula": MIXED, "censored": "light"}, "batched or censored"),
        ({"formula": LINE, "censored": "light"}, "batched or censored"),
        ({"formula": "log(mass_mg) ~ day + I(day^2) + (day | taxon)"}, "Centre and scale"),
    ],
)
def test_where_it_has_no_results_it_says_why(specimens, options, cause):
    specimens["light"] = specimens.mass_mg < specimens.mass_mg.quantile(0.1)
    specimens["day"] = 1e6 + 100 * np.log(specimens.area_px)
    model = pb.fit(specimens, **options)
    assert np.isfinite(model.tidy().std_error).all()
    with pytest.raises(pb.InputError, match=cause):
        _ = model.statsmodels
