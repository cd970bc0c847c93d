"""Pictures of frames with their outlines, for a person to check."""

from __future__ import annotations

import cv2
import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from pybiomass.io.images import read_image
from pybiomass.measuring.segment import MIN_AREA_PX, segment

TILE_PX, CAPTION_PX, COLUMNS, ROWS = 256, 28, 8, 6
_OUTLINE, _FLAGGED, _PLAIN = (255, 60, 200), (255, 200, 40), (235, 235, 235)


def outlined(path: object, side: int = TILE_PX, min_area_px: float = MIN_AREA_PX) -> np.ndarray:
    """The frame fitted into a square, with the measured outline drawn on it; blank if it cannot be read."""
    tile = np.full((side, side, 3), 30, np.uint8)
    image = read_image(path)
    if image is None:
        return tile
    scale = side / max(image.shape[:2])
    width, height = (max(round(extent * scale), 1) for extent in image.shape[1::-1])
    tile[:height, :width] = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    if (found := segment(image, min_area_px)) is not None:
        outlines = cv2.findContours(found.mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE, offset=(found.left, found.top))[0]
        sixteenths = [(((outline + 0.5) * scale - 0.5) * 16).round().astype(np.int32) for outline in outlines]
        cv2.polylines(tile, sixteenths, True, _OUTLINE, 1, cv2.LINE_8, shift=4)
    return tile


def contact_sheet(frames: pd.DataFrame, min_area_px: float = MIN_AREA_PX) -> Image.Image:
    """Up to `COLUMNS` × `ROWS` frames, each captioned with its run, camera, area and flags."""
    rows, columns = -(-len(frames) // COLUMNS), min(len(frames), COLUMNS)
    sheet = Image.new("RGB", (columns * (TILE_PX + 2), rows * (TILE_PX + CAPTION_PX)))
    draw = ImageDraw.Draw(sheet)
    flags = frames.filter(regex="^flag_")
    for index, frame in enumerate(frames.to_dict("records")):
        left, top = index % COLUMNS * (TILE_PX + 2), index // COLUMNS * (TILE_PX + CAPTION_PX)
        sheet.paste(Image.fromarray(outlined(frame["path"], TILE_PX, min_area_px)), (left, top))
        raised = [name.removeprefix("flag_") for name in flags.columns if frame[name]]
        camera = "" if pd.isna(frame["camera"]) else f", camera {frame['camera']}"
        area = "no area" if pd.isna(frame["area_px"]) else f"{frame['area_px']:,.0f} px"
        caption = f"{frame['run'][-32:]}{camera}\n{', '.join([area, *raised])}"
        draw.multiline_text((left + 2, top + TILE_PX), caption, _FLAGGED if raised else _PLAIN, font_size=11, spacing=1)
    return sheet
