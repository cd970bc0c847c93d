"""The one learning curve, for mass models, classifiers and pasture models."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, InputError, listed, quietly, warn, whole_number
from pybiomass.parallel import progress_bar
from pybiomass.specification import Specification
from pybiomass.stats.folds import Units, random_folds, stratified_order

TEST_FOLDS = 5  # one of this many is set aside
_QUANTILES = {"": 0.5, "_low": 0.1, "_high": 0.9}


def training_sizes(units: Units, sizes: Sequence[int] | None, smallest: int) -> list[int]:
    """The numbers of units to fit to: those asked for, or six from `smallest` up to all that are not set aside."""
    most = max(units.count - math.ceil(units.count / TEST_FOLDS), 1)
    if sizes is None:
        sizes = np.geomspace(min(smallest, most), most, 6).round().astype(int).tolist()
    checked = distinct_sizes(sizes, least=1)
    if checked[-1] > most:
        raise InputError(f"`sizes` can be at most {most}: four fifths of the {units.count} at hand.")
    return checked


def distinct_sizes(sizes: Sequence[int] | int, least: int) -> list[int]:
    """One size or several, as whole numbers in rising order."""
    checked = sorted({whole_number("sizes", size, least) for size in np.atleast_1d(sizes).tolist()})
    if not checked:
        raise InputError("`sizes` is empty.")
    return checked


def scores_by_size[Fitted](
    specification: Specification[Fitted],
    table: pd.DataFrame,
    score: Callable[[Fitted, pd.DataFrame], Mapping[str, float]],
    sizes: list[int],
    repeats: int,
    seed: int,
    per_stratum: bool = False,
) -> pd.DataFrame:
    """Set a fifth of the units aside, fit to ever more of the rest, and `score` each model on that fifth.

    A size counts units in all, in the strata's proportions, or with `per_stratum` units of each stratum. Rows whose
    answer is not known are given to every fit. The result has a row for each fit that succeeded, with its `size`, the
    known rows in `n_train` and `n_test`, and its scores.
    """
    repeats = whole_number("repeats", repeats, 1)
    seed = whole_number("seed", seed, 0)
    units = specification.units(table)
    rows = []
    with quietly(), progress_bar("Learning curve", repeats * len(sizes), "fits") as bar:
        for repeat in range(repeats):
            rng = np.random.default_rng([seed, repeat])
            test = random_folds(units, TEST_FOLDS, int(rng.integers(2**32))).fold == 0
            place = _places_in_queue(units, units.known & ~test, per_stratum, rng)
            for size in sizes:
                bar.update()
                train = place < size
                try:
                    model = specification.fit(table[train | ~units.known])
                except FitError:
                    continue
                rows.append({"size": size, "n_train": train.sum(), "n_test": test.sum(), **score(model, table[test])})
    return pd.DataFrame(rows, dtype=float)


def _places_in_queue(units: Units, available: np.ndarray, per_stratum: bool, rng: np.random.Generator) -> np.ndarray:
    """Each row's place, from 0, in a random queue of the `available` units; infinite for the other rows."""
    ordered, stratum = stratified_order(units.unit[available], units.stratum[available], rng)
    strata = pd.Series(stratum, index=ordered).groupby(stratum)
    place = strata.cumcount()
    if not per_stratum:
        # The strata's queues are merged so that every beginning holds them in about their proportions.
        progress = (place + rng.random(len(place))) / strata.transform("size")
        place = progress.rank(method="first") - 1
    return np.where(available, place.reindex(units.unit), np.inf)


def summarize_curve(
    scores: pd.DataFrame, sizes: list[int], size_name: str, spread: Sequence[str], means: Sequence[str] = ()
) -> pd.DataFrame:
    """A row for each size, under `size_name`, with `n_fits`.

    Each score in `spread` has its median, and its 10th and 90th percentiles as `_low` and `_high`. Each in `means` has
    its mean.
    """
    fits = scores.reindex(columns=["size", *spread, *means]).groupby("size")
    curve = pd.DataFrame({"n_fits": fits.size()}).reindex(sizes, fill_value=0)
    for name in spread:
        for suffix, quantile in _QUANTILES.items():
            curve[name + suffix] = fits[name].quantile(quantile)
    for name in means:
        curve[name] = fits[name].mean()
    failed = curve.index[curve["n_fits"] == 0]
    if len(failed):
        warn(f"No model could be fitted where `{size_name}` is {listed(failed)}.")
    return curve.rename_axis(size_name).reset_index().astype({size_name: int})
