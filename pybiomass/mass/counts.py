"""Rows that stand for several animals: which column counts them, and what a weight on such a row means."""

from __future__ import annotations

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, inform, listed, warn
from pybiomass.io.headers.counts import (
    MASS_OF,
    is_abundance_header,
    is_count_header,
    is_number_header,
    is_vague_count_header,
    whose_mass,
)
from pybiomass.io.text import as_text, key, with_names
from pybiomass.mass.roles import Roles
from pybiomass.mass.weighings import WEIGHING_COLUMNS
from pybiomass.stats.columns import holds_numbers, numbers, numbers_or_missing, row_names

COUNT = "count"  # a column of this name is the count, whatever else the table has
_MEANINGS = {"each": "each", "mean": "each", "all": "all", "total": "all", "one": "one"}

_LEAST_NUMBERED = 4  # rows, for 1, 2, 3... to be their numbers
_LEAST_ROWS_IN_SAMPLE = 5  # on average, for a number that never varies within a sample to be the sample's


class Counted(NamedTuple):
    table: pd.DataFrame  # in which every weight is that of one animal, or the mean of its row's
    n_animals: np.ndarray  # that each row stands for
    is_mean: np.ndarray  # whether a row's weight is the mean of several animals

    def with_weighed_apart(self, roles: Roles) -> Counted:
        """With a further row for the unweighed animals of each row of which only one was weighed."""
        has_others = (self.n_animals > 1) & ~self.is_mean & roles.weighings(self.table).weighed
        if not has_others.any():
            return self
        of_weighing = [*_weight_columns(self.table, roles), *WEIGHING_COLUMNS, roles.batch, roles.censored]
        others = self.table[has_others].drop(columns=of_weighing, errors="ignore")
        return Counted(
            pd.concat([self.table, others], ignore_index=True),
            np.concatenate([np.where(has_others, 1, self.n_animals), self.n_animals[has_others] - 1]),
            np.concatenate([self.is_mean, np.zeros(len(others), bool)]),
        )


def counted(table: pd.DataFrame, roles: Roles) -> Counted:
    """The animals in each row of a table. With no column of counts, each row is one."""
    table = with_names(table, [MASS_OF])
    header = find_counts(table, roles)
    if header is None:
        return Counted(table, np.ones(len(table), int), np.zeros(len(table), bool))
    count = _checked_counts(table, header, roles)
    if (count != 1).any():
        inform(f"Each row stands for as many animals as '{header}' says: {count.sum():,} in {len(table):,} rows.")

    weight = roles.weighings(table).value
    _refuse(table, (count == 0) & (weight > 0), f"'{header}' is 0 beside a weight")
    is_shared = (count > 1) & ~np.isnan(weight)
    meaning = _meanings(table, is_shared, header, roles.response)
    divisor = np.select([count == 0, is_shared & (meaning == "all")], [np.nan, count], 1)
    table = table.assign(**{name: numbers(table, name) / divisor for name in _weight_columns(table, roles)})
    if is_shared.any():
        table[MASS_OF] = meaning.replace("all", "each").where(is_shared)
    return Counted(table, count, is_shared & (meaning != "one").to_numpy())


def warn_of_unused_counts(table: pd.DataFrame, roles: Roles) -> None:
    """Name the columns that seem to count animals, and are not taken to."""
    used = find_counts(table, roles)
    for header in _varying_numbers(table):
        values = _own_counts(table, header, roles)
        if used is not None and np.array_equal(values, _own_counts(table, used, roles), equal_nan=True):
            if used == header and _is_size_of_groups(table, header):
                warn(f"'{header}' is taken for the animals in each row. If it counts the rows of a group, remove it.")
        elif _seems_to_count(table, header, values):
            doubt = _doubt(table, header, roles)
            outcome = "each row is summed as one animal" if used is None else f"'{used}' is used"
            because = "" if doubt is None else f", since {doubt}"
            warn(f"'{header}' looks like a count of animals, but {outcome}{because}. To use it, name it '{COUNT}'.")


def warn_of_totals_in_formula(table: pd.DataFrame, roles: Roles) -> None:
    if MASS_OF in table and _stated_meanings(table).eq("all").any():
        warn(
            f"By '{MASS_OF}', some values of '{roles.response}' are those of several animals together. A formula is "
            "fitted to them as they stand, so divide them by their counts first."
        )


# Which column


def find_counts(table: pd.DataFrame, roles: Roles) -> str | None:
    named = [header for header in table.columns if key(header) == COUNT]
    check_columns(table, named)
    if len(named) == 1 and as_text(table[named[0]].drop_duplicates()).str.contains(r"\d").any():
        return named[0]
    headers = [header for header in _varying_numbers(table) if is_abundance_header(header) or is_number_header(header)]
    clear = [header for header in headers if _doubt(table, header, roles) is None]
    if not all(np.array_equal(numbers(table, each), numbers(table, clear[0]), equal_nan=True) for each in clear):
        raise InputError(
            f"Any of {listed(clear)} could be the number of animals in a row, and they differ. "
            f"Give the one to use the name '{COUNT}'."
        )
    return clear[0] if clear else None


def _varying_numbers(table: pd.DataFrame) -> list[str]:
    """The columns that are headed as counts, however vaguely, and hold other numbers than 1."""
    headers = [header for header in table.columns if is_count_header(header) or is_vague_count_header(header)]
    check_columns(table, headers)
    headers = [header for header in headers if not pd.api.types.is_bool_dtype(table[header])]
    for header in filter(is_abundance_header, headers):
        if not holds_numbers(table[header]) and as_text(table[header]).str.fullmatch(r"\d+").mean() > 0.5:
            numbers(table, header)  # refuses the text among them
    return [header for header in headers if holds_numbers(table[header]) and (table[header].dropna() != 1).any()]


