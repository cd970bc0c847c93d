"""The specimens table: a row for each animal, with its sizes, speed, weight and flags."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_between, check_not_given, listed, quietly, warn
from pybiomass.io.corrections import Corrections, CorrectionsSource, corrections_for
from pybiomass.io.exports.animals import export_labels, only_export
from pybiomass.io.exports.frames import named_rows, with_our_headers
from pybiomass.io.factors import with_levels_of, without_levels
from pybiomass.io.files import one_or_several
from pybiomass.io.sample_sources import Animals, SampleFrom, Sources
from pybiomass.io.weights import BatchArgument, SheetOptions, Sheets, read_weights, standard_names
from pybiomass.measuring.body_views import specimen_bodies
from pybiomass.measuring.carried import with_frames_columns, without_own_millimetres
from pybiomass.measuring.columns import SILHOUETTE_COLUMNS, SIZE_COLUMNS, add_millimetres
from pybiomass.measuring.conversion import Conversion
from pybiomass.measuring.corrections import corrected, without_excluded_parts
from pybiomass.measuring.flags import SpecimenLimits, specimen_flags, track_codes, usable_frames
from pybiomass.measuring.joining import WeightsToJoin, with_sheets
from pybiomass.measuring.speed import specimen_speeds
from pybiomass.measuring.tracks import checked_frames, track_table

_NO_SHEET = "without a weights sheet (`masses`)"
_NEVER_FACTORS = [*SIZE_COLUMNS, "px_per_mm", "mass_mg", "mass_below_mg", "batch_mass_mg", "batch_size"]


def summarize(
    frames: pd.DataFrame,
    masses: Sheets | None = None,
    *,
    sample_from: SampleFrom | None = None,
    corrections: CorrectionsSource | None = None,
    unit: str | None = None,
    mass_column: str | None = None,
    specimen_column: str | None = None,
    batch_column: BatchArgument = None,
    decimal: str | None = None,
    worksheet: str | None = None,
    ethanol_loss: float | str | None = None,
    ash_share: float | str | None = None,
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
        A table from `measure` or `read_frames`. It needs `specimen` and `area_px`, and for speeds `time` and
        `position_px`. Its other columns are carried along where they have one value for each animal. The frames of
        several exports may be stacked.
    masses
        The weights sheet, as a file or a data frame; or a list of them. Its other columns are carried along. Weights
        that cannot be used are named in a warning, and listed by `check_masses`.
    sample_from
        Where each animal's sample comes from: "folder", the one that holds it, or "folder 2", the one above; "export";
        a column, such as "station"; a piece of its name, as in `"{sample}_*"`; or a sheet with `specimen` and `sample`.
        Several are joined, as in "station + date". Samples of one name on several dates, or in several exports, are
        kept apart.
    corrections
        The corrections sheet, as a file or a data frame. Each row has a `specimen`, perhaps its `export`, and a
        `reason`. It says yes under `exclude`, for the animal or for one `run` or `frame` of it; or gives another
        `taxon`, `sample` or size, such as `area_px`; or says yes under `insist`, for a weight that you have checked.
    unit
        "mg", "µg", "ug" or "g", needed where the sheet's header gives none.
    mass_column
        The sheet's column of weights, needed where it has several.
    specimen_column
        The sheet's column of names, needed where several could be it.
    batch_column
        The sheet's column that names the animals that were weighed together, or False if none does. It is needed where
        a column 'batch' could also be an oven load.
    decimal
        "." or ",", needed where the sheet's numbers could be read both ways.
    worksheet
        The worksheet, needed where a workbook holds several tables.
    ethanol_loss
        The share of its dry mass that an animal lost in ethanol, such as 0.2; or a column that gives it for each
        weighed animal. The weights are raised to what they were before. By default nothing is converted.
    ash_share
        The share of the dry mass that is ash, or a column that gives it. The weights become ash-free.
    px_per_mm
        The scale; that of each animal's frames by default. Millimetre columns are added when there is one.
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
    A data frame with a row for each specimen, in order of first appearance: `specimen` and `taxon`; the counts
    `n_runs`, `n_cameras`, `n_frames` and `n_frames_used`; `area_px` and the other sizes; `speed_px_s`, `speed_se_px_s`,
    `speed_px_frame` and `speed_lower_px_s`; `export`, if there are several; the carried columns; `mass_mg`; and the
    flags. An animal that the corrections leave out has no row.

    Notes
    -----
    A size is the mean, over runs and cameras, of each one's 10% trimmed mean. Two cameras see different sides, so an
    animal that only one of them saw is measured less well. Speeds can be compared only within one liquid.
    `body_length_px` is that of the camera that saw more of it, since an animal that points at one looks short.

    A name that several exports use is several animals, called "may/a1" and "june/a1". So is one that the device uses
    again after more than 14 days. If it is used again sooner, `flag_drops_disagree` may be the only sign.

    Examples
    --------
    >>> frames = pb.read_frames("export")
    >>> specimens = pb.summarize(frames, "export/weights.csv")
    >>> specimens[["specimen", "area_px", "speed_px_s", "mass_mg"]].shape
    (40, 4)
    """
    limits = SpecimenLimits(min_frames, min_speed_px_s, speed_ratio, camera_area_ratio, drop_area_ratio)
    if px_per_mm is not None:
        check_between("px_per_mm", px_per_mm, 0)
    options = SheetOptions(unit, mass_column, specimen_column, batch_column, decimal, worksheet)
    conversion = Conversion(ethanol_loss, ash_share)
    sources = None if sample_from is None else Sources.of(sample_from)
    if masses is None:
        options.check_none_given(_NO_SHEET)
        check_not_given(_NO_SHEET, ethanol_loss=ethanol_loss is not None, ash_share=ash_share is not None)

    given = [with_our_headers(frames)]
    frames = checked_frames(without_levels(frames))
    changes = None if corrections is None else corrections_for(frames, corrections)
    specimens = _specimen_table(frames if changes is None else without_excluded_parts(frames, changes), limits)
    sheets = [] if masses is None else one_or_several(masses, "masses")
    given += [_with_standard_names(sheet) for sheet in sheets if isinstance(sheet, pd.DataFrame)]
    sheets = [without_levels(sheet) if isinstance(sheet, pd.DataFrame) else sheet for sheet in sheets]
    if sources is not None:
        given += [_with_standard_names(sheet) for sheet in sources.sheets if isinstance(sheet, pd.DataFrame)]
    to_join = WeightsToJoin(sheets, options, conversion, _left_out(changes))
    specimens = with_sheets(Animals(specimens, frames), sources, to_join).specimens
    names = [table.select_dtypes("category").drop(columns=_NEVER_FACTORS, errors="ignore") for table in given]
    specimens = _with_millimetres(specimens, px_per_mm)
    if changes is not None:
        specimens = corrected(specimens, changes)
    return with_levels_of(_with_flags_last(specimens), *names)


