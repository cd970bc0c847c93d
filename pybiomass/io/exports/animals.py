"""A name of its own for each animal, where exports or seasons use the same names.

Such an animal is called "<export>/<name>", as in "may/a1". The frames' column `export` holds each export's whole path,
so the names can be worked out again whenever tables are stacked. Names that are distinct already are never changed.

A table of animals has a row for each, with its `specimen` as the frames give it, its `export`, its `own_name` without
any export, and the `start` of its first run.
"""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.io.exports.layout import label_of_only_export, labels_of_exports, parts_of
from pybiomass.io.exports.names import specimen_of
from pybiomass.io.exports.stacks import frame_exports, without_repeats
from pybiomass.io.stretches import first_and_last, for_each_row, starts_stretch
from pybiomass.io.text import as_text, map_distinct, missing_text
from pybiomass.io.text_bytes import may_contain

SEASON_GAP = pd.Timedelta(days=14)  # a name that the device uses again after this long is another animal's
_NIGHT = pd.Timedelta(hours=12)
_SEASON = re.compile(r"\d{4}-\d\d(-\d\d)?")
_SEASON_LABEL = rf"^(.*/)?{_SEASON.pattern}/"
_FULL_PATH = r"([A-Za-z]:)?/"


class _Animals(NamedTuple):
    table: pd.DataFrame
    of_frame: np.ndarray  # each frame's row in the table


def with_animals_apart(frames: pd.DataFrame) -> pd.DataFrame:
    """Frames in which no two animals share a `specimen`, and no frame is there twice. They need the key columns."""
    if frames.empty:
        return frames
    export = frame_exports(frames)
    if export.notna().any():
        frames = frames.assign(export=export)
    frames = without_repeats(frames, export, _own_names(frames["specimen"], export)).reset_index(drop=True)
    if not may_contain(frames["specimen"], "/") and _each_name_is_within(SEASON_GAP, frames):  # the usual case
        return frames

    animals, of_frame = _animals(frames)
    places = animals.groupby("own_name")["own_name"].transform("size")
    is_bare = animals["specimen"] == animals["own_name"]
    is_unclear = (is_bare & (places > 1)) | animals["specimen"].duplicated(keep=False)
    is_renamed = animals["own_name"].isin(animals["own_name"][is_unclear]) & _is_in_several_places(animals)
    if not is_renamed.any():
        return frames
    names = (_labels(animals) + "/" + animals["own_name"]).where(is_renamed, animals["specimen"])
    _warn_of_renaming(animals[is_renamed], names[is_renamed])
    return frames.assign(specimen=names.array.take(of_frame))


def _each_name_is_within(span: pd.Timedelta, frames: pd.DataFrame) -> bool:
    """Whether the frames of every `specimen` are from one export, and were taken within `span`."""
    keys = frames.filter(["specimen", "export"])
    is_start = starts_stretch(*(column for _, column in keys.items()))
    first, last = first_and_last(frames["time"], is_start)
    stretches = keys[is_start]
    if stretches["specimen"].is_unique:
        return not (last - first > span).any()
    names = stretches.assign(first=first, last=last).groupby("specimen", sort=False)
    has_one_export = len(stretches.drop_duplicates()) == names.ngroups
    return has_one_export and not (names["last"].max() - names["first"].min() > span).any()


def export_labels(frames: pd.DataFrame) -> pd.Series | None:
    """The label of each specimen's export, by its name; None if there is only one. See `with_animals_apart`."""
    has_one_export = "export" not in frames or not starts_stretch(frames["export"])[1:].any()
    if has_one_export and not may_contain(frames["specimen"], "/"):  # the usual case
        return None
    animals = _animals(frames).table
    prefixes = [name.removesuffix(own).rstrip("/") for name, own in animals[["specimen", "own_name"]].to_numpy()]
    prefix = pd.Series(prefixes, dtype="str")
    labels = prefix.where(prefix != "", _labels(animals))
    if labels.nunique() == 1 or not (animals["export"].nunique() > 1 or prefix.str.fullmatch(_SEASON.pattern).any()):
        return None
    return labels.set_axis(animals["specimen"]).rename("export")


def lasting_export_labels(frames: pd.DataFrame) -> pd.Series:
    """As `export_labels`, but for a single export too. A sheet that has them stays clear when another is added."""
    labels = export_labels(frames)
    if labels is not None:
        return labels
    export = as_text(frames["export"]) if "export" in frames else missing_text(frames.index)
    exports = export.groupby(frames["specimen"], sort=False).first()
    return exports.map(label_of_only_export, na_action="ignore").astype("str").rename("export")


