"""A plan: the first so many of the ranked weighings."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from pybiomass.sampling.plan.animals import Animals
from pybiomass.sampling.plan.batches import Loads
from pybiomass.sampling.plan.expected import LEAST_TO_FIT, Expected
from pybiomass.sampling.plan.precision import Precision
from pybiomass.sampling.plan.ranking import Candidates, Choice, ranked


@dataclass(frozen=True, eq=False)
class Planner:
    animals: Animals
    expected: Expected
    loads: Loads
    seed: int

    @cached_property
    def candidates(self) -> Candidates:
        return Candidates.of(self.animals, self.expected, self.loads, self.seed)

    @cached_property
    def _precision(self) -> Precision:
        return Precision.of(self.animals, self.expected)

    def of_number(self, n: int) -> list[Choice]:
        """With too few for every taxon, it is better to weigh the heavy taxa well than as many as possible once."""
        every_taxon_first = n >= len(self.candidates.unweighed_taxa)
        return list(islice(ranked(self.candidates, every_taxon_first), n))

    def of_precision(self, wanted: float) -> list[Choice]:
        """The shortest plan that covers every taxon and is precise enough; or else all that can be weighed."""
        ranking = ranked(self.candidates, every_taxon_first=True)
        least = max(len(self.candidates.unweighed_taxa), LEAST_TO_FIT - self.animals.n_weighings)
        plan = list(islice(ranking, least))
        while self.precision(plan) > wanted and (more := list(islice(ranking, len(plan) + 1))):
            plan += more
        n = bisect_left(range(len(plan)), True, min(least, len(plan)), key=lambda n: self.precision(plan[:n]) <= wanted)
        return plan[:n]

    def places(self, plan: list[Choice]) -> np.ndarray:
        """Each animal's place in the plan; -1 for one that is not in it."""
        place_of_load = np.full(len(self.loads.members), -1)
        place_of_load[[choice.load for choice in plan]] = np.arange(len(plan))
        return place_of_load[self.loads.code]

    def precision(self, plan: list[Choice]) -> float:
        """Half the width of the total's interval once the plan is carried out, as a share of the total."""
        return self._precision.after(self.places(plan))
