"""Fitting, predicting, and model files."""

import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from conftest import simulated_specimens

import pybiomass as pb

sys.path.insert(0, str(Path(__file__).parents[2] / "benchmarks"))
import calibration

MIXED = "log(mass_mg) ~ log(area_px) + (log(area_px) | taxon)"


def width(predicted):
    return np.log(predicted.pred_upper / predicted.pred_lower).to_numpy()


@pytest.mark.parametrize(("taxa", "method", "lines"), [(1, "ols", 1), (2, "ols", 2), (3, "mixed", 1)])
def test_the_default_follows_the_number_of_taxa(taxa, method, lines):
    model = pb.fit(simulated_specimens(taxa=taxa))
    assert (model.glance().method[0], list(model.tidy().term).count("log(speed_px_s)")) == (method, lines)


def test_pred_mean_is_the_documented_formula(specimens):
    model = pb.fit(specimens, MIXED)
    sigma, predicted = specimens.taxon.map(model.tidy("scatter").set_index("level").sigma), model.predict(specimens)
    np.testing.assert_allclose(predicted.pred_mean, predicted.pred_median * np.exp(sigma**2 / 2))


def test_rows_stay_aligned_and_say_which_model_applied(specimens):
    new = pd.DataFrame(
        {"specimen": [5, 4, 3, 2, 1, 0], "taxon": "taxon 1", "area_px": [8e3, 8e3, 8e3, 8e3, 8e3, np.nan],
         "speed_px_s": [400, 400, np.nan, np.nan, -3, 400], "speed_se_px_s": [2, 200, *[np.nan] * 4],
         "speed_lower_px_s": [np.nan, np.nan, 1200, *[np.nan] * 3]}, index=[9, 9, 7, 3, 2, 8],
    )  # fmt: skip
    predicted = pb.fit(specimens).predict(new)
    assert (list(predicted.index), list(predicted.specimen)) == (list(new.index), list("543210"))
    assert list(predicted.model_used[:5]) == ["area+speed", "area+rough speed", "area+speed bound", "area", "area"]
    assert list(predicted.flag_no_estimate) == list(predicted.pred_mean.isna()) == [False] * 5 + [True]
    assert width(predicted)[1] > width(predicted)[0]
    assert predicted.pred_median.iloc[2] > 1.7 * predicted.pred_median.iloc[3]
    assert predicted.pred_median.iloc[3] == pytest.approx(
        pb.fit(specimens, speed=False).predict(new).pred_median.iloc[3]
    )
    assert pb.fit(specimens).predict(new[:0]).empty


def test_fast_sinkers_keep_their_mass():
    short = pd.concat(calibration.short_runs(seed, 0.25) for seed in range(3))
    assert (short.model_used == "area+speed bound").sum() > 5
    assert short.pred_mean.sum() == pytest.approx(short.truth.sum(), rel=0.1)
    assert short.truth.between(short.pred_lower, short.pred_upper).mean() >= 0.9


@pytest.mark.parametrize("options", [{}, {"method": "ols", "by": "taxon"}])
def test_an_unseen_taxon_is_flagged_and_wider(specimens, options):
    predicted = pb.fit(specimens, **options).predict(
        specimens[:3].assign(taxon=["taxon 0", "other", None], area_px=[8e3, 8e3, 1e7])
    )
    assert (list(predicted.flag_new_taxon), list(predicted.flag_extrapolated)) == (
        [False, True, True],
        [False, False, True],
    )
    assert width(predicted)[1] > 1.3 * width(predicted)[0]


def test_an_unseen_taxon_borrows_from_its_order():
    table = simulated_specimens(taxa=20, each=10)
    order = table.taxon.str[6:].astype(int) % 4
    model = pb.fit(table.assign(Order=order.map("o{}".format), mass_mg=table.mass_mg * 8.0**order))
    predicted = model.predict(table.iloc[[0, 0, 0]].assign(taxon="new", Order=["o0", "o3", None]))
    assert predicted.pred_median.iloc[1] / predicted.pred_median.iloc[0] > 100
    assert width(predicted)[2] > 2 * width(predicted)[0]
    assert model.predict(table).pred_median.equals(
        model.predict(table.assign(Order=order.map("o{}".format))).pred_median
    )


