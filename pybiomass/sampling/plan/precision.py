"""How precise the total will be, before the weights are known.

The default model is linear in its effects, so their covariance after some weighings depends only on which animals
those are. To first order, the error of the total is that of the effects at the unweighed animals, each counted by its
mass, plus those animals' own scatter.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special
from scipy.sparse.linalg import spsolve

from pybiomass.mass.default_formula import BEND_SD, PLACE_SD, SLOPE_SD, TAXON_SD
from pybiomass.mass.places import find_places, text_or_missing
from pybiomass.sampling.plan.animals import Animals
from pybiomass.sampling.plan.expected import Expected
from pybiomass.sampling.totals import LEVEL
from pybiomass.stats.weighings import batch_shares

_VAGUE_SD = 100.0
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
        earlier = self._earlier_weighings()
        weighing = np.where(weighing >= 0, weighing + earlier.max() + 1, earlier)
        part = self.animals.stands_for * self.expected.mass
        unweighed_share = np.where(weighing >= 0, 0, part / part.sum())

        rows, variance = self._observations(weighing)
        information = rows.T @ sparse.diags_array(1 / variance) @ rows + sparse.eye_array(self.design.shape[1])
        gradient = self.design.T @ unweighed_share
        of_effects = gradient @ spsolve(information.tocsc(), gradient)
        of_animals = unweighed_share**2 @ self.expected.relative_variance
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
