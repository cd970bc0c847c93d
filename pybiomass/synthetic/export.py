"""A simulated export, written as the device writes one, with the truth beside it."""

from __future__ import annotations

from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import pandas as pd

from pybiomass.errors import check_between, check_choice, whole_number
from pybiomass.io.files import PathLike, new_folder
from pybiomass.io.sheets import write_table
from pybiomass.parallel import map_threads, progress_bar
from pybiomass.synthetic.bodies import PLANS, Animal, draw_animal, draw_sprite
from pybiomass.synthetic.cuvette import BACKGROUNDS, SIDE_PX, TRAVEL_PX, Camera, add_intruder
from pybiomass.synthetic.tables import Shot, write_device_tables

FRAME_FAULTS = ("corrupt image", "missing image", "unlisted image", "empty frame", "bubbles", "forceps", "detached leg")
RUN_FAULTS = ("repeated rows", "lost frames", "second drop", "reused run name", "false trigger", "stuck")
_FAULT_SHARE = 0.3  # of the specimens
_MOST_FRAMES = 400  # of one camera in one drop
_START = datetime(2024, 10, 29, 9)


class _Setup(NamedTuple):
    root: Path
    layout: str
    sideways: bool
    cameras: list[Camera]
    frame_gap_s: float
    images: bool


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

    The folder gets `images/` as the device writes it, `weights.csv`, `samples.csv` and `truth.csv`.

    Parameters
    ----------
    folder
        A new or empty folder.
    specimens
        The number of animals, shared among five body plans and four samples.
    layout
        "2021" (two tables at the root) or "2024" (tables and masks in each run's folder).
    sideways
        Whether animals cross the image from left to right.
    background
        "steel" or "violet", the colours and noise of two real devices.
    frame_gap_s
        The mean time between one camera's frames. Real devices take 0.02 to 0.2 s; longer gaps give shorter runs.
    weighed
        The share of the animals that have a weight in `weights.csv`.
    faults
        Whether three animals in ten suffer one of the faults that real exports have.
    images
        Whether to draw the frames, or write only the tables.
    seed
        The same seed gives the same export.
    workers
        The number of threads; every core by default.

    Returns
    -------
    The truth: a data frame with each specimen's mass, area, speed and fault.
    """
    specimens, seed = whole_number("specimens", specimens, 1), whole_number("seed", seed, 0)
    layout = f"{layout:g}" if isinstance(layout, int | float) else layout
    check_choice("layout", layout, ["2021", "2024"])
    check_choice("background", background, BACKGROUNDS)
    check_between("frame_gap_s", frame_gap_s, 0.004, 1)
    if weighed not in (0, 1):
        check_between("weighed", weighed, 0, 1)
    with new_folder(folder) as (scratch, _):
        rng = np.random.default_rng(seed)
        cameras = [Camera(background, index, rng) for index in (0, 1)] if images else []
        setup = _Setup(scratch, layout, bool(sideways), cameras, frame_gap_s, bool(images))
        truth = _write_export(setup, specimens, faults, seed, workers)
        _write_sheets(scratch, truth, weighed, rng)
    return truth


def _write_export(setup: _Setup, specimens: int, faults: bool, seed: int, workers: int | None) -> pd.DataFrame:
    def one(index: int) -> tuple[dict[str, Any], list[Shot]]:
        rng = np.random.default_rng([seed, index])
        fault = str(rng.choice(FRAME_FAULTS + RUN_FAULTS)) if rng.random() < _FAULT_SHARE and faults else None
        return _specimen(setup, index, draw_animal(PLANS[index % len(PLANS)], rng), fault, rng)

    truths, shots = [], []
    with progress_bar("Simulating", specimens, "animals") as bar:
        for truth, taken in map_threads(one, range(specimens), workers):
            truths.append(truth)
            shots += taken
            bar.update()
    write_device_tables(setup.root, setup.layout, setup.sideways, shots)
    return pd.DataFrame(truths).astype({"fault": "str"})


def _specimen(
    setup: _Setup, index: int, animal: Animal, fault: str | None, rng: np.random.Generator
) -> tuple[dict[str, Any], list[Shot]]:
    """Drop one animal: write its images, and return its truth and its rows of the device's table."""
    name, taxon = f"sim{index + 1:04}", animal.plan.taxon
    home = f"images/{'Pending/' * (setup.layout == '2024')}Expo_2000_Ap_8/{taxon}/{name}"
    runs = [f"{name}_1", *{"second drop": [f"{name}_2"], "reused run name": [f"{name}_1"]}.get(str(fault), [])]
    (setup.root / home / "Calibration").mkdir(parents=True)
    for camera, view in enumerate(setup.cameras, 1):
        _save(setup, f"{home}/Calibration/Cam{camera}_Crop.PNG", view.empty[:SIDE_PX])
    shots, areas, spoiled = [], [], False
    for drop, run in enumerate(runs):
        (setup.root / home / run).mkdir(exist_ok=True)
        for camera in (1, 2):
            sprite = draw_sprite(animal, rng, SIDE_PX - 30)
            areas.append(sprite.area_px)
            seconds, fallen = _fall(animal.speed_px_s, setup.frame_gap_s, fault, rng)
            across = SIDE_PX / 2 + rng.uniform(-0.3, 0.3) * (SIDE_PX - 10 - len(sprite.opacity))
            for number, (second, distance) in enumerate(zip(seconds, fallen, strict=True)):
                time = _START + timedelta(seconds=round(120 * index + 60 * drop + second, 3))
                if fault == "repeated rows" and camera == 1 and number % 2:
                    distance = fallen[number - 1]
                top, centroid = int(distance), (across, SIDE_PX / 2 + round(distance))
                shot = Shot(
                    name, taxon, run, f"{home}/{run}", camera, time, top, centroid, sprite.area_px, animal.length_px
                )
                # A lone frame is never spoiled: nothing could then tell what the animal was like.
                here = fault if fault in FRAME_FAULTS and camera == 1 and len(seconds) > 3 and number == 2 else None
                spoiled |= here is not None
                if setup.images and here != "missing image":
                    image = setup.cameras[camera - 1].frame(
                        top, None if here == "empty frame" else sprite, centroid, rng
                    )
                    _write_frame(setup, shot, image, here, rng)
                shots += [] if here == "unlisted image" else [shot]
    if fault == "false trigger" and (spoiled := sum(shot.camera == 1 for shot in shots) > 2):
        shots.append(_false_trigger(setup, shots[0], rng))
    truth = {"specimen": name, "taxon": taxon, "sample": f"S{rng.integers(1, 5)}", "mass_mg": animal.mass_mg}
    speed = 0.0 if fault == "stuck" else animal.speed_px_s
    unspoiled = not spoiled and fault in (*FRAME_FAULTS, "false trigger")
    return truth | {"area_px": float(np.mean(areas)), "speed_px_s": speed, "fault": None if unspoiled else fault}, shots


def _fall(speed: float, gap: float, fault: str | None, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The uneven times of one camera's frames, and how far the window has moved at each."""
    gaps = gap * rng.uniform(0.75, 1.25, _MOST_FRAMES)
    if fault == "lost frames":
        gaps[3::4] *= 2
    seconds = (np.cumsum(gaps) - gaps[0] + rng.random() * min(gap, TRAVEL_PX / speed)).round(3)
    if fault == "stuck":
        return seconds[:8], TRAVEL_PX / 2 + rng.uniform(0, 2, 8)
    seconds = seconds[: max(np.searchsorted(seconds * speed, TRAVEL_PX), 1)]
    return seconds, (seconds * speed + rng.normal(0, 0.4, len(seconds))).clip(0, TRAVEL_PX)


def _false_trigger(setup: _Setup, first: Shot, rng: np.random.Generator) -> Shot:
    """One frame of a speck, saved under the run's name some seconds before the drop."""
    shot = first._replace(time=first.time - timedelta(seconds=20), area_px=first.area_px / 5)
    if setup.images:
        image = setup.cameras[0].frame(shot.top, None, shot.centroid, rng)
        cv2.circle(image, (SIDE_PX // 2,) * 2, round((shot.area_px / np.pi) ** 0.5), (200, 200, 220), cv2.FILLED)
        _write_frame(setup, shot, image, None, rng)
    return shot


def _write_frame(setup: _Setup, shot: Shot, image: np.ndarray, fault: str | None, rng: np.random.Generator) -> None:
    if fault in ("bubbles", "forceps", "detached leg"):
        add_intruder(image, fault, rng)
    stem = f"{shot.folder}/{shot.stem(setup.layout)}"
    _save(setup, f"{stem}.PNG", image, cut_short=fault == "corrupt image")
    if setup.layout == "2024":
        empty = setup.cameras[shot.camera - 1].empty[shot.top : shot.top + SIDE_PX]
        _save(setup, f"{stem}_Binary.PNG", cv2.compare(cv2.absdiff(image, empty)[..., 2].copy(), 20, cv2.CMP_GT))


def _save(setup: _Setup, name: str, image: np.ndarray, cut_short: bool = False) -> None:
    image = cv2.transpose(image) if setup.sideways else image
    data = cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image)[1]
    (setup.root / name).write_bytes(data[: len(data) // 2] if cut_short else data)


def _write_sheets(root: Path, truth: pd.DataFrame, weighed: float, rng: np.random.Generator) -> None:
    """What the ecologist brings: every animal's sample, some weights to the microgram, and the sample sheet."""
    chosen = rng.permutation(len(truth)) < round(weighed * len(truth))
    micrograms = (truth["mass_mg"] * 1000).round().where(chosen).astype("Int64")
    write_table(truth[["specimen", "sample"]].assign(**{"dry mass (µg)": micrograms}), root / "weights.csv")
    samples = {"sample": [f"S{number}" for number in range(1, 6)], "site": ["upstream"] * 2 + ["downstream"] * 3}
    write_table(pd.DataFrame(samples).assign(fraction=[1, 0.5, 1, 0.25, 1], area_m2=0.09), root / "samples.csv")
    write_table(truth, root / "truth.csv")
    (root / "SIMULATED.txt").write_text("Everything in this folder was simulated by pybiomass. No animal is real.\n")