def _doubt(table: pd.DataFrame, header: str, roles: Roles) -> str | None:
    """Why a column that is headed as a count seems to mean something else."""
    values = _own_counts(table, header, roles)
    if (values % 1 > 0).sum() > np.isfinite(values).sum() / 2:
        return "it does not hold whole numbers"
    if _numbers_the_rows(table, values):
        return "it numbers the rows"
    if _is_size_of_groups(table, header):
        return "it counts the rows of a group"
    if _describes_samples(table, header):
        return "it never varies within a sample"
    is_of_weights = (values > 1).any() and roles.weighings(table).weighed[values > 1].all()
    if is_of_weights and is_number_header(header) and MASS_OF not in table:
        return "it is over 1 only beside a weight, and may say how many were weighed for it"
    return None


def _seems_to_count(table: pd.DataFrame, header: str, values: np.ndarray) -> bool:
    if not (values > 1).any() or _numbers_the_rows(table, values):
        return False
    return is_count_header(header) or bool(table[header].dropna().duplicated().any())


def _numbers_the_rows(table: pd.DataFrame, values: np.ndarray) -> bool:
    """Through the whole table, or afresh in each sample."""
    if len(values) < _LEAST_NUMBERED:
        return False
    if (np.diff(values) == 1).all():
        return True
    if "sample" not in table:
        return False
    return np.array_equal(values, table.groupby("sample", dropna=False, observed=True).cumcount() + 1)


def _is_size_of_groups(table: pd.DataFrame, header: str) -> bool:
    """As is the `n` that dplyr's add_count gives, by one column or two."""
    values = numbers(table, header)
    sizes, n_rows = np.unique(values, return_counts=True)
    if not (sizes >= 1).all() or (n_rows % sizes).any() or (sizes == 1).all():
        return False
    labels = [pd.factorize(column)[0] for _, column in table.drop(columns=header).select_dtypes(exclude=float).items()]
    groupings = [*combinations(labels, 1), *combinations(labels, 2)]
    rows = pd.Series(values)
    return any((rows.groupby(list(grouping)).transform("size") == rows).all() for grouping in groupings)


def _describes_samples(table: pd.DataFrame, header: str) -> bool:
    if "sample" not in table or table[header].nunique() < 2:
        return False
    n_values = table[header].groupby(table["sample"], observed=True).nunique()
    return n_values.max() == 1 and len(table) >= _LEAST_ROWS_IN_SAMPLE * len(n_values)


# Its values


def _batch_sizes(table: pd.DataFrame, roles: Roles) -> np.ndarray:
    """How many rows were weighed together with each; missing for a row that is in no batch, or gave it only one."""
    batch = roles.weighings(table).batch
    in_table = np.where(batch >= 0, np.bincount(batch + 1)[batch + 1], np.nan)
    sizes = np.fmax(in_table, numbers_or_missing(table, "batch_size"))
    return np.where(_stated_meanings(table) == "one", np.nan, sizes) if MASS_OF in table else sizes


def _own_counts(table: pd.DataFrame, header: str, roles: Roles) -> np.ndarray:
    """The members of a batch have rows of their own, on which the batch's count may be repeated."""
    values = numbers(table, header)
    return np.where(values == _batch_sizes(table, roles), 1, values)


def _checked_counts(table: pd.DataFrame, header: str, roles: Roles) -> np.ndarray:
    values = _own_counts(table, header, roles)
    is_blank = np.isnan(values)
    if is_blank.any() and (values[~is_blank] != 1).any():
        noun, names = row_names(table, is_blank)
        warn(f"'{header}' is blank for {noun} {listed(names)}, and each is taken for one animal. Write 0 for none.")
    values = np.where(is_blank, 1, values)
    is_whole = (values >= 0) & (values == np.floor(values)) & (values < np.iinfo(np.int32).max)
    _refuse(table, ~is_whole, f"'{header}' must be the number of animals that were counted, 0 or more, and is not")
    in_batch = ~np.isnan(_batch_sizes(table, roles))
    _refuse(table, in_batch & (values != 1), f"Each row of a batch is one animal, but '{header}' says otherwise")
    return values.astype(int)


def _refuse(table: pd.DataFrame, rows: np.ndarray, fault: str) -> None:
    if rows.any():
        noun, names = row_names(table, rows)
        raise InputError(f"{fault} for {noun} {listed(names)}.")


# The weights beside it


def _weight_columns(table: pd.DataFrame, roles: Roles) -> list[str]:
    names = [roles.response, "mass_below_mg"] if roles.response == "mass_mg" else [roles.response]
    return [name for name in names if name in table]


def _stated_meanings(table: pd.DataFrame) -> pd.Series:
    return as_text(table[MASS_OF]).str.strip().str.casefold().map(_MEANINGS).astype("str")


def _meanings(table: pd.DataFrame, is_shared: np.ndarray, header: str, response: str) -> pd.Series:
    """Whose each weight is: "each", "all" or "one". It is an error if that is not said of a row that `is_shared`."""
    meaning = pd.Series(whose_mass(response), table.index, dtype="str")
    if MASS_OF in table:
        meaning = _stated_meanings(table).where(as_text(table[MASS_OF]).notna(), meaning)
    is_unclear = is_shared & meaning.isna().to_numpy()
    if is_unclear.any():
        noun, names = row_names(table, is_unclear)
        raise InputError(
            f"By '{header}', the {noun} {listed(names)} are each several animals, and it is not clear whose their "
            f"weight is. In a column '{MASS_OF}', write 'all' for their total, 'each' for their mean, or 'one' if only "
            f"one of them was weighed. If '{header}' does not count animals, rename it."
        )
    return meaning
