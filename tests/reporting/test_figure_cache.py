"""A figure is drawn again if, and only if, it would look different."""

import matplotlib
import pandas as pd
import plotnine as gg
import pytest

from pybiomass.jobs import configured
from pybiomass.plots.style import render
from pybiomass.reporting import figure_cache


@pytest.fixture
def is_drawn(tmp_path):
    """Whether a figure has to be drawn, with a cache that lasts for the test."""

    def ask(figure):
        drawn = []

        def draw(figure):
            drawn.append(figure)
            return b"picture"

        assert figure_cache.drawn_once(figure, draw) == b"picture"
        return bool(drawn)

    with configured(tmp_path, None):
        yield ask


def dots(mass=2.0, taxon="Baetis", colour="red", title="mass"):
    points = pd.DataFrame({"x": [1.0, 2.0], "y": [1.0, mass], "taxon": ["Asellus", taxon]})
    colours = gg.scale_color_manual(["blue", colour])
    return gg.ggplot(points, gg.aes("x", "y", color="taxon")) + gg.geom_point() + colours + gg.labs(y=title)


def test_only_a_changed_figure_is_drawn_again(is_drawn):
    assert is_drawn(dots())
    assert not is_drawn(dots())
    assert is_drawn(dots(mass=2.000001))
    assert is_drawn(dots(taxon="Caenis"))
    assert is_drawn(dots(colour="green"))
    assert is_drawn(dots(title="length"))
    assert is_drawn(dots() + gg.scale_y_log10())
    assert is_drawn(dots() + gg.theme(figure_size=(3, 3)))


def test_other_settings_or_code_draw_it_again(is_drawn, monkeypatch):
    assert is_drawn(dots())
    with matplotlib.rc_context({"lines.antialiased": False}):
        assert is_drawn(dots())
    monkeypatch.setattr(figure_cache, "_software", lambda: "another release")
    assert is_drawn(dots())


def test_drawing_a_figure_leaves_the_key_of_the_next_as_it_was():
    with matplotlib.rc_context({"backend_fallback": True}):
        before = figure_cache._settings()
        render(dots(), dpi=20)
        assert figure_cache._settings() == before
