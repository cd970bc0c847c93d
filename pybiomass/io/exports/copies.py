"""Backup copies inside an export. Their contents show that they are copies; their names only say which one is."""

from __future__ import annotations

import filecmp
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pybiomass.errors import listed, warn
from pybiomass.io.exports.layout import is_device_folder
from pybiomass.io.exports.names import folders_of, is_device_name, stems

# What Windows, macOS, browsers and people add to the name of a copy.
_COPY_MARK = re.compile(
    r"(?i)copy|copie|copia|kopi|backup|back[-_ ]up|\(\d+\)|(?<![a-z])(bak|old|orig|original|archived?)(?![a-z])"
)
_FILES_COMPARED = 3  # of a folder's


class Copy(NamedTuple):
    path: Path
    original: Path


class Copies:
    """The copies below one folder, gathered as they are found so that one warning names them all."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.names: set[Path] = set()  # the outermost folder of each copy, or its file
        self.backups: set[Path] = set()  # those of them that are named as copies. Nothing in one is read
        self.only_in_backups = 0  # frames

    def add(self, copy: Copy) -> None:
        path = copy.path.relative_to(self.root)
        not_shared = [each for each in [*reversed(path.parents), path] if not self._holds(each, copy.original)]
        marked = [each for each in not_shared if _COPY_MARK.search(each.name)]
        if marked:
            self.backups.add(marked[0])
        self.names.add((marked or not_shared)[0])

    def _holds(self, folder: Path, original: Path) -> bool:
        return original.is_relative_to(self.root / folder)

    def review(self, paths: pd.Series, is_copied: pd.Series) -> None:
        """A folder is no backup if most of its frames are nowhere else. `paths` are their images or their tables."""
        only_in_backups = 0
        for backup in sorted(self.backups):
            is_inside = (paths + os.sep).str.startswith(f"{self.root / backup}{os.sep}")
            if is_copied[is_inside].mean() < 0.5:
                self.backups.remove(backup)
            else:
                only_in_backups += int((is_inside & ~is_copied).sum())
        self.only_in_backups = max(self.only_in_backups, only_in_backups)

    def is_in_backup(self, path: Path) -> bool:
        relative = path.relative_to(self.root)
        return not self.backups.isdisjoint([relative, *relative.parents])

    def marks(self, path: Path) -> int:
        return len(_COPY_MARK.findall(str(path.relative_to(self.root))))

    def precedence(self, folder: Path, name: str = "") -> tuple[object, ...]:
        """Sorts an original before its copies: it has no mark, lies where the device put it, and is less deep."""
        device_folders = sum(map(is_device_folder, folder.parts))
        return self.marks(folder / name), -device_folders, len(folder.parts), folder.parts, len(name), name

    def warn(self) -> None:
        outermost = sorted(name.as_posix() for name in self.names if self.names.isdisjoint(name.parents))
        if not outermost:
            return
        message = f"In '{self.root}', copies of other frames or tables are left out: {listed(outermost)}."
        if self.only_in_backups:
            message += f" So are {self.only_in_backups:,} frames that only those backups have."
        warn(f"{message} To use a copy instead, give its own path.")


def without_copied_images(images: list[str], copies: Copies) -> list[str]:
    """`images` without those that repeat others, which are added to `copies`."""
    names = stems(pd.Series(images, dtype="str")).str.lower()
    is_frame = is_device_name(names)
    files = pd.DataFrame({"path": pd.Series(images, dtype="str"), "stem": names})
    copied = _copied_frames(files[is_frame], copies) | _copied_photographs(files["path"][~is_frame].tolist(), copies)
    if not copied:
        return images
    copies.review(files["path"], files["path"].astype(object).isin(copied))
    return [image for image in images if image not in copied]


def outside_backups(images: list[str], copies: Copies) -> list[str]:
    """A backup may still hold the frames that were since deleted from the export."""
    if not copies.backups:
        return images
    starts = tuple(f"{copies.root / backup}{os.sep}" for backup in copies.backups)
    return [image for image in images if not image.startswith(starts)]


def _copied_frames(files: pd.DataFrame, copies: Copies) -> set[str]:
    """The device names a frame to the millisecond, so a folder whose names are mostly another's is likely its copy."""
    if files["stem"].is_unique:  # the usual case
        return set()
    by_folder: dict[str, dict[str, str]] = defaultdict(dict)  # each file's stem, by its path
    for folder, path, stem in zip(folders_of(files["path"]), files["path"], files["stem"], strict=True):
        by_folder[folder][path] = stem

    def precedence(folder: str) -> tuple[object, ...]:
        marks, *others = copies.precedence(Path(folder))
        is_converted = not any(path.lower().endswith(".png") for path in by_folder[folder])
        return marks, is_converted, *others

    originals: dict[str, list[str]] = defaultdict(list)
    copied: set[str] = set()
    for folder in sorted(by_folder, key=precedence):
        paths = by_folder[folder]
        repeats = {path: originals[stem] for path, stem in paths.items() if stem in originals}
        original = _original_folder(repeats)
        if original is not None and len(repeats) > len(paths) / 2:
            copies.add(Copy(Path(folder), original))
            copied.update(repeats)
        for path, stem in paths.items():
            if path not in copied:
                originals[stem].append(path)
    return copied


