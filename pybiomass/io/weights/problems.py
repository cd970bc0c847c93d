"""The weights that cannot be used, and why."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import pandas as pd

from pybiomass.io.sheets.sheet import FORMULA
from pybiomass.io.text import blank_as_missing


def with_problems(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `problem`, the first that each row has, and `usable`, whether the row gives a weight to use.

    `rows` has the columns that rows.py describes; `specimen`, the imaged specimen that each name matches; and
    `is_ambiguous`, for a number that could be any of several names.
    """
    set_aside = _set_aside(rows)
    written = rows["written"]
    rows = rows.assign(written=written.mask(_any_of(set_aside)))  # so that they are no duplicates of the others
    faults = set_aside | _own_faults(rows)
    faults |= _batch_faults(rows, has_own_fault=_any_of(faults))
    usable = rows["written"].notna() & ~_any_of(faults)

    problems = faults | {"duplicated, with the same weight, which is used once": _is_duplicated(rows)}
    first_problem = np.select(list(problems.values()), list(problems.keys()), default="")
    problem = blank_as_missing(pd.Series(first_problem, rows.index, dtype="str"))
    return rows.assign(written=written, problem=problem, usable=usable)


def _set_aside(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """The weights that the sheet itself says are not the ones to use."""
    is_weighed = rows["written"].notna()
    kinds = rows["kind"][is_weighed].dropna()
    is_other_kind = rows["kind"].notna() & (rows["kind"] != "dry") & (kinds == "dry").any()
    return {
        "excluded or crossed out, so the animal is estimated": is_weighed & rows["is_excluded"],
        "said to be an estimate, a code or in another unit": is_weighed & rows["is_no_weighing"],
        "another kind of mass than the dry ones": is_weighed & is_other_kind,
    }


def _own_faults(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """The rows that have each fault, under the words that the user is shown."""
    is_weighed = rows["written"].notna()
    return {
        "no imaged specimen has this name": is_weighed & rows["specimen"].isna(),
        "a number that could be any of several names, as 1.1 could be 1.10": is_weighed & rows["is_ambiguous"],
        "a formula with no stored value": rows["written"].str.fullmatch(FORMULA),
        "not a number": is_weighed & rows["weight_mg"].isna(),
        "zero": rows["weight_mg"] == 0,
        "negative": rows["weight_mg"] < 0,
        "counted as more animals than it names": is_weighed & (rows["count"] > _n_named(rows)),
        "duplicated, with different weights": _is_duplicated(rows) & _has_different_weights(rows),
    }


def _batch_faults(rows: pd.DataFrame, has_own_fault: np.ndarray) -> dict[str, pd.Series]:
    """A batch's weight can be shared out only if all of its members are known, and it is more than a limit."""
    spoiled_batches = rows["batch"][has_own_fault].dropna()
    return {
        "its batch has a member that cannot be used": rows["batch"].isin(spoiled_batches),
        "its whole batch is below the balance's limit": rows["batch"].notna() & rows["is_limit"],
    }


def _n_named(rows: pd.DataFrame) -> pd.Series:
    """How many animals each row's weight is shared by."""
    return rows.groupby("batch")["name"].transform("size").fillna(1)


def _any_of(faults: dict[str, pd.Series]) -> np.ndarray:
    return np.logical_or.reduce(list(faults.values()))


def _is_duplicated(rows: pd.DataFrame) -> pd.Series:
    """The rows that give a weight to a specimen that is given one on another row too."""
    weighed_specimen = rows["specimen"].where(rows["written"].notna())
    return weighed_specimen.notna() & weighed_specimen.duplicated(keep=False)


def _has_different_weights(rows: pd.DataFrame) -> pd.Series:
    """The rows of specimens whose weighings differ in the weight, in being a limit, or in the batch."""
    weighing = rows.groupby(["weight_mg", "is_limit", "batch"], dropna=False).ngroup()
    weighing = weighing.where(rows["written"].notna())
    return weighing.groupby(rows["specimen"]).transform("nunique") > 1


def without_animals(rows: pd.DataFrame, left_out: Collection[str]) -> pd.DataFrame:
    """The rows of the other animals. Nobody knows how much of a batch's weight was that of one that is left out."""
    is_left_out = rows["specimen"].isin(left_out)
    is_spoiled = rows["usable"] & rows["batch"].isin(rows["batch"][is_left_out].dropna())
    problem = rows["problem"].mask(is_spoiled, "its batch has a member that the corrections leave out")
    return rows.assign(problem=problem, usable=rows["usable"] & ~is_spoiled)[~is_left_out]


def problem_table(rows: pd.DataFrame) -> pd.DataFrame:
    """`specimen`, `problem` and `value`, for each row that has a problem."""
    reported = rows[rows["problem"].notna()].reset_index(drop=True)
    specimen = reported["specimen"].fillna(reported["name"])
    return pd.DataFrame({"specimen": specimen, "problem": reported["problem"], "value": reported["written"]})
