"""The faults that real exports have, and drawing those that show in a frame."""

from __future__ import annotations

from enum import StrEnum

import cv2
import numpy as np

from pybiomass.synthetic.cuvette import SIDE_PX

FAULT_SHARE = 0.3  # of the specimens
_N_BUBBLES = 7


class Fault(StrEnum):
    """A fault, as truth.csv names it."""

    CORRUPT_IMAGE = "corrupt image"  # the file is cut short
    MISSING_IMAGE = "missing image"  # a row of the table has no file
    UNLISTED_IMAGE = "unlisted image"  # a file has no row
    EMPTY_FRAME = "empty frame"
    BUBBLES = "bubbles"
    FORCEPS = "forceps"
    DETACHED_LEG = "detached leg"
    REPEATED_ROWS = "repeated rows"  # every second frame of one camera shows the frame before it again
    LOST_FRAMES = "lost frames"  # every fourth gap between frames is doubled
    SECOND_DROP = "second drop"  # the animal is dropped again, as another run
    REUSED_RUN_NAME = "reused run name"  # it is dropped again, under the first run's name
    FALSE_TRIGGER = "false trigger"  # a speck is saved some seconds before the drop
    STUCK = "stuck"  # the animal does not sink


# These spoil a single frame. The others affect a whole run.
FRAME_FAULTS = (
    Fault.CORRUPT_IMAGE,
    Fault.MISSING_IMAGE,
    Fault.UNLISTED_IMAGE,
    Fault.EMPTY_FRAME,
    Fault.BUBBLES,
    Fault.FORCEPS,
    Fault.DETACHED_LEG,
)
INTRUDERS = (Fault.BUBBLES, Fault.FORCEPS, Fault.DETACHED_LEG)


def random_fault(rng: np.random.Generator, allowed: bool) -> Fault | None:
    """Any one of the faults, for `FAULT_SHARE` of the calls in which faults are allowed."""
    # Drawn even when they are not, so that the sound animals of a seed are the same with faults and without.
    is_unlucky = rng.random() < FAULT_SHARE
    if not (is_unlucky and allowed):
        return None
    return Fault(rng.choice([fault.value for fault in Fault]))


def add_intruder(image: np.ndarray, intruder: Fault, rng: np.random.Generator) -> None:
    """Draw bubbles, the tips of forceps or a detached leg on a frame."""
    x = int(rng.integers(60, SIDE_PX - 60))
    if intruder is Fault.BUBBLES:
        for centre in rng.integers(20, SIDE_PX - 20, (_N_BUBBLES, 2)).tolist():
            radius = int(rng.integers(12, 34))
            cv2.circle(image, centre, radius, color=(225, 225, 245), thickness=6, lineType=cv2.LINE_AA)
    elif intruder is Fault.FORCEPS:
        cv2.ellipse(
            image,
            center=(x, 0),
            axes=(24, 95),
            angle=0,
            startAngle=0,
            endAngle=360,
            color=(205, 205, 210),
            thickness=cv2.FILLED,
            lineType=cv2.LINE_AA,
        )
    else:
        leg = np.array([[x, SIDE_PX - 70], [x + 35, SIDE_PX - 45], [x + 20, SIDE_PX - 12]], np.int32)
        cv2.polylines(image, [leg], isClosed=False, color=(170, 150, 105), thickness=5, lineType=cv2.LINE_AA)


def add_speck(image: np.ndarray, area_px: float) -> None:
    """Draw the speck that set off a false trigger, in the middle of a frame."""
    centre = (SIDE_PX // 2, SIDE_PX // 2)
    radius = round((area_px / np.pi) ** 0.5)
    cv2.circle(image, centre, radius, color=(200, 200, 220), thickness=cv2.FILLED)
