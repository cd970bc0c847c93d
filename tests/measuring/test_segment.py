"""Finding the animal in one frame."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pybiomass.measuring.masks import fill_holes
from pybiomass.measuring.segment import segment
from pybiomass.measuring.shape import shape


@pytest.mark.parametrize(
    ("colour", "background", "noise"),
    [
        ((72, 87, 62), (35, 66, 94), 1.5),
        ((10, 10, 10), (76, 69, 211), 4),
        ((230, 220, 180), (50, 43, 166), 8),
        ((40, 40, 40), (240, 240, 240), 0),
        ((255, 255, 255), (0, 0, 0), 0),
        ((90, 60, 10), (75, 62, 55), 2),
    ],
)
def test_bright_and_dark_animals_among_dust(picture, colour, background, noise):
    image, area = picture(colour, background, noise)
    assert shape(segment(image)).area_px == pytest.approx(area, rel=0.01)
    only_dust, _ = picture(None, background, noise)
    assert segment(only_dust) is None


def test_uneven_light_is_not_an_animal(picture):
    downwards = np.linspace(0.7, 1.3, 464)[:, None, None]
    across = 1 - 0.2 * np.linspace(-1, 1, 464)[None, :, None] ** 2

    def lit(image):
        return (image * downwards * across).clip(0, 255).astype(np.uint8)

    only_dust, _ = picture(None)
    assert segment(lit(only_dust)) is None
    image, area = picture()
    assert shape(segment(lit(image))).area_px == pytest.approx(area, rel=0.01)


def test_a_thin_leg_is_followed_out_of_the_first_window(picture):
    image, area = picture()
    image[240, 280:455] = (72, 87, 62)
    found = segment(image)
    assert found.left + found.mask.shape[1] > 450
    assert shape(found).area_px == pytest.approx(area + 150, abs=30)


def test_the_largest_object_is_the_animal_and_the_next_is_its_rival():
    image = np.zeros((200, 200, 3), np.uint8)
    image[20:50, 20:50] = 255
    image[100:140, 90:150] = 255
    image[160:175, 20:35] = 255
    found = segment(image)
    assert (found.left, found.top) == (89, 99)  # with the margin
    assert found.mask.sum() == 40 * 60
    assert 30 * 30 <= found.rival_area <= 32 * 32  # smoothing adds up to a pixel all round
    assert not found.touches_edge


def test_what_lies_in_a_hole_is_part_of_the_animal():
    image = np.zeros((200, 200, 3), np.uint8)
    image[50:150, 50:150] = 255
    image[60:140, 60:140] = 0
    image[85:115, 85:115] = 255
    found = segment(image)
    assert found.mask.sum() == 100 * 100 - 80 * 80 + 30 * 30
    assert found.rival_area == 0


def test_a_hole_is_closed_by_pixels_that_meet_at_their_corners():
    diamond = np.uint8([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    assert fill_holes(diamond).tolist() == [[0, 1, 0], [1, 1, 1], [0, 1, 0]]
    cup = np.uint8([[1, 0, 1], [1, 1, 1]])
    assert fill_holes(cup).tolist() == cup.tolist()


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 99))
def test_any_small_image_is_segmented_or_empty(height, width, seed):
    image = np.random.default_rng(seed).choice(np.uint8([0, 255]), (height, width, 3), p=[0.9, 0.1])
    found = segment(image, 1)
    assert found is None or 1 <= shape(found).area_px <= height * width
