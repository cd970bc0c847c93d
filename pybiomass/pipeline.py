"""From an export to estimates, totals and a report, in one call."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from pybiomass.deep.arguments import check_device_and_encoder_dir
from pybiomass.errors import (
    BiomassError,
    DataWarning,
    InputError,
    check_choice,
    check_not_given,
    notices,
    warn,
    whole_number,
)
from pybiomass.identification import naming
from pybiomass.identification.classifier import Classifier
from pybiomass.identification.fitting import fit_classifier
from pybiomass.identification.labels import labels_of
from pybiomass.io.exports.frames import list_frames
from pybiomass.io.files import PathLike, as_path, paths_among, without_detours
from pybiomass.io.outputs import results
from pybiomass.io.outputs.staging import contents, staged
from pybiomass.io.outputs.writer import RUN, Writer
from pybiomass.io.samples import read_samples
from pybiomass.io.sheets import write_table
from pybiomass.io.text import as_text
from pybiomass.io.weights import BatchArgument
from pybiomass.jobs import configured
from pybiomass.loading import opened
from pybiomass.mass.fitting import fit
from pybiomass.mass.impossible import as_problems, with_insisted
from pybiomass.mass.model import Model
from pybiomass.mass.options import IMAGE_METHODS, Insist, Options
from pybiomass.mass.scoring import impossible_weights
from pybiomass.mass.taxa import TaxonArgument
from pybiomass.mass.updating import in_line_with_weights
from pybiomass.measuring.frames import measure, read_frames
from pybiomass.measuring.overlays import checked_sheets, draw_sheets
from pybiomass.measuring.specimens import check_masses, summarize
from pybiomass.reporting.page import report
from pybiomass.sampling.places import with_sites
from pybiomass.sampling.sums import Samples, Sums
from pybiomass.sampling.totals import default_keys, taxon_column, totals_table
from pybiomass.synthetic.export import MARKER, simulate

# Labelled animals of one taxon, for a classifier that `run` fits itself.
LEAST_EXAMPLES = 3
MOST_EXAMPLES = 100


def run(
    export: PathLike,
    out: PathLike,
    *,
    masses: PathLike | pd.DataFrame | None = None,
    model: Model | PathLike | None = None,
    samples: Samples = None,
    method: str | None = None,
    by: str | None = None,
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
    px_per_mm: float | None = None,
    specimen_from: str = "auto",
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
    """Measure an export, fit or apply a model, and write the tables, the model and a report.

    Parameters
    ----------
    export
        An export folder, a folder of images, or a table. Where there are no images, the device's own areas are used.
    out
        The folder for the results. An earlier run's results there are replaced, once all the new ones are ready. Any
        other file is left alone, and so is a result that you have edited: it is an error if one is in the way.
    masses
        The weights sheet, with the animals' names and their masses. A model is fitted to it, unless `model` is given.
    model
        A model, or its file, to apply. Any new weights score it, and if they contradict it, it is recalibrated on them.
    samples
        A sample sheet, with `sample`, the `fraction` of it that was imaged, and its `area_m2`. It adds densities.
    method
        The model to fit: "mixed" (the default), "ols", "deep" or "cnn".
    by
        A column of groups, in place of the taxon: each gets a line under "ols", and random effects under "mixed".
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
    px_per_mm
        The scale. Millimetre columns are added when it is given.
    specimen_from
        For images with no table: "file" if each image is an animal, "folder" if each folder is, or "auto".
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
        The column of sizes for the model, such as "area_mm2"; `area_px` by default.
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
    the model was for animals that it had not seen, and which taxa were never weighed.

    Examples
    --------
    >>> estimates = pb.run("export", "results", masses="export/weights.csv", identify=False)
    >>> len(estimates)
    40
    >>> pb.read_table("results/totals.csv").columns[:3].tolist()
    ['sample', 'taxon', 'n']
    """
    fitting: dict[str, Any] = {"method": method, "by": by, "taxon": taxon, "split": split, "size": size}
    sheet: dict[str, Any] = {
        "unit": unit,
        "mass_column": mass_column,
        "specimen_column": specimen_column,
        "batch_column": batch_column,
        "decimal": decimal,
        "worksheet": worksheet,
    }
    _check_sources(masses, model, fitting, sheet)
    check_not_given("without `masses`", insist=masses is None and insist is not False)
    switches = {"identify": identify, "device_areas": device_areas, "overlays": overlays, "overwrite": overwrite}
    for name, switch in switches.items():
        check_choice(name, switch, [True, False])
    check_not_given("with identify=False", classifier=classifier is not None and not identify)
    check_device_and_encoder_dir(device, encoder_dir)
    folder = without_detours(as_path(out, "out"))
    if folder.is_file():
        raise InputError(f"'{folder}' is a file; `out` must be a folder.")
    results.adopt_results_of_0_1_0(folder, overlays)
    writer = Writer(RUN, paths_among([export, masses, samples, model, classifier]), overwrite)
    destination = results.ResultsFolder(folder, writer)

    with _warnings_at_end() as caught, notices(pass_on=True) as how_read:
        # Every file is read before the long step, so that a fault in one costs seconds.
        mass_model = _opened(model, Model, "`model` must be a mass model", device, encoder_dir)
        namer = _opened(classifier, Classifier, "`classifier` must be a classifier", device, encoder_dir)
        listed = list_frames(export, specimen_from)
        problems = None if masses is None else check_masses(listed, masses, **sheet)
        sample_sheet = None if samples is None else read_samples(samples)

        model_file = destination.model_file(model, may_change=masses is not None)
        classifier_file = destination.classifier_file(classifier) if identify else None
        problems_file = None if masses is None else results.PROBLEMS
        destination.check([problems_file, model_file, classifier_file])
        uses_device_areas = device_areas or listed["path"].isna().all()
        check_not_given("to the device's own areas", overlays=overlays and uses_device_areas)
        sheets = checked_sheets(folder / results.OVERLAYS, len(listed), writer) if overlays else None

        with staged(folder) as stage, configured(cache, scheduler, folder / ".cache"):
            if uses_device_areas:
                frames = _device_frames(export, px_per_mm, asked=device_areas)
            else:
                frames = measure(listed, workers, px_per_mm=px_per_mm)
            if sheets is not None:
                draw_sheets(frames, sheets, workers)
            specimens = with_insisted(with_sites(summarize(frames, masses, **sheet), sample_sheet), insist)

            if mass_model is None:
                if method in IMAGE_METHODS:
                    fitting |= {"frames": frames, "device": device, "encoder_dir": encoder_dir}
                mass_model = fit(specimens, **fitting)
            taxa = taxon_column(mass_model, specimens) or "taxon"
            if identify and namer is None:
                namer = _own_classifier(specimens, frames, taxa, device, encoder_dir)
            if namer is not None:
                specimens = naming.identify(namer, specimens, frames, taxon=taxa)

            images = frames if mass_model.needs_frames else None
            applied = in_line_with_weights(mass_model, specimens, images)
            if model_file == results.RECALIBRATED_MODEL and applied is mass_model:
                model_file = None
            mass_model = applied
            _warn_of_other_names(model_file, None if namer is None else classifier_file)
            estimates = _estimates(mass_model, specimens, images, taxa)
            keys = default_keys(mass_model, specimens)
            sums = Sums.of(mass_model, specimens, keys, sample_sheet, use_weights=True, frames=images, per_frame=False)
            notes = _distinct_messages(caught)

            staging = stage.new
            write_table(frames, staging / "frames.csv")
            write_table(specimens, staging / "specimens.csv")
            write_table(estimates, staging / "estimates.csv")
            write_table(totals_table(sums), staging / "totals.csv")
            if problems is not None:
                impossible = impossible_weights(mass_model, specimens, sums.score)
                write_table(pd.concat([problems, as_problems(impossible)]), staging / results.PROBLEMS)
            if model_file is not None:
                mass_model.save(staging / model_file)
            if namer is not None and classifier_file is not None:
                namer.save(staging / classifier_file)
            report(
                mass_model,
                specimens,
                staging / results.REPORT,
                frames=frames,
                samples=sample_sheet,
                classifier=namer,
                notes=how_read + notes,
                split=split,
            )
            destination.publish(stage)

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


def _check_sources(masses: object, model: object, fitting: dict[str, Any], sheet: dict[str, Any]) -> None:
    """There must be weights or a model, and each argument must have the one that it is for."""
    if masses is None and model is None:
        raise InputError("Give the weights to fit a model to (`masses`), or a saved model to apply (`model`).")
    Options(**fitting)  # checks their values
    if model is not None:
        check_not_given(
            "with `model`, which is fitted already",
            **{name: fitting[name] is not None for name in ("method", "by", "taxon", "size")},
        )
    if masses is None:
        check_not_given("without `masses`", **{name: value is not None for name, value in sheet.items()})


def _opened(given: object, kind: type, must: str, device: str, encoder_dir: PathLike | None) -> Any:
    if given is None:
        return None
    found = opened(given, device, encoder_dir)
    if not isinstance(found, kind):
        raise InputError(f"{must}, and this is a {type(found).__name__}.")
    return found


def _device_frames(export: PathLike, px_per_mm: float | None, asked: bool) -> pd.DataFrame:
    warn(f"The areas are the device's own, {'as asked' if asked else 'because no images were found'}.")
    return read_frames(export, px_per_mm=px_per_mm)


def _own_classifier(
    specimens: pd.DataFrame, frames: pd.DataFrame, taxon: str, device: str, encoder_dir: PathLike | None
) -> Classifier | None:
    """A classifier fitted to the labelled animals, if there are others that need it and it can be had."""
    with_images = specimens[specimens["specimen"].isin(frames["specimen"][frames["path"].notna()])]
    labels = labels_of(with_images, taxon).set_axis(as_text(with_images["specimen"]))
    if not labels.hasnans or (labels.value_counts() >= LEAST_EXAMPLES).sum() < 2:
        return None
    shuffled = labels.dropna().sort_index().sample(frac=1, random_state=0)
    examples = shuffled.groupby(shuffled).head(MOST_EXAMPLES)
    labelled = frames.assign(taxon=frames["specimen"].map(examples)).dropna(subset="taxon")
    try:
        return fit_classifier(labelled, device=device, encoder_dir=encoder_dir)
    except BiomassError as error:
        if device == "cuda" or encoder_dir is not None:  # the user asked for a network
            raise
        warn(f"{labels.isna().sum()} animals have no taxon, and are summed without one. {error}")
        return None


def _estimates(model: Model, specimens: pd.DataFrame, frames: pd.DataFrame | None, taxon: str) -> pd.DataFrame:
    names = specimens.filter(dict.fromkeys(["specimen", "sample", taxon, "confidence", model.response]))
    predicted = model.predict(specimens, frames=frames).drop(columns="specimen")
    other_flags = specimens.filter(regex="^flag_").drop(columns=predicted.columns, errors="ignore")
    return pd.concat([names, predicted, other_flags], axis=1)


def _warn_of_other_names(model_file: str | None, classifier_file: str | None) -> None:
    if model_file == results.RECALIBRATED_MODEL:
        warn(f"The recalibrated model is '{model_file}'. The one that you gave, '{results.MODEL}', is unchanged.")
    if classifier_file == results.FITTED_CLASSIFIER:
        warn(
            f"The classifier that was fitted and used is '{classifier_file}'. Your '{results.CLASSIFIER}' was not "
            "used; to use it, give it as `classifier`."
        )


def demo(
    out: PathLike = "pybiomass-demo", specimens: int = 80, seed: int = 0, *, overwrite: bool = False
) -> pd.DataFrame:
    """Simulate an export, and run the whole analysis on it.

    Parameters
    ----------
    out
        The folder for the results, and for the simulated export in `out`/export.
    specimens
        The number of simulated animals.
    seed
        The same seed gives the same animals.
    overwrite
        Whether to replace results of an earlier demo that you have edited.

    Returns
    -------
    The estimates, with a row for each simulated animal: `specimen`, `pred_median`, `pred_mean`, `pred_lower`,
    `pred_upper` and the flags.
    """
    specimens = whole_number("specimens", specimens, 15)
    seed = whole_number("seed", seed, 0)
    folder = without_detours(as_path(out, "out"))
    export = folder / "export"
    if (export / MARKER).exists():
        warn(f"The simulated export in '{export}' is used again. Delete it for a new one.")
    elif folder.is_file() or set(contents(folder)) - {export}:
        raise InputError(f"'{folder}' holds other files, which the demo might replace. Give it a new folder.")
    else:
        simulate(export, specimens, frame_gap_s=0.2, seed=seed)
    return run(export, folder, masses=export / "weights.csv", samples=export / "samples.csv", overwrite=overwrite)
