"""The true and the estimated masses in a held-out table, side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns
from pybiomass.stats.columns import numbers, numbers_or_missing

type By = str | Sequence[str] | None
type Pairs = dict[str, np.ndarray]  # the columns of `pairs_of`; a data frame for each of many groups would be slow


def pairs_of(held_out: pd.DataFrame, truth: str | None) -> pd.DataFrame:
    """`truth`, `median`, `mean`, `covered` and `unit`, for the rows that have a true value, indexed by position."""
    check_columns(held_out, ["pred_median"], "`held_out`")
    if truth is None:
        truth = "mass_mg" if "mass_mg" in held_out and "observed" not in held_out else "observed"
    check_columns(held_out, [truth], "`held_out`")
    true = numbers(held_out, truth)
    if np.isnan(true).all():
        raise InputError(f"No row of `held_out` has a true value in '{truth}'.")

    median = numbers(held_out, "pred_median")
    lower = numbers_or_missing(held_out, "pred_lower")
    upper = numbers_or_missing(held_out, "pred_upper")
    unit = np.arange(len(held_out))
    if "split_unit" in held_out:
        unit, _ = pd.factorize(held_out["split_unit"], use_na_sentinel=False)
    pairs = {
        "truth": true,
        "median": median,
        "mean": numbers(held_out, "pred_mean") if "pred_mean" in held_out else median,
        "covered": np.where(np.isnan(lower + upper), np.nan, (lower <= true) & (true <= upper)),
        "unit": unit,
    }
    return pd.DataFrame(pairs).dropna(subset="truth")


def keys_of(pairs: pd.DataFrame, held_out: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Those columns of `held_out`, for the rows of `pairs`."""
    return held_out[columns].iloc[pairs.index].set_axis(pairs.index)


def grouped(pairs: pd.DataFrame, keys: pd.DataFrame) -> Iterator[tuple[dict[str, Any], Pairs]]:
    """Each group's keys and its pairs. With no key, all are one group."""
    columns = {name: pairs[name].to_numpy() for name in pairs}
    if keys.columns.empty:
        yield {}, columns
        return
    positions = pd.Series(np.arange(len(pairs)), pairs.index)
    for values, group in positions.groupby([keys[name] for name in keys], dropna=False):
        yield dict(zip(keys.columns, values, strict=True)), take(columns, group.to_numpy())


def take(pairs: Pairs, rows: np.ndarray) -> Pairs:
    return {name: values[rows] for name, values in pairs.items()}


def estimated(pairs: Pairs) -> Pairs:
    """Those that have an estimate."""
    return take(pairs, ~np.isnan(pairs["median"]))
