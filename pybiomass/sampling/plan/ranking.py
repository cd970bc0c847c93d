"""The order in which to weigh, so that the first n are a good plan for any n.

A stratum is a run of loads in order of size. The most important one is taken up next. If none of its loads is weighed,
one is drawn, with a chance in proportion to its importance. Otherwise it is cut into halves of equal importance. So
earlier weighings count where they lie, and a load that is important enough ends as a stratum of its own.

There are two sets of strata: each taxon's, whose importance is their share of the biomass; and those of all the animals
together, which see to it that no part of the range of sizes is left out.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.io.text import as_text
from pybiomass.sampling.plan.animals import Animals
from pybiomass.sampling.plan.batches import Loads
from pybiomass.sampling.plan.expected import Expected

WEIGHINGS_PER_SIZE_CLASS = 5

FOR_TAXON = "first of its taxon"
FOR_RANGE = "range of sizes"
FOR_BIOMASS = "biomass"


class Choice(NamedTuple):
    load: int
    reason: str


class Candidates(NamedTuple):
    """Each array has an entry for each load."""

    taxon: np.ndarray
    size: np.ndarray
    members: np.ndarray
    importance: np.ndarray
    luck: np.ndarray  # exponential; the least luck over importance wins a draw
    is_weighed: np.ndarray
    is_available: np.ndarray

    @classmethod
    def of(cls, animals: Animals, expected: Expected, loads: Loads, seed: int) -> Candidates:
        importance = animals.stands_for * expected.mass * np.sqrt(expected.scatter)  # as in Neyman's allocation
        return cls(
            taxon=loads.first(animals.taxon),
            size=loads.sum(animals.size) / loads.members,
            members=loads.members,
            importance=loads.sum(importance),
            luck=loads.first(_luck(animals.table["specimen"], seed)),
            is_weighed=loads.first(expected.weighings.weighed),
            is_available=loads.first(animals.is_available & ~loads.is_too_light),
        )

    @property
    def unweighed_taxa(self) -> np.ndarray:
        """Those of which none is weighed, and one could be."""
        return np.setdiff1d(self.taxon[self.is_available], self.taxon[self.is_weighed])


def _luck(names: pd.Series, seed: int) -> np.ndarray:
    """Each animal's own random number. It goes by the name, so a plan changes little when other animals are added."""
    hashes = pd.util.hash_array((f"{seed}:" + as_text(names)).to_numpy(object), categorize=False)
    return -np.log((hashes + 0.5) / 2.0**64)


def ranked(candidates: Candidates, every_taxon_first: bool) -> Iterator[Choice]:
    """All the available loads, the most useful first."""
    is_weighed = candidates.is_weighed.copy()
    by_size = np.lexsort((candidates.luck, candidates.size))
    taxa = [loads.to_numpy() for _, loads in pd.Series(by_size).groupby(candidates.taxon[by_size])]
    of_biomass = _Strata(candidates, is_weighed, candidates.importance, taxa)
    of_sizes = _Strata(candidates, is_weighed, _share_of_range(candidates.members, by_size), [by_size])

    if every_taxon_first:
        for taxon in sorted(candidates.unweighed_taxa, key=lambda taxon: -of_biomass.importance_of(taxa[taxon])):
            yield Choice(of_biomass.weigh_one_of(taxa[taxon]), FOR_TAXON)

    while (stratum := of_biomass.most_important()) is not None:
        widest_gap = of_sizes.most_important()
        size_classes = is_weighed.sum() / WEIGHINGS_PER_SIZE_CLASS
        if widest_gap is not None and of_sizes.importance_of(widest_gap) * size_classes >= 1:
            yield Choice(of_sizes.weigh_one_of(widest_gap), FOR_RANGE)
        else:
            yield Choice(of_biomass.weigh_one_of(stratum), FOR_BIOMASS)


def _share_of_range(members: np.ndarray, by_size: np.ndarray) -> np.ndarray:
    """Chebyshev's spacing of the ranks, so that classes of equal share are narrowest at the two ends."""
    ranks = np.cumsum(members[by_size]) / members.sum()
    shares = np.empty(len(by_size))
    shares[by_size] = np.diff(np.arccos(1 - 2 * ranks), prepend=0) / np.pi
    return shares


class _Strata:
    """A queue of strata, each an array of loads in order of size. `is_weighed` is shared with other queues."""

    def __init__(
        self, candidates: Candidates, is_weighed: np.ndarray, importance: np.ndarray, strata: list[np.ndarray]
    ) -> None:
        self.candidates = candidates
        self.is_weighed = is_weighed
        self.importance = importance
        self.queue: list[tuple[float, int, np.ndarray]] = []
        for stratum in strata:
            self._add(stratum)

    def importance_of(self, stratum: np.ndarray) -> float:
        return float(self.importance[stratum].sum())

    def most_important(self) -> np.ndarray | None:
        """Of the strata in which nothing is weighed; None if no load is left."""
        while self.queue:
            *_, stratum = self.queue[0]
            if not self.is_weighed[stratum].any():
                return stratum
            heapq.heappop(self.queue)
            if len(stratum) > 1:
                for half in self._halves(stratum):
                    self._add(half)
        return None

    def weigh_one_of(self, stratum: np.ndarray) -> int:
        loads = stratum[self.candidates.is_available[stratum]]
        load = int(loads[np.argmin(self.candidates.luck[loads] / self.importance[loads])])
        self.is_weighed[load] = True
        return load

    def _halves(self, stratum: np.ndarray) -> list[np.ndarray]:
        below = np.cumsum(self.importance[stratum])
        cut = np.argmin(np.abs(below[:-1] - below[-1] / 2)) + 1
        return [stratum[:cut], stratum[cut:]]

    def _add(self, stratum: np.ndarray) -> None:
        if (self.candidates.is_available[stratum] & ~self.is_weighed[stratum]).any():
            heapq.heappush(self.queue, (-self.importance_of(stratum), int(stratum[0]), stratum))
