"""What the names of image files, and of their folders, say."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.io.exports.layout import as_export, export_of, is_device_folder, is_exposure_folder, occasion_levels
from pybiomass.io.exports.spelling import composed, composed_names
from pybiomass.io.text_bytes import byte_rows, iso_times, may_contain, sliced

# The device names a frame <camera>_<specimen>_<drop>_<date>-<time>, as in 1_a01_2_2024-10-29-12-10-51-585.
# The specimen's name may hold any character, so the parts are counted from both ends.
_DEVICE_NAME = r"[12]_.+_\d{4}[-_]\d\d[-_]\d\d-\d\d-\d\d-\d\d-\d{3}"
_CAMERA_LENGTH = len("1")
_STAMP_LENGTH = len("2024-10-29-12-10-51-585")
_SUFFIX = r"\.[A-Za-z]{3,4}$"
# By its place in a stamp: what the device writes between the numbers, and what an ISO time has there.
_STAMP_MARKS = {4: ("-_", "-"), 7: ("-_", "-"), 10: ("-", " "), 13: ("-", ":"), 16: ("-", ":"), 19: ("-", ".")}
_STAMP_PARTS = r"^(\d+).(\d+).(\d+)-(\d+)-(\d+)-(\d+)-"
# Names such as cam1_03 or larva-camera_2, and the prototype device's 1-…-utc.
_CAMERA_IN_NAME = r"(?i)(?:^|[-_ ])cam(?:era)?[-_ ]?(?P<numbered>\d)(?:\D|$)|^(?P<prototype>[01])-.*-utc$"
# The left and right views of one animal: 7_l and 7_r.
_PAIRED_NAME = r"^(?P<pair>.+)_(?P<side>[lr])$"
_CAMERA_OF_SIDE = {"l": "1", "r": "2"}


def stems(paths: pd.Series) -> pd.Series:
    """File names without folder or suffix, from Windows or POSIX paths."""
    names = paths.str.replace(r"^.*[\\/]", "", regex=True) if may_contain(paths, "\\/") else paths
    first_suffix = re.search(_SUFFIX, str(names.iloc[0])) if len(names) else None
    if first_suffix and names.str.endswith(first_suffix[0]).all():  # the usual case
        return composed_names(sliced(names, 0, -len(first_suffix[0])))
    return composed_names(names.str.replace(_SUFFIX, "", regex=True))


def folders_of(paths: pd.Series) -> pd.Series:
    """The folder of each file on this computer; empty if a path has none."""
    folders = [os.path.split(path)[0] for path in paths.tolist()]
    return pd.Series(folders, paths.index, dtype="str")


def is_device_name(stem: pd.Series) -> pd.Series:
    return stem.str.fullmatch(_DEVICE_NAME)


def parse_names(stem: pd.Series) -> pd.DataFrame:
    """`camera`, `run` and `time` from the device's frame names; missing for other names."""
    clean = _parse_clean_names(stem)
    if clean is not None:
        return clean
    name = stem.where(is_device_name(stem))
    camera = name.str.slice(0, _CAMERA_LENGTH)
    run = name.str.slice(_CAMERA_LENGTH + 1, -_STAMP_LENGTH - 1)
    stamp = name.str.slice(-_STAMP_LENGTH)
    iso_stamp = stamp.str.replace(_STAMP_PARTS, r"\1-\2-\3 \4:\5:\6.", regex=True)
    time = pd.to_datetime(iso_stamp, format="ISO8601", errors="coerce").astype("datetime64[us]")
    return pd.DataFrame({"camera": camera, "run": run, "time": time})


def _parse_clean_names(stem: pd.Series) -> pd.DataFrame | None:
    """As `parse_names`, but many times as quickly. None unless every name is the device's and has a real time."""
    stamps = byte_rows(sliced(stem, -_STAMP_LENGTH), _STAMP_LENGTH)
    if stamps is None or may_contain(stem, "\n"):
        return None
    for place, (device_marks, iso_mark) in _STAMP_MARKS.items():
        if not np.isin(stamps[:, place], list(device_marks.encode())).all():
            return None
        stamps[:, place] = ord(iso_mark)
    milliseconds = stamps[:, -3:]  # Arrow would take a time zone here
    if milliseconds.min() < ord("0") or milliseconds.max() > ord("9"):
        return None
    time = iso_times(stamps)
    if time is None:
        return None
    start = sliced(stem, 0, -_STAMP_LENGTH)  # such as 1_a01_2_
    has_parts = (start.str.startswith("1_") | start.str.startswith("2_")) & start.str.endswith("_")
    if not has_parts.all():
        return None
    run = sliced(start, _CAMERA_LENGTH + 1, -1)
    if (run == "").any():
        return None
    return pd.DataFrame({"camera": sliced(start, 0, _CAMERA_LENGTH), "run": run, "time": time.copy()}, copy=False)


