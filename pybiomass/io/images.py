"""Image files as arrays."""

from __future__ import annotations

import io
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"})
MAX_PIXELS = 80_000_000

# A PNG file starts with a signature and a header, whose fields are at fixed places.
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_WIDTH = slice(16, 20)
_PNG_HEIGHT = slice(20, 24)
_PNG_DEPTH_AND_COLOUR_TYPE = slice(24, 26)
_8_BIT_RGB = b"\x08\x02"


def read_image(path: object) -> np.ndarray | None:
    """A (height, width, 3) uint8 RGB array, or None if the file is missing, damaged or too large."""
    if not isinstance(path, str):  # a missing value, for a frame with no image
        return None
    try:
        data = Path(path).read_bytes()
        if data.startswith(_PNG_SIGNATURE) and data[_PNG_DEPTH_AND_COLOUR_TYPE] == _8_BIT_RGB:
            return _decode_rgb_png(data)
        return _decode_with_pillow(data)
    except (OSError, ValueError, RuntimeError, SyntaxError, Image.DecompressionBombError):
        return None


def _decode_rgb_png(data: bytes) -> np.ndarray | None:
    """The device's own kind of file, which libspng decodes faster than Pillow."""
    width = int.from_bytes(data[_PNG_WIDTH])
    height = int.from_bytes(data[_PNG_HEIGHT])
    if width * height > MAX_PIXELS:
        return None
    return imagecodecs.spng_decode(data)[..., :3]


def _decode_with_pillow(data: bytes) -> np.ndarray | None:
    with Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "TIFF", "BMP"]) as image:
        if image.width * image.height > MAX_PIXELS:
            return None
        if image.mode == "RGB":
            return np.asarray(image)
        if image.mode.startswith("I"):  # grey, with 16 or 32 bits
            return np.asarray(_to_8_bits(image).convert("RGB"))
        return np.asarray(image.convert("RGB"))


def _to_8_bits(image: Image.Image) -> Image.Image:
    """The top eight of the bits that a grey image uses. Pillow's own conversion would clip at 255."""
    grey = np.asarray(image)
    bits_used = int(grey.max()).bit_length()
    scaled = grey >> max(bits_used - 8, 0)
    return Image.fromarray(scaled.astype(np.uint8))
