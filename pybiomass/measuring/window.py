"""Where in a frame to look for the animal, judged on a coarse grid so that most pixels need never be touched."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from pybiomass.measuring.background import Background, contrast_with, crop_background, fit_background
from pybiomass.measuring.levels import Levels, contrast_levels
from pybiomass.measuring.masks import SQUARE_3, Box, above
from pybiomass.measuring.shadows import cast_shadows
from pybiomass.measuring.walls import Wall, between, find_walls

COARSE_SIDE = 110  # about how many cells of the coarse grid span the frame
SHADOW_WEIGHT = 1 / 3  # what darkening counts for beside a bright animal
LIGHT_LEVEL = 110  # a background that is lighter in every colour shows shadows, which may be as dark as a wing
RIVAL_SHARE = 0.1  # of the largest patch; smaller patches are not brought into the window
DUST_CELLS = 16  # nor are patches smaller than this, unless they are the largest
WIDENING_CELLS = 12  # how far a window's side moves out when it has cut the animal
_BAND_SHARE = 0.8  # a row or column of cells may be a wall if this share of it stands out


@dataclass(frozen=True)
class CoarseGrid:
    """A frame, and what a small copy of it shows. A window is a `Box` of this grid's cells."""

    image: np.ndarray  # the frame at full size
    walls: list[Wall]
    background: Background  # each cell's colour, were the frame empty
    contrast: np.ndarray  # each cell's difference from that
    levels: Levels
    set_aside: tuple[tuple[Box, np.ndarray], ...] = ()  # what is not the animal: see `without`

    def first_window(self) -> Box | None:
        """The cells around the largest patch and its rivals, or None if nothing stands out."""
        # Dilation joins the dashes that a thin leg leaves on the coarse grid.
        patches = cv2.dilate(above(self.contrast, self.levels.threshold), SQUARE_3)
        outlines, _ = cv2.findContours(patches, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        if not outlines:
            return None
        areas = [cv2.contourArea(outline) for outline in outlines]
        largest = max(areas)
        least = max(RIVAL_SHARE * largest, min(largest, DUST_CELLS))
        large = [outline for outline, area in zip(outlines, areas, strict=True) if area >= least]
        return Box.around(np.concatenate(large)).grown(1).overlap(Box.of_whole(self.contrast))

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
        return Box(left, top, right, bottom).overlap(Box.of_whole(self.contrast))

    def in_pixels(self, window: Box) -> Box:
        return _rescaled(window, self.contrast, self.image)

    def full_size_background(self, window: Box) -> np.ndarray:
        pixels = self.in_pixels(window)
        size = (pixels.width, pixels.height)
        return cv2.resize(window.crop(self.background.colours), size, interpolation=cv2.INTER_NEAREST)

    def full_size_contrast(self, window: Box) -> np.ndarray:
        """The contrast of each of the frame's pixels inside `window`, without shadows and walls."""
        pixels = self.in_pixels(window)
        contrast = self._without_shadows(pixels.crop(self.image), self.full_size_background(window))
        for wall in self.walls:
            shared = wall.box.overlap(pixels)
            if not shared.is_empty:
                shared.within(pixels).crop(contrast)[:] = shared.within(wall.box).crop(wall.contrast)
        for box, mask in self.set_aside:
            _blank(contrast, pixels, mask, box)
        return contrast

    def without(self, box: Box, mask: np.ndarray) -> CoarseGrid:
        """The grid as it would be if nothing stood out under `mask`, which fills `box` of the frame."""
        cells = _rescaled(box, self.image, self.contrast).grown(2)
        pixels = self.in_pixels(cells)
        covered = np.zeros((pixels.height, pixels.width), np.uint8)
        box.within(pixels).crop(covered)[:] = mask
        contrast = self.contrast.copy()
        _blank(contrast, Box.of_whole(contrast), cv2.resize(covered, (cells.width, cells.height)), cells)
        levels = contrast_levels(contrast, self.background)
        return replace(self, contrast=contrast, levels=levels, set_aside=(*self.set_aside, (box, mask)))

    def _without_shadows(self, image: np.ndarray, background: np.ndarray) -> np.ndarray:
        rows, columns = self.contrast.shape
        colour = self.background.colours[rows // 2, columns // 2].tolist()
        if self.levels.animal > max(colour):  # it stands out more than any darkening of the background could
            lit = cv2.max(image, background)
            return contrast_with(cv2.addWeighted(image, SHADOW_WEIGHT, lit, 1 - SHADOW_WEIGHT, 0), background)
        contrast = contrast_with(image, background)
        if min(colour) > LIGHT_LEVEL:
            contrast[cast_shadows(image, background, contrast, self.levels).view(bool)] = 0
        return contrast


def coarse_grid(image: np.ndarray) -> CoarseGrid:
    """Shrink an (height, width, 3) uint8 image, fit its background, and choose its threshold."""
    height, width = image.shape[:2]
    cell_px = max(1, round(math.sqrt(height * width) / COARSE_SIDE))
    rows = math.ceil(height / cell_px)
    columns = math.ceil(width / cell_px)
    small = cv2.resize(image, (columns, rows), interpolation=cv2.INTER_LINEAR)

    background = fit_background(small)
    contrast = contrast_with(small, background.colours)
    walls = []
    if not background.has_clear_rim or _has_band(contrast, background.noise_floor):
        walls = find_walls(image)
        if walls:
            background = _background_between(walls, image, small)
        else:
            background = crop_background(small, background)
        contrast = contrast_with(small, background.colours)
    for wall in walls:
        cells = _cells_touched(wall.box, image, small)
        cells.crop(contrast)[:] = cv2.resize(wall.contrast, (cells.width, cells.height), interpolation=cv2.INTER_AREA)
    return CoarseGrid(image, walls, background, contrast, contrast_levels(contrast, background))


def _blank(contrast: np.ndarray, place: Box, mask: np.ndarray, mask_place: Box) -> None:
    """Set `contrast` to zero under `mask`. Each has its own place in the frame."""
    shared = place.overlap(mask_place)
    if not shared.is_empty:
        shared.within(place).crop(contrast)[shared.within(mask_place).crop(mask) > 0] = 0


def _has_band(contrast: np.ndarray, noise_floor: float) -> bool:
    """Whether some row or column of cells stands out along nearly all of its length."""
    standing_out = above(contrast, noise_floor)
    shares = [cv2.reduce(standing_out, axis, cv2.REDUCE_AVG, dtype=cv2.CV_32F) for axis in (0, 1)]
    return any(share.max() >= _BAND_SHARE for share in shares)


def _background_between(walls: list[Wall], image: np.ndarray, small: np.ndarray) -> Background:
    """The background as fitted between the walls, and continued behind them."""
    whole = Box.of_whole(small)
    inner = _rescaled(between(walls, Box.of_whole(image)), image, small).grown(-1)
    fitted = fit_background(inner.crop(small))
    margins = (inner.top, whole.bottom - inner.bottom, inner.left, whole.right - inner.right)
    return fitted._replace(colours=cv2.copyMakeBorder(fitted.colours, *margins, cv2.BORDER_REPLICATE))


def _cells_touched(pixels: Box, image: np.ndarray, small: np.ndarray) -> Box:
    left, top, right, bottom = _rescaled(pixels, image, small)
    return Box(left, top, right + 1, bottom + 1).overlap(Box.of_whole(small))


def _rescaled(box: Box, source: np.ndarray, target: np.ndarray) -> Box:
    """A box of the array `source`, as one of `target`, which shows the same at another size."""
    source_height, source_width = source.shape[:2]
    height, width = target.shape[:2]
    return Box(
        left=box.left * width // source_width,
        top=box.top * height // source_height,
        right=box.right * width // source_width,
        bottom=box.bottom * height // source_height,
    )
