"""Simulated animals: five body plans, their masses, and the speed at which they sink."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

PX_PER_MM = 49.6
ETHANOL_DENSITY = 0.86  # mg/mm³, at 75% by volume
ETHANOL_VISCOSITY = 2.3  # mg/(mm·s)
TISSUE_DENSITY = 1.35  # mg/mm³, dry; the rest of a preserved body is ethanol
GRAVITY = 9810.0  # mm/s²

_MIN_MASS_MG = 0.012  # a lighter animal does not trigger the device
_MAX_MASS_MG = 3  # a heavier one does not fit into its window
# How much the animals of one body plan vary, as standard deviations of the logarithm.
_DENSITY_LOG_SD = 0.3
_LENGTH_LOG_SD = 0.04
_DRAG_LOG_SD = 0.1
# The drag of a body, as a multiple of that of a sphere with the same volume, is the sum of these.
_TRUNK_DRAG = 1.15
_DRAG_PER_LEG_LENGTH = 0.9
_WING_DRAG = 0.5
_SPEED_ITERATIONS = 40


class BodyPlan(NamedTuple):
    taxon: str
    median_mg: float  # dry mass
    log_sd: float  # of the dry mass
    dry_mg_per_mm3: float
    width: float  # of the trunk, as a share of its length
    leg_pairs: int
    leg_length: float  # as a share of the trunk's length
    wings: bool
    colour: tuple[int, int, int]


# The medians and spreads of mass follow Table 1 of "Computer vision-based estimation of invertebrate biomass".
PLANS = (
    BodyPlan(
        "Araneae",
        median_mg=0.159,
        log_sd=1.16,
        dry_mg_per_mm3=0.17,
        width=0.50,
        leg_pairs=4,
        leg_length=0.75,
        wings=False,
        colour=(196, 178, 132),
    ),
    BodyPlan(
        "Coleoptera",
        median_mg=0.213,
        log_sd=1.46,
        dry_mg_per_mm3=0.30,
        width=0.46,
        leg_pairs=3,
        leg_length=0.32,
        wings=False,
        colour=(16, 14, 14),
    ),
    BodyPlan(
        "Diptera",
        median_mg=0.058,
        log_sd=1.42,
        dry_mg_per_mm3=0.12,
        width=0.26,
        leg_pairs=3,
        leg_length=0.55,
        wings=True,
        colour=(120, 104, 58),
    ),
    BodyPlan(
        "Hemiptera",
        median_mg=0.080,
        log_sd=1.89,
        dry_mg_per_mm3=0.20,
        width=0.40,
        leg_pairs=3,
        leg_length=0.36,
        wings=False,
        colour=(84, 104, 48),
    ),
    BodyPlan(
        "Hymenoptera",
        median_mg=0.093,
        log_sd=1.31,
        dry_mg_per_mm3=0.22,
        width=0.22,
        leg_pairs=3,
        leg_length=0.42,
        wings=True,
        colour=(40, 26, 14),
    ),
)


class Animal(NamedTuple):
    plan: BodyPlan
    mass_mg: float
    length_px: float  # of the trunk
    speed_px_s: float


def random_animal(plan: BodyPlan, rng: np.random.Generator) -> Animal:
    """An animal whose size follows from its mass and density, and whose speed follows from those and its drag."""
    mass_mg = _random_mass_mg(plan, rng)
    dry_mg_per_mm3 = plan.dry_mg_per_mm3 * _log_normal(_DENSITY_LOG_SD, rng)
    volume_mm3 = mass_mg / dry_mg_per_mm3
    spheroid_length_mm = (6 * volume_mm3 / (np.pi * plan.width**2)) ** (1 / 3)
    length_mm = spheroid_length_mm * _log_normal(_LENGTH_LOG_SD, rng)
    form_drag = _typical_form_drag(plan) * _log_normal(_DRAG_LOG_SD, rng)
    speed_mm_s = terminal_speed(mass_mg, volume_mm3, form_drag)
    return Animal(plan, mass_mg, length_px=length_mm * PX_PER_MM, speed_px_s=speed_mm_s * PX_PER_MM)


def _random_mass_mg(plan: BodyPlan, rng: np.random.Generator) -> float:
    while True:
        mass_mg = plan.median_mg * _log_normal(plan.log_sd, rng)
        if _MIN_MASS_MG < mass_mg < _MAX_MASS_MG:
            return mass_mg


def _log_normal(log_sd: float, rng: np.random.Generator) -> float:
    """A random factor with a median of 1."""
    return np.exp(rng.normal(0, log_sd))


def _typical_form_drag(plan: BodyPlan) -> float:
    drag = _TRUNK_DRAG + _DRAG_PER_LEG_LENGTH * plan.leg_length
    if plan.wings:
        drag += _WING_DRAG
    return drag


def terminal_speed(mass_mg: float, volume_mm3: float, form_drag: float) -> float:
    """The speed in mm/s at which a body's weight in ethanol equals `form_drag` times a sphere's drag.

    The sphere's drag is Stokes's, times Schiller and Naumann's correction 1 + 0.15 Re^0.687. The Reynolds number Re
    depends on the speed, which is therefore found by iteration.
    """
    diameter = (6 * volume_mm3 / np.pi) ** (1 / 3)
    weight = mass_mg * (1 - ETHANOL_DENSITY / TISSUE_DENSITY) * GRAVITY
    stokes_speed = weight / (3 * np.pi * ETHANOL_VISCOSITY * diameter * form_drag)
    speed = stokes_speed
    for _ in range(_SPEED_ITERATIONS):
        reynolds = ETHANOL_DENSITY * speed * diameter / ETHANOL_VISCOSITY
        speed = stokes_speed / (1 + 0.15 * reynolds**0.687)
    return speed
