"""Where a mixed model's cross-products are sparse.

Each level of a *nested* grouping lies within one level of the next, as species lie in genera and those in families. So
a level shares rows with one level of each grouping above it, and with none of its own. The remaining groupings are
*crossed*. Their columns, X and y make up W, whose cross-products are dense. A single grouping counts as nested.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from pybiomass.stats.mixed.priors import Prior

_FEW_EFFECTS = 12  # so few cost less as columns of W than as a tier of their own


class Tier(NamedTuple):
    """One of the nested groupings."""

    place: int
    parents: np.ndarray | None = None  # each level's level in the tier above; None at the top
    children: Any = None  # the same as a sparse (parents, levels) matrix of ones

    def sum_by_parent(self, values: np.ndarray) -> np.ndarray:
        """From (batch, levels, ...) to (batch, parents, ...)."""
        by_level = values.swapaxes(0, 1)
        sums = self.children @ by_level.reshape(len(by_level), -1)
        return sums.reshape(-1, *by_level.shape[1:]).swapaxes(0, 1)


class CrossProducts(NamedTuple):
    """Within each level of the lowest tier. Z has the K columns of one level of every tier, from the lowest up."""

    zz: np.ndarray  # (levels, K, K)
    zw: np.ndarray  # (batch or 1, levels, K, m)
    ww: np.ndarray  # (batch or 1, m, m)
    sparse_zw: list[Any] | None = None  # the lowest tier's own rows of each `zw`, if they are mostly zeros

    def take(self, batch: np.ndarray) -> CrossProducts:
        """Those of some problems of the batch. A single problem serves them all."""
        if len(self.ww) == 1:
            return self
        sparse_zw = None if self.sparse_zw is None else [self.sparse_zw[problem] for problem in batch]
        return CrossProducts(self.zz, self.zw[batch], self.ww[batch], sparse_zw)

    @property
    def cells(self) -> int:
        """How many numbers one problem has."""
        return self.zz.size + self.zw[0].size + self.ww[0].size


class Structure(NamedTuple):
    """The model's sizes, and where θ goes. An index into `levels` or `patterns` is a grouping's place."""

    n: int
    p: int
    reml: bool
    levels: list[int]
    patterns: list[np.ndarray]  # (k, k) booleans: the free entries of L
    tiers: list[Tier]  # from the lowest up
    crossed: dict[int, slice]  # the columns of W that each crossed grouping has, k for each level
    prior: Prior | None = None

    @classmethod
    def of(
        cls, p: int, reml: bool, codes: list[np.ndarray], levels: list[int], patterns: list[np.ndarray]
    ) -> Structure:
        """`codes` has each row's level in each grouping. The tiers are chosen so that W is as narrow as can be."""
        sizes = [count * len(pattern) for count, pattern in zip(levels, patterns, strict=True)]
        nestings = [_tiers_from(place, codes, levels, sizes) for place in range(len(levels))]
        tiers = max(nestings, key=lambda tiers: sum(sizes[tier.place] for tier in tiers))
        crossed = {}
        start = 0
        for place, size in enumerate(sizes):
            if all(tier.place != place for tier in tiers):
                crossed[place] = slice(start, start + size)
                start += size
        return cls(len(codes[0]), p, reml, levels, patterns, tiers, crossed)

    @property
    def q(self) -> int:
        """The number of crossed effects."""
        return max((columns.stop for columns in self.crossed.values()), default=0)

    @property
    def df(self) -> int:
        return self.n - self.p if self.reml else self.n

    def factors(self, theta: np.ndarray) -> list[np.ndarray]:
        """Each grouping's L, as (batch, k, k)."""
        factors = []
        start = 0
        for pattern in self.patterns:
            stop = start + int(pattern.sum())
            factor = np.zeros((len(theta), *pattern.shape))
            factor[:, pattern] = theta[:, start:stop]
            factors.append(factor)
            start = stop
        return factors

    def free_entries(self, matrices: list[np.ndarray]) -> np.ndarray:
        """The reverse of `factors`."""
        return np.hstack([matrix[:, pattern] for matrix, pattern in zip(matrices, self.patterns, strict=True)])

    def by_level(self, values: np.ndarray, place: int) -> np.ndarray:
        """A crossed grouping's part of `values`, from (batch, columns of W, ...) to (batch, levels, k, ...)."""
        return values[:, self.crossed[place]].reshape(len(values), self.levels[place], -1, *values.shape[2:])


def _tiers_from(lowest: int, codes: list[np.ndarray], levels: list[int], sizes: list[int]) -> list[Tier]:
    """The tiers that can be built on one grouping, each time with the finest that holds the one before."""
    tiers = []
    below = lowest
    for place in sorted(range(len(levels)), key=lambda place: -levels[place]):
        if place == lowest or levels[place] > levels[below] or sizes[place] <= _FEW_EFFECTS:
            continue
        parents = np.zeros(levels[below], int)
        parents[codes[below]] = codes[place]
        if (parents[codes[below]] == codes[place]).all():
            children = sparse.csc_array((np.ones(len(parents)), parents, np.arange(len(parents) + 1)))
            tiers.append(Tier(below, parents, children))
            below = place
    return [*tiers, Tier(below)]
