"""Small operations on images and masks, which the other files here share."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np
import skimage.measure
from scipy import ndimage

from pybiomass.measuring.masks import SQUARE_3

type Window = tuple[slice, slice]  # rows and columns


def highest_channel(image: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(image)
    return cv2.max(cv2.max(red, green), blue)


def grown(mask: np.ndarray, pixels: int) -> np.ndarray:
    return cv2.dilate(mask, SQUARE_3, iterations=pixels)


def shrunk(mask: np.ndarray, pixels: int) -> np.ndarray:
    return cv2.erode(mask, SQUARE_3, iterations=pixels)


def pieces(mask: np.ndarray, least_area: float = 0) -> Iterator[tuple[Window, np.ndarray]]:
    """Each connected piece of a mask: where it lies, and its own mask there."""
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    # Most masks are of one piece, and that is seen several times as quickly as they are labelled.
    labels = mask if len(contours) == 1 else skimage.measure.label(mask.view(bool))
    for number, (rows, columns) in enumerate(ndimage.find_objects(labels), start=1):
        if (rows.stop - rows.start) * (columns.stop - columns.start) < least_area:
            continue
        piece = (labels[rows, columns] == number).view(np.uint8)
        if cv2.countNonZero(piece) >= least_area:
            yield (rows, columns), piece


def widened(window: Window, pixels: int) -> Window:
    rows, columns = (slice(max(side.start - pixels, 0), side.stop + pixels) for side in window)
    return rows, columns


def outer_contours(mask: np.ndarray) -> list[np.ndarray]:
    """Every pixel along the outside of each piece, as (n, 1, 2) arrays of x and y."""
    return list(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])


def depths(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the nearest one outside the mask."""
    return cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_5)
