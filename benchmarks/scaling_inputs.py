"""The simulated files that scaling.py calls the functions on. They are written to the current folder."""

from pathlib import Path

import numpy as np
import pandas as pd
import trimesh

import pybiomass as pb

# The usual sizes, which are multiplied by `scale`.
ANIMALS_IN_TABLES = 500
ANIMALS_WITH_IMAGES = 25
EQUATIONS = 20
MESHES = 2
QUADRATS = 100

ENCODER = "resnet18"
SUPPLIED_FEATURES = 50
QUADRATS_A_DATE = 10
MISIDENTIFIED_SHARE = 0.1
FEW_ANIMALS = 100  # for the tables that are only drawn, whose size does not depend on the number of animals


def write_inputs(scale):
    rng = np.random.default_rng(0)
    write_mass_inputs(ANIMALS_IN_TABLES * scale, rng)
    write_image_inputs(ANIMALS_WITH_IMAGES * scale)
    write_equations(EQUATIONS * scale)
    write_meshes(MESHES * scale)
    write_supplied_quadrats(QUADRATS * scale, rng)


def write_mass_inputs(count, rng):
    """An export with no images, and the tables and models that come of it."""
    pb.simulate("device", count, images=False)
    frames = pb.read_frames("device")
    specimens = pb.summarize(frames, "device/weights.csv")
    pb.write_table(frames, "frames.csv")
    pb.write_table(specimens, "specimens.csv")

    model = pb.fit(specimens)
    model.save("model.pbm")
    pb.fit(specimens, method="ols").save("ols.pbm")
    pb.write_table(pb.totals(model, specimens, "taxon"), "totals.csv")

    held_out = pb.cross_validate(specimens)
    misidentified = rng.random(len(held_out)) < MISIDENTIFIED_SHARE
    held_out["pred_taxon"] = held_out.taxon.mask(misidentified, "Diptera")
    pb.write_table(held_out, "held_out.csv")
    pb.write_table(pb.confusion_matrix(held_out), "confusion.csv")

    few = specimens.head(FEW_ANIMALS)
    pb.write_table(pb.evaluate(few, draws=20), "evaluation.csv")
    pb.write_table(pb.learning_curve(few, repeats=2), "learning_curve.csv")


def write_image_inputs(count):
    """An export with images, and what comes of one frame of each animal. Those also stand for quadrats."""
    pb.simulate("export", count, frame_gap_s=0.5, weighed=1, faults=False)
    images = pb.measure("export").groupby("specimen").head(1)
    pb.write_table(images, "images.csv")
    pb.write_table(images[["specimen"]], "unnamed.csv")
    pb.write_table(images[["path"]].assign(green_g=1.0), "quadrats.csv")

    classifier = pb.fit_classifier(images, encoder=ENCODER)
    classifier.save("classifier.pbm")
    pb.write_table(pb.embed_domains(classifier, images, images), "domains.csv")


def write_equations(count):
    equations = pd.DataFrame({"taxon": np.arange(count), "a": -9, "b": 1, "log_base": "e", "predictor": "area_px"})
    pb.write_table(equations, "equations.csv")


def write_meshes(count):
    Path("meshes").mkdir()
    for number in range(count):
        trimesh.creation.icosphere(subdivisions=4).export(f"meshes/{number}.ply")


def write_supplied_quadrats(count, rng):
    """Quadrats with features in place of photographs, and their held-out estimates."""
    numbers = np.arange(count)
    features = pd.DataFrame(rng.normal(size=(count, SUPPLIED_FEATURES))).add_prefix("feature_")
    quadrats = features.assign(
        image=numbers,
        path=numbers.astype(str),
        date=numbers // QUADRATS_A_DATE,
        green_g=(6 + features.feature_0) ** 2,
        dead_g=(4 + features.feature_1) ** 2,
    )
    pb.write_table(quadrats, "supplied.csv")
    pb.write_table(pb.cross_validate_pasture(quadrats, folds=2, post_process=False), "pasture_held_out.csv")
