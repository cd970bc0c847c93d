"""How unlike the training specimens a new one looks.

A specimen's novelty is its mean distance to the nearest training specimens, in standardised features, over a limit
that few of those exceed among themselves. A novelty over 1 marks it as unfamiliar.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pybiomass.deep.ridge import spread
from pybiomass.storage.networks import FamiliarFields

NEIGHBOURS = 3
MOST_KEPT = 2000  # training specimens to compare with
FADE_END = 1.2  # the novelty at which an image counts for nothing
_FENCE = 4  # how far a limit may lie above the upper quartile, in steps from the median to that quartile
_LEAST_DISTANCE = 1e-9  # so that identical specimens have a log distance
_POINTS_AT_ONCE = 1000  # bounds the memory that the distances take


class Familiar(NamedTuple):
    """The features of the training specimens, and how far from them a specimen may lie and still be familiar."""

    reference: np.ndarray  # (specimens, features), standardised
    centre: np.ndarray  # of each feature
    scale: np.ndarray
    ends: list[int]  # the columns at which one layer's features end and the next one's begin
    limits: list[float]  # for each layer, the distance that few training specimens have from the others

    @classmethod
    def learn(cls, features: np.ndarray, units: np.ndarray, quantile: float, layers: Sequence[int] = ()) -> Familiar:
        """Set the limits at a `quantile` of the training specimens' distances from each other.

        `features` has a row for each specimen. `units` has a code for each: those that share one, such as photographs
        of one individual, are not compared with each other.

        `layers` gives the number of features from each depth of the network. Each layer is judged apart, because
        another light shows in the early ones and another shape in the late. By default all are judged together.
        """
        centre = features.mean(axis=0)
        scale = spread(features).astype(np.float32)
        kept = _reference_rows(features, units)
        reference = ((features[kept] - centre) / scale).astype(np.float16)
        ends = np.cumsum(layers)[:-1].tolist()
        limits = [_distance_limit(layer, units[kept], quantile) for layer in np.split(reference, ends, axis=1)]
        return cls(reference, centre, scale, ends, limits)

    def standardised(self, features: np.ndarray) -> np.ndarray:
        """`features` on the scale of `reference`."""
        return (features - self.centre) / self.scale

    def novelty(self, features: np.ndarray) -> np.ndarray:
        """The novelty of each row of `features`, in the layer where it is greatest."""
        new_layers = np.split(self.standardised(features), self.ends, axis=1)
        reference_layers = np.split(self.reference, self.ends, axis=1)
        by_layer = [
            nearest(new, reference) / limit
            for new, reference, limit in zip(new_layers, reference_layers, self.limits, strict=True)
        ]
        return np.max(by_layer, axis=0)

    def to_fields(self) -> FamiliarFields:
        return {
            "reference": self.reference,
            "centre": self.centre,
            "scale": self.scale,
            "layer_ends": self.ends,
            "limits": self.limits,
        }

    @classmethod
    def from_fields(cls, fields: FamiliarFields) -> Familiar:
        return cls(
            reference=fields["reference"],
            centre=fields["centre"],
            scale=fields["scale"],
            ends=fields["layer_ends"],
            limits=fields["limits"],
        )


def _reference_rows(features: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Up to `MOST_KEPT` rows, evenly spaced along the units. The choice does not depend on the order of the rows."""
    order = np.lexsort((features.sum(axis=1), units))  # by unit, and within one by the features
    places = np.unique(np.linspace(0, len(order) - 1, MOST_KEPT).astype(int))
    return order[places]


def _distance_limit(features: np.ndarray, units: np.ndarray, quantile: float) -> float:
    """A quantile of the specimens' distances from those of other units.

    It is held below a fence that the bulk of them sets, so that a few spoiled images do not make everything familiar.
    """
    log_distances = np.log(nearest(features, features, units, units) + _LEAST_DISTANCE)
    median, upper_quartile, limit = np.quantile(log_distances, [0.5, 0.75, quantile])
    fence = upper_quartile + _FENCE * (upper_quartile - median)
    return float(np.exp(np.minimum(limit, fence)))


def fade(novelty: np.ndarray) -> np.ndarray:
    """How much an image counts: 1 up to a novelty of 1, falling to 0 at `FADE_END`, and 0 where it is missing."""
    weight = (FADE_END - novelty) / (FADE_END - 1)
    return np.nan_to_num(weight).clip(0, 1)


def nearest(
    points: np.ndarray, others: np.ndarray, groups: np.ndarray | None = None, other_groups: np.ndarray | None = None
) -> np.ndarray:
    """Each point's mean distance to the `NEIGHBOURS` nearest of `others`; missing if it has none.

    A distance is the root mean square of the differences in the features. Where `groups` and `other_groups` are given,
    a point is not compared with those of its own group.
    """
    others = others.astype(np.float32)
    other_norms = (others**2).sum(axis=1)
    distances = np.full(len(points), np.nan)
    for start in range(0, len(points), _POINTS_AT_ONCE):
        rows = slice(start, start + _POINTS_AT_ONCE)
        block = points[rows].astype(np.float32)
        squared = (block**2).sum(axis=1)[:, None] + other_norms - 2 * block @ others.T
        if groups is not None:
            squared[groups[rows, None] == other_groups] = np.nan
        distances[rows] = _mean_of_nearest(squared, feature_count=block.shape[1])
    return distances


def nearest_rows(points: np.ndarray, others: np.ndarray, count: int) -> np.ndarray:
    """For each point, the rows of the `count` nearest of `others`, the nearest first."""
    others = others.astype(np.float32)
    other_norms = (others**2).sum(axis=1)
    blocks = []
    for start in range(0, len(points), _POINTS_AT_ONCE):
        block = points[start : start + _POINTS_AT_ONCE].astype(np.float32)
        blocks.append(np.argsort(other_norms - 2 * block @ others.T, axis=1)[:, :count].copy())
    return np.vstack(blocks)


def _mean_of_nearest(squared: np.ndarray, feature_count: int) -> np.ndarray:
    """From (points, others) squared Euclidean distances, of which the missing ones are passed over."""
    count = min(NEIGHBOURS, squared.shape[1])
    smallest = np.partition(squared, count - 1, axis=1)[:, :count]
    distances = np.sqrt(smallest.clip(0) / feature_count)  # rounding can leave a square just below zero
    return np.ma.masked_invalid(distances).mean(axis=1).filled(np.nan)
