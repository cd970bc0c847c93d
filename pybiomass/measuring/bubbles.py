"""Bubbles, as one frame shows them: round, with a rim that stands out more than the middle."""

from __future__ import annotations

import math

import cv2
import numpy as np

from pybiomass.measuring.silhouette import Silhouette

_MOST_OBLONG = 1.3  # a bubble that rises is blurred into an oval
_ROUND_SHARE = 0.9  # of the ellipse that fits its box, a bubble fills at least this share
_MIDDLE_RADIUS = 0.55  # as shares of its own radius: the middle lies within this,
_RIM_RADIUS = 0.7  # and the rim beyond this
_RIM_QUANTILE = 0.85  # the rim may be a thin line
_RIM_RATIO = 2.0  # of the rim's contrast to the middle's


def is_bubble(found: Silhouette) -> bool:
    if found.contrast is None:
        return False
    height, width = np.subtract(found.mask.shape, 2).tolist()
    if max(height, width) > _MOST_OBLONG * min(height, width):
        return False
    outlines, _ = cv2.findContours(found.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    ellipse_area = math.pi / 4 * (width - 1) * (height - 1)  # an outline runs through the centres of pixels
    enclosed = max(cv2.contourArea(outline) for outline in outlines)
    if not _ROUND_SHARE * ellipse_area < enclosed < ellipse_area / _ROUND_SHARE:
        return False

    radius = np.hypot(np.linspace(-1, 1, height)[:, None], np.linspace(-1, 1, width))
    contrast = found.contrast[1:-1, 1:-1]
    middle = contrast[radius < _MIDDLE_RADIUS]
    rim = contrast[(radius > _RIM_RADIUS) & (radius <= 1)]
    if middle.size == 0 or rim.size == 0:
        return False
    return bool(np.quantile(rim, _RIM_QUANTILE) > _RIM_RATIO * np.quantile(middle, _RIM_QUANTILE))