def animal_names(frames: pd.DataFrame) -> pd.DataFrame:
    """The table of animals, with each one's `label` from `lasting_export_labels`. See `with_animals_apart`."""
    animals = _animals(frames).table.drop_duplicates("specimen", ignore_index=True)
    return animals.assign(label=animals["specimen"].map(lasting_export_labels(frames)))


def only_export(frames: pd.DataFrame) -> str | None:
    """The path of the export, for frames that are all from one."""
    if "export" not in frames or frames["export"].isna().all():
        return None
    return str(frames["export"].dropna().iloc[0])


def without_season(specimen: pd.Series) -> pd.Series:
    return map_distinct(specimen, lambda names: names.str.replace(_SEASON_LABEL, "", regex=True))


def _own_names(specimen: pd.Series, export: pd.Series) -> pd.Series:
    if not may_contain(specimen, "/"):  # the usual case
        return specimen
    has_slash = specimen.str.contains("/", regex=False)
    if not has_slash.any():
        return specimen
    pairs = pd.DataFrame({"specimen": specimen, "export": export.fillna("")})[has_slash]
    distinct = pairs.drop_duplicates()
    distinct = distinct.assign(own_name=[_own_name(*pair) for pair in distinct.itertuples(index=False)])
    return specimen.mask(has_slash, pairs.merge(distinct, how="left")["own_name"].set_axis(pairs.index))


def _own_name(specimen: str, export: str) -> str:
    """A name without the label that was put before it: some folders of its export's path, and perhaps a season."""
    parts = specimen.split("/")
    for length in range(len(parts) - 1, 0, -1):
        label = parts[:length]
        if _is_label(label, export) or (_SEASON.fullmatch(label[-1]) and _is_label(label[:-1], export)):
            return "/".join(parts[length:])
    return specimen


def _is_label(parts: list[str], export: str) -> bool:
    return not parts or f"/{'/'.join(parts)}/" in f"/{export}/"


