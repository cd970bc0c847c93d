"""What any model says of new rows: enough for each row's interval, and for draws of their sums."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from pybiomass.stats.expressions import Scale

# Given some of a forecast's rows and a generator, the (rows, draws) errors about `centre`. Errors that rows share are
# the same in every call; each animal's own comes from the generator.
Errors = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def named_generator(seed: int, *names: str) -> np.random.Generator:
    """A stream that depends only on what it is for, so that a taxon's draws agree across chunks and across fits."""
    return np.random.default_rng([seed, *(zlib.crc32(name.encode(errors="replace")) for name in names)])


@dataclass(frozen=True)
class Forecast:
    """Each array has an entry for each of `rows`, and is on the model's scale."""

    rows: np.ndarray  # positions in the table that was asked about
    label: str  # for `model_used`
    scale: Scale
    centre: np.ndarray
    scatter: np.ndarray  # the variance among animals, which corrects the mean
    spreads: list[tuple[np.ndarray, np.ndarray | float]]  # independent parts of the error: variance, degrees of freedom
    flags: dict[str, np.ndarray]
    errors: Callable[[int, int], Errors]  # from a seed and a number of draws
    coefficients: dict[str, float]  # the fixed effects behind `centre`

    @property
    def mean(self) -> np.ndarray:
        return self.scale.mean(self.centre, np.nan_to_num(self.scatter))

    def half_width(self, level: float) -> np.ndarray:
        """Student's t for the sum of the parts.

        Satterthwaite's degrees of freedom undercover when a part rests on two or three taxa, because a variance that is
        low by chance then also loses its say. The parts' own quantiles, summed in squares, overcover. This is halfway.
        """
        variance = sum(part for part, _ in self.spreads)
        squared = sum(part * _quantile(df, level) ** 2 for part, df in self.spreads)
        with np.errstate(divide="ignore", invalid="ignore"):
            df = variance**2 / sum(part**2 / df for part, df in self.spreads)
        return (_quantile(df, level) * np.sqrt(variance) + np.sqrt(squared)) / 2

    def take(self, chosen: np.ndarray) -> Forecast:
        """The forecast for the rows where `chosen` is true."""
        places = np.flatnonzero(chosen)

        def errors(seed: int, draws: int) -> Errors:
            inner = self.errors(seed, draws)
            return lambda rows, rng: inner(places[rows], rng)

        spreads: Any = [(part[places], np.broadcast_to(df, part.shape)[places]) for part, df in self.spreads]
        arrays: dict[str, Any] = {name: getattr(self, name)[places] for name in ("rows", "centre", "scatter")}
        flags = {name: raised[places] for name, raised in self.flags.items()}
        return replace(self, **arrays, spreads=spreads, flags=flags, errors=errors)

    def moved(self, shift: np.ndarray, error_factor: np.ndarray, scatter_factor: np.ndarray) -> Forecast:
        """With its centre shifted, and its errors and its scatter multiplied."""

        def errors(seed: int, draws: int) -> Errors:
            inner = self.errors(seed, draws)
            return lambda rows, rng: inner(rows, rng) * error_factor[rows, None].astype(np.float32)

        spreads = [(part * error_factor**2, df) for part, df in self.spreads]
        return replace(
            self, centre=self.centre + shift, scatter=self.scatter * scatter_factor, spreads=spreads, errors=errors
        )

    def widened(self, own: np.ndarray | float, shared: np.ndarray | float = 0.0, cause: str = "") -> Forecast:
        """With more variance: `own` for each animal, and `shared` by all rows that are widened for the same `cause`."""
        own, shared = (np.broadcast_to(part, self.centre.shape) for part in (own, shared))

        def errors(seed: int, draws: int) -> Errors:
            inner, common = self.errors(seed, draws), named_generator(seed, cause).standard_normal(draws, np.float32)

            def draw(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
                values = inner(rows, rng) + np.sqrt(shared[rows, None], dtype=np.float32) * common
                return values + np.sqrt(own[rows, None], dtype=np.float32) * rng.standard_normal(
                    values.shape, np.float32
                )

            return draw

        return replace(self, scatter=self.scatter + own, spreads=[*self.spreads, (own + shared, np.inf)], errors=errors)


def stated_forecast(
    rows: np.ndarray,
    label: str,
    centre: np.ndarray,
    sd: float,
    n: float,
    flags: dict[str, np.ndarray],
    stream: str = "",
) -> Forecast:
    """Log estimates of which only a residual SD is known, from `n` animals. With a missing SD they have no interval."""

    def errors(seed: int, draws: int) -> Errors:
        level = named_generator(seed, "stated", stream).standard_normal(draws) / np.sqrt(n)  # the line's own error
        return lambda chosen, rng: (sd * (level + rng.standard_normal((len(chosen), draws)))).astype(np.float32)

    scatter, flags = np.full(len(rows), sd**2), flags | {"flag_no_interval": np.full(len(rows), np.isnan(sd))}
    spreads: list[tuple[np.ndarray, np.ndarray | float]] = [(scatter * (1 + 1 / n), max(n - 2, 1))]
    return Forecast(rows, label, Scale("log"), centre, scatter, spreads, flags, errors, {})


def _quantile(df: np.ndarray | float, level: float) -> np.ndarray:
    """The t quantile. For many rows it is interpolated in 1/df, as it costs a microsecond each."""
    df, upper = np.asarray(df, float), (1 + level) / 2
    if df.size < 2000 or np.isnan(df).all():
        return special.stdtrit(np.minimum(df, 1e12), upper)
    grid = np.linspace(1 / min(np.nanmax(df), 1e12), 1 / min(np.nanmin(df), 1e12), 2000)
    return np.interp(1 / df, grid, special.stdtrit(1 / grid, upper))