@pytest.mark.parametrize("formula", [None, "log(mass_mg) ~ log(speed_px_s) + I(log(speed_px_s/400)^2) + (1 | taxon)"])
def test_a_squared_term_raises_no_flag_inside_the_fitted_range(specimens, formula):
    specimens["mass_mg"] *= np.exp(np.log(specimens.speed_px_s / 400) ** 2)
    model = pb.fit(specimens[(specimens.speed_px_s - 400).abs() > 30], formula)
    assert "^2" in model.glance().formula[0]
    speeds = [*np.linspace(370, 430, 61), 1.1 * specimens.speed_px_s.max()]
    predicted = model.predict(pd.DataFrame({"taxon": "taxon 0", "area_px": 8000.0, "speed_px_s": speeds}))
    assert list(predicted.flag_extrapolated) == [False] * 61 + [True]


def test_a_singular_fit_is_reported_and_usable(specimens):
    same = pd.concat(specimens[:30].assign(taxon=name) for name in "abcd")
    model = pb.fit(same, MIXED)
    assert (model.glance().singular[0], model.glance().converged[0]) == (True, True)
    np.testing.assert_allclose(model.tidy().estimate, pb.fit(same, "log(mass_mg) ~ log(area_px)").tidy().estimate)
    assert np.isfinite(width(model.predict(same.assign(taxon="new")))).all()


