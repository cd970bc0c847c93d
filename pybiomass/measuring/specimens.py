"""From frames to tracks (one camera's view of one drop) and specimens (one animal)."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_between, listed, warn, whole_number
from pybiomass.io.export import standardize
from pybiomass.io.files import PathLike
from pybiomass.io.weights import WEIGHT_COLUMNS, read_weights
from pybiomass.measuring.flags import AREA_TOLERANCE, FRAME_FLAGS, TRACK, WINDOW, area_outliers, flag, track_codes
from pybiomass.measuring.frames import SIZE_COLUMNS, add_millimetres
from pybiomass.measuring.speed import track_speeds

_TRIMMED = 0.1  # of a track's frames, at each end, after the outliers are gone
_TRACK_SD = 0.02  # even well-timed tracks of one animal differ by about this share
_PER_FRAME = {"run", "camera", "time", "path", "position_px", "centroid_x_px", "centroid_y_px", "width_px", "height_px",
              "sinking_axis", *WINDOW, *FRAME_FLAGS, "flag_not_in_table"}  # fmt: skip


def tracks(frames: pd.DataFrame) -> pd.DataFrame:
    """Area and sinking speed for each run and camera.

    Parameters
    ----------
    frames
        A table from `measure` or `read_frames`.

    Returns
    -------
    A data frame with a row for each run and camera. `speed_px_s` is a robust line through position against time, and
    `speed_px_frame` is the main paper's equation 6.
    """
    return _tracks(_checked(frames))


def summarize(
    frames: pd.DataFrame,
    masses: PathLike | pd.DataFrame | None = None,
    *,
    unit: str | None = None,
    mass_column: str | None = None,
    specimen_column: str | None = None,
    decimal: str | None = None,
    worksheet: str | None = None,
    px_per_mm: float | None = None,
    min_frames: int = 4,
    min_speed_px_s: float = 5.0,
    speed_ratio: float = 1.3,
    camera_area_ratio: float = 2.5,
    drop_area_ratio: float = 1.5,
) -> pd.DataFrame:
    """Summarize the frames of each animal, and join its weight.

    Parameters
    ----------
    frames
        A table from `measure` or `read_frames`.
    masses
        The weights sheet, as a file or a data frame. Its other columns are carried along. Weights that cannot be
        used are named in a warning, and listed by `check_masses`.
    unit
        "mg", "µg", "ug" or "g", needed where the sheet's header gives none.
    mass_column
        The sheet's column of weights, needed where it has several.
    specimen_column
        The sheet's column of names, needed where several could be it.
    decimal
        "." or ",", needed where the sheet's numbers could be read both ways.
    worksheet
        The worksheet, needed where a workbook holds several tables.
    px_per_mm
        The scale. Millimetre columns are added when it is given.
    min_frames
        A sequence is short when no camera has this many usable frames of one drop.
    min_speed_px_s
        An animal that is slower, or is not clearly moving down, is not sinking.
    speed_ratio
        Cameras or drops disagree when their speeds differ by this factor.
    camera_area_ratio
        Cameras disagree when their areas differ by this factor.
    drop_area_ratio
        Drops disagree when their areas differ by this factor.

    Returns
    -------
    A data frame with a row for each specimen, in order of first appearance.
    """
    min_frames = whole_number("min_frames", min_frames, 1)
    check_between("min_speed_px_s", min_speed_px_s, 0)
    ratios = {"speed_ratio": speed_ratio, "camera_area_ratio": camera_area_ratio, "drop_area_ratio": drop_area_ratio}
    for name, ratio in ratios.items():
        check_between(name, ratio, 1)
    frames = _checked(frames)
    each = _tracks(frames)
    animals = each.groupby("specimen", sort=False)
    table = animals.agg(taxon=("taxon", "first"), n_runs=("run", "nunique"), n_frames=("n_frames", "sum"),
                        n_frames_used=("n_frames_used", "sum"))  # fmt: skip
    table = table.join(animals[each.columns.intersection(SIZE_COLUMNS)].mean())
    each = each[each["n_frames_used"].gt(0) | animals["n_frames_used"].transform("sum").eq(0)]  # less false triggers
    table = table.join(_pooled_speed(each, min_speed_px_s))
    table["flag_no_area"] = table["area_px"].isna()
    table["flag_short_sequence"] = animals["n_frames_used"].max() < min_frames
    table["flag_cameras_disagree"] = _disagree(each, "run", "camera", camera_area_ratio, speed_ratio, min_speed_px_s)
    table["flag_drops_disagree"] = _disagree(each, None, "run", drop_area_ratio, speed_ratio, min_speed_px_s)
    for name in ("flag_edge", "flag_multiple"):
        table[name] = flag(frames, name).groupby(frames["specimen"], sort=False).mean() > 0.5
    table = table.join(_carried(frames, table)).reset_index()
    if masses is not None:
        sheet = {"unit": unit, "mass_column": mass_column, "specimen_column": specimen_column, "decimal": decimal}
        table = _with_weights(table, masses, worksheet=worksheet, **sheet)
    if "mass_mg" not in table:
        table["mass_mg"] = np.nan
    if px_per_mm is None and "px_per_mm" in table and table["px_per_mm"].nunique() == 1:
        px_per_mm = table["px_per_mm"].max()
    if px_per_mm is not None:
        check_between("px_per_mm", px_per_mm, 0)
        add_millimetres(table, px_per_mm)
    return table[sorted(table.columns, key=lambda name: str(name).startswith("flag_"))]


def check_masses(
    frames: pd.DataFrame,
    masses: PathLike | pd.DataFrame,
    *,
    unit: str | None = None,
    mass_column: str | None = None,
    specimen_column: str | None = None,
    decimal: str | None = None,
    worksheet: str | None = None,
) -> pd.DataFrame:
    """List every weight that is unmatched, duplicated, zero, negative or not a number.

    Parameters
    ----------
    frames
        A frames or specimens table.
    masses
        The weights sheet, as a file or a data frame.
    unit, mass_column, specimen_column, decimal, worksheet
        As for `summarize`.

    Returns
    -------
    A data frame with `specimen`, `problem` and `value`; it has no rows if all is well.
    """
    names = standardize(frames.filter(["specimen"]), ["specimen"])["specimen"].drop_duplicates()
    sheet = {"unit": unit, "mass_column": mass_column, "specimen_column": specimen_column, "decimal": decimal}
    return read_weights(masses, names, worksheet=worksheet, **sheet).problems


def _checked(frames: pd.DataFrame) -> pd.DataFrame:
    frames = standardize(frames, ["specimen", "area_px"])
    if frames.empty:
        raise InputError("The frames table has no rows.")
    for name in ["position_px", *frames.columns.intersection(SIZE_COLUMNS)]:
        try:
            frames[name] = frames[name].astype(float) if name in frames else np.nan
        except (ValueError, TypeError) as error:
            raise InputError(f"The frames table's `{name}` must hold numbers.") from error
    return frames


def usable_frames(frames: pd.DataFrame, track: pd.Series) -> pd.Series:
    """The frames that a specimen's area rests on."""
    outlier = (
        flag(frames, "flag_area_outlier")
        if "flag_area_outlier" in frames
        else area_outliers(frames, track, AREA_TOLERANCE)
    )
    usable = (frames["area_px"] > 0) & ~outlier & ~flag(frames, "flag_repeated")
    # Some animals lie against the wall, or sink beside debris, for a whole run. Those frames are all that there is.
    clean = usable & ~flag(frames, "flag_edge") & ~flag(frames, "flag_multiple")
    return clean.where(2 * clean.groupby(track).transform("sum") >= usable.groupby(track).transform("sum"), usable)


