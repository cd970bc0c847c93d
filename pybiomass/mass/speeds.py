"""How much each specimen's speed is worth to a mass model.

Runs are short because animals sink fast, so ignoring their speed would make the dense ones too light. A rough speed or
a lower bound is instead combined with how speed goes with size in the whole table, and the variance that remains widens
the interval (regression calibration).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.mass.scales import scales_of
from pybiomass.measuring.flags import flag
from pybiomass.stats.columns import numbers, numbers_or_missing
from pybiomass.stats.fitting import fit_regression
from pybiomass.stats.formula import parse_formula
from pybiomass.stats.imputation import moments_below
from pybiomass.stats.language.syntax import quoted
from pybiomass.stats.method import Method
from pybiomass.stats.observations import Observations
from pybiomass.stats.weighings import Weighings
from pybiomass.storage.linear import SpeedPriorFields

IN_PIXELS = "speed_px_s"
IN_MILLIMETRES = "speed_mm_s"
SPEED_COLUMNS = ["speed_px_s", "speed_se_px_s", "speed_lower_px_s", "flag_short_sequence", "flag_not_sinking"]

# What is known of a specimen's speed, and what `model_used` then says after the kind of size.
UNKNOWN = 0
TIMED = 1
ROUGH = 2
BOUNDED = 3
LABELS = {UNKNOWN: "", TIMED: "+speed", ROUGH: "+rough speed", BOUNDED: "+speed bound"}

_ROUGH_ERROR = 0.1  # a larger relative standard error makes any speed rough
_UNSTATED_ERROR = 0.5  # assumed of a short sequence that comes with no standard error
_NOISY_ERROR = 0.2  # a speed with a larger one is left out of the prior,
_LEAST_PRECISE = 5  # if there are this many others


class Speeds(NamedTuple):
    """Each array has an entry for each specimen."""

    kind: np.ndarray
    speed: np.ndarray  # or its lower bound
    error: np.ndarray  # relative

    @classmethod
    def of(cls, specimens: pd.DataFrame, unit: str = IN_PIXELS) -> Speeds:
        """In millimetres, a speed is known only where the scale is."""
        scale = scales_of(specimens) if unit == IN_MILLIMETRES else 1.0
        speed = numbers_or_missing(specimens, "speed_px_s") / scale
        standard_error = numbers_or_missing(specimens, "speed_se_px_s") / scale
        lower_bound = numbers_or_missing(specimens, "speed_lower_px_s") / scale
        short = flag(specimens, "flag_short_sequence").to_numpy()
        sinking = ~flag(specimens, "flag_not_sinking").to_numpy()

        measured = sinking & np.isfinite(speed) & (speed > 0)
        bounded = sinking & np.isnan(speed) & np.isfinite(lower_bound) & (lower_bound > 0)
        speed = np.select([measured, bounded], [speed, lower_bound], np.nan)
        error = np.where(np.isfinite(standard_error), standard_error / speed, np.where(short, _UNSTATED_ERROR, 0.0))
        rough = measured & (short | (error > _ROUGH_ERROR))
        return cls(np.select([bounded, rough, measured], [BOUNDED, ROUGH, TIMED], UNKNOWN), speed, error)

    @property
    def measured(self) -> np.ndarray:
        return (self.kind == TIMED) | (self.kind == ROUGH)


class SpeedPrior(NamedTuple):
    """log(speed) is normal about `intercept + slope * log(size)`."""

    intercept: float
    slope: float
    variance: float

    @classmethod
    def fit(cls, specimens: pd.DataFrame, size_column: str, unit: str = IN_PIXELS) -> SpeedPrior:
        """From every specimen, weighed or not. The bounded ones count as censored, or the fast would be left out."""
        speeds = Speeds.of(specimens, unit)
        size = numbers(specimens, size_column)
        usable = np.isfinite(size) & (size > 0)
        noisy = (speeds.kind == ROUGH) & (speeds.error > _NOISY_ERROR)
        if (speeds.measured & ~noisy).sum() >= _LEAST_PRECISE:
            usable &= ~noisy

        # A lower bound on the speed is an upper limit on its inverse, which a regression can take as censored.
        pace = np.where(usable, 1 / speeds.speed, np.nan)
        weighings = Weighings.plain(pace)._replace(censored=usable & (speeds.kind == BOUNDED))
        formula = parse_formula(f"log(pace) ~ log({quoted(size_column)})")
        line = fit_regression(Observations.select(formula, pd.DataFrame({size_column: size}), weighings), Method())
        intercept, slope = -line.beta
        return cls(float(intercept), float(slope), line.sigma**2)

    def impute(self, speeds: Speeds, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each specimen's speed as the model should take it, and the variance left in its log."""
        expected = self.intercept + self.slope * np.log(np.where(size > 0, size, np.nan))
        log_speed = np.log(speeds.speed)
        speed = speeds.speed.copy()
        variance = np.zeros(len(speed))

        rough = speeds.kind == ROUGH
        error_variance = speeds.error[rough] ** 2
        reliability = self.variance / (self.variance + error_variance)
        speed[rough] = np.exp(expected[rough] + reliability * (log_speed[rough] - expected[rough]))
        variance[rough] = reliability * error_variance

        bounded = speeds.kind == BOUNDED
        prior_variance = np.full(bounded.sum(), self.variance)
        log_pace, variance[bounded] = moments_below(-log_speed[bounded], -expected[bounded], prior_variance)
        speed[bounded] = np.exp(-log_pace)
        return speed, variance

    def to_fields(self) -> SpeedPriorFields:
        return {"intercept": self.intercept, "slope": self.slope, "variance": self.variance}

    @classmethod
    def from_fields(cls, fields: SpeedPriorFields) -> SpeedPrior:
        return cls(fields["intercept"], fields["slope"], fields["variance"])
