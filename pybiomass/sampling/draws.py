"""Draws of the summed mass of many animals, in bounded memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pybiomass.parallel import map_threads, progress_bar, single_threaded_blas
from pybiomass.sampling.cells import Cells
from pybiomass.sampling.masses import Masses, quantiles_below
from pybiomass.stats.forecast import Errors, named_generator

_NUMBERS_AT_ONCE = 2_000_000  # drawn on each thread
# Of a row that stands for very many animals, fewer are drawn. That adds at most 1% of one animal's CV to its total's.
_ENOUGH_OF_ROW = 1000
_ENOUGH_OF_CELL = 10_000


class CellDraws(NamedTuple):
    cells: np.ndarray  # ascending
    sums: np.ndarray  # (cells, kinds of sum, draws)


def draw_sums(masses: Masses, cells: Cells, factors: np.ndarray, draws: int, seed: int) -> Iterator[CellDraws]:
    """Yield the cells, some at a time, with a sum for each column of the (animals, kinds of sum) `factors`.

    Only the animals whose mass is uncertain are summed, and cells with none are passed over.
    """
    errors = [forecast.errors(seed, draws) for forecast in masses.forecasts]
    n_drawn = _numbers_drawn(masses, cells)
    stands_for = masses.draw_factor * cells.n_animals / np.maximum(n_drawn, 1)
    in_order = np.argsort(cells.codes, kind="stable")
    by_cell = np.repeat(in_order, n_drawn[in_order])
    at_once = max(_NUMBERS_AT_ONCE // draws, 1)

    def draw_chunk(start: int) -> CellDraws:
        animals = by_cell[start : start + at_once]
        rng = named_generator(seed, "animals", str(start))
        present, local_cells = np.unique(cells.codes[animals], return_inverse=True)
        sums = np.zeros((len(present) * factors.shape[1], draws))
        for source in np.unique(masses.source[animals]):
            own = masses.source[animals] == source
            drawn = _draw_masses(masses, animals[own], errors[source], rng)
            own_factors = factors[animals[own]] * stands_for[animals[own], None]
            sums += _summing_matrix(local_cells[own], own_factors, len(present)) @ drawn
        return CellDraws(present, sums.reshape(len(present), -1, draws))

    def chunks() -> Iterator[CellDraws]:
        with single_threaded_blas(), progress_bar("Totals", len(by_cell), "animals") as bar:
            starts = range(0, len(by_cell), at_once)
            for start, chunk in zip(starts, map_threads(draw_chunk, starts), strict=True):
                yield chunk
                bar.update(min(at_once, len(by_cell) - start))

    return _with_whole_cells(chunks())


def _numbers_drawn(masses: Masses, cells: Cells) -> np.ndarray:
    """How many of each row's animals are drawn. Each has its own error, as if it had its own row."""
    is_uncertain = masses.source >= 0
    mass = np.abs(np.nan_to_num(masses.expected)) * is_uncertain
    of_cell = cells.sum(mass)[cells.codes]
    share = np.divide(mass * cells.n_animals, of_cell, out=np.zeros(len(mass)), where=of_cell > 0)
    enough = np.maximum(np.ceil(share * _ENOUGH_OF_CELL), _ENOUGH_OF_ROW).astype(int)
    return np.minimum(cells.n_animals, enough) * is_uncertain


def _draw_masses(masses: Masses, animals: np.ndarray, errors: Errors, rng: np.random.Generator) -> np.ndarray:
    """The (animals, draws) masses of animals that share a forecast."""
    forecast = masses.forecasts[masses.source[animals[0]]]
    places = masses.place[animals]
    drawn = errors(places, rng)
    if forecast.scale.is_log:
        largest = forecast.largest_error[places, None]
        np.clip(drawn, -largest, largest, out=drawn)
    drawn += forecast.centre[places, None].astype(np.float32)
    drawn = forecast.scale.back(drawn)
    if forecast.scale.is_plain_log:  # the errors are factors whose mean is one
        drawn *= (masses.mean[animals] / drawn.mean(axis=1)).astype(np.float32)[:, None]
    if forecast.borrowed_variance is not None:  # but of these errors it is the median that is one
        drawn *= np.exp(forecast.borrowed_variance[places, None] / 2, dtype=np.float32)
    limited = ~np.isnan(masses.limit[animals])
    if limited.any():
        quantiles = 1 - rng.random((limited.sum(), drawn.shape[1]))
        drawn[limited] = quantiles_below(forecast, places[limited], masses.limit[animals[limited]], quantiles)
    return drawn


def _summing_matrix(cells: np.ndarray, factors: np.ndarray, cell_count: int) -> sparse.csr_array:
    """What multiplies (animals, draws) masses to give a row for each cell and kind of sum."""
    animals, kinds = factors.shape
    rows = (cells[:, None] * kinds + np.arange(kinds)).ravel()
    columns = np.repeat(np.arange(animals), kinds)
    return sparse.csr_array((factors.ravel().astype(np.float32), (rows, columns)), (cell_count * kinds, animals))


def _with_whole_cells(chunks: Iterable[CellDraws]) -> Iterator[CellDraws]:
    """The last cell of a chunk may go on in the next, so it is held back until that is seen."""
    held = None
    for cells, sums in chunks:
        if held is not None:
            if held.cells[0] == cells[0]:
                sums[0] += held.sums[0]
            else:
                yield held
        if len(cells) > 1:
            yield CellDraws(cells[:-1], sums[:-1])
        held = CellDraws(cells[-1:], sums[-1:])
    if held is not None:
        yield held
