"""One body from several views of it.

An animal that points towards a camera looks shorter than it is, and never longer. So its length is taken from the
longer views. Its mean cross-section looks the same from any angle, and its volume is that times the length.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.measuring.columns import BODY_COLUMNS, column_or_missing

LENGTH_QUANTILE = 0.75  # among a track's frames. The very longest may be one in which a leg passed for the body.
_LENGTH = "body_length_px"
_VOLUME = "body_volume_px"
_ROUNDING = 1.01
_MOST_BODY_PER_AREA = 1.5  # a body can be larger than its silhouette only by the holes in that


def track_bodies(frames: pd.DataFrame, track: pd.Series, usable: pd.Series) -> pd.DataFrame:
    """The body measures of each track, from the few of its `usable` frames that have them; no columns if none has."""
    counts = usable & ~_has_edited_area(frames)
    sizes = frames.filter(BODY_COLUMNS).dropna(axis=1, how="all")[counts]
    tracks = sizes.groupby(track[counts])
    bodies = tracks.median()
    if _LENGTH in sizes:
        bodies[_LENGTH] = tracks[_LENGTH].quantile(LENGTH_QUANTILE)
    if _LENGTH in sizes and _VOLUME in sizes:
        bodies[_VOLUME] = bodies[_LENGTH] * (sizes[_VOLUME] / sizes[_LENGTH]).groupby(track[counts]).median()
    return bodies


def specimen_bodies(tracks: pd.DataFrame) -> pd.DataFrame:
    """The body measures of each specimen. Each run's length is that of the camera that saw more of it."""
    bodies = tracks.filter(BODY_COLUMNS).groupby(tracks["specimen"], sort=False).mean()
    if _LENGTH in tracks:
        runs = tracks.groupby(["specimen", "run"], sort=False, dropna=False)[_LENGTH].max()
        bodies[_LENGTH] = runs.groupby(level="specimen").mean()
    if _LENGTH in tracks and _VOLUME in tracks:
        # A flat body is wide to one camera and thin to the other. The geometric mean is the section of that ellipse.
        sections = tracks[_VOLUME] / tracks[_LENGTH]
        log_sections = np.log(sections.where(sections > 0))
        bodies[_VOLUME] = bodies[_LENGTH] * np.exp(log_sections.groupby(tracks["specimen"]).mean())
    return bodies


def _has_edited_area(frames: pd.DataFrame) -> pd.Series:
    """The frames whose area was typed over, so that it no longer fits the outline from which the body was measured."""
    area = frames["area_px"]
    is_too_large = area > _ROUNDING * column_or_missing(frames, "filled_area_px")
    is_too_small = _MOST_BODY_PER_AREA * area < column_or_missing(frames, "body_area_px")
    return is_too_large | is_too_small
