"""How far the shipped equations are from real weights, and from one another.

Usage: python benchmarks/equations.py [real] [studies]   (both by default)
"""

import numpy as np
import pandas as pd
import public_data
from common import chosen_parts, mdape

import pybiomass as pb
from pybiomass.mass.equations.animals import ADULT, LENGTH
from pybiomass.mass.equations.pooling import between_sd_at
from pybiomass.mass.equations.shipped import NearestInTree, shipped_table
from pybiomass.mass.equations.taxonomy import root, taxon_named


def lake():
    table = pd.read_csv(public_data.data_folder("lake-invertebrates") / "length_mass_data_archive.csv")
    table = table.query("no_ind == 1 and BD == 'BL' and M_type == 'DM'").reset_index(drop=True)
    columns = {"Taxon": "taxon", "length_ind": "length_mm", "M_ind": "true_mg"}
    return table[list(columns)].rename(columns=columns), table["Order"]


def insects(file):
    table = pd.read_csv(public_data.data_folder("weighed-insects") / file)
    area = table.area_px / table.px_per_mm**2
    return pd.DataFrame({"taxon": table.taxon, "area_mm2": area, "true_mg": table.mass_mg})


def scores(model, animals, groups):
    """Of the animals' estimates, their total, and the total of each of `groups`."""
    estimates = model.predict(animals)
    truth = animals.true_mg
    total = pb.totals(model, animals.assign(whole="all"), "whole", seed=0).iloc[0]
    parts = pb.totals(model, animals.assign(part=groups), "part", seed=0).set_index("part")
    true_parts = truth.groupby(groups).sum().reindex(parts.index)
    return {
        "animals": len(animals),
        "MdAPE": f"{mdape(estimates, truth):.0%}",
        "covered": f"{truth.between(estimates.pred_lower, estimates.pred_upper).mean():.1%}",
        "total": f"{total.biomass_mg / truth.sum() - 1:+.0%}",
        "interval / truth": f"{total.biomass_lower_mg / truth.sum():.2f} to {total.biomass_upper_mg / truth.sum():.2f}",
        "taxon's error": f"{(parts.biomass_mg / true_parts - 1).abs().median():.0%}",
        "taxa covered": f"{true_parts.between(parts.biomass_lower_mg, parts.biomass_upper_mg).sum()} of {len(parts)}",
    }


def real():
    """No shipped equation is from the lake's authors, and the lines on area are of the BIODISCOVER file alone."""
    model = pb.from_equations()
    assert not model.tidy().source.str.contains("hrlein").any()
    lake_animals, orders = lake()
    scanned = insects("scanner.csv")
    fitted = insects("biodiscover.csv")
    cases = {
        "lake": (lake_animals, lake_animals.taxon),
        "lake, by order": (lake_animals.assign(taxon=orders), lake_animals.taxon),
        "lake, no names": (lake_animals.drop(columns="taxon"), lake_animals.taxon),
        "scanner": (scanned, scanned.taxon),
        "scanner, no names": (scanned.drop(columns="taxon"), scanned.taxon),
        "BIODISCOVER (fitted to these)": (fitted, fitted.taxon),
    }
    print(pd.DataFrame({name: scores(model, *case) for name, case in cases.items()}).T.to_string())


def gaps_between_studies():
    """Each equation on length against what the other studies give for its taxon, as a natural log.

    It is compared at the middle of its range with the nearest pool, with that of its order, and with the general one.
    """
    table = shipped_table().query("predictor == @LENGTH")
    rows = []
    for source, own in table.groupby("source"):
        others = NearestInTree(table[table.source != source])
        for equation in own.itertuples():
            size = np.sqrt(equation.size_min * equation.size_max)
            taxon = taxon_named(equation.taxon)
            stage = ADULT if pd.isna(equation.life_stage) else equation.life_stage
            starts = [taxon, *(above for above in taxon.lineage if above.rank == "order"), root()]
            pools = {others.nearest(start, stage, LENGTH) for start in starts} - {None}
            for pool in pools:
                gap = np.log(equation.a * size**equation.b) - pool.log_mass(size)
                rows.append((source, between_sd_at(pool.taxon), gap, equation.b - pool.line[1]))
    return pd.DataFrame(rows, columns=["source", "sd_in_use", "gap", "slope_gap"])


def root_mean_square(values):
    return np.sqrt(np.mean(values**2))


def studies():
    gaps = gaps_between_studies()
    print("Within a family, within an order, and general:")
    print(gaps.groupby("sd_in_use").gap.agg(["size", root_mean_square]).round(2).to_string())
    near = gaps[gaps.sd_in_use == gaps.sd_in_use.min()]
    by_study = near.groupby("source").gap.agg(["mean", "sem"]).dropna()
    shared = np.sqrt((by_study["mean"] ** 2 - by_study["sem"] ** 2).mean())
    print(f"Shared by the taxa of a study: {shared:.2f}, from {len(by_study)} studies")
    print(f"Of the exponent: {root_mean_square(near.slope_gap):.2f}")


if __name__ == "__main__":
    for part in chosen_parts({"real": real, "studies": studies}):
        part()