@pytest.mark.parametrize(
    ("change", "formula", "cause"),
    [
        (lambda t: t[:2], "log(mass_mg) ~ log(area_px)", "Too few rows"),
        (lambda t: t.assign(area_px=5.0), None, r"'log\(area_px\)' is constant"),
        (lambda t: t.assign(twice=2 * t.area_px), "mass_mg ~ area_px + twice", "'twice' is a combination"),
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
    specimens.loc[[2, 5], "area_px"], specimens.loc[7, "taxon"], specimens.loc[9, "mass_mg"] = np.nan, None, np.nan
    before = specimens.copy()
    with pytest.warns(pb.DataWarning, match="3 rows"):
        model = pb.fit(specimens, MIXED)
    assert model.glance()[["n_obs", "n_missing"]].values.tolist() == [[146, 4]]
    assert list(np.flatnonzero(model.augment().flag_not_fitted)) == [2, 5, 7, 9]
    pd.testing.assert_frame_equal(specimens, before)


def test_robust_fit_is_hubers_and_diagnose_finds_the_slip(specimens):
    specimens.loc[specimens.area_px.idxmax(), "mass_mg"] *= 1000
    robust = pb.fit(specimens, "log(mass_mg) ~ log(area_px)", robust=True)
    theirs = sm.RLM(np.log(specimens.mass_mg), sm.add_constant(np.log(specimens.area_px))).fit()
    np.testing.assert_allclose(robust.tidy().estimate, theirs.params, rtol=1e-4)
    np.testing.assert_allclose(robust.tidy().std_error, theirs.bse, rtol=0.02)
    plain = pb.fit(specimens)
    assert plain.augment().flag_outlier[specimens.area_px.idxmax()]
    assert {"normality", "influence"} <= set(plain.diagnose().query("~ok").check)


@pytest.mark.parametrize("how", ["batched", "censored"])
def test_light_animals_are_fitted_as_they_were_weighed(how):
    table = simulated_specimens(each=150)
    whole, partial = pb.fit(table), pb.fit(calibration.lightest_fifth(table, how, np.random.default_rng(0)))
    assert partial.glance()[f"n_{how}"][0] == 150
    assert partial.glance().sigma[0] == pytest.approx(whole.glance().sigma[0], rel=0.05)
    np.testing.assert_allclose(partial.tidy().estimate[1:], whole.tidy().estimate[1:], atol=0.05)


def test_batches_of_any_table_agree_with_the_single_weights(specimens):
    table = simulated_specimens(taxa=1, each=600).assign(cup=np.arange(600) // 3)
    pooled = table.assign(mass_mg=table.groupby("cup").mass_mg.transform("sum"))
    fits = [
        pb.fit(data, "log(mass_mg) ~ log(area_px)", batch=batch) for data, batch in ((table, None), (pooled, "cup"))
    ]
    assert abs(fits[1].tidy().estimate[1] - fits[0].tidy().estimate[1]) < 2 * fits[1].tidy().std_error[1]
    assert fits[1].tidy().std_error[1] > 1.3 * fits[0].tidy().std_error[1]


def test_intervals_and_totals_are_calibrated():
    """A short run of benchmarks/calibration.py, with limits to suit its noise."""
    table = calibration.study(5, 60)
    assert table.animal.between(0.92, 0.98).all()
    assert 0.9 < table.total_covered.mean() < 0.99
    assert abs(table.bias["known"]) < 0.02


def test_bootstrap_agrees_with_the_standard_errors(specimens):
    model = pb.fit(specimens, MIXED)
    draws = model.bootstrap(400)
    assert draws.estimate[draws.group.isna()].notna().all()
    np.testing.assert_allclose(
        draws.groupby("term").estimate.std()[model.tidy().term], model.tidy().std_error, rtol=0.15
    )


def test_other_conditions_are_flagged_and_another_scale_is_refused(specimens):
    model = pb.fit(specimens.assign(px_per_mm=49.6), mass_type="dry", ethanol_pct=75)
    new = specimens[:3].assign(mass_type=["DM", "AFDM", None], ethanol_pct=[75, 75, 96])
    with pytest.warns(pb.DataWarning, match="mass_type|ethanol_pct"):
        assert list(model.predict(new).flag_mismatch) == [False, True, True]
    with pytest.raises(pb.InputError, match="px_per_mm"):
        model.predict(specimens.assign(px_per_mm=30.0))


def test_equations_by_hand(tmp_path):
    (tmp_path / "e.csv").write_text(
        "Taxon;a;b;Log base;Predictor;Min;Max;Residual SD;Unit\nA;0,01;2;none;length_mm;1;5;;mg\n"
        "A;0,02;2;none;length_mm;5;9;;mg\nB;1;3;10;length_mm;;;0,1;µg\nDiptera;-1;1;e;head_mm;;;0,5;mg\n"
    )
    pb.from_equations(tmp_path / "e.csv", ethanol_loss=0.2).save(tmp_path / "e.pbm")
    model = pb.load(tmp_path / "e.pbm")
    new = pd.DataFrame(
        {
            "taxon": list("AAABCD"),
            "order": [*[None] * 4, "Diptera", None],
            "length_mm": [2, 6, 10, 10, 1, 1],
            "head_mm": 2,
        }
    )
    predicted = model.predict(new)
    np.testing.assert_allclose(predicted.pred_median * 0.8, [0.04, 0.72, 1, 10, 2 / np.e, np.nan])
    assert predicted.pred_mean[3] == pytest.approx(12.5 * np.exp((0.1 * np.log(10)) ** 2 / 2))
    assert predicted.pred_upper[3] == pytest.approx(12.5 * 10 ** (0.1 * 1.959964))
    assert (list(predicted.flag_extrapolated).index(True), list(predicted.flag_new_taxon).index(True)) == (2, 4)
    totals = pb.totals(model, new, "taxon")
    assert list(totals.biomass_lower_mg.notna()) == [False, True, True, False]
    assert np.isnan(totals.biomass_mg[3])


@pytest.mark.parametrize(
    "options", [{}, {"method": "ols", "by": "taxon"}, {"formula": f"{MIXED} + (1 | sample)", "robust": True}]
)
def test_a_saved_model_is_the_same_model_and_holds_no_other_columns(specimens, tmp_path, options):
    model = pb.fit(specimens.assign(home_address="secret"), **options)
    model.save(tmp_path / "m.pbm")
    loaded, new = (
        pb.load(tmp_path / "m.pbm"),
        specimens.assign(speed_px_s=specimens.speed_px_s.mask(specimens.index < 9)),
    )
    for table in (
        lambda m: m.predict(new),
        lambda m: m.tidy(),
        lambda m: m.glance(),
        lambda m: pb.totals(m, new, use_weights=False),
    ):
        pd.testing.assert_frame_equal(table(loaded), table(model))
    with zipfile.ZipFile(tmp_path / "m.pbm") as archive:
        assert {Path(name).suffix for name in archive.namelist()} == {".json", ".npy"}
        assert b"secret" not in archive.read("model.json")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"format_version": 2', b'"format_version": 99', "Upgrade"),
        (b'"theta"', b'"x"', "damaged"),
        (b"{", b"[", "damaged"),
    ],
)
def test_a_damaged_or_later_file_is_named(specimens, tmp_path, old, new, cause):
    pb.fit(specimens).save(tmp_path / "m.pbm")
    with zipfile.ZipFile(tmp_path / "m.pbm") as source, zipfile.ZipFile(tmp_path / "bad.pbm", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new) if name == "model.json" else source.read(name))
    with pytest.raises(pb.InputError, match=f"bad.pbm.*{cause}"):
        pb.load(tmp_path / "bad.pbm")
