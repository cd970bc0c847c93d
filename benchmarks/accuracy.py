"""The accuracy figures of the docs, on the public data in PYBIOMASS_TEST_DATA and on simulated devices.

Usage: python benchmarks/accuracy.py [areas] [deep] [cnn] [fish]   (all by default; cnn needs the `train` extra)
"""

import os
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pybiomass as pb
from pybiomass.deep.network import Network, Sample

DATA = Path(os.environ["PYBIOMASS_TEST_DATA"])


def labelled(name):
    labels = pd.read_csv(DATA / name / "labels.csv")
    return labels.assign(path=[str(DATA / name / image) for image in labels.image])


def shrimp():
    frames = pb.measure(labelled("shrimp").assign(specimen=lambda table: table.image))
    return frames, pb.summarize(frames)


def device(folder, count, background):
    pb.simulate(folder, count, background=background, weighed=1, faults=False, seed=count)
    frames = pb.measure(folder)
    return frames, pb.summarize(frames, f"{folder}/weights.csv")


def mdape(table, truth=None):
    return (table.pred_median / (table.observed if truth is None else truth) - 1).abs().median()


def areas():
    for options in ({}, {"background": "violet", "layout": "2024"}, {"sideways": True}):
        with tempfile.TemporaryDirectory() as folder:
            truth = pb.simulate(folder, 100, seed=21, **options).set_index("specimen")
            found = pb.summarize(pb.measure(folder)).set_index("specimen")
        area, speed = ((found[name] / truth[name] - 1).abs() for name in ("area_px", "speed_px_s"))
        speed = speed[~found.flag_short_sequence & ~found.flag_not_sinking]
        print(f"{options}: area {area.median():.1%}, at worst {area.max():.1%}; speed at worst {speed.max():.1%}")


def deep():
    frames, specimens = shrimp()
    for encoder in (None, "efficientnet_b0", "resnet18", "dinov2_small"):
        options = {"split": "individual"} | (
            {"method": "deep", "frames": frames, "encoder": encoder} if encoder else {}
        )
        withheld, given, left = (
            pb.cross_validate(table, leave_out=column, **options)
            for table, column in (
                (specimens, None),
                (specimens.assign(taxon=specimens.stage), None),
                (specimens, "stage"),
            )
        )
        coverage = [round(pb.metrics(table, draws=0).coverage[0].item(), 2) for table in (withheld, given, left)]
        print(
            f"shrimp, {encoder or 'linear'}: stage withheld {mdape(withheld):.1%}, given {mdape(given):.1%}, left out"
            f" {mdape(left):.1%} {left.groupby('stage').apply(mdape).round(3).tolist()}; coverage {coverage}"
        )


def cnn():
    frames, specimens = shrimp()
    test = specimens.individual.isin(specimens.individual.unique()[::5])
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        (own, animals), other = device(first, 250, "steel"), device(second, 60, "violet")
        animals = animals.drop(columns="taxon")
        cases = {
            "shrimp": (frames, specimens[~test], "individual", [(frames, specimens[test])]),
            "simulated": (own, animals[:150], None, [(own, animals[150:]), other]),
        }
        models = [{}, {"method": "deep"}, *({"method": "cnn", "network": n} for n in ("metadata", "single", "multi"))]
        for name, (images, train, split, tests) in cases.items():
            for options in models[: 4 if name == "shrimp" else 5]:  # the shrimp have one camera
                start = time.perf_counter()
                model = pb.fit(train, frames=images, split=split, **options)
                took, error = time.perf_counter() - start, model.glance().get("export_error", [np.nan])[0]
                scores = [mdape(model.predict(t, frames=f if options else None), t[model.response]) for f, t in tests]
                print(f"{name}, {options}: MdAPE {np.round(scores, 3)}, {took:.0f} s, export {error:.0e}", flush=True)


def logistic_regression(frames, held_out):
    """The baseline's accuracy on the same folds: frozen ResNet-18, and a majority vote."""
    samples = [Sample((path,), stretched=True) for path in frames.path]
    features = Network.pretrained("resnet18", False, None, "cpu", None).run(samples).values[:, -512:]
    fold, named = frames.specimen.map(held_out.set_index("specimen").fold).to_numpy(), frames.taxon.copy()
    for number in set(fold):
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        model.fit(features[fold != number], frames.taxon[fold != number])
        named[fold == number] = model.predict(features[fold == number])
    voted = named.groupby(frames.specimen).agg(lambda votes: votes.mode()[0])
    return (voted == frames.groupby("specimen").taxon.first()).mean()


def fish():
    every = labelled("fish").rename(columns={"individual": "specimen", "specie": "taxon"})
    for name in ("all frames", "one frame"):
        rows = []
        for seed in range(6):
            frames = every if name == "all frames" else every.groupby("specimen").sample(1, random_state=seed)
            held_out = pb.cross_validate_classifier(frames, seed=seed)
            right = (held_out.taxon == held_out.pred_taxon).mean()
            unknown = held_out.flag_unknown_taxon.mean()
            rows.append((right, logistic_regression(frames, held_out), held_out.confidence.mean(), unknown))
        table = pd.DataFrame(rows, columns=["ours", "baseline", "confidence", "unknown"])
        fewer = 1 - (1 - table.ours.mean()) / (1 - table.baseline.mean())
        print(f"fish, {name}: {fewer:.0%} fewer errors\n{table.agg(['mean', 'min', 'max']).round(3)}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", pb.DataWarning)
    for part in sys.argv[1:] or ["areas", "deep", "cnn", "fish"]:
        {"areas": areas, "deep": deep, "cnn": cnn, "fish": fish}[part]()
