"""Nested and crossed groupings with many levels, against the textbook's dense formulas and against lme4."""

import numpy as np
import pandas as pd
import pytest
from conftest import find_r
from lme4_cases import Case, lme4_figures
from scipy import linalg

import pybiomass as pb
from pybiomass.stats.mixed import optimise, problem, statsmodels_model
from pybiomass.stats.mixed.problem import Problem, dense_z

LINE = "log(mass) ~ log(area)"
FORMULAS = {
    "nested": f"{LINE} + (1 | family/genus/species)",
    "nested slopes": f"{LINE} + (log(area) | species) + (1 | genus) + (log(area) | family)",
    "crossed": f"{LINE} + (log(area) | species) + (log(area) | sample)",
    "both": f"{LINE} + (1 | species) + (log(area) | genus) + (1 | family) + (1 | sample)",
}


def community(count=500, species=90, seed=0):
    rng = np.random.default_rng(seed)
    groups = {"species": rng.permutation(np.arange(count) % species), "sample": rng.integers(20, size=count)}
    groups["genus"] = rng.integers(species // 2, size=species)[groups["species"]]
    groups["family"] = groups["genus"] % 15
    size = rng.normal(0, 0.7, count)
    log_mass = 1.4 * size + rng.normal(0, 0.3, count)
    for codes in groups.values():
        log_mass += rng.normal(0, 0.4, species)[codes] + rng.normal(0, 0.25, species)[codes] * size
    names = {name: [f"{name[:2]}{code}" for code in codes] for name, codes in groups.items()}
    return pd.DataFrame({"mass": np.exp(log_mass), "area": np.exp(size), **names, "w": rng.integers(1, 4, count)})


@pytest.fixture(scope="module", params=FORMULAS)
def model(request):
    return pb.fit(community(), FORMULAS[request.param], weights="w")


def optimum_of(model):
    return model.regressions.pooled.optimum


def whole_matrix(fit, rows):
    """[Z X], dense."""
    return np.hstack([*map(dense_z, rows.groups, fit.structure.levels), rows.x])


def textbook_covariance(fit):
    """Of the errors of all effects, in units of σ², from Henderson's equations."""
    blocks = [
        np.kron(np.eye(levels), factor[0]) for levels, factor in zip(fit.structure.levels, fit.factors, strict=True)
    ]
    root = linalg.block_diag(*blocks, np.eye(fit.structure.p))
    columns = whole_matrix(fit, fit.problem.rows) @ root * np.sqrt(fit.observations.case_weights)[:, None]
    penalty = np.diag(np.arange(len(root)) < len(root) - fit.structure.p)
    return root @ np.linalg.solve(columns.T @ columns + penalty, root.T)


def mixed_up(table):
    """Rows with unseen levels, and with species in other genera than their own."""
    table = table.head(60).copy()
    table.loc[:19, "genus"] = table.genus[20:40].to_numpy()
    table.loc[15:29, "species"] = "new"
    table.loc[25:34, "genus"] = "new"
    table.loc[30:44, "sample"] = "new"
    return table


def test_only_crossed_effects_are_dense():
    dense = {name: optimum_of(pb.fit(community(), formula)).structure.q for name, formula in FORMULAS.items()}
    assert dense == {"nested": 0, "nested slopes": 0, "crossed": 40, "both": 20}


def test_estimates_and_their_variances_are_the_textbooks(model):
    fit = optimum_of(model)
    covariance = textbook_covariance(fit)
    weighted_response = fit.observations.case_weights * fit.response.values
    effects = covariance @ whole_matrix(fit, fit.problem.rows).T @ weighted_response
    rows = fit.problem.convert(fit.observations.design.matrices(mixed_up(community())))
    matrix = whole_matrix(fit, rows)
    np.testing.assert_allclose(fit.centre(rows), matrix @ effects, atol=1e-8)
    np.testing.assert_allclose(fit.solution.variances(rows), np.diag(matrix @ covariance @ matrix.T), rtol=1e-7)


def test_the_effects_conditional_variances_are_the_textbooks(model):
    fit = optimum_of(model)
    joint = textbook_covariance(fit)
    given_beta = joint[:-2, :-2] - joint[:-2, -2:] @ np.linalg.solve(joint[-2:, -2:], joint[-2:, :-2])
    ours = linalg.block_diag(*(level for grouping in fit.solution.effect_covariances() for level in grouping))
    np.testing.assert_allclose(ours, np.where(ours != 0, given_beta, 0), atol=1e-9)
    np.testing.assert_allclose(np.diag(ours), np.diag(given_beta), atol=1e-9)


def test_draws_share_the_errors_of_the_levels_above(model):
    regression = model.regressions.pooled
    table = community().head(40)
    errors = regression.forecast(table, "").errors(0, 20_000)
    drawn = errors._line_errors(errors.rows)
    stated = errors.uncertainty.line_variance(errors.rows)
    np.testing.assert_allclose(drawn.var(axis=1), stated, rtol=0.06)


def test_the_gradient_is_the_deviances_slope(model):
    fit = optimum_of(model)
    theta = fit.theta + 0.2
    steps = 1e-5 * np.eye(len(theta))
    here = optimise.derivatives(fit.structure, fit.cross, np.vstack([theta, theta + steps, theta - steps]))
    above, below = np.split(here.deviance[1:], 2)
    np.testing.assert_allclose(here.gradient[0], (above - below) / 2e-5, atol=1e-4)


@pytest.mark.parametrize("formula", [*FORMULAS.values(), None])
def test_the_ways_of_large_problems_give_the_same_fit(formula, monkeypatch):
    """They need no exact Hessian either."""
    table = community().rename(columns={"species": "taxon", "area": "area_px", "mass": "mass_mg"})
    if formula:
        formula = formula.replace("area", "area_px").replace("mass", "mass_mg").replace("species", "taxon")
    monkeypatch.setattr(optimise, "_MOST_CELLS_OF_SMALL", np.inf)
    monkeypatch.setattr(problem, "_SPARSE_SHARE", 0)
    as_small = optimum_of(pb.fit(table, formula))
    monkeypatch.setattr(optimise, "_MOST_CELLS_OF_SMALL", 0)
    monkeypatch.setattr(problem, "_SPARSE_SHARE", 1)
    monkeypatch.delattr(optimise, "derivatives")
    as_large = optimum_of(pb.fit(table, formula))
    assert as_large.log_lik == pytest.approx(as_small.log_lik, abs=1e-4)
    np.testing.assert_allclose(as_large.fitted, as_small.fitted, atol=1e-4)


def test_a_variance_held_at_zero_is_let_go(monkeypatch):
    fit = optimum_of(pb.fit(community(), FORMULAS["nested"]))
    monkeypatch.setattr(optimise, "_MOST_CELLS_OF_SMALL", 0)
    found = optimise.descend(fit.structure, fit.cross, fit.theta[None] * [1, 0, 1])
    np.testing.assert_allclose(abs(found.theta[0]), abs(fit.theta), atol=1e-4)


def test_sparse_refits_are_the_dense_ones(monkeypatch):
    model = pb.fit(community(), FORMULAS["both"])
    dense = model.bootstrap(3)
    monkeypatch.setattr(optimise, "_MOST_CELLS_OF_SMALL", 0)
    monkeypatch.setattr(problem, "_SPARSE_SHARE", 1)
    np.testing.assert_allclose(model.bootstrap(3).estimate, dense.estimate, atol=1e-3)


@pytest.mark.parametrize("reml", [True, False])
def test_sparse_results_are_statsmodels_own(reml, monkeypatch):
    def results(most_dense_cells):
        monkeypatch.setattr(statsmodels_model, "_MOST_DENSE_CELLS", most_dense_cells)
        return pb.fit(community(), FORMULAS["crossed"], weights="w", reml=reml).statsmodels

    own = results(np.inf)
    sparse = results(0)
    assert isinstance(sparse.model, statsmodels_model.SparseMixedLM)
    assert (
        str(sparse.summary()).replace("SparseMixedLM", "").split()
        == str(own.summary()).replace("ProfiledMixedLM", "").split()
    )
    assert (sparse.llf, sparse.scale) == pytest.approx((own.llf, own.scale))
    np.testing.assert_allclose(sparse.resid, own.resid, atol=1e-8)
    pd.testing.assert_series_equal(sparse.random_effects[0], own.random_effects[0])
    pd.testing.assert_frame_equal(sparse.random_effects_cov[0], own.random_effects_cov[0])


def test_a_large_fit_is_checked_too(monkeypatch):
    true_log_lik = Problem.log_lik
    monkeypatch.setattr(Problem, "log_lik", lambda problem, deviance: true_log_lik(problem, deviance) + 0.01)
    with pytest.raises(pb.FitError, match="does not confirm"):
        pb.fit(community(), FORMULAS["crossed"])


def test_too_many_crossed_effects_are_named(monkeypatch):
    monkeypatch.setattr(problem, "MOST_CROSSED_EFFECTS", 39)
    with pytest.raises(pb.FitError, match="40 random effects of 'sample'"):
        pb.fit(community(), FORMULAS["crossed"])


def test_large_fits_are_lme4s(tmp_path):
    find_r()
    cases = {name: Case(community(1500, 400), FORMULAS[name], reml=True) for name in ("crossed", "both")}
    for name, lme4 in lme4_figures(cases, tmp_path).items():
        model = cases[name].fit()
        assert optimum_of(model).cross.cells > optimise._MOST_CELLS_OF_SMALL
        assert model.glance().log_lik[0] == pytest.approx(lme4["log_lik"], abs=1e-4)
        np.testing.assert_allclose(model.tidy().std_error, lme4["std_error"], rtol=2e-3)
        np.testing.assert_allclose(model.tidy().df, lme4["df"], rtol=1e-2)
        np.testing.assert_allclose(model.augment().hat, lme4["hat"], atol=2e-3)


def test_the_fit_figure_says_which_groups_have_lines():
    figure = pb.fit(community(), FORMULAS["crossed"], taxon="species").plot("fit")
    assert figure.labels.caption == "Lines for the 60 commonest of 90 groups"
