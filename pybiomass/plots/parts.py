"""The parts that several figures are built from: points coloured by group, and box plots of groups."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotnine as gg
from plotnine.geoms.geom import geom

from pybiomass.errors import InputError, check_columns
from pybiomass.plots.geoms import QuickSegments
from pybiomass.plots.labels import as_labels, literal
from pybiomass.plots.order import in_order
from pybiomass.plots.style import BLUE, GREY, PALETTE, log_y, theme

MOST_POINTS = 5000
MOST_GROUPS = 30


class Colours(NamedTuple):
    shade: pd.Series  # each row's entry in the legend
    scale: gg.scale_color_manual


def group_column(table: pd.DataFrame, by: str | None) -> str | None:
    """`by`, checked. The default, "taxon", means no groups in a table that has no such column."""
    if by is None or (by == "taxon" and by not in table):
        return None
    check_columns(table, [by])
    return by


def drawn_from(table: pd.DataFrame, **drawn: Any) -> pd.DataFrame:
    """A figure's data: the columns that are `drawn`, beside the table's own, by which a user may facet or colour it."""
    has_own_name = ~table.columns.duplicated() & (table.columns != "")  # ggplot2 refuses the others
    return table.loc[:, has_own_name].assign(**drawn)


def colours_by(table: pd.DataFrame, by: str | None) -> Colours:
    """The commonest groups get a colour each, and the rest are grey. With one group or none there is no legend."""
    if by is None or by not in table or table[by].nunique() < 2:
        return Colours(pd.Series("all", table.index), gg.scale_color_manual([BLUE], guide=None))
    labels = as_labels(table[by])
    commonest = sorted(labels.value_counts().index[: len(PALETTE)])
    if isinstance(table[by].dtype, pd.CategoricalDtype):
        commonest = [label for label in in_order(table[by]).cat.categories if label in commonest]
    colour_of = dict(zip(commonest, PALETTE, strict=False))
    rare = ~labels.isin(commonest)
    if rare.any():
        others = f"{labels[rare].nunique()} others"
        labels = labels.mask(rare, others)
        colour_of[others] = GREY
    shade = labels.astype(pd.CategoricalDtype(list(colour_of)))
    return Colours(shade, gg.scale_color_manual(colour_of, name=literal(by)))


def thinned(points: pd.DataFrame) -> pd.DataFrame:
    """At most `MOST_POINTS` rows, chosen at random but always alike."""
    if points.empty:
        raise InputError("There are no rows with the values that this figure needs.")
    if len(points) <= MOST_POINTS:
        return points
    chosen = np.random.default_rng(0).choice(len(points), MOST_POINTS, replace=False)
    return points.iloc[np.sort(chosen)]


def thinned_figure(points: pd.DataFrame, mapping: gg.aes) -> gg.ggplot:
    """A figure of `thinned` points, with no layer yet, and with a caption if any were left out."""
    figure = gg.ggplot(thinned(points), mapping)
    if len(points) > MOST_POINTS:
        figure += gg.labs(caption=f"A random {MOST_POINTS:,} of {len(points):,} points")
    return figure


def dots() -> gg.geom_point:
    """The points of a scatter plot, coloured by the column `shade`."""
    return gg.geom_point(gg.aes(color="shade"), size=2.4, alpha=0.7, stroke=0)


def grouped_figure(values: pd.DataFrame, title: str) -> gg.ggplot:
    """The axes for box plots of each `group`'s positive `value`, on a log scale, with no layer yet.

    The commonest groups are shown, one above the other, with the largest median at the top.
    """
    values = values[values["value"] > 0]
    if values.empty:
        raise InputError(f"No row has a positive {title} to draw.")
    values = values.assign(group=as_labels(values["group"]))
    counts = values["group"].value_counts()
    shown = values[values["group"].isin(counts.index[:MOST_GROUPS])]
    order = shown.groupby("group")["value"].median().sort_values().index

    figure = gg.ggplot(shown.astype({"group": pd.CategoricalDtype(order)}), gg.aes("group", "value"))
    figure += [log_y(), gg.coord_flip(), gg.labs(x="", y=title), theme(height=1.5 + 0.26 * max(len(order), 4))]
    if len(counts) > MOST_GROUPS:
        figure += gg.labs(caption=f"The {MOST_GROUPS} commonest of {len(counts)}")
    return figure


def points_with_intervals() -> list[geom]:
    """A point at each row's `x` and `y`, on a horizontal line from its `low` to its `high`."""
    return [
        QuickSegments(gg.aes(x="low", xend="high", yend="y"), color=BLUE, na_rm=True),
        gg.geom_point(color=BLUE, na_rm=True),
    ]
