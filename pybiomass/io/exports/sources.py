"""The frames in a folder or in a table's file, each with its image and its export."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pybiomass.errors import InputError, check_not_given, listed, warn
from pybiomass.io.exports.copies import Copies, outside_backups, without_copied_images, without_copied_rows
from pybiomass.io.exports.device import device_rows, is_device_header, is_device_table
from pybiomass.io.exports.folders import (
    FolderFiles,
    check_not_archive,
    device_tables,
    find_files,
    own_name,
    summary_tables,
)
from pybiomass.io.exports.frame_headers import our_headers
from pybiomass.io.exports.layout import as_export, export_of, has_device_layout, is_within
from pybiomass.io.exports.matching import image_files, with_images, with_unlisted_images
from pybiomass.io.exports.names import frames_from_names, specimen_of
from pybiomass.io.exports.spelling import relative_to_folder
from pybiomass.io.images import report_unread, without_converted
from pybiomass.io.sheets import Sheet, read_sheet
from pybiomass.io.stretches import starts_stretch
from pybiomass.io.text import has_any_header
from pybiomass.io.text_bytes import same_text

_ONLY_FOR_MATCHING = ["stem", "is_timed_by_name", "table", "home"]


def refuse_specimen_from(specimen_from: str, table_name: str) -> None:
    check_not_given(f"here, because {table_name} names the specimens", specimen_from=specimen_from != "auto")


def frames_in_folder(root: Path, specimen_from: str) -> pd.DataFrame:
    """The frames that the device's tables list, or else the images, identified by their names."""
    files = find_files(root)
    tables = device_tables(files)
    report_unread(without_converted(files.unread, files.images), others_were_read=bool(tables or files.images))
    if not tables and not files.images:
        for archive in files.archives:
            check_not_archive(archive)
        raise InputError(f"'{root}' holds no images and no BIODISCOVER table ('Image data.csv').")

    copies = Copies(root)
    images = without_copied_images(files.images, copies)
    if tables:
        refuse_specimen_from(specimen_from, f"'{tables[0]}'")
        frames = _listed_frames(tables, images, copies)
    else:
        frames = frames_from_names(root, outside_backups(images, copies), specimen_from)
    copies.warn()
    _warn_of_unread(files, frames, copies)
    return frames


def _listed_frames(tables: list[Path], images: list[str], copies: Copies) -> pd.DataFrame:
    originals_first = sorted(tables, key=lambda table: copies.precedence(table.parent, table.name))
    each_table = [_rows_of(read_sheet(table, is_device_header), table) for table in originals_first]
    rows = pd.concat([each.assign(table=number) for number, each in enumerate(each_table)], ignore_index=True)
    rows = without_copied_rows(rows, originals_first, copies)
    if len(tables) > 1:  # back in the order of the folders
        position = {table: number for number, table in enumerate(tables)}
        order = rows["table"].map(dict(enumerate(position[table] for table in originals_first)))
        rows = rows.loc[order.sort_values(kind="stable").index].reset_index(drop=True)

    files = image_files(outside_backups(images, copies))
    return with_unlisted_images(with_images(rows, files), files, copies).drop(columns=_ONLY_FOR_MATCHING)


def _rows_of(sheet: Sheet, table: Path) -> pd.DataFrame:
    """A device table's rows, with their `export` and its folder, `home`.

    The two are the same, unless a table for a whole export was renamed, as when several lie in one folder.
    """
    rows = device_rows(sheet)
    folder = as_export(table.parent)
    name = own_name(table)
    runs = rows["run"][starts_stretch(rows["run"])].drop_duplicates()
    is_of_one_run = len(runs) == 1
    inner_names = [name, *runs, *specimen_of(runs), *rows["taxon"].dropna()[:1]] if is_of_one_run else []
    home = export_of(folder, inner_names)
    is_renamed = name and not has_device_layout(folder) and not (is_of_one_run and runs.iloc[0] in name)
    export = same_text(f"{home}/{name}" if is_renamed else home, rows.index)

    stated = sheet.find("export")
    if stated is not None:
        export = sheet.text(stated).fillna(export)
        rows = rows.drop(columns=stated, errors="ignore")
    return rows.assign(export=export, home=same_text(home, rows.index))


def _warn_of_unread(files: FolderFiles, frames: pd.DataFrame, copies: Copies) -> None:
    """Name what may be a further export: a zip file, or a summary with no frames."""
    root = copies.root
    if files.archives:
        names = [archive.relative_to(root).as_posix() for archive in files.archives]
        warn(f"In '{root}', compressed archives are not read: {listed(names)}. Unzip any that holds more animals.")

    exports = frames["export"].unique()
    unread = []
    for table in summary_tables(files):
        home = export_of(as_export(table.parent))
        is_read = any(is_within(export, home) or is_within(home, export) for export in exports)
        if not is_read and not copies.is_in_backup(table) and copies.names.isdisjoint(table.relative_to(root).parents):
            unread.append(table.relative_to(root).as_posix())
    if unread:
        warn(f"In '{root}', summaries that have no frames are left out: {listed(unread)}. `read_frames` reads each.")


def frames_in_table(path: Path) -> pd.DataFrame:
    """A frames table, with `specimen` and `path` or `area_px`; or a device's table, whose images lie below it."""
    sheet = read_sheet(path, _is_header)
    if sheet.find("specimen") and not is_device_table(sheet):
        return _from_frames_sheet(sheet, path)
    rows = _rows_of(sheet, path)
    copies = Copies(path.parent)
    images = outside_backups(without_copied_images(find_files(path.parent).images, copies), copies)
    return with_images(rows, image_files(images)).drop(columns=_ONLY_FOR_MATCHING, errors="ignore")


def _is_header(cells: Sequence[str]) -> bool:
    return is_device_header(cells) or has_any_header(cells, ["specimen"])


def _from_frames_sheet(sheet: Sheet, path: Path) -> pd.DataFrame:
    """The sheet's columns, with ours under our names. Its paths are relative to its folder."""
    names = our_headers(sheet.cells.columns)
    columns = {}
    for header in sheet.cells.columns:
        name = names.get(header, header)
        columns[name] = sheet.text(header) if name == "export" else sheet.typed(header)
    frames = pd.DataFrame(columns)
    has_paths = "path" in frames and frames["path"].notna().any()
    if has_paths:
        frames["path"] = frames["path"].map(lambda file: relative_to_folder(file, path.parent), na_action="ignore")
    paths_tell = has_paths and "area_source" in frames  # as in the frames that release 0.1.0 wrote
    if "export" not in frames and not paths_tell:
        frames["export"] = as_export(path.with_suffix(""))
    return frames
