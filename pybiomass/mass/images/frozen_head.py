"""Fitting the ridge head of method="deep". Cross-validation picks its penalty, its trust, and the intervals' width."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.deep.ridge import PENALTIES, Head, ridge_path
from pybiomass.errors import quietly
from pybiomass.mass.default import DefaultModel
from pybiomass.mass.images.features import log_areas, unpenalised_columns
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


def fit_head(linear: DefaultModel, features: np.ndarray, layers: Sequence[int], seed: int) -> FittedHead:
    """`features` has a row for each row of the linear model's table, and `layers` their number from each depth."""
    log_mass = log_masses_to_learn(linear, has_image=np.isfinite(features[:, 0]))
    rows = np.flatnonzero(np.isfinite(log_mass))
    held_out = _cross_validated(linear, features, layers, log_mass, seed)
    corrections = held_out.corrections[:, rows]
    linear_errors = (log_mass - held_out.linear)[rows]

    trusts = np.array([earned_trust(_winsorized(linear_errors), each) for each in corrections])
    remaining = _winsorized(linear_errors) - trusts[:, None] * corrections
    best = int((remaining**2).sum(axis=1).argmin())
    correction = trusts[best] * corrections[best]

    taxa = linear.roles.units(linear.data).stratum[rows]
    centre = linear_estimates(linear, linear.data).centre
    return FittedHead(
        head=_heads(linear.data, features, layers, log_mass, centre, rows).at(best),
        trust=float(trusts[best]),
        calibration=Calibration.of(linear_errors - correction, linear_errors, held_out.half_width[rows], taxa),
        held_out=pd.DataFrame(
            {"row": rows, "fitted": held_out.linear[rows] + correction, "linear": held_out.linear[rows]}
        ),
    )


def _cross_validated(
    linear: DefaultModel, features: np.ndarray, layers: Sequence[int], log_mass: np.ndarray, seed: int
) -> _HeldOut:
    table = linear.data
    centre, half_width = np.full((2, len(table)), np.nan)
    corrections = np.full((len(PENALTIES), len(table)), np.nan)
    for train, test in at_most_folds(linear.roles.units(table), _FOLDS, seed).splits():
        with quietly():
            estimates = linear_estimates(linear.specification.fit(table[train]), table)
        learnt = np.flatnonzero(train & np.isfinite(log_mass))
        heads = _heads(table, features, layers, log_mass, estimates.centre, learnt)
        centre[test] = estimates.centre[test]
        half_width[test] = estimates.half_width[test]
        corrections[:, test] = corrections_by(heads, features[test], table[test], estimates.centre[test])
    return _HeldOut(centre, half_width, corrections)


def _heads(
    table: pd.DataFrame,
    features: np.ndarray,
    layers: Sequence[int],
    log_mass: np.ndarray,
    centre: np.ndarray,
    rows: np.ndarray,
) -> Head:
    """A head for each penalty, fitted to the linear model's errors in `rows`."""
    errors = _winsorized((log_mass - centre)[rows])
    free = unpenalised_columns(table, centre)[rows]
    log_area = log_areas(table)[rows]
    middle = log_area.mean()
    mean_features = features[rows].mean(axis=0, dtype=float)
    by_size = (log_area - middle)[:, None] * (features[rows] - mean_features)
    fitted = ridge_path(
        np.hstack([features[rows], by_size]), free, errors[:, None], layers=[*layers, len(mean_features)]
    )

    # With the means multiplied out, there is one output for the correction at a log area of 0, and one for its slope.
    plain, with_size = np.split(fitted.slopes, 2, axis=1)
    size_slope = Head(with_size, np.zeros_like(fitted.free_slopes))
    size_slope.free_slopes[:, 0] = -mean_features @ with_size  # the first free column is the constant
    return Head(
        slopes=np.concatenate([plain - middle * size_slope.slopes, size_slope.slopes], axis=-1),
        free_slopes=np.concatenate([fitted.free_slopes - middle * size_slope.free_slopes, size_slope.free_slopes], -1),
    )


def corrections_by(head: Head, features: np.ndarray, table: pd.DataFrame, centre: np.ndarray) -> np.ndarray:
    """What `head` adds to each row's log estimate. Its outputs are the coefficients of a polynomial in log area.

    That is a line, since a feature can mean one thing in a small animal and another in a large one; or a constant.
    """
    coefficients = head(features, unpenalised_columns(table, centre))
    powers = np.vander(log_areas(table), coefficients.shape[-1], increasing=True)
    return (coefficients * powers).sum(axis=-1)


def _winsorized(errors: np.ndarray) -> np.ndarray:
    """Errors cut off at five robust SDs, so that one mistyped weight is not learnt."""
    limit = _WINSORIZED_SDS * _SD_PER_MEDIAN_ERROR * np.median(np.abs(errors))
    return errors.clip(-limit, limit)
