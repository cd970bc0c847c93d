"""Which image is each row's, in the device's tables of one export or of several."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from pybiomass.errors import listed, warn
from pybiomass.io.exports.copies import Copies, Copy
from pybiomass.io.exports.device import as_posix_folder
from pybiomass.io.exports.layout import as_export, export_of, has_device_layout, is_within
from pybiomass.io.exports.names import folders_of, frames_from_names, is_device_name, parse_names, stems
from pybiomass.io.exports.spelling import composed
from pybiomass.io.stretches import group_numbers, shares_time
from pybiomass.io.text import map_distinct, missing_text
from pybiomass.io.text_bytes import lowered


def image_files(images: list[str]) -> pd.DataFrame:
    """Each image's `path`, its `stem` in lower case, and its `place`: its export if that shows, or else its folder."""
    path = pd.Series(images, dtype="str")
    folder = folders_of(path)
    place = map_distinct(folder, lambda folders: folders.map(_place).astype("str"))
    return pd.DataFrame({"path": path, "stem": stems(path).str.lower(), "place": place})


def _place(folder: str) -> str:
    return export_of(as_export(folder))


def with_images(rows: pd.DataFrame, files: pd.DataFrame) -> pd.DataFrame:
    """The device's rows with `path`, `flag_repeated` and `flag_not_in_table`. `files` is from `image_files`.

    An image is found by its name, whatever its case and suffix, since users move exports and convert them to JPEG.
    Each row's `home` is the folder of its export.
    """
    rows = rows.assign(stem=lowered(rows["stem"]))
    rows = rows.assign(flag_repeated=_is_listed_again(rows), path=missing_text(rows.index), flag_not_in_table=False)
    if files.empty:
        return rows
    for home, places in _places_of_homes(rows, files).items():
        is_here = rows["home"] == home
        rows.loc[is_here, "path"] = _best_images(rows[is_here], files[files["place"].isin(places)])
    return rows


def _is_listed_again(rows: pd.DataFrame) -> pd.Series:
    """The rows whose file an earlier row of their run has too."""
    is_suspect = rows["stem"].notna().to_numpy()
    if rows["is_timed_by_name"].all():  # times are much quicker to compare than names
        is_suspect = shares_time(group_numbers(rows["export"], rows["run"]), rows["time"])
    is_repeated = np.zeros(len(rows), bool)
    if is_suspect.any():
        is_repeated[is_suspect] = rows[["export", "run", "stem"]][is_suspect].duplicated()
    return pd.Series(is_repeated, rows.index)


def _places_of_homes(rows: pd.DataFrame, files: pd.DataFrame) -> dict[str, list[str]]:
    """The places in which each export's images are looked for. Two exports may share a file name by chance.

    They are its own, and any that is no other export's and whose file names are mostly those that its tables list.
    """
    homes = rows["home"].unique().tolist()
    places = files["place"].unique().tolist()
    if len(homes) == 1 and places == homes:  # the usual case
        return {homes[0]: places}

    pairs = rows[["home", "stem"]].drop_duplicates().merge(files[["place", "stem"]].drop_duplicates())
    if pairs.empty:
        return {}
    counts = pairs.value_counts(["home", "place"]).reset_index()
    fewest = pd.concat(
        [counts["home"].map(rows["home"].value_counts()), counts["place"].map(files["place"].value_counts())], axis=1
    ).min(axis=1)
    is_listed = counts["count"] > fewest / 2
    is_own = counts["home"] == counts["place"].map(_owners(files, homes))
    is_taken = counts["place"].isin(counts["place"][is_own].unique())
    chosen = counts[is_own | (is_listed & ~is_taken)]
    return {str(home): of_home.tolist() for home, of_home in chosen.groupby("home")["place"]}


def _owners(files: pd.DataFrame, homes: list[str]) -> dict[str, str]:
    """The innermost of `homes` that holds each place, unless the place is laid out as an export of its own."""
    owners = {}
    for place, path in files.groupby("place")["path"].first().items():
        around = [home for home in homes if is_within(str(place), home)]
        if place in homes or (around and not has_device_layout(path)):
            owners[str(place)] = max(around, key=len)
    return owners


