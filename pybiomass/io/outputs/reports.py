"""Telling a report of ours from any other file, and from one that has been edited."""

from __future__ import annotations

import hashlib
from pathlib import Path

_START = b"<!DOCTYPE html>"
_SEAL_START = b"\n<!-- pybiomass report, SHA-256 "
_IN_EVERY_REPORT_OF_0_1_0 = (b"default-src 'none'; img-src data:", b" estimated with pybiomass 0.1.0")


def sealed(page: bytes) -> bytes:
    """The page, with a last line that holds its hash."""
    return page + _SEAL_START + hashlib.sha256(page).hexdigest().encode() + b" -->\n"


def is_unedited_report(path: Path) -> bool:
    """Those of release 0.1.0 have no seal, and are taken to be unedited."""
    contents = _html(path).replace(b"\r\n", b"\n")  # git, for one, changes the ends of lines
    page, seal, _ = contents.rpartition(_SEAL_START)
    if seal:
        return sealed(page) == contents
    return is_report_of_0_1_0(path)


def is_report_of_0_1_0(path: Path) -> bool:
    contents = _html(path)
    return all(words in contents for words in _IN_EVERY_REPORT_OF_0_1_0)


def _html(path: Path) -> bytes:
    """The file's contents, or nothing if it does not start as a report does."""
    with path.open("rb") as file:
        if file.read(len(_START)) != _START:
            return b""
        return _START + file.read()
