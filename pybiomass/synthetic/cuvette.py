"""Simulated camera frames: background, dust, noise, and the things that get in the way."""

from __future__ import annotations

import cv2
import numpy as np

from pybiomass.synthetic.bodies import Sprite

SIDE_PX = 464
TRAVEL_PX = 440  # how far the crop window can move
# The colours of each camera's empty cuvette, and their noise, as seen in two laboratories' frames.
BACKGROUNDS = {
    "steel": (((35, 66, 94), (30, 60, 88)), 1.5),
    "violet": (((76, 69, 211), (50, 43, 166)), 3.0),
}


class Camera:
    """One camera's view of an upright cuvette."""

    def __init__(self, background: str, index: int, rng: np.random.Generator) -> None:
        colours, noise = BACKGROUNDS[background]
        y, x = np.ogrid[-1 : 1 : (SIDE_PX + TRAVEL_PX) * 1j, -1 : 1 : SIDE_PX * 1j]  # type: ignore[misc]
        self.empty = ((1.02 - 0.04 * x * x - 0.03 * y * y)[..., None] * colours[index] + 0.5).astype(np.uint8)
        for _ in range(45):
            spot = rng.integers(0, self.empty.shape[1::-1]).tolist()
            shade = np.clip(np.add(colours[index], rng.uniform(-25, 60)), 0, 255).tolist()
            cv2.circle(self.empty, spot, int(rng.choice([0, 1, 1, 2, 3])), shade, cv2.FILLED, cv2.LINE_AA)
        # Each frame takes its noise from a random place in this sheet, which is far quicker than drawing it anew.
        self.noise = rng.normal(0, noise, (2 * SIDE_PX, 2 * SIDE_PX, 3)).round().astype(np.int16)

    def frame(
        self, top: int, sprite: Sprite | None, centroid: tuple[float, float], rng: np.random.Generator
    ) -> np.ndarray:
        """The window that starts at `top`, with the sprite's centroid at `centroid` (x, y) in the cuvette."""
        image = self.empty[top : top + SIDE_PX].copy()
        if sprite is not None:
            x, y = round(centroid[0] - sprite.centroid[0]), round(centroid[1] - sprite.centroid[1]) - top
            side = len(sprite.opacity)
            window = image[max(y, 0) : y + side, max(x, 0) : x + side]
            seen = np.s_[max(-y, 0) : max(-y, 0) + window.shape[0], max(-x, 0) : max(-x, 0) + window.shape[1]]
            window[:] = (window * (1 - sprite.opacity[seen]) + sprite.colour[seen] + 0.5).clip(0, 255)
        x, y = rng.integers(0, SIDE_PX, 2).tolist()
        return cv2.add(image, self.noise[y : y + SIDE_PX, x : x + SIDE_PX], dtype=cv2.CV_8U)


def add_intruder(image: np.ndarray, kind: str, rng: np.random.Generator) -> None:
    """Draw bubbles, the tips of forceps or a detached leg on a frame."""
    x = int(rng.integers(60, SIDE_PX - 60))
    if kind == "bubbles":
        for centre in rng.integers(20, SIDE_PX - 20, (7, 2)).tolist():
            cv2.circle(image, centre, int(rng.integers(12, 34)), (225, 225, 245), 6, cv2.LINE_AA)
    elif kind == "forceps":
        cv2.ellipse(image, (x, 0), (24, 95), 0, 0, 360, (205, 205, 210), cv2.FILLED, cv2.LINE_AA)
    else:
        leg = np.array([[x, SIDE_PX - 70], [x + 35, SIDE_PX - 45], [x + 20, SIDE_PX - 12]], np.int32)
        cv2.polylines(image, [leg], False, (170, 150, 105), 5, cv2.LINE_AA)