def _best_images(rows: pd.DataFrame, files: pd.DataFrame) -> pd.Series:
    by_stem = defaultdict(list)
    for path, stem in zip(files["path"].tolist(), files["stem"].tolist(), strict=True):
        by_stem[stem].append(path)
    paths = [
        _best_image(by_stem.get(stem, []), folder)
        for stem, folder in zip(rows["stem"].tolist(), rows["folder"].tolist(), strict=True)
    ]
    return pd.Series(paths, rows.index, dtype="str")


def _best_image(files: list[str], device_folder: object) -> str | None:
    """Of the files with one name, the one in the folder most like the device's, and the PNG before a copy of it."""
    if not files:
        return None
    if len(files) == 1:
        return files[0]
    folder_parts = set(as_posix_folder(device_folder).split("/"))

    def preference(file: str) -> tuple[int, bool, int]:
        parts = Path(composed(file)).parts
        return len(folder_parts.intersection(parts)), file.lower().endswith(".png"), -len(parts)

    return max(files, key=preference)


def with_unlisted_images(rows: pd.DataFrame, files: pd.DataFrame, copies: Copies) -> pd.DataFrame:
    """`rows`, from `with_images`, and a row for each of the device's images that no table lists.

    Any other image is named in a warning.
    """
    if files.empty:
        return rows
    is_used = files["path"].astype(object).isin(rows["path"].dropna().tolist())  # quicker than as text
    if is_used.all():
        return rows
    used = files[is_used].merge(rows[["path", "export"]].drop_duplicates("path"))
    unlisted = _without_other_versions(files[~is_used], used, copies)
    is_frame = is_device_name(unlisted["stem"])
    _warn_of_photographs(unlisted["path"][~is_frame].tolist(), copies.root)
    if not is_frame.any():
        return rows

    added = frames_from_names(copies.root, unlisted["path"][is_frame].tolist(), "auto")
    place = added["path"].map(unlisted.set_index("path")["place"])
    added["export"] = place.map(used.groupby("place")["export"].first()).astype("str").fillna(added["export"])
    added = _under_tables_names(added, rows)
    added = added.assign(flag_summary_only=False, flag_repeated=False, flag_not_in_table=True)
    return pd.concat([rows, added], ignore_index=True)


def _without_other_versions(unused: pd.DataFrame, used: pd.DataFrame, copies: Copies) -> pd.DataFrame:
    """Leave out the frames that are there a second time: converted in place, or resized into another folder."""
    original = unused["stem"].map(used.groupby("stem")["path"].first())
    has_original = original.notna()
    is_beside_original = unused["place"].isin(used["place"].unique())
    is_mostly_copied = has_original.groupby(unused["place"]).transform("mean") > 0.5
    is_version = has_original & (is_beside_original | is_mostly_copied)
    for path, original_path in zip(unused["path"][is_version], original[is_version], strict=True):
        if Path(path).parent != Path(original_path).parent:
            copies.add(Copy(Path(path), Path(original_path)))
    return unused[~is_version]


def _warn_of_photographs(paths: list[str], root: Path) -> None:
    if paths:
        names = [composed(Path(path).relative_to(root).as_posix()) for path in paths]
        warn(
            f"In '{root}', {len(names)} of the images are not the device's frames, and are left out: {listed(names)}. "
            "If they show animals, give them a folder of their own and `measure` that."
        )


def _under_tables_names(added: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Each frame belongs with the listed frames whose file names give the same run, even if the table renamed it."""
    listed_runs = rows.assign(run_in_name=parse_names(stems(rows["path"]))["run"])
    listed_runs = listed_runs.groupby(["export", "run_in_name"])[["specimen", "folder", "run"]].first()
    from_table = listed_runs.reindex(pd.MultiIndex.from_frame(added[["export", "run"]])).set_axis(added.index)
    added = added.assign(
        specimen=from_table["specimen"].fillna(added["specimen"]),
        run=from_table["run"].fillna(added["run"]),
        folder=from_table["folder"],
    )
    # Where the table knows the specimen, its taxon is the table's to give, not a folder name's.
    taxa = rows.groupby(["export", "specimen"])["taxon"].first()
    animals = pd.MultiIndex.from_frame(added[["export", "specimen"]])
    table_taxon = taxa.reindex(animals).set_axis(added.index)
    return added.assign(taxon=table_taxon.where(animals.isin(taxa.index), added["taxon"]))
