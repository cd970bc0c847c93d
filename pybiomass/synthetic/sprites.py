"""A simulated animal as one camera sees it.

A point on the body is a complex number, in lengths of the trunk: its real part runs from tail to head, and its
imaginary part across. Multiplying a point by exp(1j * angle) turns it by that angle.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from pybiomass.synthetic.bodies import Animal, BodyPlan

_SUPERSAMPLING = 4  # shapes are drawn this much finer, and then averaged, so that their edges are smooth
_OVAL_POINTS = 48
_FILLED = 255
# The room that an animal needs for its legs and wings, in lengths of its trunk.
_ROOM = 1.7
_LEAST_ROOM = 1.45  # a large animal is drawn smaller than it is, to leave it this
_BORDER_PX = 12
_LEAST_ROLL = 0.82  # a body that has rolled looks narrower, by at most this factor

_THORAX_CENTRE = 0.18
_HIP = 0.15
_THIGH_SHARE = 0.6  # of a leg's length
_SHIN_SHARE = 0.4
_LEG_WIDTH = 0.018
_LEAST_LEG_WIDTH_PX = 1.6
_WING_LENGTH = 0.68
_WING_WIDTH = 0.22
_WING_OPACITY = 0.25
_WING_COLOUR = (190, 185, 165)
_MOTTLE_PATCH_PX = 9
_LENS_BLUR_PX = 0.6


class Point(NamedTuple):
    x: float
    y: float


class Sprite(NamedTuple):
    """A square picture of an animal, to lay over a frame."""

    opacity: np.ndarray  # (side, side, 1)
    colour: np.ndarray  # (side, side, 3), already multiplied by the opacity
    area_px: float  # the true area of the silhouette, wings included
    centroid: Point

    @property
    def side_px(self) -> int:
        return len(self.opacity)


@dataclass(frozen=True)
class _Pose:
    """How a body lies in a square picture."""

    side_px: int
    length_px: float
    heading: complex
    roll: float

    def blank_canvas(self) -> np.ndarray:
        side = self.side_px * _SUPERSAMPLING
        return np.zeros((side, side), np.uint8)

    def on_canvas(self, points: np.ndarray) -> np.ndarray:
        """Points on the body as (x, y) rows on the canvas."""
        rolled = points.real + 1j * self.roll * points.imag
        centre = self.side_px / 2 * (1 + 1j)
        placed = (rolled * self.heading * self.length_px + centre) * _SUPERSAMPLING
        return np.column_stack([placed.real, placed.imag]).round().astype(np.int32)

    def coverage(self, canvas: np.ndarray) -> np.ndarray:
        """(side, side, 1): the share of each of the picture's pixels that is filled on the canvas."""
        averaged = cv2.resize(canvas, (self.side_px, self.side_px), interpolation=cv2.INTER_AREA)
        return averaged[..., None] / _FILLED


def draw_sprite(animal: Animal, rng: np.random.Generator, largest_px: int) -> Sprite:
    """One view of `animal`, at a random heading and roll, and at most `largest_px` across."""
    pose = _random_pose(animal, largest_px, rng)
    body, wings = _silhouettes(animal.plan, pose, rng)
    colour = body * _mottle(pose.side_px, rng) * animal.plan.colour + _WING_OPACITY * wings * _WING_COLOUR
    opacity = body + _WING_OPACITY * wings
    # The lens blurs what is recorded, but the true area and centroid are those of the sharp silhouette.
    moments = cv2.moments((body + wings)[..., 0])
    area_px = moments["m00"]
    centroid = Point(moments["m10"] / area_px, moments["m01"] / area_px)
    return Sprite(_blurred(opacity)[..., None], _blurred(colour), area_px, centroid)


def _random_pose(animal: Animal, largest_px: int, rng: np.random.Generator) -> _Pose:
    length_px = min(animal.length_px, largest_px / _LEAST_ROOM)
    side_px = min(int(_ROOM * length_px) + _BORDER_PX, largest_px)
    heading = np.exp(2j * np.pi * rng.random())
    roll = rng.uniform(_LEAST_ROLL, 1.0)
    return _Pose(side_px, length_px, heading, roll)


def _silhouettes(plan: BodyPlan, pose: _Pose, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """How much of each pixel the opaque body covers, and how much the clear wings cover beside it."""
    body = pose.blank_canvas()
    wings = pose.blank_canvas()
    _draw_oval(body, pose, centre=-0.2, length=0.6, width=plan.width)  # abdomen
    _draw_oval(body, pose, centre=_THORAX_CENTRE, length=0.36, width=plan.width * 0.8)
    _draw_oval(body, pose, centre=0.4, length=0.2, width=plan.width * 0.55)  # head
    for flank in (1, -1):
        _draw_legs(body, pose, plan, flank, rng)
        if plan.wings:
            _draw_wing(wings, pose, flank, rng)
    wings[body > 0] = 0
    return pose.coverage(body), pose.coverage(wings)


def _draw_oval(
    canvas: np.ndarray, pose: _Pose, centre: complex, length: float, width: float, direction: complex = 1
) -> None:
    angles = np.linspace(0, 2 * np.pi, _OVAL_POINTS)
    outline = centre + direction * (length * np.cos(angles) + 1j * width * np.sin(angles)) / 2
    cv2.fillConvexPoly(canvas, pose.on_canvas(outline), _FILLED)


def _draw_legs(canvas: np.ndarray, pose: _Pose, plan: BodyPlan, flank: int, rng: np.random.Generator) -> None:
    """The legs of one flank (1 or -1), fanned out from the hip and bent backwards at the knee."""
    width_px = max(_LEAST_LEG_WIDTH_PX, _LEG_WIDTH * pose.length_px)
    angles_from_head = np.linspace(0.9, 2.2, plan.leg_pairs) + rng.normal(0, 0.08, plan.leg_pairs)
    for angle in angles_from_head:
        bend = rng.uniform(0.1, 0.5)
        knee = _HIP + _THIGH_SHARE * plan.leg_length * np.exp(1j * flank * angle)
        foot = knee + _SHIN_SHARE * plan.leg_length * np.exp(1j * flank * (angle + bend))
        leg = pose.on_canvas(np.array([_HIP, knee, foot]))
        cv2.polylines(canvas, [leg], isClosed=False, color=_FILLED, thickness=round(width_px * _SUPERSAMPLING))


def _draw_wing(canvas: np.ndarray, pose: _Pose, flank: int, rng: np.random.Generator) -> None:
    angle_from_head = rng.uniform(2.3, 2.7)
    direction = np.exp(1j * flank * angle_from_head)
    centre = _THORAX_CENTRE + _WING_LENGTH / 2 * direction
    _draw_oval(canvas, pose, centre, _WING_LENGTH, _WING_WIDTH, direction)


def _mottle(side_px: int, rng: np.random.Generator) -> np.ndarray:
    """(side, side, 1): smooth patches of brightness, within a quarter of 1."""
    n_patches = side_px // _MOTTLE_PATCH_PX + 2
    patches = rng.uniform(0.75, 1.25, (n_patches, n_patches))
    return cv2.resize(patches, (side_px, side_px))[..., None]


def _blurred(layer: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(layer.astype(np.float32), ksize=(0, 0), sigmaX=_LENS_BLUR_PX)
