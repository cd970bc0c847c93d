"""Each specimen's true area, where the scale of its frames is known."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
import pandas as pd

from pybiomass.errors import InputError
from pybiomass.io.cache import result_key
from pybiomass.io.images import read_image
from pybiomass.io.text import as_text
from pybiomass.measuring.pixels import single_threaded_opencv
from pybiomass.measuring.segment import segment
from pybiomass.parallel import map_threads
from pybiomass.stats.columns import numbers_or_missing

SCALE = "px_per_mm"
_MOST_REMEMBERED = 100_000  # areas; each fold of a cross-validation asks for the same ones


def with_specimens_scales(frames: pd.DataFrame, specimens: pd.DataFrame) -> pd.DataFrame:
    """`frames`, in which those with no scale have their specimen's, such as `summarize` was given."""
    if SCALE not in specimens:
        return frames
    of_specimen = _scales(specimens).groupby(as_text(specimens["specimen"]).to_numpy()).first()
    return frames.assign(**{SCALE: _scales(frames).fillna(frames["specimen"].map(of_specimen))})


def log_areas(shown: pd.DataFrame) -> np.ndarray:
    """The median log area in mm² of each specimen's views, in order of `owner`; missing where it is not known."""
    frames = shown.drop_duplicates(["owner", "path"]).reset_index(drop=True)
    scales = _scales(frames)
    # The pixels come first, in case the scale was corrected after the millimetres were worked out.
    areas = (_areas(frames, "area_px") / scales**2).fillna(_areas(frames, "area_mm2"))

    has_area = areas.notna().groupby(frames["owner"]).transform("any")
    to_measure = frames[~has_area & scales.notna()]
    with single_threaded_opencv():
        areas_px = pd.Series(map_threads(_area_px, to_measure["path"].tolist()), to_measure.index, dtype=float)
    areas = areas.fillna(areas_px / scales**2)
    return areas.apply(np.log).groupby(frames["owner"]).median().to_numpy()


def _scales(table: pd.DataFrame) -> pd.Series:
    scales = pd.Series(numbers_or_missing(table, SCALE), table.index)
    if (scales <= 0).any() or np.isinf(scales).any():
        raise InputError(f"The column '{SCALE}' must hold numbers above zero.")
    return scales


def _areas(frames: pd.DataFrame, column: str) -> pd.Series:
    """An empty frame may have an area of zero, which is no area."""
    areas = pd.Series(numbers_or_missing(frames, column), frames.index)
    return areas.where((areas > 0) & np.isfinite(areas))


def _area_px(path: str) -> float:
    return _measured_area_px(path, result_key("area", [path]))


@lru_cache(maxsize=_MOST_REMEMBERED)
def _measured_area_px(path: str, version: bytes | None) -> float:
    """`version` is only part of the cache's key, so that a file that has changed is measured again."""
    image = read_image(path)
    animal = None if image is None else segment(image)
    return np.nan if animal is None else animal.area
