"""Fits and the bootstrap beside lme4, and the memory of totals, on simulated tables.

Usage: python benchmarks/regression.py   (needs R with lme4)
"""

import tempfile
from pathlib import Path

from common import animals, peak_mb, rscript, seconds

import pybiomass as pb

FORMULA = "log(mass_mg) ~ log(area_px) + log(speed_px_s) + (log(area_px) | taxon)"
LMER = """a <- commandArgs(TRUE); d <- read.csv(a[1], colClasses = c(taxon = "character"))
fit <- function() suppressWarnings(suppressMessages(lme4::lmer(as.formula(a[2]), d)))
m <- fit(); cat(min(replicate(5, system.time(fit())[[3]])), logLik(m), "")
if (nrow(d) <= 1000) cat(system.time(suppressWarnings(suppressMessages(lme4::bootMer(m, lme4::fixef, 1000))))[[3]])"""

with tempfile.TemporaryDirectory() as folder:
    for count in (1000, 100_000):
        table, file = animals(count), Path(folder) / "table.csv"
        table.to_csv(file, index=False)
        theirs, log_lik, *boot = rscript(LMER, file, FORMULA)
        ours, model = seconds(lambda table=table: pb.fit(table, FORMULA), repeats=5)[0], pb.fit(table, FORMULA)
        gain = model.glance().log_lik[0] - log_lik
        print(f"{count} rows: lmer / fit {theirs / ours:.1f} ({1000 * ours:.0f} ms); log-likelihood {gain:+.3f}")
        if boot:
            ours = seconds(lambda model=model: model.bootstrap(1000))[0]
            print(f"  1,000 replicates: bootMer / bootstrap {boot[0] / ours:.1f} ({ours:.1f} s)")
code = "t = animals(1_000_000, weighed=1000); pb.totals(pb.fit(t), t, ['sample', 'taxon'])"
found = []
took = seconds(lambda: found.append(peak_mb(code)), repeats=1)[0]
print(f"totals of a million animals: {found[0]:.0f} MB, {took:.0f} s")
