"""Walls: bands of another colour that run the whole length of a frame's side, as a cuvette's do.

A wall looks the same all along, so its colours can be read where no animal is in front of it. Each side is turned to
be the left one, and is then treated alike.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from pybiomass.measuring.background import LEAST_CONTRAST, contrast_with
from pybiomass.measuring.masks import Box

_WIDEST_SHARE = 0.3  # of the frame's width
_LEAST_SIDE_PX = 100  # smaller images are crops of an animal
_SAMPLED_ROWS = 33
_END_ROWS = 6  # so many pixels at each end of the wall show its colours there
_UNBROKEN_SHARE = 0.85  # of its length, along which a wall must be seen
_BARE_SHARE = 0.4  # of its length, along which no animal may be near it
_LIQUID_PX = 12  # so much liquid must be seen beside it
_SOFTEST_SHARE = 0.06  # of the frame's width, within which a wall loses the middle half of its contrast
_GREATEST_SLANT = 0.05  # pixels across for each pixel along
_UNEVEN_SHARE = 0.2  # by how much a wall's contrast may vary along it
_BLUR_PX = 3
_ACROSS = np.ones((1, 3), np.uint8)


class Wall(NamedTuple):
    box: Box  # in the frame's pixels, with the wall's blurred or slanting face
    contrast: np.ndarray  # how far each pixel in the box differs from the bare wall
    mask: np.ndarray  # where in the box the wall is


def find_walls(image: np.ndarray) -> list[Wall]:
    """The walls of an (height, width, 3) uint8 frame."""
    if min(image.shape[:2]) < _LEAST_SIDE_PX:
        return []
    upright = _side_walls(image)
    lying = [_transposed(wall) for wall in _side_walls(image.swapaxes(0, 1))]
    return upright + lying


def between(walls: list[Wall], frame: Box) -> Box:
    """The part of the frame that the walls leave."""
    left, top, right, bottom = frame
    for box in (wall.box for wall in walls):
        if box.height == frame.height and box.left == 0:
            left = box.right
        elif box.height == frame.height:
            right = box.left
        elif box.top == 0:
            top = box.bottom
        else:
            bottom = box.top
    return Box(left, top, right, bottom)


def _side_walls(image: np.ndarray) -> list[Wall]:
    left = _left_wall(image)
    right = _left_wall(image[:, ::-1])
    if right is not None:
        right = _mirrored(right, image.shape[1])
    return [wall for wall in (left, right) if wall is not None]


def _left_wall(image: np.ndarray) -> Wall | None:
    height, width = image.shape[:2]
    reach = round(_WIDEST_SHARE * width)
    top = np.median(image[:_END_ROWS], axis=0)
    bottom = np.median(image[-_END_ROWS:], axis=0)
    rows = np.linspace(0, height - 1, _SAMPLED_ROWS).round().astype(int)
    liquid = np.linspace(np.median(top[reach:-reach], axis=0), np.median(bottom[reach:-reach], axis=0), height)

    # From here on, colours are differences from the liquid's at the same height.
    sampled = image[rows, :reach] - liquid[rows, None]
    top = top[:reach] - liquid[0]
    bottom = bottom[:reach] - liquid[-1]
    is_unbroken = (_strength(sampled) > LEAST_CONTRAST).mean(axis=0) >= _UNBROKEN_SHARE
    if not (is_unbroken & (_strength(top) > LEAST_CONTRAST) & (_strength(bottom) > LEAST_CONTRAST)).any():
        return None

    slant_px = _slant_px(sampled, most_px=round(_GREATEST_SLANT * height))
    shifts = np.linspace(-slant_px / 2, slant_px / 2, height).round().astype(int)
    # An animal may hide one end or most of the length, but seldom two of the three.
    upright = _shifted(sampled, -shifts[rows])
    along = np.median(upright, axis=0)
    top, bottom = _shifted(np.stack([top, bottom]), -shifts[[0, -1]])
    profile = np.median([top, along, bottom], axis=0)

    if _face(profile, 1 / 4) - _face(profile, 3 / 4) > _SOFTEST_SHARE * width:  # it is only uneven light
        return None
    is_faded = _strength(profile) < LEAST_CONTRAST / 2
    is_faded[: _face(profile)] = False
    if not is_faded.any() or not _is_straight(upright, profile, int(is_faded.argmax())):
        return None
    wall_px = min(is_faded.argmax() + abs(slant_px) // 2 + _BLUR_PX, reach)
    bare = _shifted(np.broadcast_to(profile, (height, reach, 3)), shifts)[:, :wall_px]
    strip = np.ascontiguousarray(image[:, :wall_px])
    return Wall(
        box=Box(0, 0, strip.shape[1], height),
        contrast=_unlike_the_wall(strip, bare, liquid[:, None]),
        mask=(_strength(bare) >= _strength(profile).max() / 2).view(np.uint8),
    )


def _slant_px(rows: np.ndarray, most_px: int) -> int:
    """How much further in the wall's face lies in the last of the rows than in the first."""
    usual = np.median(rows, axis=0)
    colour = usual[_strength(usual).argmax()]
    is_wall = _strength(rows - colour) < _strength(colour) / 2
    faces = is_wall.sum(axis=1)
    # An animal in front of the wall makes it seem narrower, so the slope is that on which most rows agree.
    along = np.linspace(0, 1, len(rows))
    slants = np.array(sorted(range(-most_px, most_px + 1), key=abs))
    upright = np.round(faces - slants[:, None] * along)
    agreeing = (upright[:, :, None] == upright[:, None, :]).sum(axis=(1, 2))
    return int(slants[agreeing.argmax()])


