"""Outline the largest object of a frame, at full size.

Whatever stands out from the noise can belong to it, so clear wings and thin legs count. scikit-image labels those
objects. The outline is drawn where the contrast falls to half of its local height, so that blur does not fatten it.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
import skimage.measure

from pybiomass.measuring.background import LEAST_CONTRAST
from pybiomass.measuring.masks import SQUARE_3, SQUARE_5, Box, above, fill_holes, with_margin
from pybiomass.measuring.silhouette import Silhouette
from pybiomass.measuring.walls import Wall
from pybiomass.measuring.window import CoarseGrid

BLUR_PX = 4  # how far blur can reach into an object from its rim, or out of it
_PLATEAU_SHARE = 0.65  # on a plateau of contrast, every neighbour of a pixel has at least this share of its contrast
_BESIDE_WALL_PX = 3


class _LargestObject(NamedTuple):
    mask: np.ndarray  # as large as the window
    box: Box  # around the object with its blur, in the window's pixels
    rival_area: float


def largest_silhouette(grid: CoarseGrid, min_area_px: float) -> Silhouette | None:
    """None if nothing reaches `min_area_px`."""
    window = grid.first_window()
    if window is None:
        return None

    # A thin leg can be invisible on the coarse grid, so the window grows until it no longer cuts the animal.
    while True:
        contrast = grid.full_size_contrast(window)
        found = _largest_object(contrast, grid.levels.threshold)
        if found is None:
            return None
        wider = grid.widened(window, found.box)
        if wider == window:
            break
        window = wider

    # What fills a crop is no speck of dust, however small.
    size = grid.image[..., 0].size if grid.background.is_of_crop else cv2.countNonZero(found.mask)
    if size < min_area_px or not found.mask.any():
        return None
    return _placed_in_frame(found, contrast, grid.in_pixels(window), grid)


def _largest_object(contrast: np.ndarray, threshold: float) -> _LargestObject | None:
    smoothed = cv2.GaussianBlur(contrast, (3, 3), 0)
    foreground = above(smoothed, threshold)
    # What lies in a hole of an object, such as the gut of a clear animal, is part of it and not a rival.
    filled = fill_holes(foreground)
    labels, count = skimage.measure.label(filled, return_num=True)
    if count == 0:
        return None

    largest = filled.view(np.uint8)
    rival_area = 0.0
    if count > 1:
        # A window can hold hundreds of specks, and `regionprops` would take long to make an object for each.
        areas = np.bincount(labels[filled])
        largest = (labels == areas.argmax()).view(np.uint8)
        rival_area = float(np.sort(areas)[-2])
    mask = largest & _without_blur(foreground, contrast, smoothed, threshold)
    return _LargestObject(mask, Box.around(largest), rival_area)


def _without_blur(foreground: np.ndarray, contrast: np.ndarray, smoothed: np.ndarray, threshold: float) -> np.ndarray:
    """The foreground, less the fringe of pixels that only blur has lifted above the threshold."""
    interior = cv2.erode(foreground, SQUARE_3, iterations=BLUR_PX)
    sharp = interior | _at_half_height(contrast) | _plateaus(foreground, smoothed)
    return sharp & foreground & above(contrast, threshold / 2)


def _at_half_height(contrast: np.ndarray) -> np.ndarray:
    """The pixels with at least half of the local height, which is the mean of the peaks within 2 and 4 pixels."""
    near_peak = cv2.dilate(contrast, SQUARE_5)
    far_peak = cv2.dilate(near_peak, SQUARE_5)
    half_height = cv2.addWeighted(near_peak, 0.25, far_peak, 0.25, 0)
    return (contrast >= half_height).view(np.uint8)


def _plateaus(foreground: np.ndarray, smoothed: np.ndarray) -> np.ndarray:
    """The patches of even contrast, with a pixel around them.

    Where a clear wing meets a dark body, the wing has under half of the local height, and would be cut off by a seam.
    Its contrast is even, whereas that of blur slopes.
    """
    lowest_neighbour = cv2.erode(smoothed, SQUARE_3)
    least_if_even = cv2.convertScaleAbs(smoothed, alpha=_PLATEAU_SHARE, beta=LEAST_CONTRAST / 2)
    even = foreground & (lowest_neighbour >= least_if_even)
    patches = cv2.morphologyEx(even, cv2.MORPH_OPEN, SQUARE_3)
    return cv2.dilate(patches, SQUARE_3)


def _placed_in_frame(found: _LargestObject, contrast: np.ndarray, window: Box, grid: CoarseGrid) -> Silhouette:
    """Crop the object's mask tightly, and give its place in the frame. `window` is in the frame's pixels."""
    tight = Box.around(found.mask)
    mask = tight.crop(found.mask)
    box = tight.moved(window.left, window.top)
    at_edge = box.grown(1).overlap(Box.of_whole(grid.image)) != box.grown(1)
    return Silhouette(
        mask=with_margin(mask),
        left=box.left - 1,
        top=box.top - 1,
        touches_edge=at_edge or any(_touches(wall, mask, box) for wall in grid.walls),
        rival_area=found.rival_area,
        contrast=with_margin(tight.crop(contrast)),
    )


def _touches(wall: Wall, mask: np.ndarray, box: Box) -> bool:
    reach = cv2.dilate(with_margin(mask, _BESIDE_WALL_PX), SQUARE_3, iterations=_BESIDE_WALL_PX)
    box = box.grown(_BESIDE_WALL_PX)
    shared = wall.box.overlap(box)
    if shared.is_empty:
        return False
    return bool((shared.within(box).crop(reach) & shared.within(wall.box).crop(wall.mask)).any())
