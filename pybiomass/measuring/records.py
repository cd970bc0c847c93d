"""What is measured in one image file, as the bytes that a cache keeps and a cluster sends."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
import skimage

from pybiomass.io.images import is_stack, read_image
from pybiomass.measuring.body import Body, body
from pybiomass.measuring.patches import PATCH, find_patches
from pybiomass.measuring.segment import Point, find_animal
from pybiomass.measuring.shape import Shape, shape
from pybiomass.measuring.silhouette import Silhouette
from pybiomass.measuring.window import coarse_grid

# A record names the libraries that measured it, because a cluster's workers may have other versions than this process.
LIBRARIES = f"scikit-image {skimage.__version__} and OpenCV {cv2.__version__}"
_OF_THE_ANIMAL = [*Shape._fields, *Body._fields, "touches_edge", "spanned_share", "rival_area_px"]
_NUMBERS = [*_OF_THE_ANIMAL, "width_px", "height_px", "is_stack"]
_RECORD = np.dtype([*((name, float) for name in _NUMBERS), ("measured_with", "S80")])  # the frame's patches follow it


class Task(NamedTuple):
    path: object
    with_body: bool
    near: Point | None = None  # where the animal is, if its sequence has said so


def measure_batch(min_area_px: float, tasks: list[Task]) -> list[bytes | None]:
    return [_measure_file(task, min_area_px) for task in tasks]


def as_table(results: list[bytes | None], index: pd.Index) -> pd.DataFrame:
    """A row for each result, with the fields of `_RECORD` and its array of `patches` as columns."""
    unreadable = _as_bytes({}, "")
    records = [result or unreadable for result in results]
    fields = np.frombuffer(b"".join(record[: _RECORD.itemsize] for record in records), _RECORD)
    table = pd.DataFrame({name: fields[name] for name in _NUMBERS}, index)
    libraries = pd.Series(fields["measured_with"], index).str.decode("ascii")
    table["measured_with"] = libraries.where(libraries != "")
    table["patches"] = pd.Series(
        [np.frombuffer(record[_RECORD.itemsize :], PATCH) for record in records], index, object
    )
    return table


def _measure_file(task: Task, min_area_px: float) -> bytes | None:
    image = read_image(task.path)
    if image is None:
        return None
    height, width = image.shape[:2]
    numbers: dict[str, float] = {"height_px": height, "width_px": width, "is_stack": is_stack(str(task.path))}
    grid = coarse_grid(image)
    animal = find_animal(grid, min_area_px, task.near)
    if animal is None:
        return _as_bytes(numbers, LIBRARIES)
    numbers |= _sizes(animal, task.with_body)
    numbers["spanned_share"] = min(animal.box.grown(-1).width / width, animal.box.grown(-1).height / height)
    return _as_bytes(numbers, LIBRARIES) + find_patches(grid, min_area_px).tobytes()


def _sizes(animal: Silhouette, with_body: bool) -> dict[str, float]:
    sizes = shape(animal)._asdict()
    if with_body:
        sizes |= body(animal.mask, animal.contrast)._asdict()
    return sizes | {"touches_edge": animal.touches_edge, "rival_area_px": animal.rival_area}


def _as_bytes(numbers: dict[str, float], libraries: str) -> bytes:
    return np.array((*(numbers.get(name, np.nan) for name in _NUMBERS), libraries), _RECORD).tobytes()
