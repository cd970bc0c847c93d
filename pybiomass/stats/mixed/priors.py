"""Priors on the SDs of the random effects, for a model that has to hold however few its rows and groups."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

# The likeliest SD of each random effect, in the formula's units: for each grouping's name, one for each of its terms.
type PriorSds = Mapping[str, list[float]]

PRIOR_SPREAD = 0.6  # of the log of an SD: 95% of the prior is within a factor of 3.2
PRIOR_GROUPS = 3  # Student's t on so many degrees of freedom has the 95% range of an effect under that prior


class Prior(NamedTuple):
    """A log-normal prior on each entry of θ. It needs σ, which is held at the scatter's own estimate."""

    theta: np.ndarray  # the likeliest
    sigma: float

    def penalty(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """-2 × the log density of log |θ|, as (batch,); and its gradient."""
        distance = np.log(np.abs(theta) / self.theta) / PRIOR_SPREAD
        return (distance**2).sum(axis=1), 2 * distance / (PRIOR_SPREAD * theta)

    def curvature(self, theta: np.ndarray) -> np.ndarray:
        """The diagonal of the penalty's Hessian, which has nothing else."""
        return 2 * (1 - np.log(np.abs(theta) / self.theta)) / (PRIOR_SPREAD * theta) ** 2
