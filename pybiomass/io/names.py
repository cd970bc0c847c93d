"""What the names of image files say."""

from __future__ import annotations

from pathlib import PurePath

import pandas as pd

from pybiomass.errors import InputError, check_choice, listed, warn

# <camera>_<specimen>_<run>_<date>-<time>. The specimen may hold any mark, so the name is read from both ends.
_DEVICE_NAME = r"[12]_.+_\d{4}[-_]\d\d[-_]\d\d-\d\d-\d\d-\d\d-\d{3}"
_STAMP_LENGTH = len("2024-10-29-12-10-51-585")
_CAMERA_MARK = r"(?i)(?:^|[-_ ])cam(?:era)?[-_ ]?(\d)(?:\D|$)|^([01])-.*-utc$"
_SIDE_MARK = r"^(.+)_([lr])$"
_SUFFIX = r"\.[A-Za-z]{3,4}$"


def stems(paths: pd.Series) -> pd.Series:
    """File names without folder or suffix, from Windows or POSIX paths."""
    return paths.str.replace(r"^.*[\\/]", "", regex=True).str.replace(_SUFFIX, "", regex=True)


def parse_names(stem: pd.Series) -> pd.DataFrame:
    """`camera`, `run` and `time` from the device's frame names; missing for other names."""
    name = stem.where(stem.str.fullmatch(_DEVICE_NAME))
    stamp = name.str.slice(-_STAMP_LENGTH)
    iso = stamp.str.replace(r"^(\d+).(\d+).(\d+)-(\d+)-(\d+)-(\d+)-", r"\1-\2-\3 \4:\5:\6.", regex=True)
    time = pd.to_datetime(iso, format="ISO8601", errors="coerce").astype("datetime64[us]")
    return pd.DataFrame({"camera": name.str.slice(0, 1), "run": name.str.slice(2, -_STAMP_LENGTH - 1), "time": time})


def specimen_of(run: pd.Series) -> pd.Series:
    """A run is named <specimen>_<number>."""
    return run.str.replace(r"^(.+)_\d+$", r"\1", regex=True)


def camera_of(stem: pd.Series) -> pd.Series:
    """The camera of names such as cam1_03, or of the prototype device's 1-…-utc."""
    marks = stem.str.extract(_CAMERA_MARK)
    return marks[0].fillna(marks[1])


def frames_from_names(root: PurePath, paths: list[str], specimen_from: str) -> pd.DataFrame:
    """`specimen`, `taxon`, `run`, `camera` and `time` for images that come with no table."""
    check_choice("specimen_from", specimen_from, ["auto", "file", "folder"])
    path = pd.Series(paths, dtype="str")
    stem = stems(path)
    frames = parse_names(stem).assign(path=path)
    sides = stem.str.extract(_SIDE_MARK)
    marked = camera_of(stem)
    rows: list[tuple[str, str | None, str | None]] = []
    guessed = False
    for file, name, run, specimen, pair, mark in zip(
        paths, stem, frames["run"], specimen_of(frames["run"]), sides[0], marked, strict=True
    ):
        folders = PurePath(file).relative_to(root).parts[:-1]
        if specimen_from == "auto" and isinstance(run, str):
            above = [part for part in folders if part not in (run, specimen, "images", "Pending")]
            rows.append((specimen, next((part for part in above[::-1] if not part.startswith("Expo_")), None), run))
        elif specimen_from == "auto" and isinstance(pair, str):
            rows.append(("/".join([*folders[-1:], pair]), folders[-1] if folders else None, None))
        elif specimen_from == "folder" or (specimen_from == "auto" and (folders or isinstance(mark, str))):
            rows.append((folders[-1] if folders else root.name, folders[-2] if len(folders) > 1 else None, None))
            guessed |= specimen_from == "auto" and len(folders) == 1 and not isinstance(mark, str)
        else:
            rows.append((name, folders[-1] if folders else None, None))
    if guessed:
        warn(
            f"Each folder in '{root}' was taken to hold the frames of one animal. "
            'If each image is another animal, give specimen_from="file".'
        )
    frames[["specimen", "taxon", "run"]] = pd.DataFrame(rows, dtype="str")
    frames["camera"] = frames["camera"].fillna(marked).fillna(sides[1].map({"l": "1", "r": "2"}).astype("str"))
    if specimen_from == "file" and frames["specimen"].duplicated().any():
        frames["specimen"] = (frames["taxon"] + "/" + frames["specimen"]).fillna(frames["specimen"])
        if len(twice := frames["specimen"][frames["specimen"].duplicated()]):
            raise InputError(f"In '{root}', several images would share the specimen names {listed(twice.unique())}.")
    return frames
