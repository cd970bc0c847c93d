"""Photographs of many animals, as a frames table with a row for each animal."""

from __future__ import annotations

import json
from collections import Counter
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from pybiomass.errors import InputError, inform, listed, warn
from pybiomass.io.images import is_stack, read_image, report_unread
from pybiomass.io.text import as_text
from pybiomass.jobs import for_each
from pybiomass.measuring.body import body
from pybiomass.measuring.origin import OUTLINE
from pybiomass.measuring.pixels import single_threaded_opencv
from pybiomass.measuring.records import LIBRARIES
from pybiomass.measuring.shape import shape
from pybiomass.measuring.silhouette import Silhouette
from pybiomass.measuring.trays.numbering import numbered
from pybiomass.measuring.trays.outlines import outline_text
from pybiomass.measuring.trays.regions import Area, Region, regions_of
from pybiomass.measuring.trays.things import Thing
from pybiomass.parallel import worker_count

_MOST_AT_ONCE = 4  # photographs, each of which may take some hundreds of megabytes


class Scene(NamedTuple):
    """What was found in one photograph."""

    animals: list[dict[str, Any]]  # the columns of each, with its `number`
    others: list[tuple[str, str]]  # the kind and outline of each thing that is no animal
    floors: list[list[list[int]]]  # the corners of each
    least_area: float
    is_stack: bool


class Trays(NamedTuple):
    frames: pd.DataFrame  # a row for each animal
    photographs: pd.DataFrame  # a row for each that could be read, with `specimen`, `path` and its `scene`


class _Job(NamedTuple):
    path: object
    areas: tuple[Area, ...]


def measure_trays(
    photographs: pd.DataFrame, region: Region | None, min_area_px: float | None, workers: int | None
) -> Trays:
    """The animals of the listed `photographs`, whose `specimen` is each one's own name."""
    repeated = photographs["specimen"][photographs["specimen"].duplicated()]
    if not repeated.empty:
        raise InputError(
            f"Each photograph needs a name of its own, and several are called {listed(repeated.unique())}."
        )
    jobs = list(map(_Job, photographs["path"], regions_of(photographs, region)))
    with single_threaded_opencv():
        results = for_each(
            partial(_search_batch, min_area_px),
            jobs,
            paths_of=lambda job: (job.path,),
            settings=f"trays {min_area_px} with {LIBRARIES}",
            label="Measuring",
            batch=1,
            workers=min(worker_count(workers), _MOST_AT_ONCE),
        )
    scenes = [None if result is None else Scene(*json.loads(result)) for result in results]
    photographs = photographs.assign(scene=pd.Series(scenes, photographs.index, dtype=object))
    unread = photographs["scene"].isna()
    report_unread(photographs["path"][unread], others_were_read=not unread.all())
    if unread.all():
        raise InputError(f"None of the photographs can be read: {listed(photographs['path'], 3)}.")
    if unread.any():
        warn(f"The animals of {listed(photographs['specimen'][unread])} are not counted: the image cannot be read.")
    photographs = photographs[~unread]
    _say_what_was_found(photographs, chose_least_area=min_area_px is None)
    return Trays(_animal_rows(photographs), photographs)


def _search_batch(min_area_px: float | None, jobs: list[_Job]) -> list[bytes | None]:
    return [_search(job, min_area_px) for job in jobs]


def _search(job: _Job, min_area_px: float | None) -> bytes | None:
    image = read_image(job.path)
    if image is None:
        return None
    height, width = image.shape[:2]
    if job.areas and not any(area.reaches_into(width, height) for area in job.areas):
        raise InputError(f"The `region` lies outside '{job.path}', which is {width} by {height} pixels.")
    found = numbered(image, job.areas, min_area_px)
    of_image = {"width_px": float(width), "height_px": float(height), "measured_with": LIBRARIES}
    scene = Scene(
        animals=[{"number": number} | _measures(animal) | of_image for number, animal in found.animals.items()],
        others=[(kind, outline_text(thing.mask, thing.left, thing.top)) for thing, kind in found.others],
        floors=[corners.round().astype(int).tolist() for corners in found.floors],
        least_area=float(found.least_area),
        is_stack=is_stack(str(job.path)),
    )
    return json.dumps(scene).encode()


def _measures(animal: Thing) -> dict[str, Any]:
    silhouette = Silhouette(animal.mask, animal.left, animal.top, touches_edge=animal.edge_px > 0, rival_area=0)
    sizes = shape(silhouette)._asdict() | body(animal.mask, animal.contrast)._asdict()
    return {name: float(size) for name, size in sizes.items()} | {
        OUTLINE: outline_text(animal.mask, animal.left, animal.top),
        "flag_edge": silhouette.touches_edge,
        "flag_touching": animal.touches,
    }


def _animal_rows(photographs: pd.DataFrame) -> pd.DataFrame:
    """Each animal has its photograph's columns. That is also its sample, unless it has a `sample` already."""
    animals = pd.DataFrame([animal for scene in photographs["scene"] for animal in scene.animals])
    if animals.empty:
        return animals
    counts = [len(scene.animals) for scene in photographs["scene"]]
    rows = photographs.drop(columns="scene").loc[photographs.index.repeat(counts)].reset_index(drop=True)
    names = rows["specimen"] + "_" + animals.pop("number")
    sample = as_text(rows["sample"]).fillna(rows["specimen"]) if "sample" in rows else rows["specimen"]
    return rows.assign(specimen=names, run=names, sample=sample, **animals, area_source="measured")


def _say_what_was_found(photographs: pd.DataFrame, chose_least_area: bool) -> None:
    scenes = dict(zip(photographs["specimen"], photographs["scene"], strict=True))
    stacks = [name for name, scene in scenes.items() if scene.is_stack]
    if stacks:
        warn(f"Only the first page of {listed(stacks, 3)} was measured. Save each page as a file to measure them all.")
    empty = [name for name, scene in scenes.items() if not scene.animals]
    if 0 < len(empty) < len(scenes):
        warn(f"No animal was found in {listed(empty)}. If there are some, look at the `overlays`, and give a `region`.")

    n_animals = sum(len(scene.animals) for scene in scenes.values())
    message = f"{n_animals:,} animals were found in {len(scenes):,} photograph{'s' * (len(scenes) > 1)}."
    kinds = Counter(kind for scene in scenes.values() for kind, _ in scene.others)
    if kinds:
        message += " Not counted: " + ", ".join(f"{kind} ({count:,})" for kind, count in kinds.most_common()) + "."
    if chose_least_area:
        least_areas = sorted({round(scene.least_area) for scene in scenes.values()})
        sizes = f"{least_areas[0]:,}" + f" to {least_areas[-1]:,}" * (len(least_areas) > 1)
        message += f" What is under {sizes} px was taken for grit; `min_area_px` sets another limit."
    inform(f"{message} Check the counts on the `overlays`.")
