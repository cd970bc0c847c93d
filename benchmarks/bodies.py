"""The body measures of drawn animals of known size, and the default model's choice among measures, in simulation.

Usage: python benchmarks/bodies.py [drawn] [choice]
"""

import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from common import chosen_parts
from drawn_animals import picture, random_animal

import pybiomass as pb
from pybiomass.mass.roles import Roles
from pybiomass.mass.size_choice import choose_size
from pybiomass.measuring.columns import BODY_COLUMNS

DRAWINGS = 100  # of each kind
REPLICATES = 300
TRUTHS = {"length": "body_length_px", "width": "body_width_px", "area": "body_area_px", "volume": "body_volume_px"}


def measured_drawings(animals, random):
    """The error of each measure, as a share of the truth."""
    with tempfile.TemporaryDirectory() as folder:
        for number, animal in enumerate(animals):
            cv2.imwrite(Path(folder) / f"{number:04}.bmp", picture(animal, random))
        frames = pb.measure(folder, specimen_from="file", min_area_px=20)
    errors = pd.DataFrame(map(asdict, animals))
    for truth, column in TRUTHS.items():
        errors[f"{truth}_error"] = frames[column] / [getattr(animal, truth) for animal in animals] - 1
    return errors


def drawn():
    random = np.random.default_rng(100)
    kinds = {"no limbs": "none", "limbs": "none", "limbs, clear wings": "clear", "limbs, opaque wings": "dark"}
    for kind, wings in kinds.items():
        animals = [random_animal(random, wings) for _ in range(DRAWINGS)]
        if kind == "no limbs":
            animals = [replace(animal, legs=0, antennae=False, filaments=0) for animal in animals]
        errors = measured_drawings(animals, random)
        medians = ", ".join(f"{truth} {errors[f'{truth}_error'].abs().median():.1%}" for truth in TRUTHS)
        lengths = (errors["length_error"].abs() < 0.05).mean()
        volumes = (errors["volume_error"].abs() < 0.15).mean()
        print(f"{kind}: length within 5% {lengths:.0%}, volume within 15% {volumes:.0%}; median errors: {medians}")


def is_area_replaced(random, count, area_sd, body_sd):
    """Every measure is the true size with an error of its own, and mass scatters about that size by 0.25."""
    log_size = random.normal(0, 0.8, count)
    table = pd.DataFrame({"taxon": random.choice(list("abcd"), count)})
    taxon_effect = table["taxon"].map(dict(zip("abcd", random.normal(0, 0.5, 4), strict=True)))
    table["mass_mg"] = np.exp(log_size + taxon_effect + random.normal(0, 0.25, count))
    table["area_px"] = np.exp(log_size + random.normal(0, area_sd, count))
    for name in BODY_COLUMNS:
        table[name] = np.exp(log_size + random.normal(0, body_sd, count))
    roles = Roles("mass_mg", "taxon", "taxon")
    no_speeds = np.full(count, np.nan)
    return choose_size(table, ("area_px", *BODY_COLUMNS), roles, roles.weighings(table), no_speeds).size != "area_px"


def choice():
    random = np.random.default_rng(0)
    cases = {"the area is better": (0.05, 0.15), "all are as good": (0.15, 0.15), "the body is better": (0.35, 0.05)}
    for case, sds in cases.items():
        for count in (20, 60, 200):
            share = np.mean([is_area_replaced(random, count, *sds) for _ in range(REPLICATES)])
            print(f"{case}, {count} weighed: the area is replaced in {share:.0%}")


if __name__ == "__main__":
    for part in chosen_parts({"drawn": drawn, "choice": choice}):
        part()
