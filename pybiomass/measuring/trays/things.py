"""The things that lie on a floor, each outlined in the photograph's own pixels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np
import skimage.measure
from scipy import ndimage

from pybiomass.measuring.masks import above, with_margin
from pybiomass.measuring.trays.floors import Reduced, Surface, background
from pybiomass.measuring.trays.pixels import (
    Window,
    depths,
    grown,
    highest_channel,
    outer_contours,
    pieces,
    shrunk,
    widened,
)
from pybiomass.measuring.trays.shadows import Colours, own_masks

_LEAST_CONTRAST = 0.06  # of the greatest contrast that is possible on this floor
_CONTRAST_OVER_NOISE = 4  # times the median deviation of the bare floor
_WINDOW_MARGIN_PX = 2  # of the reduced image
_GREY_TINT = 0.04
_LEAST_YELLOW = 0.15  # red ink has no more green than blue


@dataclass(eq=False)
class Thing:
    """An animal, or anything else on the floor."""

    mask: np.ndarray  # cropped, with a blank margin of one pixel
    contrast: np.ndarray  # with the floor, in grey levels; as large as the mask
    left: int  # the photograph's coordinates of mask[0, 0]
    top: int
    peak: float  # the highest contrast, as a share of the greatest possible
    hue: np.ndarray  # its mean colour less the nearest shade of the floor's, as such shares of red, green and blue
    edge_px: float = 0  # the length along which the floor's end, or the photograph's, cuts it
    touches: bool = False  # whether it was parted from another animal, or may be several
    area: int = field(init=False)

    def __post_init__(self) -> None:
        self.area = cv2.countNonZero(self.mask)

    @cached_property
    def centre(self) -> tuple[float, float]:
        """x and y in the photograph."""
        height, width = self.mask.shape
        return self.left + (width - 1) / 2, self.top + (height - 1) / 2

    @cached_property
    def contour(self) -> np.ndarray:
        """That of its largest piece, in the mask's pixels."""
        return max(outer_contours(self.mask), key=len)

    @cached_property
    def depth(self) -> np.ndarray:
        return depths(self.mask)

    @cached_property
    def radius(self) -> float:
        """That of the largest disc that fits into it."""
        return float(self.depth.max())

    @cached_property
    def solidity(self) -> float:
        """The share of its convex hull that it covers."""
        hull = cv2.convexHull(self.contour)
        return self.area / (cv2.contourArea(hull) + cv2.arcLength(hull, closed=True) / 2 + 1)  # to the pixels' edges

    @cached_property
    def evenness(self) -> float:
        """Its mean width over its greatest, which is near 1 for a worm or a pen's stroke."""
        mean_width = 4 * (cv2.mean(self.depth, self.mask)[0] - 0.5)  # a strip's mean depth is a quarter of its width
        return mean_width / (2 * self.radius - 1)

    @property
    def is_grey(self) -> bool:
        """Whether it is a shade of the floor's own colour."""
        return bool(np.ptp(self.hue) < _GREY_TINT)

    @property
    def is_lighter(self) -> bool:
        """Than the floor. The nearest shade of the floor to such a colour is the floor itself."""
        return bool(self.hue.mean() > _GREY_TINT / 2)

    @property
    def is_brown(self) -> bool:
        """Whether it is brown or yellow, as most animals are and no ink is."""
        red, green, blue = self.hue
        return bool(red - blue >= _GREY_TINT and green - blue >= _LEAST_YELLOW * (red - blue))

    def part(self, mask: np.ndarray) -> Thing:
        """The part of it that `mask`, which is as large as its own, covers."""
        x, y, width, height = cv2.boundingRect(mask)
        window = np.s_[y - 1 : y + height + 1, x - 1 : x + width + 1]
        own_mask = np.ascontiguousarray(mask[window])
        contrast = np.ascontiguousarray(self.contrast[window])
        return Thing(own_mask, contrast, self.left + x - 1, self.top + y - 1, self.peak, self.hue, self.edge_px)


