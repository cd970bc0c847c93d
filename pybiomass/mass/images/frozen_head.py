"""Fitting the ridge head of method="deep". Cross-validation picks its penalty, its trust, and the intervals' width."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.deep.ridge import PENALTIES, Head, ridge_path
from pybiomass.errors import quietly
from pybiomass.mass.default import DefaultModel
from pybiomass.mass.images.features import unpenalised_columns
from pybiomass.mass.images.model import linear_estimates, log_masses_to_learn
from pybiomass.stats.calibration import Calibration, earned_trust
from pybiomass.stats.folds import at_most_folds

_FOLDS = 5
_WINSORIZED_SDS = 5
_SD_PER_MEDIAN_ERROR = 1.4826


class FittedHead(NamedTuple):
    head: Head
    trust: float
    calibration: Calibration
    held_out: pd.DataFrame  # `row`, and its log estimates without it: `fitted` and `linear`


class _HeldOut(NamedTuple):
    """For each row, from fits without it."""

    linear: np.ndarray  # the linear model's log estimate
    half_width: np.ndarray
    corrections: np.ndarray  # (penalties, rows)


def fit_head(linear: DefaultModel, features: np.ndarray, seed: int) -> FittedHead:
    """`features` has a row for each row of the linear model's table."""
    log_mass = log_masses_to_learn(linear, has_image=np.isfinite(features[:, 0]))
    rows = np.flatnonzero(np.isfinite(log_mass))
    held_out = _cross_validated(linear, features, log_mass, seed)
    corrections = held_out.corrections[:, rows]
    linear_errors = (log_mass - held_out.linear)[rows]

    trusts = np.array([earned_trust(_winsorized(linear_errors), each) for each in corrections])
    remaining = _winsorized(linear_errors) - trusts[:, None] * corrections
    best = int((remaining**2).sum(axis=1).argmin())
    correction = trusts[best] * corrections[best]

    taxa = linear.roles.units(linear.data).stratum[rows]
    centre = linear_estimates(linear, linear.data).centre
    return FittedHead(
        head=_heads(linear.data, features, log_mass, centre, rows).at(best),
        trust=float(trusts[best]),
        calibration=Calibration.of(linear_errors - correction, linear_errors, held_out.half_width[rows], taxa),
        held_out=pd.DataFrame(
            {"row": rows, "fitted": held_out.linear[rows] + correction, "linear": held_out.linear[rows]}
        ),
    )


def _cross_validated(linear: DefaultModel, features: np.ndarray, log_mass: np.ndarray, seed: int) -> _HeldOut:
    table = linear.data
    centre, half_width = np.full((2, len(table)), np.nan)
    corrections = np.full((len(PENALTIES), len(table)), np.nan)
    for train, test in at_most_folds(linear.roles.units(table), _FOLDS, seed).splits():
        with quietly():
            estimates = linear_estimates(linear.specification.fit(table[train]), table)
        heads = _heads(table, features, log_mass, estimates.centre, np.flatnonzero(train & np.isfinite(log_mass)))
        centre[test] = estimates.centre[test]
        half_width[test] = estimates.half_width[test]
        corrections[:, test] = heads(features[test], unpenalised_columns(table, estimates.centre)[test])[..., 0]
    return _HeldOut(centre, half_width, corrections)


def _heads(
    table: pd.DataFrame, features: np.ndarray, log_mass: np.ndarray, centre: np.ndarray, rows: np.ndarray
) -> Head:
    """A head for each penalty, fitted to the linear model's errors in `rows`."""
    errors = _winsorized((log_mass - centre)[rows])
    return ridge_path(features[rows], unpenalised_columns(table, centre)[rows], errors[:, None])


def _winsorized(errors: np.ndarray) -> np.ndarray:
    """Errors cut off at five robust SDs, so that one mistyped weight is not learnt."""
    limit = _WINSORIZED_SDS * _SD_PER_MEDIAN_ERROR * np.median(np.abs(errors))
    return errors.clip(-limit, limit)