def check_masses(
    frames: pd.DataFrame,
    masses: Sheets,
    *,
    corrections: CorrectionsSource | None = None,
    unit: str | None = None,
    mass_column: str | None = None,
    specimen_column: str | None = None,
    batch_column: BatchArgument = None,
    decimal: str | None = None,
    worksheet: str | None = None,
) -> pd.DataFrame:
    """List every weight that is unmatched, duplicated, zero, negative or not a number.

    Parameters
    ----------
    frames
        A frames or specimens table. It needs only `specimen`.
    masses
        The weights sheet, as a file or a data frame; or a list of them.
    corrections
        The corrections sheet. The weight of an animal that it leaves out is no problem, but spoils that of its batch.
    unit
        "mg", "µg", "ug" or "g", needed where the sheet's header gives none.
    mass_column
        The sheet's column of weights, needed where it has several.
    specimen_column
        The sheet's column of names, needed where several could be it.
    batch_column
        The sheet's column that names the animals that were weighed together, or False if none does. It is needed where
        a column 'batch' could also be an oven load.
    decimal
        "." or ",", needed where the sheet's numbers could be read both ways.
    worksheet
        The worksheet, needed where a workbook holds several tables.

    Returns
    -------
    A data frame with `specimen`, `problem` and `value`; it has no rows if all is well.

    Examples
    --------
    >>> frames = pd.DataFrame({"specimen": ["a", "b"]})
    >>> masses = pd.DataFrame({"specimen": ["a", "b"], "mass_mg": [1.2, -0.1]})
    >>> pb.check_masses(frames, masses)["specimen"].tolist()
    ['b']
    """
    rows = named_rows(frames)
    if rows.empty:
        raise InputError("The frames table has no rows.")
    names = rows["specimen"].drop_duplicates()
    labels = export_labels(rows)
    exports = only_export(rows) if labels is None else names.map(labels)
    options = SheetOptions(unit, mass_column, specimen_column, batch_column, decimal, worksheet)
    with quietly():  # these warnings are not about the weights, and `summarize` gives them
        changes = None if corrections is None else corrections_for(rows, corrections)
    return read_weights(masses, names, exports, options, _left_out(changes)).problems


