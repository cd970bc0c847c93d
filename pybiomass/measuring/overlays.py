"""Pictures of frames with their outlines, for a person to check."""

from __future__ import annotations

import math
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from pybiomass.errors import check_between, check_choice, check_columns, whole_number
from pybiomass.io.exports.frames import standardize
from pybiomass.io.files import PathLike, as_path
from pybiomass.io.images import read_image
from pybiomass.io.outputs.pictures import Pictures
from pybiomass.io.outputs.writer import Writer
from pybiomass.measuring.columns import TRACK
from pybiomass.measuring.flags import FRAME_FLAGS, chosen_places, flag, track_codes
from pybiomass.measuring.origin import is_on_tray
from pybiomass.measuring.redrawing import Drawing, update_pictures
from pybiomass.measuring.segment import MIN_AREA_PX, Point, Silhouette, segment
from pybiomass.measuring.trays.cutouts import silhouette_in_cutout
from pybiomass.measuring.trays.overlays import draw_trays, overlays_of_frames
from pybiomass.parallel import progress_bar

TILE_PX = 256
TILES_ACROSS = 8
TILES_PER_SHEET = 48
_CELL_WIDTH_PX = TILE_PX + 2  # with a gap
_CELL_HEIGHT_PX = TILE_PX + 28  # with two lines of caption
_LONGEST_RUN_NAME = 32  # characters; of a longer name, the end is shown
_FRACTION_BITS = 4  # OpenCV takes points between pixels as whole numbers of sixteenths

_BLANK_GREY = 30
_OUTLINE_PINK = (255, 60, 200)
_FLAGGED_YELLOW = (255, 200, 40)
_PLAIN_WHITE = (235, 235, 235)


class _Tile(NamedTuple):
    path: object
    centroid: Point | None  # of what was measured, where there are several objects
    caption: str
    colour: tuple[int, int, int]


def draw_overlays(
    frames: pd.DataFrame,
    folder: PathLike,
    *,
    per_track: int | None = None,
    workers: int | None = None,
    min_area_px: float = MIN_AREA_PX,
    overwrite: bool = False,
) -> list[Path]:
    """Draw contact sheets of the frames with their outlines, areas and flags; or trays, with their animals numbered.

    Parameters
    ----------
    frames
        A table from `measure`. It needs `path`, `specimen`, `run`, `camera`, `time` and `area_px`.
    folder
        Where the sheets go, as overlays-0001.jpg and so on. They replace those that were drawn there before.
    per_track
        Draw only this many frames of each run and camera, besides the flagged ones. All by default.
    workers
        The number of threads; every core by default.
    min_area_px
        Smaller objects are dust, and get no outline. Give the value that the frames were measured with.
    overwrite
        Whether to replace a sheet that has been edited, or another file of its name. Otherwise that is an error.

    Returns
    -------
    The paths of the sheets.
    """
    check_columns(frames, ["path", *TRACK, "time", "area_px"], "The frames table")
    check_between("min_area_px", min_area_px, 0)
    check_choice("overwrite", overwrite, [True, False])
    frames = standardize(frames, ["specimen"])
    if per_track is not None:
        early = frames.groupby(track_codes(frames)).cumcount() < whole_number("per_track", per_track, 0)
        frames = frames[early | is_on_tray(frames) | frames.filter(FRAME_FLAGS).any(axis=1)]
    sheets = checked_sheets(as_path(folder, "folder"), len(frames), Writer(overwrite=overwrite))
    return draw_sheets(frames, sheets, workers, min_area_px)


def checked_sheets(folder: Path, n_frames: int, writer: Writer) -> Pictures:
    """The files for the sheets of this many frames, once it is known that nothing is in their way."""
    sheets = Pictures(folder, "overlays", writer)
    sheets.check(math.ceil(n_frames / TILES_PER_SHEET))
    return sheets


