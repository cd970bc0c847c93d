"""One simulated animal, dropped past the cameras."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from pybiomass.synthetic.bodies import Animal
from pybiomass.synthetic.cuvette import CAMERAS, SIDE_PX, TRAVEL_PX
from pybiomass.synthetic.device import Device, Frame, Run
from pybiomass.synthetic.faults import FRAME_FAULTS, INTRUDERS, Fault, add_intruder, add_speck
from pybiomass.synthetic.sprites import Point, Sprite, draw_sprite

_SWITCHED_ON = datetime(2024, 10, 29, 9)
_SECONDS_PER_SPECIMEN = 120
_SECONDS_PER_DROP = 60
_LARGEST_SPRITE_PX = SIDE_PX - 30
_USABLE_WIDTH_PX = SIDE_PX - 10
_MAX_FRAMES = 400  # of one camera in one drop
_GAP_VARIATION = 0.25  # the gaps between frames lie within this share of their mean
_POSITION_SD_PX = 0.4

_FAULTY_CAMERA = 1  # the one that has those faults which affect a single camera
_SPOILED_FRAME = 2  # counted from 0
_MIN_FRAMES_TO_SPOIL = 4  # with fewer, nothing could tell what the animal was like
_STUCK_FRAMES = 8
_STUCK_WOBBLE_PX = 2
_MIN_FRAMES_FOR_FALSE_TRIGGER = 3
_FALSE_TRIGGER_LEAD = timedelta(seconds=20)
_SPECK_TIMES_SMALLER = 5  # than the animal, by area


class Recording(NamedTuple):
    """What the device recorded of one animal, and what was true of it."""

    specimen: str
    frames: list[Frame]  # the rows of the device's table
    area_px: float  # the mean of its views
    speed_px_s: float
    fault: Fault | None  # None too if its runs were too short to show the fault that was meant


class _Fall(NamedTuple):
    """The frames that one camera takes of one drop."""

    seconds: np.ndarray  # since the drop
    fallen_px: np.ndarray  # how far the window has moved


class _Track(NamedTuple):
    frames: list[Frame]
    area_px: float
    has_spoiled_frame: bool


@dataclass(frozen=True)
class Subject:
    """An animal to be dropped. Each has its own random numbers, so that the order of the work changes nothing."""

    number: int  # from 0
    animal: Animal
    fault: Fault | None
    rng: np.random.Generator

    @property
    def name(self) -> str:
        return f"sim{self.number + 1:04}"


def record(device: Device, subject: Subject) -> Recording:
    """Drop one animal, once or twice, and save its images."""
    folder = device.specimen_folder(subject.animal.plan.taxon, subject.name)
    device.save_calibration(folder)
    tracks = []
    for run in _runs(subject, folder):
        (device.root / run.folder).mkdir(exist_ok=True)
        tracks += [_record_track(device, subject, run, camera) for camera in CAMERAS]
    frames = [frame for track in tracks for frame in track.frames]

    fault = subject.fault
    if fault in FRAME_FAULTS and not any(track.has_spoiled_frame for track in tracks):
        fault = None
    if fault is Fault.FALSE_TRIGGER:
        if sum(frame.camera == _FAULTY_CAMERA for frame in frames) >= _MIN_FRAMES_FOR_FALSE_TRIGGER:
            frames.append(_record_false_trigger(device, frames[0], subject.rng))
        else:
            fault = None

    area_px = float(np.mean([track.area_px for track in tracks]))
    speed_px_s = 0.0 if fault is Fault.STUCK else subject.animal.speed_px_s
    return Recording(subject.name, frames, area_px, speed_px_s, fault)


def _runs(subject: Subject, specimen_folder: str) -> list[Run]:
    names = [f"{subject.name}_1"]
    if subject.fault is Fault.SECOND_DROP:
        names.append(f"{subject.name}_2")
    if subject.fault is Fault.REUSED_RUN_NAME:
        names.append(f"{subject.name}_1")
    runs = []
    for drop, name in enumerate(names):
        start_s = _SECONDS_PER_SPECIMEN * subject.number + _SECONDS_PER_DROP * drop
        runs.append(Run(subject.name, subject.animal.plan.taxon, name, f"{specimen_folder}/{name}", start_s))
    return runs


def _record_track(device: Device, subject: Subject, run: Run, camera: int) -> _Track:
    """One camera's frames of one drop. The animal keeps one pose throughout."""
    sprite = draw_sprite(subject.animal, subject.rng, _LARGEST_SPRITE_PX)
    fall = _random_fall(subject, camera, device.frame_gap_s)
    x = _random_x(sprite, subject.rng)
    is_spoiled = (
        subject.fault in FRAME_FAULTS and camera == _FAULTY_CAMERA and len(fall.seconds) >= _MIN_FRAMES_TO_SPOIL
    )

    listed_frames = []
    for number, (second, fallen_px) in enumerate(zip(fall.seconds, fall.fallen_px, strict=True)):
        time = _SWITCHED_ON + timedelta(seconds=round(run.start_s + second, 3))
        centroid = Point(x, SIDE_PX / 2 + round(fallen_px))
        frame = Frame(run, camera, time, int(fallen_px), centroid, sprite.area_px, subject.animal.length_px)
        fault = subject.fault if is_spoiled and number == _SPOILED_FRAME else None
        if device.cameras and fault is not Fault.MISSING_IMAGE:
            _photograph(device, frame, sprite, fault, subject.rng)
        if fault is not Fault.UNLISTED_IMAGE:
            listed_frames.append(frame)
    return _Track(listed_frames, sprite.area_px, is_spoiled)


