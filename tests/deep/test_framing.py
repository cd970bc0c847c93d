"""From an image file to a network's input."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

import pybiomass as pb
from pybiomass.deep.framing import Framing, Survey, survey

BACKGROUND = 40
ANIMAL = 220
AS_IT_IS = {"mean": [0, 0, 0], "std": [1, 1, 1]}


def draw(file, height, width, with_animal=True):
    """Save an image that holds an animal of 80 by 60 pixels, and return its path."""
    image = np.full((height, width, 3), BACKGROUND, np.uint8)
    if with_animal:
        image[60:140, 50:110] = ANIMAL
    Image.fromarray(image).save(file)
    return str(file)


def animal_area(window):
    return ((window.pixels[..., 0].astype(float) - BACKGROUND) / (ANIMAL - BACKGROUND)).sum()


@pytest.mark.parametrize("size", [(200, 150), (464, 464), (900, 300)])
@pytest.mark.parametrize("elastic", [False, True])
def test_a_fixed_span_keeps_the_scale(size, elastic, tmp_path):
    halving = Framing(112, **AS_IT_IS, follow=True, span_px=224, elastic=elastic)
    window = halving.window(draw(tmp_path / "a.png", *size))
    assert not window.cut
    assert animal_area(window) == pytest.approx(80 * 60 / 4, rel=0.01)


def test_an_elastic_input_is_the_animal_and_a_margin_in_whole_strides(tmp_path):
    framing = Framing(224, **AS_IT_IS, follow=True, span_px=224, elastic=True)
    assert framing.window(draw(tmp_path / "a.png", 464, 464)).pixels.shape == (96, 96, 3)


def test_an_animal_that_is_larger_than_the_window_is_cut(tmp_path):
    framing = Framing(64, **AS_IT_IS, follow=True, span_px=70)
    assert framing.window(draw(tmp_path / "a.png", 200, 200)).cut


def test_a_wide_image_is_halved_into_left_and_right(tmp_path):
    path = draw(tmp_path / "a.png", 200, 400)
    framing = Framing(100, **AS_IT_IS)
    assert animal_area(framing.window(path, half=0)) == pytest.approx(80 * 60 / 4)
    assert animal_area(framing.window(path, half=1)) == 0


def test_a_file_that_cannot_be_read_has_no_window(tmp_path):
    assert Framing(32, **AS_IT_IS).window(str(tmp_path / "missing.png")) is None


def test_each_colour_is_normalised_by_its_own_mean_and_std():
    framing = Framing(1, mean=[0, 0.2, 1], std=[1, 0.4, 0.5])
    white_pixel = np.full((1, 1, 1, 3), 255, np.uint8)
    normalised = framing.normalised(white_pixel)
    assert normalised.shape == (1, 3, 1, 1)
    np.testing.assert_allclose(normalised.ravel(), [1, 2, 0], rtol=1e-6)


def test_a_survey_sizes_the_window_for_the_animal(tmp_path):
    paths = [draw(tmp_path / "a.png", 300, 200), str(tmp_path / "missing.png")]
    # The mask is 82 pixels high with its margin, and the window is 1.25 times that.
    assert survey(paths) == Survey(worth_following=True, span_px=102, oblong=True)


def test_an_animal_that_fills_its_image_is_not_followed(tmp_path):
    path = tmp_path / "a.png"
    image = Image.new("RGB", (200, 200), "white")
    ImageDraw.Draw(image).ellipse([20, 60, 180, 140], "black")
    image.save(path)
    assert survey([str(path)]) == Survey(worth_following=False, span_px=200, oblong=False)


def test_a_survey_that_finds_no_animal_takes_the_whole_image(tmp_path):
    path = draw(tmp_path / "a.png", 200, 200, with_animal=False)
    assert survey([path]) == Survey(worth_following=False, span_px=200, oblong=False)


def test_a_survey_needs_an_image(tmp_path):
    with pytest.raises(pb.InputError, match="has an image that can be read"):
        survey([str(tmp_path / "missing.png")])
