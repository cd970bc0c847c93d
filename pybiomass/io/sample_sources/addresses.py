"""Where each animal is: the folders that it lies in, and then its name, as in may/S1/Baetis/a1."""

from __future__ import annotations

from pathlib import PurePath

import pandas as pd

from pybiomass.io.exports.layout import is_device_folder, label_of_only_export, parts_of
from pybiomass.io.text import as_text

type Address = tuple[str, ...]


def first_frames(specimens: pd.DataFrame, frames: pd.DataFrame | None) -> pd.DataFrame:
    """For each specimen, the `path`, `run` and whole `export` of its first frame, where they are known."""
    rows = specimens.filter(["specimen"]).iloc[:0] if frames is None else frames
    rows = rows.reindex(columns=["specimen", "path", "run", "export"]).apply(as_text).astype("str")
    firsts = rows.sort_values("path", key=pd.isna, kind="stable").drop_duplicates("specimen").set_index("specimen")
    return firsts.reindex(_names(specimens)).set_axis(specimens.index)


def _names(specimens: pd.DataFrame) -> pd.Series:
    return as_text(specimens["specimen"]) if "specimen" in specimens else pd.Series("", specimens.index)


def export_names(specimens: pd.DataFrame, firsts: pd.DataFrame) -> pd.Series:
    """What each specimen's export is called, even if it is the only one."""
    if "export" in specimens:
        return as_text(specimens["export"])
    return firsts["export"].map(label_of_only_export, na_action="ignore").astype("str")


def addresses(specimens: pd.DataFrame, firsts: pd.DataFrame) -> list[Address]:
    """The folders that the device makes are left out, and so are those that are named after the animal or its run."""
    names = [name.rpartition("/")[2] for name in _names(specimens).fillna("")]
    places = firsts.fillna("").itertuples(index=False)
    folders = pd.Series([_folders(name, *place) for name, place in zip(names, places, strict=True)], dtype=object)
    by_export = folders.map(len).groupby(firsts["export"].fillna("").to_numpy())
    usual_depth = by_export.transform(lambda depths: depths.mode().max())
    return [(*_of_depth(own, depth), name) for own, depth, name in zip(folders, usual_depth, names, strict=True)]


def _folders(name: str, path: str, run: str, export: str) -> list[str]:
    *folders, file = parts_of(path or f"{export}/{name}")
    if path and PurePath(file).stem != name:  # it is one of the animal's frames
        if folders and _is_folder_of_run(folders[-1], name, run):
            folders.pop()
        if folders[-1:] == [name]:
            folders.pop()
    return [folder for folder in folders if folder and not is_device_folder(folder)]


def _is_folder_of_run(folder: str, name: str, run: str) -> bool:
    """The run may have been renamed since, if its name was used twice."""
    is_numbered = folder.startswith(f"{name}_") and folder.removeprefix(f"{name}_").isdigit()
    return is_numbered or (folder == run and run != name)


def _of_depth(folders: list[str], depth: int) -> list[str]:
    """An animal that lies loose in S1, beside S1/Baetis, has a blank where the others have their taxon."""
    return folders[:depth] + [""] * (depth - len(folders))
