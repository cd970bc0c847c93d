"""Classifiers at work: naming unlabelled animals, and measuring how well that goes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.deep.views import image_table
from pybiomass.errors import InputError, check_columns, quietly, whole_number
from pybiomass.identification.classifier import Classifier
from pybiomass.identification.fitting import fit_classifier, labelled_specimens, labels_of
from pybiomass.io.text import as_text
from pybiomass.parallel import progress_bar
from pybiomass.stats.folds import assign_folds, stratified_order


def identify(classifier: Classifier, specimens: pd.DataFrame, frames: pd.DataFrame) -> pd.DataFrame:
    """Give the unlabelled specimens a taxon, so that they are estimated and summed as that taxon.

    Parameters
    ----------
    classifier
        From `fit_classifier`, `from_onnx` or `load`.
    specimens
        A specimens table. The taxa that it has are kept.
    frames
        Its frames table.

    Returns
    -------
    `specimens` with `taxon` filled in where `flag_identified`, and with `pred_taxon`, `confidence` and
    `flag_unknown_taxon` for the unlabelled. One that looks like no known taxon stays without a `taxon`.
    """
    if not isinstance(classifier, Classifier):
        raise InputError(f"`classifier` must be a classifier, not {type(classifier).__name__}.")
    check_columns(specimens, ["specimen"], "`specimens`")
    frames, names = image_table(frames), as_text(specimens["specimen"])
    given = labels_of(specimens, "taxon") if "taxon" in specimens else pd.Series(None, specimens.index, dtype="str")
    named = _for_rows(classifier.predict(frames[frames["specimen"].isin(names[given.isna()])]), names)
    guess = named["pred_taxon"].mask(named["flag_unknown_taxon"])
    return specimens.assign(taxon=given.where(given.notna(), guess.array), **named, flag_identified=guess.notna())


def _for_rows(predicted: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
    rows = predicted.set_index("specimen").reindex(names).set_axis(names.index)
    return rows[["pred_taxon", "confidence"]].assign(flag_unknown_taxon=rows["flag_unknown_taxon"].eq(True))


def identified_without(
    data: pd.DataFrame, frames: pd.DataFrame | None, fold: np.ndarray, label: str, **options: Any
) -> pd.DataFrame:
    """Each row of a fold, identified by a classifier fitted to the labels of all other rows."""
    check_columns(data, ["specimen", label])
    frames, names = image_table(frames, data), as_text(data["specimen"])
    frames = frames.assign(taxon=frames["specimen"].map(labels_of(data, label).groupby(names.array).first()))
    parts = []
    for number in range(fold.max() + 1):
        test = frames["specimen"].isin(names[fold == number])
        parts.append(fit_classifier(frames[~test], **options).predict(frames[test]))
    return _for_rows(pd.concat(parts), names)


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
    frames, label
        As for `fit_classifier`.
    folds, seed, split
        As for `cross_validate`. The folds are stratified by the label.
    **options
        Other arguments of `fit_classifier`.

    Returns
    -------
    A data frame with a row for each labelled specimen: its true `taxon`, its `fold`, and what `predict` gives.
    """
    frames, folds = image_table(frames), whole_number("folds", folds, 2)
    animals = labelled_specimens(frames, label, split)
    animals["fold"] = 1 + _folds(animals, folds, whole_number("seed", seed, 0))
    parts = []
    with progress_bar("Cross-validating", folds, "folds") as bar:
        for _, own in animals.groupby("fold"):
            test = frames["specimen"].isin(own["specimen"])
            parts.append(fit_classifier(frames[~test], label, split=split, seed=seed, **options).predict(frames[test]))
            bar.update()
    return animals.drop(columns="unit").merge(pd.concat(parts), on="specimen")


def _folds(animals: pd.DataFrame, folds: int, seed: int) -> np.ndarray:
    return assign_folds(animals["unit"].to_numpy(), pd.factorize(animals["taxon"], sort=True)[0], folds, seed)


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

    A fifth of the specimens is set aside once. Each repeat fits to ever more of the rest.

    Parameters
    ----------
    frames, label
        As for `fit_classifier`.
    sizes
        The numbers of specimens per taxon to try; a rarer taxon gives all that it has. By default, five sizes from 2
        up to the median taxon's count.
    repeats
        The number of random training sets of each size.
    seed, split
        As for `cross_validate`.
    **options
        Other arguments of `fit_classifier`.

    Returns
    -------
    A data frame with a row for each `n_per_taxon`: the mean `n_train`, `n_test`, and the median `accuracy` with its
    10th and 90th percentiles.
    """
    frames, repeats, seed = image_table(frames), whole_number("repeats", repeats, 1), whole_number("seed", seed, 0)
    animals = labelled_specimens(frames, label, split)
    aside = _folds(animals, 5, seed) == 0
    pool, truth = animals[~aside], animals[aside].set_index("specimen")["taxon"]
    if sizes is None:
        sizes = np.geomspace(2, max(pool.groupby("taxon")["unit"].nunique().median(), 2), 5).round().tolist()
    sizes = sorted({whole_number("sizes", size, 2) for size in np.atleast_1d(sizes).tolist()})
    test, rows = frames[frames["specimen"].isin(truth.index)], []
    with quietly(), progress_bar("Learning curve", repeats * len(sizes), "fits") as bar:
        for repeat in range(repeats):
            rng = np.random.default_rng([seed, repeat])
            units, taxa = stratified_order(pool["unit"].to_numpy(), pd.factorize(pool["taxon"])[0], rng)
            for size in sizes:
                names = pool["specimen"][pool["unit"].isin(units[pd.Series(taxa).groupby(taxa).cumcount() < size])]
                model = fit_classifier(frames[frames["specimen"].isin(names)], label, split=split, seed=seed, **options)
                named = model.predict(test).set_index("specimen")["pred_taxon"]
                rows.append((size, len(names), (named[truth.index] == truth).mean()))
                bar.update()
    groups = pd.DataFrame(rows, columns=["n_per_taxon", "n_train", "accuracy"]).groupby("n_per_taxon")
    spread = {f"accuracy{end}": groups["accuracy"].quantile(q) for end, q in (("", 0.5), ("_low", 0.1), ("_high", 0.9))}
    return groups[["n_train"]].mean().assign(n_test=len(truth), **spread).reset_index()
