"""Find the animal in one frame, with no calibration image.

1. A smooth background is fitted to the frame itself (background.py).
2. A coarse grid says where things differ from it (window.py). Only that window is looked at in full size.
3. Whatever stands out from the noise can belong to the animal, so clear wings and thin legs count. scikit-image labels
   those objects, and the largest is the animal.
4. Its outline is drawn where the contrast falls to half of its local height, so that blur does not fatten it.

Masks are uint8 arrays of 0 and 1, on which OpenCV does the pixel arithmetic.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
import skimage.measure

from pybiomass.io.images import brightened, is_dark
from pybiomass.measuring.window import LEAST_CONTRAST, Box, above, coarse_grid

MIN_AREA_PX = 100  # the device itself saves nothing under 500 px; dust is rarely over 50
_BLUR_PX = 4  # how far blur can reach into an object from its rim
_PLATEAU_SHARE = 0.65  # on a plateau of contrast, every neighbour of a pixel has at least this share of its contrast

_SQUARE_3 = np.ones((3, 3), np.uint8)
_SQUARE_5 = np.ones((5, 5), np.uint8)


class Silhouette(NamedTuple):
    """The largest object of a frame."""

    mask: np.ndarray  # cropped to the object, with a blank margin of one pixel
    left: int  # the frame's coordinates of mask[0, 0]
    top: int
    touches_edge: bool
    rival_area: float  # of the next largest object
    contrast: np.ndarray | None = None  # with the background, cropped like the mask


class _LargestObject(NamedTuple):
    mask: np.ndarray  # as large as the window
    box: Box  # around the object with its blur, in the window's pixels
    rival_area: float


def segment(image: np.ndarray, min_area_px: float = MIN_AREA_PX) -> Silhouette | None:
    """The largest object in an (height, width, 3) uint8 image, or None if nothing reaches `min_area_px`."""
    silhouette = _largest_silhouette(image, min_area_px)
    # A dark frame is outlined again when brightened, but not searched so: its compression marks would become objects.
    if silhouette is not None and is_dark(image):
        return _largest_silhouette(brightened(image), min_area_px)
    return silhouette


def _largest_silhouette(image: np.ndarray, min_area_px: float) -> Silhouette | None:
    grid = coarse_grid(image)
    window = grid.first_window()
    if window is None:
        return None

    # A thin leg can be invisible on the coarse grid, so the window grows until it no longer cuts the animal.
    while True:
        contrast = grid.full_size_contrast(window)
        animal = _largest_object(contrast, grid.threshold)
        if animal is None:
            return None
        wider = grid.widened(window, animal.box)
        if wider == window:
            break
        window = wider

    if np.count_nonzero(animal.mask) < min_area_px:
        return None
    return _placed_in_frame(animal, contrast, grid.in_pixels(window), image)


def fill_holes(mask: np.ndarray) -> np.ndarray:
    """`mask` with its holes filled, as booleans: everything but the background that is joined to the outside.

    Labelling the background takes a fifth of the time of `regionprops`' own `image_filled`.
    """
    backgrounds = skimage.measure.label(_with_margin(mask) == 0, connectivity=1)
    outside = backgrounds[0, 0]
    return backgrounds[1:-1, 1:-1] != outside


def _largest_object(contrast: np.ndarray, threshold: float) -> _LargestObject | None:
    smoothed = cv2.GaussianBlur(contrast, (3, 3), 0)
    foreground = above(smoothed, threshold)
    # What lies in a hole of an object, such as the gut of a clear animal, is part of it and not a rival.
    filled = fill_holes(foreground)
    labels, count = skimage.measure.label(filled, return_num=True)
    if count == 0:
        return None

    # A window can hold hundreds of specks, and `regionprops` would take long to make an object for each.
    areas = np.bincount(labels[filled])
    largest = areas.argmax()
    rival_area = float(np.delete(areas, largest).max())

    animal = (labels == largest).view(np.uint8)
    left, top, width, height = cv2.boundingRect(animal)
    mask = animal & _without_blur(foreground, contrast, smoothed, threshold)
    return _LargestObject(mask, Box(left, top, left + width, top + height), rival_area)


def _without_blur(foreground: np.ndarray, contrast: np.ndarray, smoothed: np.ndarray, threshold: float) -> np.ndarray:
    """The foreground, less the fringe of pixels that only blur has lifted above the threshold."""
    interior = cv2.erode(foreground, _SQUARE_3, iterations=_BLUR_PX)
    sharp = interior | _at_half_height(contrast) | _plateaus(foreground, smoothed)
    return sharp & foreground & above(contrast, threshold / 2)


def _at_half_height(contrast: np.ndarray) -> np.ndarray:
    """The pixels with at least half of the local height, which is the mean of the peaks within 2 and 4 pixels."""
    near_peak = cv2.dilate(contrast, _SQUARE_5)
    far_peak = cv2.dilate(near_peak, _SQUARE_5)
    half_height = cv2.addWeighted(near_peak, 0.25, far_peak, 0.25, 0)
    return (contrast >= half_height).view(np.uint8)


def _plateaus(foreground: np.ndarray, smoothed: np.ndarray) -> np.ndarray:
    """The patches of even contrast, with a pixel around them.

    Where a clear wing meets a dark body, the wing has under half of the local height, and would be cut off by a seam.
    Its contrast is even, whereas that of blur slopes.
    """
    lowest_neighbour = cv2.erode(smoothed, _SQUARE_3)
    least_if_even = cv2.convertScaleAbs(smoothed, alpha=_PLATEAU_SHARE, beta=LEAST_CONTRAST / 2)
    even = foreground & (lowest_neighbour >= least_if_even)
    patches = cv2.morphologyEx(even, cv2.MORPH_OPEN, _SQUARE_3)
    return cv2.dilate(patches, _SQUARE_3)


def _placed_in_frame(animal: _LargestObject, contrast: np.ndarray, window: Box, image: np.ndarray) -> Silhouette:
    """Crop the animal's mask tightly, and give its place in the frame. `window` is in the frame's pixels."""
    x, y, width, height = cv2.boundingRect(animal.mask)
    mask = _with_margin(animal.mask[y : y + height, x : x + width])
    contrast = _with_margin(contrast[y : y + height, x : x + width])
    left = window.left + x
    top = window.top + y
    frame_height, frame_width = image.shape[:2]
    touches_edge = left == 0 or top == 0 or left + width == frame_width or top + height == frame_height
    return Silhouette(mask, left - 1, top - 1, touches_edge, animal.rival_area, contrast)


def _with_margin(mask: np.ndarray) -> np.ndarray:
    """`mask` inside a blank margin of one pixel."""
    return cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT | cv2.BORDER_ISOLATED)
