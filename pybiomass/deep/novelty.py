"""How unlike the training specimens a new one looks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pybiomass.deep.ridge import spread
from pybiomass.storage.networks import FamiliarFields

NEIGHBOURS = 3
MOST_KEPT = 2000  # training specimens to compare with
FADE_END = 1.2  # times the limit; there an image counts for nothing


class Familiar(NamedTuple):
    reference: np.ndarray  # (specimens, features), standardised
    centre: np.ndarray
    scale: np.ndarray
    ends: list[int]  # of each layer's features
    limits: list[float]  # for each layer, the distance that few training specimens have from the others

    @classmethod
    def learn(cls, features: np.ndarray, units: np.ndarray, quantile: float, layers: Sequence[int] = ()) -> Familiar:
        """Specimens of one unit, such as an individual, are not compared with each other.

        Each of the `layers` is judged apart: another light shows in the early ones, and another shape in the late.
        """
        kept = np.unique(np.linspace(0, len(features) - 1, MOST_KEPT).astype(int))
        centre, scale = features.mean(axis=0), spread(features).astype(np.float32)
        reference, ends = ((features[kept] - centre) / scale).astype(np.float16), np.cumsum(layers)[:-1].tolist()
        logs = np.log([nearest(part, part, units[kept], units[kept]) + 1e-9 for part in np.split(reference, ends, 1)])
        middle, upper, limit = np.quantile(logs, [0.5, 0.75, quantile], axis=1)
        # A few spoiled training images must not make everything familiar.
        return cls(reference, centre, scale, ends, np.exp(np.minimum(limit, 5 * upper - 4 * middle)).tolist())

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
        return cls(fields["reference"], fields["centre"], fields["scale"], fields["layer_ends"], fields["limits"])

    def novelty(self, features: np.ndarray) -> np.ndarray:
        """Over 1 for a specimen that is unlike the training ones."""
        parts = (np.split(each, self.ends, 1) for each in ((features - self.centre) / self.scale, self.reference))
        return np.max([nearest(new, old) / limit for new, old, limit in zip(*parts, self.limits, strict=True)], axis=0)


def fade(novelty: np.ndarray) -> np.ndarray:
    """1 for a familiar specimen, falling to 0 for an unfamiliar or unseen one."""
    return np.nan_to_num((FADE_END - novelty) / (FADE_END - 1)).clip(0, 1)


def nearest(
    points: np.ndarray, others: np.ndarray, groups: np.ndarray | None = None, other_groups: np.ndarray | None = None
) -> np.ndarray:
    """Each point's mean distance, per feature, to its nearest `others` of another group; missing if there are none."""
    others = others.astype(np.float32)
    lengths, count, found = (others**2).sum(axis=1), min(NEIGHBOURS, len(others)), np.full(len(points), np.nan)
    for start in range(0, len(points), 1000):
        part = points[start : start + 1000].astype(np.float32)
        squared = (part**2).sum(axis=1)[:, None] + lengths - 2 * part @ others.T
        if groups is not None:
            squared[groups[start : start + 1000, None] == other_groups] = np.nan
        least = np.sqrt(np.partition(squared, count - 1, axis=1)[:, :count].clip(0) / part.shape[1])
        found[start : start + 1000] = np.ma.masked_invalid(least).mean(axis=1).filled(np.nan)
    return found
