"""Whether a batch of specimens was imaged differently from the training specimens.

One specimen from another camera distance can look as familiar as any. But each specimen has a part of its features
that no mixture of the training specimens reproduces: its departure. On the same device, departures are individual
quirks, and point every way. On another, they share a direction. A batch's coherence is the mean cosine between its
departures. Other shares of the known taxa and sizes hardly raise it, since the training specimens reproduce those.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import linalg

from pybiomass.deep.novelty import Familiar

LEAST_BATCH = 5  # specimens; fewer cannot show whether they have drifted
_PENALTY = 0.1  # of the ridge that reproduces a specimen, times the training specimens' mean squared length
_MOST_COHERENCE = 0.08  # on one device, with many specimens on both sides
_STANDARD_ERRORS = 3  # by which a batch must exceed that
_COSINE_SD = 0.08  # between two departures on one device
_SMALL_REFERENCE = 2.0  # over the number of training specimens: the coherence that their own sampling error adds
_MEMBER_COSINE = 0.35  # with a group's direction, for a specimen to belong to it
_LEAST_GROUP_SHARE = 0.05  # of the batch, for a part of it to count as another device's
_ROUNDS = 10  # of the search for such a part


class Departures(NamedTuple):
    """Finds the direction in which specimens depart from the training specimens."""

    familiar: Familiar
    basis: np.ndarray  # (features, directions); `basis @ basis.T` is the ridge's hat matrix

    @classmethod
    def from_familiar(cls, familiar: Familiar) -> Departures:
        reference = familiar.reference.astype(float)
        gram = reference @ reference.T
        penalty = _PENALTY * gram.diagonal().mean() + np.finfo(np.float32).eps
        root = np.linalg.cholesky(gram + penalty * np.eye(len(gram)))
        return cls(familiar, linalg.solve_triangular(root, reference, lower=True).T.astype(np.float32))

    def directions(self, features: np.ndarray) -> np.ndarray:
        """A unit vector for each row of `features`."""
        standardised = self.familiar.standardised(features).astype(np.float32)
        departures = standardised - standardised @ self.basis @ self.basis.T
        lengths = np.linalg.norm(departures, axis=1, keepdims=True)
        return departures / np.maximum(lengths, np.finfo(np.float32).eps)

    def drifted(self, features: np.ndarray) -> np.ndarray:
        """Whether each specimen is from another device: all of them, a coherent part of them, or none."""
        if len(features) < LEAST_BATCH:
            return np.zeros(len(features), bool)
        directions = self.directions(features)
        if self._is_coherent(directions):
            return np.ones(len(features), bool)
        members = _following_one_direction(directions)
        from_selection = _MEMBER_COSINE**2 + 2 * self._sampling_coherence
        if members.mean() >= _LEAST_GROUP_SHARE and self._is_coherent(directions[members], from_selection):
            return members
        return np.zeros(len(features), bool)

    @property
    def _sampling_coherence(self) -> float:
        return _SMALL_REFERENCE / len(self.familiar.reference)

    def _is_coherent(self, directions: np.ndarray, from_selection: float = 0.0) -> bool:
        """`from_selection` is the coherence that they have just by having been picked for their direction."""
        count = len(directions)
        if count < LEAST_BATCH:
            return False
        pair_count = count * (count - 1) / 2
        by_chance = _STANDARD_ERRORS * _COSINE_SD / np.sqrt(pair_count)
        limit = max(_MOST_COHERENCE, from_selection) + by_chance + self._sampling_coherence
        return coherence(directions) > limit


def coherence(directions: np.ndarray) -> float:
    """The mean cosine between different rows of these unit vectors."""
    count = len(directions)
    total = directions.sum(axis=0, dtype=float)
    return float((total @ total - (directions**2).sum(dtype=float)) / (count * (count - 1)))


def _following_one_direction(directions: np.ndarray) -> np.ndarray:
    """The specimens that gather about one direction, found by starting from the mean of all and narrowing down."""
    members = np.ones(len(directions), bool)
    for share in np.geomspace(0.5, _LEAST_GROUP_SHARE, _ROUNDS):
        cosines = _cosines_with_others(directions, members)
        members = (cosines > _MEMBER_COSINE) | (cosines >= np.quantile(cosines, 1 - share))
    return _cosines_with_others(directions, members) > _MEMBER_COSINE


def _cosines_with_others(directions: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Each specimen's cosine with the sum of the `members`, itself left out."""
    total = directions[members].sum(axis=0)
    along = directions @ total
    squared_lengths = total @ total - members * (2 * along - 1)
    return (along - members) / np.sqrt(np.maximum(squared_lengths, np.finfo(np.float32).eps))
