"""The Methods sentences on how the specimens were imaged and measured.

They are built only from the columns that `measure`, `read_frames` and `summarize` record, so they survive a CSV and R.
Where a table lacks such a column, they say less.
"""

from __future__ import annotations

from collections.abc import Collection

import pandas as pd

from pybiomass.io.text import as_text
from pybiomass.measuring.body_views import LENGTH_QUANTILE
from pybiomass.measuring.columns import BODY_COLUMNS, SIZE_COLUMNS, column_or_missing, millimetre_name
from pybiomass.measuring.flags import flag
from pybiomass.measuring.origin import FROM_BIODISCOVER, PHOTOGRAPHS, RENDERED
from pybiomass.measuring.tracks import TRIMMED_SHARE
from pybiomass.steps import BIODISCOVER, SCIKIT_IMAGE, Step, Work

_SIZE_WORDS = {
    "area_px": "area",
    "filled_area_px": "filled area",
    "perimeter_px": "perimeter",
    "feret_px": "maximum Feret diameter",
    "body_length_px": "body length",
    "body_width_px": "body width",
    "body_area_px": "body area",
    "body_volume_px": "body volume",
}


def measuring_steps(specimens: pd.DataFrame, predictors: Collection[str]) -> list[Step]:
    """How `specimens` were imaged, and how those of the columns `predictors` that we made were measured.

    There is no step for a table that pybiomass neither measured nor summarized.
    """
    sizes = [name for name in SIZE_COLUMNS if _is_used(name, specimens, predictors)]
    steps = _imaging(specimens)
    if sizes:
        steps += _measured_sizes(specimens, sizes)
        steps += _given_sizes(specimens, sizes)
    if of_silhouette := [name for name in sizes if name not in BODY_COLUMNS]:
        steps += _averaging(specimens, of_silhouette)
    if any(name in BODY_COLUMNS for name in sizes):
        steps += _bodies(specimens)
    steps += _speeds(specimens, predictors)
    if steps:
        steps += _scale(specimens, predictors)
    return steps


def _is_used(column: str, specimens: pd.DataFrame, predictors: Collection[str]) -> bool:
    """Whether a column in pixels is a predictor, as it is or in millimetres."""
    return column in specimens and (column in predictors or _is_used_in_millimetres(column, specimens, predictors))


def _is_used_in_millimetres(column: str, specimens: pd.DataFrame, predictors: Collection[str]) -> bool:
    """Without a scale in the table, a column in millimetres is the user's own."""
    return millimetre_name(column) in predictors and column_or_missing(specimens, "px_per_mm").notna().any()


def _imaging(specimens: pd.DataFrame) -> list[Step]:
    source = _recorded(specimens, "image_source")
    rendered = (source == RENDERED) | (_recorded(specimens, "area_source") == RENDERED)
    in_device = f"were imaged as they sank through ethanol in a BIODISCOVER device ({BIODISCOVER.citation})"
    return [
        *_of_the_animals(source == FROM_BIODISCOVER, in_device, BIODISCOVER),
        *_of_the_animals(source == PHOTOGRAPHS, "were photographed"),
        *_of_the_animals(rendered, "were rendered from three-dimensional meshes"),
    ]


def _measured_sizes(specimens: pd.DataFrame, sizes: list[str]) -> list[Step]:
    """The sizes that `measure` took from the pixels, with a step for each set of libraries that it used."""
    measured = _recorded(specimens, "area_source") == "measured"
    libraries = _recorded(specimens, "measured_with")
    segmented = "each image was segmented by its colour difference from a fitted background"
    # An animal with no readable image names no library. It goes with whichever step the others have.
    unmeasured = measured & specimens[sizes].isna().all(axis=1)

    steps = []
    for versions in sorted(libraries[measured & ~unmeasured].unique()):
        rows = unmeasured | (measured & (libraries == versions))
        if versions:
            scikit_image, _, opencv = versions.partition(" and ")
            jobs = f"{scikit_image} ({SCIKIT_IMAGE.citation}) {_library_jobs(sizes)}"
            steps += _for(rows, f"{segmented}, with {opencv}; {jobs}", SCIKIT_IMAGE)
        else:
            steps += _for(rows, f"{segmented}, and the silhouette gave the animal's {_in_words(sizes)}")
    return steps


def _library_jobs(sizes: list[str]) -> str:
    """What scikit-image did, and then what it left to OpenCV."""
    jobs = "labelled the objects"
    by_scikit_image = [name for name in sizes if name != "feret_px"]
    if by_scikit_image:
        jobs += f", and measured their {_in_words(by_scikit_image)}"
    if "feret_px" in sizes:
        jobs += f"; their {_SIZE_WORDS['feret_px']} was the longest distance across OpenCV's convex hull"
    return jobs


def _given_sizes(specimens: pd.DataFrame, sizes: list[str]) -> list[Step]:
    """The sizes that came in a table. `read_frames` calls any table's sizes the device's, whoever made it."""
    area_source = _recorded(specimens, "area_source")
    from_table = area_source == "device"
    from_device = _recorded(specimens, "image_source") == FROM_BIODISCOVER
    what = _in_words(sizes)
    return [
        *_for(from_table & from_device, f"the values of {what} were those recorded by the device"),
        *_for(from_table & ~from_device, f"the values of {what} were read from a table, not measured by pybiomass"),
        *_for(area_source == RENDERED, f"the values of {what} were those of the rendered silhouettes"),
    ]


