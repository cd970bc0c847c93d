"""Whether the intervals of subsampled totals, and the means and tests of replicate samples, hold.

    python benchmarks/sampling.py [subsampling] [sieves] [sites]

The splitting and the field samples are simulated. `subsampling` takes its masses from the public data.
"""

import itertools

import numpy as np
import pandas as pd
from common import chosen_parts
from public_data import data_folder

import pybiomass as pb

LINE = "log(mass_mg) ~ log(size)"
WEIGHED = 60  # animals behind each line

SUBSAMPLES = 400
SPLITS = [(20, 1 / 4), (100, 1 / 8)]  # the animals in a sample, and the fraction imaged
SAMPLES_IN_TABLE = 40

SIEVED_SAMPLES = 1500
# The animals in a sample; the masses (mg) at which its parts divide; and the fraction imaged of each, from the finest.
SIEVINGS = [
    (30, [5], [1 / 4, 1]),
    (400, [10], [1 / 16, 1]),
    (120, [2, 15], [1 / 8, 1 / 2, 1]),
    (60, [1], [1 / 8, 1 / 2]),
    (200, [3], [1 / 8, 1 / 4]),
    (60, [], [1 / 2]),
    (200, [], [1 / 4]),
]

STUDIES = 400
PAIRS_IN_TABLE = 5  # comparisons of sites in each study, which share a model
DESIGNS = [(3, 3), (5, 5), (10, 10), (3, 10), (5, 10)]  # the samples at each of two sites
RESIDUAL_SD = 0.4


# Subsampling


def populations():
    """Tables of animals, each with a `size` and a `mass_mg`."""
    lake = pd.read_csv(data_folder("lake-invertebrates") / "length_mass_data_archive.csv")
    lake = lake.query("no_ind == 1 and BD == 'BL' and M_type == 'DM'")
    insects = pd.read_csv(data_folder("weighed-insects") / "biodiscover.csv")
    scanned = pd.read_csv(data_folder("weighed-insects") / "scanner.csv")
    moths = pd.read_csv(data_folder("moths") / "moth_data.csv")
    tables = {
        "lake": pd.DataFrame({"size": lake.length_ind, "mass_mg": lake.M_ind}),
        "insects": pd.DataFrame({"size": insects.area_px, "mass_mg": insects.mass_mg}),
        "scanned insects": pd.DataFrame({"size": scanned.area_px, "mass_mg": scanned.mass_mg}),
        "moths": pd.DataFrame({"size": moths.FOREWING_LENGTH, "mass_mg": moths.DRY_MASS}),
    }
    for sd in (0.5, 1, 2):
        tables[f"log-normal, SD {sd}"] = simulated_animals(5000, np.random.default_rng(0), sd)
    return {name: table.query("mass_mg > 0 and size > 0") for name, table in tables.items()}


def simulated_animals(count, rng, sd=1.0):
    """Log mass has this `sd`, and mass has a mean of 1 mg."""
    log_size = rng.normal(0, np.sqrt(sd**2 - RESIDUAL_SD**2), count)
    mass = np.exp(log_size + rng.normal(0, RESIDUAL_SD, count) - sd**2 / 2)
    return pd.DataFrame({"size": np.exp(log_size), "mass_mg": mass})


def subsampled_totals(population, model, sheet, animals, binomial, weighed, rng):
    """The totals of the sheet's samples, each with the `truth` of the whole sample."""
    fraction = sheet.fraction[0]
    rows = np.array([rng.choice(len(population), animals, replace=False) for _ in sheet.index])
    imaged = rng.binomial(animals, fraction, len(sheet)) if binomial else np.full(len(sheet), round(animals * fraction))
    is_imaged = np.arange(animals) < imaged[:, None]
    specimens = population.iloc[rows[is_imaged]].assign(sample=np.repeat(sheet["sample"].to_numpy(), imaged))
    totals = pb.totals(model, specimens, "sample", samples=sheet, use_weights=weighed, seed=int(rng.integers(2**31)))
    return totals.assign(truth=population.mass_mg.to_numpy()[rows].sum(axis=1))


def subsampling_case(population, models, animals, fraction, in_table, binomial, weighed):
    rng = np.random.default_rng([animals, in_table, binomial, weighed])
    sheet = pd.DataFrame({"sample": [f"S{number:03}" for number in range(in_table)], "fraction": fraction})
    tables = SUBSAMPLES if in_table == 1 else 5 * SUBSAMPLES // in_table
    totals = pd.concat(
        subsampled_totals(population, model, sheet, animals, binomial, weighed, rng)
        for model in itertools.islice(itertools.cycle(models), tables)
    )
    lower = totals.biomass_lower_whole_mg
    upper = totals.biomass_upper_whole_mg
    return {"covered": totals.truth.between(lower, upper).mean(), "width": ((upper - lower) / totals.truth).median()}