def _original_folder(repeats: dict[str, list[str]]) -> Path | None:
    """The folder whose files these repeat, or were converted from. None if only the names are the same."""
    for path, namesakes in list(repeats.items())[:_FILES_COMPARED]:
        for namesake in namesakes:
            is_converted = Path(path).suffix.lower() != Path(namesake).suffix.lower()
            if is_converted or _same_bytes(path, namesake):
                return Path(namesake).parent
    return None


def _copied_photographs(paths: list[str], copies: Copies) -> set[str]:
    """Any photograph may be called 1.jpg, so a copy must be named as one, and have the same bytes as another."""
    start = len(str(copies.root))
    marks = {path: len(_COPY_MARK.findall(path, start)) for path in paths}
    if not any(marks.values()):  # the usual case
        return set()
    by_size = defaultdict(list)
    for path in paths:
        if Path(path).exists():
            by_size[Path(path).stat().st_size].append(path)

    copied = set()
    for same_size in by_size.values():
        for path in same_size:
            less_marked = (other for other in same_size if marks[other] < marks[path])
            original = next((other for other in less_marked if _same_bytes(path, other)), None)
            if original is not None:
                copies.add(Copy(Path(path), Path(original)))
                copied.add(path)
    return copied


def _same_bytes(first: str, second: str) -> bool:
    try:
        return filecmp.cmp(first, second, shallow=False)
    except OSError:  # measuring will flag the file
        return False


def without_copied_rows(rows: pd.DataFrame, tables: list[Path], copies: Copies) -> pd.DataFrame:
    """The device's `rows` without the runs that an earlier table has too, and without the tables of any backup.

    The column `table` holds each row's position among `tables`, which are in order of `precedence`.
    """
    if len(tables) == 1:
        return rows
    capture = rows["stem"].str.lower()
    if capture.hasnans:  # a summary has no file names
        capture = capture.fillna(rows["run"] + " " + rows["time"].astype("str").fillna(""))
    first_table = rows["table"].groupby([capture, rows["area_px"]], dropna=False).transform("min")
    is_repeat = first_table < rows["table"]
    is_copied = is_repeat.groupby([rows["table"], rows["run"]]).transform("mean") > 0.5
    for table, original in first_table[is_copied & is_repeat].groupby(rows["table"]).first().to_dict().items():
        copies.add(Copy(tables[int(str(table))], tables[original]))
    if copies.backups:
        copies.review(rows["table"].map(dict(enumerate(map(str, tables)))), is_copied & is_repeat)
    in_backup = [number for number, table in enumerate(tables) if copies.is_in_backup(table)]
    return rows[~is_copied & ~rows["table"].isin(in_backup)].reset_index(drop=True)
