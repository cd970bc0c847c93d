"""The quick geoms against plotnine's own, pixel by pixel."""

import io

import numpy as np
import pandas as pd
import plotnine as gg
import pytest
from PIL import Image

from pybiomass.plots.geoms import QuickBoxes, QuickSegments
from pybiomass.plots.style import render


@pytest.fixture(scope="module")
def animals():
    """Heavy tails give outliers. One box has a single animal."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"taxon": ["a", "b"] * 40, "side": ["x"] * 40 + ["y"] * 40, "mass": rng.standard_t(2, 80)})
    return pd.concat([table, pd.DataFrame({"taxon": ["c"], "side": ["x"], "mass": [1.0]})], ignore_index=True)


def share_that_differs(first, second):
    one, other = (np.asarray(Image.open(io.BytesIO(render(figure, dpi=60))), int) for figure in (first, second))
    return (np.abs(one - other).max(axis=2) > 50).mean()


@pytest.mark.parametrize("outliers", [{"outlier_size": 4}, {"outlier_shape": ""}])
def test_boxes_are_those_of_plotnine(animals, outliers):
    axes = gg.ggplot(animals, gg.aes("taxon", "mass", fill="side")) + gg.coord_flip()
    assert share_that_differs(axes + QuickBoxes(**outliers), axes + gg.geom_boxplot(**outliers)) < 0.0003


def test_segments_are_those_of_plotnine(animals):
    axes = gg.ggplot(animals.groupby("taxon", as_index=False).first(), gg.aes("mass", "taxon", xend=0, yend="taxon"))
    assert share_that_differs(axes + QuickSegments(), axes + gg.geom_segment()) == 0
