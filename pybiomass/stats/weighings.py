"""What the balance said of each row."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class Weighings(NamedTuple):
    """Each array has an entry for each row. Values are in the response's own unit."""

    value: np.ndarray  # the row's own weight, its batch's total, or the limit that it is below; NaN if not weighed
    batch: np.ndarray  # a code shared by the rows that were weighed together; -1 for the rest
    censored: np.ndarray  # whether `value` is a limit

    @classmethod
    def plain(cls, value: np.ndarray) -> Weighings:
        """Rows that were each weighed alone and in full, or not at all."""
        return cls(value, np.full(len(value), -1), np.zeros(len(value), bool))

    @property
    def weighed(self) -> np.ndarray:
        return ~np.isnan(self.value)

    @property
    def batched(self) -> np.ndarray:
        return self.batch >= 0

    @property
    def own(self) -> np.ndarray:
        """The weights of the rows that were weighed alone and in full; NaN for the rest."""
        return np.where(self.batched | self.censored, np.nan, self.value)

    def take(self, rows: np.ndarray) -> Weighings:
        return Weighings(self.value[rows], self.batch[rows], self.censored[rows])

    def only(self, rows: np.ndarray) -> Weighings:
        """The same rows, with those outside `rows` counted as not weighed."""
        return self._replace(value=np.where(rows, self.value, np.nan))

    def in_whole_batches(self, rows: np.ndarray) -> np.ndarray:
        """`rows`, less those of a batch that has a member outside them: its total says nothing of a part."""
        broken = self.batch[~rows & self.batched]
        if len(broken) == 0:
            return rows
        return rows & ~np.isin(self.batch, broken)


def batch_shares(batch: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Each row's share of its batch's expected total."""
    return expected / np.bincount(batch, expected)[batch]
