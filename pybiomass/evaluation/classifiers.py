"""Identifications of specimens that the classifier did not see."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.deep.views import image_table
from pybiomass.errors import check_columns, listed, warn, whole_number
from pybiomass.evaluation.curve import TEST_FOLDS, distinct_sizes, scores_by_size, summarize_curve
from pybiomass.evaluation.loop import predict_held_out
from pybiomass.identification.areas import with_specimens_scales
from pybiomass.identification.classifier import Classifier
from pybiomass.identification.fitting import specify_classifier
from pybiomass.identification.labels import LEAST_UNITS, check_enough, labelled_specimens, labels_of, units_of
from pybiomass.identification.naming import accuracy_on, identifications_for, predict_specimens
from pybiomass.io.factors import with_levels
from pybiomass.io.files import PathLike
from pybiomass.io.text import as_text, one_spelling
from pybiomass.stats.folds import Folds, random_folds

_LEAST_PER_TAXON = 2
_DEFAULT_SIZE_COUNT = 5
_CURVE_COLUMNS = ["n_per_taxon", "n_train", "n_test", "accuracy", "accuracy_low", "accuracy_high", "n_fits"]


def cross_validate_classifier(
    frames: pd.DataFrame,
    label: str = "taxon",
    *,
    folds: int = 5,
    seed: int = 0,
    split: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Identify each labelled specimen by a classifier fitted without it.

    Parameters
    ----------
    frames
        A table with a row for each image, with `path`, `specimen` and the label. Specimens with no label are left out.
    label
        The column to learn.
    folds
        The number of folds. Each taxon is spread evenly over them.
    seed
        The same seed gives the same folds, whatever the order of the rows.
    split
        A column, such as the individual or the site, whose specimens stay together in one fold. The frames of one
        specimen always do.
    **options
        Other arguments of `fit_classifier`, such as `method` and `encoder`.

    Returns
    -------
    A data frame with a row for each labelled `specimen`: its true `taxon` (so named whatever `label` is), its `fold`,
    and `pred_taxon`, `confidence`, `novelty`, `provider`, `flag_unknown_taxon` and `flag_no_image` from the
    classifier's `predict`. `classification_metrics` and `confusion_matrix` score it.

    Notes
    -----
    The accuracy is too high if one individual appears as several specimens and `split` does not name it. A taxon with
    a single specimen is always wrong, because the classifier that is asked about it has never seen that taxon.
    """
    folds = whole_number("folds", folds, 2)
    seed = whole_number("seed", seed, 0)
    images = image_table(frames)
    labelled = labelled_specimens(images, label, split)
    specification = specify_classifier(images, label, seed=seed, **options)

    def predict(classifier: Classifier, rows: pd.DataFrame) -> pd.DataFrame:
        return predict_specimens(classifier, rows["specimen"], images)

    dealt = random_folds(specification.units(labelled), folds, seed)
    predicted = predict_held_out(specification, labelled, dealt, predict)
    predicted.insert(0, "fold", predicted.pop("fold"))
    held_out = labelled[["specimen", "taxon"]].merge(predicted, on="specimen")

    unseen = held_out["specimen"][held_out["flag_no_image"]]
    if len(unseen):
        warn(f"The images of {len(unseen)} specimens could not be read, and are not used: {listed(unseen, 3)}.")
    for name, source in {"specimen": "specimen", "taxon": label, "pred_taxon": label}.items():
        held_out[name] = with_levels(held_out[name], frames.get(source))
    return held_out


