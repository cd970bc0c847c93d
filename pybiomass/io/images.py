"""Image files as arrays."""

from __future__ import annotations

import io
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"})
MOST_PIXELS = 80_000_000
_PNG_START, _RGB_8_BIT = b"\x89PNG\r\n\x1a\n", b"\x08\x02"


def read_image(path: object) -> np.ndarray | None:
    """An (height, width, 3) uint8 RGB array, or None if the file is missing, damaged or too large."""
    if not isinstance(path, str):
        return None
    try:
        data = Path(path).read_bytes()
        if data.startswith(_PNG_START) and data[24:26] == _RGB_8_BIT:  # the device's own kind, by the quickest decoder
            pixels = int.from_bytes(data[16:20]) * int.from_bytes(data[20:24])
            return imagecodecs.spng_decode(data)[..., :3] if pixels <= MOST_PIXELS else None
        with Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "TIFF", "BMP"]) as image:
            return _as_rgb(image) if image.width * image.height <= MOST_PIXELS else None
    except (OSError, ValueError, RuntimeError, SyntaxError, Image.DecompressionBombError):
        return None


def _as_rgb(image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I"):  # deep grey, which Pillow would clip rather than scale
        grey = np.asarray(image)
        image = Image.fromarray((grey >> max(int(grey.max()).bit_length() - 8, 0)).astype(np.uint8))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
