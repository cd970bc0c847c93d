"""The round wells of a plate. Their clear walls show only in places, so each is completed as a circle."""

from __future__ import annotations

import math

import cv2
import numpy as np

from pybiomass.measuring.trays.regions import Circle

_SEARCHED_SIDE_PX = 550
_LEAST_RADIUS = 0.03  # of the image's longer side
_GREATEST_RADIUS = 0.25
_HOUGH = {"dp": 1.5, "param1": 30, "param2": 0.7}  # the least step of an edge, and how complete a circle must be
_SAME_RADIUS = 0.12
_LEAST_PLATE = 0.15  # of the photograph or region is wells
_INSET = 0.04  # of the radius, for the wall's thickness


def find_wells(image: np.ndarray, whole_area: float) -> list[Circle]:
    """The floors of several equal circles, in the pixels of `image`; or none."""
    zoom = min(_SEARCHED_SIDE_PX / max(image.shape), 1)
    grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    least = math.ceil(_LEAST_RADIUS * max(grey.shape))
    greatest = math.ceil(_GREATEST_RADIUS * max(grey.shape))
    found = cv2.HoughCircles(grey, cv2.HOUGH_GRADIENT_ALT, minDist=least, minRadius=least, maxRadius=greatest, **_HOUGH)
    if found is None:
        return []

    circles = _innermost([Circle(*circle) for circle in (found.reshape(-1, 3) / zoom).tolist()])
    radius = float(np.median([circle.radius for circle in circles]))
    wells = [circle for circle in circles if abs(circle.radius / radius - 1) <= _SAME_RADIUS]
    if len(wells) < 2 or len(wells) * math.pi * radius**2 < _LEAST_PLATE * whole_area:
        return []
    return [well._replace(radius=(1 - _INSET) * min(well.radius, radius)) for well in wells]


def _innermost(circles: list[Circle]) -> list[Circle]:
    """A well's foot, its lip and the ring on the lid are circles around one centre."""
    kept: list[Circle] = []
    for circle in sorted(circles, key=lambda circle: circle.radius):
        if not any(circle.holds(inner.x, inner.y) for inner in kept):
            kept.append(circle)
    return kept
