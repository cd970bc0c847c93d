"""The frames table: a row for each image."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_between, check_columns, whole_number
from pybiomass.io.export import KEY_COLUMNS, Source, list_frames, standardize
from pybiomass.io.files import PathLike, as_path, atomic
from pybiomass.jobs import configured
from pybiomass.measuring.flags import (
    AREA_TOLERANCE,
    FRAME_FLAGS,
    WINDOW,
    area_outliers,
    flag,
    repeated_rows,
    track_codes,
)
from pybiomass.measuring.speed import positions
from pybiomass.parallel import map_threads, progress_bar

SIZE_COLUMNS = ["area_px", "filled_area_px", "perimeter_px", "feret_px"]


def read_frames(
    source: Source, *, px_per_mm: float | None = None, area_tolerance: float = AREA_TOLERANCE
) -> pd.DataFrame:
    """Read the device's own measurements. No image is needed.

    Parameters
    ----------
    source
        An export folder, or one table: the device's, AquaMonitor's, or a frames table written by pybiomass.
    px_per_mm
        The scale. Millimetre columns are added when it is given.
    area_tolerance
        A frame is flagged when its area is this far, as a share, from its track's median, and also an outlier there.

    Returns
    -------
    A data frame with a row for each frame.
    """
    _check_settings(px_per_mm, area_tolerance)
    frames = standardize(source, ["specimen", "area_px"]) if isinstance(source, pd.DataFrame) else list_frames(source)
    if "area_px" not in frames:
        raise InputError(
            f"'{source}' has no table of the device's measurements. Use `measure` to take them from images."
        )
    track = track_codes(frames)
    if "area_source" not in frames:
        frames["area_source"] = "device"
        frames["flag_repeated"] = flag(frames, "flag_repeated") | repeated_rows(frames, track)
        frames["flag_empty"] = ~(frames["area_px"] > 0) & ~flag(frames, "flag_not_in_table")
        frames["area_px"] = frames["area_px"].where(frames["area_px"] > 0)
    if "position_px" not in frames and set(WINDOW) <= set(frames.columns):
        frames[["position_px", "sinking_axis"]] = positions(frames)
    return _finished(frames, track, px_per_mm, area_tolerance)


def measure(
    source: Source,
    workers: int | None = None,
    *,
    px_per_mm: float | None = None,
    overlays: PathLike | None = None,
    specimen_from: str = "auto",
    min_area_px: float = 100,
    rival_share: float = 0.15,
    area_tolerance: float = AREA_TOLERANCE,
    cache: PathLike | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Measure the animal in every frame, from the pixels.

    A frame that is missing, damaged or empty keeps its row, with no area and a flag.

    Parameters
    ----------
    source
        An export folder, a folder of ordinary images, or a table with `path` and `specimen`, whose other columns are
        carried along.
    workers
        The number of threads; every core by default. The result does not depend on it.
    px_per_mm
        The scale. Millimetre columns are added when it is given.
    overlays
        A folder in which to draw contact sheets of the outlines.
    specimen_from
        For images with no table: "file" if each image is an animal, "folder" if each folder is, or "auto".
    min_area_px
        Smaller objects are dust. A frame with nothing larger is empty.
    rival_share
        A frame is flagged as holding several objects when the second is this share of the animal's area.
    area_tolerance
        A frame is flagged when its area is this far, as a share, from its track's median, and also an outlier there.
    cache, scheduler
        As for `configure`: a folder from which the work resumes, and the address of a Dask scheduler.

    Returns
    -------
    A data frame with a row for each frame.
    """
    _check_settings(px_per_mm, area_tolerance)
    check_between("min_area_px", min_area_px, 0)
    check_between("rival_share", rival_share, 0)
    frames = list_frames(source, specimen_from)
    if frames["path"].isna().all():
        raise InputError("None of the table's images was found. Use `read_frames` for the device's own measurements.")
    with configured(cache, scheduler):
        frames = _measure_listed(frames, workers, min_area_px, rival_share)
    frames = _finished(frames, track_codes(frames), px_per_mm, area_tolerance)
    if overlays is not None:
        draw_overlays(frames, overlays, workers=workers, min_area_px=min_area_px)
    return frames


