"""Single runs and frames of an animal that are left out.

The specimens table names them, in `excluded_runs` and `excluded_frames`. So whatever joins the frames to the specimens
leaves them out too, and the frames table stays as it was measured.
"""

from __future__ import annotations

import os
from itertools import takewhile

import pandas as pd

from pybiomass.io.exports.layout import parts_of
from pybiomass.io.exports.names import parse_names
from pybiomass.io.images import IMAGE_SUFFIXES
from pybiomass.io.text import as_text

EXCLUDED_RUNS = "excluded_runs"
EXCLUDED_FRAMES = "excluded_frames"
NAME_SEPARATOR = " | "  # no file on Windows has a bar in its name


def is_excluded(frames: pd.DataFrame, specimens: pd.DataFrame) -> pd.Series:
    """Which of the standardized `frames` are named by their specimen's row."""
    excluded = pd.Series(False, frames.index)
    named = specimens.filter([EXCLUDED_RUNS, EXCLUDED_FRAMES])
    if named.columns.empty or "specimen" not in specimens:  # the usual case
        return excluded
    named = named.reindex(columns=[EXCLUDED_RUNS, EXCLUDED_FRAMES]).apply(as_text)
    named = named.set_axis(as_text(specimens["specimen"])).dropna(how="all").fillna("")
    affected = frames[frames["specimen"].isin(named.index)]
    for specimen, runs, frame_names in named.itertuples():
        own = affected[affected["specimen"] == specimen]
        excluded[own.index] |= own["run"].isin(runs.split(NAME_SEPARATOR))
        for name in filter(None, frame_names.split(NAME_SEPARATOR)):
            excluded[own.index] |= has_file_name(own, name)
    return excluded


def has_file_name(frames: pd.DataFrame, name: str) -> pd.Series:
    """Which frames a person means by a file's name, which may lack its suffix or have some of its folders.

    The device's name for a frame holds its camera and time, so that finds a frame whose image is not at hand.
    """
    wanted = _from_the_inside(name)
    in_common = frames["path"].map(lambda path: _n_in_common(wanted, _from_the_inside(path)), na_action="ignore")
    in_common = in_common.astype(float).fillna(0)
    least = min(len(wanted), 2)  # if folders are given, the innermost must be right
    if in_common.max() >= least:
        return in_common == in_common.max()
    in_name = parse_names(pd.Series([wanted[0]], dtype="str")).iloc[0]
    return (frames["camera"] == in_name["camera"]) & (frames["time"].dt.tz_localize(None) == in_name["time"])


def _from_the_inside(path: str) -> list[str]:
    """A file's name with no suffix, and then the folders above it."""
    *folders, file = parts_of(path.casefold())
    stem, suffix = os.path.splitext(file)  # noqa: PTH122  (the path may be another system's)
    return [stem if suffix in IMAGE_SUFFIXES else file, *reversed(folders)]


def _n_in_common(first: list[str], second: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))
