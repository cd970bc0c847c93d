"""An export folder, a table or a data frame as one row for each frame, with its image found."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_choice, check_columns, check_not_given, listed
from pybiomass.io.device import device_rows, is_device_header, is_device_table
from pybiomass.io.files import PathLike, existing
from pybiomass.io.folders import device_tables, find_files, with_images
from pybiomass.io.images import IMAGE_SUFFIXES
from pybiomass.io.names import camera_of, frames_from_names, parse_names, stems
from pybiomass.io.sheets import Sheet, read_sheet
from pybiomass.io.text import as_text, has_any_header, key, missing_text, one_spelling

KEY_COLUMNS = ["specimen", "run", "camera", "time", "path", "taxon"]  # every frames table starts with these
CAPTURE_GAP_S = 3.0  # a longer pause under one run name starts another capture

Source: TypeAlias = PathLike | pd.DataFrame


def list_frames(source: Source, specimen_from: str = "auto") -> pd.DataFrame:
    """The frames of `source`, with `KEY_COLUMNS` and whatever else its tables hold. No image is opened.

    `specimen_from` says how to tell the animals apart among images that come with no table.
    """
    check_choice("specimen_from", specimen_from, ["auto", "file", "folder"])
    if isinstance(source, pd.DataFrame):
        _refuse_specimen_from(specimen_from, "the table")
        return standardize(source, ["path", "specimen"])
    path = existing(source, "source")
    if path.is_dir():
        frames = _from_folder(path, specimen_from)
    elif path.suffix.lower() in IMAGE_SUFFIXES:
        frames = frames_from_names(path.parent, [str(path)], specimen_from)
    else:
        _refuse_specimen_from(specimen_from, f"'{path}'")
        frames = _from_table(path)
    if frames.empty:
        raise InputError(f"'{path}' holds no frames: its table has a header and no rows.")
    return _number_captures(standardize(frames, ["specimen"]))


def _refuse_specimen_from(specimen_from: str, table_name: str) -> None:
    check_not_given(f"here, because {table_name} names the specimens", specimen_from=specimen_from != "auto")


def _from_folder(root: Path, specimen_from: str) -> pd.DataFrame:
    """The frames that the device's tables list, or else the images, identified by their names."""
    files = find_files(root)
    tables = device_tables(root, files)
    if tables:
        _refuse_specimen_from(specimen_from, f"'{tables[0]}'")
        rows = [device_rows(read_sheet(path, is_device_header)) for path in tables]
        return with_images(pd.concat(rows, ignore_index=True), root, files.images, add_unlisted=True)
    if not files.images:
        raise InputError(f"'{root}' holds no images and no BIODISCOVER table ('Image data.csv').")
    return frames_from_names(root, files.images, specimen_from)


def _from_table(path: Path) -> pd.DataFrame:
    """A frames table, with `specimen` and `path` or `area_px`; or a device's table, whose images lie below it."""
    sheet = read_sheet(path, _is_header)
    folder = path.parent
    if sheet.find("specimen") and not is_device_table(sheet):
        return _from_frames_sheet(sheet, folder)
    return with_images(device_rows(sheet), folder, find_files(folder).images, add_unlisted=False)


def _is_header(cells: Sequence[str]) -> bool:
    return is_device_header(cells) or has_any_header(cells, ["specimen"])


def _from_frames_sheet(sheet: Sheet, folder: Path) -> pd.DataFrame:
    """The sheet's columns, with the key columns under our names. Its paths are relative to `folder`."""
    columns = {}
    for header in sheet.cells.columns:
        name = key(header) if key(header) in KEY_COLUMNS else header
        columns[name] = sheet.typed(header)
    frames = pd.DataFrame(columns)
    if "path" in frames:
        frames["path"] = frames["path"].map(lambda file: str(folder / file), na_action="ignore")
    return frames