def _measure_listed(frames: pd.DataFrame, workers: int | None, min_area_px: float, rival_share: float) -> pd.DataFrame:
    """Replace the device's numbers in `frames` by those of the pixels."""
    from pybiomass.measuring.pixels import measure_files

    if "flag_empty" not in frames:
        frames["flag_repeated"] = flag(frames, "flag_repeated") | repeated_rows(frames, track_codes(frames))
    seen = measure_files(frames["path"], min_area_px, workers)
    for name in [*SIZE_COLUMNS, "centroid_x_px", "centroid_y_px", "width_px", "height_px"]:
        frames[name] = seen[name]
    frames["area_source"] = "measured"
    frames["flag_unreadable"] = seen["width_px"].isna()
    frames["flag_empty"] = seen["area_px"].isna() & seen["width_px"].notna()
    frames["flag_edge"] = seen["touches_edge"] == 1
    frames["flag_multiple"] = seen["rival_area_px"] >= np.maximum(rival_share * seen["area_px"], min_area_px / 2)
    if set(WINDOW) <= set(frames.columns):
        scale = (frames["roi_right_px"] - frames["roi_left_px"]) / seen["width_px"]
        frames["flag_resized"] = (scale - 1).abs() > 0.05
        frames[["position_px", "sinking_axis"]] = positions(frames, scale.where(frames["flag_resized"], 1.0))
        frames["position_px"] = frames["position_px"].mask(frames["flag_empty"])
    return frames


def draw_overlays(
    frames: pd.DataFrame,
    folder: PathLike,
    *,
    per_track: int | None = None,
    workers: int | None = None,
    min_area_px: float = 100,
) -> list[Path]:
    """Draw contact sheets of the frames with their outlines, areas and flags.

    Parameters
    ----------
    frames
        A table from `measure`.
    folder
        Where the sheets go, as overlays-0001.jpg and so on.
    per_track
        Draw only this many frames of each run and camera, besides the flagged ones. All by default.
    workers
        The number of threads; every core by default.
    min_area_px
        As given to `measure`.

    Returns
    -------
    The paths of the sheets.
    """
    from pybiomass.measuring.overlays import COLUMNS, ROWS, contact_sheet

    check_columns(frames, ["path", "specimen", "run", "camera", "area_px"], "The frames table")
    if per_track is not None:
        early = frames.groupby(track_codes(frames)).cumcount() < whole_number("per_track", per_track, 0)
        frames = frames[early | frames.filter(FRAME_FLAGS).any(axis=1)]
    frames = frames.sort_values(["specimen", "run", "camera", "time"], kind="stable")
    size = COLUMNS * ROWS
    sheets = [as_path(folder, "folder") / f"overlays-{page + 1:04}.jpg" for page in range(-(-len(frames) // size))]

    def draw(page: int) -> None:
        with atomic(sheets[page]) as scratch:
            contact_sheet(frames.iloc[page * size : (page + 1) * size], min_area_px).save(
                scratch, quality=88, subsampling=0
            )

    with progress_bar("Drawing overlays", len(sheets), "sheets") as bar:
        for _ in map_threads(draw, range(len(sheets)), workers):
            bar.update()
    return sheets


def add_millimetres(table: pd.DataFrame, px_per_mm: float) -> None:
    """Add the scale, and a millimetre column for each size and speed."""
    table["px_per_mm"] = float(px_per_mm)
    for name in [*SIZE_COLUMNS, "speed_px_s", "speed_se_px_s"]:
        if name in table:
            power, unit = (2, "mm2") if "area" in name else (1, "mm")
            table[name.replace("px", unit)] = table[name] / px_per_mm**power


def _check_settings(px_per_mm: float | None, area_tolerance: float) -> None:
    check_between("area_tolerance", area_tolerance, 0)
    if px_per_mm is not None:
        check_between("px_per_mm", px_per_mm, 0)


def _finished(frames: pd.DataFrame, track: pd.Series, px_per_mm: float | None, area_tolerance: float) -> pd.DataFrame:
    """Add the remaining flags and units, and put the columns in order: keys, measurements, the rest, flags."""
    first = [*KEY_COLUMNS, *SIZE_COLUMNS, "position_px"]
    frames = frames.reindex(columns=list(dict.fromkeys([*first, *frames.columns])))
    frames["flag_area_outlier"] = area_outliers(frames, track, area_tolerance)
    flags = list(dict.fromkeys([*FRAME_FLAGS, *frames.filter(regex="^flag_").columns]))
    for name in FRAME_FLAGS:
        frames[name] = flag(frames, name)
    if px_per_mm is not None:
        add_millimetres(frames, px_per_mm)
    return frames[[name for name in frames.columns if name not in flags] + flags]
