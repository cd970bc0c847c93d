"""The loads that could go on the balance: an animal alone, or a batch of those that are too light for it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.sampling.plan.animals import Animals

MARGIN = 2  # a load is expected to weigh this many times the balance's limit, so that few fall below it
MOST_IN_BATCH = 50


class Loads(NamedTuple):
    """Each array has an entry for each animal."""

    code: np.ndarray  # shared by the members of a batch; they run from 0 with no gaps
    is_too_light: np.ndarray  # even for a batch
    is_whole_row: np.ndarray  # whether all the animals of a counted row go on the balance, and not one of them

    @classmethod
    def single(cls, count: int) -> Loads:
        return cls(np.arange(count), np.zeros(count, bool), np.zeros(count, bool))

    @classmethod
    def above_limit(cls, animals: Animals, mass_mg: np.ndarray, limit_mg: float) -> Loads:
        """A batch holds animals of one taxon that are next to each other in mass. A counted row is its own batch."""
        least_mg = MARGIN * limit_mg
        # A run of light animals that is cut at every multiple of this falls short of it by less than one of them.
        batch_mg = 2 * least_mg
        is_light = animals.is_available & (mass_mg < least_mg)
        is_whole_row = is_light & (animals.n_animals > 1)
        is_batched = is_light & ~is_whole_row & (mass_mg * MOST_IN_BATCH >= batch_mg)

        light = pd.DataFrame({"taxon": animals.taxon, "mass": mass_mg})[is_batched]
        light = light.sort_values("mass", ascending=False, kind="stable")
        by_taxon = light.groupby("taxon")["mass"]
        whole_batches = np.maximum(by_taxon.transform("sum") // batch_mg, 1)
        number = np.minimum(by_taxon.cumsum() // batch_mg, whole_batches - 1)  # what is left over joins the last

        code = np.arange(len(animals))
        code[light.index] = len(animals) + light.groupby(["taxon", number.rename("number")]).ngroup()
        is_too_light = is_light & (np.bincount(code, mass_mg * animals.n_animals)[code] < least_mg)

        last_resort = _heaviest_of_unweighable_taxa(animals, mass_mg, is_too_light)
        code[last_resort] = code.max() + 1 + animals.taxon[last_resort]
        is_too_light[last_resort] = False
        return cls(pd.factorize(code)[0], is_too_light, is_whole_row)

    @property
    def members(self) -> np.ndarray:
        """How many animals each load has."""
        return np.bincount(self.code)

    def sum(self, values: np.ndarray) -> np.ndarray:
        """For each load, of a value for each animal."""
        return np.bincount(self.code, values)

    def first(self, values: np.ndarray) -> np.ndarray:
        """For each load, the value of its first animal."""
        _, first_members = np.unique(self.code, return_index=True)
        return values[first_members]


def _heaviest_of_unweighable_taxa(animals: Animals, mass_mg: np.ndarray, is_too_light: np.ndarray) -> np.ndarray:
    """A batch for each taxon that would get no weight at all. Its expected mass is rough, so it is worth a try."""
    gets_weight = animals.weighings.weighed | (animals.is_available & ~is_too_light)
    is_left_out = is_too_light & (animals.n_animals == 1) & ~np.isin(animals.taxon, animals.taxon[gets_weight])
    left_out = pd.DataFrame({"taxon": animals.taxon, "mass": mass_mg})[is_left_out]
    heaviest_first = left_out.sort_values("mass", ascending=False, kind="stable")
    return heaviest_first.groupby("taxon").head(MOST_IN_BATCH).index.to_numpy()
