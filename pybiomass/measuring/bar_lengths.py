"""The length of the scale bar in each of many image files."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.io.images import read_image
from pybiomass.jobs import for_each
from pybiomass.measuring.pixels import single_threaded_opencv
from pybiomass.measuring.segment import scale_bars
from pybiomass.measuring.window import coarse_grid

_SAME_LENGTH = 0.01  # bars that differ by less than this share are alike


def bar_lengths(paths: pd.Series, workers: int | None) -> pd.DataFrame:
    """For each path, the bar's `length_px`, or else the `problem` that leaves it unknown."""
    with single_threaded_opencv():
        results = for_each(
            _lengths_in_files,
            paths.tolist(),
            paths_of=lambda path: (path,),
            settings="scale bars",
            label="Reading scale bars",
            batch=1,
            workers=workers,
        )
    return pd.DataFrame(map(_length_or_problem, results), paths.index, ["length_px", "problem"])


def _lengths_in_files(paths: list[object]) -> list[bytes | None]:
    return [None if image is None else _lengths(image).tobytes() for image in map(read_image, paths)]


def _lengths(image: np.ndarray) -> np.ndarray:
    return np.array([bar.length_px for bar in scale_bars(coarse_grid(image))], float)


def _length_or_problem(result: bytes | None) -> tuple[float, str | None]:
    if result is None:
        return np.nan, "the file cannot be read"
    lengths = np.frombuffer(result)
    if len(lengths) == 0:
        return np.nan, "no bar was found: it must be solid, level or upright, and clear of all else"
    if np.ptp(lengths) > _SAME_LENGTH * lengths.max():
        return np.nan, "there are several bars, of different lengths"
    return float(lengths.mean()), None
