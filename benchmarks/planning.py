"""Totals from planned weighings, beside those from as many random ones; and whether a wanted precision comes true.

Usage: python benchmarks/planning.py [real] [simulated] [batches] [precision] [speed]

The real tables come from PYBIOMASS_TEST_DATA. REPLICATES in the environment sets the number of replicates. Only each
chosen animal's mass is given back, and the totals are those of plain `fit` and `totals`.
"""

import os
import time

import numpy as np
import pandas as pd
from common import animals, chosen_parts
from populations import REAL, Catch, summed

import pybiomass as pb
from pybiomass.errors import quietly

REPLICATES = int(os.environ.get("REPLICATES", "200"))
WEIGHINGS = 60
WANTED = 0.15
PILOT = 20  # weighings

CATCHES = {
    "12 taxa": Catch(),
    "12 taxa, not named": Catch(is_named=False),
    "30 taxa, the large ones thin": Catch(taxa=30, thinning=0.8),
    "wide scatter that falls with size": Catch(taxa=5, size_sd=1.0, residual_sd=0.6, trend=-0.15),
    "bend +0.06": Catch(size_sd=0.9, bend=0.06),
    "bend -0.06": Catch(size_sd=0.9, bend=-0.06),
    "heavy tails": Catch(tail_df=5),
}


def real_animals(name):
    """The size has no millimetres, so that the shipped equations, of which some are from these animals, do not help."""
    size = "area_px" if name == "insects" else "length"
    table = REAL[name]().rename(columns={"size": size, "mass_mg": "true_mg"})
    return table.assign(specimen=table.index.astype("str"), mass_mg=np.nan)


def simulated_animals(catch, seed):
    return catch.draw(np.random.default_rng(seed)).assign(mass_mg=np.nan)


def planned(table, seed, **wanted):
    plan = pb.plan_weighing(table.drop(columns="true_mg"), seed=seed, **wanted)
    return table.assign(mass_mg=table.mass_mg.mask(table.specimen.isin(plan.specimen), table.true_mg))


def at_random(table, seed, n):
    return table.assign(mass_mg=table.true_mg.sample(n, random_state=seed))


def model_of(table):
    return pb.fit(table, size="area_px" if "area_px" in table else "length")


def total(table, seed):
    return summed(model_of(table), table, None, seed)


def in_words(totals):
    found = pd.concat(totals)
    error = found.estimate / found.truth - 1
    return f"bias {error.mean():+.1%}, RMSE {np.sqrt((error**2).mean()):.1%}, covered {found.covered.mean():.1%}"


def real():
    """`totals.py real` has the same for random weighings."""
    for name in REAL:
        table = real_animals(name)
        totals = [total(planned(table, seed, n=WEIGHINGS), seed) for seed in range(REPLICATES)]
        print(f"{name}, {WEIGHINGS} planned | {in_words(totals)}", flush=True)


def simulated():
    for name, catch in CATCHES.items():
        of_plan, of_taxa, of_chance = [], [], []
        for seed in range(REPLICATES):
            unweighed = simulated_animals(catch, seed)
            table = planned(unweighed, seed, n=WEIGHINGS)
            model = model_of(table)
            of_plan.append(summed(model, table, None, seed))
            of_taxa.append(summed(model, table, "taxon" if catch.is_named else None, seed))
            of_chance.append(total(at_random(unweighed, seed, WEIGHINGS), seed))
        print(
            f"{name} | planned: {in_words(of_plan)}, each taxon covered {pd.concat(of_taxa).covered.mean():.1%}"
            f" | random: {in_words(of_chance)}",
            flush=True,
        )


def in_batches(table, seed):
    """A pilot, and then a plan for a balance on which nine animals in ten are too light."""
    table = planned(table, seed, n=PILOT)
    limit_mg = table.true_mg.quantile(0.9)
    plan = pb.plan_weighing(table.drop(columns="true_mg"), WEIGHINGS - PILOT, balance_limit_mg=limit_mg, seed=seed)
    batch = table.specimen.map(plan.reindex(columns=["specimen", "plan_batch"]).set_index("specimen").plan_batch)
    is_alone = table.specimen.isin(plan.specimen) & batch.isna()
    return table.assign(
        mass_mg=table.mass_mg.mask(is_alone, table.true_mg),
        batch=batch,
        batch_mass_mg=table.true_mg.groupby(batch).transform("sum"),
    )


def batches():
    tables = [in_batches(simulated_animals(Catch(), seed), seed) for seed in range(REPLICATES)]
    count = np.mean([table.batch.nunique() for table in tables])
    print(f"{count:.0f} batches | {in_words([total(table, seed) for seed, table in enumerate(tables)])}")


def precision_reached(table, seed, pilot):
    table = planned(planned(table, seed, n=pilot), seed, precision=WANTED)
    found = total(table, seed).iloc[0]
    return {
        "weighings": table.mass_mg.count(),
        "half_width": found.width / 2 / found.estimate,
        "error": abs(found.estimate / found.truth - 1),
    }


def precision():
    seeds = range(REPLICATES)
    cases = {name: [real_animals(name)] * REPLICATES for name in REAL}
    for name in list(CATCHES)[:4]:
        cases[name] = [simulated_animals(CATCHES[name], seed) for seed in seeds]
    for name, tables in cases.items():
        for pilot in (0, PILOT):
            found = pd.DataFrame([precision_reached(tables[seed], seed, pilot) for seed in seeds])
            print(
                f"{name}, ±{WANTED:.0%} wanted after {pilot} | {found.weighings.median():.0f} weighings,"
                f" ±{found.half_width.median():.1%}, interval narrow enough {(found.half_width <= WANTED).mean():.0%},"
                f" error small enough {(found.error <= WANTED).mean():.0%}",
                flush=True,
            )


def processor_seconds(work, *arguments, **options):
    start = time.process_time()
    work(*arguments, **options)
    return time.process_time() - start


def speed():
    """On 100,000 animals, as a multiple of the time that `totals` takes for them."""
    table = animals(100_000, weighed=200)
    of_totals = processor_seconds(pb.totals, pb.fit(table), table)
    for name, specimens in {"nothing weighed": table.drop(columns="mass_mg"), "200 weighed": table}.items():
        for wanted in ({"n": WEIGHINGS}, {"precision": 0.03}):
            took = processor_seconds(pb.plan_weighing, specimens, **wanted)
            print(f"{name}, {wanted} | {took:.1f} s, {took / of_totals:.2f} times totals", flush=True)


if __name__ == "__main__":
    parts = [real, simulated, batches, precision, speed]
    with quietly():
        for part in chosen_parts({each.__name__: each for each in parts}):
            part()
