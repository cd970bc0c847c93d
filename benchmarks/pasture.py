"""The pasture models beside ridge regression, on the public quadrats in PYBIOMASS_TEST_DATA. Folds go by date.

Usage: python benchmarks/pasture.py [supplied] [images] [lora]   (all by default)
"""

import sys
import time

import numpy as np
import pandas as pd
from accuracy import DATA
from common import seconds
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pybiomass as pb

FOLDER = DATA / "pasture"


def beside_ridge(quadrats, features, seeds, **options):
    """Weighted R² of both on the same folds, our coverage, and our seconds for one fit."""
    rows = []
    for seed in range(seeds):
        start = time.perf_counter()
        held_out = pb.cross_validate_pasture(quadrats, seed=seed, **options)
        took, names = (time.perf_counter() - start) / 5, held_out.component.unique()
        fold = quadrats.image.map(held_out.groupby("image").fold.first()).to_numpy()
        ridge = pd.DataFrame(np.nan, quadrats.image, names)
        for number in set(fold):
            model = make_pipeline(StandardScaler(), RidgeCV(np.logspace(0, 5, 21)))
            model.fit(features[fold != number], quadrats[names][fold != number])
            ridge[fold == number] = model.predict(features[fold == number])
        theirs = held_out.assign(pred_mean=ridge.loc[held_out.image.unique()].to_numpy().ravel())
        ours, theirs = (pb.pasture_metrics(table).iloc[0] for table in (held_out, theirs))
        rows.append((ours.r_squared, theirs.r_squared, ours.coverage, took))
    print(options, pd.DataFrame(rows, columns=["ours", "ridge", "coverage", "s"]).agg(["mean", "min", "max"]).round(3))


def supplied():
    names = pd.Series((FOLDER / "dinov2_features.paths.txt").read_text().split()).str.extract(r"(ID\d+)")[0]
    features = pd.DataFrame(np.load(FOLDER / "dinov2_features.npy"), names).add_prefix("feature_")
    quadrats = pb.read_pasture(FOLDER / "train.csv").join(features, on="image")
    beside_ridge(quadrats, quadrats[features.columns].to_numpy(), 20)


def images(seeds=5, **options):
    quadrats, fitted = pb.read_pasture(FOLDER / "train_with_images.csv"), []
    took = seconds(lambda: fitted.append(pb.fit_pasture(quadrats)), repeats=1)[0]
    print(f"the default model, from {len(quadrats)} images: {took:.0f} s\n{fitted[0]}")
    beside_ridge(pb.measure_pasture(quadrats), fitted[0].features_of(quadrats), seeds, **options)


PARTS = {
    "supplied": supplied,
    "images": images,
    "lora": lambda: [images(1), images(1, method="lora", side=112, epochs=6)],
}
for part in sys.argv[1:] or PARTS:
    PARTS[part]()
