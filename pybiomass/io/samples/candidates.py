"""Choosing among columns: the only clear candidate is used, and several that differ are refused."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.io.sheets import Sheet


class Found(NamedTuple):
    header: str
    values: pd.Series
    how: str  # completes "... are '<header>'", where the values were converted


def only_one(sheet: Sheet, candidates: list[Found], name: str) -> Found | None:
    """Columns that say the same, such as a fraction and its percentage, are one candidate."""
    for candidate in candidates:
        sheet.check_not_repeated(candidate.header)
        if not np.allclose(candidate.values, candidates[0].values, rtol=0.01, equal_nan=True):
            raise InputError(
                f"{sheet.name}: any of {listed(each.header for each in candidates)} could be meant, and they differ. "
                f"Give the one to use, for the whole sample, the name '{name}'."
            )
    return candidates[0] if candidates else None
