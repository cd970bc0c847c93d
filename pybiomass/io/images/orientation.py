"""Images turned as a viewer shows them, by their EXIF orientation."""

from __future__ import annotations

import struct

import numpy as np
from PIL import ExifTags, Image

UPRIGHT = 1
_TRANSPOSED = (5, 6, 7, 8)
_MIRRORED = (2, 3, 6, 7)  # left to right, after any transposing
_FLIPPED = (3, 4, 7, 8)


def exif_orientation(exif: bytes | None) -> object:
    """The orientation in a block of EXIF data. Like a viewer, we take a damaged block to say nothing."""
    if not exif:
        return UPRIGHT
    tags = Image.Exif()
    try:
        tags.load(exif)
        return tags.get(ExifTags.Base.Orientation, UPRIGHT)
    except (SyntaxError, ValueError, OSError, struct.error):
        return UPRIGHT


def upright(image: np.ndarray, orientation: object) -> np.ndarray:
    if orientation in _TRANSPOSED:
        image = image.swapaxes(0, 1)
    if orientation in _MIRRORED:
        image = image[:, ::-1]
    if orientation in _FLIPPED:
        image = image[::-1]
    return np.ascontiguousarray(image)
