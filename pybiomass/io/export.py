"""An export folder, a table or a data frame as one row for each frame, with its image found."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, listed
from pybiomass.io.device import device_rows, is_device_header
from pybiomass.io.files import PathLike, existing
from pybiomass.io.images import IMAGE_SUFFIXES
from pybiomass.io.names import camera_of, frames_from_names, parse_names, stems
from pybiomass.io.sheets import TABLE_SUFFIXES, read_sheet
from pybiomass.io.text import as_text, key, one_spelling

KEY_COLUMNS = ["specimen", "run", "camera", "time", "path", "taxon"]
CAPTURE_GAP_S = 3.0  # a longer pause under one run name starts another capture
_NOT_A_FRAME = re.compile(r"(?i).*_(binary|mask)\.\w+|cam[12]_(crop|dtct|wide)\.\w+|overlays-\d+\.jpg")
_NOT_FRAME_FOLDER = re.compile(r"(?i)calibration(_\d+)?|__MACOSX|\..*")

Source: TypeAlias = PathLike | pd.DataFrame


def list_frames(source: Source, specimen_from: str = "auto") -> pd.DataFrame:
    """The frames of `source`, with `KEY_COLUMNS` and whatever else its tables hold. No image is opened."""
    if isinstance(source, pd.DataFrame):
        return standardize(source, ["path", "specimen"])
    path = existing(source, "source")
    if path.is_dir():
        frames = _from_folder(path, specimen_from)
    elif path.suffix.lower() in IMAGE_SUFFIXES:
        frames = frames_from_names(path.parent, [str(path)], specimen_from)
    else:
        frames = _from_table(path)
    if frames.empty:
        raise InputError(f"'{path}' holds no frames: its table has a header and no rows.")
    return _split_captures(standardize(frames, ["specimen"]))


def standardize(frames: pd.DataFrame, needed: list[str]) -> pd.DataFrame:
    """A copy with every key column present and typed, once each specimen is known to have one taxon."""
    check_columns(frames, needed, "The frames table")
    frames = frames.reset_index(drop=True)
    for name in ("specimen", "run", "camera", "path", "taxon"):
        frames[name] = as_text(frames[name]) if name in frames else pd.Series(index=frames.index, dtype="str")
    if frames["specimen"].hasnans:
        raise InputError(f"Row {frames['specimen'].isna().argmax() + 1} of the frames table has no specimen.")
    if frames["camera"].isna().all() and frames["path"].notna().any():
        stem = stems(frames["path"])
        named = parse_names(stem)
        frames["camera"], frames["run"] = named["camera"].fillna(camera_of(stem)), frames["run"].fillna(named["run"])
        frames["time"] = frames.get("time", named["time"])
    frames["run"] = frames["run"].fillna(frames["specimen"])
    frames["time"] = _as_time(frames.get("time", pd.Series(pd.NaT, frames.index)))
    frames["taxon"] = one_spelling(frames["taxon"])
    _check_one_taxon(frames)
    return frames[KEY_COLUMNS + [name for name in frames.columns if name not in KEY_COLUMNS]]


def _as_time(time: pd.Series) -> pd.Series:
    if pd.api.types.is_datetime64_any_dtype(time):
        return time
    try:
        return (
            pd.to_datetime(time, unit="s")
            if pd.api.types.is_numeric_dtype(time)
            else pd.to_datetime(time, format="ISO8601")
        )
    except (ValueError, TypeError) as error:
        raise InputError("The frames' `time` must hold date-times (2024-10-29 12:10:51.585) or seconds.") from error


def _check_one_taxon(frames: pd.DataFrame) -> None:
    pairs = frames[["specimen", "taxon"]].dropna().drop_duplicates()
    clashes = pairs[pairs["specimen"].duplicated(keep=False)]
    if len(clashes):
        first, others = clashes["specimen"].iloc[0], clashes["specimen"].unique()[1:]
        taxa = " and ".join(f"'{taxon}'" for taxon in clashes["taxon"][clashes["specimen"] == first])
        also = f" The same holds for {listed(others)}." if len(others) else ""
        raise InputError(f"The specimen '{first}' appears under the taxa {taxa}. Give each animal its own name.{also}")


def _walk(root: Path) -> tuple[list[str], list[Path], list[Path]]:
    """The frame images, per-image tables and other tables below `root`, each in a fixed order."""
    per_image: list[Path] = []
    others: list[Path] = []
    images, seen = [], set()

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read the folder '{error.filename}': {error.strerror}.")

    for folder, subfolders, files in os.walk(root, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not _NOT_FRAME_FOLDER.fullmatch(name))
        for name in sorted(name for name in files if not name.startswith((".", "~$"))):
            stem, _, suffix = name.rpartition(".")
            if f".{suffix.lower()}" in IMAGE_SUFFIXES and not _NOT_A_FRAME.fullmatch(name):
                images.append(folder + os.sep + name)
            elif f".{suffix.lower()}" in TABLE_SUFFIXES:
                (per_image if key(stem).endswith("imagedata") else others).append(Path(folder, name))
    return images, per_image, others


def _from_folder(root: Path, specimen_from: str) -> pd.DataFrame:
    images, tables, others = _walk(root)
    if not tables:
        tables = [path for path in others if path.parent == root and _is_frame_table(path)]
    if not tables and not images:
        tables = [path for path in others if key(path.stem).endswith("setupdata")]
    if tables:
        _check_one_copy(tables)
        rows = [device_rows(read_sheet(path, is_device_header)) for path in tables]
        return _with_images(pd.concat(rows, ignore_index=True), root, images, add_unlisted=True)
    if not images:
        raise InputError(f"'{root}' holds no images and no BIODISCOVER table ('Image data.csv').")
    return frames_from_names(root, images, specimen_from)


def _is_frame_table(path: Path) -> bool:
    """Whether a table with some other name, such as AquaMonitor's, lists frames."""
    try:
        sheet = read_sheet(path, is_device_header)
    except InputError:
        return False
    return is_device_header(list(sheet.cells.columns)) and sheet.find("img", "Image File Name") is not None


