"""Rendering, adaptation and recalibration, on the public data in PYBIOMASS_TEST_DATA.

Usage: python benchmarks/adaptation.py [rendering] [recalibration] [intervals] [skewed] [frozen] [cnn]
All are run by default.
"""

import tempfile
import warnings

import numpy as np
import pandas as pd
from common import chosen_parts, mdape, seconds_once
from public_data import data_folder, domain, shrimp

import pybiomass as pb

DRAWS = 200  # of the few animals that are weighed
DRAWN_COUNTS = {"skewed": (40, 12, 5, 2, 1, 1), "even": (6,) * 10}  # photographs of each class
TARGET_DRAWS = 20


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


def intervals():
    """The default deep model's intervals on a stage that it has not seen, for a batch and for one shrimp at a time."""
    frames, specimens = shrimp()
    options = {"method": "deep", "frames": frames, "split": "individual"}
    withheld = pb.cross_validate(specimens, **options)
    print(f"stage withheld: MdAPE {mdape(withheld, withheld.observed):.1%}, {covered(withheld, withheld.observed)}")
    for stage, of_stage in specimens.groupby("stage"):
        model = pb.fit(specimens[specimens.stage != stage], **options)
        together = model.predict(of_stage, frames=frames)
        alone = pd.concat(model.predict(of_stage.loc[[row]], frames=frames) for row in of_stage.index)
        print(f"{stage} left out: {covered(together, of_stage.mass_g)}; singly, {covered(alone, of_stage.mass_g)}")


def covered(predicted, truth):
    coverage = truth.between(predicted.pred_lower, predicted.pred_upper).mean()
    factor = np.sqrt(predicted.pred_upper / predicted.pred_lower).median()
    return f"coverage {coverage:.0%} within a factor of {factor:.2f}, {predicted.flag_new_device.mean():.0%} flagged"


def skewed():
    """What `adapt` gains on a whole domain, on draws in which a few classes dominate, and on small even ones."""
    for encoder in ("resnet18", "dinov2_small"):
        for source, target in (("amazon", "webcam"), ("webcam", "amazon")):
            classifier = pb.fit_classifier(domain(source), encoder=encoder)
            frames = domain(target)
            before, after = accuracies(classifier, frames)
            print(f"{encoder}, {source} to {target}: {before:.1%} to {after:.1%}")
            for name, counts in DRAWN_COUNTS.items():
                draws = [accuracies(classifier, drawn(frames, counts, seed)) for seed in range(TARGET_DRAWS)]
                gains = 100 * np.diff(draws)
                print(f"  {name} draws gain {gains.mean():+.1f} points, and {gains.min():+.1f} at worst", flush=True)


def drawn(frames, counts, seed):
    """A class with too few photographs for its count gives all that it has."""
    rng = np.random.default_rng(seed)
    wanted = zip(rng.permutation(frames.taxon.unique().tolist()), counts, strict=False)
    return pd.concat(frames[frames.taxon == taxon].sample(frac=1, random_state=rng).head(n) for taxon, n in wanted)


def accuracies(classifier, frames):
    """Before and after adapting to these photographs, without their labels."""
    with warnings.catch_warnings(action="ignore", category=pb.DataWarning):
        adapted = pb.adapt(classifier, frames.drop(columns="taxon"))
    truth = frames.taxon.to_numpy()
    return [(each.predict(frames).pred_taxon == truth).mean() for each in (classifier, adapted)]


def regimes(**options):
    table = pb.compare_regimes(domain("amazon"), domain("webcam"), encoder="resnet18", **options)
    print(options)
    print(table.round(3).to_string(index=False), flush=True)


def trained_regimes():
    regimes(method="cnn", side=96, epochs=5)


PARTS = {
    "rendering": rendering,
    "recalibration": recalibration,
    "intervals": intervals,
    "skewed": skewed,
    "frozen": regimes,
    "cnn": trained_regimes,
}

if __name__ == "__main__":
    for part in chosen_parts(PARTS):
        part()
