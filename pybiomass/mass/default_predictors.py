"""From a specimens table to the columns that the default model's formulas name."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import check_columns
from pybiomass.mass.places import parents, place_columns, text_or_missing
from pybiomass.mass.speeds import BOUNDED, IN_PIXELS, SpeedPrior, Speeds
from pybiomass.stats.columns import numbers

UNIDENTIFIED = "(unidentified)"
ALL_COLUMN = "all"  # a group that holds every animal
BOUNDED_COLUMN = "speed_bounded"  # 1 for an animal whose speed is only a bound


class Columns(NamedTuple):
    """The names of the columns that the default model goes by."""

    size: str
    group: str | None  # the taxon, unless `by` named another
    ranks: tuple[str, ...]  # above the group, from the lowest up
    places: tuple[str, ...]  # the sample and the site
    speed: str = IN_PIXELS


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
    lists_all: bool  # whether it has the unweighed animals of its samples too

    def prepare(self, specimens: pd.DataFrame) -> Prepared:
        check_columns(specimens, [self.columns.size])
        size = numbers(specimens, self.columns.size)
        speeds = Speeds.of(specimens, self.columns.speed)
        speed = speeds.speed
        log_speed_variance = np.zeros(len(specimens))
        if self.speed_prior is not None:
            speed, log_speed_variance = self.speed_prior.impute(speeds, size)

        columns = {name: specimens[name].array for name in self.carried if name in specimens}
        columns |= {self.columns.size: size, self.columns.speed: speed, ALL_COLUMN: ALL_COLUMN}
        columns[BOUNDED_COLUMN] = (speeds.kind == BOUNDED).astype(float)
        places = place_columns(specimens, self.fitted_table, self.columns.places, self.columns.size, self.lists_all)
        columns |= {name: values.array for name, values in (places | self._taxonomy(specimens)).items()}
        return Prepared(pd.DataFrame(columns), speeds.kind, log_speed_variance)

    def _taxonomy(self, specimens: pd.DataFrame) -> dict[str, pd.Series]:
        """The group and each rank above it. Where a rank is not known, the one below stands alone in it."""
        group = self.columns.group
        if group is None:
            return {}
        columns = {group: text_or_missing(specimens, group).fillna(UNIDENTIFIED)}
        below = columns[group]
        for rank in self.columns.ranks:
            names = text_or_missing(specimens, rank)
            for lower_rank, lower_names in columns.items():
                if names.hasnans:
                    names = names.fillna(lower_names.map(parents(self.fitted_table, lower_rank, rank)).astype("str"))
            columns[rank] = names.fillna("(" + below + ")")
            below = columns[rank]
        return columns
