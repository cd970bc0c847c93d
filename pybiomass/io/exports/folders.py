"""The files in an export's folder: which are frames, and which are the device's tables."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, NoReturn

from pybiomass.errors import InputError, quietly
from pybiomass.io.exports.device import is_device_header, is_device_table, is_per_image_table
from pybiomass.io.exports.spelling import composed
from pybiomass.io.images import IMAGE_SUFFIXES, UNREAD_SUFFIXES
from pybiomass.io.outputs.records import HIDDEN_FOLDER, has_record
from pybiomass.io.sheets import TABLE_SUFFIXES, Sheet, read_sheet
from pybiomass.io.text import key

# The device's masks and calibration images, and our own contact sheets.
_NOT_A_FRAME = re.compile(
    r"(?i).*_(binary|mask)\.\w+|cam[12]_(crop|dtct|wide)\.\w+|(overlays|attention)-(\d+|of-.+)\.jpg"
)
_SKIPPED_FOLDER = re.compile(r"(?i)calibration(_\d+)?|__MACOSX|\..*")
_SKIPPED_FILE_STARTS = (".", "~$")  # hidden files, and Excel's lock files
_ARCHIVE_SUFFIXES = frozenset({".zip", ".7z", ".rar", ".tar", ".gz", ".tgz"})
_PER_IMAGE_NAME = "Image data"
_SUMMARY_NAME = "setup data"
_DEVICE_TABLE_NAME = re.compile(r"(?i)(image|setup)[\W_]*data")


class FolderFiles(NamedTuple):
    """The files below a folder, in a fixed order."""

    images: list[str]  # text rather than Paths, which are slow to make for a million frames
    tables: list[Path]
    archives: list[Path]
    unread: list[str]  # images in formats that we do not read


def find_files(root: Path) -> FolderFiles:
    """The frame images, the tables and the zip files below `root`."""
    images = []
    tables = []
    archives = []
    unread = []
    for folder, name in _walk(root):
        _, _, extension = name.rpartition(".")
        suffix = f".{extension.lower()}"
        if suffix in IMAGE_SUFFIXES and not _NOT_A_FRAME.fullmatch(name):
            images.append(folder + os.sep + name)
        elif suffix in TABLE_SUFFIXES:
            tables.append(Path(folder, name))
        elif suffix in _ARCHIVE_SUFFIXES:
            archives.append(Path(folder, name))
        elif suffix in UNREAD_SUFFIXES:
            unread.append(folder + os.sep + name)
    return FolderFiles(images, tables, archives, unread)


def _walk(root: Path) -> Iterator[tuple[str, str]]:
    """The folder and name of each file. Links are followed, but no folder is visited twice."""
    visited = set()
    for folder, subfolders, names in os.walk(root, onerror=_refuse_unreadable, followlinks=True):
        real_folder = os.path.realpath(folder)
        if real_folder in visited:
            subfolders.clear()
            continue
        visited.add(real_folder)
        if HIDDEN_FOLDER in subfolders:  # a figure that we drew here is no animal
            names = [name for name in names if not (name.endswith(".png") and has_record(Path(folder, name)))]
        # os.walk goes on to whatever is left in this list.
        subfolders[:] = sorted(name for name in subfolders if not _SKIPPED_FOLDER.fullmatch(name))
        for name in sorted(names):
            if not name.startswith(_SKIPPED_FILE_STARTS):
                yield folder, name


def _refuse_unreadable(error: OSError) -> NoReturn:
    raise InputError(f"Cannot read the folder '{error.filename}': {error.strerror}.")


def check_not_archive(path: Path) -> None:
    """Refuse a zip file, or a path into one, which Windows shows as if it were a folder."""
    for each in [path, *path.parents]:
        if each.suffix.lower() in _ARCHIVE_SUFFIXES and each.is_file():
            raise InputError(f"'{each}' is a compressed archive. Unzip it, and give the folder that comes out.")


def device_tables(files: FolderFiles) -> list[Path]:
    """The tables that list the frames, if there are any.

    Those are the device's 'Image data' files, or else per-image tables of any name. Its summaries, 'setup data', are
    used only when there is nothing else, not even an image.
    """
    tables = _named(files.tables, _PER_IMAGE_NAME)
    if not tables:
        tables = [path for path in files.tables if _lists_frames(path)]
    if not tables and not files.images:
        tables = summary_tables(files)
    _check_no_copies(tables)
    return tables


def summary_tables(files: FolderFiles) -> list[Path]:
    return _named(files.tables, _SUMMARY_NAME)


def _named(tables: list[Path], name: str) -> list[Path]:
    """The tables whose names end in `name`, and the device's tables that have more after it, such as ' (1)'."""
    candidates = [path for path in tables if key(name) in key(path.stem)]
    return [path for path in candidates if key(path.stem).endswith(key(name)) or _has_layout(path, is_device_table)]


def _lists_frames(path: Path) -> bool:
    return _has_layout(path, is_per_image_table)


def _has_layout(path: Path, test: Callable[[Sheet], bool]) -> bool:
    try:
        with quietly():
            return test(read_sheet(path, is_device_header))
    except InputError:  # some other file that the user keeps in the folder
        return False


def own_name(table: Path) -> str:
    """What a table's name says beyond the device's name for it: 'may' for 'may Image data.csv'."""
    return _DEVICE_TABLE_NAME.sub("", composed(table.stem)).strip(" _-")


def _check_no_copies(tables: list[Path]) -> None:
    """Refuse a table that is there as both CSV and Excel, say, since either may be the corrected one."""
    seen: dict[Path, Path] = {}
    for path in tables:
        without_suffix = path.with_suffix("")
        if without_suffix in seen:
            first = seen[without_suffix]
            raise InputError(f"'{first}' and '{path.name}' are two copies of one table. Name the one to read.")
        seen[without_suffix] = path
