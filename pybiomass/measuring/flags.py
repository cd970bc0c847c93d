"""The quality flags of frames and specimens: what each means, and when it is raised.

To add a frame flag, put its sentence in `FLAG_MEANINGS` and its name in `FRAME_FLAGS`, and raise it in `image_flags`
if it needs the pixels, or else in `table_flags`. If such frames should not count, say so in `usable_frames`.

To add a specimen flag, put its sentence in `FLAG_MEANINGS` and raise it in `specimen_flags`.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pybiomass.errors import check_between, whole_number
from pybiomass.io.stretches import group_numbers, order_in_time, starts_stretch
from pybiomass.measuring.by_track import any_in_track, count_in_track, median_in_track, with_cameras
from pybiomass.measuring.columns import CENTROID, SIZE_COLUMNS, WINDOW, column_or_missing, has_window
from pybiomass.measuring.origin import PHOTOGRAPHS

FLAG_MEANINGS: dict[str, str] = {
    # Of specimens: see `specimen_flags`.
    "flag_no_area": "No frame gave an area, so there is no estimate.",
    "flag_short_sequence": "Few frames. The speed is rough, bounded or unknown, and the interval allows for that.",
    "flag_not_sinking": "It floated or stuck, and is estimated from area alone.",
    "flag_interrupted": "It stuck or slid for part of its run, or the clock stepped. Its speed is of the free fall.",
    "flag_cameras_disagree": "The two cameras' areas or speeds differ much.",
    "flag_drops_disagree": "Repeated drops differ much. They may be two animals under one name.",
    # Of frames: see `image_flags` and `table_flags`.
    "flag_edge": "It touches the image's edge or a wall, and may be cut off.",
    "flag_multiple": "Something else of some size is in the image.",
    "flag_resized": "The image has another size than the device's table says, so its pixels may be at another scale.",
    "flag_unreadable": "The image is missing, damaged, or in a format that is not read. Not used.",
    "flag_empty": "Nothing larger than dust. Not used.",
    "flag_area_outlier": "The area is out of line with its run. Not used.",
    "flag_repeated": "The device repeated an earlier row. Not used.",
    # Of animals on a tray: see trays/touching.py.
    "flag_touching": "It was parted from an animal that it touched, or its shape may be that of several.",
    # Raised as the export and the weights sheet are read, in the folder io.
    "flag_summary_only": "Only the device's summary of the run was at hand.",
    "flag_not_in_table": "The device's table lacks this image, so its position is unknown.",
    "flag_bad_mass": "Its weight could not be used.",
    # Raised by the corrections sheet: see corrections.py.
    "flag_size_corrected": "A size was given by hand, in place of the measured one.",
    "flag_taxon_corrected": "Its taxon was given by hand.",
    "flag_sample_corrected": "Its sample was given by hand.",
}

# Every frames table has these. Any other flag of a frame also passes to its specimen.
FRAME_FLAGS = ["flag_unreadable", "flag_empty", "flag_edge", "flag_multiple", "flag_area_outlier", "flag_repeated"]

AREA_TOLERANCE = 0.25
SD_PER_MAD = 1.4826  # a normal distribution's standard deviation, in median absolute deviations
_OUTLIER_SDS = 4
_LEAST_FRAMES_TO_JUDGE = 3  # in a track
_FALSE_TRIGGER_RATIO = 2.5  # between the area in a track too short to judge and that in the camera's longer tracks
_RESIZE_TOLERANCE = 0.05
_FILLING_SHARE = 0.8  # of both the width and the height of an image
CAMERA_PIXELS = 300_000  # no camera takes smaller pictures


def flag(table: pd.DataFrame, name: str) -> pd.Series:
    """A flag column, which is all False if the table lacks it."""
    if name not in table:
        return pd.Series(False, table.index)
    return table[name].fillna(False).astype(bool)


def chosen_places(frames: pd.DataFrame) -> list[tuple[float, float] | None]:
    """The centroid of what was measured in each frame that holds several objects, by which to outline it again."""
    places = frames.reindex(columns=CENTROID).apply(pd.to_numeric, errors="coerce")
    is_chosen = flag(frames, "flag_multiple") & places.notna().all(axis=1)
    return [(x, y) if chosen else None for (x, y), chosen in zip(places.to_numpy().tolist(), is_chosen, strict=True)]


def track_codes(frames: pd.DataFrame) -> pd.Series:
    """For each frame, the number of its track: one camera's view of one drop."""
    run = group_numbers(frames["specimen"], frames["run"])
    return pd.Series(with_cameras(run, frames["camera"]), frames.index, copy=False)


# Frames


