"""The frames table: a row for each image, measured from its pixels or read from the device's table."""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import InputError, check_between, check_choice, check_not_given, listed, warn, whole_number
from pybiomass.io.exports.frame_headers import KEY_COLUMNS
from pybiomass.io.exports.frames import Source, list_frames, standardize, with_export
from pybiomass.io.factors import with_levels_of
from pybiomass.io.files import PathLike, as_path, one_or_several
from pybiomass.io.outputs.pictures import Pictures
from pybiomass.io.outputs.writer import Writer
from pybiomass.jobs import configured
from pybiomass.measuring.columns import CENTROID, SIZE_COLUMNS, add_millimetres, at_one_scale_each, has_window
from pybiomass.measuring.flags import (
    AREA_TOLERANCE,
    FRAME_FLAGS,
    empty_rows,
    flag,
    image_flags,
    repeated_rows,
    table_flags,
    track_codes,
    window_scale,
)
from pybiomass.measuring.origin import PHOTOGRAPHS, has_own_size, image_sources, is_on_tray
from pybiomass.measuring.position import positions
from pybiomass.measuring.scales import PxPerMm, Scale, with_scales
from pybiomass.measuring.trays.regions import Region
from pybiomass.stats.columns import with_numbers

_DUST_PX = 100
_RIVAL_SHARE = 0.15
_FROM_PIXELS = [*SIZE_COLUMNS, *CENTROID, "width_px", "height_px", "measured_with"]


def read_frames(
    source: Source, *, px_per_mm: float | None = None, area_tolerance: float = AREA_TOLERANCE
) -> pd.DataFrame:
    """Read the device's own measurements. No image is needed.

    Parameters
    ----------
    source
        An export folder, a folder of exports, or one table: the device's, AquaMonitor's, or a frames table written by
        pybiomass; or a list of those. A data frame needs `specimen` and `area_px`.
    px_per_mm
        The scale. Millimetre columns are added when it is given.
    area_tolerance
        A frame is flagged when its area is this far, as a share, from its track's median, and also an outlier there.

    Returns
    -------
    A data frame with a row for each frame: `specimen`, `run`, `camera`, `time`, `path` and `taxon`; the sizes
    `area_px`, `filled_area_px`, `perimeter_px` and `feret_px`; `position_px` along the fall; `area_source`;
    `image_source`, where it is known; `export`, the folder that the frame came from; the table's other columns; and the
    flags.

    Notes
    -----
    The device draws its outlines by another rule than `measure`, so their areas differ. Fit and apply a model on one
    kind of area. Without the images, an animal that touches the edge or has debris beside it cannot be flagged.

    Examples
    --------
    >>> frames = pb.read_frames("export")
    >>> frames["area_source"].unique().tolist()
    ['device']
    """
    check_between("area_tolerance", area_tolerance, 0)
    if px_per_mm is not None:
        check_between("px_per_mm", px_per_mm, 0)
    source, *others = one_or_several(source, "source")
    if others:  # some may be the device's tables, and some ours
        source = pd.concat([read_frames(each, area_tolerance=area_tolerance) for each in (source, *others)])
    frames = _listed_measurements(source)
    track = track_codes(frames)
    image_source = image_sources(frames)
    if image_source.notna().any():
        frames["image_source"] = image_source
    if "area_source" not in frames:  # a table that pybiomass wrote has been through this already
        frames["area_source"] = "device"
        frames["flag_repeated"] = repeated_rows(frames, track)
        frames["flag_empty"] = empty_rows(frames)
        frames["area_px"] = frames["area_px"].where(frames["area_px"] > 0)
    if "position_px" not in frames and has_window(frames):
        frames[["position_px", "sinking_axis"]] = positions(frames)
    return _with_own_levels(_finished(frames, track, px_per_mm, area_tolerance), source)


