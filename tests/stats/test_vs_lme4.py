"""Mixed models against lme4 and lmerTest, which really run."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb

pytestmark = pytest.mark.xdist_group("lme4")

LIKELIHOOD = 1e-3  # ours is never worse by this much
SAME_OPTIMUM = 1e-6  # the likelihoods agree this well where the rest is compared
EFFECTS = 2e-3  # in standard errors
STD_ERROR = 2e-3  # relative
DF = 1e-2  # relative
FITTED = 1e-3  # on the log scale
HARD_CASES = 120
LAKE = "log(M_ind) ~ log(length_ind) + (log(length_ind) | Taxon)"
FORMULAS = [
    *["log(mass) ~ log(area) + (log(area) | taxon)"] * 5,
    "log(mass) ~ log(area) + log(speed) + (log(area) | taxon)",
    "log(mass) ~ log(area) + (1 | taxon)",
    "log10(mass) ~ log10(area) * season + (1 | order/taxon)",
    "log(mass) ~ log(area) + (log(area) | taxon) + (1 | site)",
    "log(mass) ~ log(area) + site + (log(area) || taxon)",
    "log(mass) ~ log(area) + log(speed) + (log(area) + log(speed) | taxon)",
]


def hard_case(seed):
    """3 to 30 unbalanced taxa, uncentred predictors, and variances that are often zero."""
    rng = np.random.default_rng(seed)
    taxa = [3, 4, 5, 7, 10, 18, 30][seed % 7]
    counts = np.maximum(rng.lognormal(2.4, 1, taxa).astype(int), 1)
    counts[:3] += 8
    taxon = np.repeat(np.arange(taxa), counts)
    n, site = len(taxon), np.arange(len(taxon)) % 4
    size = rng.normal(0, 0.6, taxa)[taxon] + rng.normal(0, 0.5, n)
    speed = 6 + 0.3 * size + rng.normal(0, 0.4, n)
    level, slope, place = rng.choice([0, 0.1, 0.5, 1.5]), rng.choice([0, 0, 0.05, 0.3]), rng.choice([0, 0.2])
    own = rng.normal(0, level, taxa)[taxon] + rng.normal(0, slope, taxa)[taxon] * size + rng.normal(0, place, 4)[site]
    mass = np.exp(-2 + 1.4 * size + 0.5 * (speed - 6) + own + rng.normal(0, rng.uniform(0.1, 0.6), n))
    names = {"taxon": [f"t{t}" for t in taxon], "order": [f"o{t % max(taxa // 3, 2)}" for t in taxon]}
    names |= {"site": [f"s{s}" for s in site], "season": rng.choice(["spring", "Autumn"], n)}
    return pd.DataFrame({"mass": mass, "area": np.exp(9 + size), "speed": np.exp(speed), **names})


def in_r(rscript, folder, cases):
    for name, (data, _, _) in cases.items():
        data.to_csv(folder / f"{name}.csv", index=False)
    rows = [(name, formula, str(reml).upper()) for name, (_, formula, reml) in cases.items()]
    pd.DataFrame(rows, columns=["name", "formula", "reml"]).to_csv(folder / "cases.csv", index=False)
    rscript(Path(__file__).parent / "reference" / "lme4.R", folder)
    return json.loads((folder / "results.json").read_text())


def compare(case, theirs, with_df=True):
    """Check the likelihood, and the rest if the optimum is the same. Return whether it was."""
    data, formula, reml = case
    model = pb.fit(data, formula, reml=reml)
    glance, tidy, rows = model.glance().iloc[0], model.tidy(), model.augment()
    assert glance.log_lik > theirs["best"] - LIKELIHOOD
    assert list(tidy.term) == theirs["term"]
    if abs(glance.log_lik - theirs["log_lik"]) > SAME_OPTIMUM:
        return False
    assert glance.aic == pytest.approx(theirs["aic"], abs=1e-4)
    assert glance.sigma == pytest.approx(theirs["sigma"], rel=STD_ERROR)
    assert (abs(tidy.estimate - theirs["estimate"]) < EFFECTS * tidy.std_error).all()
    np.testing.assert_allclose(tidy.std_error, theirs["std_error"], rtol=STD_ERROR)
    np.testing.assert_allclose(rows.fitted, theirs["fitted"], atol=FITTED)
    np.testing.assert_allclose(rows.hat, theirs["hat"], atol=FITTED)
    base = 10 if formula.startswith("log10") else np.e
    np.testing.assert_allclose(np.emath.logn(base, model.predict(data).pred_median), theirs["fitted"], atol=FITTED)
    tests = model.tidy("terms")
    np.testing.assert_allclose(tests.statistic, theirs["f"], rtol=0.01, atol=1e-3)
    if with_df:
        np.testing.assert_allclose(tidy.df, theirs["df"], rtol=DF)
        np.testing.assert_allclose(tests.den_df, theirs["den_df"], rtol=DF)
    return True


@pytest.fixture(scope="module")
def hard(rscript, tmp_path_factory):
    cases = {f"case{s}": (hard_case(s), FORMULAS[s % len(FORMULAS)], s % 5 != 0) for s in range(HARD_CASES)}
    for name, (data, formula, reml) in list(cases.items()):
        cases[f"{name}centred"] = (data.assign(area=data.area / np.exp(9), speed=data.speed / np.exp(6)), formula, reml)
    return cases, in_r(rscript, tmp_path_factory.mktemp("lme4"), cases)


def test_hard_cases(hard):
    """lmerTest's numerical Hessian fails on uncentred slopes, so degrees of freedom are compared on centred copies."""
    cases, results = hard
    same = []
    for name, case in cases.items():
        try:
            same.append(compare(case, results[name], with_df=name.endswith("centred")))
        except AssertionError as error:
            raise AssertionError(f"{name}: {case[1]}") from error
    assert np.mean(same) > 0.7  # elsewhere lme4 stops short of our optimum
    assert sum(result["singular"] for result in results.values()) > 30


