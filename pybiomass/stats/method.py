"""How a formula is to be fitted."""

from __future__ import annotations

from typing import NamedTuple

from pybiomass.stats.mixed.priors import PriorSds


class Method(NamedTuple):
    reml: bool = True
    robust: bool = False
    scatter_by: str | None = None  # the grouping whose levels each have their own residual variance for intervals
    prior_sds: PriorSds | None = None  # for a model of log mass: its effects are shrunk, and its scatter is learnt
