"""Measure many image files, on all cores."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
import pandas as pd

from pybiomass.imaging.segment import segment
from pybiomass.imaging.shape import SHAPE_COLUMNS, shape
from pybiomass.io.images import read_image
from pybiomass.parallel import map_threads, progress_bar

_COLUMNS = [*SHAPE_COLUMNS, "touches_edge", "rival_area_px", "width_px", "height_px"]
_BATCH = 16


@contextmanager
def single_threaded_opencv() -> Iterator[None]:
    """Frames are spread over the cores already; OpenCV's own threads would only contend with them."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(before)


def measure_files(paths: pd.Series, min_area_px: float, workers: int | None) -> pd.DataFrame:
    """A row for each path. An empty frame has only its width and height; an unreadable one has nothing."""
    values = np.full((len(paths), len(_COLUMNS)), np.nan)

    def measure_batch(start: int) -> int:
        batch = paths.array[start : start + _BATCH].tolist()
        for row, path in enumerate(batch, start):
            if (image := read_image(path)) is not None:
                values[row, -2:] = image.shape[1::-1]
                if (found := segment(image, min_area_px)) is not None:
                    values[row, :-2] = (*shape(found), found.touches_edge, found.rival_area)
        return len(batch)

    with single_threaded_opencv(), progress_bar("Measuring", len(paths), "frames") as bar:
        for done in map_threads(measure_batch, range(0, len(paths), _BATCH), workers):
            bar.update(done)
    return pd.DataFrame(values, paths.index, _COLUMNS, copy=False)