def _random_fall(subject: Subject, camera: int, mean_gap_s: float) -> _Fall:
    """The animal sinks at a steady speed, and is photographed until the window can move no further."""
    rng = subject.rng
    speed_px_s = subject.animal.speed_px_s
    seconds = _random_frame_times(subject, mean_gap_s)
    if subject.fault is Fault.STUCK:
        wobble_px = rng.uniform(0, _STUCK_WOBBLE_PX, _STUCK_FRAMES)
        return _Fall(seconds[:_STUCK_FRAMES], TRAVEL_PX / 2 + wobble_px)

    n_in_view = int(np.searchsorted(seconds * speed_px_s, TRAVEL_PX))
    seconds = seconds[: max(n_in_view, 1)]
    error_px = rng.normal(0, _POSITION_SD_PX, len(seconds))
    fallen_px = (seconds * speed_px_s + error_px).clip(0, TRAVEL_PX)
    if subject.fault is Fault.REPEATED_ROWS and camera == _FAULTY_CAMERA:
        fallen_px = np.repeat(fallen_px[::2], 2)[: len(seconds)]
    return _Fall(seconds, fallen_px)


def _random_frame_times(subject: Subject, mean_gap_s: float) -> np.ndarray:
    """Seconds since the drop, to the millisecond, at uneven gaps. The first comes while the animal is in view."""
    gaps = mean_gap_s * subject.rng.uniform(1 - _GAP_VARIATION, 1 + _GAP_VARIATION, _MAX_FRAMES)
    if subject.fault is Fault.LOST_FRAMES:
        gaps[3::4] *= 2
    seconds_in_view = TRAVEL_PX / subject.animal.speed_px_s
    first = subject.rng.random() * min(mean_gap_s, seconds_in_view)
    since_first = np.cumsum(gaps) - gaps[0]
    return (since_first + first).round(3)


def _random_x(sprite: Sprite, rng: np.random.Generator) -> float:
    """Where across the cuvette the animal sinks: off centre, but clear of the walls."""
    spare_px = _USABLE_WIDTH_PX - sprite.side_px
    return SIDE_PX / 2 + rng.uniform(-0.3, 0.3) * spare_px


def _photograph(device: Device, frame: Frame, sprite: Sprite, fault: Fault | None, rng: np.random.Generator) -> None:
    camera = device.cameras[frame.camera]
    if fault is Fault.EMPTY_FRAME:
        image = camera.empty_frame(frame.top, rng)
    else:
        image = camera.frame(frame.top, sprite, frame.centroid, rng)
    if fault in INTRUDERS:
        add_intruder(image, fault, rng)
    device.save_frame(frame, image, cut_short=fault is Fault.CORRUPT_IMAGE)


def _record_false_trigger(device: Device, first: Frame, rng: np.random.Generator) -> Frame:
    """One frame of a speck, saved under the run's name some seconds before its first frame."""
    frame = first._replace(time=first.time - _FALSE_TRIGGER_LEAD, area_px=first.area_px / _SPECK_TIMES_SMALLER)
    if device.cameras:
        image = device.cameras[frame.camera].empty_frame(frame.top, rng)
        add_speck(image, frame.area_px)
        device.save_frame(frame, image)
    return frame
