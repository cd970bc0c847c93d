"""Splitting a table into folds, and predicting each from the others."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, InputError, check_columns, listed, quietly, whole_number
from pybiomass.mass.model import Model
from pybiomass.parallel import progress_bar
from pybiomass.stats.design import labels
from pybiomass.stats.folds import assign_folds, linked_units


def units_and_strata(
    model: Model, data: pd.DataFrame, split: str | None, stratify: str | None
) -> tuple[np.ndarray, np.ndarray]:
    check_columns(data, filter(None, [split, stratify]))
    links = [labels(data[name])[0] for name in (split, "specimen") if name in data]
    stratify = stratify or model.taxon_column
    strata = labels(data[stratify])[0] if stratify else np.zeros(len(data), int)
    return linked_units(np.arange(len(data)), model.weighings(data).batch, *links), strata


def make_folds(
    model: Model,
    data: pd.DataFrame,
    folds: int,
    seed: int,
    split: str | None = None,
    stratify: str | None = None,
    leave_out: str | None = None,
    fewer: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Each weighed row's fold (-1 for the rest), and each row's unit. With `fewer`, few units make few folds."""
    weighed = ~np.isnan(model.weighings(data).value)
    units, strata = units_and_strata(model, data, split, stratify)
    fold = np.full(len(data), -1)
    if leave_out is None:
        folds = max(min(folds, len(np.unique(units[weighed]))), 2) if fewer else folds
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
    model: Model,
    data: pd.DataFrame,
    folds: tuple[np.ndarray, np.ndarray],
    level: float = 0.95,
    frames: Any = None,
    as_seen: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """`data` with each fold's predictions from a fit to the others. `as_seen` is what is predicted, if not `data`."""
    fold = folds[0]
    table, parts = data.reset_index(drop=True), []
    asked = table if as_seen is None else as_seen.reset_index(drop=True)
    with quietly(), progress_bar("Cross-validating", fold.max() + 1, "folds") as bar:
        for number in range(fold.max() + 1):
            try:
                parts.append(model.refit(table[fold != number]).predict(asked[fold == number], level, frames))
            except FitError as error:
                raise FitError(f"Without fold {number + 1}, the model cannot be fitted. {error}") from error
            bar.update()
    return with_predictions(model, data, folds, parts)


def with_predictions(
    model: Model, data: pd.DataFrame, folds: tuple[np.ndarray, np.ndarray], parts: list[pd.DataFrame]
) -> pd.DataFrame:
    """`data` with its folds, its weights, and the predictions in `parts`, whose indexes are positions in it."""
    fold, units = folds
    predicted = pd.concat(parts).drop(columns="specimen", errors="ignore").reindex(range(len(data)))
    for name in predicted.filter(regex="^flag_"):
        predicted[name] = predicted[name].astype("boolean").fillna(name == "flag_no_estimate").astype(bool)
    extra = {
        "fold": pd.array(np.where(fold < 0, None, fold + 1), "Int64"),
        "split_unit": units + 1,
        "observed": model.weighings(data).own,
    }
    added = pd.concat([pd.DataFrame(extra), predicted], axis=1).set_axis(data.index)
    return pd.concat([data.drop(columns=added.columns, errors="ignore"), added], axis=1)
