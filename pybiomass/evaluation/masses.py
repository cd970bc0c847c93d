"""Predictions for animals that the model did not see."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, InputError, check_between, listed, quietly, warn, whole_number
from pybiomass.evaluation.folds import held_out, make_folds, units_and_strata
from pybiomass.mass.default import RANKS
from pybiomass.mass.fitting import IMAGE_METHODS, planned
from pybiomass.mass.model import Model
from pybiomass.parallel import progress_bar
from pybiomass.stats.folds import stratified_order
from pybiomass.stats.scores import accuracy

_SHARED = ("device", "encoder_dir")  # the options of `fit` that a classifier takes too


def cross_validate(
    data: pd.DataFrame,
    formula: str | None = None,
    *,
    folds: int = 5,
    seed: int = 0,
    split: str | None = None,
    stratify: str | None = None,
    leave_out: str | None = None,
    level: float = 0.95,
    frames: pd.DataFrame | None = None,
    identify: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Predict each weighed row from a model fitted without it.

    Parameters
    ----------
    data, formula
        As for `fit`.
    folds
        The number of folds.
    seed
        The same seed gives the same folds.
    split
        A column whose rows stay together in one fold, such as the individual or the site. Rows of one `specimen`, and
        of one batch, always do.
    stratify
        A column whose values are spread evenly over the folds; the model's taxon by default.
    leave_out
        A column, such as "taxon", each of whose values is left out in turn, in place of random folds.
    level
        The coverage of the intervals.
    frames
        The frames table, which image models need. A linear model that is given one estimates each frame and takes the
        median, as the main paper does.
    identify
        Whether each row is also identified from `frames`, by a classifier fitted without it, and estimated as the taxon
        that it was taken for. That adds `pred_taxon` and `confidence`.
    **options
        Other arguments of `fit`.

    Returns
    -------
    `data` with `fold`, `observed` and the columns of `predict`. Rows that were not weighed have no prediction.
    """
    check_between("level", level, 0, 1)
    model, data, frames = _planned(data, formula, frames, split, options)
    fold = make_folds(model, data, folds, seed, split, stratify, leave_out)
    if not identify:
        return held_out(model, data, fold, level, frames)
    from pybiomass.identification.naming import identified_without

    column = model.taxon_column or "taxon"
    with quietly():
        named = identified_without(data, frames, fold[0], column, **{k: options[k] for k in _SHARED if k in options})
    seen = data.drop(columns=[name for name in data if str(name).lower() in RANKS]).assign(
        **{column: named["pred_taxon"]}
    )
    return held_out(model, data, fold, level, frames if model.needs_frames else None, seen).assign(**named)


def _planned(
    data: pd.DataFrame, formula: str | None, frames: pd.DataFrame | None, split: str | None, options: dict[str, Any]
) -> tuple[Model, pd.DataFrame, pd.DataFrame | None]:
    """The model that each fold refits, and the tables that it takes."""
    if options.get("method") in IMAGE_METHODS:
        from pybiomass.deep.views import as_specimens

        data, frames = as_specimens(data, frames)
    return planned(data, formula, frames=frames, split=split, **options), data, frames


def learning_curve(
    data: pd.DataFrame,
    formula: str | None = None,
    *,
    sizes: Sequence[int] | None = None,
    repeats: int = 20,
    seed: int = 0,
    split: str | None = None,
    frames: pd.DataFrame | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The error against the number of weighed animals: how many must be weighed?

    Each repeat sets a fifth of the weighed animals aside, and fits to ever more of the rest, in the taxa's proportions.

    Parameters
    ----------
    data, formula
        As for `fit`.
    sizes
        The numbers of weighed animals to try. By default, six from 10 up to four fifths of those at hand.
    repeats
        The number of random splits.
    seed
        The same seed gives the same splits.
    split, frames
        As for `cross_validate`.
    **options
        Other arguments of `fit`.

    Returns
    -------
    A data frame with a row for each `n_weighed`: the median over the repeats of the MdAPE, the MAE and the error of
    the total, with their 10th and 90th percentiles, the mean coverage, and the number of fits that succeeded.
    """
    (model, data, frames), repeats = (
        _planned(data, formula, frames, split, options),
        whole_number("repeats", repeats, 1),
    )
    weighings = model.weighings(data)
    weighed = ~np.isnan(weighings.value)
    units, strata = units_and_strata(model, data, split, None)
    count = len(np.unique(units[weighed]))
    most = count - -(-count // 5)
    if sizes is None:
        sizes = np.geomspace(min(10, max(most, 1)), max(most, 1), 6).round().tolist()
    sizes = sorted({whole_number("sizes", size, 1) for size in np.atleast_1d(sizes).tolist()})
    if sizes[-1] > most:
        raise InputError(f"`sizes` can be at most {most}: four fifths of the {count} that were weighed.")
    rows = []
    with quietly(), progress_bar("Learning curve", repeats, "repeats") as bar:
        for repeat in range(repeats):
            fold = make_folds(model, data, 5, whole_number("seed", seed, 0) * 1_000_003 + repeat, split)[0]
            queue = _interleaved(units[fold > 0], strata[fold > 0], np.random.default_rng([int(seed), repeat]))
            test = (fold == 0) & ~np.isnan(weighings.own)
            for size in sizes:
                train = data[~weighed | np.isin(units, queue[:size])]
                if scores := _scored(model, train, data[test], frames):
                    rows.append({"n_weighed": size, **scores})
            bar.update()
    return _curve(
        pd.DataFrame(rows, columns=["n_weighed", "mdape", "mae", "total_error", "coverage"], dtype=float), sizes
    )


def _interleaved(units: np.ndarray, strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The units in an order whose every beginning holds the strata in about their proportions."""
    ordered, stratum = stratified_order(units, strata, rng)
    groups = pd.Series(stratum).groupby(stratum)
    return ordered[np.argsort((groups.cumcount() + rng.random(len(ordered))) / groups.transform("size"))]


def _scored(model: Model, train: pd.DataFrame, test: pd.DataFrame, frames: pd.DataFrame | None) -> dict[str, float]:
    truth = model.weighings(test).own
    try:
        predicted = model.refit(train).predict(test, frames=frames)
    except FitError:
        return {}
    median, mean, lower, upper = (predicted[f"pred_{name}"].to_numpy() for name in ("median", "mean", "lower", "upper"))
    if not (known := ~np.isnan(median)).any():
        return {}
    scores = accuracy(truth[known], median[known], mean[known], ((lower <= truth) & (truth <= upper))[known])
    return {name: float(scores[name]) for name in ("mdape", "mae", "coverage")} | {
        "total_error": abs(float(scores["total_bias"]))
    }


def _curve(scores: pd.DataFrame, sizes: list[int]) -> pd.DataFrame:
    groups = scores.groupby("n_weighed")
    table = pd.DataFrame({"n_fits": groups.size()}).reindex(sizes, fill_value=0)
    for name in ("mdape", "mae", "total_error"):
        for suffix, quantile in (("", 0.5), ("_low", 0.1), ("_high", 0.9)):
            table[name + suffix] = groups[name].quantile(quantile)
    table["coverage"] = groups["coverage"].mean()
    if (table["n_fits"] == 0).any():
        warn(f"No model could be fitted to {listed(table.index[table['n_fits'] == 0])} weighed animals.")
    return table.rename_axis("n_weighed").reset_index().astype({"n_weighed": int})
