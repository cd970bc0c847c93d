"""The figure of two domains."""

import pandas as pd
from numpy.testing import assert_allclose

import pybiomass as pb
from pybiomass.plots.style import BLUE, ORANGE


def test_shapes_show_the_domain_and_colours_the_taxon(build):
    embedding = pd.DataFrame(
        {"x": [1, 2, 3], "y": [-1, 0, 4], "domain": ["source", "source", "target"], "taxon": ["ant", "bee", "ant"]}
    )
    figure = build(pb.plot_domains(embedding))
    assert_allclose(figure.xy(), [[1, -1], [2, 0], [3, 4]])
    assert list(figure.layer("point")["shape"]) == ["x", "x", "o"]
    assert list(figure.layer("point")["color"]) == [BLUE, ORANGE, BLUE]
    assert figure.titles == ("t-SNE 1", "t-SNE 2")
