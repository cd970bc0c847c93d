"""From an export to estimates, totals and a report, in one call."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from pybiomass.errors import DataWarning, inform, notices, warn
from pybiomass.identification.classifier import Classifier
from pybiomass.io.corrections import CorrectionsSource
from pybiomass.io.exports.frames import Source
from pybiomass.io.files import PathLike, as_path, without_detours
from pybiomass.io.outputs import results
from pybiomass.io.outputs.staging import staged
from pybiomass.io.outputs.writer import RUN, Writer
from pybiomass.io.sample_sources import SampleFrom
from pybiomass.io.weights import BatchArgument, SheetOptions, Sheets
from pybiomass.jobs import configured
from pybiomass.mass.model import Model
from pybiomass.mass.options import Insist
from pybiomass.mass.taxa import TaxonArgument
from pybiomass.measuring.conversion import Conversion
from pybiomass.measuring.overlays import checked_sheets, draw_sheets
from pybiomass.measuring.scales import PxPerMm, Scale
from pybiomass.measuring.trays.regions import Region
from pybiomass.pipeline import writing
from pybiomass.pipeline.animals import identified, measured_frames, named_for_equations, summarized
from pybiomass.pipeline.inputs import read_inputs
from pybiomass.pipeline.modelling import checked_basis, first_basis
from pybiomass.pipeline.planning import next_weighings, warn_of_unused_plans
from pybiomass.pipeline.request import Request
from pybiomass.pipeline.reviewing import write_review_page
from pybiomass.sampling.sums import Samples
from pybiomass.sampling.totals import taxon_column


def run(
    export: Source,
    out: PathLike,
    *,
    masses: Sheets | None = None,
    corrections: CorrectionsSource | None = None,
    model: Model | PathLike | None = None,
    refit: bool = False,
    samples: Samples = None,
    sample_from: SampleFrom | None = None,
    method: str | None = None,
    by: str | None = None,
    weigh: int | None = None,
    precision: float | None = None,
    balance_limit_mg: float | None = None,
    life_stage: str | None = None,
    classifier: Classifier | PathLike | None = None,
    identify: bool = True,
    device: str = "auto",
    encoder_dir: PathLike | None = None,
    unit: str | None = None,
    mass_column: str | None = None,
    specimen_column: str | None = None,
    batch_column: BatchArgument = None,
    decimal: str | None = None,
    worksheet: str | None = None,
    ethanol_loss: float | str | None = None,
    ash_share: float | str | None = None,
    px_per_mm: PxPerMm | None = None,
    scale_bar_mm: float | None = None,
    specimen_from: str = "auto",
    region: Region | None = None,
    min_area_px: float | None = None,
    device_areas: bool = False,
    overlays: bool = False,
    workers: int | None = None,
    cache: PathLike | None = None,
    scheduler: str | None = None,
    taxon: TaxonArgument = None,
    split: str | None = None,
    size: str | None = None,
    insist: Insist = False,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Measure exports, fit or apply a model, and write the tables, the model and a report.

    Repeat it as the season goes on, with more exports and weights. Only new images are measured.

    Parameters
    ----------
    export
        An export folder, a folder of images, or a table; or a list of them. Where there are no images, the device's
        own areas are used. Sizes that you give in a table, beside each `path`, are used as they are. A table
        of lengths, with a row for each animal and no images, may also have their names, taxa, samples, `count` and
        weights.
    out
        The folder for the results. An earlier run's results there are replaced, once all the new ones are ready. Any
        other file is left alone, and so is a result that you have edited: it is an error if one is in the way.
    masses
        The weights sheet, with the animals' names and their masses; or a list of sheets. A model is fitted to them,
        unless `model` is given. With neither, the animals are counted and measured; and if their sizes are known in
        millimetres, published equations give a provisional biomass.
    corrections
        The corrections sheet, which leaves out animals, runs or frames, changes taxa, samples and sizes, and insists
        on weights: see `summarize`. By default it is `out`/corrections.csv, if you have put one there. review.html
        saves such a sheet.
    model
        A model, or its file, to apply. Any new weights score it, and if they contradict it, it is recalibrated on them.
    refit
        Whether `model` is fitted again, to its own weighed animals and the new ones together.
    samples
        A sample sheet, with `sample`, the `fraction` of it that was imaged, and its `area_m2`. It adds densities.
        A sample that was sorted in parts has a row for each, named in `part`.
    sample_from
        Where each animal's sample comes from: "folder", the one that holds it, or "folder 2", the one above; "export";
        a column, such as "station"; a piece of its name, as in `"{sample}_*"`; or a sheet with `specimen` and `sample`.
        Several are joined, as in "station + date". Samples of one name on several dates, or in several exports, are
        kept apart.
    method
        The model to fit: "mixed" (the default), "ols", "deep" or "cnn".
    by
        A column of groups, in place of the taxon: each gets a line under "ols", and random effects under "mixed".
    weigh
        The number of further weighings for weighing_plan.csv, or 0 for no plan. By default the plan aims at a total
        within 10%, and none is written once that is reached, or with `model`.
    precision
        In place of `weigh`, half the width of the 95% interval that you want for the total, such as 0.05.
    balance_limit_mg
        The least mass that your balance weighs well. The plan puts lighter animals into batches.
    life_stage
        "larva" or "adult": the stage of the insects, for the provisional biomass. By default it is the one in which
        each taxon is usually caught.
    classifier
        A classifier, or its file, for the animals that have no taxon. By default one is fitted to the labelled animals,
        if there are three each of two taxa.
    identify
        Whether animals with no taxon are identified, and then estimated and summed as that taxon.
    device
        Where any network runs: "auto", "cpu" or "cuda".
    encoder_dir
        A folder that holds the pretrained networks' weights. By default they are downloaded when they are needed.
    unit
        "mg", "µg", "ug" or "g", needed where the weights sheet's header gives none.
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
        The worksheet, needed where the workbook holds several tables.
    ethanol_loss
        The share of its dry mass that an animal lost in ethanol, such as 0.2; or a column of the weights sheet that
        gives it. All masses are then those before preservation. By default nothing is converted.
    ash_share
        The share of the dry mass that is ash, or a column that gives it. All masses are then ash-free.
    px_per_mm
        The scale, which adds millimetre columns: one number; or a sheet with `photograph` and its `px_per_mm`, `dpi` or
        `scale_bar_mm`; or "resolution", to trust that which a scanner wrote into each file. A table of images may have
        its own column `px_per_mm` or `scale_bar_mm`.
    scale_bar_mm
        The length of the scale bar in every photograph, from which each then gets its scale.
    specimen_from
        For images with no table: "file" if each image is an animal, "folder" if each folder is, or "auto". With
        "object", each image is a tray or dish, and is the `sample` of the animals in it. They are numbered on pictures
        in `out`/overlays, from which to weigh them.
    region
        With "object", where to look, in pixels from the top left corner: a rectangle (left, top, right, bottom), a
        circle (x, y, radius), or a list of them. A sheet with those columns and `photograph` gives each its own.
    min_area_px
        With "object", the least area of an animal. By default it is 100, or more where the grit is larger.
    device_areas
        Whether to use the device's own areas even where there are images.
    overlays
        Whether to draw contact sheets of the outlines, in `out`/overlays.
    workers
        The number of threads that measure; every core by default.
    cache
        A folder that keeps the work on images. It is `out`/.cache by default, so that the same call resumes after an
        interruption, and measures only what is new.
    scheduler
        The address of a Dask scheduler to do the work on images.
    taxon
        The column of taxa for the model, such as one from the weights sheet, or False for none. By default it is the
        one named taxon, or else taxa, morphospecies, species, genus, family or order.
    split
        A column whose rows stay together when the accuracy is cross-validated, such as the individual.
    size
        The column of sizes for the model, such as "area_mm2". By default `fit` chooses it.
    insist
        The names of specimens whose weights you have checked, or True for all. Otherwise a weight that cannot be
        right is listed in weight_problems.csv and left out, and its animal is estimated.
    overwrite
        Whether to replace those files too, where they are in the way. An input, or a file of the export, never is.

    Returns
    -------
    The estimates, with a row for each animal: `specimen`, its `sample`, taxon and weight where it has them,
    `pred_median`, `pred_mean`, `pred_lower`, `pred_upper`, `model_used` and the flags.

    Notes
    -----
    The estimates are as good as the weighed animals are like the others. Open report.html first: it says how far off
    the model was for animals that it had not seen, and which taxa were never weighed. review.html shows the animals,
    the most doubtful first, and saves your corrections for the next run.

    Examples
    --------
    >>> estimates = pb.run("export", "results", masses="export/weights.csv", identify=False)
    >>> len(estimates)
    40
    >>> pb.read_table("results/totals.csv").columns[:3].tolist()
    ['sample', 'taxon', 'n']
    """
    request = Request(
        export=export,
        folder=without_detours(as_path(out, "out")),
        masses=masses,
        corrections=corrections,
        sheet=SheetOptions(unit, mass_column, specimen_column, batch_column, decimal, worksheet),
        conversion=Conversion(ethanol_loss, ash_share),
        insist=insist,
        samples=samples,
        sample_from=sample_from,
        model=model,
        refit=refit,
        method=method,
        by=by,
        taxon=taxon,
        split=split,
        size=size,
        weigh=weigh,
        precision=precision,
        balance_limit_mg=balance_limit_mg,
        life_stage=life_stage,
        classifier=classifier,
        identify=identify,
        device=device,
        encoder_dir=encoder_dir,
        scale=Scale(px_per_mm, scale_bar_mm),
        specimen_from=specimen_from,
        region=region,
        min_area_px=min_area_px,
        device_areas=device_areas,
        overlays=overlays,
        workers=workers,
        overwrite=overwrite,
    )
    with configured(cache, scheduler, request.folder / ".cache"):
        return _carry_out(request)


