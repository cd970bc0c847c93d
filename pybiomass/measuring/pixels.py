"""Measure many image files, on all cores."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import cv2
import numpy as np
import pandas as pd

from pybiomass.errors import listed, warn
from pybiomass.io.images import report_unread
from pybiomass.jobs import for_each
from pybiomass.measuring.body.choosing import frames_for_body
from pybiomass.measuring.flags import track_codes
from pybiomass.measuring.following import second_thoughts
from pybiomass.measuring.records import LIBRARIES, Task, as_table, measure_batch

_BATCH = 16  # frames that a thread takes at once
_COMPARABLE_SHARE = 0.25  # of the largest object's area


@contextmanager
def single_threaded_opencv() -> Iterator[None]:
    """Frames are spread over the cores already; OpenCV's own threads would only contend with them."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(before)


def measure_files(paths: pd.Series, with_body: pd.Series, min_area_px: float, workers: int | None) -> pd.DataFrame:
    """A row for each path, with the fields of a record (records.py) and `n_objects` as columns.

    An empty frame has only its width, height and `measured_with`. An unreadable one has nothing.
    """
    tasks = [Task(*task) for task in zip(paths.tolist(), with_body.tolist(), strict=True)]
    table = _measured(tasks, paths.index, min_area_px, workers)
    table["n_objects"] = table["patches"].map(_comparable_objects)
    _report_what_was_not_read(paths, table)
    return table


def measure_frames(frames: pd.DataFrame, min_area_px: float, workers: int | None) -> pd.DataFrame:
    """As `measure_files`, and then again for the frames in which the sequence shows that the animal is elsewhere."""
    with_body = frames_for_body(track_codes(frames))
    measured = measure_files(frames["path"], with_body, min_area_px, workers)
    thoughts = second_thoughts(frames, measured)
    places = thoughts.dropna()
    if not places.empty:
        tasks = [Task(frames.at[row, "path"], bool(with_body[row]), (x, y)) for row, x, y in places.itertuples()]
        again = _measured(tasks, places.index, min_area_px, workers).drop(columns="patches")
        measured.loc[again.index, again.columns] = again
    measured["is_in_doubt"] = measured.index.isin(thoughts.index)
    return measured


def _measured(tasks: list[Task], index: pd.Index, min_area_px: float, workers: int | None) -> pd.DataFrame:
    with single_threaded_opencv():
        results = for_each(
            partial(measure_batch, min_area_px),
            tasks,
            paths_of=lambda task: (task.path,),
            settings=f"measure {float(min_area_px)} with {LIBRARIES}",
            label="Measuring",
            batch=_BATCH,
            workers=workers,
        )
    return as_table(results, index)


def _comparable_objects(patches: np.ndarray) -> int:
    """Counted on the coarse grid, up to `MOST_PATCHES`. What lies inside an object, as in a dish, is not counted."""
    if len(patches) < 2:
        return len(patches)
    return int(np.count_nonzero(patches["area"] >= _COMPARABLE_SHARE * patches["area"][0]))


def _report_what_was_not_read(paths: pd.Series, table: pd.DataFrame) -> None:
    unreadable = table["width_px"].isna()
    report_unread(paths[unreadable], others_were_read=not unreadable.all())
    stacks = paths[table["is_stack"] == 1]
    if not stacks.empty:
        warn(f"Only the first page of {listed(stacks, 3)} was measured. Save each page as a file to measure them all.")
