"""Coverage of 95% intervals where weights are batched or censored, runs are short, or animals are few. All simulated.

Usage: python benchmarks/calibration.py [weighings] [standard_errors] [short_runs] [few] [influence]

REPLICATES in the environment sets the number of replicates.
"""

import os
import tempfile

import numpy as np
import pandas as pd
from common import chosen_parts
from populations import Population, summed

import pybiomass as pb

REPLICATES = int(os.environ.get("REPLICATES", "400"))
LINE = "log(mass_mg) ~ log(area_px)"
MODELS = {"default": None, "line": LINE, "mixed formula": f"{LINE} + (log(area_px) | taxon)"}
BATCH_SIZE = 5


def alone(table, rng):
    return table


def censored(table, rng, share=0.2):
    limit = table.mass_mg.quantile(share)
    light = table.mass_mg < limit
    return table.assign(mass_mg=table.mass_mg.mask(light), mass_below_mg=np.where(light, limit, np.nan))


def batched(table, rng):
    """The lightest fifth, in batches of mixed taxa."""
    light = table.mass_mg < table.mass_mg.quantile(0.2)
    batch = pd.Series(rng.permutation(light.sum()) // BATCH_SIZE, table.index[light]).astype("str").reindex(table.index)
    total = table.mass_mg.groupby(batch).transform("sum")
    return table.assign(mass_mg=table.mass_mg.mask(light), batch=batch, batch_mass_mg=total)


def weighing_replicate(weigh, taxa, seed):
    """A row for each taxon, in the order of its scatter; one for a taxon that is not weighed; and one for the known."""
    rng = np.random.default_rng([seed, taxa])
    table = Population((30,) * taxa + (0,), unweighed=60, residual_sds=(0.2, 0.6)).draw(rng)
    model = pb.fit(weigh(table, rng))

    test = table[table.mass_mg.isna()]
    predicted = model.predict(test)
    is_new = test.taxon == test.taxon.max()
    test = test.assign(
        part=test.residual_sd.round(2).astype("str").mask(is_new, "new"),
        covered=test.true_mg.between(predicted.pred_lower, predicted.pred_upper),
    )
    each = summed(model, test, "part", seed).assign(animals=test.groupby("part").covered.mean())
    return pd.concat([each, summed(model, test[~is_new], None, seed)])


def span(values, form=".0%"):
    return f"{values.min():{form}} to {values.max():{form}}"


def weighings():
    for weigh in (alone, batched, censored):
        for taxa in (3, 5, 10):
            parts = pd.concat(weighing_replicate(weigh, taxa, seed) for seed in range(REPLICATES)).groupby(level=0)
            found = parts[["animals", "covered"]].mean().assign(bias=parts.estimate.sum() / parts.truth.sum() - 1)
            each = found.drop(["all", "new"])
            known = found.loc["all"]
            new = found.loc["new"]
            print(
                f"{weigh.__name__}, {taxa} taxa | animals: {span(each.animals)}, new taxon {new.animals:.0%}"
                f" | totals: each {span(each.covered)}, all {known.covered:.0%}, new taxon {new.covered:.0%}"
                f" | bias: each {span(each.bias, '+.1%')}, all {known.bias:+.1%}",
                flush=True,
            )


def standard_errors():
    """The slope's standard error against its real spread, with the lighter half censored."""
    for name, formula in MODELS.items():
        differs = name != "line"
        population = Population((15,) * 8, unweighed=0, taxon_sd=0.5 * differs, slope_sd=0.1 * differs)
        slopes = []
        for seed in range(REPLICATES):
            rng = np.random.default_rng(seed)
            slopes.append(pb.fit(censored(population.draw(rng), rng, share=0.5), formula).tidy().iloc[1])
        found = pd.DataFrame(slopes)
        ratio = np.sqrt((found.std_error**2).mean()) / found.estimate.std()
        covered = ((found.conf_low < 1.4) & (found.conf_high > 1.4)).mean()
        print(f"{name}, half censored | standard error / real SD {ratio:.2f}, covered {covered:.1%}", flush=True)


def short_run_estimates(seed, frame_gap_s):
    """The unweighed animals of a simulated export whose runs are short because they sink fast."""
    with tempfile.TemporaryDirectory() as folder:
        truth = pb.simulate(folder, 300, frame_gap_s=frame_gap_s, images=False, seed=seed).set_index("specimen")
        specimens = pb.summarize(pb.read_frames(folder), f"{folder}/weights.csv")
    short = specimens[specimens.flag_short_sequence & specimens.mass_mg.isna()]
    estimates = pb.fit(specimens).predict(short)
    estimates["truth"] = truth.mass_mg[short.specimen].to_numpy()
    estimates["area_only"] = pb.fit(specimens, speed=False, method="ols").predict(short).pred_mean
    return estimates


def short_runs():
    for gap in (0.1, 0.2, 0.3):
        found = pd.concat(short_run_estimates(seed, gap) for seed in range(20))
        for kind, rows in [("all short", found), *found.groupby("model_used")]:
            truth = rows.truth.sum()
            print(
                f"frame gap {gap} s, {kind}: n {len(rows)}, total {rows.pred_mean.sum() / truth - 1:+.1%},"
                f" covered {rows.truth.between(rows.pred_lower, rows.pred_upper).mean():.1%},"
                f" pooled area-only total {rows.area_only.sum() / truth - 1:+.1%}"
            )


def few():
    """The total of 100 animals of one taxon, from a handful of weights."""
    for name in ("default", "line"):
        for weighed in (5, 8, 15):
            totals = []
            for seed in range(REPLICATES):
                table = Population((weighed,), residual_sds=(0.4, 0.4)).draw(np.random.default_rng(seed))
                totals.append(summed(pb.fit(table, MODELS[name]), table, None, seed))
            found = pd.concat(totals)
            bias = (found.estimate / found.truth).mean() - 1
            print(f"{name}, {weighed} weighed | bias {bias:+.1%}, covered {found.covered.mean():.1%}", flush=True)


def influence():
    """How often the influence check fails on a model that is right."""
    for name in ("default", "mixed formula"):
        failed = []
        for seed in range(REPLICATES):
            table = Population((30, 20, 10, 5, 3, 2), unweighed=0).draw(np.random.default_rng(seed))
            failed.append(not pb.fit(table, MODELS[name]).diagnose().set_index("check").ok["influence"])
        print(f"{name} | the influence check fails on {np.mean(failed):.1%}")


if __name__ == "__main__":
    parts = [weighings, standard_errors, short_runs, few, influence]
    for part in chosen_parts({each.__name__: each for each in parts}):
        part()
