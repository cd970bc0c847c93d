"""The figure of two domains' features."""

from __future__ import annotations

import pandas as pd
import plotnine as gg

from pybiomass.errors import check_columns
from pybiomass.plots.labels import as_labels
from pybiomass.plots.parts import colours_by, drawn_from, thinned_figure
from pybiomass.plots.style import theme


def plot_domains(embedding: pd.DataFrame, by: str = "taxon") -> gg.ggplot:
    """A t-SNE map of two domains. Where a classifier sees past the domain, crosses and dots of one taxon lie together.

    Parameters
    ----------
    embedding
        A table from `embed_domains`. It needs `x`, `y`, `domain` and the column that `by` names.
    by
        The column that gives the colours, such as "domain".

    Returns
    -------
    A plotnine figure with a point for each row, or for a random 5,000, whose shape shows its domain.

    Notes
    -----
    t-SNE keeps neighbours together, but the sizes of clusters and the distances between them mean little.
    """
    check_columns(embedding, ["x", "y", "domain", by], "`embedding`")
    colours = colours_by(embedding, by)
    points = drawn_from(embedding, shade=colours.shade, domain=as_labels(embedding["domain"]))
    return (
        thinned_figure(points, gg.aes("x", "y", color="shade", shape="domain"))
        + gg.geom_point(size=1.5, alpha=0.7)
        + colours.scale
        + gg.scale_shape_manual(["x", "o"])
        + gg.labs(x="t-SNE 1", y="t-SNE 2")
        + theme(6, 4.4)
        + gg.theme(axis_text=gg.element_blank(), axis_ticks=gg.element_blank())
    )
