import numpy as np
import pytest
from PIL import Image

import pybiomass as pb


@pytest.fixture(scope="session")
def seasons(tmp_path_factory):
    """For each layout, a folder with the simulated exports may and june, whose three animals have the same names."""
    roots = {}
    for layout in ("2021", "2024"):
        roots[layout] = tmp_path_factory.mktemp("seasons")
        for seed, name in enumerate(["may", "june"]):
            pb.simulate(roots[layout] / name, 3, layout=layout, frame_gap_s=0.4, faults=False, weighed=1, seed=seed)
    return roots


@pytest.fixture
def photograph():
    def save(path, side):
        """A dark square with an area of `side` squared."""
        image = np.full((120, 120, 3), 220, np.uint8)
        image[30 : 30 + side, 30 : 30 + side] = 40
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)

    return save
