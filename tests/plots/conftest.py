import copy

import pytest

from pybiomass.r.ggplot.calls import kind_of


class Built:
    """A figure after plotnine has applied its scales and statistics, but before anything is drawn.

    On a log scale, the layers hold the base-10 logarithms.
    """

    def __init__(self, figure):
        self.figure = copy.deepcopy(figure)
        self.figure._build()
        self.layout = self.figure.layout

    def layers(self, geom):
        """The data of each layer with this geom, such as "point"."""
        return [layer.data for layer in self.figure.layers if kind_of(layer.geom) == f"geom_{geom}"]

    def layer(self, geom):
        (data,) = self.layers(geom)
        return data

    def xy(self, geom="point", panel=1):
        """The x and y of a layer's rows in one panel."""
        data = self.layer(geom)
        return data.loc[data["PANEL"] == panel, ["x", "y"]].to_numpy(float)

    def scale(self, aesthetic):
        return self.figure.scales.get_scales(aesthetic)

    def title(self, aesthetic):
        name = self.scale(aesthetic).name
        return getattr(self.figure.labels, aesthetic) if name is None else name

    @property
    def titles(self):
        return self.title("x"), self.title("y")

    @property
    def caption(self):
        return self.figure.labels.caption

    def ticks(self, axis):
        """The labels along the drawn "x" or "y" axis of the first panel, from the left or from the bottom."""
        return list(getattr(self.layout.panel_params[0], axis).labels)

    def panels(self, column):
        return list(self.layout.layout[column])


@pytest.fixture(scope="session")
def build():
    return Built
