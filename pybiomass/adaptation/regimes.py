"""Ways of carrying a classifier from one domain to another, compared on the same test specimens."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.adaptation.alignment import adapt
from pybiomass.adaptation.classifiers import warn_of_unshared_taxa
from pybiomass.deep.views import image_table
from pybiomass.errors import check_between, quietly, whole_number
from pybiomass.identification.fitting import fit_classifier
from pybiomass.identification.labels import labelled_specimens
from pybiomass.parallel import progress_bar
from pybiomass.stats.folds import stratified_share

REGIMES = ("source only", "adapted", "fine-tuned", "supplemented", "target subset", "target only")


def compare_regimes(
    source: pd.DataFrame,
    target: pd.DataFrame,
    label: str = "taxon",
    *,
    subset: float = 0.25,
    test_share: float = 0.2,
    repeats: int = 3,
    seed: int = 0,
    split: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Compare six ways of identifying the specimens of a target domain, such as photographs, from a source domain.

    "source only" sees no target image. "adapted" sees them without labels: by MMD for "cnn", and by `adapt` for
    "frozen". "fine-tuned" goes on from there with a subset of the target's labels. "supplemented" adds that subset to
    the source. "target subset" and "target only" see no source. The test specimens of both domains are set aside first,
    and no model sees them, with or without labels.

    Parameters
    ----------
    source, target
        Frames tables with `path`, `specimen` and the label.
    label, split
        As for `fit_classifier`.
    subset
        The share of the target's training specimens whose labels the subset has.
    test_share
        The share of each domain's specimens that is set aside.
    repeats
        The number of random splits.
    seed
        The same seed gives the same splits.
    **options
        Other arguments of `fit_classifier`, such as `method` and `encoder`.

    Returns
    -------
    A data frame with a row for each `regime`: its mean accuracy in each domain, the range of the repeats in the target,
    and `error_removed`, the share of the first regime's errors in the target that it does not make.
    """
    for name, share in (("subset", subset), ("test_share", test_share)):
        check_between(name, share, 0, 1)
    repeats, seed = whole_number("repeats", repeats, 1), whole_number("seed", seed, 0)
    (old, old_animals), (new, new_animals) = (
        _domain(frames, name, label, split) for name, frames in (("source", source), ("target", target))
    )
    warn_of_unshared_taxa(set(old_animals["taxon"]), set(new_animals["taxon"]))
    rows = []
    with quietly(), progress_bar("Comparing", repeats * len(REGIMES), "models") as bar:
        for number in range(seed, seed + repeats):
            tests = [_drawn(animals, test_share, number) for animals in (old_animals, new_animals)]
            pool = new_animals.drop(tests[1].index)
            few = _drawn(pool, subset, number)
            train = [
                frames[~frames["specimen"].isin(test["specimen"])]
                for frames, test in zip((old, new), tests, strict=True)
            ]
            models = _models(train[0], train[1], few["specimen"], options | {"seed": number, "split": "unit"})
            for regime, model, labels in zip(REGIMES, models, [0, 0, *[len(few)] * 3, len(pool)], strict=True):
                scores = [_accuracy(model, frames, test) for frames, test in zip((old, new), tests, strict=True)]
                rows.append((regime, labels, len(tests[1]), *scores))
                bar.update()
    columns = ["regime", "n_target_labels", "n_target_test", "source_accuracy", "accuracy"]
    groups = pd.DataFrame(rows, columns=columns).groupby("regime", sort=False)
    table = groups.mean().assign(accuracy_low=groups["accuracy"].min(), accuracy_high=groups["accuracy"].max())
    errors = 1 - table["accuracy"]
    return table.assign(error_removed=1 - errors / (errors.iloc[0] or np.nan)).reset_index()


def _domain(frames: pd.DataFrame, name: str, label: str, split: str | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Frames and labelled specimens, named so that the two domains' cannot clash."""
    frames = image_table(frames)
    frames["specimen"] = f"{name} " + frames["specimen"]
    animals = labelled_specimens(frames, label, split)
    frames = frames.drop(columns=["taxon", "unit"], errors="ignore").merge(animals, "left", "specimen")
    return frames.assign(unit=name + frames["unit"].astype("str")), animals


def _drawn(animals: pd.DataFrame, share: float, seed: int) -> pd.DataFrame:
    return animals[
        stratified_share(animals["unit"].to_numpy(), pd.factorize(animals["taxon"], sort=True)[0], share, seed)
    ]


def _models(source: pd.DataFrame, target: pd.DataFrame, few: pd.Series, options: dict[str, Any]) -> Iterator[Any]:
    """A classifier for each of `REGIMES`."""
    partly = target.assign(taxon=target["taxon"].where(target["specimen"].isin(few)))
    unlabelled = target.drop(columns="taxon")
    yield (first := fit_classifier(source, **options))
    if options.get("method") == "cnn":
        yield (adapted := fit_classifier(source, target=unlabelled, **options))
        yield fit_classifier(partly, start_from=adapted, **options)
    else:
        yield from (adapt(first, unlabelled), adapt(first, partly))
    for frames in (pd.concat([source, partly]), partly, target):
        yield fit_classifier(frames, **options)


def _accuracy(model: Any, frames: pd.DataFrame, test: pd.DataFrame) -> float:
    named = test.merge(model.predict(frames[frames["specimen"].isin(test["specimen"])]), on="specimen")
    return float((named["taxon"] == named["pred_taxon"]).mean())
