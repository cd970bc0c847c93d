"""Weights that are batched or censored."""

import numpy as np
import pytest
from calibration import batched, censored
from conftest import simulated_specimens

import pybiomass as pb

LINE = "log(mass_mg) ~ log(area_px)"


@pytest.mark.parametrize("weigh", [batched, censored])
def test_light_animals_are_fitted_as_they_were_weighed(weigh):
    table = simulated_specimens(each=150)
    whole = pb.fit(table)
    partial = pb.fit(weigh(table, np.random.default_rng(0)))
    assert partial.glance()[f"n_{weigh.__name__}"][0] == 150
    light = table.nsmallest(150, "area_px")
    assert partial.predict(light).pred_mean.sum() == pytest.approx(whole.predict(light).pred_mean.sum(), rel=0.03)
    np.testing.assert_allclose(partial.tidy().estimate[1:], whole.tidy().estimate[1:], atol=0.05)


def test_batches_of_any_table_agree_with_the_single_weights():
    table = simulated_specimens(taxa=1, each=600).assign(cup=np.arange(600) // 3)
    pooled = table.assign(mass_mg=table.groupby("cup").mass_mg.transform("sum"))
    alone = pb.fit(table, LINE).tidy().iloc[1]
    together = pb.fit(pooled, LINE, batch="cup").tidy().iloc[1]
    assert abs(together.estimate - alone.estimate) < 2 * together.std_error
    assert together.std_error > 1.3 * alone.std_error


def test_a_censored_line_is_the_tobit_regression(rscript, tmp_path):
    table = censored(simulated_specimens(taxa=1, each=400), None, share=0.5)
    table.to_csv(tmp_path / "animals.csv")
    code = """
    animals <- read.csv(commandArgs(TRUE)[1])
    seen <- !is.na(animals$mass_mg)
    deviance <- function(parameters) {
      centre <- parameters[1] + parameters[2] * log(animals$area_px)
      above <- dnorm(log(animals$mass_mg), centre, exp(parameters[3]), log = TRUE)
      below <- pnorm(log(animals$mass_below_mg), centre, exp(parameters[3]), log.p = TRUE)
      -sum(ifelse(seen, above, below))
    }
    fit <- nlm(deviance, c(-10, 1, 0))$estimate
    cat(fit[1:2], sqrt(diag(solve(optimHess(fit, deviance))))[1:2])
    """
    estimates, errors = np.array(rscript(code, tmp_path / "animals.csv").split(), float).reshape(2, 2)
    ours = pb.fit(table, LINE).tidy()
    np.testing.assert_allclose(ours.estimate, estimates, rtol=0.01)
    np.testing.assert_allclose(ours.std_error, errors, rtol=0.02)


def test_a_taxon_that_is_wholly_below_the_limit_can_be_fitted():
    table = simulated_specimens(each=20)
    light = table.taxon == "taxon 0"
    table["mass_mg"] = table.mass_mg.mask(light, table.mass_mg / 50)
    limit = 1.01 * table.mass_mg[light].max()
    is_below = table.mass_mg < limit
    model = pb.fit(table.assign(mass_mg=table.mass_mg.mask(is_below), mass_below_mg=np.where(is_below, limit, np.nan)))
    assert model.predict(table[light]).pred_median.median() < limit


@pytest.mark.parametrize("formula", [None, LINE])
def test_batches_that_were_not_declared_are_refused(specimens, formula):
    table = specimens.assign(batch=specimens.index // 3)
    assert pb.fit(table, formula).glance().n_batched[0] == 0
    with pytest.raises(pb.InputError, match="give batch='batch'"):
        pb.fit(table.assign(mass_mg=table.groupby("batch").mass_mg.transform("sum")), formula)
