"""Walls, bubbles, shadows and tight crops: the animal is measured, and nothing else. All drawings are simulated."""

import cv2
import numpy as np
import pandas as pd
import pytest
from skimage import draw

import pybiomass as pb
from pybiomass.io.images import read_image
from pybiomass.measuring.segment import segment

STEEL = (35, 66, 94)
OLIVE = (72, 87, 62)
PAPER = (215, 212, 208)
BROWN = (95, 60, 35)


def blank(colour, shape=(464, 464)):
    return np.full((*shape, 3), colour, float)


def ellipse(image, centre, radii, colour, rotation=0.0):
    """Draw it, and give its area."""
    rows, columns = draw.ellipse(*centre, *radii, shape=image.shape, rotation=rotation)
    image[rows, columns] = colour
    return len(rows)


def taken(image, blur=0.7, noise=1.5):
    """As a camera would record it."""
    grain = np.random.default_rng(0).normal(0, noise, image.shape)
    return (cv2.GaussianBlur(image, (0, 0), blur) + grain).clip(0, 255).round().astype(np.uint8)


def walled(left_px, right_px, slant=0.0, softness_px=1, darkness=0.65):
    rows, columns = np.mgrid[:464, :464]
    columns = columns - slant * (rows - 232)
    depth = np.maximum(left_px - columns if left_px else -99, columns - (463 - right_px) if right_px else -99)
    return blank(STEEL) * (1 - darkness * (depth / softness_px + 0.5).clip(0, 1))[..., None]


WALLS = {
    "thin": {"left_px": 5, "right_px": 0},
    "wide": {"left_px": 0, "right_px": 60},
    "both": {"left_px": 25, "right_px": 30},
    "slanting": {"left_px": 25, "right_px": 25, "slant": 0.03},
    "soft": {"left_px": 30, "right_px": 30, "softness_px": 30},
    "faint": {"left_px": 20, "right_px": 20, "darkness": 0.2},
    "bright": {"left_px": 12, "right_px": 12, "darkness": -1.0},
}


@pytest.mark.parametrize("sideways", [False, True])
@pytest.mark.parametrize("radii", [(12, 6), (150, 40)])
@pytest.mark.parametrize("wall", WALLS)
def test_a_wall_is_not_the_animal(wall, radii, sideways):
    image = walled(**WALLS[wall])
    area = ellipse(image, (230, 240), radii, OLIVE, rotation=0.4)
    found = segment(taken(image.swapaxes(0, 1).copy() if sideways else image))
    assert found.area == pytest.approx(area, rel=0.04)
    assert not found.touches_edge
    assert found.rival_area < 50


@pytest.mark.parametrize("wall", WALLS)
def test_walls_alone_are_an_empty_frame(wall):
    assert segment(taken(walled(**WALLS[wall]))) is None


@pytest.mark.parametrize(("centre", "radii"), [((230, 54), (60, 30)), ((230, 40), (130, 28)), ((60, 50), (62, 30))])
@pytest.mark.parametrize("wall", ["both", "slanting", "soft"])
def test_an_animal_against_a_wall_is_measured_without_it_and_flagged(wall, centre, radii):
    image = walled(**WALLS[wall])
    area = ellipse(image, centre, radii, OLIVE)
    found = segment(taken(image))
    assert found.area == pytest.approx(area, rel=0.05)
    assert found.touches_edge


def test_a_long_animal_along_the_side_is_no_wall():
    image = blank(STEEL)
    area = ellipse(image, (232, 20), (225, 20), OLIVE)
    assert segment(taken(image)).area == pytest.approx(area, rel=0.03)


@pytest.mark.parametrize("body", [(49, 80, 108), (55, 86, 112), (22, 52, 80)])
@pytest.mark.parametrize("radii", [(90, 30), (110, 12)])
def test_a_pale_body_with_a_bright_gut_is_whole(body, radii):
    image = blank(STEEL)
    area = ellipse(image, (230, 230), radii, body, rotation=0.6)
    ellipse(image, (230, 230), (0.7 * radii[0], 0.27 * radii[1]), (250, 240, 200), rotation=0.6)
    assert segment(taken(image)).area == pytest.approx(area, rel=0.07)