def standardize(frames: pd.DataFrame, needed: list[str]) -> pd.DataFrame:
    """A copy of a frames table in which all of `KEY_COLUMNS` are present, have their types, and come first.

    It is an error if one of the `needed` columns is absent, a row has no specimen, or a specimen has two taxa.
    """
    check_columns(frames, needed, "The frames table")
    frames = frames.reset_index(drop=True)
    for name in ("specimen", "run", "camera", "path", "taxon"):
        frames[name] = as_text(frames[name]) if name in frames else missing_text(frames.index)
    if frames["specimen"].hasnans:
        row_number = frames["specimen"].isna().argmax() + 1
        raise InputError(f"Row {row_number} of the frames table has no specimen.")
    if frames["camera"].isna().all() and frames["path"].notna().any():
        _fill_from_file_names(frames)
    frames["run"] = frames["run"].fillna(frames["specimen"])
    frames["time"] = _times(frames)
    frames["taxon"] = one_spelling(frames["taxon"])
    _check_one_taxon_each(frames)
    other_columns = [name for name in frames.columns if name not in KEY_COLUMNS]
    return frames[KEY_COLUMNS + other_columns]


def _fill_from_file_names(frames: pd.DataFrame) -> None:
    """Take the cameras from the file names, and the runs and times too where the table gives none."""
    stem = stems(frames["path"])
    from_names = parse_names(stem)
    frames["camera"] = from_names["camera"].fillna(camera_of(stem))
    frames["run"] = frames["run"].fillna(from_names["run"])
    if "time" not in frames:
        frames["time"] = from_names["time"]


def _times(frames: pd.DataFrame) -> pd.Series:
    """The column `time` as date-times, from ISO text or from seconds; all missing if there is no such column."""
    if "time" not in frames:
        return pd.Series(pd.NaT, frames.index)
    time = frames["time"]
    if pd.api.types.is_datetime64_any_dtype(time):
        return time
    try:
        if pd.api.types.is_numeric_dtype(time):
            return pd.to_datetime(time, unit="s")
        return pd.to_datetime(time, format="ISO8601")
    except (ValueError, TypeError) as error:
        raise InputError("The frames' `time` must hold date-times (2024-10-29 12:10:51.585) or seconds.") from error


def _check_one_taxon_each(frames: pd.DataFrame) -> None:
    pairs = frames[["specimen", "taxon"]].dropna().drop_duplicates()
    conflicts = pairs[pairs["specimen"].duplicated(keep=False)]
    if conflicts.empty:
        return
    first, *others = conflicts["specimen"].unique()
    its_taxa = conflicts.loc[conflicts["specimen"] == first, "taxon"]
    taxa = " and ".join(f"'{taxon}'" for taxon in its_taxa)
    message = f"The specimen '{first}' appears under the taxa {taxa}. Give each animal its own name."
    if others:
        message += f" The same holds for {listed(others)}."
    raise InputError(message)


def _number_captures(frames: pd.DataFrame) -> pd.DataFrame:
    """Give each later capture that reuses a run's name a name of its own: 'a_1', then 'a_1 (2)'."""
    is_from_device = "flag_not_in_table" in frames and "folder" in frames  # otherwise a `folder` is the user's own
    device_folder = frames.pop("folder") if is_from_device else pd.Series("", frames.index)
    capture = _capture_numbers(frames, device_folder)
    later = np.flatnonzero(capture > 1)
    frames.loc[later, "run"] += " (" + capture[later].astype("str") + ")"
    return frames


def _capture_numbers(frames: pd.DataFrame, device_folder: pd.Series) -> pd.Series:
    """Each frame's capture, counted from 1 under its run's name.

    A capture starts after a pause, in another folder, and with each row of a summary.
    """
    run_codes = frames.groupby(["specimen", "run"], sort=False).ngroup()
    folder_codes, _ = pd.factorize(device_folder)
    in_order = pd.DataFrame({"run": run_codes, "time": frames["time"], "folder": folder_codes})
    in_order = in_order.sort_values(["run", "time"], kind="stable")

    change = in_order.diff()
    after_pause = change["time"].dt.total_seconds() > CAPTURE_GAP_S
    starts_capture = (change["run"] != 0) | (change["folder"] != 0) | after_pause
    if "flag_summary_only" in frames:
        starts_capture |= frames["flag_summary_only"].loc[in_order.index]
    return starts_capture.groupby(in_order["run"]).cumsum().sort_index()
