"""Draws of the mass that was not imaged, where only a fraction of a sample was.

It has two parts. Animals like those that were imaged are a compound Poisson sum, taken as a gamma with that sum's mean
and variance. But masses are skewed, so a small subsample usually lacks the heaviest animals, and then shows no sign
of them. So some of the draws add what one more imaged animal would stand for, as in Fay and Feuer's gamma interval.
Its mass is the greatest of n + 1 from a log-normal, where n were imaged. Each part of a sample has such an animal of
its own, since the fine sieve cannot have missed one like the large animals that were picked whole.

The constants were chosen by simulation, for coverage against width. benchmarks/sampling.py measures both.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from pybiomass.errors import warn
from pybiomass.sampling.cells import Cells

_CHANCE_OF_MISSED = 0.4
_MOST_DEVIATE = 2.5  # of the missed animal's log mass, so that the tails are finite
_PRIOR_SD = 2.0  # of log mass, as in a mixed sample of invertebrates
_PRIOR_DF = 4
_LEAST_KEPT = 0.5  # of the gamma part, when it makes room for the missed animal


@dataclass(frozen=True)
class Subsampling:
    """Each array has an entry for each cell."""

    mean: np.ndarray  # of the mass that was not imaged
    shape: np.ndarray  # of its gamma
    missed: list[MissedAnimal]  # for each name of a part
    is_subsampled: np.ndarray

    @classmethod
    def of(cls, cells: Cells, mass: np.ndarray) -> Subsampling:
        """For cells that have a sample sheet, and the `mass` of each imaged animal."""
        crossing = cells.crossing
        fraction = cells.fraction
        assert crossing is not None
        assert fraction is not None
        not_imaged = 1 / fraction - 1  # for each animal that was
        mean = cells.sum(mass * not_imaged)
        variance = cells.sum(mass**2 * not_imaged / fraction)
        shape = np.divide(mean**2, variance, out=np.ones(len(cells)), where=(variance > 0) & (mean != 0))

        is_subsampled = crossing.least_fraction < 1
        if is_subsampled.any() and not (mass * cells.n_animals > 0).any():
            warn("No animal has a mass, so there is no limit for what the subsamples missed.")
        missed = [MissedAnimal.of(cells, mass, int(part)) for part in np.flatnonzero(is_subsampled.any(axis=0))]
        return cls(mean, shape, missed, is_subsampled.any(axis=1))

    def draw(self, cells: np.ndarray, expected: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The (cells, draws) mass that was not imaged, given the model's draws of what it is `expected` to be."""
        draws = expected.shape[1]
        drawn = np.zeros((len(cells), draws))
        for animal in self.missed:
            drawn += animal.draw(cells, draws, rng)

        found = self.mean[cells] != 0
        mean = self.mean[cells[found], None]
        shape = self.shape[cells[found], None]
        # The estimate is unbiased as it is, so the gamma part gives up what the missed animal adds on average.
        kept = np.maximum(1 - drawn[found].mean(axis=1, keepdims=True) / np.abs(mean), _LEAST_KEPT)
        drawn[found] += expected[found] * kept * rng.standard_gamma(shape, (len(shape), draws)) / shape
        return drawn


@dataclass(frozen=True)
class MissedAnimal:
    """One more animal, that the subsample of one part of the samples might have held. Each array is by cell."""

    least_fraction: np.ndarray  # among the cell's samples
    count: np.ndarray  # of imaged animals in those that were subsampled
    log_mean: np.ndarray  # of the mass of an animal of the cell's kind
    log_sd: np.ndarray

    @classmethod
    def of(cls, cells: Cells, mass: np.ndarray, part: int) -> MissedAnimal:
        crossing = cells.crossing
        assert crossing is not None
        assert cells.fraction is not None
        weight = _weights_for_part(cells, mass, part)
        alike = weight > 0
        kind = crossing.kind[cells.codes[alike]]
        log_mean, log_sd = _log_normals(np.log(mass[alike]), (weight * cells.n_animals)[alike], kind, len(cells))
        count = cells.sum(weight * (cells.fraction < 1))
        return cls(crossing.least_fraction[:, part], count, log_mean[crossing.kind], log_sd[crossing.kind])

    def draw(self, cells: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        """The (cells, draws) mass that it would stand for."""
        subsampled = self.least_fraction[cells, None] < 1
        present = subsampled & (rng.random((len(cells), draws), np.float32) < _CHANCE_OF_MISSED)
        cell = np.repeat(cells, present.sum(axis=1))

        greatest_quantile = rng.random(len(cell)) ** (1 / (self.count[cell] + 1))
        deviate = np.minimum(special.ndtri(greatest_quantile), _MOST_DEVIATE)
        mass = np.exp(self.log_mean[cell] + self.log_sd[cell] * deviate)
        fraction = self.least_fraction[cell]
        animals = rng.standard_gamma(1 - fraction) / fraction  # 1/fraction - 1 on average, as for any imaged animal

        missed = np.zeros(present.shape)
        missed[present] = animals * mass
        return missed


def _weights_for_part(cells: Cells, mass: np.ndarray, part: int) -> np.ndarray:
    """What each animal counts for in the log-normal of a part's missed animal.

    A coarse sieve holds the upper tail of the masses, which is no log-normal by itself. So the lighter parts are taken
    too, as if they had been imaged at this part's fraction. The heavier ones are not.
    """
    assert cells.crossing is not None
    assert cells.fraction is not None
    parts = cells.crossing.part
    known = mass * cells.n_animals > 0
    in_part = known & (parts == part)
    if not in_part.any():
        return known.astype(float)
    n_known = np.bincount(parts, cells.n_animals * known)
    log_mass = np.log(mass, out=np.zeros(len(mass)), where=known)
    typical = np.bincount(parts, cells.n_animals * log_mass) / np.maximum(n_known, 1)
    is_lighter = known & (typical[parts] < typical[part])
    fraction = np.average(cells.fraction[in_part], weights=cells.n_animals[in_part])
    return in_part + is_lighter * fraction / cells.fraction


def _log_normals(
    log_mass: np.ndarray, n_animals: np.ndarray, kind: np.ndarray, kinds: int
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the predictive SD of log mass for each kind. A kind with no mass gets those of all the animals.

    A kind's variance is shrunk to the one within the other kinds, and that to a prior.
    """
    if len(log_mass) == 0:
        return np.full(kinds, np.nan), np.full(kinds, np.nan)
    count = np.bincount(kind, n_animals, kinds)
    divisor = np.maximum(count, 1)
    mean = np.bincount(kind, n_animals * log_mass, kinds) / np.where(count > 0, count, 1)
    squares = np.bincount(kind, n_animals * (log_mass - mean[kind]) ** 2, kinds)
    df = divisor - 1
    within_others = _shrunk(squares.sum() - squares, df.sum() - df, _PRIOR_SD**2)
    variance = _shrunk(squares, df, within_others) * (1 + 1 / divisor)

    overall_mean = np.average(log_mass, weights=n_animals)
    overall = _shrunk(n_animals @ (log_mass - overall_mean) ** 2, n_animals.sum() - 1, _PRIOR_SD**2)
    return np.where(count > 0, mean, overall_mean), np.sqrt(np.where(count > 0, variance, overall))


def _shrunk(squares: np.ndarray, df: np.ndarray | int, prior_variance: np.ndarray | float) -> np.ndarray:
    return (squares + _PRIOR_DF * prior_variance) / (df + _PRIOR_DF)