def _is_straight(rows: np.ndarray, profile: np.ndarray, end: int) -> bool:
    """Whether many rows show just this wall, and then bare liquid. Beside a cropped animal, no two rows are alike."""
    columns = slice(0, end + _LIQUID_PX)
    leeway = 2 * LEAST_CONTRAST + _UNEVEN_SHARE * _strength(profile)
    leeway[end:] = 2 * LEAST_CONTRAST
    is_alike = (_strength(rows - profile) <= leeway)[:, columns]
    is_bare_row = (~is_alike).sum(axis=1) <= _BLUR_PX
    return bool(is_bare_row.mean() >= _BARE_SHARE)


def _strength(differences: np.ndarray) -> np.ndarray:
    return np.abs(differences).max(axis=-1)


def _face(profile: np.ndarray, share: float = 1 / 2) -> int:
    """The column just beyond the last one at which the wall has this `share` of its contrast."""
    strength = _strength(profile)
    return int(np.flatnonzero(strength >= share * strength.max())[-1]) + 1


def _shifted(rows: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Each of the rows, moved to the right by its own number of pixels."""
    count, width, _ = rows.shape
    columns = (np.arange(width) - shifts[:, None]).clip(0, width - 1)
    return rows[np.arange(count)[:, None], columns]


def _unlike_the_wall(strip: np.ndarray, bare: np.ndarray, liquid: np.ndarray) -> np.ndarray:
    """Each pixel's contrast with the nearest colour that the bare wall may have there, or a pixel to either side."""
    leeway = _UNEVEN_SHARE * np.abs(bare)
    darkest = cv2.erode((liquid + bare - leeway).clip(0, 255).astype(np.uint8), _ACROSS)
    lightest = cv2.dilate((liquid + bare + leeway).clip(0, 255).astype(np.uint8), _ACROSS)
    return contrast_with(strip, strip.clip(darkest, lightest))


def _mirrored(wall: Wall, frame_width: int) -> Wall:
    box = wall.box.moved(frame_width - wall.box.width, 0)
    return Wall(box, wall.contrast[:, ::-1], wall.mask[:, ::-1])


def _transposed(wall: Wall) -> Wall:
    left, top, right, bottom = wall.box
    return Wall(Box(top, left, bottom, right), wall.contrast.T, wall.mask.T)
