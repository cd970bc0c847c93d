"""The body measures, on drawn animals of known size and on a real larva."""

import math

import cv2
import numpy as np
import pandas as pd
import pytest
import skimage.draw
from drawn_animals import Animal, picture

import pybiomass as pb
from pybiomass.measuring.body import body
from pybiomass.measuring.body.choosing import frames_for_body

LIMBS = {"legs": 3, "antennae": True}
ANIMALS = [
    Animal("capsule", 30, 4, heading=20),
    Animal("capsule", 1500, 12, curl=200, heading=70, **LIMBS),
    Animal("capsule", 300, 10, curl=315, heading=10, legs=3),
    Animal("capsule", 400, 25, curl=120, heading=45),
    Animal("ellipse", 120, 1.5, heading=125, **LIMBS),
    Animal("ellipse", 200, 4, filaments=2, legs=7),
    Animal("tapered", 300, 8, curl=180, heading=200, **LIMBS),
    Animal("waisted", 250, 4, heading=300, **LIMBS),
    Animal("ellipse", 200, 3.5, heading=30, wings="clear", **LIMBS),
    Animal("capsule", 200, 5, heading=80, wings="clear", wing_angle=25, **LIMBS),
    Animal("capsule", 200, 5, heading=160, wings="dark", wing_angle=80, **LIMBS),
]


def blank():
    return np.zeros((300, 300), np.uint8)


def rod(value=1, thickness=40, start=40, stop=260, on=None):
    return cv2.line(blank() if on is None else on, (start, 150), (stop, 150), value, thickness)


@pytest.mark.parametrize("animal", ANIMALS, ids=str)
def test_drawn_animals_have_their_known_size(animal, tmp_path):
    cv2.imwrite(tmp_path / "animal.bmp", picture(animal, np.random.default_rng(0)))
    measured = pb.summarize(pb.measure(tmp_path, px_per_mm=10)).iloc[0]
    assert measured.body_length_mm == pytest.approx(animal.length / 10, rel=0.05)
    assert measured.body_width_mm == pytest.approx(animal.width / 10, rel=0.15)
    assert measured.body_area_mm2 == pytest.approx(animal.area / 100, rel=0.1)
    assert measured.body_volume_mm3 == pytest.approx(animal.volume / 1000, rel=0.15)


def test_a_disc_is_a_ball():
    mask = blank()
    mask[skimage.draw.disk((150, 150), 100)] = 1
    np.testing.assert_allclose(body(mask), [200, 200, math.pi * 100**2, 4 / 3 * math.pi * 100**3], rtol=0.04)


@pytest.mark.parametrize("degrees", [0, 20, 45])
@pytest.mark.parametrize("width", [20, 90])
def test_a_rectangle_is_a_cylinder(degrees, width):
    corners = cv2.boxPoints(((150, 150), (200, width), degrees))
    measured = body(skimage.draw.polygon2mask((300, 300), corners + 0.5).astype(np.uint8))
    assert measured.body_length_px == pytest.approx(200, rel=0.05)
    assert measured.body_volume_px == pytest.approx(200 * math.pi * width**2 / 4, rel=0.15)


def test_a_curl_whose_ends_touch_is_not_filled_in():
    mask = cv2.ellipse(blank(), (150, 150), (80, 80), 0, 10, 350, 1, 30)
    assert body(mask).body_length_px == pytest.approx(80 * math.radians(340) + 30, rel=0.05)


def test_a_highlight_is_part_of_the_body():
    np.testing.assert_allclose(body(rod(0, 12, 100, 180, on=rod())), body(rod()), rtol=0.02)


@pytest.mark.parametrize(
    "dark_part", [(40, 40, 60), (40, 40, 170), (10, 40, 260)], ids=["head", "head and thorax", "gut"]
)
def test_a_pale_body_is_not_taken_for_wings(dark_part):
    np.testing.assert_allclose(body(rod(), rod(180, *dark_part, on=rod(75))), body(rod()))


def test_any_blot_has_a_body():
    random = np.random.default_rng(0)
    for _ in range(150):
        noise = cv2.GaussianBlur(random.random(random.integers(1, 80, 2)), (0, 0), random.uniform(0.1, 5))
        mask = np.pad(noise >= np.quantile(noise, random.random()), 1).astype(np.uint8)
        sizes = np.array(body(mask, mask * random.choice([40, 200], mask.shape).astype(np.uint8)))
        assert np.isfinite(sizes).all()
        assert (sizes > 0).all()


def test_the_real_larva_is_as_long_in_each_frame_of_a_camera(real_data):
    frames = pb.measure(real_data / "biodiscover/frames/larva", specimen_from="folder")
    lengths = frames.groupby("camera").body_length_px
    assert (lengths.std() / lengths.mean() < 0.05).all()
    assert (frames.body_length_px / frames.feret_px).min() > 1.2


def test_a_few_frames_of_each_track_are_chosen_and_every_photograph():
    chosen = frames_for_body(pd.Series([0] * 20 + [1] * 20 + [2, 3, 4]))
    assert np.flatnonzero(chosen).tolist() == [5, 15, 25, 35, 40, 41, 42]


def views(**columns):
    """A flat animal, 100 long and 40 by 10 across, which points partly at the second camera."""
    table = {"specimen": "a", "camera": ["1", "2"], "area_px": [4000, 600], "filled_area_px": [4000, 600]}
    table |= {"body_length_px": [100, 60], "body_width_px": [40, 10], "body_area_px": [4000, 600]}
    return pd.DataFrame(table | {"body_volume_px": np.pi / 4 * np.array([100 * 40**2, 60 * 10**2])} | columns)


def test_two_cameras_give_the_whole_length_and_the_volume_of_a_flat_body():
    specimen = pb.summarize(views()).iloc[0]
    assert specimen.body_length_px == 100
    assert specimen.body_volume_px == pytest.approx(np.pi / 4 * 100 * 40 * 10)


def test_a_corrected_size_outdates_the_rest_of_the_body():
    def corrected(**size):
        corrections = pd.DataFrame([{"specimen": "a", "reason": "a bubble", **size}])
        return pb.summarize(views(), corrections=corrections, px_per_mm=10).filter(regex="^body_").iloc[0].dropna()

    assert corrected(area_px=900).empty
    assert corrected(body_length_mm=7).to_dict() == {"body_length_px": 70, "body_length_mm": 7}


@pytest.mark.parametrize("area", [[1000, 150], [8000, 1200]])
def test_an_area_that_was_typed_over_outdates_the_body(area):
    assert pb.summarize(views(area_px=area)).body_length_px.isna().all()


def test_a_table_with_no_body_measures_gains_none():
    frames = pb.read_frames(pd.DataFrame({"specimen": ["a"], "area_px": 100}), px_per_mm=10)
    assert pb.summarize(frames).filter(regex="^body_").columns.empty
