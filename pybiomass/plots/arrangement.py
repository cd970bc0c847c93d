"""Which key of a table of totals goes along the axis, which gives the colours, and which the panels."""

from __future__ import annotations

from typing import NamedTuple

import pandas as pd

from pybiomass.io.sheets.sheet import TAXONOMY
from pybiomass.io.text import key
from pybiomass.plots.order import time_ranks
from pybiomass.plots.style import PALETTE

_MOST_PANELS = 30
_MOST_PLACES_PER_ROW = 4  # a grid that is any emptier is drawn as a list
_TIMES = ("date", "day", "week", "month", "season", "year")


class Arrangement(NamedTuple):
    axis: list[str]  # whose values, joined, name each place on the axis
    panel: str | None = None
    colour: str | None = None
    over_time: bool = False  # the axis is then one key, and runs from left to right


def arrange(keys: pd.DataFrame) -> Arrangement:
    """`keys` has the columns that were summed by. No two of its rows are put in the same place."""
    names = list(keys.columns)
    # Taxa are the first choice for panels, because they differ so much in mass that each needs its own scale.
    for_panels = sorted(reversed(names), key=lambda name: not is_taxon(name))
    for time in names:
        if _is_time(keys[time]) and (len(names) == 1 or _is_crossed(keys, time)):
            arrangement = _over_time(keys, time, [name for name in for_panels if name != time])
            if arrangement is not None:
                return arrangement
    for panel in for_panels:
        if _count(keys, [panel]) <= _MOST_PANELS and _is_crossed(keys, panel):
            return Arrangement([name for name in names if name != panel], panel)
    return Arrangement(names)


def is_taxon(name: str) -> bool:
    return key(name).removeprefix("pred") in TAXONOMY


def _over_time(keys: pd.DataFrame, time: str, others: list[str]) -> Arrangement | None:
    """None if the other keys have too many values for colours and panels."""
    colour = None
    if others and not is_taxon(others[-1]) and _count(keys, others[-1:]) <= len(PALETTE):
        *others, colour = others
    if len(others) > 1 or _count(keys, others) > _MOST_PANELS:
        return None
    return Arrangement([time], others[0] if others else None, colour, over_time=True)


def _is_time(column: pd.Series) -> bool:
    return column.nunique() > 1 and (key(column.name) in _TIMES or time_ranks(column) is not None)


def _is_crossed(keys: pd.DataFrame, name: str) -> bool:
    """Whether this key and the others make a grid, as samples and taxa do, and as samples and their sites do not."""
    own = _count(keys, [name])
    others = _count(keys, [other for other in keys.columns if other != name])
    return max(own, others) < len(keys) and own * others <= _MOST_PLACES_PER_ROW * len(keys)


def _count(keys: pd.DataFrame, names: list[str]) -> int:
    """The number of distinct rows in these columns."""
    return len(keys[names].drop_duplicates()) if names else 1
