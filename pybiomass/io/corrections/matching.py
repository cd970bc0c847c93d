"""Which animal, run or frame a correction means, however the exports have been added to, moved or renamed."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.io.corrections.fingerprints import Fingerprint, fingerprints
from pybiomass.io.corrections.reading import CorrectionsSheet
from pybiomass.io.exports.animals import animal_names, is_label_of
from pybiomass.io.exports.exclusions import has_file_name
from pybiomass.io.exports.layout import label_of_only_export, parts_of
from pybiomass.io.matching import NAMED_BY_ROW, could_be_several, match_names


class Match(NamedTuple):
    """What a row of the sheet was found to mean. With a `problem`, it is not applied."""

    animal: str | None = None  # as the frames call it
    run: str | None = None
    frame: str | None = None  # a name by which `has_file_name` finds it among all the animal's frames
    problem: str | None = None
    doubt: str | None = None
    # How to write the animal in a sheet, so that it is found again.
    own_name: str | None = None
    label: str | None = None
    fingerprint: str | None = None


@dataclass(frozen=True, eq=False)
class _Animal:
    name: str
    own_name: str
    export: str  # the whole path
    label: str | None
    start: pd.Timestamp
    fingerprint: Fingerprint
    frames: pd.DataFrame


def match_rows(sheet: CorrectionsSheet, frames: pd.DataFrame) -> pd.DataFrame:
    """A `Match` for each row of the sheet. `frames` are standardized."""
    animals = animal_names(frames)
    _check_numbers_are_clear(sheet, animals["own_name"])
    named = _own_names_and_labels(sheet.rows, animals["own_name"])
    namesakes = _namesakes(animals[animals["own_name"].isin(named["own_name"])], frames)
    exports = animals["export"].unique().tolist()

    matches = []
    for row in sheet.rows[["specimen", "run", "frame", "fingerprint"]].join(named).to_dict("records"):
        given = {name: value for name, value in row.items() if pd.notna(value)}
        matches.append(_match(given, namesakes.get(row["own_name"], []), exports, sheet.name))
    return pd.DataFrame(matches, sheet.rows.index, list(Match._fields), dtype="str")


def _check_numbers_are_clear(sheet: CorrectionsSheet, own_names: pd.Series) -> None:
    names = sheet.rows["specimen"]
    unclear = names[sheet.names_are_numbers & could_be_several(names, own_names)]
    if len(unclear):
        raise InputError(
            f"{sheet.name}: {listed(unclear.unique())} could each be several names, as the number 1.1 could be 1.10. "
            "Format the column as text, and type them again."
        )


def _own_names_and_labels(rows: pd.DataFrame, own_names: pd.Series) -> pd.DataFrame:
    """Each row's `own_name`, and the `label` of its export: from that column, or from a name such as 'may/a1'."""
    own_name = match_names(rows["specimen"], own_names)
    label = rows["export"].copy()
    parts = rows["specimen"].map(parts_of).astype(object)
    for n_folders in range(1, max(map(len, parts), default=0)):
        found = match_names(parts.str[n_folders:].str.join("/").astype("str"), own_names)
        is_new = own_name.isna() & found.notna()
        own_name = own_name.mask(is_new, found)
        label = label.mask(is_new & label.isna(), parts.str[:n_folders].str.join("/").astype("str"))
    return pd.DataFrame({"own_name": own_name, "label": label})


def _namesakes(animals: pd.DataFrame, frames: pd.DataFrame) -> dict[str, list[_Animal]]:
    frames = frames[frames["specimen"].isin(animals["specimen"])]
    fingerprint_of = fingerprints(frames)
    frames_of = frames.filter(["specimen", "run", "camera", "time", "path"]).groupby("specimen")
    namesakes: dict[str, list[_Animal]] = {}
    columns = animals[["specimen", "own_name", "export", "label", "start"]]
    for name, own_name, export, label, start in columns.itertuples(index=False):
        label = None if pd.isna(label) else label
        animal = _Animal(name, own_name, export, label, start, fingerprint_of[name], frames_of.get_group(name))
        namesakes.setdefault(own_name, []).append(animal)
    return namesakes


