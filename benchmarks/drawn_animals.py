"""Drawings of animals whose bodies have a known length and volume."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

BACKGROUND = 225
BODY = 70
CLEAR_WING = 190
_POINTS = 400
_DRAWN_LENGTH = 1200  # smaller animals are drawn larger, and shrunk
_BITS = 4  # of a pixel's fraction, in OpenCV's coordinates

OUTLINES = ("capsule", "ellipse", "tapered", "waisted")
WINGS = ("none", "clear", "dark")


@dataclass(frozen=True)
class Animal:
    outline: str = "capsule"
    length: float = 200
    slenderness: float = 6  # length over width
    curl: float = 0  # the degrees through which the midline turns
    heading: float = 0
    legs: int = 0  # pairs
    antennae: bool = False
    filaments: int = 0  # on the tail
    wings: str = "none"
    wing_angle: float = 60  # from the tail
    limb_width: float = 0.12  # as a share of the body's

    @property
    def width(self) -> float:
        return self.length / self.slenderness

    @property
    def volume(self) -> float:
        return float(np.trapezoid(np.pi * self.radii() ** 2, dx=self.length / (_POINTS - 1)))

    @property
    def area(self) -> float:
        return float(np.trapezoid(2 * self.radii(), dx=self.length / (_POINTS - 1)))

    def radii(self) -> np.ndarray:
        """From the head to the tail."""
        along = np.linspace(0, 1, _POINTS)
        cap = 1 / (2 * self.slenderness)
        if self.outline == "capsule":
            shape = _oval(np.minimum(np.minimum(along, 1 - along), cap), cap, cap)
        elif self.outline == "ellipse":
            shape = _oval(along, 0.5, 0.5)
        elif self.outline == "tapered":
            shape = _oval(np.minimum(along, cap), cap, cap) * np.interp(along, [0.4, 1], [1, 0])
        else:
            parts = [0.65 * _oval(along, 0.09, 0.09), 0.75 * _oval(along, 0.32, 0.16), _oval(along, 0.76, 0.24)]
            shape = np.max([*parts, np.where((along > 0.09) & (along < 0.76), 0.2, 0)], axis=0)
        return shape * self.width / 2


def random_animal(random: np.random.Generator, wings: str = "none") -> Animal:
    """Animals with wings are not slender, and curl little. None curls until it lies on itself.

    A pointed tail has no filaments, since nothing in the drawing would show where the body ends.
    """
    outline = str(random.choice(OUTLINES))
    slenderness = _log_uniform(random, 1.6, 25) if wings == "none" else _log_uniform(random, 2.5, 8)
    most_curl = min(330, 45 * (slenderness - 1.6)) if wings == "none" else 60
    return Animal(
        outline=outline,
        length=_log_uniform(random, max(30, 5 * slenderness), 1500),
        slenderness=slenderness,
        curl=random.choice([0, random.uniform(0, most_curl), most_curl]),
        heading=random.uniform(0, 360),
        legs=int(random.choice([0, 3, 3, 7])),
        antennae=bool(random.integers(2)),
        filaments=0 if outline == "tapered" else int(random.choice([0, 0, 1, 2, 3])),
        wings=wings,
        wing_angle=random.uniform(30, 100),
        limb_width=random.uniform(0.05, 0.2),
    )


def picture(animal: Animal, random: np.random.Generator) -> np.ndarray:
    """A grey, slightly blurred and noisy photograph. Places are complex numbers, x + iy."""
    along = np.linspace(0, 1, _POINTS)
    directions = np.exp(1j * np.radians(animal.heading + animal.curl * (along - 0.5)))
    steps = (directions[1:] + directions[:-1]) / 2 * animal.length / (_POINTS - 1)
    line = np.concatenate([[0], steps.cumsum()])
    sides = 1j * directions * animal.radii()
    trunk = np.concatenate([line + sides, (line - sides)[::-1]])
    wings = _wings(animal, line, directions)
    limbs = _limbs(animal, line, directions, random)

    places = np.concatenate([trunk, *wings, *limbs])
    margin = 0.25 * animal.length + 12
    corner = complex(places.real.min() - margin, places.imag.min() - margin)
    size = np.array([places.imag.max() - corner.imag + margin, places.real.max() - corner.real + margin]).astype(int)
    zoom = int(np.clip(_DRAWN_LENGTH // animal.length, 1, 8))

    def on_canvas(points: np.ndarray) -> list[np.ndarray]:
        points = (points - corner) * zoom * 2**_BITS
        return [np.column_stack([points.real, points.imag]).round().astype(np.int32)]

    canvas = np.full(size * zoom, BACKGROUND, np.uint8)
    for wing in wings:
        cv2.fillPoly(canvas, on_canvas(wing), CLEAR_WING if animal.wings == "clear" else BODY, shift=_BITS)
    thickness = max(round(animal.limb_width * animal.width * zoom), 1)
    for limb in limbs:
        cv2.polylines(canvas, on_canvas(limb), False, BODY, thickness, shift=_BITS)
    cv2.fillPoly(canvas, on_canvas(trunk), BODY, shift=_BITS)

    grey = cv2.GaussianBlur(cv2.resize(canvas, size[::-1], interpolation=cv2.INTER_AREA), (0, 0), 0.6)
    noisy = grey + 2 * random.standard_normal(grey.shape, np.float32)
    return cv2.cvtColor(noisy.round().astype(np.uint8), cv2.COLOR_GRAY2BGR)


def _oval(along: np.ndarray, centre: float, half_length: float) -> np.ndarray:
    return np.sqrt(np.clip(1 - ((along - centre) / half_length) ** 2, 0, None))


def _log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _turned(direction: complex, degrees: float) -> complex:
    return direction * np.exp(1j * np.radians(degrees))


def _wings(animal: Animal, line: np.ndarray, directions: np.ndarray) -> list[np.ndarray]:
    """Two ovals from the thorax, each 60% of the body's length and about as wide as it."""
    if animal.wings == "none":
        return []
    thorax = int(0.32 * _POINTS)
    turn = np.linspace(0, 2 * np.pi, 100)
    oval = 0.3 * animal.length * (1 + np.cos(turn)) + 0.45j * animal.width * np.sin(turn)
    return [line[thorax] + oval * _turned(directions[thorax], side * animal.wing_angle) for side in (-1, 1)]


def _limbs(animal: Animal, line: np.ndarray, directions: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """Legs, antennae and filaments, each with one joint."""

    def limb(place: float, degrees: float, length: float) -> np.ndarray:
        root = int(place * (_POINTS - 1))
        first = _turned(directions[root], degrees) * length / 2
        return line[root] + np.array([0, first, first + _turned(first, random.uniform(-25, 25))])

    limbs = []
    leg = animal.width / 2 + min(0.3 * animal.length, 2 * animal.width)
    for side in (-1, 1):
        for place in np.linspace(0.22, 0.42 if animal.legs <= 3 else 0.85, animal.legs):
            limbs.append(limb(place, side * random.uniform(60, 120), leg))
        if animal.antennae:
            limbs.append(limb(0.02, 180 + side * random.uniform(15, 50), 0.3 * animal.length))
    for degrees in {0: [], 1: [0], 2: [-20, 20], 3: [-25, 0, 25]}[animal.filaments]:
        limbs.append(limb(0.97, degrees, 0.3 * animal.length))
    return limbs
