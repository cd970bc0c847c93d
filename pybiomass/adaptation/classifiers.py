"""A frozen classifier carried to a new device.

The device that it was fitted on is the "source", and the new one the "target". `heads` moves the head.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from pybiomass.adaptation.evidence import TOO_UNSURE, UNCHANGED, looks_different
from pybiomass.adaptation.heads import adapted_head
from pybiomass.deep import views
from pybiomass.deep.novelty import Familiar
from pybiomass.deep.ridge import Head
from pybiomass.errors import listed, warn
from pybiomass.identification.classifier import Classifier
from pybiomass.identification.decisions import KNOWN_QUANTILE, run_network
from pybiomass.identification.labels import labels_of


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

    if not target_taxa and not looks_different(source, features):
        warn(UNCHANGED)
        return model

    assert model.sharpness is not None
    truth = pd.Index(classes).get_indexer(labels.iloc[owners])
    adapted = adapted_head(_with_more_classes(head, len(new_taxa)), model.sharpness, source, features, truth)
    if adapted is None:
        warn(TOO_UNSURE)
        return model
    return replace(
        model,
        classes=classes,
        origin=replace(model.origin, n_adapted=len(features)),
        head=adapted,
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
