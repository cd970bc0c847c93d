"""The figure of two domains' features."""

from __future__ import annotations

from typing import Any

import pandas as pd
import plotnine as gg

from pybiomass.errors import check_columns
from pybiomass.plots.style import coloured, theme, thinned


def plot_domains(embedding: pd.DataFrame, by: str = "taxon") -> Any:
    """A t-SNE map of two domains. Where a classifier sees past the domain, crosses and dots of one taxon lie together.

    Parameters
    ----------
    embedding
        A table from `embed_domains`.
    by
        The column that gives the colours, such as "domain".
    """
    check_columns(embedding, ["x", "y", "domain", by], "`embedding`")
    table, colours = coloured(thinned(embedding)[0], by)
    figure = gg.ggplot(table, gg.aes("x", "y", color="shade", shape="domain")) + gg.geom_point(size=1.5, alpha=0.7)
    bare = gg.theme(axis_text=gg.element_blank(), axis_ticks=gg.element_blank())
    return (
        figure + colours + gg.scale_shape_manual(["x", "o"]) + gg.labs(x="t-SNE 1", y="t-SNE 2") + theme(6, 4.4) + bare
    )
