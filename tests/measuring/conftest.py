import numpy as np
import pandas as pd
import pytest
from PIL import Image
from skimage import draw

import pybiomass as pb


def dusty_frame(colour=(72, 87, 62), background=(35, 66, 94), noise=1.5, radii=(30, 70)):
    """A dusty frame with a tilted ellipse, and the ellipse's area. With no colour, there is no ellipse."""
    rng = np.random.default_rng(0)
    image = np.full((464, 464, 3), background, float)
    for centre in rng.integers(5, 120, (12, 2)):
        image[draw.disk(centre, rng.uniform(1, 4))] = 200
    area = 0
    if colour is not None:
        rows, columns = draw.ellipse(240, 250, *radii, rotation=0.5)
        image[rows, columns] = colour
        area = len(rows)
    image += rng.normal(0, noise, image.shape)
    return image.clip(0, 255).round().astype(np.uint8), area


def one_track(positions, seconds=None, **columns):
    """The frames of one camera's view of one drop, ten a second unless `seconds` says otherwise."""
    if seconds is None:
        seconds = np.arange(len(positions)) / 10
    usual = {"specimen": "a", "camera": 1, "time": seconds, "position_px": positions, "area_px": 1000.0}
    return pd.DataFrame(usual | columns)


@pytest.fixture(scope="session")
def picture():
    return dusty_frame


@pytest.fixture(scope="session")
def track():
    return one_track


@pytest.fixture
def measured(tmp_path):
    """Save images as 0.png, 1.png and so on, and measure them as the frames of one specimen."""

    def save_and_measure(*images, suffix=".png"):
        paths = []
        for number, image in enumerate(images):
            if isinstance(image, np.ndarray):
                image = Image.fromarray(image)
            paths.append(tmp_path / f"{number}{suffix}")
            image.save(paths[-1])
        return pb.measure(pd.DataFrame({"path": paths, "specimen": 7, "lake": "x"}))

    return save_and_measure
