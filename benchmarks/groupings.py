"""Mixed models with nested and crossed groups, beside lme4. Times are CPU times on one thread.

The tables are simulated, except for lme4's InstEval.

Usage: python benchmarks/groupings.py [fits] [insteval] [report] [scaling]   (needs R with lme4)
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from common import chosen_parts, own_peak_kb
from threadpoolctl import threadpool_limits

import pybiomass as pb

LINE = "log(mass_mg) ~ log(area_px)"
FORMULAS = {
    "nested": f"{LINE} + (1 | family/genus/species)",
    "nested, slopes": f"{LINE} + (log(area_px) | family/genus/species)",
    "crossed": f"{LINE} + (1 | species) + (1 | sample)",
    "crossed, slopes": f"{LINE} + (log(area_px) | species) + (log(area_px) | sample)",
}
INSTEVAL = "y ~ service + (1 | s) + (1 | d)"
ROWS = 4000
LEVELS = {"species": 400, "genus": 80, "family": 8, "sample": 100}
LARGE_SCALE = 10
REPEATS = 5

# It fits `animals` once for each formula that it is sent.
LMER = """
animals <- read.csv(commandArgs(TRUE))
input <- file("stdin", "r")
while (length(formula <- readLines(input, 1))) {
  took <- system.time(model <- suppressWarnings(suppressMessages(lme4::lmer(as.formula(formula), animals))))
  cat(took[["user.self"]] + took[["sys.self"]], format(c(logLik(model)), digits = 12), "\n")
  flush(stdout())
}
"""
WRITE_INSTEVAL = "write.csv(transform(lme4::InstEval, service = ifelse(service == 1, 'yes', 'no')), commandArgs(TRUE))"
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def community(scale=1, sample_scale=1, seed=0):
    """Simulated animals, a few of whose species are common. Each taxon and sample has its own intercept and slope."""
    rng = np.random.default_rng(seed)
    count = ROWS * scale
    levels = {name: usual * (sample_scale if name == "sample" else scale) for name, usual in LEVELS.items()}
    abundance = rng.lognormal(size=levels["species"])
    further = rng.choice(levels["species"], count - levels["species"], p=abundance / abundance.sum())
    species = np.concatenate([np.arange(levels["species"]), further])
    genus = rng.integers(levels["genus"], size=levels["species"])[species]
    family = rng.integers(levels["family"], size=levels["genus"])[genus]
    groups = {"species": species, "genus": genus, "family": family}
    groups["sample"] = rng.integers(levels["sample"], size=count)

    log_size = rng.normal(0, 0.5, levels["species"])[species] + rng.normal(0, 0.3, count)
    log_mass = 1.5 * log_size + rng.normal(0, 0.3, count)
    for name, codes in groups.items():
        log_mass += rng.normal(0, 0.25, levels[name])[codes] + rng.normal(0, 0.12, levels[name])[codes] * log_size
    names = {name: [f"{name} {code}" for code in codes] for name, codes in groups.items()}
    specimens = [f"animal {number}" for number in range(count)]
    return pd.DataFrame({"specimen": specimens, **names, "area_px": np.exp(2 + log_size), "mass_mg": np.exp(log_mass)})


def cpu_seconds(work, *arguments, **options):
    start = time.process_time()
    work(*arguments, **options)
    return time.process_time() - start


@contextmanager
def running_r(table):
    """Gives a function that fits a formula to `table` by lmer, and returns the CPU time and the log-likelihood."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "animals.csv"
        table.to_csv(file, index=False)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(["Rscript", "-e", LMER, file], text=True, env=ONE_THREAD, **pipes) as r:

            def lmer(formula):
                print(formula, file=r.stdin, flush=True)
                return [float(number) for number in r.stdout.readline().split()]

            yield lmer


def compare(name, lmer, table, formula, repeats):
    """The two take turns, and the least time of each counts. Ours includes building and checking the results."""
    theirs = ours = np.inf
    for _ in range(repeats):
        took, log_lik = lmer(formula)
        theirs = min(theirs, took)
        ours = min(ours, cpu_seconds(pb.fit, table, formula))
    gain = pb.fit(table, formula).glance().log_lik[0] - log_lik
    print(f"{name}: lmer / fit {theirs / ours:.1f} ({1000 * ours:.0f} ms); log-likelihood {gain:+.3f}")


def fits():
    table = community()
    with running_r(table) as lmer:
        for name, formula in FORMULAS.items():
            compare(name, lmer, table, formula, REPEATS)


def insteval():
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "insteval.csv"
        subprocess.run(["Rscript", "-e", WRITE_INSTEVAL, file], check=True)
        table = pd.read_csv(file, usecols=["y", "service", "s", "d"])
    with running_r(table) as lmer:
        compare("InstEval", lmer, table, INSTEVAL, repeats=2)


def report():
    table = community()
    for name in ("nested, slopes", "crossed, slopes"):
        model = pb.fit(table, FORMULAS[name])
        with tempfile.TemporaryDirectory() as folder:
            took = cpu_seconds(pb.report, model, table, Path(folder) / "report.html")
        print(f"{name}: report {took:.1f} s")


def analyse(table, formula):
    """A fit, and all that is then asked of it."""
    model = pb.fit(table, formula)
    model.tidy()
    model.tidy("ran_vals")
    model.predict(table)
    pb.totals(model, table, "sample")


def print_cost(name, scale, sample_scale):
    """The CPU time of `analyse`, and this process's peak memory."""
    threadpool_limits(1)
    analyse(community(), FORMULAS["crossed"])  # loads the libraries
    print(cpu_seconds(analyse, community(scale, sample_scale), FORMULAS[name]), own_peak_kb())


def cost(name, scale, sample_scale):
    """What `print_cost` gives in a new process."""
    code = f"import groupings; groupings.print_cost({name!r}, {scale}, {sample_scale})"
    return np.array(subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parent).split(), float)


def scaling():
    for name in FORMULAS:
        usual = cost(name, 1, 1)
        larger = {"rows and taxa": 1}
        if name == "crossed":  # the samples' effects are one dense matrix, as in lme4
            larger["rows, taxa and samples"] = LARGE_SCALE
        for what, sample_scale in larger.items():
            time_ratio, memory_ratio = cost(name, LARGE_SCALE, sample_scale) / usual
            print(f"{name}, {LARGE_SCALE} times the {what}: time {time_ratio:.1f}, memory {memory_ratio:.1f}")


if __name__ == "__main__":
    threadpool_limits(1)
    for part in chosen_parts({"fits": fits, "insteval": insteval, "report": report, "scaling": scaling}):
        part()
