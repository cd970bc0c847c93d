"""How far totals are from the truth, and how often their 95% intervals hold it, on real and simulated animals.

Usage: python benchmarks/totals.py [real] [simulated] [left_out]

The real tables come from PYBIOMASS_TEST_DATA. REPLICATES in the environment sets the number of replicates.
"""

import os
from dataclasses import replace

import numpy as np
import pandas as pd
from common import chosen_parts
from populations import REAL, Population, summed

import pybiomass as pb

REPLICATES = int(os.environ.get("REPLICATES", "400"))


def weighed_at_random(animals, count, seed):
    """The total, the share of weights set aside, and the coverage of the unweighed animals in each third of sizes."""
    chosen = np.random.default_rng(seed).choice(len(animals), count, replace=False)
    table = animals.assign(true_mg=animals.mass_mg, mass_mg=animals.mass_mg.iloc[chosen])
    model = pb.fit(table, size="size")
    result = summed(model, table, None, seed).iloc[0].to_dict()
    result["set_aside"] = model.glance().n_impossible[0] / count

    predicted = model.predict(table)
    covered = table.true_mg.between(predicted.pred_lower, predicted.pred_upper)
    third = pd.qcut(table["size"].rank(method="first"), 3, labels=["small", "medium", "large"])
    return result | covered[table.mass_mg.isna()].groupby(third).mean().to_dict()


def real():
    for name, read in REAL.items():
        animals = read()
        for count in (60, 120):
            found = pd.DataFrame([weighed_at_random(animals, count, seed) for seed in range(REPLICATES)])
            error = found.estimate / found.truth - 1
            rmse = np.sqrt((error**2).mean())
            print(
                f"{name}, {count} weighed | bias {error.mean():+.1%}, RMSE {rmse:.1%},"
                f" covered {found.covered.mean():.1%}, width {(found.width / found.truth).median() / rmse:.1f} RMSE"
                f" | animals {found.small.mean():.1%}, {found.medium.mean():.1%}, {found.large.mean():.1%}"
                f" | set aside {found.set_aside.mean():.2%}",
                flush=True,
            )


def as_weighed(table, rng):
    return table


def with_a_slip(table, rng):
    slip = rng.choice(table.index[table.mass_mg.notna()])
    return table.assign(mass_mg=table.mass_mg.mask(table.index == slip, 1000 * table.mass_mg))


def with_balance_noise(table, rng):
    """A reading of zero or less is no weight."""
    reading = table.mass_mg + rng.normal(0, 0.05, len(table))
    return table.assign(mass_mg=reading.where(reading > 0))


FIVE_TAXA = Population()
WIDE_SIZES = replace(FIVE_TAXA, size_sd=1.2, unweighed=400)

# The population, what befalls its weights, and the column whose totals are scored beside the grand total.
SCENARIOS = {
    "5 taxa with 30 weighed": (FIVE_TAXA, as_weighed, "taxon"),
    "2 taxa with 60 and 9 weighed": (Population((60, 9)), as_weighed, "taxon"),
    "20 taxa with 2 weighed": (Population((2,) * 20, unweighed=40), as_weighed, "taxon"),
    "1 weight in 200 times 1,000": (Population((40,) * 5), with_a_slip, "taxon"),
    "SD 0.2 between 20 samples": (replace(FIVE_TAXA, unweighed=200, samples=20, sample_sd=0.2), as_weighed, "sample"),
    "20 samples that do not differ": (replace(FIVE_TAXA, unweighed=200, samples=20), as_weighed, "sample"),
    "bend +0.05": (replace(WIDE_SIZES, bend=0.05), as_weighed, "taxon"),
    "bend -0.05": (replace(WIDE_SIZES, bend=-0.05), as_weighed, "taxon"),
    "balance noise 0.05 mg at 0.2 mg": (FIVE_TAXA, with_balance_noise, "taxon"),
    "14 of 20 taxa unseen": (Population((30,) * 6 + (0,) * 14, unweighed=60, taxon_sd=0.7), as_weighed, "taxon"),
}


def simulated_replicate(population, befall, by, seed):
    rng = np.random.default_rng(seed)
    table = befall(population.draw(rng), rng)
    model = pb.fit(table)
    return summed(model, table, None, seed), summed(model, table, by, seed)


def in_words(tables):
    found = pd.concat(tables)
    return f"bias {found.estimate.sum() / found.truth.sum() - 1:+.1%}, covered {found.covered.mean():.1%}"


def simulated():
    for name, (population, befall, by) in SCENARIOS.items():
        replicates = [simulated_replicate(population, befall, by, seed) for seed in range(REPLICATES)]
        grand, parts = zip(*replicates, strict=True)
        print(f"{name} | total: {in_words(grand)} | by {by}: covered {pd.concat(parts).covered.mean():.1%}", flush=True)


def left_out():
    """Each taxon's total, from a model of the other taxa."""
    for name, read in REAL.items():
        animals = read()
        tables = []
        for taxon, own in animals.groupby("taxon"):
            model = pb.fit(animals[animals.taxon != taxon], size="size")
            tables.append(summed(model, own.rename(columns={"mass_mg": "true_mg"}), "taxon", seed=0))
        found = pd.concat(tables)
        typical = (found.estimate / found.truth - 1).abs().median()
        print(f"{name}, each taxon left out | {in_words(tables)}, median error of a taxon's total {typical:.0%}")


if __name__ == "__main__":
    for part in chosen_parts({"real": real, "simulated": simulated, "left_out": left_out}):
        part()