def subsampling():
    print("Coverage (%): binomial and fixed splits, weighed; the same, estimated. Median width over the true total.")
    for name, population in populations().items():
        models = [pb.fit(population.sample(WEIGHED, random_state=seed), LINE) for seed in range(50)]
        for (animals, fraction), in_table in itertools.product(SPLITS, [SAMPLES_IN_TABLE, 1]):
            cases = pd.DataFrame(
                subsampling_case(population, models, animals, fraction, in_table, binomial, weighed)
                for weighed, binomial in itertools.product([True, False], repeat=2)
            )
            covered = " ".join(f"{100 * share:.1f}" for share in cases.covered)
            widths = f"{cases.width.min():.1f} to {cases.width.max():.1f}"
            print(f"{name} | {fraction:g} of {animals} | {in_table} in the table | {covered} | {widths}", flush=True)


def sieves():
    """Masses are log-normal with an SD of 1.5, and all imaged animals are weighed. A sieve sorts them imperfectly."""
    print("Animals, fractions | sum of estimates over the truth | coverage (%)")
    model = pb.fit(simulated_animals(WEIGHED, np.random.default_rng(0)), LINE)
    names = [f"S{number:04}" for number in range(SIEVED_SAMPLES)]
    for each, cuts, fractions in SIEVINGS:
        rng = np.random.default_rng(1)
        mass = rng.lognormal(0, 1.5, each * len(names))
        part = np.digitize(mass * rng.lognormal(0, 0.3, len(mass)), cuts)
        animals = pd.DataFrame({"sample": np.repeat(names, each), "part": part, "mass_mg": mass, "size": mass})
        imaged = animals[rng.random(len(mass)) < np.array(fractions)[part]]
        rows = [(name, number, fraction) for name in names for number, fraction in enumerate(fractions)]
        sheet = pd.DataFrame(rows, columns=["sample", "part", "fraction"])
        totals = pb.totals(model, imaged.assign(insist=True), "sample", samples=sheet)
        truth = pd.Series(mass.reshape(-1, each).sum(axis=1))
        covered = truth.between(totals.biomass_lower_whole_mg, totals.biomass_upper_whole_mg).mean()
        print(f"{each}, {fractions} | {totals.biomass_whole_mg.sum() / truth.sum():.3f} | {100 * covered:.1f}")


# Sites


def log_normal_counts(sd):
    return lambda mean, rng: rng.poisson(mean * rng.lognormal(-(sd**2) / 2, sd, len(mean)))


def negative_binomial_counts(dispersion):
    return lambda mean, rng: rng.negative_binomial(dispersion, dispersion / (dispersion + mean))


# The mean count of a sample, and how the counts vary.
FIELDS = {
    "log-normal, SD 0.3": (50, log_normal_counts(0.3)),
    "log-normal, SD 1": (50, log_normal_counts(1)),
    "negative binomial, mean 8, k 0.8": (8, negative_binomial_counts(0.8)),
}


def site_study(model, design, mean_count, counts, rng):
    """Means of a reference site, one that is identical, and one with three times its biomass; several times over."""
    sites = np.repeat(["reference", "identical", "threefold"], [design[0], design[1], design[1]])
    sheet = pd.DataFrame(itertools.product(range(PAIRS_IN_TABLE), sites), columns=["pair", "site"])
    sheet = sheet.assign(sample=sheet.index.astype(str), area_m2=1)
    count = counts(mean_count * np.where(sheet.site == "threefold", 3, 1), rng)
    specimens = simulated_animals(count.sum(), rng).assign(sample=np.repeat(sheet["sample"].to_numpy(), count))
    return pb.sample_means(
        model, specimens, sheet, ["pair", "site"], reference="reference", use_weights=False, draws=200
    )


def sites():
    print("In %: identical sites called different | the first site's mean covered | ratio of 3 covered | and found")
    rng = np.random.default_rng(0)
    models = [pb.fit(simulated_animals(WEIGHED, rng), LINE) for _ in range(STUDIES)]
    for (name, (mean_count, counts)), design in itertools.product(FIELDS.items(), DESIGNS):
        means = pd.concat(site_study(model, design, mean_count, counts, rng) for model in models)
        reference = means.query("site == 'reference'").dropna(subset="mean_lower_mg_m2")
        identical = means.query("site == 'identical'").dropna(subset="p_value")
        threefold = means.query("site == 'threefold'").dropna(subset="p_value")
        shares = [
            identical.p_value < 0.05,
            (reference.mean_lower_mg_m2 <= mean_count) & (mean_count <= reference.mean_upper_mg_m2),
            (threefold.ratio_lower <= 3) & (threefold.ratio_upper >= 3),
            threefold.ratio_lower > 1,
        ]
        figures = " | ".join(f"{100 * share.mean():.1f}" for share in shares)
        print(f"{name} | {design[0]} and {design[1]} samples | {figures} | of {len(identical)} tests", flush=True)


if __name__ == "__main__":
    for part in chosen_parts({"subsampling": subsampling, "sieves": sieves, "sites": sites}):
        part()