def specimen_of(run: pd.Series) -> pd.Series:
    """The specimen of each run. A run is named <specimen>_<drop>."""
    return run.str.replace(r"^(.+)_\d+$", r"\1", regex=True)


def camera_of(stem: pd.Series) -> pd.Series:
    """The camera, from names that are not the device's but mention one; missing for other names."""
    found = stem.str.extract(_CAMERA_IN_NAME)
    return found["numbered"].fillna(found["prototype"])


class _ImageName(NamedTuple):
    """What one image's path says. A part that it does not give is None."""

    folders: Sequence[str]  # from the root down
    stem: str
    device_run: str | None
    device_specimen: str | None
    pair: str | None
    camera: str | None


class _Identity(NamedTuple):
    specimen: str
    taxon: str | None
    run: str | None = None
    is_guess: bool = False  # the folder was taken for an animal, but may be a taxon
    levels: int = 0  # how many of the innermost folders gave the specimen and the taxon


def frames_from_names(root: PurePath, paths: list[str], specimen_from: str) -> pd.DataFrame:
    """`camera`, `run`, `time`, `path`, `specimen`, `taxon` and `export` for images below `root` that have no table.

    `specimen_from` is "file" (each image is an animal), "folder" (each folder is), or "auto".
    """
    path = pd.Series(paths, dtype="str")
    stem = stems(path)
    frames = parse_names(stem).assign(path=path)
    named_camera = camera_of(stem)
    paired = stem.str.extract(_PAIRED_NAME)

    folders = _folders_below(root, path)
    levels = occasion_levels(set(folders), stem.tolist())
    inner_folders = [_without_occasions(folder, levels, specimen_from) for folder in folders]
    parts = [stem, frames["run"], specimen_of(frames["run"]), paired["pair"], named_camera]
    images = map(_ImageName, inner_folders, *(part.to_numpy(object, na_value=None) for part in parts))
    identities = pd.DataFrame([_identify(image, root, specimen_from) for image in images])
    if identities["is_guess"].any():
        warn(
            f"Each folder in '{root}' was taken to hold the frames of one animal. "
            'If each image is another animal, give specimen_from="file".'
        )

    frames[["specimen", "taxon", "run"]] = identities[["specimen", "taxon", "run"]].astype("str")
    side_camera = paired["side"].map(_CAMERA_OF_SIDE).astype("str")
    frames["camera"] = frames["camera"].fillna(named_camera).fillna(side_camera)
    frames["export"] = _exports(frames, root, folders, identities["levels"].tolist(), levels)
    frames = _without_conversions(frames, stem)
    if specimen_from == "file":
        frames["specimen"] = _unique_specimens(frames, root)
    return frames


def _folders_below(root: PurePath, paths: pd.Series) -> list[tuple[str, ...]]:
    @cache
    def parts(folder: str) -> tuple[str, ...]:
        return tuple(map(composed, PurePath(folder).relative_to(root).parts))

    return [parts(folder) for folder in folders_of(paths).tolist()]


def _without_occasions(folders: tuple[str, ...], levels: int, specimen_from: str) -> tuple[str, ...]:
    if specimen_from == "folder" and len(folders) <= levels:  # the innermost is the animal, whatever it is called
        return folders[-1:]
    return folders[levels:]


