"""Models of the user's own formula."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from conftest import log_width, simulated_specimens

import pybiomass as pb

MIXED = "log(mass_mg) ~ log(area_px) + (log(area_px) | taxon)"


def test_pred_mean_of_a_line_is_the_usual_correction(specimens):
    model = pb.fit(specimens, "log10(mass_mg) ~ log(area_px)")
    predicted = model.predict(specimens)
    variance = (np.log(10) * model.glance().sigma[0]) ** 2
    np.testing.assert_allclose(predicted.pred_mean, predicted.pred_median * np.exp(variance / 2))


def test_pred_mean_of_a_mixed_model_by_hand():
    """With equal groups and no slope, the effect's and the intercept's variances have closed forms."""
    table = simulated_specimens(taxa=40, each=4).assign(mass_mg=lambda rows: rows.mass_mg / rows.area_px)
    model = pb.fit(table, "log(mass_mg) ~ 1 + (1 | taxon)")
    between, within = model.tidy("ran_pars").variance
    kept = between / (between + within / 4)
    of_intercept = (between + within / 4) / 40
    of_effect = between * (1 - kept) + kept**2 * of_intercept

    predicted = model.predict(table)
    scatter = table.taxon.map(model.tidy("scatter").set_index("level").sigma ** 2)
    added = 2 * np.log(predicted.pred_mean / predicted.pred_median) - scatter
    assert added.mean() == pytest.approx(of_effect - of_intercept, rel=0.1)


def test_a_singular_fit_is_reported_and_usable(specimens):
    same = pd.concat(specimens[:30].assign(taxon=name) for name in "abcd")
    model = pb.fit(same, MIXED)
    assert model.glance().singular[0]
    assert model.glance().converged[0]
    np.testing.assert_allclose(model.tidy().estimate, pb.fit(same, "log(mass_mg) ~ log(area_px)").tidy().estimate)
    assert np.isfinite(log_width(model.predict(same.assign(taxon="new")))).all()


@pytest.mark.parametrize("formula", [None, "log(mass_mg) ~ log(speed_px_s) + I(log(speed_px_s/400)^2) + (1 | taxon)"])
def test_a_squared_term_raises_no_flag_inside_the_fitted_range(specimens, formula):
    specimens["mass_mg"] *= np.exp(np.log(specimens.speed_px_s / 400) ** 2)
    model = pb.fit(specimens[(specimens.speed_px_s - 400).abs() > 30], formula)
    assert "^2" in model.glance().formula[0]
    speeds = [*np.linspace(370, 430, 61), 1.1 * specimens.speed_px_s.max()]
    predicted = model.predict(pd.DataFrame({"taxon": "taxon 0", "area_px": 8000.0, "speed_px_s": speeds}))
    assert list(predicted.flag_extrapolated) == [False] * 61 + [True]


@pytest.mark.parametrize(
    ("change", "formula", "cause"),
    [
        (lambda t: t[:2], "log(mass_mg) ~ log(area_px)", "Too few rows"),
        (lambda t: t.assign(area_px=5.0), None, r"'log\(area_px\)' is constant"),
        (lambda t: t, "log(mass_mg) ~ log(area)", "no column 'area'. Did you mean 'area_px'"),
        (lambda t: t, "log(mass_mg) ~ (1 | site)", "no column 'site'"),
        (lambda t: t.assign(mass_mg=t.mass_mg.mask(t.index == 3, 0)), None, "'mass_mg' is zero or negative.*'003'"),
        (lambda t: t.assign(area_px=t.area_px.mask(t.index == 4, -1)), MIXED, "'area_px' is zero or negative.*'004'"),
        (lambda t: t.assign(mass_mg=np.nan), None, "no row has a value of 'mass_mg'"),
        (lambda t: t.assign(mass_mg="1,5"), None, "'mass_mg' must hold numbers"),
        (lambda t: t.assign(taxon="one"), MIXED, "at least 2 levels"),
        (
            lambda t: t.assign(mass_mg=t.taxon.str[6:].astype(float) + 1),
            "log(mass_mg) ~ (1 | taxon)",
            "did not converge",
        ),
    ],
)
def test_bad_tables_get_a_message_that_names_the_cause(specimens, change, formula, cause):
    with pytest.raises(pb.BiomassError, match=cause):
        pb.fit(change(specimens), formula)


def test_missing_rows_are_counted_and_the_input_is_not_changed(specimens):
    specimens.loc[[2, 5], "area_px"] = np.nan
    specimens.loc[7, "taxon"] = None
    specimens.loc[9, "mass_mg"] = np.nan
    before = specimens.copy()
    with pytest.warns(pb.DataWarning, match="3 rows"):
        model = pb.fit(specimens, MIXED)
    assert model.glance()[["n_obs", "n_missing"]].values.tolist() == [[146, 4]]
    assert list(np.flatnonzero(model.augment().flag_not_fitted)) == [2, 5, 7, 9]
    pd.testing.assert_frame_equal(specimens, before)


def test_a_robust_line_is_hubers(specimens):
    specimens.loc[specimens.area_px.idxmax(), "mass_mg"] *= 1000
    robust = pb.fit(specimens, "log(mass_mg) ~ log(area_px)", robust=True, insist=True)
    theirs = sm.RLM(np.log(specimens.mass_mg), sm.add_constant(np.log(specimens.area_px))).fit()
    np.testing.assert_allclose(robust.tidy().estimate, theirs.params, rtol=1e-4)
    np.testing.assert_allclose(robust.tidy().std_error, theirs.bse, rtol=0.02)


def test_bootstrap_agrees_with_the_standard_errors(specimens):
    model = pb.fit(specimens, MIXED)
    replicates = model.bootstrap(400)
    assert replicates.estimate[replicates.group.isna()].notna().all()
    spread = replicates.groupby("term").estimate.std()
    np.testing.assert_allclose(spread[model.tidy().term], model.tidy().std_error, rtol=0.15)
