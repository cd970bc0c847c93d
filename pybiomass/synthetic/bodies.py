"""Simulated animals: five body plans, their masses, and the speed at which they sink."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

PX_PER_MM = 49.6
ETHANOL_DENSITY = 0.86  # mg/mm³, at 75% by volume
ETHANOL_VISCOSITY = 2.3  # mg/(mm·s)
TISSUE_DENSITY = 1.35  # mg/mm³, dry; the rest of a preserved body is ethanol
GRAVITY = 9810.0  # mm/s²
SUPERSAMPLING = 4


class BodyPlan(NamedTuple):
    taxon: str
    median_mg: float  # medians and spreads follow Table 1 of the main paper
    log_sd: float
    dry_mg_per_mm3: float
    width: float  # of the trunk, as a share of its length
    legs: int  # pairs
    leg_length: float  # as a share of the trunk's length
    wings: bool
    colour: tuple[int, int, int]


PLANS = (
    BodyPlan("Araneae", 0.159, 1.16, 0.17, 0.50, 4, 0.75, False, (196, 178, 132)),
    BodyPlan("Coleoptera", 0.213, 1.46, 0.30, 0.46, 3, 0.32, False, (16, 14, 14)),
    BodyPlan("Diptera", 0.058, 1.42, 0.12, 0.26, 3, 0.55, True, (120, 104, 58)),
    BodyPlan("Hemiptera", 0.080, 1.89, 0.20, 0.40, 3, 0.36, False, (84, 104, 48)),
    BodyPlan("Hymenoptera", 0.093, 1.31, 0.22, 0.22, 3, 0.42, True, (40, 26, 14)),
)


class Animal(NamedTuple):
    plan: BodyPlan
    mass_mg: float
    length_px: float
    speed_px_s: float


class Sprite(NamedTuple):
    """An animal as one camera sees it."""

    opacity: np.ndarray  # (height, width, 1)
    colour: np.ndarray  # (height, width, 3), already multiplied by the opacity
    area_px: float  # the true area of the silhouette, wings included
    centroid: tuple[float, float]  # x, y


def draw_animal(plan: BodyPlan, rng: np.random.Generator) -> Animal:
    """An animal whose size follows from its mass and density, and whose speed follows from those and drag."""
    mass = 0.0
    while not 0.012 < mass < 3:  # lighter ones do not trigger the device; heavier ones do not fit its window
        mass = plan.median_mg * np.exp(rng.normal(0, plan.log_sd))
    volume = mass / (plan.dry_mg_per_mm3 * np.exp(rng.normal(0, 0.3)))
    length_mm = (6 * volume / (np.pi * plan.width**2)) ** (1 / 3) * np.exp(rng.normal(0, 0.04))
    form_drag = (1.15 + 0.9 * plan.leg_length + 0.5 * plan.wings) * np.exp(rng.normal(0, 0.1))
    return Animal(plan, mass, length_mm * PX_PER_MM, terminal_speed(mass, volume, form_drag) * PX_PER_MM)


def terminal_speed(mass_mg: float, volume_mm3: float, form_drag: float) -> float:
    """The speed in mm/s at which weight in ethanol equals a sphere's drag (Schiller-Naumann) times `form_drag`."""
    diameter = (6 * volume_mm3 / np.pi) ** (1 / 3)
    weight = mass_mg * (1 - ETHANOL_DENSITY / TISSUE_DENSITY) * GRAVITY
    speed = stokes = weight / (3 * np.pi * ETHANOL_VISCOSITY * diameter * form_drag)
    for _ in range(40):
        reynolds = ETHANOL_DENSITY * speed * diameter / ETHANOL_VISCOSITY
        speed = stokes / (1 + 0.15 * reynolds**0.687)
    return speed


def draw_sprite(animal: Animal, rng: np.random.Generator, largest_px: int) -> Sprite:
    """One view of `animal`, at a random heading and roll, and at most `largest_px` across."""
    plan, length = animal.plan, min(animal.length_px, largest_px / 1.45)
    side = min(int(1.7 * length) + 12, largest_px)
    heading, roll = np.exp(2j * np.pi * rng.random()), rng.uniform(0.82, 1.0)
    solid, clear = np.zeros((2, side * SUPERSAMPLING, side * SUPERSAMPLING), np.uint8)

    def pixels(points: np.ndarray) -> np.ndarray:
        """Body coordinates (along + 1j * across, in trunk lengths) as canvas points."""
        placed = ((points.real + 1j * roll * points.imag) * heading * length + side / 2 * (1 + 1j)) * SUPERSAMPLING
        return np.column_stack([placed.real, placed.imag]).round().astype(np.int32)

    def oval(canvas: np.ndarray, centre: complex, long: float, wide: float, turn: complex = 1) -> None:
        angle = np.linspace(0, 2 * np.pi, 48)
        cv2.fillConvexPoly(canvas, pixels(centre + turn * (long * np.cos(angle) + 1j * wide * np.sin(angle)) / 2), 255)

    oval(solid, -0.2, 0.6, plan.width)
    oval(solid, 0.18, 0.36, plan.width * 0.8)
    oval(solid, 0.4, 0.2, plan.width * 0.55)
    thickness = round(max(1.6, 0.018 * length) * SUPERSAMPLING)
    for flank in (1, -1):
        for angle in np.linspace(0.9, 2.2, plan.legs) + rng.normal(0, 0.08, plan.legs):
            knee = 0.15 + 0.6 * plan.leg_length * np.exp(1j * flank * angle)
            foot = knee + 0.4 * plan.leg_length * np.exp(1j * flank * (angle + rng.uniform(0.1, 0.5)))
            cv2.polylines(solid, [pixels(np.array([0.15, knee, foot]))], False, 255, thickness)
        if plan.wings:
            turn = np.exp(1j * flank * rng.uniform(2.3, 2.7))
            oval(clear, 0.18 + 0.34 * turn, 0.68, 0.22, turn)
    clear[solid > 0] = 0
    body, wing = (
        cv2.resize(part, (side, side), interpolation=cv2.INTER_AREA)[..., None] / 255 for part in (solid, clear)
    )
    mottle = cv2.resize(rng.uniform(0.75, 1.25, (side // 9 + 2,) * 2), (side, side))[..., None]
    colour = body * mottle * plan.colour + 0.25 * wing * (190, 185, 165)
    moments = cv2.moments((body + wing)[..., 0])
    centroid = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    # The lens blurs what is recorded; the truth is taken before it.
    opacity, colour = (
        cv2.GaussianBlur(layer.astype(np.float32), (0, 0), 0.6) for layer in (body + 0.25 * wing, colour)
    )
    return Sprite(opacity[..., None], colour, moments["m00"], centroid)
