"""What each animal is expected to weigh: by the default model where enough are weighed, and otherwise by its size."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from pybiomass.errors import FitError, quietly
from pybiomass.mass.fitting import fit
from pybiomass.sampling.plan.animals import Animals, dimensions_of
from pybiomass.stats.weighings import Weighings

LEAST_TO_FIT = 10  # weighings
ASSUMED_SD = 0.45  # of log mass, among animals of one taxon and size
EXPONENT_PER_DIMENSION = 0.9  # mass goes with length to the power 2.7, and with area to the power 1.35
TYPICAL_SPREAD = 1.5  # the SD of log mass in a catch, for a measure of size whose name does not give its dimensions


class Expected(NamedTuple):
    """Each array has an entry for each animal."""

    mass: np.ndarray
    scatter: np.ndarray  # the variance of its log
    weighings: Weighings  # those so far, less any that cannot be right
    is_in_mg: bool  # if not, only the ratios of the masses are known
    is_fitted: bool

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
        forecasts = model.forecasts(animals.table)
    mass, scatter = np.full((2, len(animals)), np.nan)
    for forecast in forecasts:
        mass[forecast.rows] = forecast.mean
        scatter[forecast.rows] = forecast.scatter
    return Expected(mass, scatter, model.weighings(animals.table), is_in_mg=True, is_fitted=True)


def _from_size(animals: Animals) -> Expected:
    """A power of the size, through any weights that there are."""
    mass = (animals.size / np.median(animals.size)) ** _exponent(animals)
    weights = animals.weighings.own
    is_known = weights > 0
    if is_known.any():
        mass *= np.median(weights[is_known] / mass[is_known])
    scatter = np.full(len(animals), ASSUMED_SD**2)
    return Expected(mass, scatter, animals.weighings, is_in_mg=bool(is_known.any()), is_fitted=False)


def _exponent(animals: Animals) -> float:
    dimensions = dimensions_of(animals.size_column)
    if dimensions is not None:
        return 3 * EXPONENT_PER_DIMENSION / dimensions
    spread = max(np.log(animals.size).std(), TYPICAL_SPREAD / (3 * EXPONENT_PER_DIMENSION))
    return max(TYPICAL_SPREAD / spread, EXPONENT_PER_DIMENSION)
