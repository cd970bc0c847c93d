"""Simulated tables that are hard to fit, and what lme4 makes of them.

Run this file to store lme4's answers for a few, in stats/reference. That needs R with lmerTest.
"""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import pybiomass as pb

REFERENCE = Path(__file__).parent / "stats" / "reference"
SLOPES = "log(mass) ~ log(area) + (log(area) | taxon)"
OTHER_FORMULAS = [
    "log(mass) ~ log(area) + log(speed) + (log(area) | taxon)",
    "log(mass) ~ log(area) + (1 | taxon)",
    "log10(mass) ~ log10(area) * season + (1 | order/taxon)",
    "log(mass) ~ log(area) + (log(area) | taxon) + (1 | site)",
    "log(mass) ~ log(area) + site + (log(area) || taxon)",
    "log(mass) ~ log(area) + log(speed) + (log(area) + log(speed) | taxon)",
]
FORMULAS = [SLOPES] * 5 + OTHER_FORMULAS
STORED_SEEDS = [0, 1, 2, 3, 7, 8, 9, 10, 16, 17, 28, 29]


class Case(NamedTuple):
    data: pd.DataFrame  # with case weights if it has `w`
    formula: str
    reml: bool

    def fit(self):
        return pb.fit(self.data, self.formula, reml=self.reml, weights="w" if "w" in self.data else None)

    def centred(self):
        return self._replace(data=self.data.assign(area=self.data.area / np.exp(9), speed=self.data.speed / np.exp(6)))


def hard_case(seed):
    """3 to 30 unbalanced taxa, uncentred predictors, and variances that are often zero. A quarter have case weights."""
    rng = np.random.default_rng(seed)
    taxa = [3, 4, 5, 7, 10, 18, 30][seed % 7]
    counts = np.maximum(rng.lognormal(2.4, 1, taxa).astype(int), 1)
    counts[:3] += 8
    taxon = np.repeat(np.arange(taxa), counts)
    n = len(taxon)
    site = np.arange(n) % 4
    size = rng.normal(0, 0.6, taxa)[taxon] + rng.normal(0, 0.5, n)
    speed = 0.3 * size + rng.normal(0, 0.4, n)

    intercept_sd = rng.choice([0, 0.1, 0.5, 1.5])
    slope_sd = rng.choice([0, 0, 0.05, 0.3])
    site_sd = rng.choice([0, 0.2])
    effects = rng.normal(0, intercept_sd, taxa)[taxon] + rng.normal(0, slope_sd, taxa)[taxon] * size
    effects += rng.normal(0, site_sd, 4)[site]
    residuals = rng.normal(0, rng.uniform(0.1, 0.6), n)
    data = pd.DataFrame(
        {
            "mass": np.exp(-2 + 1.4 * size + 0.5 * speed + effects + residuals),
            "area": np.exp(9 + size),
            "speed": np.exp(6 + speed),
            "taxon": [f"t{code}" for code in taxon],
            "order": [f"o{code % max(taxa // 3, 2)}" for code in taxon],
            "site": [f"s{code}" for code in site],
            "season": rng.choice(["spring", "Autumn"], n),
        }
    )
    if seed % 4 == 1:
        data["w"] = rng.integers(1, 6, n)
    return Case(data, FORMULAS[seed % len(FORMULAS)], reml=seed % 5 != 0)


def lme4_figures(cases, folder, at=None):
    """lme4's figures for each of the named cases: at the variances of the models in `at`, or at its own optimum."""
    for name, case in cases.items():
        case.data.to_csv(folder / f"{name}.csv", index=False)
    for name, model in (at or {}).items():
        model.tidy("ran_pars").to_csv(folder / f"{name}-components.csv", index=False)
    listing = [{"name": name, "formula": case.formula, "reml": str(case.reml).upper()} for name, case in cases.items()]
    pd.DataFrame(listing).to_csv(folder / "cases.csv", index=False)
    done = subprocess.run(["Rscript", REFERENCE / "lme4.R", folder], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "results.json").read_text())


def stored_cases():
    """Each stored case by name, with lme4's figures."""
    stored = json.loads((REFERENCE / "lme4_simulated.json").read_text())
    return {
        name: (Case(pd.DataFrame(entry["data"]), entry["formula"], entry["reml"]), entry["lme4"])
        for name, entry in stored.items()
    }


def store():
    cases = {}
    for seed in STORED_SEEDS:
        case = hard_case(seed).centred()
        rounded = case.data.map(lambda value: float(f"{value:.4g}") if isinstance(value, float) else value)
        cases[f"seed{seed}"] = case._replace(data=rounded)
    with tempfile.TemporaryDirectory() as folder:
        figures = lme4_figures(cases, Path(folder))
    stored = {
        name: {"formula": case.formula, "reml": case.reml, "data": case.data.to_dict("list"), "lme4": figures[name]}
        for name, case in cases.items()
    }
    (REFERENCE / "lme4_simulated.json").write_text(json.dumps(stored, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    store()
