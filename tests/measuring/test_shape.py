"""The size and shape of a silhouette."""

import math

import cv2
import numpy as np
import pytest
import skimage.measure
from hypothesis import given
from hypothesis import strategies as st

from pybiomass.measuring.segment import Silhouette, segment
from pybiomass.measuring.shape import Shape, shape


def test_a_rectangle_with_a_hole_by_hand():
    mask = np.zeros((7, 11), np.uint8)
    mask[1:6, 1:10] = 1  # 5 high and 9 wide
    mask[3, 5] = 0
    found = shape(Silhouette(mask, left=100, top=200, touches_edge=False, rival_area=0))
    assert found.area_px == 44
    assert found.filled_area_px == 45
    assert found.feret_px == pytest.approx(math.hypot(9, 4))
    assert (found.centroid_x_px, found.centroid_y_px) == (105, 203)


def test_the_perimeter_of_a_rectangle_runs_through_the_centres_of_its_border_pixels():
    mask = np.pad(np.ones((5, 9), np.uint8), 1)
    assert shape(Silhouette(mask, 0, 0, False, 0)).perimeter_px == 2 * (4 + 8)


@given(st.integers(0, 10_000))
def test_every_measure_agrees_with_regionprops(seed):
    rng = np.random.default_rng(seed)
    image = np.zeros((200, 200, 3), np.uint8)
    corners = rng.integers(10, 190, (5, 2)).astype(np.int32)
    cv2.polylines(image, [corners], isClosed=True, color=(255, 255, 255), thickness=int(rng.integers(4, 20)))
    silhouette = segment(image)
    (region,) = skimage.measure.regionprops(silhouette.mask)
    row, column = region.centroid
    assert shape(silhouette) == Shape(
        area_px=region.area,
        filled_area_px=pytest.approx(region.area_filled, rel=0.02),
        perimeter_px=region.perimeter,
        feret_px=pytest.approx(region.feret_diameter_max, abs=1),
        centroid_x_px=silhouette.left + column,
        centroid_y_px=silhouette.top + row,
    )
