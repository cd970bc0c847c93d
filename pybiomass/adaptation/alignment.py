"""Frozen models carried to a new domain by aligning its features, with no PyTorch."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from pybiomass.adaptation.masses import LEAST_SPECIMENS, align_deep_model
from pybiomass.deep import views
from pybiomass.deep.novelty import Familiar
from pybiomass.deep.ridge import Head, ridge_path, spread
from pybiomass.errors import FitError, InputError, listed, warn
from pybiomass.identification.classifier import Classifier
from pybiomass.identification.fitting import KNOWN_QUANTILE, labels_of, outputs_of
from pybiomass.mass.images.frozen import DeepModel
from pybiomass.storage.stored import Stored

_ROUNDS, _PENALTY = 5, 6  # of self-training; an index into the ridge's penalties


def adapt(model: Stored, frames: pd.DataFrame) -> Stored:
    """Align a frozen classifier or a "deep" model with the images of another device. No labels are needed.

    It assumes that the new specimens are of about the same taxa as the old. Check the result on some that you know. For
    a network that was trained end to end, give `target` or `start_from` to `fit` or `fit_classifier`.

    Parameters
    ----------
    model
        A frozen classifier, or a model fitted with method="deep".
    frames
        A frames table of at least 20 specimens from the new device. A classifier also learns from any that have labels.

    Returns
    -------
    A model for the new device. The one that was given is unchanged.
    """
    if not isinstance(model, DeepModel) and not (isinstance(model, Classifier) and model.head):
        raise InputError(
            "`adapt` takes a frozen classifier or a 'deep' model. A linear model needs `recalibrate`, and a trained "
            "network the arguments `target` or `start_from`."
        )
    frames = views.image_table(frames)
    if (count := frames["specimen"][frames["path"].notna()].nunique()) < LEAST_SPECIMENS:
        raise FitError(f"Too few rows: aligning needs images of {LEAST_SPECIMENS} specimens, and there are {count}.")
    return align_deep_model(model, frames) if isinstance(model, DeepModel) else _classifier(model, frames)


def report_classes(source: set[str], target: set[str]) -> None:
    if target and source != target:
        sides = {"source": sorted(source - target), "target": sorted(target - source)}
        warn(" ".join(f"Only the {side} has labels of {listed(names)}." for side, names in sides.items() if names))


def _classifier(model: Classifier, frames: pd.DataFrame) -> Classifier:
    """Each feature is moved to the source's mean and SD. The head then learns from its own answers, and the labels."""
    assert model.head and model.familiar
    column = model.about["label"]
    labels = labels_of(frames.reindex(columns=[column]), column).groupby(frames["specimen"], sort=False).first()
    report_classes(set(model.classes), set(labels.dropna()))
    classes = model.classes + sorted(set(labels.dropna()) - set(model.classes))
    part, values = outputs_of(model, labels.index.to_frame(index=False), frames)
    owners, means = views.specimen_means(part, values)
    gain = model.familiar.scale / spread(means)
    slopes, free = (np.pad(each, [(0, 0), (0, len(classes) - len(model.classes))]) for each in model.head)
    aligned = Head(gain[:, None] * slopes, free + (model.familiar.centre - gain * means.mean(axis=0)) @ slopes)
    given, ones = pd.Index(classes).get_indexer(labels.iloc[owners]), np.ones((len(means), 1))
    head = aligned
    for _ in range(_ROUNDS):
        targets = np.eye(len(classes))[np.where(given < 0, head(means, ones).argmax(axis=1), given)]
        weights = np.where(given < 0, 1.0, 4.0)
        own = ridge_path(means, ones, targets, weights).at(_PENALTY)
        head = Head(*((first + 2 * second) / 3 for first, second in zip(aligned, own, strict=True)))
    about = model.about | {"n_adapted": len(means)}
    familiar = Familiar.learn(means, owners, KNOWN_QUANTILE)
    return replace(model, classes=classes, head=head, about=about, familiar=familiar, checked=None)
