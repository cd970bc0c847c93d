"""The figure of totals, or of the means of samples."""

from __future__ import annotations

import math
import re

import pandas as pd
import plotnine as gg

from pybiomass.errors import InputError, check_columns
from pybiomass.plots.arrangement import Arrangement, arrange, is_taxon
from pybiomass.plots.labels import axis_title, literal
from pybiomass.plots.order import in_order, own_ranks
from pybiomass.plots.parts import drawn_from, points_with_intervals
from pybiomass.plots.style import BLUE, PALETTE, theme

_MOST_OVERSHOOT = 4  # of the axis, as a multiple of the largest total
_MOST_COLUMNS = 4  # of panels
_MOST_PARTS = 3  # side by side, into which a long list is split
_ROWS_PER_PART = 50  # unless that takes more parts
_MOST_NAMES = 270  # down one panel
_MOST_DATES = 24  # named along one panel
_MOST_INCHES = 48

# In inches.
_ROW_HEIGHT = 0.17
_LETTER_WIDTH = 0.07
_MOST_NAMES_WIDTH = 4.6  # of all parts together, so that R's 7-inch device has room for the panels
_PANEL_WIDTH = 2.0
_PANEL_HEIGHT = 1.9
_DATE_WIDTH = 0.22
_POINT_WIDTH = 0.08


def plot_totals(totals: pd.DataFrame) -> gg.ggplot:
    """Every total or mean, with its interval; densities where the table has them.

    Parameters
    ----------
    totals
        A table from `totals` or `sample_means`. The columns before `n` or `n_samples` name the groups. It needs a
        biomass with its limits, such as `biomass_mg`, `biomass_lower_mg` and `biomass_upper_mg`.

    Returns
    -------
    A plotnine figure with a point and an interval for each row. Dates run from left to right, with a colour for each
    of up to seven sites. Other groups are listed from the top down. Beside other groups, each of up to 30 taxa has a
    panel with its own scale.

    Notes
    -----
    Groups stand in the table's order, a factor's in that of its levels, and dates in order of time, evenly spaced. To
    rank the totals, sort a table that has no factors.

    The figure's own size grows with the number of rows, and `save_figure` uses it.
    """
    check_columns(totals, [], "`totals`")
    totals = totals.reset_index(drop=True)
    keys, (biomass, lower, upper) = _columns(totals)
    if totals[biomass].isna().all():
        raise InputError("There are no rows with the values that this figure needs.")

    arrangement = arrange(totals[keys])
    rows = drawn_from(totals, estimate=totals[biomass], low=totals[lower], high=totals[upper])
    rows["place"] = _places(totals[arrangement.axis])
    if arrangement.panel is not None:
        rows["panel"] = in_order(totals[arrangement.panel])
    if arrangement.colour is not None:
        rows["shade"] = in_order(totals[arrangement.colour])

    title = axis_title(re.sub("^mean", "mean biomass", biomass))
    figure = _over_time(rows, arrangement, title) if arrangement.over_time else _as_list(rows, arrangement, title)
    return _with_notes(figure, rows, arrangement)


