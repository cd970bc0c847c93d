"""The order in which the rows of totals and means are shown."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.io.factors import is_factor


def row_order(keys: pd.DataFrame, sheet: pd.DataFrame | None) -> np.ndarray:
    """The positions of the rows of `keys`, sorted by each key in turn.

    A factor goes by its levels, another column of the sample sheet as it comes there, and any other by its values.
    """
    if keys.columns.empty:
        return np.arange(len(keys))
    of_samples = [] if sheet is None else [name for name in keys.columns if name in sheet]
    has_factor = any(is_factor(keys[name]) for name in of_samples)
    ranks = []
    for name in keys.columns:
        if sheet is not None and name in of_samples and not is_factor(keys[name]):
            ranks.append(place_in_sheet(keys[[name] if has_factor else of_samples], sheet))
        else:
            ranks.append(keys.groupby(name, dropna=False).ngroup().to_numpy())
    return np.lexsort(ranks[::-1])


def place_in_sheet(keys: pd.DataFrame, sheet: pd.DataFrame) -> np.ndarray:
    """For each row of `keys`, the rank of the first row of the sheet that has those values."""
    stacked = pd.concat([sheet[keys.columns], keys], ignore_index=True)
    ranks = stacked.groupby(list(keys.columns), dropna=False, sort=False).ngroup()
    return ranks.to_numpy()[len(sheet) :]
