"""An export folder, a table or a data frame as one row for each frame, with its image found."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_choice, check_columns, inform, listed
from pybiomass.io.exports.animals import named_as_in, warn_of_later_drops, with_animals_apart, without_season
from pybiomass.io.exports.device import as_posix_folder
from pybiomass.io.exports.exclusions import is_excluded
from pybiomass.io.exports.folders import check_not_archive
from pybiomass.io.exports.frame_headers import KEY_COLUMNS, our_headers
from pybiomass.io.exports.names import camera_of, frames_from_names, parse_names, stems
from pybiomass.io.exports.sources import frames_in_folder, frames_in_table, refuse_specimen_from
from pybiomass.io.exports.spelling import as_on_disk, composed_names
from pybiomass.io.exports.stacks import common_export
from pybiomass.io.files import PathLike, as_path, existing, one_or_several
from pybiomass.io.images import IMAGE_SUFFIXES, UNREAD_SUFFIXES
from pybiomass.io.sheets import TABLE_SUFFIXES
from pybiomass.io.stretches import for_each_row, group_numbers, order_in_time, starts_stretch
from pybiomass.io.text import as_text, missing_text, one_spelling

CAPTURE_GAP_S = 3.0  # a longer pause under one run name starts another capture

type Source = PathLike | pd.DataFrame | Sequence[PathLike]


def list_frames(source: Source, specimen_from: str = "auto") -> pd.DataFrame:
    """The frames of `source`, with `KEY_COLUMNS`, `export` and whatever else its tables hold. No image is decoded.

    `specimen_from` says how to tell the animals apart among images that come with no table. With "object" they
    cannot be told yet, so each row is a photograph, with its own name as `specimen`.
    """
    check_choice("specimen_from", specimen_from, ["auto", "file", "folder", "object"])
    exports = one_or_several(source, "source")
    if len(exports) > 1:
        return _stacked([list_frames(each, specimen_from) for each in exports])
    if specimen_from == "object":
        return _photographs(exports[0])
    return _frames_of_one(exports[0], specimen_from)


def _photographs(source: PathLike | pd.DataFrame) -> pd.DataFrame:
    """A folder's images, or a table's. A data frame need not name them."""
    if isinstance(source, pd.DataFrame):
        table = with_our_headers(source)
        check_columns(table, ["path"], "The table of photographs")
        if "specimen" not in table:
            table = table.assign(specimen=stems(as_text(table["path"])))
        return _frames_of_one(table, "auto")
    if as_path(source, "source").suffix.lower() in TABLE_SUFFIXES:
        return _frames_of_one(source, "auto")
    photographs = _frames_of_one(source, "file")
    folders = photographs["taxon"].dropna().unique()
    if len(folders):
        inform(
            f"The folders {listed(folders)} are taken to be the taxa of all the animals on their trays. If they are "
            'samples, give sample_from="folder" to `summarize` or `run`; if sites, sample_from="{site}/{sample}_#".'
        )
    return photographs


def _stacked(exports: list[pd.DataFrame]) -> pd.DataFrame:
    frames = pd.concat(exports, ignore_index=True)
    for name in frames.filter(regex="^flag_"):  # not every kind of export has every flag
        frames[name] = frames[name].eq(True)
    return standardize(frames, ["specimen"])


def _frames_of_one(source: PathLike | pd.DataFrame, specimen_from: str) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        refuse_specimen_from(specimen_from, "the table")
        return with_export(standardize(source, ["path", "specimen"]))
    check_not_archive(as_path(source, "source"))
    path = existing(source, "source")
    if path.is_dir():
        frames = frames_in_folder(path, specimen_from)
    elif path.suffix.lower() in {*IMAGE_SUFFIXES, *UNREAD_SUFFIXES}:
        frames = frames_from_names(path.parent, [str(path)], specimen_from)
    else:
        refuse_specimen_from(specimen_from, f"'{path}'")
        frames = frames_in_table(path)
    if frames.empty:
        raise InputError(f"'{path}' holds no frames: its table has a header and no rows.")
    frames = _number_captures(with_export(standardize(frames, ["specimen"])))
    if "area_source" not in frames:  # a table that pybiomass wrote has been through this already
        warn_of_later_drops(frames)
    return frames


def with_export(frames: pd.DataFrame) -> pd.DataFrame:
    """A user's own table is one export, wherever its images lie."""
    if "export" in frames and frames["export"].notna().any():
        return frames
    export = common_export(frames["path"])
    return frames if export is None else frames.assign(export=export)


