"""From a specimens table to the columns that the default model's formulas name."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import check_columns
from pybiomass.io.text import as_text
from pybiomass.mass.speeds import BOUNDED, SpeedPrior, Speeds
from pybiomass.stats.columns import numbers

UNIDENTIFIED = "(unidentified)"
UNKNOWN_PLACE = "(unknown)"
ALL_COLUMN = "all"  # a group that holds every animal
BOUNDED_COLUMN = "speed_bounded"  # 1 for an animal whose speed is only a bound


class Columns(NamedTuple):
    """The names of the columns that the default model goes by."""

    size: str
    group: str | None  # the taxon, unless `by` named another
    ranks: tuple[str, ...]  # above the group, from the lowest up
    places: tuple[str, ...]  # the sample and the site


class Prepared(NamedTuple):
    table: pd.DataFrame
    speed_kind: np.ndarray
    log_speed_variance: np.ndarray  # what is left uncertain of a rough or bounded speed


@dataclass(frozen=True, eq=False)
class Predictors:
    columns: Columns
    carried: tuple[str, ...]  # columns that are passed on as they are
    speed_prior: SpeedPrior | None  # None where speed is not used
    fitted_table: pd.DataFrame  # which fills in the ranks and sites that another table lacks

    def prepare(self, specimens: pd.DataFrame) -> Prepared:
        check_columns(specimens, [self.columns.size])
        size = numbers(specimens, self.columns.size)
        speeds = Speeds.of(specimens)
        speed = speeds.speed
        log_speed_variance = np.zeros(len(specimens))
        if self.speed_prior is not None:
            speed, log_speed_variance = self.speed_prior.impute(speeds, size)

        columns = {name: specimens[name].array for name in self.carried if name in specimens}
        columns |= {self.columns.size: size, "speed_px_s": speed, ALL_COLUMN: ALL_COLUMN}
        columns[BOUNDED_COLUMN] = (speeds.kind == BOUNDED).astype(float)
        columns |= {name: values.array for name, values in self._places(specimens).items()}
        columns |= {name: values.array for name, values in self._taxonomy(specimens).items()}
        return Prepared(pd.DataFrame(columns), speeds.kind, log_speed_variance)

    def _places(self, specimens: pd.DataFrame) -> dict[str, pd.Series]:
        """A sample that was fitted is at the site that it was at then, unless the table says otherwise."""
        columns = {name: _text_or_missing(specimens, name) for name in self.columns.places}
        if len(columns) == 2:
            sample, site = columns
            if columns[site].hasnans:
                columns[site] = columns[site].fillna(columns[sample].map(self._parents(sample, site)).astype("str"))
        return {name: values.fillna(UNKNOWN_PLACE) for name, values in columns.items()}

    def _taxonomy(self, specimens: pd.DataFrame) -> dict[str, pd.Series]:
        """The group and each rank above it. Where a rank is not known, the one below stands alone in it."""
        group = self.columns.group
        if group is None:
            return {}
        columns = {group: _text_or_missing(specimens, group).fillna(UNIDENTIFIED)}
        below = columns[group]
        for rank in self.columns.ranks:
            names = _text_or_missing(specimens, rank)
            for lower_rank, lower_names in columns.items():
                if names.hasnans:
                    names = names.fillna(lower_names.map(self._parents(lower_rank, rank)).astype("str"))
            columns[rank] = names.fillna("(" + below + ")")
            below = columns[rank]
        return columns

    def _parents(self, lower_rank: str, rank: str) -> pd.Series:
        """What each name of `lower_rank`, or each sample, belongs to in the fitted table."""
        table = self.fitted_table
        return as_text(table[rank]).groupby(as_text(table[lower_rank]).array).min()


def _text_or_missing(table: pd.DataFrame, name: str) -> pd.Series:
    if name not in table:
        return pd.Series(None, range(len(table)), dtype="str")
    return as_text(table[name]).reset_index(drop=True)
