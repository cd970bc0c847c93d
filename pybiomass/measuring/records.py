"""What is measured in one image file, as the bytes that a cache keeps and a cluster sends."""

from __future__ import annotations

from collections.abc import Iterator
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
_GROUP_BYTES = 12_000_000
_OF_THE_ANIMAL = [*Shape._fields, *Body._fields, "touches_edge", "spanned_share", "rival_area_px"]
_NUMBERS = [*_OF_THE_ANIMAL, "width_px", "height_px", "is_stack"]
_RECORD = np.dtype([*((name, float) for name in _NUMBERS), ("measured_with", "S80")])  # the frame's patches follow it


class Task(NamedTuple):
    path: object
    with_body: bool
    near: Point | None = None  # where the animal is, if its sequence has said so


def measure_batch(min_area_px: float, tasks: list[Task]) -> list[bytes | None]:
    results: list[bytes | None] = [None] * len(tasks)
    for images in _read_in_groups(tasks):
        # Each step is taken for a whole group, which keeps its code in the processor's cache. That saves a quarter.
        grids = {number: coarse_grid(image) for number, image in images.items()}
        animals = {number: find_animal(grid, min_area_px, tasks[number].near) for number, grid in grids.items()}
        patches = {number: find_patches(grid, min_area_px) for number, grid in grids.items()}
        for number, image in images.items():
            numbers = _numbers(tasks[number], image, animals[number])
            results[number] = _as_bytes(numbers, LIBRARIES) + patches[number].tobytes()
    return results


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


def _read_in_groups(tasks: list[Task]) -> Iterator[dict[int, np.ndarray]]:
    """The images that can be read, by their places in `tasks`. A large photograph is a group by itself."""
    group: dict[int, np.ndarray] = {}
    for number, task in enumerate(tasks):
        image = read_image(task.path)
        if image is not None:
            group[number] = image
        if sum(image.nbytes for image in group.values()) > _GROUP_BYTES:
            yield group
            group = {}
    yield group


def _numbers(task: Task, image: np.ndarray, animal: Silhouette | None) -> dict[str, float]:
    height, width = image.shape[:2]
    numbers: dict[str, float] = {"height_px": height, "width_px": width, "is_stack": is_stack(str(task.path))}
    if animal is None:
        return numbers
    numbers |= shape(animal)._asdict()
    if task.with_body:
        numbers |= body(animal.mask, animal.contrast)._asdict()
    box = animal.box.grown(-1)
    numbers["spanned_share"] = min(box.width / width, box.height / height)
    numbers["touches_edge"] = animal.touches_edge
    numbers["rival_area_px"] = animal.rival_area
    return numbers


def _as_bytes(numbers: dict[str, float], libraries: str) -> bytes:
    return np.array((*(numbers.get(name, np.nan) for name in _NUMBERS), libraries), _RECORD).tobytes()
