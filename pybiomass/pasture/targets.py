"""Which columns of a table of quadrats are components of the dry matter, and which are sums of them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, column_list
from pybiomass.io.text import key
from pybiomass.stats.columns import numbers

_ENDS_IN_UNIT_OF_MASS = re.compile(r"(?i)[\W_](g|kg|g.m2|kg.ha|t.ha)\W?$")


@dataclass(frozen=True)
class Targets:
    """What a pasture model estimates: the components, and their sums."""

    components: list[str]
    sums: dict[str, list[str]]  # each sum's components; the total comes last

    @classmethod
    def of(cls, table: pd.DataFrame, components: Sequence[str] | None) -> Targets:
        """The targets in `table`. By default the components are its masses, less the total and GDM."""
        named = column_list(table, components) or default_components(table)
        if not named:
            raise InputError(
                "No column of the table ends in a unit of mass, as green_g does. Name them in `components`."
            )
        return cls(named, _sums(table, named))

    @property
    def names(self) -> list[str]:
        """The components, and then the sums."""
        return [*self.components, *self.sums]

    @property
    def total(self) -> str:
        return self.names[-1]

    def observed(self, table: pd.DataFrame) -> np.ndarray:
        """The (quadrats, components) masses in `table`."""
        check_columns(table, self.components)
        return np.column_stack([numbers(table, name) for name in self.components])

    def with_sums(self, masses: np.ndarray) -> np.ndarray:
        """(..., components) masses as (..., names) masses."""
        is_in_sum = [[component in members for members in self.sums.values()] for component in self.components]
        return masses @ np.hstack([np.eye(len(self.components)), is_in_sum])


def default_components(table: pd.DataFrame) -> list[str]:
    """The columns that end in a unit of mass, less the total and GDM."""
    return [name for name in _mass_columns(table) if not is_total(name) and not is_gdm(name)]


def is_total(name: object) -> bool:
    return "total" in key(name)


def is_gdm(name: object) -> bool:
    """Whether this names green dry matter, which is green plus clover."""
    return key(name).startswith("gdm")


def _mass_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table.columns if _ENDS_IN_UNIT_OF_MASS.search(str(name))]


def _sums(table: pd.DataFrame, components: list[str]) -> dict[str, list[str]]:
    """GDM, if the table has it and both of its components; and the total, under the table's own name if it has one."""
    sums = {}
    green_and_clover = [name for name in components if "green" in key(name) or "clover" in key(name)]
    if len(green_and_clover) == 2:
        for name in _mass_columns(table):
            if is_gdm(name) and name not in components:
                sums[name] = green_and_clover

    totals = [name for name in table.columns if is_total(name) and name not in components]
    total = totals[0] if totals else "total"
    sums[total] = components
    return sums
