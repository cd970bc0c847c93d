"""The part that each column of a table plays in a mass model."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pybiomass.errors import check_columns
from pybiomass.mass.impossible import INSIST_COLUMN
from pybiomass.mass.weighings import WEIGHING_COLUMNS, read_weighings
from pybiomass.stats.columns import as_factor
from pybiomass.stats.folds import Units, linked_units
from pybiomass.stats.weighings import Weighings
from pybiomass.storage.linear import RoleFields


def mass_unit(column: str) -> str | None:
    """The unit that a column's name ends in."""
    match = re.search(r"[_.](mg|g|ug|µg|kg)$", column)
    return match[1] if match else None


@dataclass(frozen=True)
class Roles:
    """Each is the name of a column."""

    response: str = "mass_mg"  # what is estimated
    taxon: str | None = None
    group: str | None = None  # whose values have their own line, effects or scatter: the taxon, or such as a site
    batch: str | None = None  # names the rows that were weighed together
    censored: str | None = None  # marks the rows whose response is an upper limit
    split: str | None = None  # whose rows are held out together

    @property
    def columns(self) -> list[str]:
        """Those that a model keeps of its table, where the table has them."""
        names = ["specimen", self.taxon, self.group, self.response, self.batch, self.censored, self.split]
        names.append(INSIST_COLUMN)
        if self.response == "mass_mg":
            names += WEIGHING_COLUMNS
        return [name for name in dict.fromkeys(names) if name is not None]

    def weighings(self, table: pd.DataFrame) -> Weighings:
        return read_weighings(table, self.response, self.batch, self.censored)

    def units(self, table: pd.DataFrame) -> Units:
        """Rows of one specimen, batch or `split` stay together, and the groups are spread evenly."""
        weighings = self.weighings(table)
        links = [weighings.batch]
        order = np.arange(len(table))
        if "specimen" in table:
            specimen = as_factor(table["specimen"]).codes
            links.append(specimen)
            order = np.where(specimen >= 0, specimen, len(table) + order)
        if self.split is not None:
            check_columns(table, [self.split])
            links.append(as_factor(table[self.split]).codes)
        stratum = as_factor(table[self.group]).codes if self.group in table else np.zeros(len(table), int)
        return Units(weighings.weighed, linked_units(order, *links), stratum)

    def to_fields(self) -> RoleFields:
        return {
            "response": self.response,
            "taxon": self.taxon,
            "group": self.group,
            "batch": self.batch,
            "censored": self.censored,
            "split": self.split,
        }

    @classmethod
    def from_fields(cls, fields: RoleFields) -> Roles:
        return cls(
            response=fields["response"],
            taxon=fields["taxon"],
            group=fields["group"],
            batch=fields["batch"],
            censored=fields["censored"],
            split=fields["split"],
        )