def _averaging(specimens: pd.DataFrame, sizes: list[str]) -> list[Step]:
    """How `summarize` made one value of several images, with a step for each kind of image."""
    summarized = _summarized(specimens)
    source = _recorded(specimens, "image_source")
    summary_only = summarized & flag(specimens, "flag_summary_only")
    framed = summarized & ~summary_only & (source == FROM_BIODISCOVER)
    photographed = summarized & (source == PHOTOGRAPHS)
    others = summarized & ~(summary_only | framed | photographed)

    subject = f"each animal's {_in_words(sizes)} {'was' if len(sizes) == 1 else 'were'}"
    steps = _for(summary_only & (source == FROM_BIODISCOVER), f"{subject} taken from the device's mean for each run")
    for rows, images in ((framed, "frames"), (photographed, "photographs"), (others, "images")):
        if rows.any() and specimens["n_frames"][rows].max() > 1:
            steps += _for(rows, f"{subject} {_average(specimens[rows], sizes, images)}")
    return steps


def _average(specimens: pd.DataFrame, sizes: list[str], images: str) -> str:
    """The average that was taken, naming runs and cameras only where some animal has several."""
    if "n_cameras" not in specimens or specimens["n_cameras"].hasnans:
        return f"averaged over its usable {images}"
    groupings = []
    if specimens["n_runs"].max() > 1:
        groupings.append("runs")
    if specimens["n_cameras"].max() > 1:
        groupings.append("cameras")
    trimmed_mean = f"the {TRIMMED_SHARE:.0%} trimmed mean"
    if sizes != ["area_px"]:
        trimmed_mean += " (trimmed by the silhouette's size)"
    if not groupings:
        return f"{trimmed_mean} of its usable {images}"
    return f"the mean, over its {' and '.join(groupings)}, of {trimmed_mean} of their usable {images}"


def _bodies(specimens: pd.DataFrame) -> list[Step]:
    """How `measure` found the body, and how `summarize` made one of several views."""
    measured = _recorded(specimens, "area_source") == "measured"
    has_several_views = _summarized(specimens) & (column_or_missing(specimens, "n_frames") > 1)
    found = (
        "the body was followed along the silhouette's skeleton, without legs, antennae, tail filaments and wings, and "
        "was taken to be round in section"
    )
    combined = (
        f"the body's length was the {LENGTH_QUANTILE:.0%} quantile of the images in which it was measured, for the "
        "camera that saw it longest; its width and area were means over the cameras of the images' medians; and its "
        "volume was that length times its mean cross-section"
    )
    return [*_for(measured, found), *_for(has_several_views, combined)]


def _speeds(specimens: pd.DataFrame, predictors: Collection[str]) -> list[Step]:
    summarized = _summarized(specimens)
    steps = []
    if _is_used("speed_px_s", specimens, predictors):
        # A speed that came from a user's own sheet has no standard error.
        computed = summarized & column_or_missing(specimens, "speed_se_px_s").notna()
        if computed.any():
            rows = computed | (summarized & specimens["speed_px_s"].isna())
            steps += _for(rows, "sinking speed was the slope of position against time, after removing stray points")
            interrupted = computed & flag(specimens, "flag_interrupted")
            cause = "the animal stuck or the clock stepped during the run"
            steps += _for(interrupted, f"{cause}, so the slope was that of parallel lines through the free fall")
    if "speed_px_frame" in predictors and column_or_missing(specimens, "speed_px_frame").notna().any():
        equation = "equation 6 of 'Computer vision-based estimation of invertebrate biomass'"
        steps += _for(summarized, f"sinking speed per frame was the distance over the number of frames ({equation})")
    return steps


def _scale(specimens: pd.DataFrame, predictors: Collection[str]) -> list[Step]:
    in_pixels = specimens.columns.intersection([*SIZE_COLUMNS, "speed_px_s"])
    if not any(_is_used_in_millimetres(name, specimens, predictors) for name in in_pixels):
        return []
    scales = specimens["px_per_mm"].dropna()
    if scales.nunique() == 1:
        return [Step(f"The scale was {scales.max():g} pixels per mm.")]
    return [Step(f"The scale was between {scales.min():g} and {scales.max():g} pixels per mm.")]


def _summarized(specimens: pd.DataFrame) -> pd.Series:
    """The rows that `summarize` made."""
    return specimens.reindex(columns=["n_runs", "n_frames", "n_frames_used"]).notna().all(axis=1)


def _recorded(specimens: pd.DataFrame, name: str) -> pd.Series:
    """A text column, with "" wherever nothing was recorded."""
    return as_text(column_or_missing(specimens, name)).fillna("")


def _in_words(sizes: list[str]) -> str:
    *others, last = [_SIZE_WORDS[name] for name in sizes]
    return f"{', '.join(others)} and {last}" if others else last


def _of_the_animals(rows: pd.Series, predicate: str, *works: Work) -> list[Step]:
    """A sentence whose subject is the animals for which `rows` is true, or no sentence if there are none."""
    if not rows.any():
        return []
    if rows.all():
        return [Step(f"The animals {predicate}.", works)]
    return [Step(f"Of the {len(rows):,} animals, {rows.sum():,} {predicate}.", works)]


def _for(rows: pd.Series, clause: str, *works: Work) -> list[Step]:
    """`clause` as a sentence that says how many animals it holds for, unless it holds for all or none."""
    if not rows.any():
        return []
    if rows.all():
        return [Step(f"{clause[0].upper()}{clause[1:]}.", works)]
    return [Step(f"For {rows.sum():,} of the {len(rows):,} animals, {clause}.", works)]