def _check_one_copy(tables: list[Path]) -> None:
    seen: dict[Path, Path] = {}
    for path in tables:
        if (other := seen.setdefault(path.with_suffix(""), path)) != path:
            raise InputError(f"'{other}' and '{path.name}' are two copies of one table. Name the one to read.")


def _from_table(path: Path) -> pd.DataFrame:
    """A device table, whose images lie below it, or a table with `specimen` and `path` or `area_px`."""
    sheet = read_sheet(path, lambda cells: is_device_header(cells) or "specimen" in map(key, cells))
    if is_device_header(list(sheet.cells.columns)) or not sheet.find("specimen"):
        return _with_images(device_rows(sheet), path.parent, _walk(path.parent)[0], add_unlisted=False)
    frames = pd.DataFrame({key(c) if key(c) in KEY_COLUMNS else c: sheet.typed(c) for c in sheet.cells.columns})
    if "path" in frames:
        frames["path"] = frames["path"].map(lambda file: str(path.parent / file), na_action="ignore")
    return frames


def _with_images(rows: pd.DataFrame, root: Path, images: list[str], add_unlisted: bool) -> pd.DataFrame:
    """Find each row's image by its name, whatever its suffix, and add the frames that the table lacks."""
    by_stem = defaultdict(list)
    for image, stem in zip(images, stems(pd.Series(images, dtype="str")).str.lower().tolist(), strict=True):
        by_stem[stem].append(image)
    wanted = rows.pop("stem").str.lower()
    rows["flag_repeated"] = rows.assign(stem=wanted).duplicated(["run", "stem"]) & wanted.notna()
    paths = (
        [
            _nearest(by_stem.get(stem), folder)
            for stem, folder in zip(wanted.tolist(), rows["folder"].tolist(), strict=True)
        ]
        if images
        else None
    )
    rows["path"] = pd.Series(paths, rows.index, dtype="str")
    rows["flag_not_in_table"] = False
    listed_stems = set(wanted.tolist()) if images else set()
    unlisted = [_nearest(files, None) for stem, files in by_stem.items() if add_unlisted and stem not in listed_stems]
    named = parse_names(stems(pd.Series(unlisted, dtype="str")))["run"].notna()
    if not named.any():
        return rows
    extra = frames_from_names(root, [str(file) for file, keep in zip(unlisted, named, strict=True) if keep], "auto")
    # Such a frame belongs with the listed frames that bear the same run in their names, even if the table renames it.
    known = rows.assign(named=parse_names(stems(rows["path"]))["run"]).dropna(subset="named").groupby("named").first()
    for name in ("specimen", "taxon", "folder", "run"):
        extra[name] = extra["run"].map(known[name]).astype("str").where(extra["run"].isin(known.index), extra.get(name))
    extra["taxon"] = extra["taxon"].mask(extra["specimen"].isin(rows["specimen"]))
    extra = extra.assign(flag_summary_only=False, flag_repeated=False, flag_not_in_table=True)
    return pd.concat([rows, extra], ignore_index=True)


def _nearest(files: list[str] | None, folder: object) -> str | None:
    """Of the files with one name, the one in the folder most like the device's, and the PNG before a copy of it."""
    if not files or len(files) == 1:
        return files[0] if files else None
    stated = set(str(folder).split("/"))
    return max(files, key=lambda file: (len(stated.intersection(Path(file).parts)), file.lower().endswith(".png")))


def _split_captures(frames: pd.DataFrame) -> pd.DataFrame:
    """Number the later captures that reuse a run's name: 'a_1', 'a_1 (2)'."""
    folder = (
        frames.pop("folder") if "flag_not_in_table" in frames and "folder" in frames else pd.Series("", frames.index)
    )
    keys = pd.DataFrame({"run": frames.groupby(["specimen", "run"], sort=False).ngroup(), "time": frames["time"]})
    keys = keys.assign(folder=pd.factorize(folder)[0]).sort_values(["run", "time"], kind="stable")
    step = keys.diff()
    fresh = (
        (step["folder"] != 0)
        | (step["time"].dt.total_seconds() > CAPTURE_GAP_S)
        | frames.get("flag_summary_only", False)
    )
    number = (fresh.loc[keys.index] | (step["run"] != 0)).groupby(keys["run"]).cumsum().sort_index()
    later = np.flatnonzero(number > 1)
    frames.loc[later, "run"] += " (" + number[later].astype("str") + ")"
    return frames
