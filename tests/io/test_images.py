"""Image files of every kind."""

import numpy as np
import pytest
from PIL import Image

import pybiomass as pb
from pybiomass.io.images import read_image


def rectangle_of_2000_px(mode):
    grey = np.full((120, 160), 60, np.uint8)
    grey[30:70, 40:90] = 200
    if mode == "I;16":
        return Image.fromarray(grey.astype(np.uint16) * 257)
    return Image.fromarray(grey).convert(mode)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        ("L", "png"),
        ("LA", "png"),
        ("RGBA", "png"),
        ("P", "png"),
        ("I;16", "png"),
        ("RGB", "tif"),
        ("I;16", "tif"),
        ("RGB", "bmp"),
    ],
)
def test_every_kind_of_image_gives_one_area(tmp_path, mode, suffix):
    rectangle_of_2000_px(mode).save(tmp_path / f"räka #1.{suffix}")
    assert list(pb.measure(tmp_path).area_px) == [2000]


def test_an_image_that_is_missing_or_cut_short_is_none(tmp_path):
    path = tmp_path / "image.png"
    assert read_image(np.nan) is None
    assert read_image(str(path)) is None
    rectangle_of_2000_px("RGB").save(path)
    path.write_bytes(path.read_bytes()[:60])
    assert read_image(str(path)) is None
