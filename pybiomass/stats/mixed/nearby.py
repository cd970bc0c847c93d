"""A mixed model a small step to either side of its θ, for derivatives by central differences."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pybiomass.stats.mixed.elimination import Eliminated, in_batches
from pybiomass.stats.mixed.solution import Solution, fixed_covariances
from pybiomass.stats.mixed.structure import CrossProducts, Structure


@dataclass(frozen=True, eq=False)
class Nearby:
    """The points are a step up in each entry of θ, and then a step down in each."""

    structure: Structure
    cross: CrossProducts
    steps: np.ndarray
    points: np.ndarray
    rss: np.ndarray  # at each point
    fixed_covariances: np.ndarray  # at each point, in units of σ²

    @classmethod
    def of(cls, structure: Structure, cross: CrossProducts, theta: np.ndarray) -> Nearby:
        def evaluate(state: Eliminated) -> tuple[np.ndarray, ...]:
            return state.rss, fixed_covariances(state)

        steps = 1e-4 * np.maximum(np.abs(theta), 0.1)
        points = np.concatenate([theta + np.diag(steps), theta - np.diag(steps)])
        rss, covariances = in_batches(evaluate, structure, cross, np.zeros(len(points), int), points)
        return cls(structure, cross, steps, points, rss, covariances)

    def solutions(self) -> Iterator[Solution]:
        for point in self.points:
            yield Solution.of(self.structure, self.cross, self.structure.factors(point[None]))

    def slopes(self, values: np.ndarray) -> np.ndarray:
        """From (points, quantities) values, their (θ, quantities) derivatives."""
        above, below = np.split(values, 2)
        return (above - below) / (2 * self.steps[:, None])
