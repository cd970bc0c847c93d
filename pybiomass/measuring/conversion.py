"""Converting weights to the mass before ethanol, or to ash-free mass.

The weights are converted before anything is fitted, so the model, its estimates and the totals are all of the new kind.
The column `mass_conversion` says what was done, and the model keeps it as one of its conditions.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_between, check_columns, listed
from pybiomass.stats.columns import numbers

_WEIGHTS = ["mass_mg", "mass_below_mg", "batch_mass_mg"]


@dataclass(frozen=True)
class Conversion:
    """Each is a share of the dry mass, the name of a column of such shares, or None."""

    ethanol_loss: float | str | None = None
    ash_share: float | str | None = None

    def __post_init__(self) -> None:
        for name, share in (("ethanol_loss", self.ethanol_loss), ("ash_share", self.ash_share)):
            if share is not None and not isinstance(share, str):
                check_between(name, share, 0, 1)

    @property
    def description(self) -> str | None:
        """It completes "The weights were ..."; None if nothing is converted."""
        parts = []
        if self.ethanol_loss is not None:
            parts.append(f"corrected for the mass lost in ethanol ({_in_words(self.ethanol_loss)})")
        if self.ash_share is not None:
            parts.append(f"converted to ash-free mass by taking off the ash ({_in_words(self.ash_share)})")
        return " and ".join(parts) or None

    def applied(self, specimens: pd.DataFrame) -> pd.DataFrame:
        """`specimens` with converted weights, and each animal's own weight as it was in `mass_as_weighed_mg`."""
        if self.description is None:
            return specimens
        self._check_kind(specimens)
        weights = specimens.filter(_WEIGHTS)
        weighed = weights.notna().any(axis=1).to_numpy()
        kept_in_ethanol = 1 - _shares(specimens, "ethanol_loss", self.ethanol_loss, weighed)
        not_ash = 1 - _shares(specimens, "ash_share", self.ash_share, weighed)
        factor = pd.Series(not_ash / kept_in_ethanol, specimens.index)
        if "batch" in specimens:  # a batch has one weight
            factor = factor.groupby(specimens["batch"]).transform("mean").fillna(factor)

        converted = specimens.assign(mass_as_weighed_mg=specimens["mass_mg"], mass_conversion=self.description)
        converted[weights.columns] = weights.mul(factor, axis=0)
        if self.ash_share is not None:
            converted["mass_type"] = pd.Series("ash-free", specimens.index, dtype="str").where(weighed)
        return converted

    def _check_kind(self, specimens: pd.DataFrame) -> None:
        kinds = set(specimens["mass_type"].dropna()) if "mass_type" in specimens else set()
        if self.ash_share is not None and kinds & {"ash-free", "wet"}:
            raise InputError(f"`ash_share` converts dry masses, and these weights are {listed(sorted(kinds))}.")


def _in_words(share: float | str) -> str:
    if isinstance(share, str):
        return f"each animal's share, from the column '{share}'"
    return f"{100 * share:g}%"


def _shares(specimens: pd.DataFrame, name: str, share: float | str | None, weighed: np.ndarray) -> np.ndarray:
    if not isinstance(share, str):
        return np.full(len(specimens), share or 0.0)
    check_columns(specimens, [share], f"`{name}` names a column, and the weights sheet")
    shares = numbers(specimens, share)
    is_lacking = weighed & ~((shares >= 0) & (shares < 1))
    if is_lacking.any():
        raise InputError(
            f"'{share}' must give each weighed animal a share from 0 to below 1, such as 0.2 for 20%. "
            f"It does not for {listed(specimens['specimen'][is_lacking])}."
        )
    return np.where(weighed, shares, 0.0)
