"""The rows of a totals table: which animals each one sums, and over how much ground."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pybiomass.errors import check_keys_are_free, column_list
from pybiomass.io.factors import is_factor, with_levels, with_levels_of, without_levels
from pybiomass.io.samples import PART, whole_samples
from pybiomass.io.sheets.sheet import PLACES, TAXONOMY
from pybiomass.io.text import as_text, key, one_case, one_spelling
from pybiomass.sampling.matching import SheetRows, sheet_rows
from pybiomass.sampling.order import row_order

type By = str | Sequence[str] | None


@dataclass(frozen=True)
class Crossing:
    """With a sample sheet, each cell is a group of samples, such as a site, crossed with a kind of animal."""

    sheet: pd.DataFrame  # with a row for each sample, however many parts it has
    sample: np.ndarray  # each animal's row of the sheet
    group_of_sample: np.ndarray  # for each row of the sheet
    group: np.ndarray  # each cell's, from its keys that are the sheet's
    kind: np.ndarray  # each cell's, from its other keys
    part: np.ndarray  # each animal's, as a code for its name, such as "fine"
    least_fraction: np.ndarray  # (cells, names of parts), among the cell's samples; 1 where they have no such part

    @classmethod
    def of(cls, keys: pd.DataFrame, parts: pd.DataFrame, rows: SheetRows) -> Crossing:
        """`parts` is the sample sheet as it was read."""
        sheet = whole_samples(parts)
        of_samples = [name for name in keys.columns if name in sheet]
        group_of_sample, group = _groups(sheet[of_samples], keys)
        _, kind = distinct_rows(keys.drop(columns=of_samples))
        _, part = distinct_rows(parts[[PART] if len(parts) > len(sheet) else []])
        return cls(sheet, rows.sample, group_of_sample, group, kind, part[rows.part], _least(parts, part, keys))

    @property
    def area_m2(self) -> np.ndarray | None:
        """For each cell, that of its samples together."""
        if "area_m2" not in self.sheet:
            return None
        return self.sheet["area_m2"].groupby(self.group_of_sample).sum().reindex(self.group).to_numpy()


def _groups(rows: pd.DataFrame, keys: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """A code for each of the `rows` and for each cell, which is the same where they agree in the rows' columns."""
    _, groups = distinct_rows(pd.concat([rows, keys[rows.columns]]))
    return groups[: len(rows)], groups[len(rows) :]


def _least(parts: pd.DataFrame, part: np.ndarray, keys: pd.DataFrame) -> np.ndarray:
    group_of_row, group = _groups(parts[[name for name in keys.columns if name in parts]], keys)
    least = np.ones((len(parts) + len(keys), part.max(initial=0) + 1))
    np.minimum.at(least, (group_of_row, part), parts["fraction"].to_numpy())
    return least[group]