def image_flags(frames: pd.DataFrame, measured: pd.DataFrame, min_area_px: float, rival_share: float) -> pd.DataFrame:
    """The flags that need the pixels. `measured` comes from `measure_frames`, and has a row for each of `frames`."""
    readable = measured["width_px"].notna()
    least_rival = np.maximum(rival_share * measured["area_px"], min_area_px / 2)

    flags = pd.DataFrame(index=frames.index)
    flags["flag_unreadable"] = ~readable
    flags["flag_empty"] = readable & measured["area_px"].isna()
    flags["flag_edge"] = (measured["touches_edge"] == 1) & ~tight_crops(frames, measured)
    flags["flag_multiple"] = (measured["rival_area_px"] >= least_rival) | measured["is_in_doubt"]
    if has_window(frames):
        flags["flag_resized"] = (window_scale(frames, measured) - 1).abs() > _RESIZE_TOLERANCE
    return flags


def tight_crops(frames: pd.DataFrame, measured: pd.DataFrame) -> pd.Series:
    """The photographs that were cut to fit their animal, which then touches the edges and is whole.

    An animal that overflows a camera's frame fills it too. The other images tell these apart: crops differ in size.
    """
    is_photograph = frames["image_source"] == PHOTOGRAPHS
    fills = measured["spanned_share"] >= _FILLING_SHARE
    sizes = measured.groupby(["width_px", "height_px"])
    alike = sizes["spanned_share"].transform("size")
    is_large = measured["width_px"] * measured["height_px"] >= CAMERA_PIXELS
    others_do_not_fill = sizes["spanned_share"].transform("median") < _FILLING_SHARE
    is_cameras_size = (alike >= _LEAST_FRAMES_TO_JUDGE) & (is_large | others_do_not_fill)
    among_crops = fills[is_photograph & ~is_cameras_size].mean() > 0.5
    return is_photograph & ~is_cameras_size & (fills | among_crops)


def table_flags(frames: pd.DataFrame, track: pd.Series, area_tolerance: float) -> pd.DataFrame:
    """The flags that need only the frames table, whether its sizes are the device's or were measured from pixels."""
    flags = pd.DataFrame(index=frames.index)
    flags["flag_area_outlier"] = area_outliers(frames, track, area_tolerance)
    return flags


def usable_frames(frames: pd.DataFrame, track: pd.Series) -> pd.Series:
    """The frames that a specimen's sizes rest on."""
    if "flag_area_outlier" in frames:
        outlier = flag(frames, "flag_area_outlier")
    else:
        outlier = area_outliers(frames, track, AREA_TOLERANCE)
    usable = (frames["area_px"] > 0) & ~outlier & ~flag(frames, "flag_repeated")

    # Some animals lie against the wall, or sink beside debris, for a whole run. Those frames are all that there is.
    clean = usable & ~flag(frames, "flag_edge") & ~flag(frames, "flag_multiple")
    if clean.equals(usable):
        return usable
    codes = track.to_numpy()
    mostly_clean = count_in_track(clean.to_numpy(bool), codes) >= count_in_track(usable.to_numpy(bool), codes) / 2
    return clean.where(mostly_clean, usable)


def window_scale(frames: pd.DataFrame, measured: pd.DataFrame) -> pd.Series:
    """The device's pixels per pixel of the image. It is 1 unless the image has been resized."""
    return (frames["roi_right_px"] - frames["roi_left_px"]) / measured["width_px"]


def empty_rows(frames: pd.DataFrame) -> pd.Series:
    """`flag_empty` where the sizes are the device's: the rows of its table that have no positive area."""
    return ~(frames["area_px"] > 0) & ~flag(frames, "flag_not_in_table")


def repeated_rows(frames: pd.DataFrame, track: pd.Series) -> pd.Series:
    """`flag_repeated`: rows listed twice, or that repeat the device's previous sizes and window under a later time."""
    listed_twice = flag(frames, "flag_repeated")
    if "area_px" not in frames or not has_window(frames):
        return listed_twice
    codes = track.to_numpy()
    order = order_in_time(codes, frames["time"])
    rows, previous = order[1:], order[:-1]
    numbers = frames.filter([*WINDOW, *SIZE_COLUMNS])
    for values in [*(column.to_numpy(float) for _, column in numbers.items() if column.count()), codes]:
        is_same = values[rows] == values[previous]
        rows, previous = rows[is_same], previous[is_same]
    like_previous = np.zeros(len(frames), bool)
    like_previous[rows] = True
    return listed_twice | (like_previous & frames["roi_top_px"].notna())


def area_outliers(frames: pd.DataFrame, track: pd.Series, tolerance: float) -> pd.Series:
    """Frames whose area is further from their track's median than both `tolerance` and four robust SDs.

    A track of one or two frames cannot judge itself. It is held against the same camera's longer tracks of that
    specimen, which catches the device's false triggers.
    """
    log_area = np.log(frames["area_px"].where(frames["area_px"] > 0)).to_numpy(float)
    codes = track.to_numpy()
    long_track = count_in_track(~np.isnan(log_area), codes) >= _LEAST_FRAMES_TO_JUDGE

    deviation = np.abs(log_area - median_in_track(log_area, codes))
    is_outlier = long_track & (deviation > np.log1p(tolerance))
    suspect = any_in_track(is_outlier, codes)
    robust_sd = SD_PER_MAD * median_in_track(deviation[suspect], codes[suspect])
    is_outlier[suspect] &= deviation[suspect] > _OUTLIER_SDS * robust_sd

    if not long_track.all():
        specimen = group_numbers(frames["specimen"])
        compared = any_in_track(~long_track, specimen)
        view = group_numbers(pd.Series(specimen[compared]), frames["camera"][compared])
        usual = median_in_track(np.where(long_track, log_area, np.nan)[compared], view)
        is_unlike = np.abs(log_area[compared] - usual) > np.log(_FALSE_TRIGGER_RATIO)
        is_outlier[compared] |= is_unlike & ~long_track[compared]
    return pd.Series(is_outlier, frames.index)


