"""Frames that were stacked from several tables: which export each came from, and which are there twice."""

from __future__ import annotations

import os
from itertools import takewhile

import pandas as pd

from pybiomass.errors import listed, warn
from pybiomass.io.exports.layout import as_export, export_of, parts_of
from pybiomass.io.exports.names import folders_of, parse_names, specimen_of, stems
from pybiomass.io.exports.spelling import composed_names
from pybiomass.io.stretches import group_numbers, shares_time
from pybiomass.io.text import as_text, map_distinct, missing_text

UNKNOWN_EXPORT = "other"
_OUR_AREA_SOURCES = ["measured", "device"]


def frame_exports(frames: pd.DataFrame) -> pd.Series:
    """The column `export`, with its gaps filled. It is all missing where no frame says where it came from.

    Frames that release 0.1.0 made have no such column, but their paths may tell. The paths of any other table are not
    asked, since its maker has said which animal each shows.
    """
    export = missing_text(frames.index)
    if "export" in frames:
        export = map_distinct(as_text(frames["export"]), _one_spelling)
    if export.hasnans and "area_source" in frames:
        is_ours = export.isna() & frames["area_source"].isin(_OUR_AREA_SOURCES)
        export = export.fillna(_exports_in_paths(frames[is_ours & frames["path"].notna()]))
        export = _from_neighbours(export, frames, is_ours & frames["path"].isna())
    if export.hasnans and export.notna().any():
        export = export.fillna(UNKNOWN_EXPORT)
    return export


def _one_spelling(exports: pd.Series) -> pd.Series:
    return composed_names(exports.str.replace("\\", "/").str.replace(r"(.)/+$", r"\1", regex=True))


def _exports_in_paths(frames: pd.DataFrame) -> pd.Series:
    """The export of each of the device's frames, and of the photographs if all their names come from their paths."""
    path = frames["path"].str.replace("\\", "/")
    stem = stems(path)
    folder = composed_names(folders_of(path))
    run = parse_names(stem)["run"]
    name = _last_part(frames["specimen"])
    is_in_path = (name == stem) | (name == stem.str.replace(r"_[lr]$", "", regex=True)) | (name == _last_part(folder))

    places = pd.DataFrame(
        {"folder": folder, "run": run, "of_run": specimen_of(run), "name": name, "taxon": frames["taxon"]}
    )
    if not is_in_path[run.isna()].all():
        places = places[run.notna()]
    distinct = places.drop_duplicates()
    exports = [export_of(place, inner_names) for place, *inner_names in distinct.itertuples(index=False)]
    found = places.merge(distinct.assign(export=pd.array(exports, dtype="str")), how="left")
    return found["export"].set_axis(places.index)


def _last_part(paths: pd.Series) -> pd.Series:
    return paths.str.replace(r"^.*/", "", regex=True)


def _from_neighbours(export: pd.Series, frames: pd.DataFrame, has_no_image: pd.Series) -> pd.Series:
    """Frames with no image are from the export of the rows beside them, unless they use its runs' names again."""
    if not has_no_image.any() or export.isna().all():
        return export
    run = frames.groupby(["specimen", "run"], sort=False).ngroup()
    stretch = (run != run.shift()).cumsum()
    in_same_run = export.groupby(stretch).ffill().groupby(stretch).bfill()
    export = export.mask(has_no_image, in_same_run)
    if run[export.isna()].isin(run[export.notna()]).any():
        return export
    return export.mask(has_no_image, export.ffill().bfill())


def common_export(paths: pd.Series) -> str | None:
    """The export of a user's own table of images: the folder that holds them all."""
    folders = [parts_of(as_export(folder)) for folder in folders_of(paths.dropna()).unique()]
    if not folders:
        return None
    shared_levels = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
    return export_of("/".join(names[0] for names in shared_levels))


def without_repeats(frames: pd.DataFrame, export: pd.Series, own_name: pd.Series) -> pd.DataFrame:
    """Measured frames without those that were stacked twice, from one export or from a copy of it."""
    if "area_px" not in frames:
        return frames
    is_timed = frames["time"].notna() & ("area_source" in frames or "position_px" in frames)
    is_suspect = frames["path"].notna() | is_timed
    if is_suspect.any():
        is_suspect &= shares_time(group_numbers(own_name), frames["time"])
    if not is_suspect.any():  # the usual case
        return frames

    named = frames.assign(export=export.fillna(""), specimen=own_name)
    suspects = named[is_suspect]
    repeats = _twice_in_one_export(suspects)
    if suspects["export"].nunique() > 1:
        repeats = repeats.union(_in_copied_animals(suspects.drop(index=repeats), named.drop(index=repeats)))
    if repeats.empty:
        return frames
    warn(
        f"The frames of {listed(frames['specimen'][repeats].unique())} are in the table more than once, as when an "
        f"export is stacked twice. Each frame is used once, and {len(repeats):,} rows are left out."
    )
    return frames.drop(index=repeats)


def _twice_in_one_export(frames: pd.DataFrame) -> pd.Index:
    """A frame is known by its file, or where it has none by its measurements."""
    measurements = frames.filter(["area_px", "position_px"]).where(frames["path"].isna(), axis=0)
    keys = frames[["export", "specimen", "run", "camera", "time"]].join(measurements)
    keys["path"] = frames["path"].map(os.path.normpath, na_action="ignore")
    is_repeat = keys.duplicated()
    # The device itself lists some frames twice. Those rows have a flag already, and stay.
    is_flagged = frames["flag_repeated"].eq(True) if "flag_repeated" in frames else False
    if not (is_repeat & ~pd.Series(is_flagged, frames.index)).any():
        return frames.index[:0]
    return frames.index[keys.assign(is_flagged=is_flagged).duplicated()]


def _in_copied_animals(suspects: pd.DataFrame, frames: pd.DataFrame) -> pd.Index:
    """The frames of each animal that an earlier export has too, with the same times and areas."""
    timed = suspects[suspects["time"].notna()]
    export_codes = pd.Series(pd.factorize(timed["export"])[0], timed.index)
    same_frames = export_codes.groupby(
        [timed[name] for name in ("specimen", "camera", "time", "area_px")], dropna=False
    )
    is_repeat = (export_codes > same_frames.transform("min")).reindex(frames.index, fill_value=False)
    if not is_repeat.any():
        return frames.index[:0]
    share = is_repeat.groupby([frames["export"], frames["specimen"]]).transform("mean")
    return frames.index[share > 0.5]
