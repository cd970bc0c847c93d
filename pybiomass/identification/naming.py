"""Giving the unlabelled specimens of a table a taxon."""

from __future__ import annotations

import pandas as pd

from pybiomass.deep.views import image_table
from pybiomass.errors import InputError, check_columns
from pybiomass.identification.areas import with_specimens_scales
from pybiomass.identification.classifier import Classifier
from pybiomass.identification.labels import labels_of
from pybiomass.io.factors import with_levels
from pybiomass.io.text import as_text
from pybiomass.measuring.flags import flag


def identify(
    classifier: Classifier, specimens: pd.DataFrame, frames: pd.DataFrame, *, taxon: str = "taxon"
) -> pd.DataFrame:
    """Give the unlabelled specimens a taxon, so that they are estimated and summed as that taxon.

    Parameters
    ----------
    classifier
        From `fit_classifier`, `from_onnx` or `load`.
    specimens
        A specimens table, with `specimen`. The taxa that it has are kept, but "unknown" and "unidentified" are no taxa.
    frames
        Its frames table, with `path` and `specimen`. A classifier that uses size takes `px_per_mm` from either table.
    taxon
        The column of `specimens` that is read and filled in. If there is none of that name it is added, and every
        specimen is identified.

    Returns
    -------
    `specimens`, with its taxon filled in where `flag_identified` is raised, and with `pred_taxon`, `confidence` and
    `flag_unknown_taxon` for the unlabelled. One that looks like no known taxon, or has no image, stays without a taxon.

    Notes
    -----
    The intervals of `totals` take these taxa to be right. Misidentification matters most to the totals of single taxa.
    """
    if not isinstance(classifier, Classifier):
        raise InputError(f"`classifier` must be a classifier, not {type(classifier).__name__}.")
    if not isinstance(taxon, str):
        raise InputError(f"`taxon` must be the name of a column, not {taxon!r}.")
    check_columns(specimens, ["specimen"], "`specimens`")
    frames = with_specimens_scales(image_table(frames, specimens), specimens)

    names = as_text(specimens["specimen"])
    given = labels_of(specimens, taxon)
    is_open = given.isna() & ~flag(specimens, "flag_taxon_corrected")  # a person may have said that it is unknown
    predicted = predict_specimens(classifier, names[is_open], frames)
    named = identifications_for(names, predicted)
    accepted = named["pred_taxon"].mask(named["flag_unknown_taxon"])

    filled = given.where(given.notna(), accepted.array)
    # Both get the same levels, so that they can be compared.
    named["pred_taxon"] = with_levels(named["pred_taxon"], specimens.get(taxon))
    filled = with_levels(filled, named["pred_taxon"])
    return specimens.assign(**{taxon: filled}, **named, flag_identified=accepted.notna())


def predict_specimens(classifier: Classifier, names: pd.Series, frames: pd.DataFrame) -> pd.DataFrame:
    """What the classifier predicts from the frames of the specimens in `names`, and from no others."""
    return classifier.predict(frames[frames["specimen"].isin(names)])


def accuracy_on(classifier: Classifier, labelled: pd.DataFrame, frames: pd.DataFrame) -> float:
    """The share of the `labelled` specimens that are identified rightly. One with no readable image counts as wrong."""
    named = labelled.merge(predict_specimens(classifier, labelled["specimen"], frames), on="specimen")
    return float((named["pred_taxon"] == named["taxon"]).mean())


def identifications_for(names: pd.Series, predicted: pd.DataFrame) -> pd.DataFrame:
    """`pred_taxon`, `confidence` and `flag_unknown_taxon` for each of `names`, with their index.

    `predicted` is from `Classifier.predict`. A name that it lacks has no prediction, and is not flagged.
    """
    rows = predicted.set_index("specimen").reindex(names).set_axis(names.index)
    return rows[["pred_taxon", "confidence"]].assign(flag_unknown_taxon=rows["flag_unknown_taxon"].eq(True))
