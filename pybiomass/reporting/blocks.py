"""The pieces that a report is made of. All text in them is plain; the template, page.html, escapes it."""

from __future__ import annotations

import base64
import io
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import pandas as pd
from PIL import Image

from pybiomass.plots.style import render
from pybiomass.reporting.figure_cache import drawn_once

OPEN_ROWS = 30  # a longer table is folded
MOST_ROWS = 1500  # a still longer one is cut
_HALF_PAGE_INCHES = 7.5  # the widest figure that can be read beside another

# Each column's heading, and the function that formats its values. Those with `str` are words, and are set to the left.
type Columns = dict[str, tuple[str, Callable[[Any], str]]]


@dataclass(frozen=True)
class Text:
    kind: str  # "text", "lead" for the headline, or "code"
    text: str


@dataclass(frozen=True)
class Bullets:
    kind: ClassVar[str] = "list"
    entries: list[str]


class Heading(NamedTuple):
    title: str
    words: bool


@dataclass(frozen=True)
class Table:
    kind: ClassVar[str] = "table"
    caption: str
    head: list[Heading]
    rows: list[tuple[str, ...]]
    folded: bool


class Picture(NamedTuple):
    source: str
    caption: str
    width: int
    height: int
    wide: bool  # too wide to be read in half of the page


@dataclass(frozen=True)
class Figures:
    kind: ClassVar[str] = "figures"
    figures: list[Picture]


class Tile(NamedTuple):
    source: str
    title: str
    caption: str


@dataclass(frozen=True)
class Tiles:
    kind: ClassVar[str] = "tiles"
    tiles: list[Tile]
    caption: str


type Block = Text | Bullets | Table | Figures | Tiles


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)


def number(value: float, digits: int = 3) -> str:
    """Significant digits, with no exponent for sizes that people meet."""
    if not 1e-5 <= abs(value) < 1e12:
        return f"{value:.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0)
    return f"{value:,.{decimals}f}"


def count(value: float) -> str:
    return f"{value:,.0f}"


def percent(value: float) -> str:
    """With a decimal below 10%."""
    return f"{value:z.1%}" if 0 < abs(value) < 0.0995 else f"{value:.0%}"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def formatted(values: pd.Series, form: Callable[[Any], str]) -> pd.Series:
    """As text; missing where the value is."""
    return values.map(form, na_action="ignore").astype("str")


def span(rows: pd.DataFrame, low: str, high: str) -> pd.Series:
    return formatted(rows[low], number) + " to " + formatted(rows[high], number)


def words(*names: str | None) -> Columns:
    """Columns of words, each under its own name."""
    return {name: (name, str) for name in names if name}


def text(*sentences: str) -> Text:
    return Text("text", " ".join(sentences))


def lead(sentence: str) -> Text:
    return Text("lead", sentence)


def code(source: str) -> Text:
    return Text("code", source)


def bullets(items: list[str]) -> Bullets:
    return Bullets(items)


def table(rows: pd.DataFrame, caption: str, columns: Columns, most_rows: int = MOST_ROWS) -> Table:
    """Those of `columns` in which `rows` has a value."""
    head = []
    cells = []
    for name, (title, form) in columns.items():
        if name in rows and rows[name].notna().any():
            head.append(Heading(title, words=form is str))
            cells.append(["–" if pd.isna(value) else form(value) for value in rows[name].iloc[:most_rows]])
    if len(rows) > most_rows:
        caption += f" The first {most_rows:,} of {len(rows):,} rows."
    return Table(caption, head, list(zip(*cells, strict=True)), folded=len(rows) > OPEN_ROWS)


def embedded(image: Image.Image, file_format: str) -> str:
    """An image as the text that stands for its address in a page."""
    return _as_address(_encoded(image, file_format), file_format)


def _encoded(image: Image.Image, file_format: str) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, file_format, quality=85, subsampling=0)
    return buffer.getvalue()


def _as_address(file: bytes, file_format: str) -> str:
    return f"data:image/{file_format};base64,{base64.b64encode(file).decode()}"


def _opaque_png(figure: Any) -> bytes:
    return _encoded(Image.open(io.BytesIO(render(figure, dpi=140))).convert("RGB"), "png")


def figures(*captioned: tuple[Any, str]) -> Figures:
    """plotnine figures with their captions, side by side where the page is wide."""
    pictures = []
    for figure, caption in captioned:
        png = drawn_once(figure, _opaque_png)
        width, height = Image.open(io.BytesIO(png)).size
        wide = figure.theme.getp("figure_size")[0] > _HALF_PAGE_INCHES
        pictures.append(Picture(_as_address(png, "png"), caption, width, height, wide))
    return Figures(pictures)
