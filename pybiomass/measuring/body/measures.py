"""The length, width, area and volume of a body."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pybiomass.measuring.body.clear_wings import opaque_part
from pybiomass.measuring.body.midline import midline, normals
from pybiomass.measuring.body.sketch import Sketch, sample, sketch
from pybiomass.measuring.body.tree import distances

_EDGE_IN_SIGHT = 1.1  # times that bound, the picture is blank unless a leg or a wing lies there
_SLACK = 1.0  # by which the body may reach beyond the discs that fit along its midline, in the sketch's pixels


class Body(NamedTuple):
    """Each field becomes a column of the frames table."""

    body_length_px: float
    body_width_px: float  # the greatest
    body_area_px: float
    body_volume_px: float


def body(mask: np.ndarray, contrast: np.ndarray | None = None) -> Body:
    """The body of the animal in a uint8 `mask`. Its `contrast` with the background tells clear wings from the body."""
    drawn, line = traced(mask, contrast)
    length = distances(line)[-1]
    widths = widths_along(drawn, line)
    step = length / len(widths)
    return Body(
        body_length_px=float(length / drawn.zoom),
        body_width_px=float(widths.max() / drawn.zoom),
        body_area_px=float(widths.sum() * step / drawn.zoom**2),
        body_volume_px=float(math.pi / 4 * np.square(widths).sum() * step / drawn.zoom**3),
    )


def traced(mask: np.ndarray, contrast: np.ndarray | None) -> tuple[Sketch, np.ndarray]:
    """The animal without any clear wings, and the midline of its body there."""
    silhouette = sketch(mask)
    opaque = None if contrast is None else opaque_part(silhouette, contrast)
    if opaque is not None:
        line = midline(opaque.sketch)
        if opaque.is_whole_body(silhouette, line):
            return opaque.sketch, line
    return silhouette, midline(silhouette)


def widths_along(drawn: Sketch, line: np.ndarray) -> np.ndarray:
    """The body's width across each step of its midline.

    No disc that is centred on the midline fits into a leg or a wing, so the discs bound what is counted.
    """
    centres = (line[1:] + line[:-1]) / 2
    sideways = normals(line)
    bounds = _half_widths_of_discs(sample(drawn.depth, centres), math.dist(line[0], line[1])) + _SLACK

    reach = math.ceil(bounds.max())
    offsets = np.arange(-reach, reach + 1)
    cover = sample(drawn.cover, centres[:, None] + offsets[:, None] * sideways[:, None])
    within_bounds = np.clip(bounds[:, None] + 0.5 - np.abs(offsets), 0, 1)
    widths = np.minimum(cover, within_bounds).sum(axis=1)

    # Where a leg or a wing hides the body's edge, the width is no more than it is before and after.
    beyond = (_EDGE_IN_SIGHT * bounds + 0.5)[:, None] * sideways
    edges = np.stack([centres - beyond, centres + beyond], axis=1)
    seen = np.flatnonzero(sample(drawn.cover, edges).max(axis=1) < 0.5)
    if len(seen) < 2:
        return widths
    return np.minimum(widths, np.interp(np.arange(len(widths)), seen, widths[seen], left=np.inf, right=np.inf))


def _half_widths_of_discs(radii: np.ndarray, step: float) -> np.ndarray:
    """How far to each side a row of discs reaches, at the centre of each."""
    reach = math.ceil(radii.max())
    shifts = np.arange(-reach, reach + 1)
    others = np.clip(np.arange(len(radii))[:, None] + shifts, 0, len(radii) - 1)
    return np.sqrt((np.square(radii[others]) - np.square(shifts * step)).max(axis=1))
