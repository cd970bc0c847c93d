"""How far to trust a correction to a model, and how wide the corrected model's intervals must be."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from pybiomass.stats.forecast import Forecast

LEVEL = 0.95
_CLEAR_T = 2.0


def earned_trust(errors: np.ndarray, corrections: np.ndarray) -> float:
    """The share of held-out `corrections` that the `errors` bear out: their slope, shrunk to 0 unless it is clear."""
    size = corrections @ corrections
    if not size > 0 or (slope := errors @ corrections / size) <= 0:
        return 0.0
    variance = (((errors - slope * corrections) * corrections) ** 2).sum() / size**2
    return float(np.clip(slope - _CLEAR_T**2 * variance / slope, 0, 1))


class Calibration(NamedTuple):
    """The corrected model's errors against the plain model's, on specimens that neither had seen."""

    width: float = 1.0  # of the intervals
    scatter: float = 1.0  # of the variance among animals
    shared: float = 0.0  # the variance of an error that a taxon's animals share

    @classmethod
    def of(cls, errors: np.ndarray, plain_errors: np.ndarray, half_widths: np.ndarray, taxa: np.ndarray) -> Calibration:
        """The width is the conformal one, or the normal one if that is wider, as it is for few specimens."""
        n, ratios = len(errors), np.sort(np.abs(errors) / half_widths)
        normal = np.sqrt(np.mean(ratios**2)) * special.stdtrit(n, (1 + LEVEL) / 2)
        conformal = ratios[min(int(np.ceil((n + 1) * LEVEL)), n) - 1]
        groups = pd.Series(errors).groupby(taxa)
        between = (groups.size() * groups.mean() ** 2).sum() - groups.ngroups * np.mean(errors**2)
        shared = np.mean(errors**2) / n + max(between / n, 0)
        return cls(float(max(normal, conformal)), float(np.mean(errors**2) / np.mean(plain_errors**2)), float(shared))

    def applied(self, forecast: Forecast, shift: np.ndarray, weight: np.ndarray) -> Forecast:
        """`forecast` moved by `weight` (0 to 1) times `shift`, with its errors rescaled as far as that weight."""
        # No held-out specimen was of a new taxon, so nothing is known that would narrow such an interval.
        narrowing = ~forecast.flags["flag_new_taxon"] | (self.width > 1)
        variance = 1 + weight * narrowing * (self.width**2 - 1)
        moved = forecast.moved(weight * shift, np.sqrt(variance), 1 + weight * (self.scatter - 1))
        return moved.widened(0, weight * self.shared, "images")
