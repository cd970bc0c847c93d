"""Which measure of size the default model goes by: the area, unless a measure of the body clearly predicts better.

Each measure is tried in a quick likeness of the default model, a line with a shrunken height for each taxon and a term
for the speed. That gives every weighing's leave-one-out error without a fit for each.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import listed
from pybiomass.mass.roles import Roles
from pybiomass.stats.columns import as_factor, numbers_or_missing
from pybiomass.stats.weighings import Weighings

LEAST_WEIGHINGS = 15
LEAST_GAIN = 0.05  # the share by which the mean absolute error must fall
LEAST_STANDARD_ERRORS = 2.5  # of that fall, so that chance seldom favours any of four measures
_LEAST_SHARE_MEASURED = 0.9  # of the weighed animals, for a measure to be tried
_TAXON_PENALTY = 0.3  # a usual residual variance, over the variance between taxa
_SLIGHT_PENALTY = 1e-6  # on the other terms, any of which may be constant


class Choice(NamedTuple):
    size: str
    reason: str  # a sentence; empty if there was nothing to choose from


def choose_size(
    table: pd.DataFrame, sizes: tuple[str, ...], roles: Roles, weighings: Weighings, speeds: np.ndarray
) -> Choice:
    """One of `sizes`, of which the first is the area. `speeds` are missing where they are unknown or not to be used."""
    area = sizes[0]
    log_sizes = _log_sizes(table, sizes, weighings.weighed & ~weighings.censored)
    others = log_sizes.columns.drop(area).tolist()
    if not others:
        return Choice(area, "")

    usable = weighings.in_whole_batches(log_sizes.notna().all(axis=1).to_numpy())
    units = roles.units(table).unit[usable]
    if len(np.unique(units)) < LEAST_WEIGHINGS:
        return Choice(area, f"The size is {area}, as too few animals were weighed to choose another.")

    taxa = as_factor(table[roles.group]).codes if roles.group in table else np.zeros(len(table), int)
    errors = _held_out_errors(log_sizes[usable], weighings.take(usable), taxa[usable], speeds[usable])
    errors = errors.groupby(units).mean()
    if not any(_is_clearly_better(errors[name], errors[area]) for name in others):
        return Choice(area, f"The size is {area}, as none of {listed(others)} predicted clearly better.")
    best = str(errors.mean().idxmin())
    gain = 1 - errors[best].mean() / errors[area].mean()
    return Choice(best, f"The size is {best}, whose held-out error was {gain:.0%} less than that of {area}.")


def _log_sizes(table: pd.DataFrame, sizes: tuple[str, ...], weighed: np.ndarray) -> pd.DataFrame:
    """The logs of the first of `sizes`, and of the others that nearly all of the weighed animals with it have."""
    values = pd.DataFrame({name: numbers_or_missing(table, name) for name in sizes})
    logs = np.log(values.where((values > 0) & np.isfinite(values)))
    logs.loc[~weighed] = np.nan
    counts = logs.count()
    return logs.loc[:, counts >= _LEAST_SHARE_MEASURED * counts.iloc[0]]


def _held_out_errors(
    log_sizes: pd.DataFrame, weighings: Weighings, taxa: np.ndarray, speeds: np.ndarray
) -> pd.DataFrame:
    """For each row and size, the absolute error in log mass. A batch is one weighing, of its average member."""
    alone = weighings.batch.max() + 1 + np.arange(len(taxa))
    weighing, _ = pd.factorize(np.where(weighings.batched, weighings.batch, alone))
    members = np.bincount(weighing)

    def by_weighing(columns: np.ndarray) -> np.ndarray:
        return pd.DataFrame(columns).groupby(weighing).mean().to_numpy()

    has_speed = speeds > 0
    log_speed = np.log(np.where(has_speed, speeds, 1.0))
    heights = by_weighing(pd.get_dummies(taxa).to_numpy(float))
    log_mass = np.log(by_weighing(weighings.value)[:, 0] / members)
    errors = {}
    for name, log_size in log_sizes.items():
        line = np.column_stack([np.ones(len(taxa)), log_size, has_speed, has_speed * log_size, log_speed])
        penalties = np.repeat([_SLIGHT_PENALTY, _TAXON_PENALTY], [line.shape[1], heights.shape[1]])
        errors[name] = _leave_one_out(np.hstack([by_weighing(line), heights]), log_mass, penalties)[weighing]
    return pd.DataFrame(errors).abs()


def _leave_one_out(x: np.ndarray, y: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """The errors of a ridge regression, each with its own row left out."""
    solver = np.linalg.solve(x.T @ x + np.diag(penalties), x.T)
    leverage = np.einsum("ij,ji->i", x, solver)
    return (y - x @ (solver @ y)) / np.maximum(1 - leverage, _SLIGHT_PENALTY)


def _is_clearly_better(errors: pd.Series, errors_by_area: pd.Series) -> bool:
    gains = errors_by_area - errors
    return bool(gains.mean() > max(LEAST_STANDARD_ERRORS * gains.sem(), LEAST_GAIN * errors_by_area.mean()))
