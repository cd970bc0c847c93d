"""Every kind of model against every method. Each answers sensibly, or refuses with one of our own errors."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import one_in

import pybiomass as pb

STORED = Path(__file__).parents[1] / "models"
LINE = "log(mass_mg) ~ log(area_px)"
MIXED = f"{LINE} + (1 | taxon)"
FITS = {
    "default": {},
    "one line": {"method": "ols"},
    "line for each": {"method": "ols", "by": "taxon"},
    "formula": {"formula": LINE},
    "formula for each": {"formula": LINE, "by": "taxon"},
    "mixed": {"formula": MIXED},
    "crossed": {"formula": f"{MIXED} + (1 | site)"},
    "no taxon": {"formula": f"{MIXED} + (1 | site)", "taxon": False},
    "weighted": {"formula": MIXED, "weights": "dead_g"},
    "untransformed": {"formula": "mass_mg ~ area_px + taxon"},
    "robust line": {"formula": LINE, "robust": True},
    "robust mixed": {"formula": MIXED, "robust": True},
    "censored": {"formula": MIXED, "censored": "light"},
    "censored line": {"formula": LINE, "censored": "light"},
}
FROM_FILES = ["equations", "onnx", "recalibrated", "deep", "cnn"]

OF_A_REGRESSION = {"fixed_part", "simulate", "bootstrap", "compare_models"}
OF_A_FIT = {"augment", "diagnose", "plot", "vcov", "statsmodels", "other effects"}
REFUSED = {
    "untransformed": {"recalibrate"},
    "robust line": {"bootstrap"},
    "robust mixed": {"bootstrap", "statsmodels"},
    "censored": {"bootstrap", "statsmodels"},
    "censored line": {"bootstrap", "statsmodels"},
    "equations": OF_A_REGRESSION | OF_A_FIT,
    "onnx": OF_A_REGRESSION | OF_A_FIT,
    "recalibrated": OF_A_REGRESSION | {"statsmodels", "other effects"},
    "deep": OF_A_REGRESSION,
    "cnn": OF_A_REGRESSION,
}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Simulated animals, each with one image."""
    blobs = runpy.run_path(str(STORED / "make.py"))["blobs"](tmp_path_factory.mktemp("blobs"))
    return blobs.assign(light=blobs.mass_mg < blobs.mass_mg.quantile(0.1))


@pytest.fixture(scope="module", params=[*FITS, *FROM_FILES])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def model(kind, table):
    return model_of(kind, table)


def model_of(kind, table):
    if kind in FITS:
        return pb.fit(table, **FITS[kind])
    return pb.load(STORED / "format-1" / f"{kind}.pbm", "cpu")


def check_predict(model, table, folder):
    predicted = model.predict(table[::-1])
    assert list(predicted.specimen) == list(table.specimen[::-1])
    assert (predicted.pred_lower < predicted.pred_median).all()
    assert (predicted.pred_median <= predicted.pred_mean).all()
    assert (predicted.pred_median < predicted.pred_upper).all()
    assert (predicted.filter(like="flag_").dtypes == "bool").all()
    assert model.predict(table[:0]).empty


def check_totals(model, table, folder):
    totals = pb.totals(model, table, "site", use_weights=False, draws=200)
    np.testing.assert_allclose(totals.biomass_mg, model.predict(table).pred_mean.groupby(table.site).sum())
    assert (totals.biomass_lower_mg < totals.biomass_upper_mg).all()
    assert len(pb.total_draws(model, table, "site", use_weights=False, draws=3)) == 12
    matrix = pb.biomass_matrix(model, table, "site", "taxon", use_weights=False).set_index("site")
    np.testing.assert_allclose(matrix.sum(axis=1), totals.biomass_mg)


def check_glance(model, table, folder):
    (row,) = model.glance().to_dict("records")
    assert {"method", "formula", "taxon", "n_obs", "sigma", "aic", "n_parameters", "singular", "reason"} <= set(row)
    assert (row["sigma"] > 0) == (row["n_obs"] > 0)
    assert row["reason"] in repr(model)


def check_tidy(model, table, folder):
    assert len(model.tidy()) > 0


def check_other_effects(model, table, folder):
    for effects in ("ran_coefs", "ran_vals", "ran_pars", "scatter", "terms"):
        assert model.tidy(effects).select_dtypes(float).drop(columns="variance", errors="ignore").notna().all(axis=None)


