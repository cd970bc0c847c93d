"""All that stands out in a frame, roughly measured on the coarse grid, so that a sequence can choose among it."""

from __future__ import annotations

import cv2
import numpy as np

from pybiomass.measuring.masks import above
from pybiomass.measuring.window import CoarseGrid

MOST_PATCHES = 12
PATCH = np.dtype([("x", np.float32), ("y", np.float32), ("area", np.float32), ("contrast", np.float32)])


def find_patches(grid: CoarseGrid, min_area_px: float) -> np.ndarray:
    """The largest patches first, as an array of `PATCH`. Places and areas are in the frame's pixels."""
    cell_height, cell_width = np.divide(grid.image.shape[:2], grid.contrast.shape).tolist()
    least_cells = min_area_px / (cell_height * cell_width)
    standing_out = above(grid.contrast, grid.background.noise_floor)
    outlines, _ = cv2.findContours(standing_out, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)

    patches = []
    for outline in outlines:
        left, top, width, height = cv2.boundingRect(outline)
        if width * height < least_cells:
            continue
        filled = np.zeros((height, width), np.uint8)
        cv2.drawContours(filled, [outline], 0, 1, cv2.FILLED, offset=(-left, -top))
        moments = cv2.moments(filled, binaryImage=True)
        cells = moments["m00"]
        if cells >= least_cells:
            x = (left + moments["m10"] / cells + 0.5) * cell_width
            y = (top + moments["m01"] / cells + 0.5) * cell_height
            contrast, *_ = cv2.mean(grid.contrast[top : top + height, left : left + width], filled)
            patches.append((x, y, cells * cell_height * cell_width, contrast))
    patches.sort(key=lambda patch: -patch[2])
    return np.array(patches[:MOST_PATCHES], PATCH)
