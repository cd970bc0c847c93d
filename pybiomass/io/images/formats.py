"""The image formats that we read, and the names of those that we do not."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from pybiomass.errors import InputError, listed, warn

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"})
MAX_PIXELS = 80_000_000

_RAW = "camera raw"
_RAW_SUFFIXES = [".arw", ".cr2", ".cr3", ".crw", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw"]
UNREAD_SUFFIXES = {
    **dict.fromkeys(_RAW_SUFFIXES, _RAW),
    **dict.fromkeys([".heic", ".heif", ".hif"], "HEIC"),
    ".avif": "AVIF",
    ".webp": "WebP",
    ".jp2": "JPEG 2000",
    ".jxl": "JPEG XL",
    ".psd": "Photoshop",
    ".czi": "Zeiss CZI",
    ".lif": "Leica LIF",
    ".nd2": "Nikon ND2",
}

# How such files start. Phones and downloads often give them the suffix .jpg.
_SIGNATURES = {
    "HEIC": re.compile(rb"(?s).{4}ftyp(hei|hev|mif1|msf1)"),
    "AVIF": re.compile(rb"(?s).{4}ftypavi"),
    "WebP": re.compile(rb"(?s)RIFF.{4}WEBP"),
    "GIF": re.compile(rb"GIF8"),
    _RAW: re.compile(rb"(?s)II\*\x00.{4}CR|.{4}ftypcrx|FUJIFILMCCD-RAW"),
}
_SIGNATURE_BYTES = 16


def _unread_formats(paths: Iterable[object]) -> str:
    """Sentences that name those of `paths` which are in a format that we do not read; empty if none is."""
    by_format = defaultdict(list)
    for path in paths:
        if isinstance(path, str) and (name := _unread_format(Path(path))):
            by_format[name].append(path)
    sentences = [f"pybiomass does not read {name} images: {listed(files, 3)}." for name, files in by_format.items()]
    if sentences:
        sentences.append("Convert them to TIFF, PNG or JPEG, at their full size.")
    return " ".join(sentences)


def report_unread(paths: Iterable[object], others_were_read: bool) -> None:
    """Warn of the files in a format that we do not read, or refuse them if there is nothing else."""
    message = _unread_formats(paths)
    if not message:
        return
    if not others_were_read:
        raise InputError(message)
    warn(message)


def without_converted(unread: list[str], images: list[str]) -> list[str]:
    """Those of the `unread` files that have no image of their name, as a camera's JPEG is named after its raw file."""
    if not unread:
        return []
    converted = {Path(image).stem.lower() for image in images}
    return [path for path in unread if Path(path).stem.lower() not in converted]


def _unread_format(path: Path) -> str | None:
    if path.suffix.lower() in UNREAD_SUFFIXES:
        return UNREAD_SUFFIXES[path.suffix.lower()]
    try:
        with path.open("rb") as file:
            start = file.read(_SIGNATURE_BYTES)
    except (OSError, ValueError):
        return None
    for name, signature in _SIGNATURES.items():
        if signature.match(start):
            return name
    return None


def is_camera_raw(path: Path) -> bool:
    """Most raw files are TIFFs whose first page is a small preview, which would give far too small an area."""
    return UNREAD_SUFFIXES.get(path.suffix.lower()) == _RAW