def check_vcov(model, table, folder):
    covariance = model.vcov()
    variances = [row[row["term"]] for _, row in covariance.iterrows()]
    np.testing.assert_allclose(np.sqrt(variances), model.tidy().std_error)


def check_augment(model, table, folder):
    rows = model.augment().dropna(subset="resid")
    observed = rows.mass_mg if model.glance().formula[0].startswith("mass_mg") else np.log(rows.mass_mg)
    np.testing.assert_allclose(rows.fitted + rows.resid, observed)
    assert len(rows) > 0
    assert not rows.flag_not_fitted.any()


def check_diagnose(model, table, folder):
    checks = model.diagnose()
    assert checks.ok.dtype == "boolean"
    assert list(checks.ok.isna()) == list(checks.statistic.isna())
    assert checks.message.str.endswith(".").all()


def check_plot(model, table, folder):
    with_residuals = model.augment().resid.count()
    assert len(model.plot("all")["residuals"].data) == with_residuals


def check_fixed_part(model, table, folder):
    assert np.corrcoef(model.fixed_part().fitted, model.augment().fitted)[0, 1] > 0.5


def check_simulate(model, table, folder):
    departures = model.simulate(400, conditional=True).mean(axis=1) - model.augment().fitted
    assert departures.abs().max() < 0.5 * model.glance().sigma[0]


def check_bootstrap(model, table, folder):
    replicates = model.bootstrap(3)
    assert set(model.tidy().term) < set(replicates.term)
    assert set(replicates.replicate) == {1, 2, 3}


def check_statsmodels(model, table, folder):
    results = model.statsmodels
    first = next(iter(results.values())) if isinstance(results, dict) else results
    assert first.params.iloc[1] == pytest.approx(model.tidy().estimate[1], rel=1e-4)
    assert first.predict(table).notna().all()


def check_compare_models(model, table, folder):
    assert pb.compare_models(model, model, folds=2).cv_mdape.nunique() == 1


def check_recalibrate(model, table, folder):
    doubled = table[:6].assign(mass_mg=2 * model.predict(table[:6]).pred_median, light=False)
    np.testing.assert_allclose(
        pb.recalibrate(model, doubled).predict(table).pred_median, 2 * model.predict(table).pred_median
    )


def check_save(model, table, folder):
    model.save(folder / "model.pbm")
    opened = pb.load(folder / "model.pbm", "cpu")
    pd.testing.assert_frame_equal(opened.predict(table), model.predict(table))
    pd.testing.assert_frame_equal(opened.glance(), model.glance())
    pd.testing.assert_frame_equal(opened.tidy(), model.tidy())


CHECKS = {
    "predict": check_predict,
    "totals": check_totals,
    "glance": check_glance,
    "tidy": check_tidy,
    "other effects": check_other_effects,
    "vcov": check_vcov,
    "augment": check_augment,
    "diagnose": check_diagnose,
    "plot": check_plot,
    "fixed_part": check_fixed_part,
    "simulate": check_simulate,
    "bootstrap": check_bootstrap,
    "statsmodels": check_statsmodels,
    "compare_models": check_compare_models,
    "recalibrate": check_recalibrate,
    "save": check_save,
}


@pytest.mark.parametrize("method", CHECKS)
def test_it_answers_or_refuses(kind, model, method, table, tmp_path):
    if method in REFUSED.get(kind, ()):
        with pytest.raises(pb.InputError):
            CHECKS[method](model, table, tmp_path)
    else:
        CHECKS[method](model, table, tmp_path)


@pytest.mark.parametrize("name", one_in(3, [*FITS, *FROM_FILES]))
def test_it_has_a_report(name, table, tmp_path):
    model = model_of(name, table)
    page = pb.report(model, table, tmp_path / "report.html").read_text("utf-8")
    assert "Masses were estimated" in page
    was_tried = "Cross-validated accuracy" in page or "No cross-validation was possible" in page
    assert was_tried == (model.glance().n_obs[0] > 0)


@pytest.mark.parametrize("other", ["classifier", "pasture"])
def test_a_model_of_something_else_is_no_mass_model(other, table):
    model = pb.load(STORED / "format-1" / f"{other}.pbm", "cpu")
    assert len(model.glance()) == 1
    assert len(model.tidy()) > 1
    for function in (pb.totals, pb.total_draws, pb.biomass_matrix, pb.recalibrate):
        with pytest.raises(pb.InputError, match="must be a mass model"):
            function(model, table)
