"""The figure of totals."""

from __future__ import annotations

import pandas as pd
import plotnine as gg

from pybiomass.errors import InputError, check_columns
from pybiomass.plots.labels import as_labels, axis_title, top_down
from pybiomass.plots.parts import MOST_GROUPS, points_with_intervals
from pybiomass.plots.style import theme

_MOST_OVERSHOOT = 4  # of the axis, as a multiple of the largest total


def plot_totals(totals: pd.DataFrame) -> gg.ggplot:
    """The largest totals, with their intervals; densities where the table has them.

    Parameters
    ----------
    totals
        A table from `totals`. The columns before `n` name the groups. It needs a biomass with its limits, such as
        `biomass_mg`, `biomass_lower_mg` and `biomass_upper_mg`.

    Returns
    -------
    A plotnine figure with a point and an interval for each of the 30 largest totals, the largest at the top.
    """
    check_columns(totals, ["n"], "`totals`")
    lower_limits = totals.filter(regex="^biomass_lower").columns
    if lower_limits.empty:
        raise InputError("`totals` has no column such as 'biomass_lower_mg'. Give a table from `totals`.")
    lower = lower_limits[-1]  # densities, where there are any, come after the imaged animals' own mass
    upper = lower.replace("_lower", "_upper")
    biomass = lower.replace("_lower", "")
    check_columns(totals, [biomass, upper], "`totals`")

    points = pd.DataFrame({"x": totals[biomass], "low": totals[lower], "high": totals[upper], "y": _labels(totals)})
    largest = points.dropna(subset="x").nlargest(MOST_GROUPS, "x")
    if largest.empty:
        raise InputError("There are no rows with the values that this figure needs.")
    figure = (
        gg.ggplot(largest.assign(y=top_down(largest["y"])), gg.aes("x", "y"))
        + gg.expand_limits(x=0)
        + points_with_intervals()
        + gg.labs(x=axis_title(biomass), y="")
        + theme(height=1.2 + 0.2 * max(len(largest), 4))
    )
    notes = []
    if len(totals) > MOST_GROUPS:
        notes.append(f"The {MOST_GROUPS} largest of {len(totals)}")
    edge = _MOST_OVERSHOOT * largest["x"].max()
    if largest["high"].max() > edge > 0:
        figure += gg.coord_cartesian(xlim=(0, edge))
        notes.append("Some intervals run off the figure")
    return figure + gg.labs(caption=". ".join(notes)) if notes else figure


def _labels(totals: pd.DataFrame) -> pd.Series:
    """Each row's keys, joined: "lake · Gammarus"."""
    keys = totals.columns[: totals.columns.get_loc("n")]
    if keys.empty:
        return pd.Series("all", totals.index)
    first, *others = [as_labels(totals[key]) for key in keys]
    return first.str.cat(others, sep=" · ") if others else first
