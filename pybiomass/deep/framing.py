"""How an image of any size becomes a network's square input. Training and inference both come through here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from pybiomass.errors import InputError
from pybiomass.imaging.pixels import single_threaded_opencv
from pybiomass.imaging.segment import segment
from pybiomass.io.images import read_image
from pybiomass.parallel import map_threads

MARGIN = 1.25  # of the window, over the animal's extent
LEAST_ZOOMED_PX = 96  # a smaller window would show only blur
PLAIN_SHARE = 0.8  # of the images must hold one clear object, for the window to follow it
MOST_SURVEYED = 200


@dataclass(frozen=True)
class Framing:
    side: int  # of the network's input
    mean: Sequence[float]  # of each colour, on a scale of 0 to 1
    std: Sequence[float]
    follow: bool = False  # whether the window is centred on the animal, or on the image
    span_px: int | None = None  # the window's side in the image. Fixed, it keeps the scale; None fits it to each image.

    def window(self, path: str) -> tuple[np.ndarray, bool] | None:
        """The (side, side, 3) uint8 input and whether it cuts the animal off; None if the file cannot be read."""
        if (image := read_image(path)) is None:
            return None
        height, width = image.shape[:2]
        x, y, extent, span = width / 2, height / 2, max(height, width), max(height, width)
        if self.follow and (found := segment(image)) is not None:
            rows, columns = found.mask.shape
            x, y, extent = found.left + columns / 2, found.top + rows / 2, max(rows, columns) - 2
            span = min(max(round(MARGIN * extent), LEAST_ZOOMED_PX), span)
        span = self.span_px or span
        square = _square(image, round(x - span / 2), round(y - span / 2), span)
        method = cv2.INTER_AREA if span > self.side else cv2.INTER_CUBIC
        return cv2.resize(square, (self.side, self.side), interpolation=method), extent > span

    @property
    def levels(self) -> np.ndarray:
        """What is taken from each colour's grey levels, and what they are then divided by: (2, 3, 1, 1)."""
        return 255 * np.array([self.mean, self.std], np.float32)[..., None, None]

    def normalised(self, windows: np.ndarray) -> np.ndarray:
        """(n, side, side, 3) uint8 windows as (n, 3, side, side) float32."""
        mean, std = self.levels
        images = windows.transpose(0, 3, 1, 2).astype(np.float32, order="C")
        images -= mean
        images /= std
        return images


def _square(image: np.ndarray, left: int, top: int, span: int) -> np.ndarray:
    """Part of an image. What lies beyond its edges takes the colour of its rim."""
    inside = image[max(top, 0) : top + span, max(left, 0) : left + span]
    if inside.shape[:2] == (span, span):
        return inside
    rim = np.concatenate([image[0, ::4], image[-1, ::4], image[::4, 0], image[::4, -1]])
    above, before = max(-top, 0), max(-left, 0)
    pads = above, span - above - inside.shape[0], before, span - before - inside.shape[1]
    colour = np.median(rim, axis=0).tolist()
    return cv2.copyMakeBorder(inside, *pads, cv2.BORDER_CONSTANT | cv2.BORDER_ISOLATED, value=colour)


def survey(paths: Sequence[str]) -> tuple[bool, int]:
    """Whether the images show one clear animal each, and the side of a window that holds the largest of them."""

    def look(path: str) -> tuple[float, float]:
        if (image := read_image(path)) is None:
            return np.nan, np.nan
        found = segment(image)
        clear = found is not None and not found.touches_edge and found.rival_area < 0.5 * found.mask.sum()
        return max(image.shape[:2]), max(found.mask.shape) if found and clear else np.nan

    with single_threaded_opencv():
        sides, extents = np.reshape(list(map_threads(look, paths[:MOST_SURVEYED])), (-1, 2)).T
    if np.isnan(sides).all():
        raise InputError("None of these specimens has an image that can be read. Check the frames table's `path`.")
    plain = bool(np.isfinite(extents).sum() >= PLAIN_SHARE * np.isfinite(sides).sum())
    return plain, round(MARGIN * np.nanmax(extents) if plain else np.nanmax(sides))
