"""Each photograph with its animals outlined and numbered, to check the count and to weigh from."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFont

from pybiomass.errors import warn
from pybiomass.io.images import read_image
from pybiomass.io.outputs.pictures import Pictures
from pybiomass.measuring.flags import flag
from pybiomass.measuring.origin import OUTLINE
from pybiomass.measuring.redrawing import Drawing, update_pictures
from pybiomass.measuring.trays.outlines import polygons_of
from pybiomass.measuring.trays.table import Trays
from pybiomass.parallel import progress_bar

_LEAST_SIDE_PX = 1200  # a smaller photograph is enlarged, and
_GREATEST_SIDE_PX = 4000  # a larger one is reduced
_TEXT_HEIGHTS = (0.008, 0.016)  # of the longer side: the least and the greatest
_TEXT_SHARE = 0.5  # of the animals' usual length
_RULER_STEPS = 10  # at least, along the longer side
_UNLABELLED = ("faint", "grit", "writing")  # too many, or too close together, to name one by one
_UNSAFE_IN_NAME = re.compile(r'[\\/:*?"<>|\x00-\x1f]')

_ANIMAL_PINK = (230, 0, 160)
_FLAGGED_ORANGE = (235, 110, 0)
_OTHER_BLUE = (40, 110, 255)
_FLOOR_GREEN = (0, 170, 60)


class _Mark(NamedTuple):
    outline: str
    text: str
    colour: tuple[int, int, int]


class Overlay(NamedTuple):
    """What is drawn on one photograph."""

    name: str
    path: str
    animals: list[_Mark]
    others: Sequence[_Mark] = ()
    floors: Sequence[list[list[int]]] = ()


def overlays_of_trays(trays: Trays) -> list[Overlay]:
    """With the floor that was searched, and the things that were not counted."""
    overlays = []
    for name, path, scene in trays.photographs[["specimen", "path", "scene"]].itertuples(index=False):
        animals = [
            _animal(each[OUTLINE], each["number"], each["flag_edge"] or each["flag_touching"]) for each in scene.animals
        ]
        others = [_Mark(outline, "" if kind in _UNLABELLED else kind, _OTHER_BLUE) for kind, outline in scene.others]
        overlays.append(Overlay(name, path, animals, others, scene.floors))
    return overlays


def overlays_of_frames(frames: pd.DataFrame) -> list[Overlay]:
    """Of rows that all have an outline. A table knows only the animals."""
    frames = frames.assign(is_flagged=flag(frames, "flag_edge") | flag(frames, "flag_touching"))
    overlays = []
    for path, rows in frames.groupby("path", sort=False):
        names = rows["specimen"].str.rpartition("_")
        animals = list(map(_animal, rows[OUTLINE], names[2], rows["is_flagged"]))
        overlays.append(Overlay(names[0].iloc[0] or Path(str(path)).stem, str(path), animals))
    return overlays


def _animal(outline: str, number: str, is_flagged: bool) -> _Mark:
    return _Mark(outline, number, _FLAGGED_ORANGE if is_flagged else _ANIMAL_PINK)


def checked_paths(names: Sequence[str], pictures: Pictures) -> list[Path]:
    """A file for each photograph's name, once it is known that nothing is in its way."""
    stems = pd.Series([_UNSAFE_IN_NAME.sub("-", name) for name in names], dtype="str")
    repeats = stems.groupby(stems.str.casefold()).cumcount()
    stems = stems.where(repeats == 0, stems + " (" + (repeats + 1).astype("str") + ")")
    paths = [pictures.folder / f"{pictures.stem}-of-{stem}.jpg" for stem in stems]
    for path in paths:
        pictures.writer.check(path)
    return paths


def draw_trays(overlays: Sequence[Overlay], pictures: Pictures, workers: int | None) -> list[Path]:
    paths = checked_paths([overlay.name for overlay in overlays], pictures)
    drawings = [
        Drawing(path, repr(overlay), [overlay.path], partial(_drawn, overlay))
        for overlay, path in zip(overlays, paths, strict=True)
    ]
    drawn = []
    with progress_bar("Drawing overlays", len(paths), "photographs") as bar:
        for number, was_read in enumerate(update_pictures(drawings, pictures.writer, workers)):
            if was_read:
                drawn.append(paths[number])
            else:
                warn(f"'{overlays[number].path}' cannot be read, so it has no overlay.")
            bar.update()
    return drawn