class Floor:
    """A surface, with what is needed to outline the things on it."""

    def __init__(self, reduced: Reduced, surface: Surface) -> None:
        self.reduced = reduced
        self.bare = surface.surely_bare(reduced.image)
        self.extent = surface.hull_mask()
        self.background = background(reduced.image, self.bare)
        self.contrast = highest_channel(cv2.absdiff(reduced.image, self.background))
        self.covered = cv2.subtract(self.extent, self.bare)
        level = float(surface.colour.mean())
        self.greatest_contrast = max(level, 255 - level)
        self.threshold = max(_LEAST_CONTRAST * self.greatest_contrast, _CONTRAST_OVER_NOISE * self._noise())
        self._border = cv2.subtract(self.extent, shrunk(with_margin(self.extent), 1)[1:-1, 1:-1])

    def _noise(self) -> float:
        """The median deviation of single pixels, on a sparse grid over the bare floor."""
        step = 8
        rows, columns = step * np.array(self.bare[::step, ::step].nonzero())
        if rows.size == 0:
            return 0.0
        pixels = self.reduced.full[rows * self.reduced.factor, columns * self.reduced.factor]
        return float(np.median(np.abs(pixels.astype(int) - self.background[rows, columns])))

    def things(self, covered: np.ndarray, least_area: float) -> Iterator[Thing]:
        """The things of at least this area, in the part of the reduced image that the mask `covered` gives."""
        patches = grown(covered & above(self.contrast, self.threshold / 2), 1) & self.extent
        labels = skimage.measure.label(patches.view(bool))
        least_patch = least_area / 2 / self.reduced.factor**2
        for number, box in enumerate(ndimage.find_objects(labels), start=1):
            window = widened(box, _WINDOW_MARGIN_PX)
            own = (labels[window] == number).view(np.uint8)
            contrast = self.contrast[window] * own
            peak = float(contrast.max())
            if peak > self.threshold and cv2.sumElems(contrast)[0] / peak >= least_patch:
                yield from self._things_in(window, own, least_area)

    def _things_in(self, window: Window, own: np.ndarray, least_area: float) -> Iterator[Thing]:
        factor = self.reduced.factor
        top = window[0].start * factor
        left = window[1].start * factor
        height, width = own.shape[0] * factor, own.shape[1] * factor
        image = self.reduced.full[top : top + height, left : left + width]
        background = cv2.resize(self.background[window], (width, height), interpolation=cv2.INTER_LINEAR)
        contrast = highest_channel(cv2.absdiff(image, background))
        smoothed = cv2.GaussianBlur(contrast, (3, 3), 0)
        foreground = above(smoothed, self.threshold) & self._enlarged(own)
        border = self._border[window]
        border = self._enlarged(border) if border.any() else None

        for box, group in pieces(foreground, least_area):
            colours = Colours(image[box], background[box], with_margin(contrast[box]), with_margin(smoothed[box]))
            for mask in own_masks(with_margin(group), colours, self.threshold):
                x, y, across, down = cv2.boundingRect(mask)
                crop = np.s_[y - 1 : y + down + 1, x - 1 : x + across + 1]
                thing = Thing(
                    mask=np.ascontiguousarray(mask[crop]),
                    contrast=np.ascontiguousarray(colours.contrast[crop]),
                    left=left + box[1].start + x - 2,
                    top=top + box[0].start + y - 2,
                    peak=cv2.minMaxLoc(colours.smoothed, mask)[1] / self.greatest_contrast,
                    hue=colours.mean_hue(mask) / self.greatest_contrast,
                    edge_px=0 if border is None else cv2.countNonZero(mask[1:-1, 1:-1] & border[box]) / factor,
                )
                if thing.area >= least_area:
                    yield thing

    def _enlarged(self, mask: np.ndarray) -> np.ndarray:
        return cv2.resize(mask, None, fx=self.reduced.factor, fy=self.reduced.factor, interpolation=cv2.INTER_NEAREST)

    def thing_of(self, window: Window, mask: np.ndarray) -> Thing:
        """A part of the reduced image as a thing, with a rough outline. That serves for what is no animal."""
        enlarged = with_margin(self._enlarged(mask))
        top, left = (side.start * self.reduced.factor - 1 for side in window)
        return Thing(enlarged, enlarged, left, top, peak=1, hue=np.zeros(3))
