"""Factors, which pandas calls categoricals. Names are worked on as text, and are handed back with their levels."""

from __future__ import annotations

import pandas as pd

from pybiomass.io.text import as_text


def is_factor(column: pd.Series | None) -> bool:
    return isinstance(column, pd.Series) and isinstance(column.dtype, pd.CategoricalDtype)


def without_levels(table: pd.DataFrame) -> pd.DataFrame:
    """`table`, with each factor as the values that it stands for."""
    table = table.copy(deep=False)
    for position, (_, column) in enumerate(table.items()):
        if is_factor(column):
            table.isetitem(position, _values(column).array)
    return table


def _values(factor: pd.Series) -> pd.Series:
    values = factor.cat.categories.array.take(factor.cat.codes.to_numpy(), allow_fill=True)
    return pd.Series(values, factor.index, name=factor.name)


def with_levels(values: pd.Series, *sources: pd.Series | None) -> pd.Series:
    """`values` as a factor like the first of `sources` that is one. A value that is no level becomes a last level."""
    factor = next((source for source in sources if is_factor(source)), None)
    if factor is None:
        return values
    if is_factor(values):
        values = _values(values)
    levels = pd.Series(factor.cat.categories)
    if isinstance(values.dtype, pd.StringDtype):
        levels = as_text(levels).dropna().drop_duplicates()
    distinct = values.dropna().drop_duplicates()
    further = distinct[pd.Index(levels).get_indexer(pd.Index(distinct)) < 0]
    if len(further):
        levels = pd.concat([levels, further])
    return values.astype(pd.CategoricalDtype(pd.Index(levels, name=None), factor.cat.ordered))


def with_levels_of(table: pd.DataFrame, *sources: pd.DataFrame) -> pd.DataFrame:
    """`table`, with each column as a factor if one of `sources` has a factor of that name."""
    table = table.copy(deep=False)
    for position, (name, column) in enumerate(table.items()):
        namesakes = [source.get(name) for source in sources]
        if any(map(is_factor, namesakes)):
            table.isetitem(position, with_levels(column, *namesakes).array)
    return table


def with_overall_level(names: pd.Series, source: pd.Series | None, overall: str) -> pd.Series:
    """`with_levels`, for `names` among which `overall` stands for all the groups. It is the first level."""
    if source is None or not is_factor(source):
        return names
    factor = with_levels(names, source)
    others = [level for level in factor.cat.categories if level != overall]
    return factor.cat.set_categories([overall, *others])
