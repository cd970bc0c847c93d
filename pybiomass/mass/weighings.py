"""Which rows of a table were weighed, and how."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.io.text import as_text
from pybiomass.stats.columns import holds_numbers, numbers_or_missing
from pybiomass.stats.weighings import Weighings

WEIGHING_COLUMNS = ["mass_below_mg", "batch", "batch_mass_mg", "batch_size"]  # beside mass_mg, in a specimens table


def read_weighings(table: pd.DataFrame, response: str, batch: str | None, censored: str | None) -> Weighings:
    """The weighings in a table, which need not have any.

    A specimens table has its `WEIGHING_COLUMNS`. Any other table names its columns in `batch` and `censored`, and holds
    the total or the limit in the response itself.
    """
    if response == "mass_mg" and batch is None and censored is None:
        return _of_specimens(table)
    value = numbers_or_missing(table, response)
    is_limit = _is_limit(table, censored) & ~np.isnan(value)
    if batch not in table:
        return Weighings.plain(value)._replace(censored=is_limit)
    return _with_batches(value, is_limit, as_text(table[batch]))


def without_partial_batches(
    weighings: Weighings, table: pd.DataFrame, whole: pd.DataFrame, response: str, batch: str
) -> Weighings:
    """`weighings`, less those of the batches that have more members in the `whole` table than in `table`."""

    def members(rows: pd.DataFrame) -> pd.DataFrame:
        names = as_text(rows[batch]).to_numpy()
        totals = pd.Series(numbers_or_missing(rows, response)).groupby(names)
        return pd.DataFrame({"name": names, "total": totals.transform("first"), "size": totals.transform("size")})

    # A name that another table uses again is another batch, so the total has to match too.
    known = members(whole).dropna().drop_duplicates()
    sizes = members(table).merge(known, how="left", on=["name", "total"], suffixes=("", "_whole"))
    is_partial = (sizes["size"] < sizes["size_whole"]).to_numpy()
    return weighings.only(~is_partial)._replace(batch=np.where(is_partial, -1, weighings.batch))


def same_weighings(
    table: pd.DataFrame, value: np.ndarray, other: pd.DataFrame, other_value: np.ndarray, sizes: list[str]
) -> np.ndarray:
    """Whether each row of `table` is a weighed animal of `other`: the same weight, and name and size where both say."""

    def identities(rows: pd.DataFrame, weights: np.ndarray) -> pd.MultiIndex:
        weighed = ~np.isnan(weights)
        parts = [weights[weighed].astype(np.float32)]  # a file may have rounded the last digits
        if "specimen" in table and "specimen" in other:
            parts.append(as_text(rows["specimen"][weighed]).fillna("").to_numpy())
        for name in sizes:
            if name in table and name in other and holds_numbers(other[name]):
                parts.append(np.nan_to_num(numbers_or_missing(rows, name)[weighed]).astype(np.float32))
        return pd.MultiIndex.from_arrays(parts)

    same = np.zeros(len(table), bool)
    if not np.isnan(other_value).all():
        same[~np.isnan(value)] = identities(table, value).isin(identities(other, other_value))
    return same


def _of_specimens(table: pd.DataFrame) -> Weighings:
    value = numbers_or_missing(table, "mass_mg")
    limit = numbers_or_missing(table, "mass_below_mg")
    is_limit = np.isnan(value) & ~np.isnan(limit)
    value = np.where(is_limit, limit, value)
    if "batch" not in table or "batch_mass_mg" not in table:
        return Weighings.plain(value)._replace(censored=is_limit)

    names = as_text(table["batch"]).where(np.isnan(value))
    members_here = names.map(names.value_counts()).to_numpy(float)
    # Part of a batch, as in a filtered table, does not weigh what the whole did.
    names = names.mask(members_here < numbers_or_missing(table, "batch_size"))
    value = np.where(names.notna(), numbers_or_missing(table, "batch_mass_mg"), value)
    return _with_batches(value, is_limit, names)


def _is_limit(table: pd.DataFrame, censored: str | None) -> np.ndarray:
    if censored not in table:
        return np.zeros(len(table), bool)
    column = table[censored]
    if not pd.api.types.is_bool_dtype(column) and not column.dropna().isin([0, 1]).all():
        raise InputError(f"The column '{censored}' must say true or false: whether the response is an upper limit.")
    return column.astype("boolean").to_numpy(bool, na_value=False)


def _with_batches(value: np.ndarray, is_limit: np.ndarray, names: pd.Series) -> Weighings:
    """Give each member its batch's one total. A batch of one, or with no total, is no batch."""
    codes, distinct = pd.factorize(names)
    if len(distinct) == 0:
        return Weighings(value, codes, is_limit)
    totals = pd.Series(value).groupby(codes)
    in_batch = (codes >= 0) & (totals.transform("size") > 1).to_numpy()
    has_several_totals = (totals.transform("nunique") > 1).to_numpy()
    faulty = in_batch & (has_several_totals | is_limit)
    if faulty.any():
        faulty_names = listed(distinct[np.unique(codes[faulty])])
        raise InputError(f"A batch has one weight, its total, and is not censored; {faulty_names} break that.")
    value = np.where(in_batch, totals.transform("first"), value)
    batch, _ = pd.factorize(np.where(in_batch & ~np.isnan(value), codes, np.nan))
    return Weighings(value, batch, is_limit)