def measure(
    source: Source,
    workers: int | None = None,
    *,
    px_per_mm: PxPerMm | None = None,
    scale_bar_mm: float | None = None,
    overlays: PathLike | None = None,
    specimen_from: str = "auto",
    region: Region | None = None,
    min_area_px: float | None = None,
    rival_share: float = _RIVAL_SHARE,
    area_tolerance: float = AREA_TOLERANCE,
    cache: PathLike | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Measure the animal in every frame, or every animal on a tray, from the pixels.

    A frame that is missing, damaged or empty keeps its row, with no area and a flag.

    Parameters
    ----------
    source
        An export folder, a folder of exports, a folder of ordinary images, or a table with `path` and `specimen`, whose
        other columns are carried along. Several may be given as a list.
    workers
        The number of threads; every core by default. The result does not depend on it.
    px_per_mm
        The scale, which adds millimetre columns: one number; or a sheet with `photograph` and its `px_per_mm`, `dpi` or
        `scale_bar_mm`; or "resolution", to trust that which a scanner wrote into each file. A table of images may have
        its own column `px_per_mm` or `scale_bar_mm`.
    scale_bar_mm
        The length of the scale bar in every photograph, from which each then gets its scale.
    overlays
        A folder in which to draw contact sheets of the outlines, or each tray with its animals numbered.
    specimen_from
        For images with no table: "file" if each image is an animal, "folder" if each folder is, or "auto". With
        "object", each image is a tray or dish: every animal in it is a specimen, such as "tray4_17", and the image is
        its `sample`. A table takes only "auto" and "object".
    region
        With "object", where to look, in pixels from the top left corner: a rectangle (left, top, right, bottom), a
        circle (x, y, radius), or a list of them. A sheet with those columns and `photograph` gives each its own. By
        default the tray's floor is found.
    min_area_px
        Smaller objects are dust, and a frame with nothing larger is empty. It is 100 by default, or more on a tray
        whose grit is larger.
    rival_share
        A frame is flagged as holding several objects when the second is this share of the animal's area.
    area_tolerance
        A frame is flagged when its area is this far, as a share, from its track's median, and also an outlier there.
    cache
        A folder in which results are kept. Interrupted work then resumes, and unchanged images are not read again.
    scheduler
        The address of a Dask scheduler, such as "tcp://node1:8786", whose workers then do the measuring.
    overwrite
        Whether the `overlays` may replace a sheet that has been edited, or another file of its name.

    Returns
    -------
    A data frame with a row for each frame: `specimen`, `run`, `camera`, `time`, `path` and `taxon`; the sizes
    `area_px`, `filled_area_px`, `perimeter_px` and `feret_px`; `position_px` along the fall; the centroid and the
    image's size; `area_source`, `image_source` and `measured_with`, which record how the frame was made; `export`, the
    folder that it came from; the table's other columns; and the flags. An animal on a tray is one frame, and also has
    `sample`, its `outline` in the photograph, and `flag_touching`.

    Notes
    -----
    The animal is the largest object that differs from a smooth background, other than a wall, a shadow, a bubble or a
    scale bar. In a sequence it is what sinks. That misleads on a textured background, and where something touches the
    animal: look at the `overlays`. With no scale, images of different magnifications cannot be compared.

    Examples
    --------
    >>> frames = pb.measure("export", px_per_mm=50)
    >>> frames["specimen"].nunique()
    40
    >>> frames.filter(regex="^area").columns.tolist()
    ['area_px', 'area_source', 'area_mm2']
    """
    scale = Scale(px_per_mm, scale_bar_mm)
    check_between("area_tolerance", area_tolerance, 0)
    check_tray_arguments(specimen_from, region, min_area_px)
    check_between("rival_share", rival_share, 0)
    if workers is not None:
        whole_number("workers", workers, 1)
    check_choice("overwrite", overwrite, [True, False])
    check_not_given("without `overlays`", overwrite=overwrite and overlays is None)
    if overlays is not None:
        overlays = as_path(overlays, "overlays")
    elif scheduler is not None:
        check_not_given("where a `scheduler`'s own workers do the measuring", workers=workers is not None)

    if specimen_from == "object":
        check_not_given("to trays", rival_share=rival_share != _RIVAL_SHARE)
        pictures = None if overlays is None else Pictures(overlays, "overlays", Writer(overwrite=overwrite))
        with configured(cache, scheduler):
            return animals_on_trays(source, region, min_area_px, workers, scale, pictures)

    min_area_px = _DUST_PX if min_area_px is None else min_area_px
    frames = _listed_images(source, specimen_from)
    if overlays is not None:
        from pybiomass.measuring.overlays import checked_sheets, draw_sheets  # deferred: it loads OpenCV

        sheets = checked_sheets(overlays, len(frames), Writer(overwrite=overwrite))
    track = track_codes(frames)
    if "flag_empty" not in frames:  # the sizes are still the device's own, in which its repeats can be seen
        frames["flag_repeated"] = repeated_rows(frames, track)
    with configured(cache, scheduler):
        frames = with_scales(frames, scale, workers)
        frames = _with_measurements(frames, workers, min_area_px, rival_share)
    frames = _finished(frames, track, frames.get("px_per_mm"), area_tolerance)

    if overlays is not None:
        try:
            with configured(cache, scheduler):
                draw_sheets(frames, sheets, workers, min_area_px)
        except InputError as error:  # a sheet was opened meanwhile, say, which must not cost the measurements
            warn(f"The overlays were not all drawn. {error}")
    return _with_own_levels(frames, source)


def check_tray_arguments(specimen_from: str, region: Region | None, min_area_px: float | None) -> None:
    check_not_given('without specimen_from="object"', region=region is not None and specimen_from != "object")
    if min_area_px is not None:
        check_between("min_area_px", min_area_px, 0)


def animals_on_trays(
    source: Source,
    region: Region | None,
    min_area_px: float | None,
    workers: int | None,
    scale: Scale,
    overlays: Pictures | None,
) -> pd.DataFrame:
    """The frames table of photographs of many animals. Any `overlays` are drawn even if no animal is found."""
    # Deferred: these load OpenCV and scikit-image.
    from pybiomass.measuring.trays.overlays import checked_paths, draw_trays, overlays_of_trays
    from pybiomass.measuring.trays.table import measure_trays

    photographs = _listed_images(source, "object")
    if overlays is not None:
        checked_paths(photographs["specimen"].tolist(), overlays)
    trays = measure_trays(with_scales(photographs, scale, workers), region, min_area_px, workers)
    if overlays is not None:
        try:
            overlays.remove_earlier(draw_trays(overlays_of_trays(trays), overlays, workers))
        except InputError as error:
            warn(f"The overlays were not all drawn. {error}")
    if trays.frames.empty:
        raise InputError(
            f"No animal was found in {listed(photographs['specimen'])}. The `overlays` show what was searched; "
            "a `region` or a smaller `min_area_px` may help."
        )
    return _finished(trays.frames, track_codes(trays.frames), trays.frames.get("px_per_mm"), AREA_TOLERANCE)


def _with_own_levels(frames: pd.DataFrame, source: Source) -> pd.DataFrame:
    if not isinstance(source, pd.DataFrame):
        return frames
    return with_levels_of(frames, source.filter(["specimen", "run", "camera", "taxon"]))


def _listed_measurements(source: Source) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        frames = standardize(source, ["specimen", "area_px"])
        return with_export(with_numbers(frames, ["area_px"]))
    frames = list_frames(source)
    if "area_px" not in frames:
        raise InputError(
            f"'{source}' has no table of the device's measurements. Use `measure` to take them from images."
        )
    return frames


def _listed_images(source: Source, specimen_from: str) -> pd.DataFrame:
    """The frames of `source` with their `image_source`, before any image is opened."""
    frames = list_frames(source, specimen_from)
    if frames["path"].isna().all():
        raise InputError("None of the table's images was found. Use `read_frames` for the device's own measurements.")
    if is_on_tray(frames).any():
        raise InputError(
            "The table's rows are animals on trays, which are measured already. Read it with `read_frames`, or give "
            'the photographs themselves with specimen_from="object".'
        )
    frames["image_source"] = image_sources(frames).fillna(PHOTOGRAPHS)
    return frames


def _with_measurements(
    frames: pd.DataFrame, workers: int | None, min_area_px: float, rival_share: float
) -> pd.DataFrame:
    """`frames`, with the sizes, flags and positions of the pixels in place of any that the device gave."""
    # Deferred: these load OpenCV and scikit-image.
    from pybiomass.measuring.pixels import measure_frames
    from pybiomass.measuring.trays.noticing import warn_of_trays

    measured = measure_frames(frames, min_area_px, workers)
    _warn_of_replaced_sizes(frames, measured)
    frames = frames.assign(**measured[_FROM_PIXELS], area_source="measured")
    frames = frames.assign(**image_flags(frames, measured, min_area_px, rival_share))
    warn_of_trays(frames, measured, workers)
    if has_window(frames):
        scale = window_scale(frames, measured).where(frames["flag_resized"], 1.0)
        frames[["position_px", "sinking_axis"]] = positions(frames, scale)
        frames["position_px"] = frames["position_px"].mask(frames["flag_empty"])
    return frames


def _warn_of_replaced_sizes(frames: pd.DataFrame, measured: pd.DataFrame) -> None:
    if "area_px" not in frames:
        return
    is_replaced = has_own_size(frames) & (pd.to_numeric(frames["area_px"], errors="coerce") != measured["area_px"])
    if is_replaced.any():
        warn(
            f"The table's own sizes of {listed(frames['specimen'][is_replaced].unique())} are replaced by what was "
            "measured in the images. To keep them, use `read_frames` in place of `measure`."
        )


def _finished(
    frames: pd.DataFrame, track: pd.Series, px_per_mm: float | pd.Series | None, area_tolerance: float
) -> pd.DataFrame:
    """Add the remaining flags and units, and put the columns in order: keys, measurements, the rest, flags."""
    leading = [*KEY_COLUMNS, *SIZE_COLUMNS, "position_px"]
    frames = frames.reindex(columns=[*leading, *frames.columns.difference(leading, sort=False)])
    if px_per_mm is not None:
        frames = frames.drop(columns="px_per_mm", errors="ignore")
        add_millimetres(frames, px_per_mm)
    frames = frames.assign(**table_flags(at_one_scale_each(frames), track, area_tolerance))
    for name in FRAME_FLAGS:
        frames[name] = flag(frames, name)

    other_flags = frames.filter(regex="^flag_").columns.difference(FRAME_FLAGS, sort=False)
    flags = [*FRAME_FLAGS, *other_flags]
    return frames[[*frames.columns.difference(flags, sort=False), *flags]]
