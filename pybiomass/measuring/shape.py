"""The size and shape of a silhouette, by the definitions of scikit-image's `regionprops`.

`regionprops` takes longer than decoding the frame, so OpenCV does the pixel arithmetic; the tests hold the two
together.
"""

from __future__ import annotations

import cv2
import numpy as np

from pybiomass.measuring.segment import Silhouette

SHAPE_COLUMNS = ("area_px", "filled_area_px", "perimeter_px", "feret_px", "centroid_x_px", "centroid_y_px")

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
# A border pixel's code is 1, plus 2 for each border pixel beside it and 10 for each at a corner. Its share of the
# perimeter follows from the code (Benkrid and Crookes' weights).
_NEIGHBOURS = np.array([[10, 2, 10], [2, 1, 2], [10, 2, 10]], np.float32)
_LENGTH_BY_CODE = np.zeros(50)
_LENGTH_BY_CODE[[5, 7, 15, 17, 25, 27]] = 1
_LENGTH_BY_CODE[[21, 33]] = np.sqrt(2)
_LENGTH_BY_CODE[[13, 23]] = (1 + np.sqrt(2)) / 2


def shape(silhouette: Silhouette) -> tuple[float, ...]:
    """The values of `SHAPE_COLUMNS`. The centroid is in the frame's own pixels."""
    mask = silhouette.mask
    moments = cv2.moments(mask)
    area = moments["m00"]
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    filled = cv2.drawContours(mask.copy(), outlines, -1, 1, cv2.FILLED)
    return (
        area,
        cv2.countNonZero(filled),
        _perimeter(mask),
        _feret(np.concatenate(outlines)),
        silhouette.left + moments["m10"] / area,
        silhouette.top + moments["m01"] / area,
    )


def _perimeter(mask: np.ndarray) -> float:
    border = cv2.subtract(mask, cv2.erode(mask, _CROSS))
    codes = cv2.filter2D(border, -1, _NEIGHBOURS, borderType=cv2.BORDER_CONSTANT)
    return float(_LENGTH_BY_CODE[codes[border.view(bool)]].sum())


def _feret(points: np.ndarray) -> float:
    """The longest distance across the convex hull, from pixel edge to pixel edge."""
    hull = cv2.convexHull(points).astype(np.float32).view(np.complex64).ravel()
    spans = (hull[:, None] - hull).ravel()
    longest = spans[np.abs(spans).argmax()]
    short, long = sorted((abs(float(longest.real)), abs(float(longest.imag))))
    return float(np.hypot(long + 1, short))
