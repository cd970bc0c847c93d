"""Drawn photographs of trays, with animals of known place and area. The tests use them too."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

type Colour = tuple[int, int, int]

BROWN = (80, 55, 30)
INK = (15, 15, 15)
_CARD_COLOURS = [(200, 30, 30), (30, 160, 60), (30, 60, 200), (240, 220, 30), (200, 40, 180), (30, 190, 210)]


@dataclass
class Tray:
    """A picture that is drawn on, step by step."""

    width: int = 1200
    height: int = 900
    colour: Colour = (225, 228, 222)
    seed: int = 0
    animals: list[tuple[float, float, int]] = field(default_factory=list)  # x, y and area of each

    def __post_init__(self) -> None:
        self.pixels = np.full((self.height, self.width, 3), self.colour, np.uint8)
        self.taken = np.zeros((self.height, self.width), np.uint8)  # by the animals
        self.random = np.random.default_rng(self.seed)

    def dish(self, x: int, y: int, radius: int, colour: Colour, rim: Colour = (110, 110, 115)) -> None:
        cv2.circle(self.pixels, (x, y), radius, colour, cv2.FILLED)
        cv2.circle(self.pixels, (x, y), radius, rim, 8, cv2.LINE_AA)

    def animal(
        self,
        x: float,
        y: float,
        length: float = 60,
        shape: str = "beetle",
        colour: Colour = BROWN,
        angle: float | None = None,
    ) -> None:
        """`shape` is "oval", "beetle" (with legs), "ant", "worm" or "larva" (curled to a C). `angle` is in degrees."""
        reach = math.ceil(length)
        mask = _silhouette(shape, length, reach)
        turn = self.random.uniform(0, 360) if angle is None else angle
        mask = cv2.warpAffine(mask, cv2.getRotationMatrix2D((reach, reach), turn, 1), mask.shape) > 127
        rows, columns = mask.nonzero()
        rows = rows + round(y) - reach
        columns = columns + round(x) - reach
        inside = (rows >= 0) & (rows < self.height) & (columns >= 0) & (columns < self.width)
        self.pixels[rows[inside], columns[inside]] = colour
        self.taken[rows[inside], columns[inside]] = 1
        self.animals.append((columns.mean(), rows.mean(), len(rows)))

    def scatter(
        self,
        count: int,
        box: tuple[int, int, int, int],
        length: float = 60,
        shape: str = "beetle",
        colour: Colour = BROWN,
    ) -> None:
        """Animals of 70% to 130% of this length on a shaken grid, in the box of left, top, right and bottom."""
        left, top, right, bottom = box
        across = math.ceil(math.sqrt(count * (right - left) / (bottom - top)))
        cell = np.array([(right - left) / across, (bottom - top) / math.ceil(count / across)])
        for number in range(count):
            row, column = divmod(number, across)
            slack = np.maximum(cell - 1.5 * length, 0) * self.random.uniform(-0.5, 0.5, 2)
            x, y = (left, top) + cell * (column + 0.5, row + 0.5) + slack
            self.animal(x, y, length * self.random.uniform(0.7, 1.3), shape, colour)

    def grit(self, count: int, box: tuple[int, int, int, int], radius: int = 3) -> None:
        left, top, right, bottom = box
        for x, y, size in self.random.integers((left, top, 1), (right, bottom, radius + 1), (count, 3)).tolist():
            if not self.taken[max(y - 12, 0) : y + 12, max(x - 12, 0) : x + 12].any():
                cv2.circle(self.pixels, (x, y), size, (60, 55, 50), cv2.FILLED)

    def text(self, x: int, y: int, words: str, size: float = 1.0, colour: Colour = INK) -> None:
        cv2.putText(self.pixels, words, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, colour, 2, cv2.LINE_AA)

    def label(self, x: int, y: int, paper: Colour = (250, 250, 245)) -> None:
        self.pixels[y : y + 60, x : x + 240] = paper
        self.text(x + 12, y + 40, "Site 4, May")

    def scale_bar(self, x: int, y: int, thickness: int = 10, ticks: bool = False, colour: Colour = INK) -> None:
        self.pixels[y : y + thickness, x : x + 160] = colour
        if ticks:
            for tick in (x, x + 157):
                self.pixels[y - 8 : y + thickness + 8, tick : tick + 3] = colour
        self.text(x + 35, y - 16, "5 mm", colour=colour)

    def ruler(self, x: int, y: int) -> None:
        """Its ticks are printed on the floor itself."""
        self.pixels[y : y + 3, x : x + 402] = INK
        for step in range(41):
            self.pixels[y : y + (30 if step % 10 == 0 else 16), x + 10 * step : x + 10 * step + 2] = INK
        for number in range(5):
            self.text(x + 100 * number - 8, y + 60, str(number))

    def colour_card(self, x: int, y: int, gap: int = 0) -> None:
        greys = [(level, level, level) for level in range(20, 255, 45)]
        for number, colour in enumerate([*_CARD_COLOURS, *greys]):
            row, column = divmod(number, 4)
            top, left = y + row * (30 + gap), x + column * (30 + gap)
            self.pixels[top : top + 30, left : left + 30] = colour

    def photograph(self, shadow: float = 0, falloff: float = 0, blur: float = 0.8, noise: float = 2) -> np.ndarray:
        """`shadow` is the share of the light that the animals keep off, and `falloff` that lost in one corner."""
        light = np.ones((self.height, self.width), np.float32)
        if shadow:
            shade = cv2.GaussianBlur(np.roll(self.taken, (7, 7), (0, 1)).astype(np.float32), (0, 0), 4)
            light -= shadow * shade * (1 - self.taken)
        across = np.linspace(-0.4, 1, self.width, dtype=np.float32)
        down = np.linspace(-0.4, 1, self.height, dtype=np.float32)
        light *= 1 - falloff * (across**2 + down[:, None] ** 2) / 2
        image = cv2.GaussianBlur(self.pixels * light[..., None], (0, 0), blur)
        image += noise * self.random.standard_normal(image.shape, np.float32)
        return image.round().clip(0, 255).astype(np.uint8)

    def save(self, path: Path, **conditions: float) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(self.photograph(**conditions)).save(path, quality=90, compress_level=1)
        return path


def _silhouette(shape: str, length: float, centre: int) -> np.ndarray:
    """An animal that lies level, in the middle of a square."""
    mask = np.zeros((2 * centre + 1, 2 * centre + 1), np.uint8)

    def line(x: np.ndarray, y: np.ndarray, width: float) -> None:
        points = (centre + length * np.column_stack([x, y])).round().astype(np.int32)
        cv2.polylines(mask, [points], False, 255, max(round(width * length), 2))

    def oval(x: float, long: float, wide: float) -> None:
        cv2.ellipse(mask, ((centre + x * length, centre), (long * length, wide * length), 0), 255, cv2.FILLED)

    along = np.linspace(-0.5, 0.5, 40)
    if shape == "worm":
        line(along, 0.1 * np.sin(7 * along), 0.05)
    elif shape == "larva":
        line(0.3 * np.cos(4.5 * along), 0.3 * np.sin(4.5 * along), 0.16)
    elif shape == "ant":
        for x, long, wide in [(-0.3, 0.4, 0.27), (0.07, 0.36, 0.16), (0.37, 0.26, 0.22)]:
            oval(x, long, wide)
    else:
        oval(0, 1, 0.4)
    if shape in ("beetle", "ant"):
        for slant in (-0.25, 0, 0.25):
            line(np.array([slant, 0.2 * slant, slant]) + 0.05, np.array([-0.38, 0, 0.38]), 0.015)
    return mask


def _round_dish(bench: Colour, floor: Colour) -> Tray:
    tray = Tray(colour=bench)
    tray.dish(460, 450, 420, floor)
    tray.scatter(20, (180, 170, 740, 730))
    tray.label(920, 60)
    tray.scale_bar(940, 820)
    tray.colour_card(980, 400)
    return tray


def _cluttered() -> Tray:
    tray = Tray()
    tray.scatter(24, (40, 160, 1160, 700))
    tray.grit(300, (40, 160, 1160, 700))
    tray.label(40, 40)
    tray.label(320, 40, paper=tray.colour)
    tray.colour_card(640, 30)
    tray.colour_card(840, 20, gap=12)
    tray.scale_bar(40, 820)
    tray.scale_bar(280, 820, thickness=3, ticks=True)
    tray.ruler(700, 780)
    return tray


def _plain(shape: str, floor: Colour, animal: Colour = BROWN, length: float = 60, count: int = 30) -> Tray:
    tray = Tray(colour=floor)
    tray.scatter(count, (30, 30, 1170, 870), length, shape, animal)
    return tray


def _wells() -> Tray:
    tray = Tray(colour=(200, 200, 200))
    for x in (220, 600, 980):
        for y in (250, 640):
            tray.dish(x, y, 170, tray.colour)
            tray.animal(x, y, 170, "worm")
    tray.text(400, 50, "Plate 12 B")
    return tray


def _two_dishes() -> Tray:
    tray = Tray(colour=(60, 70, 60))
    for x in (300, 900):
        tray.dish(x, 450, 270, (230, 230, 225))
        tray.scatter(9, (x - 180, 270, x + 180, 630))
    return tray


def _wide_range() -> Tray:
    tray = Tray()
    tray.scatter(3, (30, 30, 1170, 480), 240)
    tray.scatter(20, (30, 500, 1170, 870), 32, "oval")
    return tray


def _pale_and_dark() -> Tray:
    tray = Tray()
    tray.scatter(15, (30, 30, 1170, 440))
    tray.scatter(15, (30, 460, 1170, 870), shape="larva", colour=(215, 200, 160))
    return tray


def touching_pairs(shape: str = "oval") -> Tray:
    """Twelve single animals, and then four pairs: head to tail, in a V, in a T, and side by side."""
    tray = Tray()
    tray.scatter(12, (30, 30, 1170, 560), 70, shape)
    for x, (across, down, angle) in zip(
        range(150, 1200, 280), [(66, 0, 0), (48, -26, 60), (0, 46, 90), (8, 26, 0)], strict=True
    ):
        tray.animal(x, 720, 70, shape, angle=0)
        tray.animal(x + across, 720 + down, 70, shape, angle=angle)
    return tray


# Each kind of tray, and the conditions in which it is photographed.
SCENES = {
    "scan": (lambda: _plain("beetle", (255, 255, 255)), {"noise": 0, "blur": 0.5}),
    "dark floor": (lambda: _plain("larva", (22, 22, 28), (215, 205, 170)), {}),
    "blue floor": (lambda: _plain("beetle", (60, 110, 190)), {"shadow": 0.25}),
    "uneven light": (lambda: _plain("beetle", (225, 228, 222)), {"falloff": 0.5}),
    "shadows": (lambda: _plain("oval", (225, 228, 222)), {"shadow": 0.3}),
    "noise and blur": (lambda: _plain("oval", (160, 160, 160)), {"noise": 8, "blur": 2}),
    "ants": (lambda: _plain("ant", (225, 228, 222), INK, 80), {}),
    "black worms": (lambda: _plain("worm", (225, 228, 222), INK, 110), {}),
    "crowded": (lambda: _plain("oval", (225, 228, 222), length=32, count=400), {}),
    "large larvae": (lambda: _plain("larva", (225, 228, 222), length=330, count=4), {}),
    "pale and dark": (_pale_and_dark, {}),
    "large and small": (_wide_range, {}),
    "labels, cards, bars and grit": (_cluttered, {}),
    "dish on a dark bench": (lambda: _round_dish((70, 50, 35), (230, 230, 225)), {"falloff": 0.2}),
    "clear dish on paper": (lambda: _round_dish((230, 230, 225), (230, 230, 225)), {"shadow": 0.2}),
    "two dishes": (_two_dishes, {}),
    "touching": (touching_pairs, {}),
    "touching, with legs": (lambda: touching_pairs("beetle"), {"shadow": 0.2}),
    "wells": (_wells, {}),
}
