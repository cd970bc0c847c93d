"""The frames in which the body is measured. It costs as much as the rest of a frame, and a few of a track suffice."""

from __future__ import annotations

import numpy as np
import pandas as pd

_FRAMES_FOR_EACH = 10  # one of so many is chosen
_FEWEST = 2
_MOST = 4


def frames_for_body(track: pd.Series) -> pd.Series:
    """Whether each frame is one of the few that are spread evenly over its `track`."""
    tracks = track.groupby(track)
    size = tracks.transform("size")
    chosen = np.ceil(size / _FRAMES_FOR_EACH).clip(_FEWEST, _MOST)
    place = tracks.cumcount()
    # A track is cut into equal stretches, and a frame is chosen if the middle of one falls on it.
    return np.ceil((place + 1) * chosen / size - 0.5) > np.ceil(place * chosen / size - 0.5)
