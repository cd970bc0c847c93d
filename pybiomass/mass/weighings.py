"""Which rows of a table were weighed, and how."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.io.text import as_text
from pybiomass.stats.expressions import numbers
from pybiomass.stats.latent import Weighings

COMPANIONS = ["mass_below_mg", "batch", "batch_mass_mg", "batch_size"]  # of mass_mg, in a specimens table


def read_weighings(
    data: pd.DataFrame, response: str, batch: str | None = None, censored: str | None = None
) -> Weighings:
    """The weighings in a table, which need not have any.

    A specimens table says so in `mass_below_mg`, `batch`, `batch_mass_mg` and `batch_size`. Any other table names its
    columns in `batch` and `censored`, and holds the total or the limit in the response itself.
    """

    def column(name: str) -> np.ndarray:
        return numbers(data, name) if name in data else np.full(len(data), np.nan)

    value, limits = column(response), np.zeros(len(data), bool)
    codes, names = np.full(len(data), -1), pd.Index([])
    if censored in data:
        if not pd.api.types.is_bool_dtype(data[censored]) and not data[censored].dropna().isin([0, 1]).all():
            raise InputError(f"The column '{censored}' must say true or false: whether the response is an upper limit.")
        limits = data[censored].astype("boolean").to_numpy(bool, na_value=False) & ~np.isnan(value)
    if batch in data:
        codes, names = pd.factorize(as_text(data[batch]))
    if response == "mass_mg" and batch is None and censored is None:
        limits = np.isnan(value) & ~np.isnan(column("mass_below_mg"))
        if "batch" in data and "batch_mass_mg" in data:
            codes, names = pd.factorize(as_text(data["batch"]).where(np.isnan(value) & ~limits))
            # Part of a batch, as in a filtered table, does not weigh what the whole did.
            partial = np.bincount(codes + 1)[codes + 1] < column("batch_size")
            codes = np.where(partial, -1, codes)
        value = np.select([limits, codes >= 0], [column("mass_below_mg"), column("batch_mass_mg")], value)
    if (codes < 0).all():
        return Weighings(value, codes, limits)
    return _checked_batches(Weighings(value, codes, limits), names)


def _checked_batches(weighings: Weighings, names: pd.Index) -> Weighings:
    """Give each member its batch's one total. A batch of one, or with no total, is no batch."""
    value, codes, limits = weighings
    totals = pd.Series(value).groupby(np.where(codes < 0, np.nan, codes), dropna=False)
    several = (codes >= 0) & (totals.transform("size") > 1).to_numpy()
    if (clash := several & ((totals.transform("nunique") > 1).to_numpy() | limits)).any():
        raise InputError(
            "A batch has one weight, its total, and is not censored; "
            f"{listed(names[np.unique(codes[clash])])} break that."
        )
    value = np.where(several, totals.transform("first"), value)
    batched = several & ~np.isnan(value)
    return Weighings(value, pd.factorize(np.where(batched, codes, np.nan))[0], limits)
