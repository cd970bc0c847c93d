"""The accuracy figures of the docs, on the public data in PYBIOMASS_TEST_DATA and on simulated devices.

Usage: python benchmarks/accuracy.py [areas] [deep] [cnn] [fish] [insects]
All run by default, and cnn needs the `train` extra.
"""

import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import public_data
from common import chosen_parts, mdape
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pybiomass as pb
from pybiomass.deep.network import Network, Sample

EXPORTS = [{}, {"background": "violet", "layout": "2024"}, {"sideways": True}]  # arguments of `simulate`
ENCODERS = ["efficientnet_b0", "resnet18", "dinov2_small"]

# Arguments of `fit`.
ONE_CAMERA_MODELS = [
    {},
    {"method": "deep"},
    {"method": "cnn", "network": "metadata"},
    {"method": "cnn", "network": "single"},
]
TWO_CAMERA_MODELS = [*ONE_CAMERA_MODELS, {"method": "cnn", "network": "multi"}]

ANIMALS_AN_EXPORT = 100
SIMULATED_TO_TRAIN = 150
SIMULATED_TO_TEST = 100
ON_SECOND_DEVICE = 60
SPLITS = 6  # of the fish and of the insects, each into five folds
INSECT_PX_PER_MM = 27


class Animals(NamedTuple):
    frames: pd.DataFrame
    specimens: pd.DataFrame


def areas():
    """Measured areas and speeds against the simulator's truth."""
    for options in EXPORTS:
        with tempfile.TemporaryDirectory() as folder:
            truth = pb.simulate(folder, ANIMALS_AN_EXPORT, seed=21, **options).set_index("specimen")
            measured = pb.summarize(pb.measure(folder)).set_index("specimen")
        area_error = (measured.area_px / truth.area_px - 1).abs()
        has_speed = ~measured.flag_short_sequence & ~measured.flag_not_sinking
        speed_error = (measured.speed_px_s / truth.speed_px_s - 1).abs()[has_speed]
        print(
            f"{options}: area {area_error.median():.1%}, at worst {area_error.max():.1%}; "
            f"speed at worst {speed_error.max():.1%}"
        )


def deep():
    """The linear model and each frozen encoder, cross-validated on the shrimp."""
    frames, specimens = public_data.shrimp()
    cross_validate_shrimp("linear", specimens)
    for encoder in ENCODERS:
        cross_validate_shrimp(encoder, specimens, method="deep", frames=frames, encoder=encoder)


def cross_validate_shrimp(name, specimens, **options):
    given = pb.cross_validate(specimens.assign(taxon=specimens.stage), split="individual", **options)
    withheld = pb.cross_validate(specimens, split="individual", **options)
    left_out = pb.cross_validate(specimens, split="individual", leave_out="stage", **options)
    print(f"shrimp, {name}")
    print(f"  stage given: {error_and_coverage(given)}")
    print(f"  stage withheld: {error_and_coverage(withheld)}")
    print(f"  each stage left out: {error_and_coverage(left_out)}")
    for stage, of_stage in left_out.groupby("stage"):
        print(f"    {stage}: {error_and_coverage(of_stage)}", flush=True)


def error_and_coverage(held_out):
    scores = pb.metrics(held_out, draws=0)
    return f"MdAPE {mdape(held_out, held_out.observed):.1%}, coverage {scores.coverage.item():.0%}"


def cnn():
    """The trained networks beside the linear and frozen models, on one split and with no taxon."""
    cnn_on_shrimp()
    cnn_on_simulated_devices()


def cnn_on_shrimp():
    frames, specimens = public_data.shrimp()
    every_fifth = specimens.individual.unique()[::5]
    is_test = specimens.individual.isin(every_fifth)
    training = Animals(frames, specimens[~is_test])
    tests = {"shrimp": Animals(frames, specimens[is_test])}
    for options in ONE_CAMERA_MODELS:
        fit_and_test(training, tests, split="individual", **options)


def cnn_on_simulated_devices():
    with tempfile.TemporaryDirectory() as folder:
        frames, specimens = simulated_device(Path(folder) / "first", SIMULATED_TO_TRAIN + SIMULATED_TO_TEST, "steel")
        specimens = specimens.drop(columns="taxon")
        training = Animals(frames, specimens[:SIMULATED_TO_TRAIN])
        tests = {
            "simulated": Animals(frames, specimens[SIMULATED_TO_TRAIN:]),
            "a second device": simulated_device(Path(folder) / "second", ON_SECOND_DEVICE, "violet"),
        }
        for options in TWO_CAMERA_MODELS:
            fit_and_test(training, tests, **options)


