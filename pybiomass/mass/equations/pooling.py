"""One forecast from several equations, with the error of borrowing them from other studies."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.io.headers.units import MG_PER_UNIT
from pybiomass.mass.equations.animals import Kind
from pybiomass.mass.equations.table import LOG_BASES, POWER_FORM
from pybiomass.mass.equations.taxonomy import Taxon
from pybiomass.stats.forecast import Forecast, stated_forecast

# SDs of natural-log mass, rounded from what `benchmarks/equations.py studies` measures on the shipped equations. The
# first three are of one study's equation about the other studies' nearest ones, by the rank at which those are found.
WITHIN_FAMILY_SD = 0.55
WITHIN_ORDER_SD = 0.8
GENERAL_SD = 1.1  # more than is measured, since few of the equations are for worms, which are the furthest off
STUDY_SD = 0.4  # the part of those that all the taxa of one study share
SLOPE_SD = 0.4  # of the exponent, which matters beyond an equation's range of sizes
_REACH = 2  # SDs, at which the interval of an animal whose stage is in doubt reaches the other stage's estimate


def between_sd_at(taxon: Taxon) -> float:
    if taxon.is_general:
        return GENERAL_SD
    return WITHIN_FAMILY_SD if taxon.is_within_family else WITHIN_ORDER_SD


@dataclass(frozen=True, eq=False)
class Pool:
    """Equations of one predictor that are used together. Their estimate is the weighted geometric mean of theirs."""

    equations: pd.DataFrame
    name: str  # of the taxon that they stand for
    taxon: Taxon | None  # None for a name that is not in the tree
    between_sd: float  # of its estimates, for another study's animals

    @property
    def predictor(self) -> str:
        return self.equations["predictor"].iloc[0]

    @cached_property
    def weights(self) -> np.ndarray:
        """Each study counts equally, however many equations it gives. One with no source is a study of its own."""
        studies = self.equations["source"]
        weights = 1 / studies.map(studies.value_counts()).to_numpy(float, na_value=1.0)
        return weights / weights.sum()

    @cached_property
    def _log_units(self) -> np.ndarray:
        return self.equations["log_base"].map(LOG_BASES).to_numpy(float)

    @cached_property
    def lines(self) -> np.ndarray:
        """A row for each equation, with its intercept and slope for the natural log of mass in mg."""
        equations = self.equations
        intercepts = equations["a"].to_numpy() * self._log_units
        is_power = (equations["log_base"] == POWER_FORM).to_numpy()
        intercepts[is_power] = np.log(intercepts[is_power])
        factor = equations["unit"].map(MG_PER_UNIT) * equations["scale"].fillna(1)
        factor *= (1 - equations["ash_share"].fillna(0)) / (1 - equations["ethanol_loss"].fillna(0))
        return np.column_stack([intercepts + np.log(factor.to_numpy(float)), equations["b"]])

    @property
    def line(self) -> np.ndarray:
        return self.weights @ self.lines

    def log_mass(self, sizes: np.ndarray) -> np.ndarray:
        intercept, slope = self.line
        return intercept + slope * np.log(sizes)

    @property
    def residual_sd(self) -> float:
        """Of the natural log, from those equations that state one; missing if none does."""
        variances = (self.equations["residual_sd"].to_numpy() * self._log_units) ** 2
        is_stated = ~np.isnan(variances)
        if not is_stated.any():
            return np.nan
        return float(np.sqrt(np.average(variances[is_stated], weights=self.weights[is_stated])))

    @property
    def size_range(self) -> tuple[float, float]:
        """That of all its equations together. An end is missing if any of them states none."""
        return self.equations["size_min"].min(skipna=False), self.equations["size_max"].max(skipna=False)

    def beyond_range(self, sizes: np.ndarray) -> np.ndarray:
        """How far each size is outside the range, as a natural log."""
        return distance_from_range(sizes, *self.size_range)

    def between_variance(self, sizes: np.ndarray) -> np.ndarray:
        """The usual variance between studies, or that of these equations if it is more; and more outside the range."""
        intercepts, slopes = (self.lines - self.line).T
        logs = np.log(sizes)
        weights = self.weights
        spread = (
            weights @ intercepts**2 + 2 * logs * (weights @ (intercepts * slopes)) + logs**2 * (weights @ slopes**2)
        )
        extrapolation = (SLOPE_SD * self.beyond_range(sizes)) ** 2 if self.between_sd else 0.0
        return np.maximum(self.between_sd**2 + extrapolation, spread)

    @property
    def label(self) -> str:
        name = self.taxon.full_name if self.taxon is not None and self.taxon.name == self.name else self.name
        if len(self.equations) == 1:
            return f"equation for {name}"
        return f"{len(self.equations)} equations for {name}"

    def details(self) -> dict[str, str | None]:
        """Columns for `predict`."""
        intercept, slope = self.line
        stages = self.equations["life_stage"].dropna().unique()
        return {
            "equation_taxon": self.name,
            "equation_rank": None if self.taxon is None else self.taxon.rank,
            "equation_stage": stages[0] if len(stages) == 1 else None,
            "equation": f"{np.exp(intercept):.4g} × {self.predictor}^{slope:.4g}",
            "equation_source": "; ".join(sorted(self.equations["source"].dropna().unique())) or None,
        }


def distance_from_range(sizes: np.ndarray, size_min: float, size_max: float) -> np.ndarray:
    """The natural log of the factor by which each size is outside a range, whose ends may be missing; 0 within it."""
    return np.log(np.fmax(np.fmax(size_min / sizes, sizes / size_max), 1))


class Use(NamedTuple):
    """The rows of a table that take one pool."""

    kind: Kind
    pool: Pool
    rows: np.ndarray
    sizes: np.ndarray
    columns: np.ndarray  # that each size is from
    flags: dict[str, bool]
    other_stage: Pool | None = None  # which would apply if the stage was assumed wrongly, where that is likely

    def forecast(self) -> Forecast:
        pool = self.pool
        centre = pool.log_mass(self.sizes)
        n = pool.equations["n"].sum(skipna=False)
        stream = f"{pool.name} by {pool.predictor}"
        forecast = stated_forecast(
            self.rows, pool.label, centre, pool.residual_sd, np.inf if np.isnan(n) else n, stream
        )

        between = pool.between_variance(self.sizes)
        of_study = np.minimum(between, STUDY_SD**2)
        forecast = forecast.borrowed("another study", of_study).borrowed(f"borrowed {stream}", between - of_study)
        if self.other_stage is not None:
            gap = self.other_stage.log_mass(self.sizes) - centre
            forecast = forecast.borrowed("life stage", (gap / _REACH) ** 2)

        flags = {name: np.full(len(self.rows), raised) for name, raised in self.flags.items()}
        forecast = forecast.flagged(flag_extrapolated=pool.beyond_range(self.sizes) > 0, **flags)
        return replace(forecast, details=pool.details())