def _match(row: dict[str, str], namesakes: list[_Animal], exports: list[str], sheet_name: str) -> Match:
    """`row` has only the cells that are filled."""
    if not namesakes:
        return Match(problem="no animal has this name")
    fingerprint = Fingerprint.from_text(row.get("fingerprint"))
    in_export = _in_export(namesakes, row.get("label"), exports)
    identical = [animal for animal in namesakes if fingerprint.is_same(animal.fingerprint)]
    if in_export and fingerprint.is_weak:
        identical = [animal for animal in identical if animal in in_export]
    of_season = [animal for animal in in_export if not fingerprint.is_of_another_season(animal.fingerprint)]
    candidates = [animal for animal in identical if animal in in_export] or identical or of_season
    if not candidates and in_export:
        return Match(problem="the animal that has this name now was imaged in another season")
    if not candidates:
        return Match(problem=f"no animal of the export '{row['label']}' has this name")

    matches = [_match_part(row, animal, sheet_name) for animal in candidates]
    sound = [match for match in matches if match.problem is None]
    if len(sound) > 1:
        raise InputError(
            f"{sheet_name}: '{row['specimen']}' could be any of {listed(match.animal for match in sound)}. Write it "
            "in that way, or say which in a column 'export'."
        )
    if not sound:
        return matches[0] if len(matches) == 1 else Match(problem=matches[0].problem)

    animal = candidates[matches.index(sound[0])]
    if re.fullmatch(NAMED_BY_ROW, animal.own_name) and fingerprint.has_another_hash(animal.fingerprint, "size"):
        return Match(problem="that row of the table has another size now, and may be another animal")
    doubt = None
    if in_export and animal not in in_export:
        doubt = f"its fingerprint is that of '{animal.name}', though its export is that of '{in_export[0].name}'"
    elif not in_export and fingerprint.is_weak:
        doubt = f"there is no export '{row['label']}', and only the name and size say that this is the same animal"
    elif fingerprint.has_another_hash(animal.fingerprint, "image"):
        doubt = "the animal's image has changed since the correction was made"
    return sound[0]._replace(doubt=doubt)


def _in_export(animals: list[_Animal], label: str | None, exports: list[str]) -> list[_Animal]:
    """Those of `animals` that are from the export that `label` names, by the plainest reading that fits."""
    if label is None:
        return animals
    written = "/".join(filter(None, parts_of(_folded(label))))
    by_label = [animal for animal in animals if _folded(animal.label or "") == written]
    if by_label:
        return by_label
    folders = [export for export in exports if f"/{_folded(export)}".endswith(f"/{written}")]
    if folders:
        return [animal for animal in animals if animal.export in folders]
    within = [animal for animal in animals if is_label_of(written, _folded(animal.export), animal.start)]
    # A whole path is longer than the label, and may be from before the export was moved.
    moved = [animal for animal in animals if animal.export and _ends_in_label(written, animal.export)]
    return within or moved


def _folded(name: str) -> str:
    """A Mac may store a folder's accents in another way than a keyboard types them."""
    return unicodedata.normalize("NFKC", name).casefold()


def _ends_in_label(path: str, export: str) -> bool:
    return f"/{path}".endswith(f"/{_folded(label_of_only_export(export))}")


def _match_part(row: dict[str, str], animal: _Animal, sheet_name: str) -> Match:
    """The run or frame of this animal that the row names, if it names any."""
    match = Match(animal.name, own_name=animal.own_name, label=animal.label, fingerprint=str(animal.fingerprint))
    frames = animal.frames
    if "run" in row:
        run = _run_meant(row["run"], animal)
        if run is None:
            return match._replace(problem=f"it has no run '{row['run']}', only {listed(frames['run'].unique())}")
        match = match._replace(run=run)
        frames = frames[frames["run"] == run]
    if "frame" not in row:
        return match

    named = frames[has_file_name(frames, row["frame"])]
    if named.empty:
        return match._replace(problem=f"it has no frame '{row['frame']}'")
    if named["path"].nunique() > 1:
        raise InputError(
            f"{sheet_name}: the frame '{row['frame']}' of '{animal.name}' could be any of {listed(named['path'], 3)}. "
            "Write its folder before it."
        )
    is_clear_without_run = has_file_name(animal.frames, row["frame"]).sum() == len(named)
    has_path = named["path"].notna().any()
    return match._replace(frame=named["path"].iloc[0] if has_path and not is_clear_without_run else row["frame"])


def _run_meant(written: str, animal: _Animal) -> str | None:
    """The device calls the second drop of a1 'a1_2', and a person may call it 2."""
    spellings = pd.Series([written, f"{animal.own_name}_{written}"], dtype="str")
    found = match_names(spellings, animal.frames["run"]).dropna()
    return found.iloc[0] if len(found) else None