def _drawn(overlay: Overlay) -> Image.Image | None:
    image = read_image(overlay.path)
    if image is None:
        return None
    side = min(max(*image.shape[:2], _LEAST_SIDE_PX), _GREATEST_SIDE_PX)
    zoom = side / max(image.shape[:2])
    size = [max(round(length * zoom), 1) for length in image.shape[1::-1]]
    canvas = cv2.resize(image, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    thickness = math.ceil(side / 2500)

    def trace(polygons: list[np.ndarray], colour: tuple[int, int, int]) -> np.ndarray:
        lines = [((polygon + 0.5) * zoom - 0.5).round().astype(np.int32) for polygon in polygons]
        cv2.polylines(canvas, lines, True, colour, thickness, cv2.LINE_AA)
        return np.concatenate(lines)

    for floor in overlay.floors:
        trace([np.array(floor)], _FLOOR_GREEN)
    marks = [*overlay.others, *overlay.animals]
    points = [trace(polygons_of(mark.outline), mark.colour) for mark in marks]
    lengths = [np.ptp(each, axis=0).max() for each in points[len(overlay.others) :]] or [side]
    text_height = float(np.clip(_TEXT_SHARE * np.median(lengths), *(side * np.array(_TEXT_HEIGHTS))))

    picture = Image.fromarray(canvas)
    font = ImageFont.load_default(text_height)
    _draw_rulers(picture, zoom, ImageFont.load_default(side * _TEXT_HEIGHTS[0]))
    for mark, own_points in zip(marks, points, strict=True):
        _write_beside(picture, mark, own_points, font)
    return _with_caption(picture, overlay)


def _write_beside(picture: Image.Image, mark: _Mark, points: np.ndarray, font: ImageFont.BaseImageFont) -> None:
    """The text stands on the outline's highest point, so that it is clear whose it is."""
    pen = ImageDraw.Draw(picture)
    x, y = points[points[:, 1].argmin()].tolist()
    left, top, right, _ = pen.textbbox((x, y - 2), mark.text, font, anchor="ms", stroke_width=2)
    place = (x + max(-left, 0) - max(right - picture.width, 0), y - 2 + max(-top, 0))
    pen.text(place, mark.text, mark.colour, font, anchor="ms", stroke_width=2, stroke_fill="white")


def _draw_rulers(picture: Image.Image, zoom: float, font: ImageFont.BaseImageFont) -> None:
    """The photograph's own pixels along the top and the left, from which to read off a `region`."""
    pen = ImageDraw.Draw(picture)
    longer = max(picture.size) / zoom
    power = 10 ** max(math.floor(math.log10(longer / _RULER_STEPS)), 0)
    step = max((power * digit for digit in (1, 2, 5) if power * digit * _RULER_STEPS <= longer), default=power)
    tick = max(picture.size) / 200
    for pixels in range(step, math.ceil(longer), step):
        at = pixels * zoom
        for line, anchor in (([(at, 0), (at, tick)], "mt"), ([(0, at), (tick, at)], "lm")):
            pen.line(line, _FLOOR_GREEN, 2)
            pen.text(line[1], str(pixels), "black", font, anchor=anchor, stroke_width=2, stroke_fill="white")


def _with_caption(picture: Image.Image, overlay: Overlay) -> Image.Image:
    """The caption goes below, so that the overlay keeps the photograph's coordinates."""
    text_height = picture.width / 75
    sheet = Image.new("RGB", (picture.width, picture.height + round(3.5 * text_height)), "white")
    sheet.paste(picture)
    caption = (
        f"{overlay.name}: {len(overlay.animals):,} animals. Number 1 is the specimen {overlay.name}_1.\n"
        "Orange: touches the edge or perhaps another animal. Blue: not counted. Green: the floor that was searched."
    )
    place = (text_height / 2, picture.height + text_height / 2)
    ImageDraw.Draw(sheet).multiline_text(place, caption, "black", font_size=text_height)
    return sheet
