"""Rendering, adaptation and recalibration, on the public data in PYBIOMASS_TEST_DATA.

Usage: python benchmarks/adaptation.py [rendering] [recalibration] [frozen] [cnn]   (all by default)
"""

import sys
import tempfile

import numpy as np
import pandas as pd
from accuracy import DATA, mdape, shrimp
from common import seconds

import pybiomass as pb


def rendering():
    with tempfile.TemporaryDirectory() as folder:
        took = seconds(lambda: pb.render(DATA / "meshes", folder), repeats=1)[0]
        print(f"{len(pb.read_table(f'{folder}/frames.csv')) / took:.1f} views/s at 224 px")


def recalibration():
    specimens = shrimp()[1]
    for stage, own in specimens.groupby("stage"):
        model = pb.fit(specimens[specimens.stage != stage], by="stage")
        for count in (10, 3):
            rows = []
            for seed in range(200):
                weighed = own.sample(count, random_state=seed)
                rest = own.drop(weighed.index)
                predicted = pb.recalibrate(model, weighed).predict(rest)
                line = np.polyfit(np.log(weighed.area_px), np.log(weighed.mass_g), 1)
                fresh = (np.exp(np.polyval(line, np.log(rest.area_px))) / rest.mass_g - 1).abs().median()
                covered = rest.mass_g.between(predicted.pred_lower, predicted.pred_upper).mean()
                rows.append((mdape(predicted, rest.mass_g), fresh, covered))
            (ours, fresh, _), covered = np.median(rows, axis=0), np.mean(rows, axis=0)[2]
            print(f"{stage}, {count} weighed: MdAPE {ours:.1%}, a fresh line {fresh:.1%}; coverage {covered:.0%}")


def domain(name):
    files = sorted((DATA / "two-domains" / name).glob("*/*"))
    return pd.DataFrame({"path": map(str, files), "specimen": map(str, files), "taxon": [f.parent.name for f in files]})


def regimes(**options):
    table = pb.compare_regimes(domain("amazon"), domain("webcam"), encoder="resnet18", **options)
    print(options, table.round(3).to_string(index=False), sep="\n", flush=True)


PARTS = {
    "rendering": rendering,
    "recalibration": recalibration,
    "frozen": regimes,
    "cnn": lambda: regimes(method="cnn", side=96, epochs=5),
}
for part in sys.argv[1:] or PARTS:
    PARTS[part]()
