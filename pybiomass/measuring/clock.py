"""The order in which frames were taken, where the clock was set back during a run and so has shuffled them."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.measuring.polyline import places, steps

_MOST_STEPS_BACK = 3  # in one track
_LEAST_RETREAT_PX = 2.5


def in_capture_order(points: pd.DataFrame) -> pd.DataFrame:
    """`points`, which are sorted by `track` and `t`, in the order of their taking, with a time `elapsed` that rises.

    After the clock is set back, the frames from before and after the step alternate, and the animal seems to leap to
    and fro. The last frame before the step is the furthest one to which it leaps back.

    In `elapsed`, a step back becomes a long step forwards, so that one search finds both. A stray position can also
    look like a leap, so the steps are only candidates.
    """
    track = points["track"].to_numpy()
    t = points["t"].to_numpy()
    x = points["x"].to_numpy()

    order = np.arange(len(points))
    setting = track  # numbers the stretches between steps
    for _ in range(_MOST_STEPS_BACK):
        furthest_yet = pd.Series(x[order]).groupby(setting).cummax().to_numpy()
        retreats = x[order] < furthest_yet - _LEAST_RETREAT_PX
        if not retreats.any():
            break
        last_before_step = np.full(setting.max() + 1, np.nan)
        np.fmax.at(last_before_step, setting[retreats], x[order][retreats])
        setting = 2 * setting + (x[order] > last_before_step[setting])
        resorted = np.argsort(setting, kind="stable")
        order = order[resorted]
        setting = setting[resorted]

    first_row, size = places(track)
    duration = t[first_row + size - 1] - t[first_row]
    interval = np.nan_to_num(steps(track, t[order]))
    forwards = pd.Series(np.where(interval < 0, duration, interval))
    return points.iloc[order].assign(elapsed=forwards.groupby(track).cumsum().to_numpy())
