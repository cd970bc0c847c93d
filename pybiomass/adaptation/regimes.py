"""Ways of carrying a classifier from one domain to another, compared on the same test specimens."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pybiomass.adaptation.alignment import adapt
from pybiomass.adaptation.classifiers import warn_of_unshared_taxa
from pybiomass.deep.views import image_table
from pybiomass.errors import check_between, check_not_given, quietly, whole_number
from pybiomass.identification.classifier import Classifier
from pybiomass.identification.fitting import fit_classifier
from pybiomass.identification.labels import labelled_specimens, units_of
from pybiomass.identification.naming import accuracy_on
from pybiomass.parallel import progress_bar
from pybiomass.stats.folds import stratified_share

_REGIME_COUNT = 6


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

    "source only" sees no target image. "adapted" sees them without labels: by a penalty on the maximum mean discrepancy
    for method "cnn", and by `adapt` for "frozen". "fine-tuned" goes on from there with a subset of the target's labels.
    "supplemented" adds that subset to the source. "target subset" and "target only" see no source. The test specimens
    of both domains are set aside first, and no model sees them, with or without labels.

    Parameters
    ----------
    source, target
        Frames tables, with `path`, `specimen` and the label.
    label
        The column to learn, in both tables.
    subset
        The share of the target's training specimens whose labels the subset has.
    test_share
        The share of each domain's specimens that is set aside.
    repeats
        The number of random splits.
    seed
        The same seed gives the same splits.
    split
        A column of both tables, such as the individual, whose specimens stay on one side of each split.
    **options
        Other arguments of `fit_classifier`, such as `method` and `encoder`.

    Returns
    -------
    A data frame with a row for each `regime`. `n_target_labels` is the mean number of the target's labels that it was
    given, and `n_target_test` of the target's specimens that it was tested on. `source_accuracy` and `accuracy` are its
    mean accuracy in the source and in the target, and `accuracy_low` and `accuracy_high` the range of the repeats in
    the target. `error_removed` is the share of the first regime's errors in the target that it does not make.

    Notes
    -----
    The repeats share specimens, so their range understates the uncertainty. Where few specimens are tested, one animal
    can reorder the regimes.
    """
    check_between("subset", subset, 0, 1)
    check_between("test_share", test_share, 0, 1)
    repeats = whole_number("repeats", repeats, 1)
    seed = whole_number("seed", seed, 0)
    check_not_given("to `compare_regimes`", start_from="start_from" in options)
    source_domain = _Domain.of(source, "source", label, split)
    target_domain = _Domain.of(target, "target", label, split)
    warn_of_unshared_taxa(set(source_domain.labelled["taxon"]), set(target_domain.labelled["taxon"]))

    rows = []
    with quietly(), progress_bar("Comparing", repeats * _REGIME_COUNT, "models") as bar:
        for repeat_seed in range(seed, seed + repeats):
            source_train, source_test = source_domain.set_aside(test_share, repeat_seed)
            target_train, target_test = target_domain.set_aside(test_share, repeat_seed)
            for regime in _fit_regimes(source_train, target_train, subset, repeat_seed, options):
                rows.append(_scores(regime, source_test, target_test))
                bar.update()
    return _summary(pd.DataFrame(rows))


@dataclass(frozen=True, eq=False)
class _Domain:
    """The source or the target, or a part of one."""

    frames: pd.DataFrame  # with the label in `taxon`, and the group that stays together in `unit`
    labelled: pd.DataFrame  # its table of labelled specimens

    @classmethod
    def of(cls, frames: pd.DataFrame, name: str, label: str, split: str | None) -> _Domain:
        """Specimens and units get the domain's `name` as a prefix, so that the two domains' cannot clash."""
        frames = image_table(frames)
        frames["specimen"] = f"{name} " + frames["specimen"]
        labelled = labelled_specimens(frames, label, split)
        frames = frames.drop(columns=["taxon", "unit"], errors="ignore").merge(labelled, how="left", on="specimen")
        frames["unit"] = name + frames["unit"].astype("str")
        return cls(frames, labelled)

    def draw(self, share: float, seed: int) -> np.ndarray:
        """Which labelled specimens are in a random `share` of the units, taken evenly from the taxa."""
        units = units_of(self.labelled)
        return stratified_share(units.unit, units.stratum, share, seed)

    def set_aside(self, share: float, seed: int) -> tuple[_Domain, _Domain]:
        """The part to fit to, and the `share` to test on."""
        tested = self.draw(share, seed)
        tested_frames = self.frames["specimen"].isin(self.labelled["specimen"][tested])
        train = _Domain(self.frames[~tested_frames], self.labelled[~tested])
        test = _Domain(self.frames[tested_frames], self.labelled[tested])
        return train, test

    def with_few_labels(self, share: float, seed: int) -> _Domain:
        """Every frame, but the labels of only a `share` of the specimens."""
        labelled = self.labelled[self.draw(share, seed)]
        taxon = self.frames["taxon"].where(self.frames["specimen"].isin(labelled["specimen"]))
        return _Domain(self.frames.assign(taxon=taxon), labelled)


class _Regime(NamedTuple):
    name: str
    classifier: Classifier
    n_target_labels: int


def _fit_regimes(
    source: _Domain, target: _Domain, subset: float, seed: int, options: dict[str, Any]
) -> Iterator[_Regime]:
    """Each regime's classifier, as it is fitted."""
    few = target.with_few_labels(subset, seed)
    unlabelled = target.frames.drop(columns="taxon")
    options = {**options, "seed": seed, "split": "unit"}

    if options.get("method") == "cnn":
        adapted = fit_classifier(source.frames, target=unlabelled, **options)
        options.pop("mmd_weight", None)  # it applies to no other fit, since none has a target
        yield _Regime("source only", fit_classifier(source.frames, **options), 0)
        yield _Regime("adapted", adapted, 0)
        yield _Regime("fine-tuned", fit_classifier(few.frames, start_from=adapted, **options), len(few.labelled))
    else:
        source_only = fit_classifier(source.frames, **options)
        yield _Regime("source only", source_only, 0)
        yield _Regime("adapted", adapt(source_only, unlabelled), 0)
        yield _Regime("fine-tuned", adapt(source_only, few.frames), len(few.labelled))

    both = pd.concat([source.frames, few.frames])
    yield _Regime("supplemented", fit_classifier(both, **options), len(few.labelled))
    yield _Regime("target subset", fit_classifier(few.frames, **options), len(few.labelled))
    yield _Regime("target only", fit_classifier(target.frames, **options), len(target.labelled))


def _scores(regime: _Regime, source_test: _Domain, target_test: _Domain) -> dict[str, object]:
    """One regime's row, for one repeat."""
    return {
        "regime": regime.name,
        "n_target_labels": regime.n_target_labels,
        "n_target_test": len(target_test.labelled),
        "source_accuracy": accuracy_on(regime.classifier, source_test.labelled, source_test.frames),
        "accuracy": accuracy_on(regime.classifier, target_test.labelled, target_test.frames),
    }


def _summary(scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each regime, over the repeats."""
    repeats = scores.groupby("regime", sort=False)
    summary = repeats.mean()
    summary["accuracy_low"] = repeats["accuracy"].min()
    summary["accuracy_high"] = repeats["accuracy"].max()

    errors = 1 - summary["accuracy"]
    baseline = errors["source only"]
    summary["error_removed"] = 1 - errors / baseline if baseline > 0 else np.nan
    return summary.reset_index()
