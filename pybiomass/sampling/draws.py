"""Draws of the summed mass of many animals, in bounded memory."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse, special

from pybiomass.parallel import map_threads, progress_bar, single_threaded_blas
from pybiomass.stats.forecast import Forecast, named_generator
from pybiomass.stats.latent import Weighings, shares

_CELLS = 2_000_000  # of draws at once, on each thread


class Masses:
    """Each animal's expected mass, given its forecast and its weighing, and draws of it.

    An animal weighed alone has its weight. A batch's total is shared out in proportion to the estimates, and is
    exact in any cell that holds the whole batch. An animal below a limit has its estimate, cut off at that limit.
    """

    def __init__(self, forecasts: list[Forecast], weighings: Weighings, cells: np.ndarray) -> None:
        size = len(cells)
        self.forecasts = forecasts
        self.source, self.place = (
            np.full(size, -1),
            np.zeros(size, int),
        )  # which forecast draws a row, and its row there
        self.expected = np.full(size, np.nan)
        self.limit = np.where(weighings.censored, weighings.value, np.nan)
        for index, forecast in enumerate(forecasts):
            self.source[forecast.rows], self.place[forecast.rows] = index, np.arange(len(forecast.rows))
            self.expected[forecast.rows] = forecast.mean
            cut = np.flatnonzero(weighings.censored[forecast.rows] & (forecast.scatter > 0))
            grid = (np.arange(200) + 0.5) / 200
            self.expected[forecast.rows[cut]] = self._below_limit(forecast, cut, grid).mean(axis=1)
        self.gain = np.ones(size)  # on the draws
        self.exact = ~np.isnan(weighings.own)
        self._share_batches(weighings, cells)
        self.expected = np.where(np.isnan(weighings.own), self.expected, weighings.own)
        unbounded = weighings.censored & ~(self.expected <= self.limit)  # nothing is known but the limit
        self.expected[unbounded], self.exact[unbounded] = self.limit[unbounded] / 2, True
        self.source[self.exact] = -1

    def _below_limit(self, forecast: Forecast, places: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
        centre, sd = forecast.centre[places, None], np.sqrt(forecast.scatter[places, None])
        reach = special.log_ndtr((forecast.scale.forward(self.limit[forecast.rows[places], None]) - centre) / sd)
        return forecast.scale.back(centre + sd * special.ndtri_exp(reach + np.log(quantiles)))

    def _share_batches(self, weighings: Weighings, cells: np.ndarray) -> None:
        rows = np.flatnonzero(weighings.batch >= 0)
        batch, estimate = weighings.batch[rows], self.expected[rows]
        unknown = np.isin(batch, batch[np.isnan(estimate)])
        self.expected[rows] = weighings.value[rows] * shares(batch, np.where(unknown, 1, estimate))
        self.gain[rows] = np.where(unknown, 1, self.expected[rows] / estimate)
        spanning = np.unique(np.column_stack([batch, cells[rows]]), axis=0)[:, 0]
        self.exact[rows] = unknown | (np.bincount(spanning)[batch] == 1)

    def cell_draws(
        self, cells: np.ndarray, weights: np.ndarray, draws: int, seed: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield some cells and their (cells, sums, draws) totals, a sum for each column of the (rows, sums) `weights`.

        Only the animals whose mass is uncertain are summed, and cells with none are passed over.
        """
        errors = [forecast.errors(seed, draws) for forecast in self.forecasts]
        order = np.flatnonzero(self.source >= 0)
        order = order[np.argsort(cells[order], kind="stable")]
        step, sums = max(_CELLS // draws, 1), weights.shape[1]

        def chunk(start: int) -> tuple[np.ndarray, np.ndarray, int]:
            rows, rng = order[start : start + step], named_generator(seed, "animals", str(start))
            present, local = np.unique(cells[rows], return_inverse=True)
            totals = np.zeros((len(present) * sums, draws))
            for index in np.unique(self.source[rows]):
                own = self.source[rows] == index
                forecast, places = self.forecasts[index], self.place[rows[own]]
                values = errors[index](places, rng)
                values += forecast.centre[places, None].astype(np.float32)
                values = forecast.scale.back(values)
                if (cut := ~np.isnan(self.limit[rows[own]])).any():
                    values[cut] = self._below_limit(forecast, places[cut], 1 - rng.random((cut.sum(), draws)))
                entries = (weights[rows[own]] * self.gain[rows[own], None]).ravel().astype(np.float32)
                at = (local[own, None] * sums + np.arange(sums)).ravel(), np.repeat(np.arange(len(places)), sums)
                totals += sparse.csr_array((entries, at), (len(totals), len(places))) @ values
            return present, totals.reshape(len(present), sums, draws), len(rows)

        held = None  # the last cell of a chunk may go on in the next
        with single_threaded_blas(), progress_bar("Totals", len(order), "animals") as bar:
            for present, totals, done in map_threads(chunk, range(0, len(order), step)):
                if held and held[0][0] == present[0]:
                    totals[0] += held[1][0]
                elif held:
                    yield held
                if len(present) > 1:
                    yield present[:-1], totals[:-1]
                held = present[-1:], totals[-1:]
                bar.update(done)
        if held:
            yield held