def draw_sheets(
    frames: pd.DataFrame, sheets: Pictures, workers: int | None, min_area_px: float = MIN_AREA_PX
) -> list[Path]:
    """Contact sheets of the frames; but animals on trays are numbered on their photographs."""
    on_tray = is_on_tray(frames)
    paths = draw_trays(overlays_of_frames(frames[on_tray]), sheets, workers) if on_tray.any() else []
    frames = frames[~on_tray].sort_values([*TRACK, "time"], kind="stable")

    drawings = []
    for number, start in enumerate(range(0, len(frames), TILES_PER_SHEET), start=1):
        tiles = _tiles(frames.iloc[start : start + TILES_PER_SHEET])
        draw = partial(_contact_sheet, tiles, min_area_px)
        drawings.append(Drawing(sheets.path(number), repr((tiles, min_area_px)), [tile.path for tile in tiles], draw))
    with progress_bar("Drawing overlays", len(drawings), "sheets") as bar:
        for _ in update_pictures(drawings, sheets.writer, workers):
            bar.update()
    paths += [drawing.file for drawing in drawings]
    sheets.remove_earlier(paths)
    return paths


def outlined(
    path: object, side: int = TILE_PX, min_area_px: float = MIN_AREA_PX, outline: str = "", near: Point | None = None
) -> np.ndarray:
    """The frame fitted into a square, with the measured outline drawn on it; blank if it cannot be read.

    The cut-out of an animal on a tray comes with its `outline`. `near` says which of several objects was measured.
    """
    tile = np.full((side, side, 3), _BLANK_GREY, np.uint8)
    image = read_image(path)
    if image is None:
        return tile
    height, width = image.shape[:2]
    scale = side / max(height, width)
    scaled_height = max(round(height * scale), 1)
    scaled_width = max(round(width * scale), 1)
    tile[:scaled_height, :scaled_width] = cv2.resize(image, (scaled_width, scaled_height), interpolation=cv2.INTER_AREA)

    silhouette = silhouette_in_cutout(outline) if outline else segment(image, min_area_px, near)
    if silhouette is not None:
        _draw_outline(tile, silhouette, scale)
    return tile


def _draw_outline(tile: np.ndarray, silhouette: Silhouette, scale: float) -> None:
    origin = (silhouette.left, silhouette.top)
    outlines, _ = cv2.findContours(silhouette.mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE, offset=origin)
    lines = []
    for outline in outlines:
        scaled = (outline + 0.5) * scale - 0.5  # a pixel's centre is half a pixel from its corner
        lines.append((scaled * 2**_FRACTION_BITS).round().astype(np.int32))
    cv2.polylines(tile, lines, isClosed=True, color=_OUTLINE_PINK, shift=_FRACTION_BITS)


def _tiles(frames: pd.DataFrame) -> list[_Tile]:
    """Each frame, captioned with its run, camera, area and flags."""
    flags = {name.removeprefix("flag_"): flag(frames, name).tolist() for name in frames.filter(regex="^flag_")}
    centroids = chosen_places(frames)
    tiles = []
    for place, frame in enumerate(frames[["path", *TRACK, "area_px"]].itertuples()):
        raised = [name for name, values in flags.items() if values[place]]
        caption = _caption(_run_title(str(frame.specimen), str(frame.run)), frame.camera, frame.area_px, raised)
        tiles.append(_Tile(frame.path, centroids[place], caption, _FLAGGED_YELLOW if raised else _PLAIN_WHITE))
    return tiles


def _contact_sheet(tiles: list[_Tile], min_area_px: float) -> Image.Image:
    rows = math.ceil(len(tiles) / TILES_ACROSS)
    columns = min(len(tiles), TILES_ACROSS)
    sheet = Image.new("RGB", (columns * _CELL_WIDTH_PX, rows * _CELL_HEIGHT_PX))
    pen = ImageDraw.Draw(sheet)
    for place, tile in enumerate(tiles):
        row, column = divmod(place, TILES_ACROSS)
        left = column * _CELL_WIDTH_PX
        top = row * _CELL_HEIGHT_PX
        sheet.paste(Image.fromarray(outlined(tile.path, TILE_PX, min_area_px, near=tile.centroid)), (left, top))
        pen.multiline_text((left + 2, top + TILE_PX), tile.caption, tile.colour, font_size=11, spacing=1)
    return sheet


def _run_title(specimen: str, run: str) -> str:
    """The run's name, after its export's where the specimen's name has that."""
    export, _, _ = specimen.rpartition("/")
    return run if run.startswith(export) else f"{export}/{run}"


def _caption(run: str, camera: object, area_px: float, raised_flags: list[str]) -> str:
    title = run[-_LONGEST_RUN_NAME:]
    if pd.notna(camera):
        title += f", camera {camera}"
    area = "no area" if pd.isna(area_px) else f"{area_px:,.0f} px"
    return title + "\n" + ", ".join([area, *raised_flags])
