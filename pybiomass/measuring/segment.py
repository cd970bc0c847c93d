"""Find the animal in one frame, with no calibration image.

1. The background is estimated from the frame itself (background.py), with its walls (walls.py).
2. A coarse grid says where things differ from it (window.py). Only that window is looked at in full size.
3. The largest object is outlined (outline.py).
4. If that is a bubble, or a scale bar or its caption, it is set aside and the next is outlined.

A sequence may overrule that choice (following.py), and then says where the animal is.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import cv2
import numpy as np

from pybiomass.io.images import brightened, is_dark
from pybiomass.measuring.bubbles import is_bubble
from pybiomass.measuring.masks import SQUARE_3, Box, fill_holes, with_margin
from pybiomass.measuring.outline import BLUR_PX, largest_silhouette
from pybiomass.measuring.patches import MOST_PATCHES
from pybiomass.measuring.scale_bars import ScaleBar, find_scale_bars, is_bar_shaped, margin_share
from pybiomass.measuring.silhouette import Silhouette
from pybiomass.measuring.window import RIVAL_SHARE, CoarseGrid, coarse_grid

MIN_AREA_PX = 100  # the device itself saves nothing under 500 px; dust is rarely over 50
_CENTRAL_SHARE = 0.25  # a lone bar this far in from every edge is a straight animal, since a scale goes to one side
_NEAR_SHARE = 0.2  # of an object's length; a rough centroid lies so near to the true one

type Point = tuple[float, float]  # x and y


def segment(image: np.ndarray, min_area_px: float = MIN_AREA_PX, near: Point | None = None) -> Silhouette | None:
    """The animal in an (height, width, 3) uint8 image, or None if nothing reaches `min_area_px`.

    `near` is about where its centroid is, if that is known.
    """
    return find_animal(coarse_grid(image), min_area_px, near)


def find_animal(grid: CoarseGrid, min_area_px: float, near: Point | None = None) -> Silhouette | None:
    animal = _animal(grid, min_area_px, near)
    # A dark frame is outlined again when brightened, but not searched so: its compression marks would become objects.
    if animal is not None and is_dark(grid.image):
        return _animal(coarse_grid(brightened(grid.image)), min_area_px, near)
    return animal


def scale_bars(grid: CoarseGrid) -> list[ScaleBar]:
    return find_scale_bars(grid.image, grid.full_size_background(Box.of_whole(grid.contrast)))


def _animal(grid: CoarseGrid, min_area_px: float, near: Point | None) -> Silhouette | None:
    largest = largest_silhouette(grid, min_area_px)
    if largest is None:
        return None
    if largest.rival_area >= RIVAL_SHARE * largest.area or _is_rectangular(largest):
        grid, largest = _without_scale_bar(grid, largest, min_area_px)
        if largest is None:
            return None

    for found in _largest_first(grid, largest, min_area_px):
        is_animal = not is_bubble(found) if near is None else _lies_at(found, near)
        if is_animal:
            return found if found is largest else found._replace(rival_area=float(largest.area))
    return largest


def _is_rectangular(found: Silhouette) -> bool:
    """Whether it could be a scale bar, or the box around one."""
    height, width = found.mask.shape
    has_corners = all(found.mask[row, column] for row in (2, height - 3) for column in (2, width - 3))
    return has_corners or is_bar_shaped(found.mask)


def _without_scale_bar(
    grid: CoarseGrid, largest: Silhouette, min_area_px: float
) -> tuple[CoarseGrid, Silhouette | None]:
    """The grid without its scale bar, if it has one, and the largest object that is left."""
    bars = scale_bars(grid)
    if not bars:
        return grid, largest
    cleared = grid
    for box in (bars[0].box, *bars[0].lettering):
        box = box.grown(BLUR_PX)
        cleared = cleared.without(box, np.ones((box.height, box.width), np.uint8))
    left_over = largest_silhouette(cleared, min_area_px)
    if left_over is None and margin_share(bars[0].box, grid.image) >= _CENTRAL_SHARE:
        return grid, largest
    return cleared, left_over


def _largest_first(grid: CoarseGrid, largest: Silhouette, min_area_px: float) -> Iterator[Silhouette]:
    """Each object in turn. The threshold is chosen anew for each, so that a bright one does not hide a faint one."""
    found: Silhouette | None = largest
    for _ in range(MOST_PATCHES):
        if found is None:
            return
        yield found
        filled = with_margin(fill_holes(found.mask).view(np.uint8), BLUR_PX)
        grid = grid.without(found.box.grown(BLUR_PX), cv2.dilate(filled, SQUARE_3, iterations=BLUR_PX))
        found = largest_silhouette(grid, min_area_px)


def _lies_at(found: Silhouette, point: Point) -> bool:
    moments = cv2.moments(found.mask, binaryImage=True)
    centroid = (found.left + moments["m10"] / moments["m00"], found.top + moments["m01"] / moments["m00"])
    return math.dist(centroid, point) <= _NEAR_SHARE * max(found.mask.shape) + BLUR_PX
