"""Draw the README's picture from a demo.

Usage: pybiomass demo && python docs/picture.py pybiomass-demo
"""

import io
import sys
from pathlib import Path

import plotnine
from PIL import Image

import pybiomass as pb
from pybiomass.measuring.overlays import outlined
from pybiomass.plots.style import render

SIDE = 190
frames, specimens = (pb.read_table(Path(sys.argv[1]) / f"{name}.csv") for name in ("frames", "specimens"))
figure = pb.plot_predictions(pb.cross_validate(specimens)) + plotnine.labs(title="Simulated animals")
picture = Image.new("RGB", (2 * SIDE + 600, 2 * SIDE), "white")
picture.paste(Image.open(io.BytesIO(render(figure, width=6, height=3.8, dpi=100))), (2 * SIDE, 0))
for place, name in enumerate(specimens.sort_values("area_px").groupby("taxon")["specimen"].last()[:4]):
    path = frames["path"][frames["specimen"] == name].iloc[0]
    picture.paste(Image.fromarray(outlined(path, SIDE - 2)), (place % 2 * SIDE, place // 2 * SIDE))
picture.save(Path(__file__).with_name("picture.jpg"), quality=90, subsampling=0)
