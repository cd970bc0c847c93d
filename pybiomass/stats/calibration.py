"""How far to trust a correction to a model, and how wide the corrected model's intervals must be."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from pybiomass.stats.forecast import Forecast

LEVEL = 0.95
_CLEAR_T = 2.0  # the t statistic below which a correction earns no trust


def earned_trust(errors: np.ndarray, corrections: np.ndarray) -> float:
    """The share of held-out `corrections` that the `errors` bear out: their slope, shrunk to 0 unless it is clear."""
    sum_of_squares = corrections @ corrections
    if not sum_of_squares > 0:
        return 0.0
    slope = errors @ corrections / sum_of_squares
    if slope <= 0:
        return 0.0
    slope_variance = (((errors - slope * corrections) * corrections) ** 2).sum() / sum_of_squares**2
    return float(np.clip(slope - _CLEAR_T**2 * slope_variance / slope, 0, 1))


class Calibration(NamedTuple):
    """The corrected model's errors against the plain model's, on specimens that neither had seen."""

    width: float = 1.0  # the factor on the intervals' width
    scatter: float = 1.0  # the factor on the variance among animals
    shared: float = 0.0  # the variance of an error that a taxon's animals share

    @classmethod
    def of(cls, errors: np.ndarray, plain_errors: np.ndarray, half_widths: np.ndarray, taxa: np.ndarray) -> Calibration:
        """The width is the conformal one, or the normal one if that is wider, as it is for few specimens."""
        n = len(errors)
        ratios = np.sort(np.abs(errors) / half_widths)
        normal_width = np.sqrt(np.mean(ratios**2)) * special.stdtrit(n, (1 + LEVEL) / 2)
        conformal_width = ratios[min(math.ceil((n + 1) * LEVEL), n) - 1]

        mean_square = np.mean(errors**2)
        by_taxon = pd.Series(errors).groupby(taxa)
        excess_between_taxa = (by_taxon.size() * by_taxon.mean() ** 2).sum() - by_taxon.ngroups * mean_square
        return cls(
            width=float(max(normal_width, conformal_width)),
            scatter=float(mean_square / np.mean(plain_errors**2)),
            shared=float((mean_square + max(excess_between_taxa, 0)) / n),
        )

    def applied(self, forecast: Forecast, shift: np.ndarray, weight: np.ndarray) -> Forecast:
        """`forecast` moved by `weight` (0 to 1) times `shift`, with its errors rescaled as far as that weight."""
        # No held-out specimen was of a new taxon, so nothing is known that would narrow such an interval.
        width = np.where(forecast.unseen, max(self.width, 1), self.width)
        error_factor = np.sqrt(1 + weight * (width**2 - 1))
        scatter_factor = 1 + weight * (self.scatter - 1)
        moved = forecast.moved(weight * shift, error_factor, scatter_factor)
        return moved.widened("images", shared=weight * self.shared)
