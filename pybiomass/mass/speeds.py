"""How much each specimen's speed is worth to a mass model.

Runs are short because animals sink fast, so ignoring their speed would make the dense ones too light. A rough speed or
a lower bound is instead combined with how speed goes with area in the whole table, and what doubt remains widens the
interval (regression calibration).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.measuring.flags import flag
from pybiomass.stats import latent
from pybiomass.stats.expressions import numbers
from pybiomass.stats.formula import parse_formula
from pybiomass.stats.regression import Regression

SPEED_COLUMNS = ["speed_px_s", "speed_se_px_s", "speed_lower_px_s", "flag_short_sequence", "flag_not_sinking"]
UNKNOWN, TIMED, ROUGH, BOUNDED = range(4)
LABELS = ("area", "area+speed", "area+rough speed", "area+speed bound")
_ROUGH_ERROR = 0.1  # a larger relative standard error makes any speed rough
_UNSTATED_ERROR = 0.5  # assumed of a short sequence that comes with no standard error


class Readings(NamedTuple):
    kind: np.ndarray
    speed: np.ndarray  # or its lower bound
    error: np.ndarray  # relative


class SpeedPrior(NamedTuple):
    """log(speed) is normal about `intercept + slope * log(area)`."""

    intercept: float
    slope: float
    variance: float


def read_speeds(data: pd.DataFrame) -> Readings:
    speed, error, lower = (
        numbers(data, name) if name in data else np.full(len(data), np.nan) for name in SPEED_COLUMNS[:3]
    )
    short, sinking = flag(data, "flag_short_sequence").to_numpy(), ~flag(data, "flag_not_sinking").to_numpy()
    timed = sinking & np.isfinite(speed) & (speed > 0)
    bounded = sinking & np.isnan(speed) & np.isfinite(lower) & (lower > 0)
    speed = np.select([timed, bounded], [speed, lower], np.nan)
    error = np.where(np.isfinite(error), error / speed, _UNSTATED_ERROR * short)
    kind = np.select([bounded, timed & (short | (error > _ROUGH_ERROR)), timed], [BOUNDED, ROUGH, TIMED], UNKNOWN)
    return Readings(kind, speed, error)


def fit_prior(data: pd.DataFrame) -> SpeedPrior:
    """From every specimen, weighed or not. The bounded ones count as censored, or the fast would be left out."""
    readings, area = read_speeds(data), numbers(data, "area_px")
    doubtful = (readings.kind == ROUGH) & (readings.error > 2 * _ROUGH_ERROR)
    doubtful &= (~doubtful & (readings.kind != UNKNOWN) & (readings.kind != BOUNDED)).sum() >= 5
    pace = np.where((area > 0) & np.isfinite(area) & ~doubtful, 1 / readings.speed, np.nan)  # below its bound's
    weighings = latent.Weighings(pace, np.full(len(data), -1), (readings.kind == BOUNDED) & ~np.isnan(pace))
    fit = Regression(parse_formula("log(pace) ~ log(area_px)"), pd.DataFrame({"area_px": area}), weighings)
    return SpeedPrior(-float(fit.beta[0]), -float(fit.beta[1]), fit.sigma**2)


def best_speeds(readings: Readings, area: np.ndarray, prior: SpeedPrior) -> tuple[np.ndarray, np.ndarray]:
    """Each specimen's speed as the model should take it, and the variance left in its log."""
    with np.errstate(invalid="ignore", divide="ignore"):
        usual, seen = prior.intercept + prior.slope * np.log(np.where(area > 0, area, np.nan)), np.log(readings.speed)
    trust = prior.variance / (prior.variance + readings.error**2)
    negated, bounded_variance = latent.below(-seen, -usual, np.full(len(area), prior.variance))
    cases = [readings.kind == ROUGH, readings.kind == BOUNDED]
    speed = np.select(cases, [np.exp(usual + trust * (seen - usual)), np.exp(-negated)], readings.speed)
    return speed, np.select(cases, [trust * readings.error**2, bounded_variance], 0.0)