def _tracks(frames: pd.DataFrame) -> pd.DataFrame:
    track = track_codes(frames)
    usable = usable_frames(frames, track)
    table = frames[[*TRACK, "taxon"]].groupby(track).first()
    table["n_frames"], table["n_frames_used"] = track.value_counts(), usable.groupby(track).sum()
    area = frames["area_px"].where(usable).groupby(track)
    count = area.transform("count")
    rank, cut = area.rank(method="first"), np.floor(_TRIMMED * count)
    kept = (rank > cut) & (rank <= count - cut)
    sizes = frames.filter(SIZE_COLUMNS)[kept].groupby(track[kept]).mean()
    return table.join(sizes).join(track_speeds(frames, track)).reset_index(drop=True)


def _pooled_speed(each: pd.DataFrame, min_speed: float) -> pd.DataFrame:
    """Each specimen's speed from the tracks in which it sinks, or from all timed ones if it never does."""
    specimen, speed = each["specimen"], each["speed_px_s"]
    sinking = speed > np.maximum(min_speed, 2 * each["speed_se_px_s"])
    sinks = sinking.groupby(specimen).transform("any")
    used = speed.notna() & (sinking | ~sinks)
    typical = speed.where(used).groupby(specimen).transform("mean")
    weight = (1 / (each["speed_se_px_s"] ** 2 + (_TRACK_SD * typical) ** 2)).where(used)
    total, count = weight.groupby(specimen).sum(min_count=1), used.groupby(specimen).sum()
    mean = (weight * speed).groupby(specimen).sum() / total
    scatter = (weight * (speed - specimen.map(mean)) ** 2).groupby(specimen).sum() / (count - 1).where(count > 1)
    return pd.DataFrame(
        {
            "speed_px_s": mean,
            "speed_se_px_s": np.sqrt(np.fmax(scatter, 1) / total),
            "speed_px_frame": each["speed_px_frame"].where(sinking | ~sinks).groupby(specimen).mean(),
            "speed_lower_px_s": each["speed_lower_px_s"].groupby(specimen).max().where(mean.isna()),
            "flag_not_sinking": mean.notna() & ~sinking.groupby(specimen).any(),
        }
    )


