"""What `run` reads before it measures, so that a fault in a file costs seconds."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any, NamedTuple

import pandas as pd

from pybiomass.errors import InputError, check_not_given, listed, quietly
from pybiomass.identification.classifier import Classifier
from pybiomass.io.animal_tables import holds_animals
from pybiomass.io.corrections import Corrections
from pybiomass.io.exports.frames import list_frames
from pybiomass.io.factors import without_levels
from pybiomass.io.outputs.writer import Writer
from pybiomass.io.samples import read_samples
from pybiomass.io.text import with_names
from pybiomass.loading import opened
from pybiomass.mass.model import Model
from pybiomass.mass.pooling import refittable
from pybiomass.measuring.scales import with_scales
from pybiomass.measuring.specimens import check_masses, summarize
from pybiomass.measuring.supplied import supplied_rows
from pybiomass.pipeline.corrections import run_corrections
from pybiomass.pipeline.request import Request
from pybiomass.pipeline.tables import joined_tables, read_tables
from pybiomass.pipeline.trays import tray_frames
from pybiomass.sampling.matching import sheet_rows


class Inputs(NamedTuple):
    listed_frames: pd.DataFrame  # before any image is opened; but trays are measured already
    has_supplied_size: pd.Series  # for each of them
    uses_device_areas: bool
    corrections: Corrections | None
    weight_problems: pd.DataFrame | None  # None with no weights sheet
    sample_sheet: pd.DataFrame | None
    model: Model | None
    classifier: Classifier | None
    hand_measured: pd.DataFrame | None = None  # the specimens, where `export` is a table of their sizes


def read_inputs(request: Request, writer: Writer) -> Inputs:
    model = _opened(request.model, Model, "`model` must be a mass model", request)
    if request.refit:
        refittable(model)
    classifier = _opened(request.classifier, Classifier, "`classifier` must be a classifier", request)
    sample_sheet = None if request.samples is None else read_samples(request.samples)
    if holds_animals(request.export, request.table_options):
        return _of_tables(request, sample_sheet, model)

    if request.masses is None:
        request.check_weights_arguments(has_weights=False, unused=request.sheet)
    if request.is_of_trays:  # the animals have no names until they are found
        frames = tray_frames(request, writer)
        supplied = pd.Series(True, frames.index)
    else:
        frames = list_frames(request.export, request.specimen_from)
        supplied = supplied_rows(frames, request.export, request.specimen_from)
    uses_device_areas = request.device_areas or bool(frames["path"].isna().all())
    if not uses_device_areas:
        _check_every_export_has_images(frames[~supplied])
    check_not_given("to the device's own areas", overlays=request.overlays and uses_device_areas)
    if request.scale.is_each_photographs_own and not request.is_of_trays:
        if uses_device_areas:
            raise InputError("The device's own areas have one scale. Give `px_per_mm` as a number.")
        frames = with_scales(frames, request.scale, request.workers)
    corrections = run_corrections(request.corrections, request.folder, frames)
    problems = None
    if request.masses is not None:
        problems = check_masses(frames, request.masses, corrections=corrections, **asdict(request.sheet))
    if sample_sheet is not None or request.sample_from is not None:
        _check_samples(_before_measuring(frames, request, corrections), frames, sample_sheet)
    return Inputs(frames, supplied, uses_device_areas, corrections, problems, sample_sheet, model, classifier)


def _of_tables(request: Request, sample_sheet: pd.DataFrame | None, model: Model | None) -> Inputs:
    tables = read_tables(request)
    frames = tables.frames
    corrections = run_corrections(request.corrections, request.folder, frames)
    specimens, weights = joined_tables(tables, request, corrections, model)
    problems = None if weights is None else weights.problems
    _check_samples(specimens, frames, sample_sheet)
    supplied = pd.Series(True, frames.index)
    return Inputs(frames, supplied, False, corrections, problems, sample_sheet, model, None, specimens)


def _before_measuring(frames: pd.DataFrame, request: Request, corrections: Corrections | None) -> pd.DataFrame:
    """The specimens with their samples, and with sizes that mean nothing."""
    first_of_runs = frames.drop_duplicates(["specimen", "run"]).assign(area_px=1.0)
    options = {} if request.masses is None else asdict(request.sheet)
    with quietly():  # `summarize` says it all again
        return summarize(
            first_of_runs, request.masses, sample_from=request.sample_from, corrections=corrections, **options
        )


def _check_samples(specimens: pd.DataFrame, frames: pd.DataFrame, sample_sheet: pd.DataFrame | None) -> None:
    if sample_sheet is not None:
        sheet_rows(with_names(specimens, ["sample"]), without_levels(sample_sheet), frames)


def _opened(given: object, kind: type, must: str, request: Request) -> Any:
    if given is None:
        return None
    found = opened(given, request.device, request.encoder_dir)
    if not isinstance(found, kind):
        raise InputError(f"{must}, and this is a {type(found).__name__}.")
    return found


def _check_every_export_has_images(frames: pd.DataFrame) -> None:
    """Otherwise all of its animals would have no size."""
    if "export" not in frames:
        return
    n_images = frames["path"].groupby(frames["export"]).count()
    if (n_images == 0).any():
        raise InputError(
            f"No images were found for {listed(n_images.index[n_images == 0])}, though the other exports have theirs. "
            "Our outlines and the device's differ, so give device_areas=True to use the device's for all."
        )
