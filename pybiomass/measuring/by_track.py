"""A statistic of each track, given for each of its frames. Tracks are numbered from 0, so none has to be looked up."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.io.text_bytes import byte_rows


def with_cameras(run: np.ndarray, camera: pd.Series) -> np.ndarray:
    """Each frame's track, numbered in order of first appearance, from the number of its run and from its camera."""
    letters = byte_rows(camera, width=1)  # as the device's 1 and 2 are
    codes = pd.factorize(camera, use_na_sentinel=False)[0] if letters is None else letters[:, 0]
    track, _ = pd.factorize(run * (int(codes.max(initial=0)) + 1) + codes)
    return track


def count_in_track(is_counted: np.ndarray, track: np.ndarray) -> np.ndarray:
    return np.bincount(track, is_counted)[track]


def any_in_track(is_true: np.ndarray, track: np.ndarray) -> np.ndarray:
    has_any = np.zeros(track.max(initial=0) + 1, bool)
    has_any[track[is_true]] = True
    return has_any[track]


def median_in_track(values: np.ndarray, track: np.ndarray) -> np.ndarray:
    """Missing values are left out."""
    return pd.Series(values, copy=False).groupby(as_groups(track), observed=False).median().to_numpy()[track]


def as_groups(track: np.ndarray) -> pd.Categorical:
    """For `groupby`, with `observed=False`: a group for every number up to the highest. A row with -1 is in none."""
    return pd.Categorical.from_codes(track, pd.RangeIndex(track.max(initial=0) + 1), validate=False)
