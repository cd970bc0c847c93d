"""From an export to estimates, totals and a report, in one call."""

from __future__ import annotations

import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from pybiomass.deep.runtime import DEVICES
from pybiomass.errors import BiomassError, DataWarning, InputError, check_choice, warn, whole_number
from pybiomass.identification import naming as identification
from pybiomass.identification.classifier import Classifier
from pybiomass.identification.fitting import fit_classifier, labels_of
from pybiomass.io.export import list_frames
from pybiomass.io.files import PathLike, as_path, check_not_input, claimed
from pybiomass.io.samples import read_samples
from pybiomass.io.sheets import write_table
from pybiomass.jobs import configured
from pybiomass.loading import opened
from pybiomass.mass.fitting import IMAGE_METHODS, fit
from pybiomass.mass.model import Model
from pybiomass.measuring.frames import measure, read_frames
from pybiomass.measuring.specimens import check_masses, summarize
from pybiomass.reporting.page import report
from pybiomass.sampling.totals import Samples, default_keys, totals

OUTPUTS = (
    "frames.csv",
    "specimens.csv",
    "estimates.csv",
    "totals.csv",
    "weight_problems.csv",
    "model.pbm",
    "classifier.pbm",
    "report.html",
)
LEAST_EXAMPLES, MOST_EXAMPLES = 3, 100  # labelled animals of one taxon, for a classifier that `run` fits itself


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
    decimal: str | None = None,
    worksheet: str | None = None,
    px_per_mm: float | None = None,
    specimen_from: str = "auto",
    device_areas: bool = False,
    overlays: bool = False,
    workers: int | None = None,
    cache: PathLike | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Measure an export, fit or apply a model, and write the tables, the model and a report.

    Parameters
    ----------
    export
        An export folder, a folder of images, or a table. Where there are no images, the device's own areas are used.
    out
        The folder for the results. Earlier results there are replaced, once all the new ones are ready.
    masses
        The weights sheet. A model is fitted to it, unless `model` is given.
    model
        A model, or its file, to apply.
    samples
        A sample sheet, as for `totals`.
    method, by, device, encoder_dir
        As for `fit`.
    classifier
        A classifier, or its file, for the animals that have no taxon. By default one is fitted to the labelled animals,
        if there are three each of two taxa.
    identify
        Whether animals with no taxon are identified, and then estimated and summed as that taxon.
    unit, mass_column, specimen_column, decimal, worksheet
        As for `summarize`.
    px_per_mm, specimen_from, workers
        As for `measure`.
    device_areas
        Whether to use the device's own areas even where there are images.
    overlays
        Whether to draw contact sheets of the outlines, in `out`/overlays.
    cache, scheduler
        As for `configure`. The cache is in `out`/.cache by default, so that the same call resumes after an
        interruption, and measures only what is new.

    Returns
    -------
    The estimates: a row for each animal.
    """
    if masses is None and model is None:
        raise InputError("Give the weights to fit a model to (`masses`), or a saved model to apply (`model`).")
    check_choice("method", method, [None, "ols", "mixed", *IMAGE_METHODS])
    check_choice("device", device, DEVICES)
    folder = as_path(out, "out")
    if folder.is_file():
        raise InputError(f"'{folder}' is a file; `out` must be a folder.")
    check_not_input([folder / name for name in OUTPUTS], export, masses, samples)
    sheet: dict[str, Any] = {
        "unit": unit,
        "mass_column": mass_column,
        "specimen_column": specimen_column,
        "decimal": decimal,
        "worksheet": worksheet,
    }
    with warnings.catch_warnings(record=True) as caught, ExitStack() as stack:
        warnings.simplefilter("always", DataWarning)
        # Every sheet is read before the long step, so that a fault in one costs seconds.
        applied = _opened(model, Model, "`model` must be a mass model", device, encoder_dir)
        namer = _opened(classifier, Classifier, "`classifier` must be a classifier", device, encoder_dir)
        listed = list_frames(export, specimen_from)
        problems = None if masses is None else check_masses(listed, masses, **sheet)
        samples = None if samples is None else read_samples(samples)
        staging = stack.enter_context(claimed(folder))
        stack.enter_context(configured(cache, scheduler, folder / ".cache"))
        if device_areas or listed["path"].isna().all():
            warn(
                "The areas are the device's own, " + ("as asked." if device_areas else "because no images were found.")
            )
            frames = read_frames(export, px_per_mm=px_per_mm)
        else:
            frames = measure(listed, workers, px_per_mm=px_per_mm, overlays=folder / "overlays" if overlays else None)
        specimens = summarize(frames, masses, **sheet)
        used = applied or fit(specimens, method=method, by=by, frames=frames, device=device, encoder_dir=encoder_dir)
        namer = (namer or _own_classifier(specimens, frames, device, encoder_dir)) if identify else None
        specimens = specimens if namer is None else identification.identify(namer, specimens, frames)
        images = frames if used.needs_frames else None
        predicted = used.predict(specimens, frames=images).drop(columns="specimen")
        summed = totals(used, specimens, default_keys(used, specimens), samples=samples, frames=images)
        notes = list(dict.fromkeys(str(warning.message) for warning in caught if warning.category is DataWarning))
        estimates = pd.concat(
            [specimens.filter(["specimen", "sample", "taxon", "confidence", used.response]), predicted], axis=1
        )
        estimates = estimates.join(specimens.filter(regex="^flag_").drop(columns=estimates.columns, errors="ignore"))
        for name, result in zip(OUTPUTS, (frames, specimens, estimates, summed, problems, used, namer), strict=False):
            if result is not None:
                result.save(staging / name) if name.endswith(".pbm") else write_table(result, staging / name)
        report(used, specimens, staging / "report.html", frames=frames, samples=samples, classifier=namer, notes=notes)
        _publish(staging, folder, [as_path(given) for given in (model, classifier) if isinstance(given, str | Path)])
    for note in notes:
        warn(note)
    return estimates


def _opened(given: Any, kind: type, must: str, device: str, encoder_dir: PathLike | None) -> Any:
    found = opened(given, device, encoder_dir)
    if found is not None and not isinstance(found, kind):
        raise InputError(f"{must}, and this is a {type(found).__name__}.")
    return found


def _own_classifier(
    specimens: pd.DataFrame, frames: pd.DataFrame, device: str, encoder_dir: PathLike | None
) -> Classifier | None:
    """A classifier fitted to the labelled animals, if there are others that need it and it can be had."""
    pictured = specimens[specimens["specimen"].isin(frames["specimen"][frames["path"].notna()])]
    labels = labels_of(pictured, "taxon")
    if not labels.hasnans or (labels.value_counts() >= LEAST_EXAMPLES).sum() < 2:
        return None
    examples = pictured[labels.notna()].sample(frac=1, random_state=0).groupby("taxon").head(MOST_EXAMPLES)
    try:
        return fit_classifier(
            frames[frames["specimen"].isin(examples["specimen"])], device=device, encoder_dir=encoder_dir
        )
    except BiomassError as error:
        if device == "cuda" or encoder_dir:
            raise
        warn(f"{labels.isna().sum()} animals have no taxon, and are summed without one. {error}")
        return None


def _publish(staging: Path, folder: Path, inputs: list[Path]) -> None:
    """Move the results into place. Old and new never stand together, and a report stands only beside a whole set."""
    names = [name for name in OUTPUTS if not ((folder / name).exists() and any(map((folder / name).samefile, inputs)))]
    for name in reversed(names):
        (folder / name).unlink(missing_ok=True)
    for name in names:
        if (staging / name).exists():
            (staging / name).replace(folder / name)


def demo(out: PathLike = "pybiomass-demo", specimens: int = 80, seed: int = 0) -> pd.DataFrame:
    """Simulate an export, and run the whole analysis on it.

    Parameters
    ----------
    out
        The folder for the results, and for the simulated export in `out`/export.
    specimens
        The number of simulated animals.
    seed
        The same seed gives the same animals.

    Returns
    -------
    The estimates: a row for each simulated animal.
    """
    from pybiomass.synthetic.export import simulate

    specimens, seed, folder = (
        whole_number("specimens", specimens, 15),
        whole_number("seed", seed, 0),
        as_path(out, "out"),
    )
    export = folder / "export"
    if (
        folder.exists()
        and not (export / "SIMULATED.txt").exists()
        and (folder.is_file() or set(folder.iterdir()) - {export})
    ):
        raise InputError(f"'{folder}' holds other files, which the demo might replace. Give it a new folder.")
    if not (export / "SIMULATED.txt").exists():
        simulate(export, specimens, frame_gap_s=0.2, seed=seed)
    else:
        warn(f"The simulated export in '{export}' is used again. Delete it for a new one.")
    return run(export, folder, masses=export / "weights.csv", samples=export / "samples.csv")
