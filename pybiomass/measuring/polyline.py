"""Broken lines through many tracks at once. Each array has an entry for each point, sorted by track and then time."""

from __future__ import annotations

import numpy as np

TOLERANCE_SDS = 4  # a point further than this from a line is not on it
_MOST_HALVINGS = 8


def ends(track: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each point is its track's first, and whether it is its last."""
    first = np.ones(len(track), bool)
    first[1:] = track[1:] != track[:-1]
    return first, np.roll(first, -1)


def places(track: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the row at which its track starts, and the number of points in it."""
    first, _ = ends(track)
    starts = np.flatnonzero(first)
    size = np.diff(starts, append=len(track))
    return np.repeat(starts, size), np.repeat(size, size)


def steps(track: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The change since the previous point, which is missing for a track's first."""
    first, _ = ends(track)
    change = np.empty(len(values))
    np.subtract(values[1:], values[:-1], out=change[1:])
    change[first] = np.nan
    return change


def off_chord(t: np.ndarray, x: np.ndarray, is_corner: np.ndarray) -> np.ndarray:
    """Each point's distance in `x` from the line between the corners on either side. A track's ends must be corners."""
    corners = np.flatnonzero(is_corner)
    duration = np.diff(t[corners], append=np.inf)
    slope = np.diff(x[corners], append=0) / np.where(duration > 0, duration, np.inf)
    side = np.cumsum(is_corner) - 1
    start = corners[side]
    return np.abs(x - x[start] - slope[side] * (t - t[start]))


def corners(track: np.ndarray, t: np.ndarray, x: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    """The corners of a broken line that passes within `tolerance` of each point (Douglas and Peucker's algorithm)."""
    first, last = ends(track)
    is_corner = first | last
    rows = np.arange(len(track))  # of the tracks that are not finished
    for _ in range(_MOST_HALVINGS):
        distance = off_chord(t[rows], x[rows], is_corner[rows])
        side = np.cumsum(is_corner[rows]) - 1
        greatest = np.maximum.reduceat(distance, np.flatnonzero(is_corner[rows]))
        farthest = np.flatnonzero((distance == greatest[side]) & (distance > tolerance[rows]))
        if len(farthest) == 0:
            break
        is_corner[rows[farthest]] = True
        rows = rows[np.isin(track[rows], track[rows[farthest]])]
    return is_corner
