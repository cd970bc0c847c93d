"""Each specimen's features from a frozen encoder."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.network import Network
from pybiomass.io.text import as_text
from pybiomass.stats.columns import numbers


class Features(NamedTuple):
    """The mean features of some specimens' frames."""

    names: list[str]
    values: np.ndarray  # a row for each name
    cut: np.ndarray  # whether the window cut it off

    @classmethod
    def encode(cls, network: Network, names: pd.Series, frames: pd.DataFrame, max_frames: int) -> Features:
        """For those of the distinct `names` that have an image that can be read."""
        values = np.full((len(names), sum(network.layers)), np.nan, np.float32)
        cut = np.zeros(len(names), bool)
        for shown, outputs in views.shown(network, views.choose_views(names, frames, max_frames, "mirrored")):
            owners, means = views.specimen_means(shown, outputs)
            values[owners] = means
            cut[shown["owner"][shown["cut"]]] = True
        has_image = ~np.isnan(values[:, 0])
        if has_image.all():
            return cls(names.tolist(), values, cut)
        return cls(names[has_image].tolist(), values[has_image], cut[has_image])

    def places(self, table: pd.DataFrame) -> np.ndarray:
        """Each row's place among `names`; -1 if it has no features."""
        return pd.Index(self.names, dtype="str").get_indexer(as_text(table["specimen"]))

    def for_rows(self, table: pd.DataFrame) -> np.ndarray:
        """Each row's features; missing if it has none."""
        return take_or_missing(self.values, self.places(table))


def take_or_missing(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`values[places]`, with NaN where the place is -1."""
    return pd.api.extensions.take(values, places, allow_fill=True)


def log_areas(table: pd.DataFrame) -> np.ndarray:
    area = numbers(table, "area_px")
    return np.log(np.where(area > 0, area, np.nan))


def unpenalised_columns(table: pd.DataFrame, centre: np.ndarray) -> np.ndarray:
    """A constant, the linear model's log estimate, and log area.

    The linear model has already fitted whatever the images share with those, so the head is free to adjust them.
    """
    return np.column_stack([np.ones(len(table)), centre, log_areas(table)])
