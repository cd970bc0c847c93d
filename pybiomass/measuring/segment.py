"""Find the animal in one frame, with no calibration image.

The background is a smooth surface fitted to the frame itself. A coarse grid says where things differ from it, and
only that window is segmented at full size. Anything that stands out from the noise can belong to the animal, so clear
wings and thin legs count; the outline is then drawn where the contrast falls to half of its local height, so blur does
not fatten it.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from skimage.filters import threshold_otsu

MIN_AREA_PX = 100  # the device itself saves nothing under 500 px; dust is rarely over 50
COARSE_SIDE = 110  # about how many cells of the coarse grid span the frame
SAMPLE_SIDE = 20  # the background is fitted to this many cells squared
LEAST_CONTRAST = 8  # grey levels; fainter differences are compression marks
NOISE_MULTIPLE = 4.0  # of the background's median departure from its surface
FAINT_SHARE = 0.1  # of the animal's own contrast; fainter things are halos and smudges
SHADOW_WEIGHT = 1 / 3  # what darkening counts for beside a bright animal
RIVAL_SHARE = 0.1  # of the largest patch; smaller patches are not brought into the window

_SQUARE_3, _SQUARE_5 = np.ones((3, 3), np.uint8), np.ones((5, 5), np.uint8)


class Silhouette(NamedTuple):
    """The largest object of a frame."""

    mask: np.ndarray  # 0 or 1, cropped to the object, with a blank margin of one pixel
    left: int  # the frame's coordinates of mask[0, 0]
    top: int
    touches_edge: bool
    rival_area: float  # of the next largest object


class _Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


def segment(image: np.ndarray, min_area_px: float = MIN_AREA_PX) -> Silhouette | None:
    """The largest object in an (height, width, 3) uint8 image, or None if nothing reaches `min_area_px`."""
    height, width = image.shape[:2]
    step = max(1, round((height * width) ** 0.5 / COARSE_SIDE))
    cells = (-(-width // step), -(-height // step))
    coarse = cv2.resize(image, cells, interpolation=cv2.INTER_LINEAR)
    background, noise = _background(coarse)
    contrast = _contrast(coarse, background)
    floor = max(LEAST_CONTRAST, NOISE_MULTIPLE * noise)
    strength = _animal_contrast(contrast, floor)
    threshold = max(floor, FAINT_SHARE * strength)
    bright = strength > background[cells[1] // 2, cells[0] // 2].max()  # no darkening could be that strong
    box = _window(contrast, threshold)
    while box is not None:
        left, right = box.left * width // cells[0], box.right * width // cells[0]
        top, bottom = box.top * height // cells[1], box.bottom * height // cells[1]
        behind = cv2.resize(background[box.top : box.bottom, box.left : box.right], (right - left, bottom - top),
                            interpolation=cv2.INTER_NEAREST)  # fmt: skip
        window = image[top:bottom, left:right]
        if bright:
            window = cv2.addWeighted(window, SHADOW_WEIGHT, cv2.max(window, behind), 1 - SHADOW_WEIGHT, 0)
        found = _largest(_contrast(window, behind), threshold)
        if found is None:
            return None
        mask, inner, rival_area = found
        cut = (inner.left == 0, inner.top == 0, inner.right == right - left, inner.bottom == bottom - top)
        wider = _widened(box, cut, cells)
        if wider == box:
            if cv2.countNonZero(mask) < min_area_px:
                return None
            x, y, w, h = cv2.boundingRect(mask)
            left, top = left + inner.left + x, top + inner.top + y
            edge = left == 0 or top == 0 or left + w == width or top + h == height
            padded = cv2.copyMakeBorder(
                mask[y : y + h, x : x + w], 1, 1, 1, 1, cv2.BORDER_CONSTANT | cv2.BORDER_ISOLATED
            )
            return Silhouette(padded, left - 1, top - 1, edge, rival_area)
        box = wider
    return None


@lru_cache(maxsize=1)
def _surface_terms() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Quadratic terms at the sampled cells, which of those cells form the rim, and a ridge on all but the constant."""
    axis = np.linspace(-1, 1, SAMPLE_SIDE)
    y, x = (grid.ravel() for grid in np.meshgrid(axis, axis, indexing="ij"))
    terms = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y]).astype(np.float32)
    return terms, np.flatnonzero((abs(x) == 1) | (abs(y) == 1)), np.diag(np.array([1e-6, *[0.3] * 5], np.float32))


