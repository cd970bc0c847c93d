"""What the report says of animals that a network identified, or found unfamiliar."""

from __future__ import annotations

import pandas as pd

from pybiomass.identification.classifier import Classifier
from pybiomass.identification.scores import confusion_matrix
from pybiomass.measuring.flags import flag
from pybiomass.plots.results import plot_confusion
from pybiomass.reporting.blocks import Columns, Section, count, figures, percent, table, text


def caveats(specimens: pd.DataFrame, classifier: Classifier | None) -> list[str]:
    """Sentences for "How far to trust it"."""
    said = []
    if unfamiliar := flag(specimens, "flag_unfamiliar").sum():
        said.append(f"{unfamiliar:,} animals look unlike the training images, and fall back on the linear model.")
    if named := flag(specimens, "flag_identified").sum():
        accuracy = classifier.glance()["accuracy"][0] if classifier else float("nan")
        known = "of unknown accuracy" if pd.isna(accuracy) else f"that got {percent(accuracy)} of held-out ones right"
        said.append(
            f"{named:,} animals were identified by a classifier {known}. The intervals do not allow for "
            "misidentification, which matters most to the totals of single taxa."
        )
    return said


def identification(specimens: pd.DataFrame, classifier: Classifier | None) -> Section:
    blocks = []
    if "flag_identified" in specimens:
        named, unknown = specimens[flag(specimens, "flag_identified")], flag(specimens, "flag_unknown_taxon").sum()
        left = f"{unknown:,} more look like none of its taxa, and have none." if unknown else ""
        blocks.append(text(f"The classifier gave a taxon to {len(named):,} unlabelled animals.", left))
        rows = named.groupby("taxon", as_index=False)["confidence"].agg(["size", "mean", "min"])
        columns: Columns = {"taxon": ("identified as", str), "size": ("animals", count)}
        columns |= {"mean": ("mean confidence", percent), "min": ("least confidence", percent)}
        blocks += [table(rows, "The identifications.", columns)] * bool(len(rows))
    if classifier and (held_out := classifier.held_out()) is not None:
        columns = {"taxon": ("taxon", str), "n": ("n", count), "accuracy": ("accuracy", percent)}
        columns |= {"precision": ("precision", percent), "recall": ("recall", percent), "f1": ("F1", percent)}
        blocks.append(table(classifier.tidy(), "Labelled animals, each identified without it.", columns))
        blocks.append(figures((plot_confusion(confusion_matrix(held_out)), "What each taxon was taken for.")))
    return Section("Identification", blocks)
