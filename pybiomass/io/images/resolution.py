"""The resolution that a scanner, or ImageJ, wrote into an image file."""

from __future__ import annotations

import math
import re

from PIL import ExifTags, Image

from pybiomass.io.images.tiff import DAMAGE

MM_PER_INCH = 25.4
_SCREEN_DPI = (72, 96)  # programs write these when they know no resolution
_LEAST_DPI = 50
_CAMERA_TAGS = (ExifTags.Base.FocalLength, ExifTags.Base.FNumber, ExifTags.Base.ExposureTime)
_IMAGEJ_UNIT = re.compile(r"^ImageJ=.*^unit=(\S+)", re.DOTALL | re.MULTILINE)
_MM_PER_IMAGEJ_UNIT = {"micron": 0.001, "um": 0.001, "\\u00B5m": 0.001, "mm": 1.0, "cm": 10.0, "inch": MM_PER_INCH}
_SQUARE_TOLERANCE = 0.001


class NoResolutionError(Exception):
    """The file gives no resolution that can be a scale. The message says why, to follow "... has no scale, as"."""


def px_per_mm_in_file(path: str) -> float:
    try:
        with Image.open(path, formats=["JPEG", "TIFF", "PNG", "BMP"]) as image:
            return _px_per_mm(image)
    except (*DAMAGE, SyntaxError, Image.DecompressionBombError):
        raise NoResolutionError("the file cannot be read") from None


def _px_per_mm(image: Image.Image) -> float:
    tags = image.getexif()
    calibrated = _IMAGEJ_UNIT.search(str(tags.get(ExifTags.Base.ImageDescription, "")))
    if calibrated and calibrated[1] in _MM_PER_IMAGEJ_UNIT and "resolution" in image.info:
        return _of_square_pixels(image.info["resolution"]) / _MM_PER_IMAGEJ_UNIT[calibrated[1]]

    if any(tag in tags.get_ifd(ExifTags.IFD.Exif) for tag in _CAMERA_TAGS):
        raise NoResolutionError("a camera's resolution is only a size for printing")
    dpi = _of_square_pixels(image.info.get("dpi", (0, 0)))
    if not dpi >= _LEAST_DPI:
        raise NoResolutionError("the file states no resolution")
    if round(dpi) in _SCREEN_DPI:
        raise NoResolutionError("72 and 96 dpi only stand for an unknown resolution")
    return round(dpi, 1) / MM_PER_INCH  # a PNG file holds whole pixels per metre, so 600 dpi is read as 599.9988


def _of_square_pixels(resolution: tuple[float, float]) -> float:
    across, down = map(float, resolution)
    if not math.isclose(across, down, rel_tol=_SQUARE_TOLERANCE):
        raise NoResolutionError("the resolutions across and down differ")
    return across