def test_the_glow_around_a_bright_animal_is_not_its_body():
    image = blank(STEEL)
    area = ellipse(image, (230, 230), (60, 20), (250, 240, 200))
    glowing = 0.85 * image + 0.15 * cv2.GaussianBlur(image, (0, 0), 20)
    assert segment(taken(glowing)).area == pytest.approx(area, rel=0.05)


@pytest.mark.parametrize("colour", [OLIVE, (20, 45, 70)])
def test_a_bubble_that_is_larger_than_the_animal_is_only_its_rival(colour):
    image = blank(STEEL)
    area = ellipse(image, (230, 300), (20, 8), colour)
    ellipse(image, (120, 120), (60, 60), (225, 225, 245))
    ellipse(image, (120, 120), (54, 54), (50, 80, 110))
    found = segment(taken(image))
    assert found.area == pytest.approx(area, rel=0.05)
    assert found.rival_area > area


def on_paper(wing=None, depth=0.3):
    """An animal with a soft shadow, and its mask."""
    animal = blank(0, (300, 400))
    ellipse(animal, (150, 200), (70, 30), 1, rotation=0.9)
    wings = blank(0, (300, 400))
    if wing is not None:
        ellipse(wings, (95, 215), (55, 18), 1, rotation=-0.3)
    shadow = cv2.GaussianBlur(np.roll(animal, (14, 12), (0, 1)), (0, 0), 6)
    image = blank(PAPER, (300, 400)) * (1 - depth * shadow)
    image = np.where(wings > 0, wing or 0, image)
    return np.where(animal > 0, BROWN, image), (animal + wings)[..., 0] > 0


@pytest.mark.parametrize("is_cropped", [False, True])
@pytest.mark.parametrize("wing", [None, (175, 172, 168)])
def test_a_shadow_is_left_out_and_a_grey_wing_is_kept(wing, is_cropped):
    image, mask = on_paper(wing)
    photograph = taken(image)
    if is_cropped:
        photograph = photograph[np.ix_(mask.any(axis=1), mask.any(axis=0))]
    assert segment(photograph).area == pytest.approx(mask.sum(), rel=0.05)


@pytest.mark.parametrize(("colour", "background"), [(BROWN, PAPER), ((230, 220, 180), (20, 20, 20)), (OLIVE, STEEL)])
@pytest.mark.parametrize(("radii", "rotation"), [((12, 7), 0), ((80, 25), 0), ((80, 15), 0.8), ((50, 50), 0)])
def test_a_tight_crop_gives_the_area_of_the_whole_photograph(colour, background, radii, rotation):
    image = blank(background, (200, 200))
    area = ellipse(image, (100, 100), radii, colour, rotation)
    mask = (image != background).any(axis=2)
    crop = taken(image)[np.ix_(mask.any(axis=1), mask.any(axis=0))]
    assert segment(crop).area == pytest.approx(area, rel=0.08)


def test_real_crops_agree_with_imagej(real_data):
    folder = real_data / "insect-crops"
    crops = pd.read_csv(folder / "crops.csv")
    found = [segment(read_image(str(folder / path))) for path in crops.path]
    assert None not in found
    error = abs([silhouette.area for silhouette in found] / crops.imagej_area_px - 1)
    assert (error <= 0.15).mean() >= 0.85
    assert (error > 0.5).mean() < 0.02


def test_real_crops_are_not_flagged_for_being_crops(real_data):
    crops = pd.read_csv(real_data / "insect-crops" / "crops.csv")[::10]
    specimens = pb.summarize(pb.measure(crops.assign(path=[str(real_data / "insect-crops" / p) for p in crops.path])))
    assert not specimens[["flag_edge", "flag_short_sequence", "flag_no_area"]].any(axis=None)


def test_an_animal_that_overflows_the_cameras_frame_is_flagged(measured):
    images = [blank(PAPER, (200, 200)) for _ in range(3)]
    for image, radii in zip(images, [(30, 10), (40, 15), (170, 30)], strict=True):
        ellipse(image, (100, 100), radii, BROWN, rotation=0.8)
    assert measured(*map(taken, images)).flag_edge.tolist() == [False, False, True]
