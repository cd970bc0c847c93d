"""What the report says of animals that a network identified, or found unfamiliar."""

from __future__ import annotations

import pandas as pd

from pybiomass.identification.classifier import Classifier
from pybiomass.identification.scores import confusion_matrix
from pybiomass.measuring.flags import flag
from pybiomass.plots.results import plot_confusion
from pybiomass.reporting.blocks import Block, Columns, Section, count, figures, percent, table, text

_IDENTIFICATIONS: Columns = {
    "pred_taxon": ("identified as", str),
    "size": ("animals", count),
    "mean": ("mean confidence", percent),
    "min": ("least confidence", percent),
}
_SCORES: Columns = {
    "taxon": ("taxon", str),
    "n": ("n", count),
    "accuracy": ("accuracy", percent),
    "precision": ("precision", percent),
    "recall": ("recall", percent),
    "f1": ("F1", percent),
}


def caveats(specimens: pd.DataFrame, classifier: Classifier | None) -> list[str]:
    """Sentences for "How far to trust it"."""
    sentences = []
    unfamiliar = flag(specimens, "flag_unfamiliar").sum()
    if unfamiliar:
        sentences.append(f"{unfamiliar:,} animals look unlike the training images, and fall back on the linear model.")
    identified = flag(specimens, "flag_identified").sum()
    if identified:
        sentences.append(
            f"{identified:,} animals were identified by a classifier {_its_accuracy(classifier)}. The intervals do not "
            "allow for misidentification, which matters most to the totals of single taxa."
        )
    return sentences


def _its_accuracy(classifier: Classifier | None) -> str:
    accuracy = None if classifier is None else classifier.glance()["accuracy"][0]
    if accuracy is None or pd.isna(accuracy):
        return "of unknown accuracy"
    return f"that got {percent(accuracy)} of held-out ones right"


def identification(specimens: pd.DataFrame, classifier: Classifier | None) -> Section:
    blocks = _identified(specimens) if "flag_identified" in specimens else []
    held_out = None if classifier is None else classifier.held_out()
    if classifier is not None and held_out is not None:
        blocks.append(table(classifier.tidy(), "Labelled animals, each identified without it.", _SCORES))
        blocks.append(figures((plot_confusion(confusion_matrix(held_out)), "What each taxon was taken for.")))
    return Section("Identification", blocks)


def _identified(specimens: pd.DataFrame) -> list[Block]:
    identified = specimens[flag(specimens, "flag_identified")]
    sentences = [f"The classifier gave a taxon to {len(identified):,} unlabelled animals."]
    unknown = flag(specimens, "flag_unknown_taxon").sum()
    if unknown:
        sentences.append(f"{unknown:,} more look like none of its taxa, and have none.")
    blocks: list[Block] = [text(*sentences)]
    if len(identified):
        by_taxon = identified.groupby("pred_taxon", as_index=False)["confidence"].agg(["size", "mean", "min"])
        blocks.append(table(by_taxon, "The identifications.", _IDENTIFICATIONS))
    return blocks
