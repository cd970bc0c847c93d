"""The commands that fit, apply and score classifiers."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pybiomass as pb
from pybiomass.cli import image_work, inputs, options
from pybiomass.cli.definitions import Argument, Command
from pybiomass.cli.outputs import MODEL_OUTPUT, TABLE_OUTPUT

if TYPE_CHECKING:
    import pandas as pd

_HELD_OUT = inputs.table("held_out", "the output of 'cross-validate-classifier'")

# Every command that fits classifiers takes these.
CLASSIFIER_OPTIONS = [
    Argument("--label", "the column to learn; taxon by default"),
    Argument("--method", "a head on frozen features, or training", choices=["frozen", "cnn"]),
    Argument("--combine", "how an animal's frames decide", choices=["sum", "vote"]),
    options.ENCODER,
    options.MAX_FRAMES,
    options.SPLIT,
    options.SEED,
    *options.WHERE_NEW_NETWORK_RUNS,
    *options.CNN_TRAINING,
]


def _classify(classifier: pb.Classifier, frames: pd.DataFrame) -> pd.DataFrame:
    return classifier.predict(frames)


COMMANDS = [
    Command(
        name="fit-classifier",
        summary="learn to identify animals from their frames",
        function="fit_classifier",
        arguments=[inputs.FRAMES, *CLASSIFIER_OPTIONS, *options.CNN_ADAPTATION],
        output=MODEL_OUTPUT,
    ),
    Command(
        name="classify",
        summary="identify every animal",
        function=_classify,
        arguments=[inputs.CLASSIFIER, inputs.FRAMES, *options.WHERE_SAVED_NETWORK_RUNS],
        output=TABLE_OUTPUT,
        check=image_work.check_classifier_uses_encoder,
    ),
    Command(
        name="identify",
        summary="give a taxon to the animals that have none",
        function="identify",
        arguments=[
            inputs.CLASSIFIER,
            inputs.SPECIMENS,
            inputs.FRAMES,
            Argument("--taxon", "the column of taxa to fill in; taxon by default"),
            *options.WHERE_SAVED_NETWORK_RUNS,
        ],
        output=TABLE_OUTPUT,
        check=image_work.check_classifier_uses_encoder,
    ),
    Command(
        name="cross-validate-classifier",
        summary="identify each labelled animal without it",
        function="cross_validate_classifier",
        arguments=[inputs.FRAMES, options.FOLDS, *CLASSIFIER_OPTIONS],
        output=TABLE_OUTPUT,
    ),
    Command(
        name="classification-metrics",
        summary="score those identifications",
        function="classification_metrics",
        arguments=[_HELD_OUT],
        output=TABLE_OUTPUT,
    ),
    Command(
        name="confusion-matrix",
        summary="count what each taxon was taken for",
        function="confusion_matrix",
        arguments=[_HELD_OUT],
        output=TABLE_OUTPUT,
    ),
    Command(
        name="classifier-curve",
        summary="accuracy against the number labelled",
        function="classifier_curve",
        arguments=[
            inputs.FRAMES,
            Argument("--sizes", "the numbers of labelled animals of each taxon to try", type=int, several=True),
            options.REPEATS,
            *CLASSIFIER_OPTIONS,
        ],
        output=TABLE_OUTPUT,
    ),
    Command(
        name="rank-frames",
        summary="rank frames by how odd they look",
        function="rank_frames",
        arguments=[inputs.FRAMES, options.ENCODER, *options.WHERE_NEW_NETWORK_RUNS],
        output=TABLE_OUTPUT,
    ),
]