def _left_out(corrections: Corrections | None) -> list[str]:
    return [] if corrections is None else corrections.left_out.tolist()


def _with_standard_names(sheet: pd.DataFrame) -> pd.DataFrame:
    return sheet.set_axis(standard_names([str(header) for header in sheet.columns]), axis=1)


def _specimen_table(frames: pd.DataFrame, limits: SpecimenLimits) -> pd.DataFrame:
    track = track_codes(frames)
    tracks = track_table(frames, track, usable_frames(frames, track))
    specimens = _counts_and_sizes(tracks)

    tracks = _without_false_triggers(tracks)
    specimens = specimens.join(specimen_speeds(tracks, limits.min_speed_px_s))
    specimens = specimens.join(specimen_flags(frames, tracks, limits))
    labels = export_labels(frames)
    if labels is not None:
        specimens = specimens.join(labels)
    return with_frames_columns(specimens, frames).reset_index()


def _counts_and_sizes(tracks: pd.DataFrame) -> pd.DataFrame:
    animals = tracks.groupby("specimen", sort=False)
    counts = pd.DataFrame(
        {
            "taxon": animals["taxon"].first(),
            "n_runs": animals["run"].nunique(),
            "n_cameras": animals["camera"].nunique(dropna=False),
            "n_frames": animals["n_frames"].sum(),
            "n_frames_used": animals["n_frames_used"].sum(),
        }
    )
    sizes = animals[tracks.columns.intersection(SILHOUETTE_COLUMNS)].mean()
    return counts.join(sizes).join(specimen_bodies(tracks))


def _without_false_triggers(tracks: pd.DataFrame) -> pd.DataFrame:
    """Drop the tracks that have no usable frame, unless the specimen has no others."""
    has_frames = tracks["n_frames_used"] > 0
    specimen_has_frames = has_frames.groupby(tracks["specimen"]).transform("any")
    return tracks[has_frames | ~specimen_has_frames]


def _own_scales(specimens: pd.DataFrame) -> pd.Series | None:
    """Each animal's `px_per_mm`, from its frames or the weights sheet; None if no animal has one."""
    if "px_per_mm" not in specimens or specimens["px_per_mm"].isna().all():
        return None
    try:
        scales = specimens["px_per_mm"].astype(float)
    except (ValueError, TypeError) as error:
        raise InputError("The column `px_per_mm` must hold numbers.") from error
    for scale in scales.dropna().unique().tolist():
        check_between("px_per_mm", scale, 0)
    if scales.hasnans:
        warn(f"{listed(specimens['specimen'][scales.isna()])} have no `px_per_mm`, and so no sizes in millimetres.")
    return scales


def _with_millimetres(specimens: pd.DataFrame, px_per_mm: float | None) -> pd.DataFrame:
    """Add `mass_mg` if there is none, and the millimetre columns if there is a scale."""
    if "mass_mg" not in specimens:
        specimens["mass_mg"] = np.nan
    scale = _own_scales(specimens) if px_per_mm is None else px_per_mm
    if scale is not None:
        specimens = without_own_millimetres(specimens)
        add_millimetres(specimens, scale)
    return specimens


def _with_flags_last(specimens: pd.DataFrame) -> pd.DataFrame:
    flags = specimens.filter(regex="^flag_").columns
    return specimens[[*specimens.columns.difference(flags, sort=False), *flags]]
