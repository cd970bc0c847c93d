"""The pasture models beside ridge regression, on the public quadrats in PYBIOMASS_TEST_DATA. Folds go by date.

Usage: python benchmarks/pasture.py [supplied] [images] [lora] [curve] [growth]   (all by default)
"""

import time

import numpy as np
import pandas as pd
from common import chosen_parts, peak_mb
from public_data import data_folder
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pybiomass as pb

FOLDER = data_folder("pasture")
FOLDS = 5
SPLITS_OF_SUPPLIED = 20
CURVE_REPEATS = 10
GROWTH_SIZES = (500, 5000)  # quadrats


def with_supplied_features():
    """All 357 quadrats, with their DINOv2-S features."""
    paths = pd.Series((FOLDER / "dinov2_features.paths.txt").read_text().split())
    images = paths.str.extract(r"(ID\d+)", expand=False)
    features = pd.DataFrame(np.load(FOLDER / "dinov2_features.npy"), index=images).add_prefix("feature_")
    return pb.read_pasture(FOLDER / "train.csv").join(features, on="image")


def ridge_held_out(quadrats, features, held_out):
    """`held_out`, with the predictions of ridge regression on the same folds in place of ours."""
    names = held_out.component.unique()
    fold = quadrats.image.map(held_out.groupby("image").fold.first()).to_numpy()
    predicted = pd.DataFrame(np.nan, index=quadrats.image, columns=names)
    for number in np.unique(fold):
        test = fold == number
        ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(0, 5, 21)))
        ridge.fit(features[~test], quadrats[names][~test])
        predicted[test] = ridge.predict(features[test])
    return held_out.assign(pred_mean=predicted.loc[held_out.image.unique()].to_numpy().ravel())


def beside_ridge(quadrats, features, n_splits, **options):
    """Print the weighted R² of both on the same folds, our coverage, and our seconds for one fit."""
    rows = []
    for seed in range(n_splits):
        start = time.perf_counter()
        held_out = pb.cross_validate_pasture(quadrats, folds=FOLDS, seed=seed, **options)
        seconds = (time.perf_counter() - start) / FOLDS
        ours = pb.pasture_metrics(held_out).iloc[0]
        ridge = pb.pasture_metrics(ridge_held_out(quadrats, features, held_out)).iloc[0]
        rows.append({"ours": ours.r_squared, "ridge": ridge.r_squared, "coverage": ours.coverage, "s": seconds})
    print(options, pd.DataFrame(rows).agg(["mean", "std", "min", "max"]).round(3), sep="\n")


def supplied():
    quadrats = with_supplied_features()
    beside_ridge(quadrats, quadrats.filter(like="feature_").to_numpy(), n_splits=SPLITS_OF_SUPPLIED)


def images(n_splits=5, **options):
    quadrats = pb.read_pasture(FOLDER / "train_with_images.csv")
    start = time.perf_counter()
    model = pb.fit_pasture(quadrats)
    print(f"the default model, from {len(quadrats)} images: {time.perf_counter() - start:.0f} s\n{model}")
    beside_ridge(pb.measure_pasture(quadrats), model.estimator.features.of(quadrats), n_splits, **options)


def lora():
    images(n_splits=1)
    images(n_splits=1, method="lora", side=112, epochs=6)


def curve():
    table = pb.pasture_curve(with_supplied_features(), repeats=CURVE_REPEATS)
    print(table.round(2).to_string(index=False))


def enlarged(n_quadrats):
    """Simulated: the public quadrats, drawn again and again with a little noise in their features."""
    quadrats = with_supplied_features().sample(n_quadrats, replace=True, random_state=0, ignore_index=True)
    features = quadrats.filter(like="feature_")
    noise = np.random.default_rng(0).normal(0, 0.3 * features.std(), features.shape)
    others = quadrats.drop(columns=features.columns).assign(image=quadrats.index.astype("str"))
    return others.join(features + noise)


def growth():
    """The processor time and the memory of a fit to ten times the quadrats."""
    costs = []
    for size in GROWTH_SIZES:
        quadrats = enlarged(size)
        start = time.process_time()
        pb.fit_pasture(quadrats)
        seconds = time.process_time() - start
        megabytes = peak_mb(f"from pasture import enlarged; pb.fit_pasture(enlarged({size}))")
        print(f"{size:,} quadrats: {seconds:.1f} s, {megabytes:.0f} MB")
        costs.append((seconds, megabytes))
    time_ratio, memory_ratio = np.divide(costs[1], costs[0])
    print(f"ten times the quadrats: {time_ratio:.1f} times the time, {memory_ratio:.1f} times the memory")


PARTS = {"supplied": supplied, "images": images, "lora": lora, "curve": curve, "growth": growth}

if __name__ == "__main__":
    for part in chosen_parts(PARTS):
        part()
