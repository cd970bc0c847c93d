"""TIFF files, whose samples can have any depth, sign and layout."""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, PHOTOMETRIC, PLANARCONFIG

from pybiomass.io.images.formats import MAX_PIXELS
from pybiomass.io.images.levels import to_8_bits
from pybiomass.io.images.orientation import UPRIGHT, upright

TIFF_SIGNATURES = (b"II*\x00", b"MM\x00*", b"II+\x00", b"MM\x00+")
# What tifffile raises on a damaged file. It checks little, and lets Python's own errors through.
DAMAGE = (OSError, ValueError, RuntimeError, LookupError, TypeError, ArithmeticError, struct.error)

_CHANNELS = {PHOTOMETRIC.MINISBLACK: 1, PHOTOMETRIC.MINISWHITE: 1, PHOTOMETRIC.RGB: 3, PHOTOMETRIC.SEPARATED: 4}
_MOST_SAMPLES = 8  # in a pixel
_PACKED_BITS = range(9, 16)
_HIGHEST_14_BITS = 2**14 - 1


def decode_tiff(data: bytes) -> np.ndarray | None:
    """The first full-size image, upright, as uint8 with one or three channels.

    None for the kinds that are left to Pillow: those with a palette, another colour space, or under 8 bits; and
    plain 8-bit LZW, which it decodes faster.
    """
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        page = next(_full_size_pages(file), file.pages.first)
        if page.is_dng:
            raise ValueError("a camera raw file")
        if page.imagewidth * page.imagelength * page.imagedepth > MAX_PIXELS or page.samplesperpixel > _MOST_SAMPLES:
            raise ValueError("too large")
        if page.photometric not in _CHANNELS or page.bitspersample < 8:
            return None
        if page.compression == COMPRESSION.LZW and page.dtype == np.uint8 and _is_plain(page):
            return None
        samples = _colours(file, page)
        orientation = page.tags.valueof("Orientation", UPRIGHT)

    bits = page.bitspersample if page.bitspersample in _PACKED_BITS else None
    if page.photometric == PHOTOMETRIC.SEPARATED:
        return upright(_from_inks(to_8_bits(samples, page.bitspersample)), orientation)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        return upright(_from_negative(samples, bits), orientation)
    return upright(to_8_bits(samples, bits), orientation)


def is_stack(path: str) -> bool:
    """Whether a file is a TIFF with further full-size images after the one that we read."""
    if not path.lower().endswith((".tif", ".tiff")):
        return False
    try:
        with tifffile.TiffFile(path) as file:
            pages = _full_size_pages(file)
            sizes = [page.shape for page, _ in zip(pages, range(2), strict=False)]
            return len(sizes) == 2 and sizes[0] == sizes[1] and not _has_a_page_for_each_colour(file)
    except DAMAGE:
        return False


def _full_size_pages(file: tifffile.TiffFile) -> Iterator[Any]:
    return (page for page in file.pages if not page.aspage().is_reduced)


def _is_plain(page: Any) -> bool:
    """Whether a page is its file's only one, and has neither extra channels nor separate planes."""
    return not page.parent.pages.is_multipage and not page.extrasamples and page.planarconfig == PLANARCONFIG.CONTIG


def _has_a_page_for_each_colour(file: tifffile.TiffFile) -> bool:
    """ImageJ saves a colour image of more than 8 bits in that way."""
    description = file.imagej_metadata or {}
    return description.get("channels") == 3 and description.get("images") == 3


def _colours(file: tifffile.TiffFile, page: Any) -> np.ndarray:
    """(height, width, channels) samples, without any alpha channel."""
    if _has_a_page_for_each_colour(file):
        return np.moveaxis(file.asarray(maxworkers=1), 0, -1)
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (separate samples, height, width, interleaved samples)
    samples = np.moveaxis(planes, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
    return samples[..., : _CHANNELS[page.photometric]]


def _from_inks(inks: np.ndarray) -> np.ndarray:
    height, width, _ = inks.shape
    return np.asarray(Image.frombytes("CMYK", (width, height), inks.tobytes()).convert("RGB"))


def _from_negative(samples: np.ndarray, bits: int | None) -> np.ndarray:
    """Samples in which 0 is white. Black is the type's greatest value, unless the samples stay well below it."""
    if samples.dtype == np.uint16 and bits is None and samples.min() > _HIGHEST_14_BITS:
        return to_8_bits(~samples)
    return 255 - to_8_bits(samples, bits)