def standardize(frames: pd.DataFrame, needed: list[str]) -> pd.DataFrame:
    """A copy of a frames table in which all of `KEY_COLUMNS` are present, have their types, and come first.

    Each animal has a `specimen` of its own, even if the table was stacked from exports that use the same names. It is
    an error if one of the `needed` columns is absent, a row has no specimen, or a specimen has two taxa.
    """
    frames = with_our_headers(frames)
    check_columns(frames, needed, "The frames table")
    frames = frames.reset_index(drop=True)
    for name in ("specimen", "run", "camera", "taxon"):
        frames[name] = composed_names(as_text(frames[name])) if name in frames else missing_text(frames.index)
    frames["path"] = as_on_disk(as_text(frames["path"])) if "path" in frames else missing_text(frames.index)
    if frames["specimen"].hasnans:
        row_number = frames["specimen"].isna().argmax() + 1
        raise InputError(f"Row {row_number} of the frames table has no specimen.")
    if frames["camera"].isna().all() and frames["path"].notna().any():
        _fill_from_file_names(frames)
    frames["run"] = frames["run"].fillna(frames["specimen"])
    frames["time"] = _times(frames)
    frames["taxon"] = one_spelling(frames["taxon"])
    frames = with_animals_apart(frames)
    _check_one_taxon_each(frames)
    other_columns = [name for name in frames.columns if name not in KEY_COLUMNS]
    return frames[KEY_COLUMNS + other_columns]


def frames_of(specimens: pd.DataFrame, frames: pd.DataFrame, needed: list[str]) -> pd.DataFrame:
    """The standardized `frames`, to be joined to `specimens` by name; without any that those say are left out."""
    frames = named_as_in(standardize(frames, needed), specimens)
    excluded = is_excluded(frames, specimens)
    return frames[~excluded].reset_index(drop=True) if excluded.any() else frames


def named_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Those columns of a frames or specimens table that say which animal a row shows, standardized."""
    table = with_our_headers(table)
    check_columns(table, ["specimen"], "The frames table")
    if "run" in table or "path" in table:
        return standardize(table, ["specimen"])
    return standardize(table.filter(["specimen", "export"]), ["specimen"])


def with_our_headers(frames: pd.DataFrame) -> pd.DataFrame:
    check_columns(frames, [], "The frames table")
    return frames.rename(columns=our_headers(frames.columns))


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
    pairs = frames[["specimen", "taxon"]][starts_stretch(frames["specimen"], frames["taxon"])]
    if pairs["specimen"].is_unique:  # the usual case
        return
    pairs = pairs.dropna().drop_duplicates()
    conflicts = pairs[pairs["specimen"].duplicated(keep=False)]
    if conflicts.empty:
        return
    first, *others = conflicts["specimen"].unique()
    its_taxa = conflicts.loc[conflicts["specimen"] == first, "taxon"]
    taxa = " and ".join(f"'{taxon}'" for taxon in its_taxa)
    message = (
        f"The specimen '{first}' appears under the taxa {taxa}. Give each animal its own name; or, if those are the "
        "folders of two exports, read each by itself and stack the frames. "
        'If it is a folder of photographs of different animals, give specimen_from="file".'
    )
    if others:
        message += f" The same holds for {listed(others)}."
    raise InputError(message)


def _number_captures(frames: pd.DataFrame) -> pd.DataFrame:
    """Give each later capture that reuses a run's name a name of its own: 'a_1', then 'a_1 (2)'."""
    is_from_device = "flag_not_in_table" in frames and "folder" in frames  # otherwise a `folder` is the user's own
    device_folder = frames.pop("folder") if is_from_device else pd.Series("", frames.index)
    capture = _capture_numbers(frames, device_folder)
    later = np.flatnonzero(capture > 1)
    if len(later):
        frames.loc[later, "run"] += " (" + capture[later].astype("str") + ")"
    return frames


def _capture_numbers(frames: pd.DataFrame, device_folder: pd.Series) -> pd.Series:
    """Each frame's capture, counted from 1 under its run's name.

    A capture starts after a pause, in another folder, and with each row of a summary.
    """
    runs = frames.filter(["export", "run"]).assign(specimen=without_season(frames["specimen"]))
    run = group_numbers(*(column for _, column in runs.items()))
    order = order_in_time(run, frames["time"])
    starts_run = np.diff(run[order], prepend=-1) != 0

    in_other_folder = np.diff(_folder_numbers(device_folder)[order], prepend=-1) != 0
    after_pause = frames["time"].iloc[order].diff() > pd.Timedelta(seconds=CAPTURE_GAP_S)
    starts_capture = starts_run | in_other_folder | after_pause.to_numpy()
    if "flag_summary_only" in frames:
        starts_capture |= frames["flag_summary_only"].eq(True).to_numpy(bool, na_value=False)[order]
    n_started = np.cumsum(starts_capture)
    capture = np.empty(len(frames), int)
    capture[order] = n_started - for_each_row(n_started[starts_run], starts_run) + 1
    return pd.Series(capture, frames.index)


def _folder_numbers(device_folder: pd.Series) -> np.ndarray:
    """A number for each folder, however its slashes are written."""
    is_start = starts_stretch(device_folder)
    folders = np.array([as_posix_folder(folder) for folder in device_folder[is_start].tolist()], object)
    return for_each_row(pd.factorize(folders)[0], is_start)
