"""Rendering, adaptation and recalibration, on the public data in PYBIOMASS_TEST_DATA.

Usage: python benchmarks/adaptation.py [rendering] [recalibration] [frozen] [cnn]   (all by default)
"""

import tempfile

import numpy as np
import pandas as pd
from common import chosen_parts, mdape, seconds_once
from public_data import data_folder, domain, shrimp

import pybiomass as pb

DRAWS = 200  # of the few animals that are weighed


def rendering():
    with tempfile.TemporaryDirectory() as folder:
        took = seconds_once(lambda: pb.render(data_folder("meshes"), folder))
        n_views = len(pb.read_table(f"{folder}/frames.csv"))
    print(f"{n_views / took:.1f} views/s at 224 px")


def recalibration():
    """Each stage of shrimp stands for a new device, on which a few animals are weighed."""
    _, specimens = shrimp()
    for stage, of_stage in specimens.groupby("stage"):
        model = pb.fit(specimens[specimens.stage != stage], by="stage")
        for n_weighed in (10, 3):
            scores = pd.DataFrame([recalibration_scores(model, of_stage, n_weighed, seed) for seed in range(DRAWS)])
            print(
                f"{stage}, {n_weighed} weighed: MdAPE {scores.recalibrated.median():.1%}, "
                f"a fresh line {scores.fresh_line.median():.1%}; coverage {scores.coverage.mean():.0%}"
            )


def recalibration_scores(model, specimens, n_weighed, seed):
    """The error of the recalibrated model, that of a line through the weighed animals alone, and the coverage."""
    weighed = specimens.sample(n_weighed, random_state=seed)
    rest = specimens.drop(weighed.index)
    predicted = pb.recalibrate(model, weighed).predict(rest)

    line = np.polyfit(np.log(weighed.area_px), np.log(weighed.mass_g), 1)
    from_line = np.exp(np.polyval(line, np.log(rest.area_px)))
    return {
        "recalibrated": mdape(predicted, rest.mass_g),
        "fresh_line": (from_line / rest.mass_g - 1).abs().median(),
        "coverage": rest.mass_g.between(predicted.pred_lower, predicted.pred_upper).mean(),
    }


def regimes(**options):
    table = pb.compare_regimes(domain("amazon"), domain("webcam"), encoder="resnet18", **options)
    print(options)
    print(table.round(3).to_string(index=False), flush=True)


def trained_regimes():
    regimes(method="cnn", side=96, epochs=5)


PARTS = {"rendering": rendering, "recalibration": recalibration, "frozen": regimes, "cnn": trained_regimes}

if __name__ == "__main__":
    for part in chosen_parts(PARTS):
        part()
