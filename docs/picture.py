"""Draw the README's picture from a demo: four outlined animals beside a figure of held-out estimates.

Usage: pybiomass demo && python docs/picture.py pybiomass-demo
"""

import io
import sys
from pathlib import Path

import pandas as pd
import plotnine as gg
from PIL import Image

import pybiomass as pb
from pybiomass.measuring.overlays import outlined
from pybiomass.plots.style import render

TILE_PX = 190
GAP_PX = 2
TILES_A_SIDE = 2
HEIGHT_PX = TILES_A_SIDE * TILE_PX
FIGURE_WIDTH_PX = 600
DPI = 100


def animal_tiles(frames: pd.DataFrame, specimens: pd.DataFrame) -> list[Image.Image]:
    """The first frame of the largest animal of each of the first taxa, with its outline."""
    largest = specimens.sort_values("area_px").groupby("taxon")["specimen"].last()
    first_frame = frames.groupby("specimen")["path"].first()
    paths = first_frame[largest.head(TILES_A_SIDE**2)]
    return [Image.fromarray(outlined(path, TILE_PX - GAP_PX)) for path in paths]


def accuracy_figure(specimens: pd.DataFrame) -> Image.Image:
    figure = pb.plot_predictions(pb.cross_validate(specimens)) + gg.labs(title="Simulated animals")
    png = render(figure, width=FIGURE_WIDTH_PX / DPI, height=HEIGHT_PX / DPI, dpi=DPI)
    return Image.open(io.BytesIO(png))


def main(results: Path) -> None:
    frames = pb.read_table(results / "frames.csv")
    specimens = pb.read_table(results / "specimens.csv")

    picture = Image.new("RGB", (HEIGHT_PX + FIGURE_WIDTH_PX, HEIGHT_PX), "white")
    for place, tile in enumerate(animal_tiles(frames, specimens)):
        row, column = divmod(place, TILES_A_SIDE)
        picture.paste(tile, (column * TILE_PX, row * TILE_PX))
    picture.paste(accuracy_figure(specimens), (HEIGHT_PX, 0))
    picture.save(Path(__file__).with_name("picture.jpg"), quality=90, subsampling=0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
