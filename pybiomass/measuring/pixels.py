"""Measure many image files, on all cores."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import cv2
import numpy as np
import pandas as pd

from pybiomass.io.images import read_image
from pybiomass.jobs import for_each
from pybiomass.measuring.segment import segment
from pybiomass.measuring.shape import SHAPE_COLUMNS, shape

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
    work, options = partial(_measure_batch, min_area_px), f"measure {float(min_area_px)}"
    with single_threaded_opencv():
        rows = for_each(
            work, paths.tolist(), lambda path: (path,), options, label="Measuring", batch=_BATCH, workers=workers
        )
    nothing = np.full(len(_COLUMNS), np.nan).tobytes()
    values = np.frombuffer(bytearray().join(row or nothing for row in rows)).reshape(-1, len(_COLUMNS))
    return pd.DataFrame(values, paths.index, _COLUMNS, copy=False)


def _measure_batch(min_area_px: float, paths: list[object]) -> list[bytes | None]:
    rows: list[bytes | None] = [None] * len(paths)
    for index, image in enumerate(map(read_image, paths)):
        if image is not None:
            found = segment(image, min_area_px)
            sizes = (*shape(found), found.touches_edge, found.rival_area) if found else [np.nan] * (len(_COLUMNS) - 2)
            rows[index] = np.array([*sizes, *image.shape[1::-1]], float).tobytes()
    return rows
