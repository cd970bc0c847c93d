"""Figures as files."""

import plotnine as gg
import pytest
from PIL import Image

import pybiomass as pb
from pybiomass.plots.style import theme


def test_a_figure_is_saved_at_its_own_size_unless_told_otherwise(tmp_path):
    pb.save_figure(gg.ggplot() + theme(3, 2), tmp_path / "figure.png", width=4, dpi=50)
    assert Image.open(tmp_path / "figure.png").size == (200, 100)


@pytest.mark.parametrize("name", ["width", "height", "dpi"])
def test_a_size_must_be_positive(tmp_path, name):
    with pytest.raises(pb.InputError, match=f"`{name}`"):
        pb.save_figure(gg.ggplot(), tmp_path / "figure.png", **{name: 0})
