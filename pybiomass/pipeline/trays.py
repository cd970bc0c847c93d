"""The animals of a run on photographs of trays."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from pybiomass.errors import listed, quietly, warn
from pybiomass.io.outputs import results
from pybiomass.io.outputs.pictures import Pictures
from pybiomass.io.outputs.writer import Writer
from pybiomass.io.sheets import read_table
from pybiomass.measuring.columns import CENTROID
from pybiomass.measuring.frames import animals_on_trays
from pybiomass.measuring.origin import is_on_tray
from pybiomass.pipeline.request import Request


def tray_frames(request: Request, writer: Writer) -> pd.DataFrame:
    """The overlays are always drawn, since they are the only key to the animals' names."""
    overlays = Pictures(request.folder / results.OVERLAYS, "overlays", writer)
    frames = animals_on_trays(
        request.export, request.region, request.min_area_px, request.workers, request.scale, overlays
    )
    earlier = request.folder / "frames.csv"
    if writer.wrote(earlier):
        _warn_of_shifted_names(frames, earlier)
    return frames


def _warn_of_shifted_names(frames: pd.DataFrame, earlier_table: Path) -> None:
    """No option renumbers the animals. But a photograph may have been cropped or taken again."""
    with quietly():
        earlier = read_table(earlier_table)
    earlier = earlier[is_on_tray(earlier)]
    if earlier.empty:
        return
    pairs = frames.merge(earlier[["specimen", *CENTROID]], on="specimen", suffixes=("", "_earlier"))
    distance = np.hypot(*(pairs[name] - pairs[f"{name}_earlier"] for name in CENTROID))
    shifted = pairs["specimen"][distance > pairs["feret_px"] / 2]
    if not shifted.empty:
        warn(
            f"{listed(shifted)} lay elsewhere in the last run, and may be other animals now. Was the photograph "
            "changed? Check any weights and corrections under those names against the new overlays."
        )
