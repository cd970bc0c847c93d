"""Figures of the measured animals, before any model."""

from __future__ import annotations

import pandas as pd
import plotnine as gg

from pybiomass.errors import InputError, check_columns
from pybiomass.io.exports.frames import frames_of
from pybiomass.io.text import as_text
from pybiomass.measuring.flags import flag
from pybiomass.plots.geoms import QuickBoxes
from pybiomass.plots.labels import as_labels, axis_title, literal
from pybiomass.plots.parts import colours_by, dots, drawn_from, group_column, grouped_figure, thinned, thinned_figure
from pybiomass.plots.style import BLUE, log_x, log_y, theme
from pybiomass.stats.columns import with_numbers


def plot_masses(specimens: pd.DataFrame, by: str | None = "taxon", mass: str = "mass_mg") -> gg.ggplot:
    """The distribution of mass in each group.

    Parameters
    ----------
    specimens
        A table with a row for each animal, and the columns that `by` and `mass` name.
    by
        The column of groups. A table with no `taxon` is drawn as one group by default.
    mass
        The column to draw, such as "pred_median" for estimates.

    Returns
    -------
    A plotnine figure: a box plot with the animals as dots for each of the 30 commonest groups, in order of their
    medians. The scale is logarithmic, so masses that are not positive are left out.

    Examples
    --------
    >>> specimens = pb.summarize(pb.read_frames("export"), "export/weights.csv")
    >>> pb.save_figure(pb.plot_masses(specimens), "masses.png", dpi=50)
    """
    specimens = with_numbers(specimens, [mass])
    by = group_column(specimens, by)
    groups = "all" if by is None else specimens[by]
    figure = grouped_figure(drawn_from(specimens, group=groups, value=specimens[mass]), axis_title(mass))
    boxes = QuickBoxes(outlier_shape="", color="#555555")
    jitter = gg.position_jitter(width=0.2, height=0, random_state=1)  # plotnine takes a seed of 0 for no seed
    animals = gg.geom_point(data=thinned(figure.data), position=jitter, size=1.8, alpha=0.5, color=BLUE, stroke=0)
    return figure + boxes + animals


def plot_predictors(specimens: pd.DataFrame, by: str | None = "taxon", mass: str = "mass_mg") -> gg.ggplot:
    """Mass against area, and against sinking speed where it is known.

    Parameters
    ----------
    specimens
        A specimens table with `area_px` and weights, and perhaps `speed_px_s`.
    by
        The column that gives the colours. A table with no `taxon` is drawn in one colour by default.
    mass
        The column of weights.

    Returns
    -------
    A plotnine figure, with a panel for each predictor on log scales. The speeds of animals that have
    `flag_not_sinking` are left out.
    """
    specimens = with_numbers(specimens, [mass, "area_px"])
    colours = colours_by(specimens, group_column(specimens, by))
    predictors = {"area_px": specimens["area_px"]}
    if "speed_px_s" in specimens:
        specimens = with_numbers(specimens, ["speed_px_s"])
        predictors["speed_px_s"] = specimens["speed_px_s"].mask(flag(specimens, "flag_not_sinking"))
    points = pd.concat(
        drawn_from(specimens, x=values, y=specimens[mass], shade=colours.shade, panel=axis_title(name))
        for name, values in predictors.items()
    )
    positive = (points["x"] > 0) & (points["y"] > 0)
    return (
        thinned_figure(points[positive], gg.aes("x", "y"))
        + dots()
        + colours.scale
        + gg.facet_wrap("panel", scales="free_x")
        + log_x()
        + log_y()
        + gg.labs(x="", y=axis_title(mass))
        + theme(height=3.4)
    )


def plot_track(frames: pd.DataFrame, specimen: str) -> gg.ggplot:
    """One animal's position and area through each of its drops.

    Parameters
    ----------
    frames
        A frames table, with `specimen`, `run`, `camera`, `time`, `area_px` and `position_px`.
    specimen
        The animal's name.

    Returns
    -------
    A plotnine figure, with a column of panels for each run and a colour for each camera. Flagged frames are crosses.
    Frames that have no times are drawn in order.
    """
    check_columns(frames, ["specimen", "run", "camera", "time", "area_px", "position_px"], "The frames table")
    wanted = pd.DataFrame({"specimen": as_text(pd.Series([specimen]))})
    frames = frames_of(wanted, frames, ["specimen"])
    rows = frames[frames["specimen"].isin(wanted["specimen"])]
    if rows.empty:
        raise InputError(f"The frames table has no specimen '{specimen}'.")

    moments = _moments(rows)
    colours = colours_by(rows, "camera")
    state = rows.filter(regex="^flag_").any(axis=1).map({True: "flagged", False: "sound"})
    shared = drawn_from(rows, x=moments, shade=colours.shade, run=as_labels(rows["run"]), frame=state)
    points = pd.concat(shared.assign(y=rows[name], panel=axis_title(name)) for name in ("position_px", "area_px"))
    return (
        thinned_figure(points.dropna(subset=["x", "y"]), gg.aes("x", "y", color="shade", shape="frame"))
        + gg.geom_point()
        + colours.scale
        + gg.scale_shape_manual({"sound": "o", "flagged": "x"})
        + gg.facet_grid("panel", "run", scales="free_y")
        + gg.labs(x=moments.name, y="", title=literal(specimen))
        + theme()
    )


def _moments(frames: pd.DataFrame) -> pd.Series:
    """Seconds since the start of each run, or else each camera's count of frames. Its name is the axis's title."""
    if frames["time"].isna().all():
        numbers = frames.groupby(["run", "camera"], dropna=False).cumcount() + 1
        return numbers.rename("frame")
    start = frames.groupby("run")["time"].transform("min")
    return (frames["time"] - start).dt.total_seconds().rename("time (s)")