def _background(coarse: np.ndarray) -> tuple[np.ndarray, float]:
    """The empty frame on the coarse grid, and the median departure of background cells from it.

    The fit starts from the rim's median colour, so an animal may fill most of a tight crop.
    """
    terms, rim, ridge = _surface_terms()
    sample = cv2.resize(coarse, (SAMPLE_SIDE, SAMPLE_SIDE), interpolation=cv2.INTER_NEAREST_EXACT)
    colours = sample.reshape(-1, 3).astype(np.float32)
    surface = np.sort(colours[rim], axis=0)[len(rim) // 2]
    trusted = rim
    for refits_left in (2, 1, 0):
        away = np.abs(colours - surface).T
        departure = np.maximum(np.maximum(away[0], away[1]), away[2])
        noise = float(np.sort(departure[trusted])[len(trusted) // 2])
        if refits_left:
            trusted = (departure <= 3 * noise + 2).nonzero()[0]
            used = terms[trusted]
            surface = terms @ cv2.solve(used.T @ used + ridge, used.T @ colours[trusted])[1]
    small = (surface + 0.5).clip(0, 255).astype(np.uint8).reshape(sample.shape)
    return cv2.resize(small, coarse.shape[1::-1], interpolation=cv2.INTER_LINEAR), noise


def _contrast(image: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Each pixel's largest difference from the background in any colour, brighter or darker."""
    red, green, blue = cv2.split(cv2.absdiff(image, background))
    return cv2.max(cv2.max(red, green), blue)


def _animal_contrast(contrast: np.ndarray, floor: float) -> int:
    """The median of Otsu's upper class, or 0 where nothing rises above `floor`."""
    counts = cv2.calcHist([contrast], [0], None, [256], [0, 256]).ravel()
    if not counts[int(floor) + 1 :].any() or np.count_nonzero(counts) < 2:
        return 0
    levels = counts.nonzero()[0]
    split = int(threshold_otsu(hist=(counts[levels], levels))) + 1
    above = counts[split:].cumsum()
    return split + int(above.searchsorted(above[-1] / 2))


def _window(contrast: np.ndarray, threshold: float) -> _Box | None:
    """The coarse cells around the largest patch and its rivals. Dilation joins the dashes that a thin leg leaves."""
    patches = _outlines(cv2.dilate(cv2.threshold(contrast, threshold, 1, cv2.THRESH_BINARY)[1], _SQUARE_3))
    if not patches:
        return None
    least = max(RIVAL_SHARE * patches[0][0], min(patches[0][0], 16))
    x, y, w, h = cv2.boundingRect(np.concatenate([outline for area, outline in patches if area >= least]))
    return _Box(max(x - 1, 0), max(y - 1, 0), min(x + w + 1, contrast.shape[1]), min(y + h + 1, contrast.shape[0]))


def _outlines(mask: np.ndarray) -> list[tuple[float, np.ndarray]]:
    """The area and outer outline of each object, largest first."""
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return sorted(((cv2.contourArea(outline), outline) for outline in outlines), key=lambda pair: -pair[0])


def _widened(box: _Box, cut: tuple[bool, bool, bool, bool], cells: tuple[int, int]) -> _Box:
    """`box`, moved out on each side where it cut the object."""
    left, top, right, bottom = (12 * side for side in cut)
    return _Box(
        max(box.left - left, 0),
        max(box.top - top, 0),
        min(box.right + right, cells[0]),
        min(box.bottom + bottom, cells[1]),
    )


def _largest(contrast: np.ndarray, threshold: float) -> tuple[np.ndarray, _Box, float] | None:
    """The mask of a window's largest object, its box in the window, and the area of the next largest."""
    smooth = cv2.GaussianBlur(contrast, (3, 3), 0)
    support = cv2.threshold(smooth, threshold, 1, cv2.THRESH_BINARY)[1]
    objects = _outlines(support)
    if not objects:
        return None
    x, y, w, h = cv2.boundingRect(objects[0][1])
    own = np.zeros((h, w), np.uint8)
    cv2.drawContours(own, [objects[0][1]], 0, 1, cv2.FILLED, offset=(-x, -y))
    # Deep inside the support every pixel counts. Near its rim a pixel needs half of the contrast around it.
    near = cv2.dilate(contrast, _SQUARE_5)
    needed = cv2.addWeighted(near, 0.25, cv2.dilate(near, _SQUARE_5), 0.25, 0)
    deep = cv2.erode(support, _SQUARE_3, iterations=4)
    kept = cv2.bitwise_and(support, cv2.bitwise_or(cv2.compare(contrast, needed, cv2.CMP_GE), deep))
    # That rule cuts a seam where a clear wing meets the body. Close it with pixels from level ground, not from slopes.
    level = cv2.compare(
        cv2.erode(smooth, _SQUARE_3), cv2.convertScaleAbs(smooth, alpha=0.65, beta=LEAST_CONTRAST / 2), cv2.CMP_GE
    )
    plateau = cv2.morphologyEx(cv2.bitwise_and(support, level), cv2.MORPH_OPEN, _SQUARE_3)
    kept = cv2.bitwise_or(kept, cv2.bitwise_and(support, cv2.dilate(plateau, _SQUARE_3)))
    kept = cv2.bitwise_and(kept, cv2.threshold(contrast, threshold / 2, 1, cv2.THRESH_BINARY)[1])
    rival_area = objects[1][0] if len(objects) > 1 else 0.0
    return cv2.bitwise_and(own, kept[y : y + h, x : x + w]), _Box(x, y, x + w, y + h), rival_area
