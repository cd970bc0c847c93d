"""What the user is told of a plan."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import inform, listed, warn
from pybiomass.sampling.plan.expected import LEAST_TO_FIT
from pybiomass.sampling.plan.planning import Planner
from pybiomass.sampling.plan.ranking import Choice
from pybiomass.sampling.totals import LEVEL

_NOTABLE_SHARE = 0.2  # of the biomass
_MOST_NAMED = 3


def say_what_to_expect(planner: Planner, plan: list[Choice]) -> None:
    sentences = [_extent(planner, plan), *_precision(planner, plan), *_passed_over(planner), *_heavy_flagged(planner)]
    inform(" ".join(sentences))


def warn_of_unweighed_taxa(planner: Planner, plan: list[Choice]) -> None:
    animals = planner.animals
    covered = planner.expected.weighings.weighed | (planner.places(plan) >= 0)
    lacking = animals.taxon_names[np.setdiff1d(animals.taxon, animals.taxon[covered])]
    if len(lacking) and animals.taxon_column is not None:
        warn(f"The plan leaves {listed(lacking)} with no weight of their own, to be estimated from the other taxa.")


def _extent(planner: Planner, plan: list[Choice]) -> str:
    so_far = planner.animals.n_weighings
    if not plan:
        return f"The plan adds nothing to the {_weighings(so_far)} so far."
    extent = f"The plan has {_weighings(len(plan))}"
    n_animals = (planner.places(plan) >= 0).sum()
    if n_animals > len(plan):
        extent += f" of {n_animals:,} animals"
    if so_far:
        extent += f", beside the {so_far:,} so far"
    return f"{extent}, chosen by '{planner.animals.size_column}'."


def _weighings(count: int) -> str:
    return "1 weighing" if count == 1 else f"{count:,} weighings"


def _precision(planner: Planner, plan: list[Choice]) -> list[str]:
    if planner.animals.n_weighings + len(plan) < LEAST_TO_FIT:
        return []
    outlook = "should then be within" if plan else "is about"
    sentences = [f"The model's {LEVEL:.0%} interval for the total {outlook} ±{planner.precision(plan):.1%}."]
    if planner.animals.samples is not None:
        sentences.append("Any subsampling adds to that.")
    if not planner.expected.is_fitted:
        sentences.append("That is a cautious guess. Plan again once 20 are weighed, for a closer one.")
    return sentences


def _passed_over(planner: Planner) -> list[str]:
    animals = planner.animals
    counts = {
        "with no size": animals.n_without_size,
        "flagged": _is_passed_over(planner).sum(),
        "too light even for a batch": planner.loads.is_too_light.sum(),
    }
    parts = [f"{count:,} {cause}" for cause, count in counts.items() if count]
    return [f"Animals that were passed over: {', '.join(parts)}."] if parts else []


def _is_passed_over(planner: Planner) -> np.ndarray:
    return ~planner.animals.is_available & ~planner.animals.weighings.weighed


def _heavy_flagged(planner: Planner) -> list[str]:
    """No weighing of other animals makes up for them."""
    animals = planner.animals
    biomass = pd.Series(planner.expected.mass * animals.stands_for, animals.table["specimen"])
    flagged = biomass[_is_passed_over(planner)]
    share = flagged.sum() / biomass.sum()
    if share < _NOTABLE_SHARE:
        return []
    return [
        f"The flagged ones hold about {share:.0%} of the biomass, which limits the precision. Check the outlines of "
        f"the heaviest, {listed(flagged.nlargest(_MOST_NAMED).index)}, and weigh those that are sound."
    ]