def _exports(
    frames: pd.DataFrame, root: PurePath, folders: list[tuple[str, ...]], inner_levels: list[int], outer_levels: int
) -> pd.Series:
    """The export of each image. That of a photograph is `root`, with the `outer_levels` that name occasions.

    But if one name is found in several places, it is all of the folders above its `inner_levels`, which name it.
    """

    @cache
    def below_root(parts: tuple[str, ...]) -> str:
        return as_export(PurePath(root, *parts))

    @cache
    def of_device(parts: tuple[str, ...], *inner_names: object) -> str:
        return export_of(below_root(parts), inner_names)

    above_names = [parts[: len(parts) - levels] for parts, levels in zip(folders, inner_levels, strict=True)]
    exports = pd.Series(map(below_root, above_names), frames.index, dtype="str")
    places = exports.groupby([frames["specimen"], frames["taxon"]], dropna=False).nunique()
    if places.max() == 1:
        exports = pd.Series([below_root(parts[:outer_levels]) for parts in above_names], frames.index, dtype="str")

    by_device = frames.assign(parts=folders).dropna(subset="run")
    named = by_device[["parts", "run", "specimen", "taxon"]].astype(object).fillna("").itertuples(index=False)
    device_exports = pd.Series([of_device(*each) for each in named], by_device.index, dtype="str")
    return device_exports.reindex(frames.index).fillna(exports)


def _without_conversions(frames: pd.DataFrame, stem: pd.Series) -> pd.DataFrame:
    """One row for each of the device's frames that is there as both PNG and JPEG, say. The PNG is kept."""
    files = pd.DataFrame({"export": frames["export"], "stem": stem.str.lower()})[frames["run"].notna()]
    is_converted = ~frames["path"][files.index].str.lower().str.endswith(".png")
    originals_first = files.loc[is_converted.sort_values(kind="stable").index]
    return frames.drop(index=originals_first.index[originals_first.duplicated()]).reset_index(drop=True)


def _identify(image: _ImageName, root: PurePath, specimen_from: str) -> _Identity:
    if specimen_from == "file":
        return _file_as_specimen(image)
    if specimen_from == "folder":
        return _folder_as_specimen(image, root)
    if image.device_specimen is not None:
        return _Identity(image.device_specimen, _taxon_in_export(image), image.device_run)
    if image.pair is not None:
        return _pair_as_specimen(image.pair, image.folders)
    if image.camera is not None:  # one of several views, so the file is not the animal
        return _folder_as_specimen(image, root)
    if image.folders:
        return _folder_as_specimen(image, root, is_guess=len(image.folders) == 1)
    return _file_as_specimen(image)


def _file_as_specimen(image: _ImageName) -> _Identity:
    """<taxon>/<specimen>.png"""
    return _Identity(specimen=image.stem, taxon=_innermost(image.folders), levels=len(image.folders[-1:]))


def _folder_as_specimen(image: _ImageName, root: PurePath, is_guess: bool = False) -> _Identity:
    """<taxon>/<specimen>/<frame>.png"""
    if not image.folders:
        return _Identity(specimen=composed(root.name), taxon=None)
    *outer_folders, specimen = image.folders
    return _Identity(specimen, taxon=_innermost(outer_folders), is_guess=is_guess, levels=len(image.folders[-2:]))


def _pair_as_specimen(pair: str, folders: Sequence[str]) -> _Identity:
    """<taxon>/<pair>_l.png. The pairs may be numbered afresh in each taxon, so the name includes it."""
    taxon = _innermost(folders)
    if taxon is None:
        return _Identity(specimen=pair, taxon=None)
    return _Identity(specimen=f"{taxon}/{pair}", taxon=taxon, levels=1)


def _taxon_in_export(image: _ImageName) -> str | None:
    """The innermost folder that is not the run's, the specimen's, or one of the device's own, or above those."""
    for folder in reversed(image.folders):
        if is_exposure_folder(folder):
            return None
        if folder not in (image.device_run, image.device_specimen) and not is_device_folder(folder):
            return folder
    return None


def _innermost(folders: Sequence[str]) -> str | None:
    return folders[-1] if folders else None


def _unique_specimens(frames: pd.DataFrame, root: PurePath) -> pd.Series:
    """A name of its own for each image of an export. If a file name is repeated, every name gets its taxon first."""
    names = frames["specimen"]
    if not frames.duplicated(["export", "specimen"]).any():
        return names
    names = (frames["taxon"] + "/" + names).fillna(names)
    repeated = names[frames.assign(specimen=names).duplicated(["export", "specimen"])].unique()
    if len(repeated):
        raise InputError(f"In '{root}', several images would share the specimen names {listed(repeated)}.")
    return names
