"""Finding and measuring a scale bar, on simulated photographs."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from pybiomass.measuring.segment import scale_bars, segment
from pybiomass.measuring.window import coarse_grid

BAR_PX = 200
STYLES = ["plain", "thin", "ticks", "boxed", "tilted", "upright"]


def photograph(style, animal_px=40, paper=(225, 222, 215), ink=(10, 10, 10)):
    """An animal that is `animal_px` long, beside a captioned bar."""
    bar = Image.new("RGB", (800, 600), paper)
    pen = ImageDraw.Draw(bar)
    if style == "boxed":
        pen.rectangle((520, 480, 779, 579), fill="white")
        ink = "black"
    pen.rectangle((550, 550, 549 + BAR_PX, 551 if style == "thin" else 559), fill=ink)
    if style == "ticks":
        for left in (550, 648, 546 + BAR_PX):
            pen.rectangle((left, 540, left + 3, 569), fill=ink)
    pen.text((650, 530), "5 mm", fill=ink, font=ImageFont.load_default(44), anchor="ms")
    if style == "tilted":
        bar = bar.rotate(3, Image.Resampling.BILINEAR, center=(650, 555), fillcolor=paper)
    if animal_px:
        ImageDraw.Draw(bar).ellipse((300, 250, 299 + animal_px, 249 + animal_px // 3), fill=(130, 90, 50))
    image = np.asarray(bar, float)
    if style == "upright":
        image = image.copy()
        image[470:] = paper
        image[300 : 300 + BAR_PX, 740:750] = ink
    grain = np.random.default_rng(0).normal(0, 2, image.shape)
    return (cv2.GaussianBlur(image, (0, 0), 0.7) + grain).clip(0, 255).round().astype(np.uint8)


COLOURS = [{}, {"paper": (25, 25, 30), "ink": (250, 250, 250)}, {"paper": (150, 160, 170), "ink": (255, 255, 0)}]


@pytest.mark.parametrize("colours", COLOURS)
@pytest.mark.parametrize("style", STYLES)
def test_the_bar_is_measured_and_is_not_the_animal(style, colours):
    image = photograph(style, **colours)
    (bar,) = scale_bars(coarse_grid(image))
    assert bar.length_px == pytest.approx(BAR_PX, abs=1)
    found = segment(image)
    assert found.mask.shape[1] - 2 == pytest.approx(40, abs=1)
    assert found.rival_area < 50


@pytest.mark.parametrize("style", STYLES)
def test_a_bar_alone_is_an_empty_photograph(style):
    assert segment(photograph(style, animal_px=0)) is None


@pytest.mark.parametrize("colour", [(10, 10, 10), (130, 90, 50)])
@pytest.mark.parametrize("thickness", [6, 12, 40])
def test_a_straight_worm_is_no_bar(thickness, colour):
    image = np.full((300, 400, 3), 230, np.uint8)
    cv2.line(image, (60, 40), (300, 40), colour, thickness, cv2.LINE_AA)
    assert segment(image).mask.shape[1] > 240
