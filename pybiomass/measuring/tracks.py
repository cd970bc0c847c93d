"""The tracks table: a row for each camera's view of each drop."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from pybiomass.errors import InputError
from pybiomass.io.exports.frames import standardize
from pybiomass.io.factors import with_levels_of
from pybiomass.measuring.body_views import track_bodies
from pybiomass.measuring.by_track import as_groups
from pybiomass.measuring.columns import (
    SILHOUETTE_COLUMNS,
    SIZE_COLUMNS,
    TRACK,
    WINDOW,
    at_one_scale_each,
    column_or_missing,
)
from pybiomass.measuring.flags import track_codes, usable_frames
from pybiomass.measuring.polyline import places
from pybiomass.measuring.speed import track_speeds

TRIMMED_SHARE = 0.1  # of a track's usable frames, at each end


def tracks(frames: pd.DataFrame) -> pd.DataFrame:
    """Area and sinking speed for each run and camera.

    Parameters
    ----------
    frames
        A table from `measure` or `read_frames`. It needs `specimen` and `area_px`, and for speeds `time` and
        `position_px`.

    Returns
    -------
    A data frame with a row for each run and camera: `specimen`, `run`, `camera`, `taxon`, `n_frames`, `n_frames_used`,
    the 10% trimmed mean of each size, and the body measures where the frames have them. `speed_px_s` is the slope
    of a robust line through `n_timed` positions against time, with its standard error `speed_se_px_s`.
    `speed_lower_px_s` bounds a speed too quick to time.
    `speed_px_frame` is equation 6 of "Computer vision-based estimation of invertebrate biomass".
    With `flag_interrupted`, the animal stuck or the clock stepped, and the speeds are those of its free fall.

    Notes
    -----
    `speed_px_frame` divides the distance by the number of frames, not of steps between them, and assumes a fixed
    frame rate. It is too low for short runs, so prefer `speed_px_s`.

    Examples
    --------
    >>> frames = pd.DataFrame({"specimen": "a", "area_px": 900, "time": [0, 0.5, 1], "position_px": [0, 60, 120]})
    >>> pb.tracks(frames)[["area_px", "speed_px_s", "speed_px_frame"]]
       area_px  speed_px_s  speed_px_frame
    0    900.0       120.0            40.0
    """
    checked = checked_frames(frames)
    track = track_codes(checked)
    table = track_table(checked, track, usable_frames(checked, track))
    return with_levels_of(table, frames.filter([*TRACK, "taxon"]))


def checked_frames(frames: pd.DataFrame) -> pd.DataFrame:
    """A copy of a user's frames table with every key column, and with its sizes and positions as numbers."""
    frames = standardize(frames, ["specimen", "area_px"])
    if frames.empty:
        raise InputError("The frames table has no rows.")
    for name in ["position_px", *frames.columns.intersection([*SIZE_COLUMNS, *WINDOW])]:
        try:
            frames[name] = column_or_missing(frames, name).astype(float)
        except (ValueError, TypeError) as error:
            raise InputError(f"The frames table's `{name}` must hold numbers.") from error
    return at_one_scale_each(frames)


def track_table(frames: pd.DataFrame, track: pd.Series, usable: pd.Series) -> pd.DataFrame:
    """A row for each of the codes in `track`, whose sizes rest on the `usable` frames."""
    codes = track.to_numpy()
    is_first = np.diff(np.maximum.accumulate(codes), prepend=-1) > 0  # tracks are numbered as they first appear
    table = frames.loc[is_first, [*TRACK, "taxon"]].reset_index(drop=True)
    if table["taxon"].hasnans:
        table["taxon"] = frames["taxon"].groupby(track).first()
    table["n_frames"] = np.bincount(codes)
    table["n_frames_used"] = np.bincount(codes, usable).astype(int)
    with ThreadPoolExecutor(1) as pool:  # NumPy releases the interpreter's lock, so both are worked out at once
        speeds = pool.submit(track_speeds, frames, track)
        table = table.join(_trimmed_means(frames, track, usable))
        table = table.join(track_bodies(frames, track, usable))
        table = table.join(speeds.result())
    return table.reset_index(drop=True)


def _trimmed_means(frames: pd.DataFrame, track: pd.Series, usable: pd.Series) -> pd.DataFrame:
    """Each track's mean of every size, without the frames that have its smallest and largest areas."""
    rows = np.flatnonzero(usable)
    codes = track.to_numpy()[rows]
    # Complex numbers sort by their real part first, which is much quicker than sorting by two keys.
    keys = codes.astype(complex)
    keys.imag = frames["area_px"].to_numpy()[rows]
    order = np.argsort(keys, kind="stable")
    first_row, count = places(codes[order])
    rank = np.arange(len(rows)) - first_row
    trimmed = np.floor(TRIMMED_SHARE * count)

    kept_track = np.full(len(frames), -1)
    kept = order[(rank >= trimmed) & (rank < count - trimmed)]
    kept_track[rows[kept]] = codes[kept]
    means = frames.filter(SILHOUETTE_COLUMNS).groupby(as_groups(kept_track), observed=False).mean()
    return means.reset_index(drop=True)
