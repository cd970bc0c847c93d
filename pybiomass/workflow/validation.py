"""Predictions for animals that the model did not see."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import DataWarning, FitError, InputError, check_between, check_columns, listed, warn, whole_number
from pybiomass.parallel import progress_bar
from pybiomass.stats.design import labels
from pybiomass.stats.resampling import assign_folds, linked_units, stratified_order
from pybiomass.stats.scores import accuracy
from pybiomass.workflow.fitting import fit
from pybiomass.workflow.linear import LinearModel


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
    **options
        Other arguments of `fit`.

    Returns
    -------
    `data` with `fold`, `observed` and the columns of `predict`. Rows that were not weighed have no prediction.
    """
    check_between("level", level, 0, 1)
    model = _fitted(data, formula, options)
    return held_out(model, data, make_folds(model, data, folds, seed, split, stratify, leave_out), level, frames)


def _fitted(data: pd.DataFrame, formula: str | None, options: dict[str, Any]) -> LinearModel:
    if unknown := set(options) - set(fit.__kwdefaults__ or {}):
        raise InputError(f"{listed(sorted(unknown))} is not an argument of `fit`.")
    model = fit(data, formula, **options)
    assert isinstance(model, LinearModel)
    return model


@contextmanager
def quietly() -> Iterator[None]:
    """What a refit would warn of has been said once already, for the whole table."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        yield


def _units_and_strata(
    model: LinearModel, data: pd.DataFrame, split: str | None, stratify: str | None
) -> tuple[np.ndarray, np.ndarray]:
    check_columns(data, filter(None, [split, stratify]))
    links = [labels(data[name])[0] for name in (split, "specimen") if name in data]
    stratify = stratify or model.taxon_column
    strata = labels(data[stratify])[0] if stratify else np.zeros(len(data), int)
    return linked_units(model.weighings(data).batch, *links), strata


def make_folds(
    model: LinearModel,
    data: pd.DataFrame,
    folds: int,
    seed: int,
    split: str | None = None,
    stratify: str | None = None,
    leave_out: str | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Each weighed row's fold (-1 for the rest), and each row's unit."""
    weighed = ~np.isnan(model.weighings(data).value)
    units, strata = _units_and_strata(model, data, split, stratify)
    fold = np.full(len(data), -1)
    if leave_out is None:
        fold[weighed] = assign_folds(
            units[weighed], strata[weighed], whole_number("folds", folds, 2), whole_number("seed", seed, 0)
        )
        return fold, units
    check_columns(data, [leave_out])
    fold[weighed], names = labels(data[leave_out][weighed])
    if len(names) < 2:
        raise InputError(
            f"Leaving out each '{leave_out}' needs at least two among the weighed rows, not {listed(names)}."
        )
    return fold, units


def held_out(
    model: LinearModel,
    data: pd.DataFrame,
    folds: tuple[np.ndarray, np.ndarray],
    level: float = 0.95,
    frames: pd.DataFrame | None = None,
) -> pd.DataFrame:
    fold, units = folds
    table, parts = data.reset_index(drop=True), []
    with quietly(), progress_bar("Cross-validating", fold.max() + 1, "folds") as bar:
        for number in range(fold.max() + 1):
            try:
                refitted = model.refit(table[fold != number])
            except FitError as error:
                raise FitError(f"Without fold {number + 1}, the model cannot be fitted. {error}") from error
            parts.append(refitted.predict(table[fold == number], level, frames))
            bar.update()
    predicted = pd.concat(parts).drop(columns="specimen", errors="ignore").reindex(table.index)
    for name in predicted.filter(regex="^flag_"):
        predicted[name] = predicted[name].astype("boolean").fillna(name == "flag_no_estimate").astype(bool)
    extra = {
        "fold": pd.array(np.where(fold < 0, None, fold + 1), "Int64"),
        "split_unit": units + 1,
        "observed": model.weighings(data).own,
    }
    added = pd.concat([pd.DataFrame(extra), predicted], axis=1).set_axis(data.index)
    return pd.concat([data.drop(columns=added.columns, errors="ignore"), added], axis=1)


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
    model, repeats = _fitted(data, formula, options), whole_number("repeats", repeats, 1)
    weighings = model.weighings(data)
    weighed = ~np.isnan(weighings.value)
    units, strata = _units_and_strata(model, data, split, None)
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


def _scored(
    model: LinearModel, train: pd.DataFrame, test: pd.DataFrame, frames: pd.DataFrame | None
) -> dict[str, float]:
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
