"""Which columns of a quadrats table are components, which are their sums, and how predictions of them are scored."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, column_list, listed
from pybiomass.io.text import key
from pybiomass.stats.expressions import numbers

_MASS = re.compile(r"(?i)[\W_](g|kg|g.m2|kg.ha|t.ha)\W?$")


class Targets(NamedTuple):
    components: list[str]
    sums: dict[str, list[str]]  # the total comes last

    @classmethod
    def of(cls, table: pd.DataFrame, components: Sequence[str] | None) -> Targets:
        """By default the components are the columns that end in a unit of mass, less the total and GDM."""
        masses = [name for name in table.columns if _MASS.search(str(name))]
        parts = column_list(table, components) or [name for name in masses if not _is_total(name) and not _is_gdm(name)]
        if not parts:
            raise InputError(
                "No column of the table ends in a unit of mass, as green_g does. Name them in `components`."
            )
        living = [name for name in parts if "green" in key(name) or "clover" in key(name)]
        sums = {name: living for name in masses if _is_gdm(name) and name not in parts and len(living) == 2}
        totals = [name for name in table.columns if _is_total(name) and name not in parts]
        return cls(parts, sums | {next(iter(totals), "total"): parts})

    @property
    def names(self) -> list[str]:
        return [*self.components, *self.sums]

    def with_sums(self, parts: np.ndarray) -> np.ndarray:
        """(..., components) values as (..., names)."""
        members = [[name in each for each in self.sums.values()] for name in self.components]
        return parts @ np.hstack([np.eye(len(members)), members])

    def values(self, table: pd.DataFrame) -> np.ndarray:
        check_columns(table, self.components)
        return np.column_stack([numbers(table, name) for name in self.components])


def _is_total(name: object) -> bool:
    return "total" in key(name)


def _is_gdm(name: object) -> bool:
    return key(name).startswith("gdm")


def score_weights(names: Sequence[str]) -> np.ndarray:
    """The competition's: 0.5 for the total, 0.2 for GDM where there is one, and the rest shared by the components."""
    fixed = np.array([0.5 if _is_total(name) else 0.2 if _is_gdm(name) else 0 for name in names])
    return np.where(fixed > 0, fixed, (1 - fixed.sum()) / max((fixed == 0).sum(), 1))


def r_squared(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Over the last two axes, about one weighted mean of all values."""
    weights = np.broadcast_to(weights, truth.shape)
    spread = (weights * (truth - np.average(truth, weights=weights)) ** 2).sum()
    return 1 - (weights * (predicted - truth) ** 2).sum(axis=(-2, -1)) / (spread or np.nan)


def pasture_metrics(held_out: pd.DataFrame) -> pd.DataFrame:
    """Score predictions of pasture components.

    Parameters
    ----------
    held_out
        A table from `cross_validate_pasture`, or any with `component`, `observed` and `pred_mean`.

    Returns
    -------
    A data frame with `r_squared`, `mae` and `coverage` for each `component`. Its first row, "(weighted)", has the
    competition's weighted R².
    """
    check_columns(held_out, ["component", "observed", "pred_mean"], "`held_out`")
    table = held_out.reindex(columns=["component", "observed", "pred_mean", "pred_lower", "pred_upper"])
    if (table := table.dropna(subset=["component", "observed", "pred_mean"])).empty:
        raise InputError("No row of `held_out` has both `observed` and `pred_mean`.")
    codes, names = pd.factorize(table["component"])
    if sum(map(_is_total, names)) > 1:
        raise InputError(f"Several components look like the total: {listed(filter(_is_total, names))}.")
    table["weight"], rows = score_weights(list(names))[codes], []
    for name, part in [("(weighted)", table), *table.groupby("component", sort=False)]:
        truth, predicted, lower, upper, weights = part.iloc[:, 1:].to_numpy(float).T[:, None]
        covered = np.where(np.isnan(lower), np.nan, (lower <= truth) & (truth <= upper)).mean()
        error = np.average(abs(predicted - truth), weights=weights)
        rows.append((name, len(part), float(r_squared(truth, predicted, weights)), error, covered))
    return pd.DataFrame(rows, columns=["component", "n", "r_squared", "mae", "coverage"])
