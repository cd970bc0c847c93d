"""A simulated export, written as the device writes one, with the truth beside it."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import check_between, check_choice, check_not_given, whole_number
from pybiomass.io.files import PathLike
from pybiomass.io.outputs.staging import new_folder
from pybiomass.io.sheets import write_table
from pybiomass.parallel import map_threads, progress_bar, worker_count
from pybiomass.synthetic.bodies import PLANS, random_animal
from pybiomass.synthetic.cuvette import BACKGROUNDS, make_cameras
from pybiomass.synthetic.device import Device, Frame
from pybiomass.synthetic.drops import Subject, record
from pybiomass.synthetic.faults import random_fault
from pybiomass.synthetic.tables import write_device_tables

MARKER = "SIMULATED.txt"  # it stands only in a whole export
_MIN_FRAME_GAP_S = 0.004  # frames are named to the millisecond, and need names of their own
_MAX_FRAME_GAP_S = 1
_SAMPLES_WITH_ANIMALS = 4
_SAMPLE_SHEET = {
    "sample": ["S1", "S2", "S3", "S4", "S5"],  # the last is empty, as real samples can be
    "site": ["upstream", "upstream", "downstream", "downstream", "downstream"],
    "fraction": [1, 0.5, 1, 0.25, 1],
    "area_m2": 0.09,
}
_MICROGRAMS_PER_MG = 1000


class _Truth(NamedTuple):
    """A row of truth.csv."""

    specimen: str
    taxon: str
    sample: str
    mass_mg: float
    area_px: float
    speed_px_s: float
    fault: str | None


def simulate(
    folder: PathLike,
    specimens: int = 60,
    *,
    layout: str = "2021",
    sideways: bool = False,
    background: str = "steel",
    frame_gap_s: float = 0.1,
    weighed: float = 0.6,
    faults: bool = True,
    images: bool = True,
    seed: int = 0,
    workers: int | None = None,
) -> pd.DataFrame:
    """Write a simulated export with known truth.

    The folder gets `images/`, as the device writes it; `weights.csv`, with every animal's sample and the weights of
    some; `samples.csv`, with five samples from two sites, of which one has no animals; and `truth.csv`.

    Parameters
    ----------
    folder
        A new or empty folder, or one that is just as the same call left it.
    specimens
        The number of animals. They are shared among five body plans, which are the taxa, and four samples.
    layout
        "2021" (two tables for the whole export) or "2024" (tables and masks in each run's folder).
    sideways
        Whether animals cross the image from left to right, rather than from top to bottom.
    background
        "steel" or "violet", the colours and noise of two real devices. It applies only where images are drawn.
    frame_gap_s
        The mean time between one camera's frames, between 0.004 and 1 s. Real devices take 0.02 to 0.2 s; longer gaps
        give fewer frames.
    weighed
        The share of the animals, from 0 to 1, that have a weight in `weights.csv`.
    faults
        Whether up to three animals in ten suffer one of the faults that real exports have, such as a corrupt image,
        bubbles, a second drop, or getting stuck.
    images
        Whether to draw the frames, or write only the tables, which is much quicker.
    seed
        The same seed and settings give the same export, whatever the number of workers.
    workers
        The number of threads; every core by default.

    Returns
    -------
    The truth, as in `truth.csv`: a data frame with a row for each animal, and the columns `specimen`, `taxon`,
    `sample`, `mass_mg` (dry), `area_px` (the mean of its views), `speed_px_s` and `fault` (missing if it has none).

    Notes
    -----
    Accuracy on simulated animals says nothing about real ones. Their masses are spread like those in "Computer
    vision-based estimation of invertebrate biomass", but their bodies are ovals with legs, they never tumble, and their
    speed follows from their mass by a drag law. Use them to try out an analysis, not to fit a model for real samples.

    Examples
    --------
    >>> truth = pb.simulate("trial", specimens=5, images=False)
    >>> truth["taxon"].tolist()
    ['Araneae', 'Coleoptera', 'Diptera', 'Hemiptera', 'Hymenoptera']
    >>> pb.read_frames("trial")["specimen"].nunique()
    5
    """
    specimens = whole_number("specimens", specimens, 1)
    seed = whole_number("seed", seed, 0)
    workers = worker_count(workers)
    layout = _checked_layout(layout)
    for name, switch in (("sideways", sideways), ("faults", faults), ("images", images)):
        check_choice(name, switch, [True, False])
    check_choice("background", background, BACKGROUNDS)
    if not images:
        check_not_given("when no images are drawn", background=background != "steel")
    check_between("frame_gap_s", frame_gap_s, _MIN_FRAME_GAP_S, _MAX_FRAME_GAP_S)
    if weighed not in (0, 1):  # which `check_between` leaves out
        check_between("weighed", weighed, 0, 1)

    settings = (specimens, layout, sideways, background, float(frame_gap_s), float(weighed), faults, images, seed)
    with new_folder(folder, settings, last=MARKER) as new:
        rng = np.random.default_rng(seed)
        cameras = make_cameras(BACKGROUNDS[background], rng) if images else {}
        device = Device(new.scratch, layout, sideways, frame_gap_s, cameras)
        truth = _write_export(device, specimens, faults, seed, workers)
        _write_sheets(new.scratch, truth, weighed, rng)
    return truth


def _checked_layout(layout: str | float) -> str:
    year = f"{layout:g}" if isinstance(layout, int | float) else layout  # it is natural to type a year as a number
    check_choice("layout", year, ["2021", "2024"])
    return year


def _write_export(device: Device, n_specimens: int, faults: bool, seed: int, workers: int) -> pd.DataFrame:
    """Write what the device would, and return the truth."""
    simulate_specimen = partial(_simulate_specimen, device, faults, seed)
    truths = []
    all_frames = []
    with progress_bar("Simulating", n_specimens, "animals") as bar:
        for truth, frames in map_threads(simulate_specimen, range(n_specimens), workers):
            truths.append(truth)
            all_frames += frames
            bar.update()
    write_device_tables(device, all_frames)
    return pd.DataFrame(truths).astype({"fault": "str"})


def _simulate_specimen(device: Device, faults: bool, seed: int, number: int) -> tuple[_Truth, list[Frame]]:
    rng = np.random.default_rng([seed, number])
    fault = random_fault(rng, allowed=faults)
    animal = random_animal(PLANS[number % len(PLANS)], rng)
    recording = record(device, Subject(number, animal, fault, rng))
    sample_number = rng.integers(1, _SAMPLES_WITH_ANIMALS, endpoint=True)
    truth = _Truth(
        specimen=recording.specimen,
        taxon=animal.plan.taxon,
        sample=f"S{sample_number}",
        mass_mg=animal.mass_mg,
        area_px=recording.area_px,
        speed_px_s=recording.speed_px_s,
        fault=None if recording.fault is None else recording.fault.value,
    )
    return truth, recording.frames


def _write_sheets(root: Path, truth: pd.DataFrame, weighed: float, rng: np.random.Generator) -> None:
    """What the ecologist brings: every animal's sample, some weights to the microgram, and the sample sheet."""
    is_weighed = rng.permutation(len(truth)) < round(weighed * len(truth))
    micrograms = (truth["mass_mg"] * _MICROGRAMS_PER_MG).round()
    weights = truth[["specimen", "sample"]]
    weights["dry mass (µg)"] = micrograms.where(is_weighed).astype("Int64")
    write_table(weights, root / "weights.csv")
    write_table(pd.DataFrame(_SAMPLE_SHEET), root / "samples.csv")
    write_table(truth, root / "truth.csv")
    (root / MARKER).write_text("Everything in this folder was simulated by pybiomass. No animal is real.\n")
