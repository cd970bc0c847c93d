"""An image file of any kind that we read, as upright 8-bit colour."""

from __future__ import annotations

import io
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image

from pybiomass.io.images.formats import MAX_PIXELS, is_camera_raw
from pybiomass.io.images.levels import to_8_bits
from pybiomass.io.images.orientation import exif_orientation, upright
from pybiomass.io.images.tiff import DAMAGE, TIFF_SIGNATURES, decode_tiff

# A PNG file starts with a signature and a header, whose fields are at fixed places.
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_WIDTH = slice(16, 20)
_PNG_HEIGHT = slice(20, 24)
_PNG_DEPTH = slice(24, 25)
_PNG_DEPTH_AND_COLOUR_TYPE = slice(24, 26)
_8_BIT_RGB = b"\x08\x02"
_16_BITS = b"\x10"


def read_image(path: object) -> np.ndarray | None:
    """A (height, width, 3) uint8 RGB array, turned as a viewer shows it.

    None if the file is missing, damaged, too large, or in a format that we do not read.
    """
    if not isinstance(path, str):  # a missing value, for a frame with no image
        return None
    file = Path(path)
    if is_camera_raw(file):
        return None
    try:
        image = _decode(file.read_bytes())
    except (*DAMAGE, SyntaxError, Image.DecompressionBombError):
        return None
    if image.shape[2] == 1:
        return np.dstack([image, image, image])
    return image


def _decode(data: bytes) -> np.ndarray:
    """Upright uint8, with one channel or three."""
    if data.startswith(_PNG_SIGNATURE):
        return upright(_decode_png(data), exif_orientation(_png_exif(data)))
    if data.startswith(TIFF_SIGNATURES) and (image := decode_tiff(data)) is not None:
        return image
    with Image.open(io.BytesIO(data), formats=["JPEG", "TIFF", "BMP"]) as opened:
        # Pillow itself turns a TIFF, which has no such block.
        return upright(_in_colour(opened), exif_orientation(opened.info.get("exif")))


def _decode_png(data: bytes) -> np.ndarray:
    _check_size(int.from_bytes(data[_PNG_WIDTH]), int.from_bytes(data[_PNG_HEIGHT]))
    if data[_PNG_DEPTH_AND_COLOUR_TYPE] == _8_BIT_RGB:  # the device's own kind, which libspng decodes faster
        return imagecodecs.spng_decode(data)[..., :3]
    if data[_PNG_DEPTH] == _16_BITS:  # Pillow would keep only the upper byte of a colour
        samples = np.atleast_3d(imagecodecs.png_decode(data))
        is_grey = samples.shape[2] < 3
        return to_8_bits(samples[..., :1] if is_grey else samples[..., :3])
    with Image.open(io.BytesIO(data), formats=["PNG"]) as opened:
        return _in_colour(opened)


def _png_exif(data: bytes) -> bytes | None:
    """A PNG file's EXIF block. Each chunk is four bytes of length, four of name, its content, and four of checksum."""
    start = len(_PNG_SIGNATURE)
    while start < len(data):
        length = int.from_bytes(data[start : start + 4])
        if data[start + 4 : start + 8] == b"eXIf":
            return data[start + 8 : start + 8 + length]
        start += length + 12
    return None


def _in_colour(image: Image.Image) -> np.ndarray:
    _check_size(image.width, image.height)
    if image.mode == "RGB":
        return np.asarray(image)
    return np.asarray(image.convert("RGB"))


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError("too large")
