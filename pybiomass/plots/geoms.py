"""Two of plotnine's geoms, drawn a panel at a time. Its own go group by group, which takes seconds for 30 taxa."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd
import plotnine as gg

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from plotnine.coords.coord import coord as Coord
    from plotnine.iapi import panel_view as PanelView


class QuickSegments(gg.geom_segment):
    """`geom_segment`, for segments that all have one type of line."""

    def draw_panel(self, data: pd.DataFrame, panel_params: PanelView, coord: Coord, ax: Axes) -> None:
        self.draw_group(data.reset_index(drop=True), panel_params, coord, ax, self.params)


class QuickBoxes(gg.geom_boxplot):
    """`geom_boxplot`, for boxes with no notch and one type of line."""

    def draw_panel(self, data: pd.DataFrame, panel_params: PanelView, coord: Coord, ax: Axes) -> None:
        boxes = data.reset_index(drop=True)
        outliers = _outliers(boxes, self.params)
        if len(outliers):
            gg.geom_point.draw_group(outliers, panel_params, coord, ax, self.params)
        gg.geom_segment.draw_group(_whiskers(boxes), panel_params, coord, ax, self.params)
        gg.geom_rect.draw_group(_rectangles(boxes), panel_params, coord, ax, self.params)
        gg.geom_segment.draw_group(_medians(boxes, self.params["fatten"]), panel_params, coord, ax, self.params)


def _outliers(boxes: pd.DataFrame, params: dict[str, Any]) -> pd.DataFrame:
    values = boxes["outliers"].explode().dropna().astype(float)
    points = boxes.loc[values.index, ["x", "color"]].assign(y=values, fill=None)
    looks = {name: params[f"outlier_{name}"] for name in ("alpha", "shape", "size", "stroke")}
    return points.assign(**looks).reset_index(drop=True)


def _whiskers(boxes: pd.DataFrame) -> pd.DataFrame:
    upright = _lines(boxes).assign(x=boxes["x"], xend=boxes["x"])
    below = upright.assign(y=boxes["lower"], yend=boxes["ymin"])
    above = upright.assign(y=boxes["upper"], yend=boxes["ymax"])
    return pd.concat([below, above], ignore_index=True)


def _rectangles(boxes: pd.DataFrame) -> pd.DataFrame:
    looks = boxes[["color", "size", "linetype", "fill", "alpha"]]
    return looks.assign(xmin=boxes["xmin"], xmax=boxes["xmax"], ymin=boxes["lower"], ymax=boxes["upper"])


def _medians(boxes: pd.DataFrame, fatten: float) -> pd.DataFrame:
    thick = _lines(boxes).assign(size=fatten * boxes["size"])
    return thick.assign(x=boxes["xmin"], xend=boxes["xmax"], y=boxes["middle"], yend=boxes["middle"])


def _lines(boxes: pd.DataFrame) -> pd.DataFrame:
    """How each box's lines look."""
    return boxes[["color", "size", "linetype"]].assign(alpha=1)
