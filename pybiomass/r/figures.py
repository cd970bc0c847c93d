"""What R asks about figures. Each import is deferred, because plotnine is slow to load."""

from __future__ import annotations

import shutil
from typing import Any

from pybiomass.io.files import PathLike, atomic


def figure_bytes(figure: Any, width: float, height: float, dpi: float) -> bytearray:
    """A figure as a PNG file's contents, which R receives as a raw vector."""
    from pybiomass.plots.style import render

    return bytearray(render(figure, "png", width, height, dpi))


def ggplot_calls(figure: Any) -> dict[str, Any]:
    from pybiomass.r.ggplot import figure as translation

    return translation.ggplot_calls(figure)


def figure_format(path: PathLike, width: float | None, height: float | None, dpi: float) -> str:
    """Check the arguments with which R is to save a ggplot, as `save_figure` would."""
    from pybiomass.plots.style import checked_format

    return checked_format(path, width, height, dpi)


def copy_figure(source: str, path: PathLike) -> None:
    """Put the file that ggplot2 drew where the user asked for it."""
    with atomic(path) as scratch:
        shutil.copyfile(source, scratch)
