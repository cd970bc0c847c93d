"""Coverage of 95% intervals and bias of totals, on simulated tables with known truth.

Usage: python benchmarks/calibration.py [replicates]
"""

import sys
import tempfile
import warnings

import numpy as np
import pandas as pd

import pybiomass as pb


def population(rng, taxa):
    """Each taxon's line. The last one is never weighed; the others have residual SDs from 0.2 to 0.6."""
    sds = np.append(np.linspace(0.2, 0.6, taxa), rng.uniform(0.2, 0.6))
    return pd.DataFrame({"level": rng.normal(0, 0.5, taxa + 1), "slope": rng.normal(1.4, 0.12, taxa + 1), "sd": sds})


def animals(rng, lines, counts):
    taxon = np.repeat(np.arange(len(counts)), counts)
    line, size = lines.iloc[taxon], rng.normal(0, 0.7, len(taxon))
    mass = np.exp(-2 + line.level + line.slope * size + rng.normal(0, line.sd)).to_numpy()
    return pd.DataFrame({"taxon": [f"t{t:02}" for t in taxon], "area_px": np.exp(9 + size), "mass_mg": mass})


def lightest_fifth(table, how, rng):
    """The table with its lightest fifth below the balance's limit, or weighed in mixed batches of five."""
    limit = table.mass_mg.quantile(0.2)
    light = table.mass_mg < limit
    if how == "censored":
        return table.assign(mass_mg=table.mass_mg.mask(light), mass_below_mg=np.where(light, limit, np.nan))
    batch = pd.Series(rng.permutation(light.sum()) // 5, table.index[light]).astype(str).reindex(table.index)
    total = table.mass_mg.groupby(batch).transform("sum")
    return table.assign(mass_mg=table.mass_mg.mask(light), batch=batch, batch_mass_mg=total)


def replicate(seed, taxa, how=None, weighed=30, unweighed=60):
    """A row for each taxon, and one for the known taxa together."""
    rng = np.random.default_rng([seed, taxa])
    lines = population(rng, taxa)
    train, test = animals(rng, lines, [weighed] * taxa), animals(rng, lines, [unweighed] * (taxa + 1))
    model = pb.fit(lightest_fifth(train, how, rng) if how else train)
    predicted = model.predict(test)
    test["covered"] = test.mass_mg.between(predicted.pred_lower, predicted.pred_upper)
    test["taxon"] = test.taxon.replace(f"t{taxa:02}", "new")
    rows = []
    for table, by in ((test, "taxon"), (test[test.taxon != "new"].assign(part="known"), "part")):
        found = pb.totals(model, table, by, use_weights=False, draws=1000, seed=seed).set_index(by)
        truth = table.groupby(by).agg(total=("mass_mg", "sum"), animal=("covered", "mean"))
        covered = truth.total.between(found.biomass_lower_mg, found.biomass_upper_mg)
        rows.append(truth.assign(estimate=found.biomass_mg, total_covered=covered))
    return pd.concat(rows)


def study(taxa, replicates, how=None):
    groups = pd.concat(replicate(seed, taxa, how) for seed in range(replicates)).groupby(level=0)
    table = groups[["animal", "total_covered"]].mean()
    return table.assign(bias=groups.estimate.sum() / groups.total.sum() - 1)


def short_runs(seed, frame_gap_s):
    """The unweighed animals of a simulated export whose runs are short because they sink fast."""
    with tempfile.TemporaryDirectory() as folder:
        truth = pb.simulate(folder, 300, frame_gap_s=frame_gap_s, images=False, seed=seed).set_index("specimen")
        specimens = pb.summarize(pb.read_frames(folder), f"{folder}/weights.csv")
    short = specimens[specimens.flag_short_sequence & specimens.mass_mg.isna()]
    predicted = pb.fit(specimens).predict(short).assign(truth=truth.mass_mg[short.specimen].to_numpy(), seed=seed)
    return predicted.assign(area_only=pb.fit(specimens, speed=False, method="ols").predict(short).pred_mean)


def main(replicates):
    warnings.simplefilter("ignore", pb.DataWarning)
    for how in (None, "batched", "censored"):
        for taxa in (3, 5, 10):
            table = 100 * study(taxa, replicates // (4 if how else 1), how)
            each, known, new = table.drop(["known", "new"]), table.loc["known"], table.loc["new"]
            spans = {name: f"{each[name].min():.1f} to {each[name].max():.1f}" for name in table}
            print(
                f"{how or 'weighed alone'}, {taxa} taxa | animals: each taxon {spans['animal']}, new {new.animal:.1f}"
                f" | totals: each {spans['total_covered']}, all {known.total_covered:.1f}, new {new.total_covered:.1f}"
                f" | bias: each {spans['bias']}, all {known.bias:.1f}",
                flush=True,
            )
    for gap in (0.1, 0.2, 0.3):
        table = pd.concat(short_runs(seed, gap) for seed in range(20))
        for kind, rows in [("all short", table), *table.groupby("model_used")]:
            print(
                f"frame gap {gap} s, {kind}: n {len(rows)}, total {rows.pred_mean.sum() / rows.truth.sum() - 1:+.1%},"
                f" coverage {rows.truth.between(rows.pred_lower, rows.pred_upper).mean():.1%},"
                f" pooled area-only total {rows.area_only.sum() / rows.truth.sum() - 1:+.1%}"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1500)
