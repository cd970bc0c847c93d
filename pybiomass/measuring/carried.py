"""The columns that a specimen takes over from its frames and from the weights sheet."""

from __future__ import annotations

from collections.abc import Iterable

import pandas as pd

from pybiomass.errors import listed, warn
from pybiomass.io.stretches import starts_stretch
from pybiomass.io.text import key
from pybiomass.io.weights import WEIGHT_COLUMNS, Weights
from pybiomass.measuring.columns import CENTROID, IN_MILLIMETRES, SIZE_COLUMNS, TRACK, WINDOW, millimetre_name
from pybiomass.measuring.flags import FRAME_FLAGS

# These describe a frame and not its animal, even where the animal has only one frame.
_NEVER_CARRIED = {
    *TRACK,
    *WINDOW,
    *CENTROID,
    *FRAME_FLAGS,
    "time",
    "path",
    "position_px",
    "sinking_axis",
    "flag_not_in_table",
}
_SUMMARIZED = {*SIZE_COLUMNS, "taxon", "export"}
_SIZES_IN_MILLIMETRES = [millimetre_name(name) for name in SIZE_COLUMNS]
_IMAGE_SIZE = ["width_px", "height_px"]
_MOST_NAMES_IN_A_WARNING = 20


def with_frames_columns(specimens: pd.DataFrame, frames: pd.DataFrame) -> pd.DataFrame:
    """`specimens`, which is indexed by name, with those other columns of the frames that describe the animal.

    A flag is raised if any of the animal's frames has it. A column that says nothing of any animal is left out. One
    that has the name of a column of `specimens` is kept under another.
    """
    ours = _NEVER_CARRIED | _SUMMARIZED | _added_by_measuring(frames)
    names = [name for name in frames.columns if name not in ours]
    flag_names = [name for name in names if str(name).startswith("flag_")]
    value_names = [name for name in names if name not in flag_names and frames[name].notna().any()]

    columns = frames[["specimen", *value_names, *flag_names]]
    animals = columns[starts_stretch(*(column for _, column in columns.items()))].groupby("specimen", sort=False)
    values = _constant_values(animals[value_names].first(), differs=animals[value_names].nunique() > 1)
    flags = animals[flag_names].any()
    carried = values.join(flags.loc[:, flags.any()])

    reserved = [*specimens.columns, *_SIZES_IN_MILLIMETRES, *_IMAGE_SIZE]
    for name in value_names:
        if name in reserved and name not in carried:
            warn(f"The frames' own `{name}` differs between the frames of an animal, and is not carried along.")
    return specimens.join(_set_aside(carried, specimens.columns, "the one that is computed"))


def _added_by_measuring(frames: pd.DataFrame) -> set[str]:
    """The columns that are ours in this table, but that a user's table may have with a meaning of its own."""
    names = set()
    if "measured_with" in frames:
        names.update(_IMAGE_SIZE)
    if "px_per_mm" in frames:
        names.update(_SIZES_IN_MILLIMETRES)
    return names


def _set_aside(table: pd.DataFrame, names: Iterable[str], successor: str, suffix: str = "frames") -> pd.DataFrame:
    """`table` with a suffix on those of `names` that it has, and without them if they are empty."""
    for name in table.columns.intersection(list(names)):
        if table[name].isna().all():
            table = table.drop(columns=name)
        else:
            table = table.rename(columns={name: f"{name}_{suffix}"})
            warn(f"The column `{name}` is kept as `{name}_{suffix}`, since `{name}` is {successor}.")
    return table


def without_own_millimetres(specimens: pd.DataFrame) -> pd.DataFrame:
    """`specimens` with other names for the user's columns that the scale is about to give."""
    names = [millimetre_name(name) for name in IN_MILLIMETRES if name in specimens]
    return _set_aside(specimens, names, "computed from the scale", suffix="given")


def _constant_values(first: pd.DataFrame, differs: pd.DataFrame) -> pd.DataFrame:
    """Each animal's `first` value of the columns that are the same in all frames of most animals.

    A value that differs within only a few animals is a slip of typing, and is unknown for those animals.
    """
    values = first.loc[:, differs.mean() < 0.5]
    for name in values.columns:
        slipped = differs[name]
        if slipped.any():
            warn(f"`{name}` differs between the frames of {listed(slipped.index[slipped])}, and is left missing there.")
            values[name] = values[name].mask(slipped)
    return values


def with_weights(specimens: pd.DataFrame, weights: Weights) -> pd.DataFrame:
    """`specimens` with the weights and the sheet's other columns, after a warning of each problem in the sheet.

    Where both have a column, the sheet only fills its gaps. If they disagree, the sheet's is kept under another name.
    """
    for problem, rows in weights.problems.groupby("problem", sort=False):
        names = rows["specimen"].fillna("(no name)").unique()
        warn(f"Weights sheet, {problem}: {listed(names, _MOST_NAMES_IN_A_WARNING)}.")

    specimens = _set_aside(specimens, WEIGHT_COLUMNS, "the weights sheet's")
    sheet = weights.table
    if "export" in specimens:  # the sheet's has served to match the names
        sheet = sheet.drop(columns=[name for name in sheet.columns if key(name) == "export"])
    shared = specimens.columns.intersection(sheet.columns)
    added = sheet.drop(columns=shared)
    for name in shared:
        in_frames = specimens[name]
        in_sheet = sheet[name]
        specimens[name] = in_sheet if in_frames.isna().all() else in_frames.combine_first(in_sheet)
        differs = in_frames.notna() & in_sheet.notna() & (in_frames.astype(object) != in_sheet.astype(object))
        if differs.any():
            added[f"{name}_sheet"] = in_sheet
            warn(
                f"The weights sheet gives another `{name}` for {listed(specimens['specimen'][differs])}; "
                f"it is kept as `{name}_sheet`."
            )
    return specimens.join(added)
