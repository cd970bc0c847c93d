"""The public data sets in the folder that PYBIOMASS_TEST_DATA names. docs/accuracy.md says what each is."""

import os
from pathlib import Path

import pandas as pd

import pybiomass as pb


def data_folder(name):
    if not os.environ.get("PYBIOMASS_TEST_DATA"):
        raise SystemExit("Set PYBIOMASS_TEST_DATA to the folder of public data.")
    return Path(os.environ["PYBIOMASS_TEST_DATA"]) / name


def labelled_images(name):
    """A data set's labels, with the `path` of each image."""
    folder = data_folder(name)
    labels = pd.read_csv(folder / "labels.csv")
    return labels.assign(path=[str(folder / image) for image in labels.image])


def shrimp():
    """Frames and specimens. Each photograph is a specimen, and each `individual` has one at each `stage`."""
    labels = labelled_images("shrimp")
    frames = pb.measure(labels.assign(specimen=labels.image))
    return frames, pb.summarize(frames)


def fish():
    """A frames table of video crops, several of each fish."""
    return labelled_images("fish").rename(columns={"individual": "specimen", "specie": "taxon"})


def domain(name):
    """A frames table of the "amazon" or "webcam" photographs, which lie in a folder for each class."""
    files = sorted((data_folder("two-domains") / name).glob("*/*"))
    paths = [str(file) for file in files]
    return pd.DataFrame({"path": paths, "specimen": paths, "taxon": [file.parent.name for file in files]})