def simulated_device(folder, count, background):
    pb.simulate(folder, count, background=background, weighed=1, faults=False, seed=count)
    frames = pb.measure(folder)
    return Animals(frames, pb.summarize(frames, folder / "weights.csv"))


def fit_and_test(training, tests, **options):
    looks_at_images = "method" in options
    start = time.perf_counter()
    model = pb.fit(training.specimens, frames=training.frames if looks_at_images else None, **options)
    print(f"{options}: fitted in {time.perf_counter() - start:.0f} s")

    about = model.glance()
    if "export_error" in about:
        print(f"  the export differs from PyTorch by {about.export_error.item():.0e}")
    for name, test in tests.items():
        estimates = model.predict(test.specimens, frames=test.frames if looks_at_images else None)
        print(f"  {name}: MdAPE {mdape(estimates, test.specimens[model.response]):.1%}", flush=True)


def fish():
    """The default classifier beside logistic regression, from all frames of each fish and from one."""
    frames = public_data.fish()
    from_all = []
    from_one = []
    for seed in range(SPLITS):
        one_of_each = frames.groupby("specimen").sample(1, random_state=seed)
        from_all.append(identification_scores(frames, seed))
        from_one.append(identification_scores(one_of_each, seed))
    print_identification("fish, all frames", pd.DataFrame(from_all))
    print_identification("fish, one frame", pd.DataFrame(from_one))


def insects():
    """The same for crops of pitfall-trap animals, split by collecting event, with their scale and without it."""
    folder = public_data.data_folder("insect-crops")
    crops = pd.read_csv(folder / "crops.csv")
    frames = crops[["specimen", "taxon", "event"]].assign(path=[str(folder / path) for path in crops.path])
    for name, table in {"no scale": frames, "with scale": frames.assign(px_per_mm=INSECT_PX_PER_MM)}.items():
        scores = [identification_scores(table, seed, split="event") for seed in range(SPLITS)]
        print_identification(f"insects, {name}", pd.DataFrame(scores))


def identification_scores(frames, seed, split=None):
    held_out = pb.cross_validate_classifier(frames, seed=seed, split=split)
    return {
        "ours": (held_out.taxon == held_out.pred_taxon).mean(),
        "baseline": baseline_accuracy(frames, held_out),
        "confidence": held_out.confidence.mean(),
        "unknown": held_out.flag_unknown_taxon.mean(),
    }


def baseline_accuracy(frames, held_out):
    """Logistic regression on frozen ResNet-18 and a majority vote of the frames, on the folds of `held_out`."""
    features = resnet_features(frames.path)
    fold = frames.specimen.map(held_out.set_index("specimen").fold).to_numpy()
    predicted = frames.taxon.copy()
    for number in set(fold):
        is_test = fold == number
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        model.fit(features[~is_test], frames.taxon[~is_test])
        predicted[is_test] = model.predict(features[is_test])
    voted = predicted.groupby(frames.specimen).agg(majority)
    truth = frames.groupby("specimen").taxon.first()
    return (voted == truth).mean()


def resnet_features(paths):
    """The last layer's features of each whole image, stretched to a square."""
    network = Network.pretrained("resnet18", follow=False, span_px=None, device="cpu", encoder_dir=None)
    outputs = network.run([Sample((path,), reshaped=True) for path in paths])
    last_layer = network.layers[-1]
    return outputs.values[:, -last_layer:]


def majority(votes):
    """A tie goes to the first name in the alphabet."""
    return votes.mode().min()


def print_identification(name, scores):
    our_errors = 1 - scores.ours.mean()
    baseline_errors = 1 - scores.baseline.mean()
    print(f"{name}: {1 - our_errors / baseline_errors:.0%} fewer errors")
    print(scores.agg(["mean", "min", "max"]).round(3))


PARTS = {"areas": areas, "deep": deep, "cnn": cnn, "fish": fish, "insects": insects}

if __name__ == "__main__":
    for part in chosen_parts(PARTS):
        part()
