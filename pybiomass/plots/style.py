"""What all figures share: theme, colours, labels and saving."""

from __future__ import annotations

import io
import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
import plotnine as gg

from pybiomass.errors import InputError, check_between, check_choice
from pybiomass.io.files import PathLike, as_path, atomic
from pybiomass.io.text import as_text

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000"]
BLUE, ORANGE, GREY = PALETTE[0], PALETTE[1], "#999999"
MOST_POINTS = 5000
_UNITS = {
    "px_s": "px/s",
    "mm_s": "mm/s",
    "mg_m2": "mg/m²",
    "mm2": "mm²",
    "px": "px",
    "mm": "mm",
    "mg": "mg",
    "ug": "µg",
    "g": "g",
}


def theme(width: float = 6.0, height: float = 3.8) -> Any:
    return gg.theme_bw(base_size=11) + gg.theme(
        figure_size=(width, height),
        panel_grid_minor=gg.element_blank(),
        strip_background=gg.element_rect(fill="#f2f2f2"),
        panel_spacing_x=0.035,
        legend_key=gg.element_blank(),
    )


def literal(text: object, most: int = 40) -> str:
    """Users' text, shortened, and safe from matplotlib's reading of $…$ as mathematics."""
    text = str(text)
    return (text if len(text) <= most else f"{text[: most - 1]}…").replace("$", r"\$")


def names(column: pd.Series) -> pd.Series:
    """A column of users' names as labels. Names that would be shortened alike are kept whole."""
    text = as_text(column).fillna("(unknown)")
    short = {name: literal(name) for name in text.unique()}
    return text.map(short if len(set(short.values())) == len(short) else {name: literal(name, 500) for name in short})


def axis_title(column: str) -> str:
    """'speed_px_s' as 'speed (px/s)'."""
    match = re.fullmatch(rf"(.+?)_({'|'.join(_UNITS)})", column)
    return literal(f"{match[1].replace('_', ' ')} ({_UNITS[match[2]]})" if match else column, 60)


def plain_numbers(breaks: Any) -> list[str]:
    return [f"{value:,.10g}" for value in breaks]


def log_axes(x: bool = True, y: bool = True) -> list[Any]:
    return [gg.scale_x_log10(labels=plain_numbers)] * x + [gg.scale_y_log10(labels=plain_numbers)] * y


def coloured(table: pd.DataFrame, by: str | None) -> tuple[pd.DataFrame, list[Any]]:
    """`table` with `shade`, and its colour scale. The commonest groups get colours, and the rest are grey."""
    if by is None or by not in table or table[by].nunique() < 2:
        return table.assign(shade="all"), [gg.scale_color_manual([BLUE], guide=None)]
    labels = names(table[by])
    shown = sorted(labels.value_counts().index[: len(PALETTE)])
    rest = [] if labels.isin(shown).all() else [f"{labels.nunique() - len(shown)} others"]
    shade = pd.Categorical(labels.where(labels.isin(shown), *rest) if rest else labels, shown + rest)
    colours = dict(zip(shown, PALETTE, strict=False)) | dict.fromkeys(rest, GREY)
    return table.assign(shade=shade), [gg.scale_color_manual(colours, name=literal(by))]


def thinned(table: pd.DataFrame) -> tuple[pd.DataFrame, Any]:
    """At most `MOST_POINTS` rows, and a caption that says so."""
    if table.empty:
        raise InputError("There are no rows with the values that this figure needs.")
    if len(table) <= MOST_POINTS:
        return table, gg.labs()
    chosen = np.sort(np.random.default_rng(0).choice(len(table), MOST_POINTS, replace=False))
    return table.iloc[chosen], gg.labs(caption=f"A random {MOST_POINTS:,} of {len(table):,} points")


def render(
    figure: Any, form: str = "png", width: float | None = None, height: float | None = None, dpi: float = 150
) -> bytes:
    """A figure as the bytes of a file. No window is opened, whatever matplotlib's backend."""
    import matplotlib
    from matplotlib import pyplot

    if not isinstance(figure, gg.ggplot):
        raise InputError(f"`figure` must be one plotnine figure, not {type(figure).__name__}.")
    if not pyplot.get_fignums() and not pyplot.isinteractive():
        matplotlib.use("agg", force=False)
    size = figure.theme.getp("figure_size")
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about glyphs that the font lacks, and rows outside a scale
        figure.save(
            buffer,
            format=form,
            width=width or size[0],
            height=height or size[1],
            dpi=dpi,
            verbose=False,
            limitsize=False,
        )
    return buffer.getvalue()


def save_figure(
    figure: Any, path: PathLike, width: float | None = None, height: float | None = None, dpi: float = 300
) -> None:
    """Save a figure as PNG, SVG or PDF.

    Parameters
    ----------
    figure
        A plotnine figure.
    path
        The file, whose suffix gives the format.
    width, height
        In inches; the figure's own by default.
    dpi
        The resolution of a PNG.
    """
    suffix = as_path(path).suffix.lower()
    check_choice("path's suffix", suffix, [".png", ".svg", ".pdf"])
    for name, value, most in (("width", width, 100), ("height", height, 100), ("dpi", dpi, 2401)):
        check_between(name, 1 if value is None else value, 0, most)
    data = render(figure, suffix[1:], width, height, dpi)
    with atomic(path) as scratch:
        scratch.write_bytes(data)
