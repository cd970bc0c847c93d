"""The column `outline`: where an animal is in its photograph, as well-known text, which GIS libraries also read."""

from __future__ import annotations

import re

import cv2
import numpy as np

from pybiomass.errors import InputError

_TOLERANCE_PX = 0.8
_MOST_CORNERS = 1500  # about, so that the text fits into a spreadsheet's cell
_RING = re.compile(r"\(([\d ,]+)\)")


def outline_text(mask: np.ndarray, left: int, top: int) -> str:
    """The outside of each piece of a mask whose first pixel is at `left` and `top`."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top))
    tolerance = _TOLERANCE_PX * max(sum(map(len, contours)) / _MOST_CORNERS, 1)
    polygons = []
    for contour in contours:
        corners = cv2.approxPolyDP(contour, tolerance, closed=True)[:, 0].tolist()
        closing = corners[:1] * max(4 - len(corners), 1)  # a ring ends where it began, and has at least four points
        polygons.append("((" + ",".join(f"{x} {y}" for x, y in corners + closing) + "))")
    return f"MULTIPOLYGON({','.join(polygons)})"


def polygons_of(outline: str) -> list[np.ndarray]:
    """An (n, 2) array of x and y for each piece."""
    rings = [np.array(ring.replace(",", " ").split(), np.int32) for ring in _RING.findall(outline)]
    if not rings or any(len(ring) % 2 for ring in rings):
        raise InputError(f"The frames table's `outline` must be as `measure` wrote it, not '{outline[:40]}'.")
    return [ring.reshape(-1, 2) for ring in rings]
