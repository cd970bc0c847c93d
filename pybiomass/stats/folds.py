"""Splitting rows into those that a model is fitted to and those that it is tested on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pybiomass.errors import InputError


@dataclass(frozen=True)
class Units:
    """How a table may be split. Each array has an entry for each row."""

    known: np.ndarray  # whether its answer (a weight or a label) is known, so that it can be tested on
    unit: np.ndarray  # a code shared by the rows that stay together, such as the photographs of one individual
    stratum: np.ndarray  # a code, such as the taxon's, whose rows are spread evenly over the folds

    @property
    def count(self) -> int:
        """The number of units that can be tested on."""
        return len(np.unique(self.unit[self.known]))


@dataclass(frozen=True)
class Folds:
    """A table's rows, dealt into folds. Each array has an entry for each row."""

    fold: np.ndarray  # from 0; -1 for a row that is never tested on
    unit: np.ndarray
    batch: np.ndarray | None = None  # a code shared by the rows that were weighed together; -1 for the rest

    @property
    def count(self) -> int:
        return int(self.fold.max()) + 1

    def splits(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each fold, whether each row is fitted to, and whether it is tested on.

        A batch's total says nothing of a part of it, so a batch with a member under test is not fitted to at all.
        """
        for number in range(self.count):
            test = self.fold == number
            train = ~test
            if self.batch is not None:
                broken = self.batch[test & (self.batch >= 0)]
                train &= ~np.isin(self.batch, broken)
            yield train, test


def random_folds(units: Units, count: int, seed: int) -> Folds:
    """`count` folds of the known rows. A unit is never split, and each stratum is dealt out evenly."""
    fold = np.full(len(units.known), -1)
    fold[units.known] = assign_folds(units.unit[units.known], units.stratum[units.known], count, seed)
    return Folds(fold, units.unit)


def at_most_folds(units: Units, count: int, seed: int) -> Folds:
    """`random_folds`, but fewer of them where there are fewer units than `count`."""
    return random_folds(units, max(min(count, units.count), 2), seed)


def assign_folds(units: np.ndarray, strata: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each row's fold, from 0, given each row's unit and stratum."""
    ordered, _ = stratified_order(units, strata, np.random.default_rng(seed))
    if len(ordered) < folds:
        raise InputError(f"Too few rows: {folds} folds need as many specimens or groups, and there are {len(ordered)}.")
    fold_of_unit = pd.Series(np.arange(len(ordered)) % folds, index=ordered)
    return fold_of_unit.loc[units].to_numpy()


def stratified_order(units: np.ndarray, strata: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The distinct units, shuffled within their strata, and each one's stratum.

    A unit that spans several strata is in the first of them.
    """
    stratum_of_unit = pd.Series(strata).groupby(units).min()
    distinct = stratum_of_unit.index.to_numpy()
    stratum = stratum_of_unit.to_numpy()
    order = np.lexsort((rng.permutation(len(distinct)), stratum))
    return distinct[order], stratum[order]


def stratified_share(units: np.ndarray, strata: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Which rows belong to a random `share` of the units. Each stratum gives its part."""
    place = assign_folds(units, strata, len(np.unique(units)), seed)
    # Walking along the units, one is taken each time that `share` of the count so far reaches a whole number.
    return place * share % 1 >= 1 - share - 1e-9


def linked_units(order: np.ndarray, *codes: np.ndarray) -> np.ndarray:
    """A code for each row, shared by the rows that are linked through any of `codes`. Negative codes link nothing.

    The units are numbered by their least `order`, such as the rank of the specimen's name. Folds then do not depend on
    the order of the rows.
    """
    size = len(order)
    rows = []
    partners = []
    for code in codes:
        linked = np.flatnonzero(code >= 0)
        rows.append(linked)
        partners.append(pd.Series(linked).groupby(code[linked]).transform("first").to_numpy(int))
    ends = (np.concatenate(rows), np.concatenate(partners))
    graph = sparse.coo_array((np.ones(len(ends[0])), ends), shape=(size, size))
    _, component = connected_components(graph, directed=False)
    least = pd.Series(order).groupby(component).min()
    number = least.rank(method="first").to_numpy(int) - 1
    return number[component]