def _runs(frames: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """A row for each run and day, with the `pause` since the last of the same name; and each frame's row."""
    columns = frames[["specimen", "run", "time"]].assign(export=frames.get("export", ""))
    columns["day"] = columns["time"].dt.tz_localize(None).dt.normalize()
    is_start = starts_stretch(columns["export"], columns["specimen"], columns["run"], columns["day"])
    earliest = columns["time"].groupby(np.cumsum(is_start)).min()
    columns = columns[is_start].assign(time=earliest.array)
    columns["export"] = as_text(columns["export"]).fillna("")
    groups = columns.groupby(["export", "specimen", "run", "day"], sort=False, dropna=False)
    runs = groups["time"].min().rename("start").reset_index()
    runs["own_name"] = _own_names(runs["specimen"], runs["export"])

    # The device's runs are named after their specimens. Other names are the user's, and so is an export with no path.
    capture_of = specimen_of(runs["run"].str.replace(r" \(\d+\)$", "", regex=True))
    is_from_device = (capture_of == runs["own_name"]) & (runs["run"] != runs["own_name"])
    is_from_device &= runs["export"].str.match(_FULL_PATH) | (runs["export"] == "")
    in_order = runs[is_from_device].dropna(subset="start").sort_values("start")
    runs["pause"] = in_order.groupby(["export", "specimen"])["start"].diff()
    return runs, for_each_row(groups.ngroup().to_numpy(), is_start)


def _animals(frames: pd.DataFrame) -> _Animals:
    runs, run_of_frame = _runs(frames)
    in_order = runs.sort_values("start")
    runs["season"] = (in_order["pause"] > SEASON_GAP).groupby([in_order["export"], in_order["specimen"]]).cumsum()
    groups = runs.groupby(["export", "specimen", "season"], sort=False)
    table = groups.agg(own_name=("own_name", "first"), start=("start", "min")).reset_index()
    return _Animals(table, groups.ngroup().to_numpy()[run_of_frame])


def _is_in_several_places(animals: pd.DataFrame) -> pd.Series:
    by_name = animals.groupby("own_name")
    return (by_name["export"].transform("nunique") > 1) | _is_in_several_seasons(animals)


def _is_in_several_seasons(animals: pd.DataFrame) -> pd.Series:
    starts = animals.groupby(["export", "own_name"])["start"]
    has_season = animals["specimen"] != animals["own_name"]
    is_split = animals["season"].groupby([animals["export"], animals["own_name"]]).transform("max") > 0
    is_far_apart = starts.transform("max") - starts.transform("min") > SEASON_GAP
    return is_split | (is_far_apart & has_season.groupby(animals["own_name"]).transform("any"))


def _labels(animals: pd.DataFrame) -> pd.Series:
    """Each animal's export, with its season where that export uses its name again. With one export, the season."""
    month = animals["start"].dt.strftime("%Y-%m").astype("str")
    is_same_month = animals.assign(month=month).duplicated(["export", "own_name", "month"], keep=False)
    season = month.mask(is_same_month, animals["start"].dt.strftime("%Y-%m-%d"))
    exports = animals["export"].unique().tolist()
    if len(exports) == 1:
        return season
    label = animals["export"].map(dict(zip(exports, labels_of_exports(exports), strict=True))).astype("str")
    return label.mask(_is_in_several_seasons(animals), label + "/" + season)


def _warn_of_renaming(animals: pd.DataFrame, names: pd.Series) -> None:
    own_names = animals["own_name"].unique()
    examples = listed(names[animals["own_name"] == own_names[0]])
    where = "in several exports"
    if animals["export"].nunique() == 1:
        where = f"again after more than {SEASON_GAP.days} days"
    warn(
        f"The names {listed(own_names)} are used {where}, and are taken to be different animals, such as {examples}. "
        "If they are the same animals, give their frames one `specimen`, and one word as their `export`."
    )


def warn_of_later_drops(frames: pd.DataFrame) -> None:
    """A name that comes back on another day, but within a season, may be one animal or two."""
    if not _each_name_is_within(_NIGHT, frames):
        runs, _ = _runs(frames)
        names = runs["specimen"][runs["pause"] > _NIGHT].unique()
        if len(names):
            warn(
                f"The runs of {listed(names)} were imaged on different days, and are taken to be drops of one animal. "
                "If a name was used for two animals, rename the runs of one in the device's table."
            )


def named_as_in(frames: pd.DataFrame, specimens: pd.DataFrame) -> pd.DataFrame:
    """Frames, from `with_animals_apart`, under the names that `specimens` has for their animals.

    The two differ if one table holds more exports than the other: the frames of May alone say "a1" for "may/a1".
    """
    if "specimen" not in specimens or frames.empty:
        return frames
    names = as_text(specimens["specimen"]).dropna().drop_duplicates()
    wanted = names[~names.isin(frames["specimen"].unique())]
    if wanted.empty:  # the usual case
        return frames

    animals, of_frame = _animals(frames)
    candidates = _candidates(animals[~animals["specimen"].isin(names)], wanted)
    if candidates.empty:
        return frames
    is_unclear = candidates["name"].duplicated(keep=False) | candidates.index.duplicated(keep=False)
    if is_unclear.any():
        unclear = candidates[is_unclear]
        raise InputError(
            f"The specimens {listed(unclear['name'].unique())} cannot be matched to the frames of "
            f"{listed(unclear['specimen'].unique())}, since several exports use those names. "
            "Give the frames that the specimens were summarized from."
        )
    renamed = candidates["name"].reindex(animals.index).fillna(animals["specimen"])
    return frames.assign(specimen=renamed.array.take(of_frame))


def _candidates(animals: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
    """Each pair of an animal and a `name` that it could have, with the animal's index."""
    wanted = pd.DataFrame({"name": names, "last_part": names.str.replace(r"^.*/", "", regex=True)})
    pairs = animals.assign(last_part=animals["own_name"].str.replace(r"^.*/", "", regex=True))
    pairs = pairs.join(wanted.set_index("last_part"), on="last_part", how="inner")
    columns = pairs[["name", "own_name", "export", "start"]].itertuples(index=False)
    return pairs[np.array([_could_be(*each) for each in columns], bool)]


def _could_be(name: str, own_name: str, export: str, start: pd.Timestamp) -> bool:
    if name == own_name:
        return True
    return name.endswith(f"/{own_name}") and is_label_of(name.removesuffix(own_name), export, start)


def is_label_of(label: str, export: str, start: pd.Timestamp) -> bool:
    """Whether `label` is some folders of an animal's export, or its season, or both."""
    parts = parts_of(label)
    is_its_season = _SEASON.fullmatch(parts[-1]) is not None and str(start).startswith(parts[-1])
    return _is_label(parts, export) or (is_its_season and _is_label(parts[:-1], export))
