"""The pieces that a report is made of. All text in them is plain; the template escapes it."""

from __future__ import annotations

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from pybiomass.plots.style import render

OPEN_ROWS, MOST_ROWS = 30, 1500  # a longer table is folded; a still longer one is cut

Block = dict[str, Any]
Columns = dict[str, tuple[str, Callable[[Any], str]]]  # each one's heading and format; `str` marks words


@dataclass
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)


def number(value: float, digits: int = 3) -> str:
    """Significant digits, with no exponent for sizes that people meet."""
    if value == 0 or not 1e-5 <= abs(value) < 1e12:
        return f"{value:.{digits}g}"
    return f"{value:,.{max(digits - 1 - int(np.floor(np.log10(abs(value)))), 0)}f}"


def count(value: float) -> str:
    return f"{value:,.0f}"


def percent(value: float) -> str:
    return f"{value:z.1%}" if 0 < abs(value) < 0.0995 else f"{value:.0%}"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def span(table: pd.DataFrame, low: str, high: str) -> pd.Series:
    return (
        table[low].map(number, na_action="ignore").astype("str")
        + " to "
        + table[high].map(number, na_action="ignore").astype("str")
    )


def words(*names: str | None) -> Columns:
    return {name: (name, str) for name in names if name}


def text(*sentences: str) -> Block:
    return {"kind": "text", "text": " ".join(sentences)}


def bullets(items: list[str]) -> Block:
    return {"kind": "list", "entries": items}


def table(rows: pd.DataFrame, caption: str, columns: Columns) -> Block:
    """Those of `columns` that `rows` has."""
    shown = {name: column for name, column in columns.items() if name in rows and rows[name].notna().any()}
    cells = [
        ["–" if pd.isna(value) else form(value) for value in rows[name].iloc[:MOST_ROWS]]
        for name, (_, form) in shown.items()
    ]
    cut = f" The first {MOST_ROWS:,} of {len(rows):,} rows." if len(rows) > MOST_ROWS else ""
    head = [{"title": title, "words": form is str} for title, form in shown.values()]
    return {
        "kind": "table",
        "caption": caption + cut,
        "head": head,
        "rows": list(zip(*cells, strict=True)),
        "folded": len(rows) > OPEN_ROWS,
    }


def embedded(image: Image.Image, form: str) -> str:
    image.save(buffer := io.BytesIO(), form, quality=85, subsampling=0)
    return f"data:image/{form};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def figures(*captioned: tuple[Any, str]) -> Block:
    """plotnine figures with their captions, side by side where the page is wide."""
    drawn = []
    for figure, caption in captioned:
        image = Image.open(io.BytesIO(render(figure, dpi=140))).convert("RGB")
        drawn.append(
            {"source": embedded(image, "png"), "caption": caption, "width": image.width, "height": image.height}
        )
    return {"kind": "figures", "figures": drawn}
