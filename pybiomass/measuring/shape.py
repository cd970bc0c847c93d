"""The size and shape of a silhouette, measured by scikit-image."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np
import skimage.measure

from pybiomass.measuring.masks import fill_holes
from pybiomass.measuring.silhouette import Silhouette


class Shape(NamedTuple):
    """Each field becomes a column of the frames table."""

    area_px: float
    filled_area_px: float
    perimeter_px: float
    feret_px: float
    centroid_x_px: float  # in the frame's own pixels
    centroid_y_px: float


def shape(silhouette: Silhouette) -> Shape:
    # The mask's one label makes it one region, even where removing the blur has parted a leg from the body.
    (region,) = skimage.measure.regionprops(silhouette.mask)
    # From the moments. `region.centroid` is the same, but first lists the place of every pixel.
    row, column = skimage.measure.centroid(silhouette.mask)
    return Shape(
        area_px=region.area,
        filled_area_px=float(np.count_nonzero(fill_holes(silhouette.mask))),
        perimeter_px=region.perimeter,
        feret_px=_feret_diameter(silhouette.mask),
        centroid_x_px=silhouette.left + column,
        centroid_y_px=silhouette.top + row,
    )


def _feret_diameter(mask: np.ndarray) -> float:
    """The longest distance across the convex hull, from pixel edge to pixel edge.

    It is within a pixel of `regionprops`' `feret_diameter_max`, which takes most of the time of decoding a frame.
    """
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    x, y = cv2.convexHull(np.concatenate(outlines)).reshape(-1, 2).astype(float).T
    across = np.abs(np.subtract.outer(x, x)).ravel()
    down = np.abs(np.subtract.outer(y, y)).ravel()
    farthest = np.argmax(across**2 + down**2)
    shorter, longer = sorted([across[farthest], down[farthest]])
    # The hull joins the pixels' centres. Their edges lie half a pixel further out at each end.
    return math.hypot(longer + 1, shorter)
