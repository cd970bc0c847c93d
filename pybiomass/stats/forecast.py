"""What any model says of new rows: enough for each row's interval, and for draws of their sums."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from pybiomass.stats.scale import Scale

# Given some of a forecast's rows and a generator, the (rows, draws) errors about `centre`. Errors that rows share are
# the same in every call; each animal's own comes from the generator.
type Errors = Callable[[np.ndarray, np.random.Generator], np.ndarray]

_MOST_DF = 1e12  # stands for infinity
_QUANTILE_GRID = 2000
_MOST_T_FACTOR = 3.0
_MOST_DEVIATE = 2.5
_MOST_ERROR = 3.5  # SDs
_MOST_FACTOR = 30


def named_generator(seed: int, *names: str) -> np.random.Generator:
    """A stream that depends only on what it is for, so that a taxon's draws agree across chunks and across fits."""
    return np.random.default_rng([seed, *(zlib.crc32(name.encode(errors="replace")) for name in names)])


def t_factors(rng: np.random.Generator, df: np.ndarray | float, draws: int) -> np.ndarray:
    """Random factors that turn normal draws into Student's, short of the far tails, whose exponential has no mean."""
    return np.minimum(np.sqrt(df / rng.chisquare(df, draws)), _MOST_T_FACTOR)


def bounded_normal(rng: np.random.Generator, shape: int | tuple[int, ...]) -> np.ndarray:
    """Normal draws for the log of a variance. They are cut off, since a mass is the exponential of an exponential."""
    return rng.standard_normal(shape).clip(-_MOST_DEVIATE, _MOST_DEVIATE)


def covariance_root(covariance: np.ndarray) -> np.ndarray:
    """The Cholesky factor of a covariance that rounding may have left a hair short of positive definite."""
    return np.linalg.cholesky(covariance + 1e-10 * covariance * np.eye(covariance.shape[-1]))


class ErrorPart(NamedTuple):
    """One of the independent parts of each row's error."""

    variance: np.ndarray
    df: np.ndarray | float

    def take(self, places: np.ndarray) -> ErrorPart:
        return ErrorPart(self.variance[places], np.broadcast_to(self.df, self.variance.shape)[places])


