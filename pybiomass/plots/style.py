"""How all figures look, and how they become files."""

from __future__ import annotations

import io
import warnings

import plotnine as gg

from pybiomass.errors import InputError, check_between, check_choice
from pybiomass.io.files import PathLike, as_path, atomic
from pybiomass.plots.labels import plain_numbers

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE = "#0072B2"
ORANGE = "#E69F00"
PALETTE = [BLUE, ORANGE, "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000"]
GREY = "#999999"

_INCHES_LIMIT = 100
_DPI_LIMIT = 2401


def theme(width: float = 6.0, height: float = 3.8) -> gg.theme:
    """The theme of every figure, at a size in inches."""
    return gg.theme_bw(base_size=11) + gg.theme(
        figure_size=(width, height),
        panel_grid_minor=gg.element_blank(),
        strip_background=gg.element_rect(fill="#f2f2f2"),
        panel_spacing_x=0.035,
        legend_key=gg.element_blank(),
    )


def log_x() -> gg.scale_x_log10:
    return gg.scale_x_log10(labels=plain_numbers)


def log_y() -> gg.scale_y_log10:
    return gg.scale_y_log10(labels=plain_numbers)


def render(
    figure: gg.ggplot, form: str = "png", width: float | None = None, height: float | None = None, dpi: float = 150
) -> bytes:
    """A figure as the bytes of a file. No window is opened, whatever matplotlib's backend."""
    # Deferred: matplotlib is slow to load, and a figure that is only defined does not need it.
    import matplotlib
    from matplotlib import pyplot

    if not isinstance(figure, gg.ggplot):
        raise InputError(f"`figure` must be one plotnine figure, not {type(figure).__name__}.")
    if not pyplot.get_fignums() and not pyplot.isinteractive():
        matplotlib.use("agg", force=False)
    own_width, own_height = figure.theme.getp("figure_size")
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about glyphs that the font lacks, and rows outside a scale
        figure.save(
            buffer,
            format=form,
            width=width or own_width,
            height=height or own_height,
            dpi=dpi,
            verbose=False,
            limitsize=False,
        )
    return buffer.getvalue()


def save_figure(
    figure: gg.ggplot, path: PathLike, width: float | None = None, height: float | None = None, dpi: float = 300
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
        The resolution of a PNG, and of any part of an SVG or PDF that is drawn as pixels.
    """
    data = render(figure, checked_format(path, width, height, dpi), width, height, dpi)
    with atomic(path) as scratch:
        scratch.write_bytes(data)


def checked_format(path: PathLike, width: float | None, height: float | None, dpi: float) -> str:
    """The format that `path` asks for, such as "png", if a figure can be saved there at this size."""
    suffix = as_path(path).suffix.lower()
    check_choice("path's suffix", suffix, [".png", ".svg", ".pdf"])
    if width is not None:
        check_between("width", width, 0, _INCHES_LIMIT)
    if height is not None:
        check_between("height", height, 0, _INCHES_LIMIT)
    check_between("dpi", dpi, 0, _DPI_LIMIT)
    return suffix.removeprefix(".")