def identify_held_out(
    data: pd.DataFrame, frames: pd.DataFrame, folds: Folds, taxon: str, device: str, encoder_dir: PathLike | None
) -> pd.DataFrame:
    """Identify each row of `data` by a default classifier, fitted to the column `taxon` of the rows outside its fold.

    The result has the index of `data`, and `pred_taxon`, `confidence` and `flag_unknown_taxon`. A row that is in no
    fold has no prediction. Each classifier is tuned on folds that keep the same units together as `folds` does.
    """
    check_columns(data, ["specimen", taxon])
    frames = with_specimens_scales(image_table(frames, data), data)
    specification = specify_classifier(frames, taxon, device=device, encoder_dir=encoder_dir)

    names = as_text(data["specimen"])
    specimen_codes, _ = pd.factorize(names, sort=True)
    labelled = pd.DataFrame({"specimen": names, "taxon": one_spelling(labels_of(data, taxon)), "unit": folds.unit})
    if _fewest_units(labelled, folds) < LEAST_UNITS:  # such as two sites, of which one is left to tune on
        labelled["unit"] = specimen_codes

    def predict(classifier: Classifier, rows: pd.DataFrame) -> pd.DataFrame:
        return identifications_for(rows["specimen"], predict_specimens(classifier, rows["specimen"], frames))

    # How animals were weighed means nothing to a classifier. The rows of one specimen share its images, so they are
    # its batches: if one is under test, none is fitted to.
    by_specimen = Folds(folds.fold, folds.unit, batch=specimen_codes)
    predicted = predict_held_out(specification, labelled, by_specimen, predict)
    named = predicted.drop(columns="fold").reindex(range(len(data))).set_axis(data.index)
    return named.assign(flag_unknown_taxon=named["flag_unknown_taxon"].eq(True))


def _fewest_units(labelled: pd.DataFrame, folds: Folds) -> int:
    """The least number of labelled units that any fold's classifier is fitted to."""
    return min(labelled[train].dropna(subset="taxon")["unit"].nunique() for train, _ in folds.splits())


def classifier_curve(
    frames: pd.DataFrame,
    label: str = "taxon",
    *,
    sizes: Sequence[int] | None = None,
    repeats: int = 5,
    seed: int = 0,
    split: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Accuracy against the number of specimens of each taxon: how many must be identified by hand?

    Each repeat sets a fifth of the specimens aside, fits to ever more of the rest, and tests every fit on that fifth.

    Parameters
    ----------
    frames
        A table with a row for each image, with `path`, `specimen` and the label. Specimens with no label are left out.
    label
        The column to learn.
    sizes
        The numbers of specimens per taxon to try; a rarer taxon gives all that it has. By default, five sizes from 2
        up to the median taxon's count.
    repeats
        The number of random splits.
    seed
        The same seed gives the same splits, whatever the order of the rows.
    split
        A column, such as the individual or the site, whose specimens stay on one side of each split. `sizes` then
        counts its values, and not specimens.
    **options
        Other arguments of `fit_classifier`, such as `method` and `encoder`.

    Returns
    -------
    A data frame with a row for each `n_per_taxon`: the mean numbers of specimens `n_train` and `n_test`, the median
    `accuracy` with its 10th and 90th percentiles `accuracy_low` and `accuracy_high`, and `n_fits`, the number of
    repeats in which a classifier could be fitted.

    Notes
    -----
    The curve flattens once the rarer taxa have given all that they have, which does not show that more would not help.
    """
    seed = whole_number("seed", seed, 0)
    frames = image_table(frames)
    labelled = labelled_specimens(frames, label, split)
    specification = specify_classifier(frames, label, seed=seed, **options)
    check_enough(labelled, label)
    if sizes is None:
        sizes = _default_sizes(labelled, seed)
    sizes = distinct_sizes(sizes, least=_LEAST_PER_TAXON)

    def score(classifier: Classifier, rows: pd.DataFrame) -> dict[str, float]:
        return {"accuracy": accuracy_on(classifier, rows, frames)}

    scores = scores_by_size(specification, labelled, score, sizes, repeats, seed, per_stratum=True)
    curve = summarize_curve(scores, sizes, "n_per_taxon", spread=["accuracy"], means=["n_train", "n_test"])
    return curve[_CURVE_COLUMNS]


def _default_sizes(labelled: pd.DataFrame, seed: int) -> list[int]:
    """Sizes on a log scale, up to what the median taxon has left once a test fold is set aside."""
    available = labelled[random_folds(units_of(labelled), TEST_FOLDS, seed).fold != 0]
    median = available.groupby("taxon")["unit"].nunique().median()
    return np.geomspace(_LEAST_PER_TAXON, max(median, _LEAST_PER_TAXON), _DEFAULT_SIZE_COUNT).round().tolist()
