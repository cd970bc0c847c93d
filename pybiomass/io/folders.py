"""The files in an export's folder: which are frames, which are the device's tables, and which image is each row's."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, NoReturn

import pandas as pd

from pybiomass.errors import InputError
from pybiomass.io.device import is_device_header, is_per_image_table
from pybiomass.io.images import IMAGE_SUFFIXES
from pybiomass.io.names import frames_from_names, parse_names, stems
from pybiomass.io.sheets import TABLE_SUFFIXES, read_sheet
from pybiomass.io.text import key, missing_text

# The device's masks and calibration images, and our own contact sheets.
_NOT_A_FRAME = re.compile(r"(?i).*_(binary|mask)\.\w+|cam[12]_(crop|dtct|wide)\.\w+|overlays-\d+\.jpg")
_SKIPPED_FOLDER = re.compile(r"(?i)calibration(_\d+)?|__MACOSX|\..*")
_SKIPPED_FILE_STARTS = (".", "~$")  # hidden files, and Excel's lock files


class FolderFiles(NamedTuple):
    """The files below a folder, in a fixed order."""

    images: list[str]  # text rather than Paths, which are slow to make for a million frames
    tables: list[Path]


def find_files(root: Path) -> FolderFiles:
    """The frame images and the tables below `root`."""
    images = []
    tables = []
    for folder, name in _walk(root):
        _, _, extension = name.rpartition(".")
        suffix = f".{extension.lower()}"
        if suffix in IMAGE_SUFFIXES and not _NOT_A_FRAME.fullmatch(name):
            images.append(folder + os.sep + name)
        elif suffix in TABLE_SUFFIXES:
            tables.append(Path(folder, name))
    return FolderFiles(images, tables)


def _walk(root: Path) -> Iterator[tuple[str, str]]:
    """The folder and name of each file. Links are followed, but no folder is visited twice."""
    visited = set()
    for folder, subfolders, names in os.walk(root, onerror=_refuse_unreadable, followlinks=True):
        real_folder = os.path.realpath(folder)
        if real_folder in visited:
            subfolders.clear()
            continue
        visited.add(real_folder)
        # os.walk goes on to whatever is left in this list.
        subfolders[:] = sorted(name for name in subfolders if not _SKIPPED_FOLDER.fullmatch(name))
        for name in sorted(names):
            if not name.startswith(_SKIPPED_FILE_STARTS):
                yield folder, name


def _refuse_unreadable(error: OSError) -> NoReturn:
    raise InputError(f"Cannot read the folder '{error.filename}': {error.strerror}.")


def device_tables(root: Path, files: FolderFiles) -> list[Path]:
    """The tables that list an export's frames, if it has any.

    Those are the device's 'Image data' files, or else per-image tables of any name in `root` itself. Its summaries,
    'setup data', are used only when there is nothing else, not even an image.
    """
    tables = _named(files.tables, "Image data")
    if not tables:
        tables = [path for path in files.tables if path.parent == root and _lists_frames(path)]
    if not tables and not files.images:
        tables = _named(files.tables, "setup data")
    _check_no_copies(tables)
    return tables


def _named(tables: list[Path], ending: str) -> list[Path]:
    return [path for path in tables if key(path.stem).endswith(key(ending))]


def _lists_frames(path: Path) -> bool:
    try:
        return is_per_image_table(read_sheet(path, is_device_header))
    except InputError:  # some other file that the user keeps in the folder
        return False


def _check_no_copies(tables: list[Path]) -> None:
    """Refuse a table that is there as both CSV and Excel, say, since either may be the corrected one."""
    seen: dict[Path, Path] = {}
    for path in tables:
        without_suffix = path.with_suffix("")
        if without_suffix in seen:
            first = seen[without_suffix]
            raise InputError(f"'{first}' and '{path.name}' are two copies of one table. Name the one to read.")
        seen[without_suffix] = path


def with_images(rows: pd.DataFrame, root: Path, images: list[str], add_unlisted: bool) -> pd.DataFrame:
    """The rows of `device_rows`, with `path`, `flag_repeated` and `flag_not_in_table` in place of `stem`.

    An image is found by its name, whatever its case and suffix, since users move exports and convert them to JPEG.
    With `add_unlisted`, the device's images that no row names get rows of their own.
    """
    stem = rows["stem"].str.lower()
    is_repeated = rows.assign(stem=stem).duplicated(["run", "stem"]) & stem.notna()
    rows = rows.drop(columns="stem").assign(flag_repeated=is_repeated)
    if not images:
        return rows.assign(path=missing_text(rows.index), flag_not_in_table=False)

    images_by_stem = _group_by_stem(images)
    listed_stems = stem.tolist()
    paths = [
        _best_image(images_by_stem.get(name, []), folder)
        for name, folder in zip(listed_stems, rows["folder"].tolist(), strict=True)
    ]
    rows = rows.assign(path=pd.Series(paths, rows.index, dtype="str"), flag_not_in_table=False)
    unlisted = _unlisted_frames(images_by_stem, set(listed_stems)) if add_unlisted else []
    if not unlisted:
        return rows
    return pd.concat([rows, _unlisted_rows(unlisted, root, rows)], ignore_index=True)


def _group_by_stem(images: list[str]) -> dict[str, list[str]]:
    lower_case_stems = stems(pd.Series(images, dtype="str")).str.lower().tolist()
    images_by_stem = defaultdict(list)
    for image, stem in zip(images, lower_case_stems, strict=True):
        images_by_stem[stem].append(image)
    return images_by_stem


def _best_image(files: list[str], device_folder: object = None) -> str | None:
    """Of the files with one name, the one in the folder most like the device's, and the PNG before a copy of it."""
    if not files:
        return None
    if len(files) == 1:
        return files[0]
    folder_parts = set(str(device_folder).split("/"))

    def preference(file: str) -> tuple[int, bool]:
        shared_parts = folder_parts.intersection(Path(file).parts)
        return len(shared_parts), file.lower().endswith(".png")

    return max(files, key=preference)


def _unlisted_frames(images_by_stem: dict[str, list[str]], listed_stems: set[str]) -> list[str]:
    """The images that no row names, but that are named as the device names its frames."""
    unlisted = [_best_image(files) for stem, files in images_by_stem.items() if stem not in listed_stems]
    paths = pd.Series(unlisted, dtype="str")
    return paths[_run_in_file_name(paths).notna()].tolist()


def _run_in_file_name(paths: pd.Series) -> pd.Series:
    return parse_names(stems(paths))["run"]


def _unlisted_rows(paths: list[str], root: Path, listed_rows: pd.DataFrame) -> pd.DataFrame:
    """Rows for frames that the table lacks.

    Each belongs with the listed frames whose file names give the same run, even if the table has renamed that run.
    """
    rows = frames_from_names(root, paths, "auto").assign(folder=None)
    listed_runs = listed_rows.groupby(_run_in_file_name(listed_rows["path"]).to_numpy()).first()
    run = rows["run"]
    run_is_listed = run.isin(listed_runs.index)
    for name in ("specimen", "taxon", "folder", "run"):
        from_table = run.map(listed_runs[name]).astype("str")
        rows[name] = from_table.where(run_is_listed, rows[name].astype("str"))
    # Where the table knows the specimen, its taxon is the table's to give, not a folder name's.
    rows["taxon"] = rows["taxon"].mask(rows["specimen"].isin(listed_rows["specimen"]))
    return rows.assign(flag_summary_only=False, flag_repeated=False, flag_not_in_table=True)