@dataclass(frozen=True)
class Forecast:
    """Each array has an entry for each of `rows`, and is on the model's scale."""

    rows: np.ndarray  # positions in the table that was asked about
    label: str  # for `model_used`
    scale: Scale
    centre: np.ndarray
    scatter: np.ndarray  # the variance among animals, which corrects the mean
    mean_correction: np.ndarray  # is added to that variance, for effects that are shrunken or not known
    parts: list[ErrorPart]
    errors: Callable[[int, int], Errors]  # from a seed and a number of draws
    unseen: np.ndarray  # whether the row is of a group, usually the taxon, for which the model has no line of its own
    flags: dict[str, np.ndarray]
    line_error: Callable[[], ErrorPart] | None = None  # that of `centre` alone, where it is a fitted line's
    # The variance of errors from borrowing another study's line. They are as likely up as down, so `mean` omits it.
    borrowed_variance: np.ndarray | None = None
    details: dict[str, str | None] = field(default_factory=dict)  # further columns of `predict`, for all its rows

    @property
    def mean(self) -> np.ndarray:
        return self.scale.mean(self.centre, np.nan_to_num(self.scatter + self.mean_correction).clip(0))

    @property
    def variance(self) -> np.ndarray:
        """Of each row's whole error."""
        return np.sum([part.variance for part in self.parts], axis=0)

    @cached_property
    def largest_error(self) -> np.ndarray:
        """Where the draws of a log are cut off, so that no single one can carry their mean."""
        beyond_interval = np.maximum(_MOST_ERROR * np.sqrt(self.variance), self.half_width(0.95))
        return np.minimum(beyond_interval, np.log(_MOST_FACTOR) / self.scale.log_factor).astype(np.float32)

    def half_width(self, level: float) -> np.ndarray:
        """Half the width of each row's interval: Student's t for the sum of the parts, by Satterthwaite's rule."""
        variance = self.variance
        with np.errstate(divide="ignore", invalid="ignore"):
            df = variance**2 / sum(part.variance**2 / part.df for part in self.parts)
        return _t_quantile(df, level) * np.sqrt(variance)

    def line_half_width(self, level: float) -> np.ndarray:
        """Half the width of the confidence band for `centre`."""
        assert self.line_error is not None
        error = self.line_error()
        return _t_quantile(error.df, level) * np.sqrt(error.variance)

    def flagged(self, **flags: np.ndarray) -> Forecast:
        """With these flags added or replaced."""
        return replace(self, flags=self.flags | flags)

    def take(self, chosen: np.ndarray) -> Forecast:
        """The forecast for the rows where `chosen` is true."""
        places = np.flatnonzero(chosen)

        def errors(seed: int, draws: int) -> Errors:
            draw_all = self.errors(seed, draws)
            return lambda rows, rng: draw_all(places[rows], rng)

        line_error = self.line_error
        return replace(
            self,
            rows=self.rows[places],
            centre=self.centre[places],
            scatter=self.scatter[places],
            mean_correction=self.mean_correction[places],
            parts=[part.take(places) for part in self.parts],
            errors=errors,
            unseen=self.unseen[places],
            flags={name: raised[places] for name, raised in self.flags.items()},
            line_error=None if line_error is None else lambda: line_error().take(places),
            borrowed_variance=None if self.borrowed_variance is None else self.borrowed_variance[places],
        )

    def moved(self, shift: np.ndarray, error_factor: np.ndarray, scatter_factor: np.ndarray) -> Forecast:
        """With its centre shifted, and its errors and its scatter multiplied."""

        def errors(seed: int, draws: int) -> Errors:
            draw_before = self.errors(seed, draws)
            return lambda rows, rng: draw_before(rows, rng) * error_factor[rows, None].astype(np.float32)

        return replace(
            self,
            centre=self.centre + shift,
            scatter=self.scatter * scatter_factor,
            parts=[ErrorPart(part.variance * error_factor**2, part.df) for part in self.parts],
            errors=errors,
            line_error=None,
            borrowed_variance=None if self.borrowed_variance is None else self.borrowed_variance * error_factor**2,
        )

    def widened(self, cause: str, own: np.ndarray | float = 0.0, shared: np.ndarray | float = 0.0) -> Forecast:
        """With more variance: `own` for each animal, and `shared` by all rows that are widened for the same `cause`."""
        own_variance = np.broadcast_to(own, self.centre.shape)
        shared_variance = np.broadcast_to(shared, self.centre.shape)

        def errors(seed: int, draws: int) -> Errors:
            draw_before = self.errors(seed, draws)
            common = named_generator(seed, cause).standard_normal(draws, np.float32)

            def draw(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
                values = draw_before(rows, rng) + np.sqrt(shared_variance[rows, None], dtype=np.float32) * common
                own_sd = np.sqrt(own_variance[rows, None], dtype=np.float32)
                return values + own_sd * rng.standard_normal(values.shape, np.float32)

            return draw

        added = ErrorPart(own_variance + shared_variance, np.inf)
        return replace(self, scatter=self.scatter + own_variance, parts=[*self.parts, added], errors=errors)

    def borrowed(self, cause: str, variance: np.ndarray) -> Forecast:
        """With more `borrowed_variance`, which is shared by all rows that have it for the same `cause`."""
        before = 0.0 if self.borrowed_variance is None else self.borrowed_variance
        return replace(self.widened(cause, shared=variance), borrowed_variance=before + variance)


def stated_forecast(
    rows: np.ndarray, label: str, centre: np.ndarray, sd: float, n: float = np.inf, stream: str = ""
) -> Forecast:
    """Log estimates of which only a residual `sd` is known, from `n` animals. With a missing SD they have no interval.

    Forecasts with the same `stream` share the error of their line.
    """

    def errors(seed: int, draws: int) -> Errors:
        line_error = named_generator(seed, "stated", stream).standard_normal(draws) / np.sqrt(n)

        def draw(chosen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
            return (sd * (line_error + rng.standard_normal((len(chosen), draws)))).astype(np.float32)

        return draw

    scatter = np.full(len(rows), sd**2)
    return Forecast(
        rows=rows,
        label=label,
        scale=Scale("log"),
        centre=centre,
        scatter=scatter,
        mean_correction=np.zeros(len(rows)),
        parts=[ErrorPart(scatter * (1 + 1 / n), max(n - 2, 1))],
        errors=errors,
        unseen=np.zeros(len(rows), bool),
        flags={"flag_no_interval": np.full(len(rows), np.isnan(sd))},
    )


def _t_quantile(df: np.ndarray | float, level: float) -> np.ndarray:
    """The two-sided t quantile. For many rows it is interpolated in 1/df, as it costs a microsecond each."""
    df = np.minimum(np.asarray(df, float), _MOST_DF)
    upper = (1 + level) / 2
    if df.size < _QUANTILE_GRID or np.isnan(df).all():
        return special.stdtrit(df, upper)
    grid = np.linspace(1 / np.nanmax(df), 1 / np.nanmin(df), _QUANTILE_GRID)
    return np.interp(1 / df, grid, special.stdtrit(1 / grid, upper))
