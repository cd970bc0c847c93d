"""What each animal counts for in a total, given its forecast and its weighing."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from pybiomass.stats.forecast import Forecast
from pybiomass.stats.weighings import Weighings, batch_shares

_QUANTILES = (np.arange(200) + 0.5) / 200  # over which a mass below a limit is averaged


@dataclass(frozen=True)
class Masses:
    """Each array has an entry for each animal.

    An animal weighed alone has its weight. A batch's total is shared out in proportion to the estimates, and is
    exact in any cell that holds the whole batch. An animal below a limit has its estimate, cut off at that limit.
    """

    forecasts: list[Forecast]
    mean: np.ndarray  # what its forecast expects, given any limit
    expected: np.ndarray  # missing where there is neither a weight nor an estimate
    exact: np.ndarray  # whether `expected` adds nothing to the error of its cell
    limit: np.ndarray  # that it is known to be below; missing for most
    draw_factor: np.ndarray  # on its draws, so that a batch's add up to about its total
    source: np.ndarray  # the forecast that it is drawn from; -1 if it is not drawn
    place: np.ndarray  # among that forecast's rows

    @classmethod
    def of(cls, forecasts: list[Forecast], weighings: Weighings, cells: np.ndarray) -> Masses:
        limit = np.where(weighings.censored, weighings.value, np.nan)
        estimate = _estimates(forecasts, limit)
        alone = ~np.isnan(weighings.own)
        expected = np.where(alone, weighings.own, estimate)
        exact = alone.copy()

        draw_factor = np.ones(len(cells))
        rows = np.flatnonzero(weighings.batched)
        batch = weighings.batch[rows]
        lacks_estimate = np.isin(batch, batch[np.isnan(estimate[rows])])  # such a batch is shared equally
        expected[rows] = weighings.value[rows] * batch_shares(batch, np.where(lacks_estimate, 1, estimate[rows]))
        draw_factor[rows] = np.where(lacks_estimate, 1, expected[rows] / estimate[rows])
        exact[rows] = lacks_estimate | _in_one_cell(batch, cells[rows])

        only_limit_known = weighings.censored & ~(expected <= limit)
        expected[only_limit_known] = limit[only_limit_known] / 2
        exact |= only_limit_known

        source = np.full(len(cells), -1)
        place = np.zeros(len(cells), int)
        for index, forecast in enumerate(forecasts):
            source[forecast.rows] = index
            place[forecast.rows] = np.arange(len(forecast.rows))
        source[exact] = -1
        return cls(forecasts, estimate, expected, exact, limit, draw_factor, source, place)


def _estimates(forecasts: list[Forecast], limit: np.ndarray) -> np.ndarray:
    """Each animal's mean, given that it is below its `limit` where it has one."""
    estimate = np.full(len(limit), np.nan)
    for forecast in forecasts:
        estimate[forecast.rows] = forecast.mean
        places = np.flatnonzero(~np.isnan(limit[forecast.rows]) & (forecast.scatter > 0))
        rows = forecast.rows[places]
        estimate[rows] = quantiles_below(forecast, places, limit[rows], _QUANTILES).mean(axis=1)
    return estimate


def quantiles_below(forecast: Forecast, places: np.ndarray, limit: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """For each of a forecast's `places`, those `quantiles` of its mass given that it is below its `limit`."""
    centre = forecast.centre[places, None]
    sd = np.sqrt(forecast.scatter[places, None])
    log_chance_below = special.log_ndtr((forecast.scale.forward(limit[:, None]) - centre) / sd)
    return forecast.scale.back(centre + sd * special.ndtri_exp(log_chance_below + np.log(quantiles)))


def _in_one_cell(batch: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Whether each member's whole batch is in one cell."""
    distinct_pairs = np.unique(np.column_stack([batch, cells]), axis=0)
    cells_of_batch = np.bincount(distinct_pairs[:, 0])
    return cells_of_batch[batch] == 1