def _carry_out(request: Request) -> pd.DataFrame:
    folder = request.folder
    results.adopt_results_of_0_1_0(folder, request.overlays)
    writer = Writer(RUN, request.input_paths, request.overwrite)
    destination = results.ResultsFolder(folder, writer)

    with _warnings_at_end() as caught, notices(pass_on=True) as how_read:
        inputs = read_inputs(request, writer)
        names = writing.FileNames.choose(destination, request, inputs)
        destination.check(names)
        warn_of_unused_plans(destination)
        sheets = None
        if request.overlays and not request.is_of_trays:
            sheets = checked_sheets(folder / results.OVERLAYS, len(inputs.listed_frames), writer)

        with staged(folder) as stage:
            frames = measured_frames(request, inputs)
            if sheets is not None:
                draw_sheets(frames, sheets, request.workers)
            animals = summarized(frames, request, inputs)
            request = request.with_headers_of(animals.specimens)
            basis = first_basis(animals, request, inputs)
            if basis.is_provisional:
                animals = named_for_equations(animals, request)
            taxon = taxon_column(basis.model, animals.specimens) or "taxon"
            animals = identified(animals, taxon, request, inputs)
            basis = checked_basis(basis, animals, request)
            plan = next_weighings(animals, taxon, request, inputs) if request.wants_plan else None
            analysis = writing.Analysis(request, inputs, animals, basis, plan)

            estimates = writing.estimates_table(analysis, taxon)
            writing.write_tables(analysis, estimates, names, stage.new)
            writing.save_models(analysis, names, stage.new)
            write_review_page(analysis, estimates, taxon, stage.new)
            writing.write_report(analysis, names, how_read + _distinct_messages(caught), stage.new)
            destination.publish(stage)
    if plan is not None and not plan.sheet.empty:
        inform(f"To weigh next: '{folder / names.plan}'. {' '.join(plan.sentences)}")
    return estimates


@contextmanager
def _warnings_at_end() -> Iterator[list[warnings.WarningMessage]]:
    """Hold the warnings back, and give each once at the end. They often explain an error, so they precede one too."""
    caught: list[warnings.WarningMessage] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", DataWarning)
            yield caught
    finally:
        for message in _distinct_messages(caught):
            warn(message)


def _distinct_messages(caught: list[warnings.WarningMessage]) -> list[str]:
    return list(dict.fromkeys(str(each.message) for each in caught if each.category is DataWarning))
