"""Figures that set held-out predictions beside the truth: of masses, and of taxa."""

from __future__ import annotations

import numpy as np
import pandas as pd
import plotnine as gg

from pybiomass.errors import check_choice, check_columns
from pybiomass.io.text import as_text
from pybiomass.plots.geoms import QuickBoxes
from pybiomass.plots.labels import as_labels, axis_title, percentages
from pybiomass.plots.parts import (
    MOST_GROUPS,
    colours_by,
    dots,
    drawn_from,
    group_column,
    grouped_figure,
    thinned_figure,
)
from pybiomass.plots.style import BLUE, GREY, ORANGE, log_x, log_y, theme

_DARK_TILE_SHARE = 0.55  # on a darker tile, the count is written in white
_LARGEST_MATRIX_INCHES = 16


def plot_predictions(held_out: pd.DataFrame, by: str | None = "taxon", residuals: bool = False) -> gg.ggplot:
    """Predicted against true mass, with the 1:1 line.

    Parameters
    ----------
    held_out
        A table from `cross_validate`. It needs `observed` and `pred_median`.
    by
        The column that gives the colours. A table with no `taxon` is drawn in one colour by default.
    residuals
        Whether to draw the ratio of predicted to true mass instead.

    Returns
    -------
    A plotnine figure with a point for each animal, or for a random 5,000. The scales are logarithmic if every value is
    positive.

    Examples
    --------
    >>> held_out = pd.DataFrame({"mass_mg": [1, 2, 4], "observed": [1, 2, 4], "pred_median": [1.2, 1.9, 4.4]})
    >>> pb.plot_predictions(held_out).labels.x
    'true mass (mg)'
    """
    check_choice("residuals", residuals, [True, False])
    rows = _with_both_values(held_out)
    title = _response_title(held_out)
    colours = colours_by(rows, group_column(rows, by))
    points = drawn_from(rows, x=rows["observed"], y=rows["pred_median"], shade=colours.shade)
    all_positive = (points[["x", "y"]] > 0).all(axis=None)

    if residuals:
        points["y"] = points["y"] / points["x"]
        reference = gg.geom_hline(yintercept=1, color=GREY)
        titles = gg.labs(x=f"true {title}", y="predicted ÷ true")
    else:
        reference = gg.geom_abline(color=GREY)
        titles = gg.labs(x=f"true {title}", y=f"predicted {title}")
    figure = thinned_figure(points, gg.aes("x", "y")) + reference + dots() + colours.scale + titles + theme()
    if all_positive:
        figure += [log_x(), log_y()]
    return figure


def plot_groups(held_out: pd.DataFrame, by: str = "taxon", predicted_by: str | None = None) -> gg.ggplot:
    """True and predicted masses side by side, for each group.

    Parameters
    ----------
    held_out
        A table from `cross_validate`. It needs `observed`, `pred_median` and the columns of groups.
    by
        The column of groups.
    predicted_by
        The column of predicted groups, such as "pred_taxon". Misidentified animals then count where they were put.

    Returns
    -------
    A plotnine figure with two box plots for each of the 30 commonest groups, on a log scale.
    """
    predicted_by = predicted_by or by
    rows = _with_both_values(held_out)
    check_columns(rows, [by, predicted_by])
    true = drawn_from(rows, group=as_text(rows[by]), value=rows["observed"], side="true")
    predicted = drawn_from(rows, group=as_text(rows[predicted_by]), value=rows["pred_median"], side="predicted")
    return (
        grouped_figure(pd.concat([true, predicted], ignore_index=True), _response_title(held_out))
        + QuickBoxes(gg.aes(fill="side"), outlier_size=0.5, size=0.3)
        + gg.scale_fill_manual({"true": BLUE, "predicted": ORANGE}, name=" ", breaks=["true", "predicted"])
    )


def plot_confusion(confusion: pd.DataFrame) -> gg.ggplot:
    """The confusion matrix, shaded by the share of each true taxon.

    Parameters
    ----------
    confusion
        A table from `confusion_matrix`. It needs `taxon`, `pred_taxon`, `n` and `share`.

    Returns
    -------
    A plotnine figure with a row of tiles for each true taxon. With up to 30 taxa, the tiles show their counts.
    """
    check_columns(confusion, ["taxon", "pred_taxon", "n", "share"])
    tiles = _confusion_tiles(confusion)
    taxa = len(tiles["named"].cat.categories)
    side = min(2.6 + 0.26 * taxa, _LARGEST_MATRIX_INCHES)
    figure = (
        gg.ggplot(tiles, gg.aes("named", "true"))
        + gg.geom_tile(gg.aes(fill="share"), color="#eeeeee")
        + gg.scale_fill_gradient(low="white", high=BLUE, limits=(0, 1), labels=percentages, name="share")
        + gg.labs(x="identified as", y="true taxon")
        + theme(side + 1, side)
        + gg.theme(axis_text_x=gg.element_text(angle=45, ha="right"))
    )
    if taxa <= MOST_GROUPS:
        counts = gg.geom_text(gg.aes(label="n", color="ink"), tiles[tiles["n"] > 0], size=8)
        figure += [counts, gg.scale_color_identity()]
    return figure


def _confusion_tiles(confusion: pd.DataFrame) -> pd.DataFrame:
    """A tile for each row. Both axes have every taxon, so that right answers lie on the diagonal from the top left."""
    # The two columns are labelled together, so that a long name is shortened alike in both.
    labels = as_labels(pd.concat([confusion["taxon"], confusion["pred_taxon"]], ignore_index=True))
    true, named = np.split(labels.to_numpy(), 2)
    taxa = sorted(labels.unique())
    share = confusion["share"].fillna(0).to_numpy()
    return drawn_from(
        confusion,
        true=pd.Categorical(true, taxa[::-1]),
        named=pd.Categorical(named, taxa),
        share=share,
        ink=np.where(share > _DARK_TILE_SHARE, "white", "black"),
    )


def _with_both_values(held_out: pd.DataFrame) -> pd.DataFrame:
    check_columns(held_out, ["observed", "pred_median"], "`held_out`")
    return held_out.dropna(subset=["observed", "pred_median"])


def _response_title(held_out: pd.DataFrame) -> str:
    """The title of the column that `observed` was copied from. Where that is unclear, `mass_mg` is the likeliest."""
    observed = held_out["observed"]
    copies = [name for name in held_out.columns if name != "observed" and held_out[name].equals(observed)]
    if len(copies) == 1:
        return axis_title(str(copies[0]))
    candidates = copies or list(held_out.columns)
    return axis_title("mass_mg") if "mass_mg" in candidates else "value"
