"""Fits and the bootstrap beside lme4, and the memory of totals, on simulated tables.

Usage: python benchmarks/regression.py [fits] [bootstrap] [totals]   (needs R with lme4)
"""

import tempfile
from itertools import product
from pathlib import Path

from common import animals, chosen_parts, peak_mb, rscript, seconds, seconds_once

import pybiomass as pb

FIXED = "log(mass_mg) ~ log(area_px) + log(speed_px_s)"
FORMULAS = {"intercepts": f"{FIXED} + (1 | taxon)", "slopes": f"{FIXED} + (log(area_px) | taxon)"}
REPEATS = 5
REPLICATES = 1000

LMER = """
arguments <- commandArgs(TRUE)
animals <- read.csv(arguments[1], colClasses = c(taxon = "character"))
quietly <- function(work) suppressWarnings(suppressMessages(work))
fit <- function() quietly(lme4::lmer(as.formula(arguments[2]), animals))
model <- fit()
"""
TIME_FIT = f"cat(min(replicate({REPEATS}, system.time(fit())[[3]])), logLik(model))"
TIME_BOOTSTRAP = f"cat(system.time(quietly(lme4::bootMer(model, lme4::fixef, {REPLICATES})))[[3]])"


def in_r(code, table, formula):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "animals.csv"
        table.to_csv(file, index=False)
        return rscript(LMER + code, file, formula)


def compare_fits(count, taxa, effects):
    table = animals(count, taxa)
    formula = FORMULAS[effects]
    theirs, log_lik = in_r(TIME_FIT, table, formula)
    [ours] = seconds(lambda: pb.fit(table, formula).statsmodels, repeats=REPEATS)
    gain = pb.fit(table, formula).glance().log_lik[0] - log_lik
    print(
        f"{count} rows, {taxa} taxa, {effects}: lmer / fit {theirs / ours:.1f} ({1000 * ours:.0f} ms); "
        f"log-likelihood {gain:+.3f}"
    )


def fits():
    """Our time includes building statsmodels' results, and checking the optimum against them."""
    for count, taxa, effects in product((1000, 100_000), (20, 100), FORMULAS):
        compare_fits(count, taxa, effects)


def bootstrap():
    table = animals(1000)
    formula = FORMULAS["slopes"]
    [theirs] = in_r(TIME_BOOTSTRAP, table, formula)
    model = pb.fit(table, formula)
    [ours] = seconds(lambda: model.bootstrap(REPLICATES))
    print(f"{REPLICATES} replicates: bootMer / bootstrap {theirs / ours:.1f} ({ours:.1f} s)")


def totals():
    code = "table = animals(1_000_000, weighed=1000); pb.totals(pb.fit(table), table, ['sample', 'taxon'])"
    peaks = []
    took = seconds_once(lambda: peaks.append(peak_mb(code)))
    print(f"totals of a million animals: {peaks[0]:.0f} MB, {took:.0f} s")


if __name__ == "__main__":
    for part in chosen_parts({"fits": fits, "bootstrap": bootstrap, "totals": totals}):
        part()
