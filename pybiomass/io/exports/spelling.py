"""Names and paths as other computers spell them.

macOS stores 'å' as 'a' and a ring (Unicode's form NFD), where Windows and the device store one letter (NFC). Windows
also parts folders with backslashes, and ignores their case.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Callable
from functools import cache
from pathlib import Path, PureWindowsPath

import pandas as pd

from pybiomass.io.text import map_distinct
from pybiomass.io.text_bytes import may_contain, may_have_accents


def composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def composed_names(names: pd.Series) -> pd.Series:
    """A column of text in the form NFC."""
    if not may_have_accents(names):  # the usual case
        return names
    return map_distinct(names, lambda distinct: distinct.map(composed).astype("str"))


def _has_accents(names: pd.Series) -> pd.Series:
    return names.notna() & ~names.str.isascii()


def as_on_disk(paths: pd.Series) -> pd.Series:
    """Paths as this computer spells them. One that names no file, in any spelling, is left as it is."""
    if not may_have_accents(paths) and not may_contain(paths, "\\"):  # the usual case
        return paths
    may_differ = _has_accents(paths) | paths.str.contains("\\", regex=False)
    if not may_differ.any():
        return paths
    entries_of = cache(_entries)
    return paths.mask(may_differ, paths[may_differ].map(lambda path: _found(path, entries_of)))


def _found(path: str, entries_of: Callable[[Path], dict[str, str]]) -> str:
    try:
        if Path(path).exists():
            return path
        found = Path()
        for part in Path(path.replace("\\", "/")).parts:
            name = part if (found / part).exists() else entries_of(found).get(_comparable(part))
            if name is None:
                return path
            found = found / name
    except OSError:  # measuring will flag the frame
        return path
    return str(found)


def _entries(folder: Path) -> dict[str, str]:
    return {_comparable(entry.name): entry.name for entry in folder.iterdir()}


def _comparable(name: str) -> str:
    return composed(name).casefold()


def relative_to_folder(path: str, folder: Path) -> str:
    """A path from a table in `folder`. A full path from Windows stays full, on any computer."""
    if PureWindowsPath(path).drive:
        return path
    return str(folder / path)
