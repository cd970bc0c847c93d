"""Biomass as a community matrix, with a row for each sample and a column for each taxon."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, listed, warn
from pybiomass.io.factors import is_factor, with_levels
from pybiomass.io.text import as_text
from pybiomass.mass.model import Model
from pybiomass.sampling.cells import distinct_rows, key_names
from pybiomass.sampling.order import place_in_sheet, row_order
from pybiomass.sampling.sums import Samples, Sums
from pybiomass.sampling.totals import taxon_column

_UNKNOWN = "(unknown)"


def biomass_matrix(
    model: Model,
    specimens: pd.DataFrame,
    rows: str | Sequence[str] = "sample",
    columns: str | None = None,
    *,
    samples: Samples = None,
    use_weights: bool = True,
    frames: pd.DataFrame | None = None,
    per_frame: bool = False,
) -> pd.DataFrame:
    """Make a sample-by-taxon table of biomass, with zeros for absences, as vegan takes it.

    Parameters
    ----------
    model
        Any mass model.
    specimens
        A row for each animal, with the model's predictors, `rows`, `columns`, and its weight where it has one.
    rows
        The column, or columns, whose values name the table's rows, from `specimens` or from `samples`.
    columns
        The column whose values name its columns; the taxon by default.
    samples
        A sample sheet, with `sample`, `fraction` and `area_m2`. With it the values are densities, or whole-sample
        totals if it has no areas. The rows then come in the sheet's order, and an empty sample has a row of zeros.
    use_weights
        Whether weighed animals count at their weight. If not, every animal is estimated.
    frames
        The frames table, for a model that looks at images, or for `per_frame`.
    per_frame
        Whether each animal is estimated from the median frame of each camera, in place of its mean size.

    Returns
    -------
    A data frame whose first columns are `rows`, and which has a column for each taxon. In R the `rows` become the row
    names. Several are joined there by "_", and are kept as a data frame in the attribute "keys".

    Notes
    -----
    vegan pairs a matrix with its sample sheet by position, so give the sheet as `samples`. The rows follow the sheet's
    rows even where its `sample` is a factor. With no sheet they follow a factor's levels, or else are sorted.
    """
    check_columns(specimens, [], "`specimens`")
    row_names = list(dict.fromkeys(key_names(rows)))
    if not row_names:
        raise InputError("`rows` must name at least one column.")
    if columns is None:
        columns = taxon_column(model, specimens) or "taxon"
    if columns in row_names:
        raise InputError(f"`rows` and `columns` are both '{columns}'.")
    sums = Sums.of(model, specimens, [*row_names, columns], samples, use_weights, frames, per_frame)
    sheet = None if sums.cells.crossing is None else sums.cells.crossing.sheet

    row_keys, row = distinct_rows(sums.cells.keys[row_names])
    column_keys, column = distinct_rows(sums.cells.keys[[columns]])
    biomass = np.zeros((len(row_keys), len(column_keys)))
    biomass[row, column] = sums.estimates[:, -1]

    headers = as_text(column_keys[columns]).fillna(_UNKNOWN).rename(None)
    clashing = headers[headers.isin(row_names) | headers.duplicated()]
    if len(clashing):
        raise InputError(f"The matrix would have two columns named {listed(clashing)}. Rename that in '{columns}'.")
    has_gap = np.isnan(biomass).any(axis=0)
    if has_gap.any():
        warn(
            f"The matrix has missing values under {listed(headers[has_gap])}, where a row's only such animals have no "
            "estimate. vegan refuses those: give the animals a size or a weight, or leave them out."
        )
    wide = pd.DataFrame(biomass, columns=pd.Index(headers)).iloc[:, _in_order(column_keys, sheet)]
    names = pd.DataFrame({name: _as_names(row_keys[name]) for name in row_names})
    return pd.concat([names, wide], axis=1).iloc[_in_order(row_keys, sheet)].reset_index(drop=True)


def _in_order(keys: pd.DataFrame, sheet: pd.DataFrame | None) -> np.ndarray:
    """As `row_order`, but the sheet's order comes before any factor's."""
    order = row_order(keys, None)
    if sheet is None or not keys.columns.isin(sheet.columns).any():
        return order
    place = place_in_sheet(keys[keys.columns.intersection(sheet.columns)], sheet)
    return order[np.argsort(place[order], kind="stable")]


def _as_names(key: pd.Series) -> pd.Series:
    """A key as text, unless it is a factor or holds dates."""
    holds_dates = pd.api.types.infer_dtype(key) in ("date", "datetime64")
    if holds_dates or (is_factor(key) and not key.hasnans):
        return key
    return with_levels(as_text(key).fillna(_UNKNOWN), key)