# Specimens


@dataclass(frozen=True)
class SpecimenLimits:
    """The arguments of `summarize` that say when a specimen is flagged."""

    min_frames: int
    min_speed_px_s: float
    speed_ratio: float
    camera_area_ratio: float
    drop_area_ratio: float

    def __post_init__(self) -> None:
        whole_number("min_frames", self.min_frames, 1)
        check_between("min_speed_px_s", self.min_speed_px_s, 0)
        check_between("speed_ratio", self.speed_ratio, 1)
        check_between("camera_area_ratio", self.camera_area_ratio, 1)
        check_between("drop_area_ratio", self.drop_area_ratio, 1)


def specimen_flags(frames: pd.DataFrame, tracks: pd.DataFrame, limits: SpecimenLimits) -> pd.DataFrame:
    """The flags of each specimen, indexed by its name."""
    animals = tracks.groupby("specimen", sort=False)
    timed = animals["speed_px_s"].count() > 0
    sinks = is_sinking(tracks, limits.min_speed_px_s).groupby(tracks["specimen"], sort=False).any()
    cameras = _largest_ratios(tracks, "camera", ["specimen", "run"], limits.min_speed_px_s)
    drops = _largest_ratios(tracks, "run", ["specimen"], limits.min_speed_px_s)

    flags = pd.DataFrame(index=timed.index)
    flags["flag_not_sinking"] = timed & ~sinks
    flags["flag_interrupted"] = animals["flag_interrupted"].any()
    flags["flag_no_area"] = animals["area_px"].count() == 0
    flags["flag_short_sequence"] = (animals["n_frames_used"].max() < limits.min_frames) & _was_filmed(frames)
    flags["flag_cameras_disagree"] = _exceeded(cameras, limits.camera_area_ratio, limits.speed_ratio)
    flags["flag_drops_disagree"] = _exceeded(drops, limits.drop_area_ratio, limits.speed_ratio)
    return flags.join(_in_most_frames(frames, ["flag_edge", "flag_multiple"]))


def _was_filmed(frames: pd.DataFrame) -> pd.Series:
    """For each specimen, whether its frames are a sequence, and not still photographs."""
    is_still = frames["position_px"].isna()
    if is_still.any():
        is_still &= column_or_missing(frames, "image_source").isin([PHOTOGRAPHS])
    return _shares_of_frames(is_still.to_frame("still"), frames["specimen"])["still"] < 1


def is_sinking(tracks: pd.DataFrame, min_speed_px_s: float) -> pd.Series:
    """The tracks whose speed is above both the least speed and two of its own standard errors."""
    return tracks["speed_px_s"] > np.maximum(min_speed_px_s, 2 * tracks["speed_se_px_s"])


def _largest_ratios(tracks: pd.DataFrame, between: str, within: list[str], min_speed_px_s: float) -> pd.DataFrame:
    """By specimen, the largest ratio of areas and of speeds between two levels of `between`, alike in `within`."""
    values = tracks[["area_px", "speed_px_s"]]
    alike = group_numbers(*(tracks[name] for name in within))
    levels = values.groupby(group_numbers(pd.Series(alike), tracks[between]))
    means = levels.transform("mean")
    # The ratio of two speeds near zero is only noise.
    means["speed_px_s"] = means["speed_px_s"].clip(lower=min_speed_px_s)
    groups = means.groupby(alike)
    ratios = groups.transform("max") / groups.transform("min")
    return ratios.groupby(tracks["specimen"], sort=False).max()


def _exceeded(ratios: pd.DataFrame, area_ratio: float, speed_ratio: float) -> pd.Series:
    return (ratios["area_px"] > area_ratio) | (ratios["speed_px_s"] > speed_ratio)


def _in_most_frames(frames: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    flags = pd.DataFrame({name: flag(frames, name) for name in names})
    return _shares_of_frames(flags, frames["specimen"]) > 0.5


def _shares_of_frames(flags: pd.DataFrame, specimen: pd.Series) -> pd.DataFrame:
    """For each specimen, the share of its frames that have each flag."""
    is_start = starts_stretch(specimen)
    starts = np.flatnonzero(is_start)
    counts = pd.DataFrame(
        {name: np.add.reduceat(raised.to_numpy(), starts, dtype=int) for name, raised in flags.items()}
    )
    counts["n_frames"] = np.diff(starts, append=len(specimen))
    counts = counts.groupby(pd.Index(specimen[is_start]), sort=False).sum()
    return counts[flags.columns].div(counts["n_frames"], axis=0)
