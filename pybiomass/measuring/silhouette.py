"""An object's mask, and its place in the frame."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pybiomass.measuring.masks import Box


class Silhouette(NamedTuple):
    """One object of a frame."""

    mask: np.ndarray  # cropped to the object, with a blank margin of one pixel
    left: int  # the frame's coordinates of mask[0, 0]
    top: int
    touches_edge: bool  # or a wall
    rival_area: float  # of the largest other object
    contrast: np.ndarray | None = None  # with the background, cropped like the mask

    @property
    def box(self) -> Box:
        """Around the mask and its margin, in the frame's pixels."""
        return Box.of_whole(self.mask).moved(self.left, self.top)

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))
