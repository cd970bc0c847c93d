"""The columns that a specimen takes over from its frames and from the weights sheet."""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import listed, warn
from pybiomass.io.weights import WEIGHT_COLUMNS, Weights
from pybiomass.measuring.columns import CENTROID, SIZE_COLUMNS, TRACK, WINDOW, millimetre_name
from pybiomass.measuring.flags import FRAME_FLAGS

# These describe a frame and not its animal, even where the animal has only one frame.
_NEVER_CARRIED = {
    *TRACK,
    *WINDOW,
    *CENTROID,
    *FRAME_FLAGS,
    *map(millimetre_name, SIZE_COLUMNS),
    "time",
    "path",
    "position_px",
    "sinking_axis",
    "width_px",
    "height_px",
    "flag_not_in_table",
}
_MOST_NAMES_IN_A_WARNING = 20


def with_frames_columns(specimens: pd.DataFrame, frames: pd.DataFrame) -> pd.DataFrame:
    """`specimens`, which is indexed by name, with those other columns of the frames that describe the animal.

    A flag is raised if any of the animal's frames has it. A column that says nothing of any animal is left out.
    """
    names = [name for name in frames.columns if name not in _NEVER_CARRIED and name not in specimens]
    flag_names = [name for name in names if str(name).startswith("flag_")]
    value_names = [name for name in names if name not in flag_names and frames[name].notna().any()]

    animals = frames.groupby("specimen", sort=False)
    values = _constant_values(animals[value_names].first(), differs=animals[value_names].nunique() > 1)
    flags = animals[flag_names].any()
    return specimens.join(values).join(flags.loc[:, flags.any()])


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

    specimens = specimens.drop(columns=WEIGHT_COLUMNS, errors="ignore")
    shared = specimens.columns.intersection(weights.table.columns)
    added = weights.table.drop(columns=shared)
    for name in shared:
        in_frames = specimens[name]
        in_sheet = weights.table[name]
        specimens[name] = in_sheet if in_frames.isna().all() else in_frames.combine_first(in_sheet)
        differs = in_frames.notna() & in_sheet.notna() & (in_frames.astype(object) != in_sheet.astype(object))
        if differs.any():
            added[f"{name}_sheet"] = in_sheet
            warn(
                f"The weights sheet gives another `{name}` for {listed(specimens['specimen'][differs])}; "
                f"it is kept as `{name}_sheet`."
            )
    return specimens.join(added)