def _columns(totals: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The keys, and the columns of the biomass with its lower and upper limits."""
    has_means = "n_samples" in totals and "n" not in totals
    count, quantity = ("n_samples", "mean") if has_means else ("n", "biomass")
    check_columns(totals, [count], "`totals`")
    lower_limits = totals.filter(regex=f"^{quantity}_lower").columns
    if lower_limits.empty:
        raise InputError(
            f"`totals` has no column such as '{quantity}_lower_mg'. Give a table from `totals` or `sample_means`."
        )
    lower = lower_limits[-1]  # densities, where there are any, come after the imaged animals' own mass
    amounts = [lower.replace("_lower", ""), lower, lower.replace("_lower", "_upper")]
    check_columns(totals, amounts, "`totals`")
    return list(totals.columns[: totals.columns.get_loc(count)]), amounts


def _places(keys: pd.DataFrame) -> pd.Series:
    """Each row's keys, joined ("lake · S1"), as a factor in the order in which they are drawn."""
    if keys.columns.empty:
        return pd.Series("all", keys.index, dtype="category")
    labels = pd.DataFrame({name: in_order(column) for name, column in keys.items()})
    # The rows keep their order, except as far as a factor or a date asks for another.
    sort_by = list(keys.columns)
    while sort_by and own_ranks(keys[sort_by[-1]]) is None:
        sort_by.pop()
    order = labels.sort_values(sort_by, kind="stable").index

    first, *others = [column.astype("str") for _, column in labels.items()]
    joined = first.str.cat(others, sep=" · ") if others else first
    return joined.astype(pd.CategoricalDtype(joined[order].unique()))


def _as_list(rows: pd.DataFrame, arrangement: Arrangement, title: str) -> gg.ggplot:
    """A line for each place, from the top down. With no key for panels, a long list is split into parts."""
    places = rows["place"].cat.categories
    names_width = _LETTER_WIDTH * places.str.len().max()
    lines = len(places)
    panels = gg.facet_null()
    columns = tiers = 1
    if arrangement.panel is not None:
        columns, tiers = _grid(rows["panel"].nunique())
        panels = gg.facet_wrap("panel", ncol=columns, scales="free_x" if _has_own_scales(arrangement) else "fixed")
    elif lines > _ROWS_PER_PART and 2 * names_width <= _MOST_NAMES_WIDTH:
        columns = min(math.ceil(lines / _ROWS_PER_PART), _MOST_PARTS, int(_MOST_NAMES_WIDTH / names_width))
        lines = math.ceil(lines / columns)
        names_width *= columns
        rows = rows.assign(part=_parts(rows["place"], lines))
        panels = gg.facet_wrap("part", nrow=1, scales="free_y")

    step = math.ceil(lines / _MOST_NAMES)
    width = max(names_width + _PANEL_WIDTH * columns + 0.5, 6)
    height = 0.8 + tiers * (0.5 + _ROW_HEIGHT * max(lines / step, 4))
    points = rows.assign(x=rows["estimate"], y=rows["place"].cat.reorder_categories(places[::-1]))
    figure = (
        gg.ggplot(points, gg.aes("x", "y"))
        + gg.expand_limits(x=0)
        + points_with_intervals()
        + panels
        + gg.labs(x=title, y="")
        + _theme(width, height)
    )
    if step > 1:
        figure += gg.scale_y_discrete(breaks=list(places[::step]))
    return figure


def _parts(place: pd.Series, length: int) -> pd.Series:
    """The part of the list that each row is in, such as "51 to 100"."""
    count = len(place.cat.categories)
    names = [f"{start + 1} to {min(start + length, count)}" for start in range(0, count, length)]
    return pd.Series(pd.Categorical.from_codes(place.cat.codes.astype(int) // length, pd.Index(names)))


def _over_time(rows: pd.DataFrame, arrangement: Arrangement, title: str) -> gg.ggplot:
    """Dates from left to right, with the colours side by side at each."""
    dates = rows["place"].cat.categories
    step = math.ceil(len(dates) / _MOST_DATES)
    mapping = gg.aes("place", "estimate", ymin="low", ymax="high")
    figure = gg.ggplot(rows, mapping) + gg.expand_limits(y=0) + gg.labs(x="", y=title)
    if step > 1:
        figure += gg.scale_x_discrete(breaks=list(dates[::step]))

    shades = []
    if arrangement.colour is None:
        figure += [gg.geom_linerange(color=BLUE, na_rm=True), gg.geom_point(color=BLUE, na_rm=True)]
    else:
        shades = list(rows["shade"].cat.categories)
        for geom in (gg.geom_linerange, gg.geom_point):
            figure += geom(gg.aes(color="shade"), position=gg.position_dodge(width=0.7), na_rm=True)
        figure += gg.scale_color_manual(dict(zip(shades, PALETTE, strict=False)), name=literal(arrangement.colour))

    panel_width = max(_PANEL_WIDTH, _DATE_WIDTH * len(dates) / step, _POINT_WIDTH * len(dates) * len(shades))
    columns = tiers = 1
    if arrangement.panel is not None:
        fit_across = math.ceil(_MOST_COLUMNS * _PANEL_WIDTH / panel_width)
        columns, tiers = _grid(rows["panel"].nunique(), fit_across)
        figure += gg.facet_wrap("panel", ncol=columns, scales="free_y" if _has_own_scales(arrangement) else "fixed")
    width = max(2 + panel_width * columns, 6)
    height = max(1.2 + _PANEL_HEIGHT * tiers, 3.8)
    return figure + _theme(width, height) + gg.theme(axis_text_x=gg.element_text(angle=45, ha="right"))


def _grid(panels: int, most_columns: int = _MOST_COLUMNS) -> tuple[int, int]:
    """The numbers of columns and of tiers."""
    tiers = math.ceil(panels / most_columns)
    return math.ceil(panels / tiers), tiers


def _theme(width: float, height: float) -> gg.theme:
    width = min(width, _MOST_INCHES)
    return theme(width, min(height, _MOST_INCHES)) + gg.theme(panel_spacing_x=0.2 / width)


def _has_own_scales(arrangement: Arrangement) -> bool:
    return arrangement.panel is not None and is_taxon(arrangement.panel)


def _with_notes(figure: gg.ggplot, rows: pd.DataFrame, arrangement: Arrangement) -> gg.ggplot:
    """With a caption for what a reader might miss, and an axis that one wide interval does not stretch."""
    notes = []
    edge = _MOST_OVERSHOOT * rows["estimate"].max()
    if _has_own_scales(arrangement):
        notes.append("Each panel has its own scale")
    elif rows["high"].max() > edge > 0:
        figure += gg.coord_cartesian(ylim=(0, edge)) if arrangement.over_time else gg.coord_cartesian(xlim=(0, edge))
        notes.append("Some intervals run off the figure")
    if rows["estimate"].hasnans:
        notes.append(f"No estimate for {rows['estimate'].isna().sum():,} of {len(rows):,} rows")
    return figure + gg.labs(caption=". ".join(notes)) if notes else figure
