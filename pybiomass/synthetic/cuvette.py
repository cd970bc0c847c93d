"""Simulated camera frames: the cuvette's background, dust and noise, with an animal in front.

The device saves a square window of each camera's view, which follows the animal down the cuvette.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from pybiomass.synthetic.sprites import Point, Sprite

SIDE_PX = 464  # of the window
TRAVEL_PX = 440  # how far the window can move
CAMERAS = (1, 2)
_DUST_SPECKS = 45
_DUST_RADII_PX = (0, 1, 1, 2, 3)

type Colour = tuple[int, int, int]


class Background(NamedTuple):
    colours: dict[int, Colour]  # of the empty cuvette, by camera
    noise_sd: float


# As seen in two laboratories' frames.
BACKGROUNDS = {
    "steel": Background(colours={1: (35, 66, 94), 2: (30, 60, 88)}, noise_sd=1.5),
    "violet": Background(colours={1: (76, 69, 211), 2: (50, 43, 166)}, noise_sd=3.0),
}


class Camera:
    """One camera's view of an upright cuvette."""

    def __init__(self, colour: Colour, noise_sd: float, rng: np.random.Generator) -> None:
        self._cuvette = _lit_cuvette(colour)
        _add_dust(self._cuvette, colour, rng)
        # Each frame takes its noise from a random place in this sheet, which is far quicker than drawing it anew.
        self._noise = rng.normal(0, noise_sd, (2 * SIDE_PX, 2 * SIDE_PX, 3)).round().astype(np.int16)

    def background(self, top: int) -> np.ndarray:
        """The window that starts at `top`, with no animal and no noise."""
        return self._cuvette[top : top + SIDE_PX]

    def empty_frame(self, top: int, rng: np.random.Generator) -> np.ndarray:
        """The window that starts at `top`, with noise but no animal."""
        return self._with_noise(self.background(top), rng)

    def frame(self, top: int, sprite: Sprite, centroid: Point, rng: np.random.Generator) -> np.ndarray:
        """The window that starts at `top`, with the sprite's centroid at `centroid` in the cuvette."""
        image = self.background(top).copy()
        sprite_left = round(centroid.x - sprite.centroid.x)
        sprite_top = round(centroid.y - sprite.centroid.y) - top
        _paste(image, sprite, sprite_left, sprite_top)
        return self._with_noise(image, rng)

    def _with_noise(self, image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        left, top = rng.integers(0, SIDE_PX, 2).tolist()
        noise = self._noise[top : top + SIDE_PX, left : left + SIDE_PX]
        return cv2.add(image, noise, dtype=cv2.CV_8U)


def make_cameras(background: Background, rng: np.random.Generator) -> dict[int, Camera]:
    """Both cameras, by their numbers."""
    return {number: Camera(background.colours[number], background.noise_sd, rng) for number in CAMERAS}


def _lit_cuvette(colour: Colour) -> np.ndarray:
    """The whole height of the cuvette, a little darker towards its edges."""
    x = np.linspace(-1, 1, SIDE_PX)
    y = np.linspace(-1, 1, SIDE_PX + TRAVEL_PX)[:, None]
    brightness = 1.02 - 0.04 * x * x - 0.03 * y * y
    return _to_bytes(brightness[..., None] * colour)


def _add_dust(cuvette: np.ndarray, colour: Colour, rng: np.random.Generator) -> None:
    height, width, _ = cuvette.shape
    for _ in range(_DUST_SPECKS):
        centre = rng.integers(0, (width, height)).tolist()
        lighter_by = rng.uniform(-25, 60)
        shade = np.clip(np.add(colour, lighter_by), 0, 255).tolist()
        radius = int(rng.choice(_DUST_RADII_PX))
        cv2.circle(cuvette, centre, radius, shade, cv2.FILLED, cv2.LINE_AA)


def _paste(image: np.ndarray, sprite: Sprite, left: int, top: int) -> None:
    """Blend the sprite into the image, with its corner at (left, top). Any part that lies outside is cut off."""
    covered = image[max(top, 0) : top + sprite.side_px, max(left, 0) : left + sprite.side_px]
    height, width, _ = covered.shape
    first_row = max(-top, 0)
    first_column = max(-left, 0)
    visible = np.s_[first_row : first_row + height, first_column : first_column + width]
    covered[:] = _to_bytes(covered * (1 - sprite.opacity[visible]) + sprite.colour[visible])


def _to_bytes(levels: np.ndarray) -> np.ndarray:
    """Levels rounded to the nearest of 0 to 255."""
    return (levels + 0.5).clip(0, 255).astype(np.uint8)