def test_a_slopes_degrees_of_freedom_do_not_depend_on_centring(hard):
    for seed in range(0, HARD_CASES, len(FORMULAS)):
        (raw, formula, reml), centred = hard[0][f"case{seed}"], hard[0][f"case{seed}centred"][0]
        ours = [pb.fit(data, formula, reml=reml).tidy().df[1] for data in (raw, centred)]
        assert ours[0] == pytest.approx(ours[1], rel=1e-3)


def test_statsmodels_result_is_at_our_optimum(hard):
    for data, formula, reml in list(hard[0].values())[:33]:
        model = pb.fit(data, formula, reml=reml)
        assert model.statsmodels.llf == pytest.approx(model.glance().log_lik[0], abs=1e-3)
        np.testing.assert_allclose(model.statsmodels.fe_params, model.tidy().estimate, atol=1e-4)


def test_lake_invertebrates(lake, rscript, tmp_path):
    formulas = [LAKE, f"{LAKE} + (1 | Lake)", "log(M_ind) ~ log(length_ind) + (1 | Order/Taxon) + (1 | Lake)"]
    cases = {f"lake{i}{reml}": (lake, formula, reml) for i, formula in enumerate(formulas) for reml in (True, False)}
    for name, theirs in in_r(rscript, tmp_path, cases).items():
        assert compare(cases[name], theirs)
        sds = pb.fit(lake, cases[name][1], reml=cases[name][2]).tidy("ran_pars").dropna().estimate
        np.testing.assert_allclose(sorted(sds), sorted(theirs["sd"]), atol=2e-3)


def test_lake_reference_values(lake):
    model = pb.fit(lake, LAKE)
    assert model.glance().log_lik[0] == pytest.approx(-386.70267, abs=1e-5)
    assert model.glance().sigma[0] == pytest.approx(0.449836, abs=1e-5)
    expected = [[-5.773534, 0.259139, 24.19], [2.515013, 0.104593, 11.69]]
    np.testing.assert_allclose(model.tidy()[["estimate", "std_error", "df"]], expected, rtol=5e-4)


def test_lake_coverage_is_nominal(lake):
    assert 0.93 <= pb.metrics(pb.cross_validate(lake, LAKE), draws=0).coverage[0] <= 0.97
