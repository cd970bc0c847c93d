"""Measure many image files, on all cores."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import cv2
import numpy as np
import pandas as pd
import skimage

from pybiomass.errors import listed, warn
from pybiomass.io.images import is_stack, read_image, report_unread
from pybiomass.jobs import for_each
from pybiomass.measuring.body import Body, body
from pybiomass.measuring.body.choosing import frames_for_body, tracks_in_names
from pybiomass.measuring.segment import segment
from pybiomass.measuring.shape import Shape, shape

_BATCH = 16  # frames that a thread takes at once
_NUMBERS = [*Shape._fields, *Body._fields, "touches_edge", "rival_area_px", "width_px", "height_px", "is_stack"]
# One frame's result, as the bytes that a cache keeps and a cluster sends. It names the libraries that measured it,
# because a cluster's workers may have other versions than this process.
_RECORD = np.dtype([*((name, float) for name in _NUMBERS), ("measured_with", "S80")])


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
    """A row for each path, with the fields of `_RECORD` as columns.

    An empty frame has only its width, height and `measured_with`. An unreadable one has nothing. The body is measured
    in only a few frames of each track.
    """
    with_body = frames_for_body(tracks_in_names(paths))
    with single_threaded_opencv():
        results = for_each(
            partial(_measure_batch, min_area_px),
            list(zip(paths.tolist(), with_body.tolist(), strict=True)),
            paths_of=lambda item: item[:1],
            settings=f"measure {float(min_area_px)} with {_libraries()}",
            label="Measuring",
            batch=_BATCH,
            workers=workers,
        )
    unreadable = _blank_record().tobytes()
    records = np.frombuffer(b"".join(result or unreadable for result in results), _RECORD)
    table = pd.DataFrame({name: records[name] for name in _NUMBERS}, paths.index)
    libraries = pd.Series(records["measured_with"], paths.index).str.decode("ascii")
    table["measured_with"] = libraries.where(libraries != "")
    _report_what_was_not_read(paths, table)
    return table


def _report_what_was_not_read(paths: pd.Series, table: pd.DataFrame) -> None:
    unreadable = table["width_px"].isna()
    report_unread(paths[unreadable], others_were_read=not unreadable.all())
    stacks = paths[table["is_stack"] == 1]
    if not stacks.empty:
        warn(f"Only the first page of {listed(stacks, 3)} was measured. Save each page as a file to measure them all.")


def _measure_batch(min_area_px: float, items: list[tuple[object, bool]]) -> list[bytes | None]:
    return [_measure_file(path, min_area_px, with_body) for path, with_body in items]


def _measure_file(path: object, min_area_px: float, with_body: bool) -> bytes | None:
    image = read_image(path)
    if image is None:
        return None
    record = _blank_record()
    record["measured_with"] = _libraries()
    record["height_px"], record["width_px"] = image.shape[:2]
    record["is_stack"] = is_stack(str(path))

    silhouette = segment(image, min_area_px)
    if silhouette is not None:
        record["touches_edge"] = silhouette.touches_edge
        record["rival_area_px"] = silhouette.rival_area
        sizes = shape(silhouette)._asdict()
        if with_body:
            sizes |= body(silhouette.mask, silhouette.contrast)._asdict()
        for name, value in sizes.items():
            record[name] = value
    return record.tobytes()


def _blank_record() -> np.ndarray:
    record = np.zeros((), _RECORD)
    for name in _NUMBERS:
        record[name] = np.nan
    return record


def _libraries() -> str:
    return f"scikit-image {skimage.__version__} and OpenCV {cv2.__version__}"
