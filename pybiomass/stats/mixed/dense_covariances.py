"""The covariances that a mixed model's effects have through the errors of its crossed and fixed ones.

Each effect's error is a sum over the same independent errors, with its "loadings" as the factors. So the covariance of
two effects is the product of their loadings.
"""

from __future__ import annotations

from collections.abc import Collection

import numpy as np


class DenseCovariances:
    """`loadings` has a (levels, k, errors) array for each grouping, and `fixed_loadings` is (p, errors).

    Attributes
    ----------
    within_level
        For each grouping, the (levels, k, k) covariances of one level's effects.
    with_fixed
        For each grouping, the (levels, k, p) covariances of its effects with the fixed ones.
    """

    def __init__(self, loadings: list[np.ndarray], fixed_loadings: np.ndarray, crossed: Collection[int]) -> None:
        self.within_level = [own @ own.mT for own in loadings]
        self.with_fixed = [np.tensordot(own, fixed_loadings.T, axes=1) for own in loadings]
        self._loadings = loadings
        self._crossed = crossed
        self._of_every_pair: dict[tuple[int, int], np.ndarray] = {}

    def between(self, first: int, first_codes: np.ndarray, second: int, second_codes: np.ndarray) -> np.ndarray:
        """For each row, the (k, j) covariances of its level in the grouping `first` with its level in the `second`."""
        if first in self._crossed or second in self._crossed:
            return self._every_pair(first, second)[first_codes, :, second_codes]
        # Nested groupings may have very many pairs of levels, of which few occur.
        second_levels = len(self._loadings[second])
        pairs, pair_of_row = np.unique(first_codes * second_levels + second_codes, return_inverse=True)
        first_of_pair, second_of_pair = np.divmod(pairs, second_levels)
        return (self._loadings[first][first_of_pair] @ self._loadings[second][second_of_pair].mT)[pair_of_row]

    def _every_pair(self, first: int, second: int) -> np.ndarray:
        """(levels, k, levels, j). With a crossed grouping, that is no larger than the other's loadings."""
        if (first, second) not in self._of_every_pair:
            products = np.tensordot(self._loadings[first], self._loadings[second], axes=(2, 2))
            self._of_every_pair[first, second] = products
        return self._of_every_pair[first, second]
