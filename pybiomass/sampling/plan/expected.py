"""What each animal is expected to weigh: by the default model where enough are weighed, and otherwise by its size."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, quietly
from pybiomass.io.headers.sizes import dimensions_of
from pybiomass.mass.default_formula import TAXON_SD
from pybiomass.mass.default_predictors import UNIDENTIFIED
from pybiomass.mass.equations.animals import AREA, LENGTH, sizes_of
from pybiomass.mass.equations.making import from_equations
from pybiomass.mass.fitting import fit
from pybiomass.mass.model import Model
from pybiomass.mass.taxa import find_taxon
from pybiomass.sampling.plan.animals import Animals
from pybiomass.stats.weighings import Weighings, batch_shares

LEAST_TO_FIT = 10  # weighings
ASSUMED_SD = 0.66  # of log mass for one taxon and size; four fifths of the default model's prior lies below it
LENGTH_EXPONENT = 2.7  # mass goes with length to this power, and with area to half of it
BETWEEN_TAXA = 0.7  # the exponent between taxa, as a share of that within them: taxa that are long tend to be thin
TYPICAL_SPREAD = 1.5  # the SD of log mass in a catch, for a measure of size whose name does not give its dimensions


class Expected(NamedTuple):
    """Each array has an entry for each animal."""

    mass: np.ndarray
    scatter: np.ndarray  # the variance of its log
    weighings: Weighings  # those so far, less any that cannot be right
    is_in_mg: bool  # if not, only the ratios of the masses are known
    model: Model | None  # None until there are enough weights

    @property
    def is_fitted(self) -> bool:
        return self.model is not None

    @property
    def relative_variance(self) -> np.ndarray:
        """The square of the mass's coefficient of variation."""
        return np.expm1(self.scatter)


def expected_masses(animals: Animals) -> Expected:
    if animals.n_weighings >= LEAST_TO_FIT:
        with suppress(FitError):  # as when all that were weighed have one size; more weights are the cure
            return _from_model(animals)
    return _from_size(animals)


def _from_model(animals: Animals) -> Expected:
    with quietly():
        model = fit(animals.table, size=animals.size_column, taxon=animals.taxon_column or False)
    mass, scatter = _forecast(model, animals.table)
    return Expected(mass, scatter, model.weighings(animals.table), is_in_mg=True, model=model)


def _forecast(model: Model, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's mean and scatter; missing where the model gives none."""
    mass, scatter = np.full((2, len(table)), np.nan)
    with quietly():
        for forecast in model.forecasts(table):
            mass[forecast.rows] = forecast.mean
            scatter[forecast.rows] = forecast.scatter
    return mass, scatter


def _from_size(animals: Animals) -> Expected:
    """A power of the size, times a factor for each taxon, through any weights that there are.

    So the choice rests only on the size and the taxon, which the model will allow for. To choose by any other measure
    that the equations use would bias it.
    """
    mass = (animals.size / np.median(animals.size)) ** _exponent(animals)
    ratio = pd.Series(_by_equations(animals) / mass)
    has_equations = bool(ratio.notna().any())
    if has_equations:
        mass *= ratio.groupby(animals.taxon).transform("median").fillna(ratio.median()).to_numpy()
    else:
        mean_of_taxon = np.bincount(animals.taxon, mass) / np.bincount(animals.taxon)
        mass *= mean_of_taxon[animals.taxon] ** (BETWEEN_TAXA - 1)

    weights = _weights_with_batches_shared(animals.weighings, mass)
    is_known = weights > 0
    if is_known.any():
        mass *= np.median(weights[is_known] / mass[is_known])
    may_be_mixed = (animals.taxon_names == UNIDENTIFIED)[animals.taxon]
    scatter = ASSUMED_SD**2 + TAXON_SD**2 * may_be_mixed
    return Expected(mass, scatter, animals.weighings, is_in_mg=has_equations or bool(is_known.any()), model=None)


def _weights_with_batches_shared(weighings: Weighings, mass: np.ndarray) -> np.ndarray:
    weights = weighings.own.copy()
    members = weighings.batched
    weights[members] = weighings.value[members] * batch_shares(weighings.batch[members], mass[members])
    return weights


def _by_equations(animals: Animals) -> np.ndarray:
    """Each animal's mass by the shipped equations; missing if it has no size in millimetres."""
    table = animals.table
    if not sizes_of(table, LENGTH) and not sizes_of(table, AREA):
        return np.full(len(table), np.nan)
    if animals.taxon_column is not None and find_taxon(table) is None:
        table = table.assign(taxon=table[animals.taxon_column])
    mass, _ = _forecast(from_equations(), table)
    return mass


def _exponent(animals: Animals) -> float:
    dimensions = dimensions_of(animals.size_column)
    if dimensions is not None:
        return LENGTH_EXPONENT / dimensions
    spread = np.log(animals.size).std()
    if spread == 0:
        return 1.0
    return float(np.clip(TYPICAL_SPREAD / spread, LENGTH_EXPONENT / 3, LENGTH_EXPONENT))
