"""The rows of a totals table: which animals each one sums, and over how much ground."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, column_list, listed
from pybiomass.io.text import as_text
from pybiomass.io.weights import match_names

By = str | Sequence[str] | None


@dataclass(frozen=True)
class Cells:
    keys: pd.DataFrame  # a row for each cell, with the columns that are summed by
    codes: np.ndarray  # each animal's cell
    fraction: np.ndarray | None  # for each animal, the share of its sample that was imaged; None with no sample sheet
    area_m2: np.ndarray | None  # sampled for each cell; None unless the sheet has it

    @classmethod
    def of(cls, specimens: pd.DataFrame, by: By, sheet: pd.DataFrame | None) -> Cells:
        """With a sample sheet, every sample is crossed with every taxon (or other key), so that absences are zeros."""
        if sheet is None:
            keys, codes = _distinct(specimens[column_list(specimens, by)])
            return cls(keys, codes, None, None)

        animals = _with_samples(specimens, sheet)
        own_keys = animals[column_list(animals, by)]
        keys, codes = _distinct(pd.concat([own_keys, _every_combination(own_keys, sheet)], ignore_index=True))
        area_m2 = _sampled_areas(keys, sheet) if "area_m2" in sheet else None
        return cls(keys, codes[: len(animals)], animals["fraction"].to_numpy(), area_m2)

    def __len__(self) -> int:
        return len(self.keys)

    def sum(self, values: np.ndarray | float) -> np.ndarray:
        """Each cell's sum of a value for each animal."""
        return np.bincount(self.codes, np.broadcast_to(values, self.codes.shape), len(self))

    def count(self, chosen: np.ndarray | bool = True) -> np.ndarray:
        return self.sum(chosen).astype(int)


def _distinct(keys: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """The distinct rows of `keys`, in order, and each row's place among them. With no column, all rows are one."""
    if keys.columns.empty:
        return pd.DataFrame(index=[0]), np.zeros(len(keys), int)
    keys = keys.reset_index(drop=True)
    codes = keys.groupby(list(keys.columns), dropna=False).ngroup().to_numpy()
    _, first_rows = np.unique(codes, return_index=True)
    return keys.iloc[first_rows].reset_index(drop=True), codes


def _with_samples(specimens: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
    """The specimens with their samples' columns, which replace any of the same name."""
    check_columns(specimens, ["sample"], "With a sample sheet, `specimens`")
    names = as_text(specimens["sample"])
    matched = match_names(names, sheet["sample"])
    if matched.hasnans:
        lacking = names[matched.isna()].fillna("(none given)").unique()
        raise InputError(f"The sample sheet lacks the samples {listed(lacking)}.")
    of_sample = sheet.set_index("sample", drop=False).loc[matched].set_axis(specimens.index)
    return pd.concat([specimens.drop(columns=sheet.columns, errors="ignore"), of_sample], axis=1)


def _every_combination(keys: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
    """The keys of the sheet's samples, crossed with the animals' own keys."""
    of_samples = [name for name in keys.columns if name in sheet]
    combinations = sheet[of_samples].drop_duplicates() if of_samples else pd.DataFrame(index=[0])
    of_animals = keys.drop(columns=of_samples)
    if of_animals.columns.empty:
        return combinations
    of_animals = of_animals.drop_duplicates() if len(of_animals) else of_animals.reindex([0])
    return combinations.merge(of_animals, how="cross")[keys.columns]


def _sampled_areas(keys: pd.DataFrame, sheet: pd.DataFrame) -> np.ndarray:
    of_samples = [name for name in keys.columns if name in sheet]
    if not of_samples:
        return np.full(len(keys), sheet["area_m2"].sum())
    renamed = sheet.assign(summed_area=sheet["area_m2"])  # area_m2 may itself be a key
    summed = renamed.groupby(of_samples, dropna=False, as_index=False)["summed_area"].sum()
    return keys[of_samples].merge(summed, how="left", on=of_samples)["summed_area"].to_numpy()
