"""How precise the total will be, before the weights are known.

The default model is linear in its effects, so their covariance after some weighings depends only on which animals
those are. To first order, the error of the total is that of the effects at the unweighed animals, each counted by its
mass, plus those animals' own scatter.

Once there is a fitted model, that is set right by the interval that the model gives now, and has a margin in case the
further weights scatter more than those so far.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse, special
from scipy.sparse.linalg import spsolve

from pybiomass.errors import quietly
from pybiomass.mass.default_formula import BEND_SD, PLACE_SD, SLOPE_SD, TAXON_SD
from pybiomass.mass.places import find_places, text_or_missing
from pybiomass.sampling.plan.animals import Animals
from pybiomass.sampling.plan.expected import Expected
from pybiomass.sampling.sums import Sums
from pybiomass.sampling.totals import DRAWS, LEVEL
from pybiomass.stats.weighings import batch_shares

ASSURANCE = 0.9  # the chance that the further weights scatter no more than is allowed for

_VAGUE_SD = 100.0
_MOST_NUMBERS_DRAWN = 40_000_000
_LEAST_DRAWS = 400
_DF_PER_WEIGHING = 0.5  # behind the scatter; the rest go into the taxa's lines, and into how the scatter changes


@dataclass(frozen=True, eq=False)
class Precision:
    animals: Animals
    expected: Expected
    design: sparse.csr_array  # (animals, effects), scaled so that each effect's prior has an SD of 1

    @classmethod
    def of(cls, animals: Animals, expected: Expected) -> Precision:
        return cls(animals, expected, _design(animals, expected))

    def after(self, weighing: np.ndarray) -> float:
        """Half the width of the total's interval, as a share of the total.

        `weighing` is a code that the animals of one further weighing share, and -1 for the others.
        """
        half_width = self._to_first_order(weighing)
        if not self.expected.is_fitted:
            return half_width
        n_before = self.animals.n_weighings
        n_further = len(np.unique(weighing[weighing >= 0]))
        # What the first order leaves out is mostly the variances' own error, which falls with the root of the number.
        fading = np.sqrt(n_before / (n_before + n_further))
        return half_width * self._correction**fading * _margin(n_before, n_further)

    @cached_property
    def _correction(self) -> float:
        """The interval that the weights so far give, as a multiple of the first-order one."""
        first_order = self._to_first_order(np.full(len(self.animals), -1))
        if first_order == 0:  # every animal is weighed
            return 1.0
        return _present_half_width(self.animals, self.expected) / first_order

    def _to_first_order(self, weighing: np.ndarray) -> float:
        earlier = self._earlier_weighings()
        weighing = np.where(weighing >= 0, weighing + earlier.max() + 1, earlier)
        part = self.animals.stands_for * self.expected.mass
        n_unweighed = self.animals.n_animals - (weighing >= 0)
        unweighed_share = part / part.sum() * n_unweighed / self.animals.n_animals

        rows, variance = self._observations(weighing)
        information = rows.T @ sparse.diags_array(1 / variance) @ rows + sparse.eye_array(self.design.shape[1])
        gradient = self.design.T @ unweighed_share
        of_effects = gradient @ spsolve(information.tocsc(), gradient)
        of_animals = (unweighed_share**2 / np.maximum(n_unweighed, 1)) @ self.expected.relative_variance
        quantile = special.stdtrit(max(_DF_PER_WEIGHING * len(variance), 1), (1 + LEVEL) / 2)
        return float(quantile * np.sqrt(of_effects + of_animals))

    def _earlier_weighings(self) -> np.ndarray:
        weighings = self.expected.weighings
        code = np.where(weighings.batched, weighings.batch + len(self.animals), np.arange(len(self.animals)))
        return np.where(weighings.weighed, code, -1)

    def _observations(self, weighing: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        """Each weighing's row of the design, and its variance. A batch is the mean of its members, by their masses."""
        members = np.flatnonzero(weighing >= 0)
        codes, distinct = pd.factorize(weighing[members])
        share = batch_shares(codes, self.expected.mass[members])
        averaging = sparse.csr_array((share, (codes, members)), (len(distinct), len(self.animals)))
        return averaging @ self.design, averaging.power(2) @ self.expected.relative_variance


def _present_half_width(animals: Animals, expected: Expected) -> float:
    """From the draws of `totals`, without those for subsampling."""
    assert expected.model is not None
    with quietly():
        sums = Sums.of(
            expected.model, animals.table, None, animals.samples, use_weights=True, frames=None, per_frame=False
        )
    fraction = np.ones(len(sums.mass)) if sums.cells.fraction is None else sums.cells.fraction
    draws = int(np.clip(_MOST_NUMBERS_DRAWN // len(animals), _LEAST_DRAWS, DRAWS))
    drawn = next(sums.model_draws(1 / fraction[:, None], draws, seed=0), None)
    if drawn is None:  # each counted row was weighed whole
        return 0.0
    lower, upper = np.quantile(drawn.sums, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    [total] = sums.cells.sum(sums.scaled_mass)
    return float((upper - lower) / 2 / total)


def _margin(n_before: int, n_further: int) -> float:
    """How much the estimate of the scatter's SD may grow. The ratio of the further to the earlier variance is F."""
    if n_further == 0:
        return 1.0
    ratio = special.fdtri(_DF_PER_WEIGHING * n_further, _DF_PER_WEIGHING * n_before, ASSURANCE)
    return float(np.sqrt((n_before + n_further * ratio) / (n_before + n_further)))


def _design(animals: Animals, expected: Expected) -> sparse.csr_array:
    """The default model's effects, with its priors. The size is scaled to be in proportion to mass."""
    size = np.log(animals.size) - np.log(animals.size).mean()
    if np.ptp(size) > 0:
        size *= np.log(expected.mass).std() / size.std()
    ones = np.ones(len(animals))
    blocks = [sparse.csr_array(np.column_stack([_VAGUE_SD * ones, _VAGUE_SD * size, BEND_SD * size**2]))]
    if animals.taxon_column is not None:
        blocks += [_by_level(animals.taxon, TAXON_SD * ones), _by_level(animals.taxon, SLOPE_SD * size)]
    for place in find_places(animals.table, animals.taxon_column):
        codes, _ = pd.factorize(text_or_missing(animals.table, place), use_na_sentinel=False)
        blocks.append(_by_level(codes, PLACE_SD * ones))
    return sparse.hstack(blocks, format="csr")


def _by_level(codes: np.ndarray, values: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((values, (np.arange(len(codes)), codes)))
