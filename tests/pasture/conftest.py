"""Simulated quadrats. Tests must not change them."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import pybiomass as pb

GREEN_STRAW_AND_EARTH = np.uint8([(60, 140, 40), (200, 180, 120), (90, 60, 40)])


@pytest.fixture(scope="session")
def sward(tmp_path_factory):
    """A folder of 40 photographs from 8 dates, whose masses follow their cover, and their table, wide.csv."""
    folder = tmp_path_factory.mktemp("sward")
    rng = np.random.default_rng(0)
    rows = []
    for number in range(40):
        shares = rng.dirichlet([2, 2, 2])
        patches = rng.choice(3, (16, 32), p=shares).repeat(4, axis=0).repeat(4, axis=1)
        name = f"{number:03}.png"
        Image.fromarray(GREEN_STRAW_AND_EARTH[patches]).save(folder / name)
        grass, dead = 100 * shares[:2] * rng.normal(1, 0.05, 2)
        rows.append({"photo": name, "Date": f"2020-01-{number % 8 + 1:02}", "grass (g)": grass, "dead (g)": dead})
    pd.DataFrame(rows).to_csv(folder / "wide.csv", index=False)
    return folder


@pytest.fixture(scope="session")
def photographed(sward):
    return pb.read_pasture(sward / "wide.csv")


@pytest.fixture(scope="session")
def encoder_model(photographed):
    return pb.fit_pasture(photographed, encoder="resnet18", post_process=False)


@pytest.fixture(scope="session")
def supplied():
    """60 quadrats from 6 sites, with two features in place of photographs."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 2)), columns=["feature_1", "feature_2"])
    return table.assign(
        image=[f"q{number:02}" for number in range(60)],
        site=list("abcdef") * 10,
        green_g=(6 + table.feature_1 + rng.normal(0, 0.3, 60)) ** 2,
        dead_g=(4 + table.feature_2 + rng.normal(0, 0.3, 60)) ** 2,
    )


@pytest.fixture(scope="session")
def supplied_model(supplied):
    return pb.fit_pasture(supplied)
