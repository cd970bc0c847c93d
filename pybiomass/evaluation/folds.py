"""The folds of a mass model's table, and the table of held-out estimates that comes of them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, check_not_given, listed, whole_number
from pybiomass.mass.roles import Roles
from pybiomass.stats.columns import as_factor
from pybiomass.stats.folds import Folds, random_folds

FOLDS = 5


def make_folds(
    roles: Roles,
    table: pd.DataFrame,
    folds: int = FOLDS,
    seed: int = 0,
    stratify: str | None = None,
    leave_out: str | None = None,
) -> Folds:
    """Random folds of the weighed rows, or with `leave_out` one for each value of that column."""
    if leave_out is not None:
        check_not_given("with `leave_out`", folds=folds != FOLDS, seed=seed != 0, stratify=stratify is not None)
        return _each_left_out(roles, table, leave_out)
    units = roles.units(table)
    if stratify is not None:
        check_columns(table, [stratify])
        units = replace(units, stratum=as_factor(table[stratify]).codes)
    return random_folds(units, whole_number("folds", folds, 2), whole_number("seed", seed, 0))


def _each_left_out(roles: Roles, table: pd.DataFrame, column: str) -> Folds:
    check_columns(table, [column])
    units = roles.units(table)
    groups = as_factor(table[column][units.known])
    if len(groups.levels) < 2:
        raise InputError(
            f"Leaving out each '{column}' needs at least two among the weighed rows, not {listed(groups.levels)}."
        )
    fold = np.full(len(table), -1)
    fold[units.known] = groups.codes
    return Folds(fold, units.unit, roles.weighings(table).batch)


def with_estimates(roles: Roles, table: pd.DataFrame, unit: np.ndarray, estimates: pd.DataFrame) -> pd.DataFrame:
    """`table` with `fold`, `split_unit`, `observed` and the `estimates`, whose index is positions in it."""
    added = estimates.drop(columns="specimen", errors="ignore").reindex(range(len(table)))
    for name in added.filter(regex="^flag_"):
        added[name] = added[name].eq(True)
    added["flag_no_estimate"] = added["pred_median"].isna()
    added.insert(0, "fold", added.pop("fold").astype("Int64"))
    added.insert(1, "split_unit", unit + 1)
    added.insert(2, "observed", roles.weighings(table).own)
    return pd.concat([table.drop(columns=added.columns, errors="ignore"), added.set_axis(table.index)], axis=1)