def _disagree(
    each: pd.DataFrame, within: str | None, between: str, area_ratio: float, speed_ratio: float, least: float
) -> pd.Series:
    """By specimen: whether the levels of `between` differ by more than the ratios, within any level of `within`."""
    keys = ["specimen", within] if within else ["specimen"]
    means = each.groupby([*keys, between], dropna=False)[["area_px", "speed_px_s"]].mean().clip(lower=least)
    groups = means.groupby(level=keys)
    apart = (groups.max() / groups.min()).gt([area_ratio, speed_ratio]).any(axis=1)
    return apart.groupby(level="specimen").any()


def _carried(frames: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """The frames' other columns, where they describe the animal: those with one value for each specimen."""
    derived = {name.replace("px", unit) for name in SIZE_COLUMNS for unit in ("mm", "mm2")}
    names = [name for name in frames.columns if name not in {"specimen", *table.columns, *_PER_FRAME, *derived}]
    flags = [name for name in names if str(name).startswith("flag_")]
    names = [name for name in names if name not in flags and frames[name].notna().any()]
    animals = frames.groupby("specimen", sort=False)
    carried, varying = animals[names].first(), animals[names].nunique() > 1
    # A value that differs within a few animals is a slip, and unknown for those; one that mostly differs is per frame.
    slips = varying.columns[varying.any() & (varying.mean() < 0.5)]
    for name in slips:
        warn(
            f"`{name}` differs between the frames of {listed(varying.index[varying[name]])}, and is left missing there."
        )
        carried[name] = carried[name].mask(varying[name])
    raised = animals[flags].any()
    return carried.loc[:, varying.mean() < 0.5].join(raised.loc[:, raised.any()])


def _with_weights(table: pd.DataFrame, masses: PathLike | pd.DataFrame, **sheet: Any) -> pd.DataFrame:
    weights, problems = read_weights(masses, table["specimen"], **sheet)
    for problem, rows in problems.groupby("problem", sort=False):
        warn(f"Weights sheet, {problem}: {listed(rows['specimen'].fillna('(no name)').unique(), 20)}.")
    table = table.drop(columns=table.columns.intersection(WEIGHT_COLUMNS))
    for name in table.columns.intersection(weights.columns):
        ours, theirs = table[name], weights.pop(name)
        table[name] = theirs if ours.isna().all() else ours.combine_first(theirs)
        differ = ours.notna() & theirs.notna() & (ours.astype(object) != theirs.astype(object))
        if differ.any():
            weights[f"{name}_sheet"] = theirs
            warn(
                f"The weights sheet gives another `{name}` for {listed(table['specimen'][differ])}; "
                f"it is kept as `{name}_sheet`."
            )
    return table.join(weights)
