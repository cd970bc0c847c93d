"""Drawing only those pictures whose files are not up to date.

The cache holds each picture's checksum and not the picture, since a season's overlays take gigabytes.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import PIL
from PIL import Image

from pybiomass.io.cache import result_key
from pybiomass.io.outputs.writer import Writer
from pybiomass.jobs import configured_cache
from pybiomass.parallel import map_threads


class Drawing(NamedTuple):
    file: Path
    contents: str  # all that decides how it looks, beside the images and the code
    images: Sequence[object]  # the paths of those that it shows
    draw: Callable[[], Image.Image | None]  # gives None where there is nothing to show


def update_pictures(drawings: Sequence[Drawing], writer: Writer, workers: int | None) -> Iterator[bool]:
    """Bring each drawing's file up to date, and yield whether it has one."""

    def update(job: tuple[Drawing, bytes | None]) -> bytes | None:
        drawing, checksum = job
        if checksum is not None and writer.wrote(drawing.file) and _checksum(drawing.file) == checksum:
            return checksum
        picture = drawing.draw()
        if picture is None:
            return None
        with writer.writing(drawing.file) as scratch:
            picture.save(scratch, quality=88, subsampling=0)
            return _checksum(scratch)

    with configured_cache() as cache:
        keys = [None if cache is None else _key(drawing) for drawing in drawings]
        earlier = [None] * len(keys) if cache is None else cache.get(keys)
        checksums = map_threads(update, zip(drawings, earlier, strict=True), workers)
        for key, checksum in zip(keys, checksums, strict=True):
            if cache is not None and key is not None and checksum is not None:
                cache.put(key, checksum)
            yield checksum is not None


def _key(drawing: Drawing) -> bytes | None:
    """An image that is missing or locked is drawn blank, so the key names the others and changes when it is back."""
    readable = [path for path in drawing.images if isinstance(path, str) and os.access(path, os.R_OK)]
    return result_key(f"overlay {cv2.__version__} {PIL.__version__} {drawing.contents}", readable)


def _checksum(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()
