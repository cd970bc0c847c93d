"""Where in a frame to look for the animal, judged on a coarse grid so that most pixels need never be touched."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import skimage.filters

from pybiomass.measuring.background import contrast_with, fit_background

COARSE_SIDE = 110  # about how many cells of the coarse grid span the frame
LEAST_CONTRAST = 8  # grey levels; fainter differences are compression marks
NOISE_MULTIPLE = 4.0  # of the background's noise; fainter differences may be that noise
FAINT_SHARE = 0.1  # of the animal's own contrast; fainter things are halos and smudges
SHADOW_WEIGHT = 1 / 3  # what darkening counts for beside a bright animal
RIVAL_SHARE = 0.1  # of the largest patch; smaller patches are not brought into the window
DUST_CELLS = 16  # nor are patches smaller than this, unless they are the largest
WIDENING_CELLS = 12  # how far a window's side moves out when it has cut the animal

_SQUARE_3 = np.ones((3, 3), np.uint8)


class Box(NamedTuple):
    """A rectangle of cells or pixels. As in a slice, `right` and `bottom` lie just outside it."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def crop(self, image: np.ndarray) -> np.ndarray:
        return image[self.top : self.bottom, self.left : self.right]


@dataclass(frozen=True)
class CoarseGrid:
    """A frame, and what a small copy of it shows. A window is a `Box` of this grid's cells."""

    image: np.ndarray  # the frame at full size
    background: np.ndarray  # each cell's colour, were the frame empty
    contrast: np.ndarray  # each cell's difference from that
    threshold: float  # the contrast above which something is there
    bright_animal: bool  # whether it stands out more than any darkening of the background could

    def first_window(self) -> Box | None:
        """The cells around the largest patch and its rivals, or None if nothing stands out."""
        # Dilation joins the dashes that a thin leg leaves on the coarse grid.
        patches = cv2.dilate(above(self.contrast, self.threshold), _SQUARE_3)
        outlines, _ = cv2.findContours(patches, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        if not outlines:
            return None
        areas = [cv2.contourArea(outline) for outline in outlines]
        largest = max(areas)
        least = max(RIVAL_SHARE * largest, min(largest, DUST_CELLS))
        large = [outline for outline, area in zip(outlines, areas, strict=True) if area >= least]
        left, top, width, height = cv2.boundingRect(np.concatenate(large))
        return self._clipped(Box(left - 1, top - 1, left + width + 1, top + height + 1))

    def widened(self, window: Box, animal: Box) -> Box:
        """`window`, moved out on each side that the animal reaches. `animal` is in the window's own pixels."""
        pixels = self.in_pixels(window)
        left, top, right, bottom = window
        if animal.left == 0:
            left -= WIDENING_CELLS
        if animal.top == 0:
            top -= WIDENING_CELLS
        if animal.right == pixels.width:
            right += WIDENING_CELLS
        if animal.bottom == pixels.height:
            bottom += WIDENING_CELLS
        return self._clipped(Box(left, top, right, bottom))

    def in_pixels(self, window: Box) -> Box:
        height, width = self.image.shape[:2]
        rows, columns = self.contrast.shape
        return Box(
            left=window.left * width // columns,
            top=window.top * height // rows,
            right=window.right * width // columns,
            bottom=window.bottom * height // rows,
        )

    def full_size_contrast(self, window: Box) -> np.ndarray:
        """The contrast of each of the frame's pixels inside `window`."""
        pixels = self.in_pixels(window)
        size = (pixels.width, pixels.height)
        background = cv2.resize(window.crop(self.background), size, interpolation=cv2.INTER_NEAREST)
        image = pixels.crop(self.image)
        if self.bright_animal:
            without_shadows = cv2.max(image, background)
            image = cv2.addWeighted(image, SHADOW_WEIGHT, without_shadows, 1 - SHADOW_WEIGHT, 0)
        return contrast_with(image, background)

    def _clipped(self, window: Box) -> Box:
        rows, columns = self.contrast.shape
        return Box(max(window.left, 0), max(window.top, 0), min(window.right, columns), min(window.bottom, rows))


def coarse_grid(image: np.ndarray) -> CoarseGrid:
    """Shrink an (height, width, 3) uint8 image, fit its background, and choose its threshold."""
    height, width = image.shape[:2]
    cell_px = max(1, round(math.sqrt(height * width) / COARSE_SIDE))
    rows = math.ceil(height / cell_px)
    columns = math.ceil(width / cell_px)
    small = cv2.resize(image, (columns, rows), interpolation=cv2.INTER_LINEAR)

    background = fit_background(small)
    contrast = contrast_with(small, background.colours)
    noise_floor = max(LEAST_CONTRAST, NOISE_MULTIPLE * background.noise)
    animal_contrast = _animal_contrast(contrast, noise_floor)
    central_colour = background.colours[rows // 2, columns // 2]
    return CoarseGrid(
        image=image,
        background=background.colours,
        contrast=contrast,
        threshold=max(noise_floor, FAINT_SHARE * animal_contrast),
        bright_animal=bool(animal_contrast > central_colour.max()),
    )


def above(image: np.ndarray, level: float) -> np.ndarray:
    """A uint8 mask that is 1 where `image` exceeds `level`, and 0 elsewhere."""
    _, mask = cv2.threshold(image, level, 1, cv2.THRESH_BINARY)
    return mask


def _animal_contrast(contrast: np.ndarray, noise_floor: float) -> int:
    """The median contrast of the cells above Otsu's threshold, or 0 where nothing rises above `noise_floor`."""
    counts = cv2.calcHist([contrast], [0], None, [256], [0, 256]).ravel()
    levels = np.flatnonzero(counts)
    if len(levels) < 2 or levels.max() <= noise_floor:
        return 0
    lowest = int(skimage.filters.threshold_otsu(hist=(counts[levels], levels))) + 1
    cumulative = counts[lowest:].cumsum()
    return lowest + int(cumulative.searchsorted(cumulative[-1] / 2))
