"""The error that all estimates share on another device or camera distance, where no animal was weighed."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.mass.conditions import Conditions
from pybiomass.mass.scales import SCALE
from pybiomass.stats.columns import numbers
from pybiomass.stats.forecast import Forecast

NEW_DEVICE = (
    "{count:,} animals look as if they were imaged with another device, camera distance or light than the model's, "
    "and have `flag_new_device`. Their intervals allow for an error that they all share. To narrow them, weigh a few "
    "of these animals and `recalibrate`."
)

# The least SD of the shared error in log mass. Training specimens from one device cannot show how another differs.
_SD_AT_UNKNOWN_SCALE = 0.69  # a factor of two, as from a scale that is 26% off, since mass goes with its cube
_SD_AT_SAME_SCALE = 0.2  # another light or background moves the outlines, and so the areas


class DeviceError(NamedTuple):
    """Variances of the shared error in log mass."""

    # By which the images lessen the linear model's held-out error. Animals that look different differ by that much
    # at equal size, and so may those of another device.
    explained: float
    least: np.ndarray  # for each row of the table

    @classmethod
    def of(cls, held_out: pd.DataFrame, is_same_scale: np.ndarray) -> DeviceError:
        """`held_out` has the image model's `error`, and the `linear_error`, of specimens that neither had seen."""
        explained = (held_out["linear_error"] ** 2).mean() - (held_out["error"] ** 2).mean()
        least_sd = np.where(is_same_scale, _SD_AT_SAME_SCALE, _SD_AT_UNKNOWN_SCALE)
        return cls(max(float(explained), 0.0), least_sd**2)

    def on_new_device(self, rows: np.ndarray, correction: np.ndarray) -> np.ndarray:
        """The linear model's error there, and the `correction`, which may be all the device's doing."""
        return np.maximum(self.explained + correction**2, self.least[rows])

    def if_unknown(self, rows: np.ndarray, weight: np.ndarray, novelty: np.ndarray) -> np.ndarray:
        """For specimens too few to show a drift. Images narrow nothing, and unfamiliar ones may be from anywhere."""
        return np.where(novelty > 1, self.on_new_device(rows, np.zeros(len(rows))), weight * self.explained)


def same_scale(conditions: Conditions, data: pd.DataFrame) -> np.ndarray:
    """Whether each row is known to be at the model's scale. A known scale that differs is refused elsewhere."""
    if SCALE not in conditions or SCALE not in data:
        return np.zeros(len(data), bool)
    return np.isfinite(numbers(data, SCALE))


def with_device_error(forecast: Forecast, variance: np.ndarray) -> list[Forecast]:
    """The rows that have none of this shared `variance`, and those that have. It leaves their means as they are."""
    has_error = variance > 0
    return [forecast.take(~has_error), forecast.take(has_error).borrowed("new device", variance[has_error])]
