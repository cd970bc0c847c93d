"""The order in which the values of a key are drawn: a factor's own, that of time, or that of the table."""

from __future__ import annotations

import pandas as pd
from pandas.api import types

from pybiomass.io.text import as_text
from pybiomass.plots.labels import as_labels

_ISO_DATE = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?"
_OTHER_DATES = ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d", "%d %b %Y", "%d-%b-%Y", "%d %B %Y")


def in_order(column: pd.Series) -> pd.Series:
    """A column's labels as a factor: in the column's own order if it has one, or else as they first appear."""
    labels = as_labels(column)
    ranks = own_ranks(column)
    ordered = labels if ranks is None else labels.iloc[ranks.reset_index(drop=True).sort_values(kind="stable").index]
    return labels.astype(pd.CategoricalDtype(ordered.unique()))


def own_ranks(column: pd.Series) -> pd.Series | None:
    """Each row's rank among a factor's levels, or in time. None for any other column."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.where(column.notna())
    return time_ranks(column)


def time_ranks(column: pd.Series) -> pd.Series | None:
    """Each row's rank in time. None unless the column holds dates, or text that can be put in only one such order."""
    if types.is_datetime64_any_dtype(column) or isinstance(column.dtype, pd.PeriodDtype):
        return column.rank(method="dense")
    text = as_text(column)
    known = text.dropna()
    if known.empty or not known.iloc[0][0].isdigit():
        return None
    if known.str.fullmatch(_ISO_DATE).all():
        return text.rank(method="dense")
    readings = [pd.to_datetime(text, format=form, errors="coerce") for form in _OTHER_DATES]
    orders = [times.rank(method="dense") for times in readings if times.count() == len(known)]
    if orders and all(order.equals(orders[0]) for order in orders):
        return orders[0]
    return None
