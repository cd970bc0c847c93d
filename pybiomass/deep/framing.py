"""How an image of any size becomes a network's input. Training and inference both come through here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from pybiomass.errors import InputError
from pybiomass.io.images import read_image
from pybiomass.measuring.pixels import single_threaded_opencv
from pybiomass.measuring.segment import segment
from pybiomass.parallel import map_threads

MARGIN = 1.25  # of the window, over the animal's extent
LEAST_ZOOMED_PX = 96  # a smaller window would show only blur
PLAIN_SHARE = 0.8  # of the images must hold one clear object, for the window to follow it
MOST_SURVEYED = 200
OBLONG = 1.2  # long side over short
STRIDE = 32  # of the convolutional encoders


@dataclass(frozen=True)
class Framing:
    side: int  # of the network's input
    mean: Sequence[float]  # of each colour, on a scale of 0 to 1
    std: Sequence[float]
    follow: bool = False  # whether the window is centred on the animal, or on the image
    span_px: int | None = None  # the window's side in the image. Fixed, it keeps the scale; None fits it to each image.
    elastic: bool = False  # whether the input is only as large as the animal needs, at the scale that `span_px` sets

    def window(self, path: str, stretched: bool = False, half: int | None = None) -> tuple[np.ndarray, bool] | None:
        """The (height, width, 3) uint8 input and whether it cuts the animal off; None if the file cannot be read."""
        if (image := read_image(path)) is None:
            return None
        if half is not None:  # of the longer side
            image = np.array_split(image, 2, int(image.shape[1] >= image.shape[0]))[half]
        if stretched or half is not None:
            return _resized(image, [self.side, self.side]), False
        extent = np.array(image.shape[1::-1])
        centre, span = extent / 2, extent.max()
        if self.follow and (found := segment(image)) is not None:
            extent = np.array(found.mask.shape[::-1]) - 2
            centre = np.array([found.left, found.top]) + 1 + extent / 2
            span = min(max(round(MARGIN * extent.max()), LEAST_ZOOMED_PX), span)
        shrink, size = (self.span_px or span) / self.side, np.array([self.side, self.side])
        if self.elastic:
            size = (STRIDE * np.ceil(extent / shrink / STRIDE + 0.5)).clip(2 * STRIDE, 2 * self.side).astype(int)
        covered = (size * shrink).round().astype(int)
        part = _part(image, *np.floor(centre - covered / 2).astype(int).tolist(), *covered.tolist())
        return _resized(part, size.tolist()), bool((extent > covered).any())

    @property
    def levels(self) -> np.ndarray:
        """What is taken from each colour's grey levels, and what they are then divided by: (2, 3, 1, 1)."""
        return 255 * np.array([self.mean, self.std], np.float32)[..., None, None]

    def normalised(self, windows: np.ndarray) -> np.ndarray:
        """(n, height, width, 3) uint8 windows as (n, 3, height, width) float32."""
        mean, std = self.levels
        images = windows.transpose(0, 3, 1, 2).astype(np.float32, order="C")
        images -= mean
        images /= std
        return images


def _resized(image: np.ndarray, size: list[int]) -> np.ndarray:
    return cv2.resize(
        image, size, interpolation=cv2.INTER_AREA if max(image.shape[:2]) > max(size) else cv2.INTER_CUBIC
    )


def _part(image: np.ndarray, left: int, top: int, width: int, height: int) -> np.ndarray:
    """Part of an image. What lies beyond its edges takes the colour of its rim."""
    inside = image[max(top, 0) : top + height, max(left, 0) : left + width]
    if inside.shape[:2] == (height, width):
        return inside
    rim = np.concatenate([image[0, ::4], image[-1, ::4], image[::4, 0], image[::4, -1]])
    above, before = max(-top, 0), max(-left, 0)
    pads = above, height - above - inside.shape[0], before, width - before - inside.shape[1]
    colour = np.median(rim, axis=0).tolist()
    return cv2.copyMakeBorder(inside, *pads, cv2.BORDER_CONSTANT | cv2.BORDER_ISOLATED, value=colour)


class Survey(NamedTuple):
    clear: bool  # whether the images show one clear animal each
    span_px: int  # the side of a window that holds the largest of them
    oblong: bool  # whether most images are far from square


def survey(paths: Sequence[str]) -> Survey:
    def look(path: str) -> tuple[float, ...]:
        if (image := read_image(path)) is None:
            return (np.nan,) * 4
        found = segment(image)
        clear = found is not None and not found.touches_edge and found.rival_area < 0.5 * found.mask.sum()
        side = max(image.shape[:2])
        return side, min(MARGIN * max(found.mask.shape), side) if found else np.nan, clear, side / min(image.shape[:2])

    with single_threaded_opencv():
        sides, spans, clear, aspects = np.reshape(list(map_threads(look, paths[:MOST_SURVEYED])), (-1, 4)).T
    if np.isnan(sides).all():
        raise InputError("None of these specimens has an image that can be read. Check the frames table's `path`.")
    span = np.nanmax(sides if np.isnan(spans).all() else spans)
    return Survey(bool(np.nanmean(clear) >= PLAIN_SHARE), round(span), bool(np.nanmedian(aspects) > OBLONG))
