"""Sizes that the user supplies, in a table of their own or in a frames table of ours that they give back."""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import inform, listed, quietly, warn
from pybiomass.io.exports.frames import Source, list_frames
from pybiomass.io.files import as_path, one_or_several
from pybiomass.measuring.columns import SIZE_COLUMNS, add_millimetres, column_or_missing, millimetre_name
from pybiomass.measuring.frames import measure, read_frames
from pybiomass.measuring.origin import has_own_size

_ROUNDING = 0.01  # by which a spreadsheet may have changed a size


def supplied_rows(listed_frames: pd.DataFrame, source: Source, specimen_from: str) -> pd.Series:
    """Which of the frames of `source` come with a size of the user's, or from a table that pybiomass wrote.

    Each table is listed again by itself, because stacked on a device's table it would pass for part of that.
    """
    supplied = column_or_missing(listed_frames, "area_source").notna()
    for each in one_or_several(source, "source"):
        if isinstance(each, pd.DataFrame) or as_path(each).is_file():
            with quietly():
                table = list_frames(each, specimen_from)
            supplied |= _files(listed_frames).isin(_files(table[has_own_size(table)]))
    return supplied & ("area_px" in listed_frames)


def _files(frames: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(frames.reindex(columns=["export", "path"]).astype("str").fillna(""))


def measure_the_rest(
    frames: pd.DataFrame, supplied: pd.Series, workers: int | None, px_per_mm: float | None
) -> pd.DataFrame:
    """The listed `frames` with their sizes. Only those that are not `supplied` are measured."""
    if not supplied.any():
        return measure(frames, workers, px_per_mm=px_per_mm)
    inform(
        f"The sizes of {supplied.sum():,} frames are those in the table, and their images were not measured. "
        "To measure them, give the folder of images, or a table with no `area_px` and no `area_source`."
    )
    is_ours = column_or_missing(frames, "area_source").notna()
    parts = []
    if is_ours.any():
        parts.append(_with_millimetres_in_step(read_frames(frames[is_ours], px_per_mm=px_per_mm)))
    # Stacking has given the other rows these columns too, and they would show that the rows had been read before.
    new_rows = frames.drop(columns=["area_source", "flag_empty"], errors="ignore")
    if (supplied & ~is_ours).any():
        parts.append(read_frames(new_rows[supplied & ~is_ours], px_per_mm=px_per_mm))
    if not supplied.all():
        parts.append(measure(new_rows[~supplied], workers, px_per_mm=px_per_mm))

    stacked = pd.concat(parts, ignore_index=True)
    flags = stacked.filter(regex="^flag_").eq(True)
    if stacked["area_source"].nunique() > 1:
        warn(
            "Some areas are from the table, and others were measured here: see `area_source`. "
            "They can be compared only if both were outlined alike."
        )
    return stacked.drop(columns=flags.columns).join(flags)


def _with_millimetres_in_step(frames: pd.DataFrame) -> pd.DataFrame:
    """A size that was edited in one unit is out of date in the other. All that follows rests on the pixels."""
    if "px_per_mm" not in frames:
        return frames
    given = frames.filter([millimetre_name(name) for name in SIZE_COLUMNS]).apply(pd.to_numeric, errors="coerce")
    frames = frames.copy()
    add_millimetres(frames, pd.to_numeric(frames["px_per_mm"], errors="coerce"))
    disagree = ((given / frames[given.columns] - 1).abs() > _ROUNDING).any(axis=1)
    if disagree.any():
        warn(
            f"In frames of {listed(frames['specimen'][disagree].unique())}, the sizes in pixels and in millimetres "
            "disagree. Those in pixels are used."
        )
    return frames
