"""A frozen classifier carried to a new device.

The device that it was fitted on is the "source", and the new one the "target". Each of the target's features is moved
to the source's mean and standard deviation. The head then learns from its own answers on the target (self-training),
and from any labels there.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.novelty import Familiar
from pybiomass.deep.ridge import Head, ridge_path, spread
from pybiomass.errors import listed, warn
from pybiomass.identification.classifier import Classifier
from pybiomass.identification.decisions import KNOWN_QUANTILE, head_scores, intercept, run_network
from pybiomass.identification.labels import labels_of

_ROUNDS = 5  # of self-training
_PENALTY_INDEX = 6  # into the ridge's `PENALTIES`; that is a penalty of 1
_LABEL_WEIGHT = 4.0  # of a labelled specimen, where one that has only the classifier's answer has 1
_TARGET_SHARE = 2 / 3  # of the final head is the one fitted on the target; the rest is the aligned one


def align_classifier(model: Classifier, head: Head, source: Familiar, frames: pd.DataFrame) -> Classifier:
    """`model` for the device that took `frames`. `head` and `source` are its head and its familiar specimens."""
    # In order of name, so that the order of the rows changes nothing.
    labels = labels_of(frames, str(model.origin.label)).groupby(frames["specimen"], sort=True).first()
    target_taxa = set(labels.dropna())
    warn_of_unshared_taxa(set(model.classes), target_taxa)
    new_taxa = sorted(target_taxa - set(model.classes))
    classes = model.classes + new_taxa

    chosen = views.choose_views(labels.index.to_series(), frames, model.max_frames, model.variants)
    shown, view_features = run_network(model.network, chosen)
    owners, features = views.specimen_means(shown, view_features)

    aligned = _aligned_head(_with_more_classes(head, len(new_taxa)), source, features)
    truth = pd.Index(classes).get_indexer(labels.iloc[owners])
    return replace(
        model,
        classes=classes,
        origin=replace(model.origin, n_adapted=len(features)),
        head=_self_trained_head(aligned, features, truth),
        familiar=Familiar.learn(features, owners, KNOWN_QUANTILE),
        validation=None,  # the source's accuracy says nothing of the target
    )


def warn_of_unshared_taxa(source: set[str], target: set[str]) -> None:
    """Say which taxa are labelled on one side only, unless the target has no labels at all."""
    if not target or source == target:
        return
    sentences = []
    if source - target:
        sentences.append(f"Only the source has labels of {listed(sorted(source - target))}.")
    if target - source:
        sentences.append(f"Only the target has labels of {listed(sorted(target - source))}.")
    warn(" ".join(sentences))


def _with_more_classes(head: Head, count: int) -> Head:
    """`head`, with `count` more classes that always score 0."""
    more_columns = [(0, 0), (0, count)]
    return Head(np.pad(head.slopes, more_columns), np.pad(head.free_slopes, more_columns))


def _aligned_head(head: Head, source: Familiar, features: np.ndarray) -> Head:
    """A head that scores the target's `features` as `head` would, had they the source's means and deviations.

    That move is `gain * features + shift`. It is linear, so it is folded into the slopes and the intercept.
    """
    gain = source.scale / spread(features)
    shift = source.centre - gain * features.mean(axis=0)
    return Head(gain[:, None] * head.slopes, head.free_slopes + shift @ head.slopes)


def _self_trained_head(aligned: Head, features: np.ndarray, truth: np.ndarray) -> Head:
    """Refit to each specimen's label, or to the head's own answer where `truth` is -1, and repeat."""
    labelled = truth >= 0
    weights = np.where(labelled, _LABEL_WEIGHT, 1.0)
    one_hot = np.eye(aligned.slopes.shape[1])
    head = aligned
    for _ in range(_ROUNDS):
        answers = head_scores(head, features).argmax(axis=1)
        targets = one_hot[np.where(labelled, truth, answers)]
        refitted = ridge_path(features, intercept(features), targets, weights).at(_PENALTY_INDEX)
        head = Head(
            (1 - _TARGET_SHARE) * aligned.slopes + _TARGET_SHARE * refitted.slopes,
            (1 - _TARGET_SHARE) * aligned.free_slopes + _TARGET_SHARE * refitted.free_slopes,
        )
    return head
