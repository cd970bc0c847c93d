"""Which export a folder belongs to, from the folders that the device makes and the names that people give theirs."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from pybiomass.io.exports.spelling import composed

# The device saves to <export>/images/[Pending/]Expo_<exposure>_Ap_<aperture>/<taxon>/<specimen>/<run>.
_EXPOSURE_FOLDER = re.compile(r"(?i)expo_.*")
_OUTER_FOLDER = re.compile(r"(?i)images|pending")
_PLAIN_NAME = re.compile(r"(?i)exports?|data|photos|photographs|image data")

_YEAR = r"(19|20)\d\d"
_MONTH_OR_SEASON = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|"
    "dec(ember)?|spring|summer|autumn|fall|winter"
)
_OCCASION = re.compile(
    rf"(?i)({_YEAR}[-_ ]?)?({_MONTH_OR_SEASON})([-_ ]?{_YEAR})?"
    rf"|{_YEAR}([-_.](0[1-9]|1[0-2])([-_.][0-3]\d)?)?"
    r"|export.*|(season|batch|day|week|visit|survey|trip|session)[-_ ]?\d+"
)
# What a camera or a person calls one of several pictures of an animal.
_FRAME_NAME = re.compile(
    r"(?i)([\d_ -]|img|image|dsc[fn]?|frame|photo|pic|view|cam(era)?|dorsal|ventral|lateral|side|top|left|right)+"
)


def parts_of(path: str) -> list[str]:
    """The folders of a Windows or POSIX path. The first is empty if the path starts with a slash."""
    return composed(path).replace("\\", "/").rstrip("/").split("/")


def as_export(folder: str | os.PathLike[str]) -> str:
    """A folder on this computer, as the column `export` holds it: in full, and with forward slashes."""
    return "/".join(parts_of(os.path.normpath(Path(folder).absolute()))) or "/"


def is_exposure_folder(name: str) -> bool:
    return _EXPOSURE_FOLDER.fullmatch(name) is not None


def is_device_folder(name: str) -> bool:
    return is_exposure_folder(name) or _OUTER_FOLDER.fullmatch(name) is not None


def has_device_layout(folder: str) -> bool:
    return any(map(is_exposure_folder, parts_of(folder)))


def export_of(folder: str, inner_names: Collection[object] = ()) -> str:
    """The export that holds `folder`, whichever part of it was asked for.

    Where the device's own folders are gone, it is what is left without `inner_names`: the run, specimen and taxon.
    """
    parts = parts_of(folder)
    exposure_levels = [level for level, name in enumerate(parts) if is_exposure_folder(name)]
    if exposure_levels:
        parts = parts[: exposure_levels[-1]]
    else:
        while len(parts) > 1 and parts[-1] in inner_names:
            parts.pop()
    while len(parts) > 1 and is_device_folder(parts[-1]):
        parts.pop()
    return "/".join(parts) or "/"


def is_within(folder: str, outer: str) -> bool:
    return folder == outer or folder.startswith(outer.rstrip("/") + "/")


def occasion_levels(folders: Collection[Sequence[str]], stems: Collection[str]) -> int:
    """How many of the outer levels of `folders` are occasions, such as 'may' or '2023', and not taxa or animals.

    A level is one if all of its folders are so named. `stems` are the names of the images.
    """
    levels = 0
    while True:
        names = {folder[levels] for folder in folders if len(folder) > levels}
        if not names or not all(map(_OCCASION.fullmatch, names)):
            return levels
        is_innermost = all(len(folder) <= levels + 1 for folder in folders)
        if is_innermost and all(map(str.isdigit, names)) and all(map(_FRAME_NAME.fullmatch, stems)):
            return levels  # 2001/1.png is a frame of the animal 2001
        levels += 1


def label_of_only_export(export: str) -> str:
    """What to call an export that has no others beside it yet: 'may', but '2023/export' where its name says little."""
    parts = [part for part in parts_of(export) if part]
    n_parts = 2 if _PLAIN_NAME.fullmatch(parts[-1]) else 1
    return "/".join(parts[-n_parts:])


def labels_of_exports(exports: Sequence[str]) -> list[str]:
    """The shortest labels that tell distinct `exports` apart: '2023' and '2024' for 2023/export and 2024/export."""
    paths = [[part for part in parts_of(export) if part] for export in exports]
    depth = max(map(len, paths))
    for length in range(1, depth + 1):
        for skipped in range(min(map(len, paths))):
            labels = ["/".join(path[: len(path) - skipped][-length:]) for path in paths]
            if len({label.casefold() for label in labels}) == len(labels):
                return labels
    return list(exports)
