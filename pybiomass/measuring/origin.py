"""Where a frame's image came from: the column `image_source`, on which the Methods sentences rest."""

from __future__ import annotations

import pandas as pd

from pybiomass.io.exports.names import parse_names, stems
from pybiomass.io.text import as_text, missing_text
from pybiomass.io.text_bytes import same_text
from pybiomass.measuring.columns import column_or_missing

FROM_BIODISCOVER = "BIODISCOVER"
PHOTOGRAPHS = "photographs"  # from any other camera
RENDERED = "rendered"  # drawn from a mesh, by `render`
OUTLINE = "outline"  # the column that places an animal in a photograph of many


def is_on_tray(frames: pd.DataFrame) -> pd.Series:
    """The rows whose `path` is a photograph of many animals. A user's own column `outline` does not make them so."""
    if OUTLINE not in frames:
        return pd.Series(False, frames.index)
    return as_text(frames[OUTLINE]).str.startswith("MULTIPOLYGON", na=False)


def image_sources(frames: pd.DataFrame) -> pd.Series:
    """What the listed frames show of their origin; missing where they show nothing. A recorded origin is kept."""
    in_device_table = _in_device_table(frames)
    if in_device_table.all() and "image_source" not in frames and "area_source" not in frames:  # the usual case
        return same_text(FROM_BIODISCOVER, frames.index)

    source = as_text(frames["image_source"]) if "image_source" in frames else missing_text(frames.index)
    source = source.mask(source.isna() & column_or_missing(frames, "area_source").isin([RENDERED]), RENDERED)
    source = source.mask(source.isna() & in_device_table, FROM_BIODISCOVER)

    undecided = frames["path"][source.isna()].dropna()
    named_by_device = parse_names(stems(undecided))["time"].dropna().index
    source[named_by_device] = FROM_BIODISCOVER
    return source


def has_own_size(frames: pd.DataFrame) -> pd.Series:
    """The listed frames that come with an area which is not the device's."""
    source = column_or_missing(frames, "area_source")
    is_devices = _in_device_table(frames) & (source.isna() | (source == "device"))
    return column_or_missing(frames, "area_px").notna() & ~is_devices


def _in_device_table(frames: pd.DataFrame) -> pd.Series:
    """The rows that were read from a table of the device's.

    Only the reader of those tables sets `flag_summary_only`, whether to true or false. But it takes any table with a
    name and an area, so the row must also have the time, window or exposure that the device records.
    """
    read_as_device_table = column_or_missing(frames, "flag_summary_only").notna()
    recorded = frames.filter(["time", "roi_top_px", "exposure_us"]).notna().any(axis=1)
    return read_as_device_table & recorded
