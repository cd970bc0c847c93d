"""The animal is what sinks. Where frames hold several objects, their sequence checks the choice that each one made."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.measuring.chains import link_patches
from pybiomass.measuring.columns import CENTROID, has_window
from pybiomass.measuring.flags import track_codes, window_scale
from pybiomass.measuring.origin import FROM_BIODISCOVER
from pybiomass.measuring.position import positions

_LEAST_FRAMES = 4
_LASTING_SHARE = 0.4  # of a track's frames; an object that is seen in fewer is only passing
_LEAST_TRAVEL_PX = 12
_STEADY_CORRELATION = 0.9  # of an object's position with the order of the frames
_MIDDLE_SHARE = 0.1  # of the frame's height; the device keeps the animal so near to the middle
_ROUND_SHARE = 0.8  # of the circle on its longest diameter, a round object fills this share
_CIRCLE_SHARE = 0.93  # and few animals fill so much
_LIKELY_SHARE = 0.15  # what sinks may be a crumb beside a stuck animal, if it has less than this share of its area


class _Chain(NamedTuple):
    """One object, through the frames of a track."""

    frames: np.ndarray  # the positions, in the track, of those that show it
    patches: np.ndarray
    is_outlined: np.ndarray  # whether each of those frames took it for the animal
    motion: int  # 1 if it sinks steadily, -1 if it rises, or else 0
    stays_in_middle: bool

    @property
    def area(self) -> float:
        return float(np.median(self.patches["area"]))


def second_thoughts(frames: pd.DataFrame, measured: pd.DataFrame) -> pd.DataFrame:
    """The frames that outlined the wrong object, with the `x` and `y` of the right one; missing if that is in doubt.

    `measured` comes from `measure_files`, and has a row for each of `frames`.
    """
    track = track_codes(frames)
    is_crowded = (measured["patches"].map(len) > 1).groupby(track).transform("any")
    is_judged = is_crowded & (track.groupby(track).transform("size") >= _LEAST_FRAMES)
    thoughts: dict[object, tuple[float, float]] = {}
    if is_judged.any():
        table = _with_places(frames, measured)[is_judged].sort_values("time", kind="stable")
        for _, rows in table.groupby(track, sort=False):
            thoughts |= _thoughts_of_track(rows)
    return pd.DataFrame(list(thoughts.values()), list(thoughts), ["x", "y"], dtype=float)


def _with_places(frames: pd.DataFrame, measured: pd.DataFrame) -> pd.DataFrame:
    """`measured`, with what turns a place in a frame into a position along the fall: `origin + scale * place`."""
    table = measured.assign(time=frames["time"], along_y=True, origin=np.nan, scale=1.0)
    if has_window(frames):
        table["along_y"] = positions(frames)["sinking_axis"] != "x"
        table["origin"] = frames["roi_top_px"].where(table["along_y"], frames["roi_left_px"])
        table["scale"] = window_scale(frames, measured).fillna(1.0)
    table["is_device"] = frames["image_source"] == FROM_BIODISCOVER
    return table


def _thoughts_of_track(rows: pd.DataFrame) -> dict[object, tuple[float, float]]:
    if rows["origin"].notna().any():
        rows = rows[rows["origin"].notna()]
    lasting = _lasting_chains(rows)
    if not any(chain.is_outlined.any() for chain in lasting):
        return {}
    usual = max(lasting, key=lambda chain: chain.is_outlined.sum())
    animal, is_in_doubt = _animal(usual, lasting, rows)

    doubted = [usual] if is_in_doubt or animal is not usual else []
    thoughts = {row: (np.nan, np.nan) for chain in doubted for row in rows.index[chain.frames[chain.is_outlined]]}
    missed = ~animal.is_outlined
    for row, patch in zip(rows.index[animal.frames[missed]], animal.patches[missed], strict=True):
        thoughts[row] = (float(patch["x"]), float(patch["y"]))
    return thoughts


def _animal(usual: _Chain, lasting: list[_Chain], rows: pd.DataFrame) -> tuple[_Chain, bool]:
    """The animal's chain, and whether that is in doubt. `usual` is the one that most frames took for the animal."""
    outlined = rows.iloc[usual.frames[usual.is_outlined]]
    roundness = (outlined["filled_area_px"] / (math.pi / 4 * outlined["feret_px"] ** 2)).median()
    is_round = roundness >= _ROUND_SHARE
    likelier = _likelier_than(usual, lasting, rows, is_round)
    if not likelier:
        return usual, roundness >= _CIRCLE_SHARE and len(lasting) > 1
    largest = max(likelier, key=lambda chain: chain.area)
    if is_round or largest.area >= _LIKELY_SHARE * usual.area:
        return largest, False
    return usual, True


def _likelier_than(usual: _Chain, lasting: list[_Chain], rows: pd.DataFrame, is_round: bool) -> list[_Chain]:
    """The chains that move more as an animal does. The device's window follows that, and holds it in the middle."""
    sinking = [chain for chain in lasting if chain.motion > 0]
    if rows["origin"].notna().any():
        if usual.motion <= 0:
            return sinking
        return [chain for chain in sinking if chain.stays_in_middle and not usual.stays_in_middle]

    # The window is not known. If it moves, all that is at rest seems to rise, and the animal seems to be at rest.
    if usual.motion < 0:
        return sinking + [chain for chain in lasting if chain.stays_in_middle and chain.motion == 0]
    is_followed = usual.stays_in_middle and rows["is_device"].all() and not is_round
    return [] if usual.motion > 0 or is_followed else sinking


def _lasting_chains(rows: pd.DataFrame) -> list[_Chain]:
    along_y = bool(rows["along_y"].all())
    patches = np.concatenate(rows["patches"].tolist())
    numbers = np.concatenate(link_patches(rows["patches"].tolist(), along_y))
    frame = np.repeat(np.arange(len(rows)), rows["patches"].map(len))
    is_outlined = _nearest_to_centroid(patches, frame, rows[CENTROID].to_numpy())
    place = patches["y" if along_y else "x"]
    position = rows["origin"].fillna(0).to_numpy()[frame] + rows["scale"].to_numpy()[frame] * place
    extent = rows["height_px" if along_y else "width_px"].to_numpy()[frame]
    is_in_middle = np.abs(place / extent - 0.5) <= _MIDDLE_SHARE

    chains = []
    for number in np.flatnonzero(np.bincount(numbers) >= max(_LASTING_SHARE * len(rows), _LEAST_FRAMES - 1)):
        own = numbers == number
        motion = _motion(frame[own], position[own])
        chains.append(_Chain(frame[own], patches[own], is_outlined[own], motion, bool(is_in_middle[own].mean() > 0.5)))
    return chains


def _nearest_to_centroid(patches: np.ndarray, frame: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Whether each patch is the one that its frame outlined."""
    distance = np.hypot(patches["x"] - centroids[frame, 0], patches["y"] - centroids[frame, 1])
    least = np.full(len(centroids), np.inf)
    np.fmin.at(least, frame, distance)
    return distance == least[frame]


def _motion(frames: np.ndarray, positions: np.ndarray) -> int:
    if abs(positions[-1] - positions[0]) < _LEAST_TRAVEL_PX:
        return 0
    correlation = np.corrcoef(frames, positions)[0, 1]
    return int(np.sign(correlation)) if abs(correlation) >= _STEADY_CORRELATION else 0
