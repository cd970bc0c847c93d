"""From a network's outputs for frames to each specimen's taxon. Fitting and predicting both come through here.

A "view" is one frame as a network is shown it, and a table of views is what `deep.views.choose_views` gives. Its
`owner` is the position of the view's specimen.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from pybiomass.deep import views
from pybiomass.deep.network import Network
from pybiomass.deep.ridge import Head
from pybiomass.deep.scores import fit_sharpness, votes
from pybiomass.errors import FitError

COMBINATIONS = ("sum", "vote")
KNOWN_QUANTILE = 0.95  # of the training specimens lie within the distance at which `flag_unknown_taxon` is raised


class ViewOutputs(NamedTuple):
    scores: np.ndarray  # (views, classes)
    features: np.ndarray  # (views, features)


class Decisions(NamedTuple):
    taxon: np.ndarray  # each specimen's best class
    confidence: np.ndarray  # the chance that it is right


class Calibration(NamedTuple):
    sharpness: float  # the factor on the scores under which their softmax is a calibrated probability
    validation: pd.DataFrame  # `specimen`, `taxon`, `pred_taxon` and `confidence` of the held-out specimens


def run_network(network: Network, chosen: pd.DataFrame) -> views.ShownViews:
    """Those of the `chosen` views that could be read, and a row of the network's outputs for each."""
    tables = []
    outputs = []
    for table, values in views.shown(network, chosen):
        tables.append(table)
        outputs.append(values)
    if not tables:
        raise FitError("Too few rows: none of these specimens has an image that can be read.")
    return views.ShownViews(pd.concat(tables, ignore_index=True), np.concatenate(outputs))


def intercept(features: np.ndarray) -> np.ndarray:
    """A column of ones, which is all that a classifier's ridge head leaves unpenalised."""
    return np.ones((len(features), 1))


def head_scores(head: Head, features: np.ndarray) -> np.ndarray:
    """A ridge head's score for each row of `features` and each class."""
    return head(features, intercept(features))


def split_outputs(outputs: np.ndarray, n_classes: int, are_probabilities: bool = False) -> ViewOutputs:
    """A whole network gives a score for each class and then, if we trained it, its features."""
    scores = outputs[:, :n_classes]
    if not are_probabilities:
        scores = special.softmax(scores, axis=1)
    return ViewOutputs(scores, outputs[:, n_classes:])


def specimen_scores(shown: pd.DataFrame, view_scores: np.ndarray, combine: str) -> np.ndarray:
    """The mean of each specimen's scores, or with "vote" the share of its views that chose each class."""
    if combine == "vote":
        view_scores = votes(view_scores)
    return views.specimen_means(shown, view_scores).means


def decide(
    scores: np.ndarray, classes: list[str], sharpness: float | None, with_size: np.ndarray | None = None
) -> Decisions:
    """Each specimen's best class. With no `sharpness`, the scores are taken to be probabilities already.

    `with_size` has logits that take size into account (see sizes.py). They decide wherever they are not missing.
    """
    probabilities = scores
    if sharpness is not None:
        probabilities = special.softmax(sharpness * scores, axis=1)
    if with_size is not None:
        probabilities = np.where(np.isnan(with_size), probabilities, special.softmax(with_size, axis=1))
    taxon = np.array(classes, dtype=object)[probabilities.argmax(axis=1)]
    return Decisions(taxon, probabilities.max(axis=1).clip(0, 1))


def calibrate(
    held_out: pd.DataFrame, scores: np.ndarray, classes: list[str], with_size: np.ndarray | None = None
) -> Calibration:
    """Calibrate the confidence on the `scores` that the `held_out` specimens got from a fit without them."""
    truth = pd.Index(classes).get_indexer(held_out["taxon"])
    sharpness = fit_sharpness(scores, truth).factor
    decisions = decide(scores, classes, sharpness, with_size)
    validation = held_out[["specimen", "taxon"]].reset_index(drop=True)
    validation["pred_taxon"] = pd.array(decisions.taxon, dtype="str")
    validation["confidence"] = decisions.confidence
    return Calibration(sharpness, validation)
