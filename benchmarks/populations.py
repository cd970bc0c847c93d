"""Animals whose true masses are known, for the studies of totals: three real tables, and simulated populations."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import pybiomass as pb


def _read(*path):
    return pd.read_csv(Path(os.environ["PYBIOMASS_TEST_DATA"]).joinpath(*path))


def insects():
    table = _read("weighed-insects", "biodiscover.csv")
    return pd.DataFrame({"taxon": table.taxon, "size": table.area_px, "mass_mg": table.mass_mg})


def lake():
    table = _read("lake-invertebrates", "length_mass_data_archive.csv")
    table = table.query("no_ind == 1 and BD == 'BL' and M_type == 'DM'").reset_index(drop=True)
    return pd.DataFrame({"taxon": table.Taxon, "size": table.length_ind, "mass_mg": table.M_ind})


def moths():
    table = _read("moths", "moth_data.csv").query("DRY_MASS > 0").reset_index(drop=True)
    return pd.DataFrame({"taxon": table.FAMILY, "size": table.FOREWING_LENGTH, "mass_mg": table.DRY_MASS})


REAL = {"insects": insects, "lake": lake, "moths": moths}


@dataclass(frozen=True)
class Population:
    """Simulated taxa, each with its own line of log mass on log area."""

    weighed: tuple[int, ...] = (30,) * 5  # in each taxon
    unweighed: int = 100  # in each taxon
    taxon_sd: float = 0.5
    slope_sd: float = 0.12
    size_sd: float = 0.7
    residual_sds: tuple[float, float] = (0.3, 0.3)  # the taxa's are evenly spaced between these
    typical_mg: float = 0.2
    bend: float = 0.0
    samples: int = 0
    sample_sd: float = 0.0

    def draw(self, rng):
        """`true_mg` for every animal, and `mass_mg` for those that are weighed."""
        taxa = len(self.weighed)
        taxon = np.repeat(np.arange(taxa), np.array(self.weighed) + self.unweighed)
        log_size = rng.normal(0, self.size_sd, len(taxon))
        heights = rng.normal(0, self.taxon_sd, taxa)
        slopes = rng.normal(1.4, self.slope_sd, taxa)
        residual_sds = rng.permutation(np.linspace(*self.residual_sds, taxa))
        log_ratio = heights[taxon] + slopes[taxon] * log_size + self.bend * log_size**2
        log_ratio += rng.normal(0, residual_sds[taxon])

        table = pd.DataFrame({"taxon": [f"t{code:02}" for code in taxon], "area_px": np.exp(9 + log_size)})
        table["residual_sd"] = residual_sds[taxon]
        if self.samples:
            sample = rng.integers(self.samples, size=len(taxon))
            table["sample"] = [f"s{code:02}" for code in sample]
            log_ratio += rng.normal(0, self.sample_sd, self.samples)[sample]
        table["true_mg"] = self.typical_mg * np.exp(log_ratio)
        is_weighed = table.groupby("taxon").cumcount() < np.array(self.weighed)[taxon]
        return table.assign(mass_mg=table.true_mg.where(is_weighed))


@dataclass(frozen=True)
class Catch:
    """Simulated animals as a net catches them: a few taxa are common, most are rare, and each has its own sizes."""

    count: int = 1000
    taxa: int = 12
    size_sd: float = 0.6  # of log area, within taxa and between them
    taxon_sd: float = 0.5
    thinning: float = 0.0  # how far a taxon's height falls with its mean log area, as where the long ones are thin
    residual_sd: float = 0.4  # each taxon's is within a factor of about 1.5 of this
    trend: float = 0.0  # of the log of that SD, with log area
    bend: float = 0.0
    tail_df: float = 1000  # of the residuals, which are Student's
    is_named: bool = True  # whether the table gives the taxa

    def draw(self, rng):
        """`specimen`, `taxon`, `area_px` and `true_mg`."""
        abundance = rng.lognormal(0, 1.3, self.taxa)
        taxon = rng.choice(self.taxa, self.count, p=abundance / abundance.sum())
        mean_sizes = rng.normal(0, self.size_sd, self.taxa)
        log_size = rng.normal(mean_sizes[taxon], self.size_sd)
        heights = rng.normal(-self.thinning * mean_sizes, self.taxon_sd)
        slopes = rng.normal(1.4, 0.12, self.taxa)
        residual_sd = self.residual_sd * rng.lognormal(0, 0.2, self.taxa)[taxon] * np.exp(self.trend * log_size)
        residual = residual_sd * rng.standard_t(self.tail_df, self.count) * np.sqrt(1 - 2 / self.tail_df)
        log_mass = heights[taxon] + slopes[taxon] * log_size + self.bend * log_size**2 + residual
        names = pd.DataFrame({"specimen": np.arange(self.count), "taxon": taxon}).astype("str")
        if not self.is_named:
            names = names.drop(columns="taxon")
        return names.assign(area_px=np.exp(9 + log_size), true_mg=np.exp(log_mass))


def summed(model, table, by, seed):
    """`totals` beside the truth, with whether each interval holds it."""
    table = table if by else table.assign(total="all")
    by = by or "total"
    found = pb.totals(model, table, by, draws=1000, seed=seed).set_index(by)
    truth = table.groupby(by).true_mg.sum()
    return pd.DataFrame(
        {
            "truth": truth,
            "estimate": found.biomass_mg,
            "covered": truth.between(found.biomass_lower_mg, found.biomass_upper_mg),
            "width": found.biomass_upper_mg - found.biomass_lower_mg,
        }
    )
