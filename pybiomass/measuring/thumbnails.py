"""Small pictures of frames, each with its outline as a line that a page can draw over it."""

from __future__ import annotations

import base64
import io
import json
from typing import Literal, NamedTuple

import cv2
import numpy as np
from PIL import Image

from pybiomass.io.images import read_image
from pybiomass.jobs import for_each
from pybiomass.measuring.masks import Box
from pybiomass.measuring.pixels import single_threaded_opencv
from pybiomass.measuring.segment import Point, Silhouette, segment
from pybiomass.measuring.trays.cutouts import silhouette_in_cutout

# "close" is cropped to the animal, and "whole" is not. "plain" is whole too, and has no outline.
type Style = Literal["close", "whole", "plain"]

OUTLINE_STEPS = 400  # of an outline's coordinates, across the picture's longer side
_SIDE_PX = 200
_CROP_FACTOR = 1.35  # times the animal's longer side
_OUTLINE_TOLERANCE = 1.0  # in steps
_MOST_OUTLINES = 12  # the animal's own, and its largest holes
_WEBP = {"quality": 60, "method": 1}
_BATCH = 16


class Shot(NamedTuple):
    path: str
    style: Style
    outline: str = ""  # of an animal on a tray, whose cut-out `path` is
    near: Point | None = None  # which of several objects was measured


class Thumbnail(NamedTuple):
    webp: str  # in base 64
    outline: str = ""  # an SVG path, in a square that has the picture at its centre
    colour: list[float] | None = None  # the animal's mean red, green and blue


def thumbnails(shots: list[Shot], workers: int | None) -> list[Thumbnail | None]:
    """One for each shot, from the cache where it is there; None where the image cannot be read."""
    with single_threaded_opencv():
        results = for_each(
            _draw_batch,
            shots,
            paths_of=lambda shot: (shot.path,),
            settings="thumbnail",
            label="Drawing thumbnails",
            batch=_BATCH,
            workers=workers,
        )
    return [None if result is None else Thumbnail(*json.loads(result)) for result in results]


def _draw_batch(shots: list[Shot]) -> list[bytes | None]:
    return [None if drawn is None else json.dumps(drawn).encode() for drawn in map(_draw, shots)]


def _draw(shot: Shot) -> Thumbnail | None:
    image = read_image(shot.path)
    if image is None:
        return None
    if shot.outline:
        silhouette: Silhouette | None = silhouette_in_cutout(shot.outline)
    else:
        silhouette = None if shot.style == "plain" else segment(image, near=shot.near)
    if silhouette is None:
        return Thumbnail(_small_webp(image))
    height, width = image.shape[:2]
    box = _around(silhouette, width, height) if shot.style == "close" else Box(0, 0, width, height)
    picture = image[box.top : box.bottom, box.left : box.right]
    return Thumbnail(_small_webp(picture), _outline(silhouette, box), _mean_colour(image, silhouette))


def _around(silhouette: Silhouette, width: int, height: int) -> Box:
    """A square around the animal, as far as the frame has room for it."""
    mask_height, mask_width = silhouette.mask.shape
    side = round(_CROP_FACTOR * max(mask_height, mask_width))
    left = max(min(silhouette.left + (mask_width - side) // 2, width - side), 0)
    top = max(min(silhouette.top + (mask_height - side) // 2, height - side), 0)
    return Box(left, top, min(left + side, width), min(top + side, height))


def _small_webp(picture: np.ndarray) -> str:
    height, width = picture.shape[:2]
    scale = _SIDE_PX / max(height, width)
    if scale < 1:
        size = (max(round(width * scale), 1), max(round(height * scale), 1))
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "webp", **_WEBP)
    return base64.b64encode(buffer.getvalue()).decode()


def _outline(silhouette: Silhouette, box: Box) -> str:
    size = np.array([box.right - box.left, box.bottom - box.top])
    steps_per_px = OUTLINE_STEPS / size.max()
    shift = np.array([silhouette.left - box.left, silhouette.top - box.top]) + (size.max() - size) / 2
    contours, _ = cv2.findContours(silhouette.mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    lines = []
    for contour in sorted(contours, key=cv2.contourArea, reverse=True)[:_MOST_OUTLINES]:
        corners = cv2.approxPolyDP(contour, max(_OUTLINE_TOLERANCE / steps_per_px, 0.75), closed=True)[:, 0]
        points = ((corners + 0.5 + shift) * steps_per_px).round().astype(int)  # from the pixels' centres
        moves = np.diff(points, axis=0, prepend=0)
        lines.append(f"M0 0m{' '.join(map(str, moves.ravel().tolist()))}z")
    return "".join(lines).replace(" -", "-")


def _mean_colour(image: np.ndarray, silhouette: Silhouette) -> list[float]:
    mask = silhouette.mask[1:-1, 1:-1]  # without its margin, which may lie outside the frame
    height, width = mask.shape
    patch = image[silhouette.top + 1 :, silhouette.left + 1 :][:height, :width]
    return list(cv2.mean(patch, np.ascontiguousarray(mask))[:3])
