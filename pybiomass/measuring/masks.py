"""Boxes and masks. A mask is a uint8 array of 0 and 1, on which OpenCV does the pixel arithmetic."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
import skimage.measure

SQUARE_3 = np.ones((3, 3), np.uint8)
SQUARE_5 = np.ones((5, 5), np.uint8)


class Box(NamedTuple):
    """A rectangle of cells or pixels. As in a slice, `right` and `bottom` lie just outside it."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, mask_or_points: np.ndarray) -> Box:
        left, top, width, height = cv2.boundingRect(mask_or_points)
        return cls(left, top, left + width, top + height)

    @classmethod
    def of_whole(cls, image: np.ndarray) -> Box:
        height, width = image.shape[:2]
        return cls(0, 0, width, height)

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def is_empty(self) -> bool:
        return self.width <= 0 or self.height <= 0

    def crop(self, image: np.ndarray) -> np.ndarray:
        return image[self.top : self.bottom, self.left : self.right]

    def grown(self, margin: int) -> Box:
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def moved(self, across: int, down: int) -> Box:
        return Box(self.left + across, self.top + down, self.right + across, self.bottom + down)

    def within(self, other: Box) -> Box:
        """This box, counted from the other's corner."""
        return self.moved(-other.left, -other.top)

    def overlap(self, other: Box) -> Box:
        """What both boxes hold. Where they are apart, its width or height is minus the gap between them."""
        return Box(
            left=max(self.left, other.left),
            top=max(self.top, other.top),
            right=min(self.right, other.right),
            bottom=min(self.bottom, other.bottom),
        )


def above(image: np.ndarray, level: float) -> np.ndarray:
    """The mask of where the uint8 `image` exceeds `level`."""
    _, mask = cv2.threshold(image, level, 1, cv2.THRESH_BINARY)
    return mask


def edges(image: np.ndarray) -> list[np.ndarray]:
    """The first and last rows, and the first and last columns."""
    return [image[0], image[-1], image[:, 0], image[:, -1]]


def with_margin(mask: np.ndarray, margin: int = 1) -> np.ndarray:
    """`mask` inside a blank margin."""
    return cv2.copyMakeBorder(mask, margin, margin, margin, margin, cv2.BORDER_CONSTANT | cv2.BORDER_ISOLATED)


def fill_holes(mask: np.ndarray) -> np.ndarray:
    """`mask` with its holes filled, as booleans: everything but the background that is joined to the outside.

    Labelling the background takes a fifth of the time of `regionprops`' own `image_filled`.
    """
    if not _has_holes(mask):
        return mask.view(bool)
    backgrounds = skimage.measure.label(with_margin(mask) == 0, connectivity=1)
    outside = backgrounds[0, 0]
    return backgrounds[1:-1, 1:-1] != outside


def _has_holes(mask: np.ndarray) -> bool:
    _, hierarchy = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    if hierarchy is None:
        return False
    parents = hierarchy[0, :, 3]  # only the outline of a hole has one
    return bool(parents.max() >= 0)