@dataclass(frozen=True)
class Cells:
    keys: pd.DataFrame  # a row for each cell, with the columns that are summed by
    codes: np.ndarray  # each animal's cell
    n_animals: np.ndarray  # that each row of the specimens stands for; an "animal" below is such a row
    fraction: np.ndarray | None  # for each animal, the share of its sample or part that was imaged; None with no sheet
    area_m2: np.ndarray | None  # sampled for each cell; None unless the sheet has it
    crossing: Crossing | None  # None with no sample sheet

    @classmethod
    def of(cls, specimens: pd.DataFrame, n_animals: np.ndarray, by: By, sheet: pd.DataFrame | None) -> Cells:
        """With a sample sheet, every sample is crossed with every taxon (or other key), so that absences are zeros.

        The cells are sorted by their values, so that the draws do not depend on the order of a factor or of the sheet.
        """
        if sheet is None:
            keys, codes = distinct_rows(_respelled(without_levels(specimens[column_list(specimens, by)])))
            return cls(with_levels_of(keys, specimens), codes, n_animals, None, None, None)

        sheet_with_levels = _with_specimens_levels(sheet, specimens)
        sheet = without_levels(sheet)
        rows = sheet_rows(specimens, sheet)
        animals = _with_samples(specimens, sheet.iloc[rows.part])
        own_keys = _respelled(without_levels(animals[column_list(animals, by)]), leave=sheet.columns)
        keys, codes = distinct_rows(pd.concat([own_keys, _every_combination(own_keys, sheet)], ignore_index=True))
        crossing = Crossing.of(keys, sheet, rows)
        keys = with_levels_of(keys, sheet_with_levels, specimens.drop(columns=sheet.columns, errors="ignore"))
        return cls(keys, codes[: len(animals)], n_animals, animals["fraction"].to_numpy(), crossing.area_m2, crossing)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def order(self) -> np.ndarray:
        """The cells in the order in which they are shown."""
        return row_order(self.keys, None if self.crossing is None else self.crossing.sheet)

    def table(self, values: pd.DataFrame, rows_each: int = 1) -> pd.DataFrame:
        """The keys beside the `values`, which have so many rows for each cell, in the order in which they are shown."""
        check_keys_are_free(self.keys.columns, values.columns)
        cells = np.repeat(self.order, rows_each)
        rows = cells * rows_each + np.tile(np.arange(rows_each), len(self))
        parts = [self.keys.iloc[cells], values.iloc[rows]]
        return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)

    def sum(self, values: np.ndarray | float) -> np.ndarray:
        """Each cell's sum of a value for each animal."""
        return np.bincount(self.codes, values * self.n_animals, len(self)).astype(float)

    def count(self, chosen: np.ndarray | bool = True) -> np.ndarray:
        return self.sum(chosen).astype(int)


def key_names(by: By) -> list[str]:
    if by is None:
        return []
    return [by] if isinstance(by, str) else list(by)


def _with_specimens_levels(sheet: pd.DataFrame, specimens: pd.DataFrame) -> pd.DataFrame:
    """Names that are text in the sheet, and a factor in the specimens, take that factor's levels."""
    factors = {}
    for name, column in sheet.items():
        if isinstance(column.dtype, pd.StringDtype) and is_factor(specimens.get(name)):
            factors[str(name)] = with_levels(column, specimens[name])
    return sheet.assign(**factors)


def _respelled(keys: pd.DataFrame, leave: Collection[str] = ()) -> pd.DataFrame:
    """One taxon, sample or site is one row of the totals, in whatever letter case it was typed."""
    respelled = {}
    for name, column in keys.items():
        if name in leave or key(name) not in (*TAXONOMY, *PLACES) or pd.api.types.is_numeric_dtype(column):
            continue
        text = as_text(column)
        alike = one_spelling(text) if key(name) in TAXONOMY else one_case(text, f"{key(name)}s")
        if alike is not text:
            respelled[str(name)] = alike
    return keys.assign(**respelled)


def distinct_rows(keys: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """The distinct rows of `keys`, in order, and each row's place among them. With no column, all rows are one."""
    if keys.columns.empty:
        return pd.DataFrame(index=[0]), np.zeros(len(keys), int)
    keys = keys.reset_index(drop=True)
    codes = keys.groupby(list(keys.columns), dropna=False).ngroup().to_numpy()
    _, first_rows = np.unique(codes, return_index=True)
    return keys.iloc[first_rows].reset_index(drop=True), codes


def _with_samples(specimens: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """The specimens, each with the columns of its row of `samples`, which replace any of the same name."""
    own = specimens.drop(columns=samples.columns, errors="ignore")
    return pd.concat([own, samples.set_axis(specimens.index)], axis=1)


def _every_combination(keys: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
    """The keys of the sheet's samples, crossed with the animals' own keys."""
    of_samples = [name for name in keys.columns if name in sheet]
    combinations = sheet[of_samples].drop_duplicates() if of_samples else pd.DataFrame(index=[0])
    of_animals = keys.drop(columns=of_samples)
    if of_animals.columns.empty:
        return combinations
    of_animals = of_animals.drop_duplicates() if len(of_animals) else of_animals.reindex([0])
    return combinations.merge(of_animals, how="cross")[keys.columns]
