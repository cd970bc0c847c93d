"""Count the animals on real and on drawn trays, and time a tray of 24 megapixels against its decoding.

    python benchmarks/trays.py [FOLDER OF PUBLIC DATA]

The times are of the processor, in one thread, and the best of several.
"""

from __future__ import annotations

import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from drawn_trays import SCENES, Tray
from scipy.spatial import KDTree

import pybiomass as pb
from pybiomass.errors import quietly
from pybiomass.io.images import read_image

REPEATS = 5


def animals_in(path: Path) -> pd.DataFrame:
    with quietly():
        return pb.measure(path, workers=1, specimen_from="object")


def real_counts(folder: Path) -> pd.DataFrame:
    trays = animals_in(folder / "trays").groupby("sample")
    return trays.agg(found=("specimen", "size"), touching=("flag_touching", "sum"), edge=("flag_edge", "sum"))


def drawn_counts(folder: Path) -> pd.DataFrame:
    rows = {}
    for name, (draw, conditions) in SCENES.items():
        tray = draw()
        found = animals_in(tray.save(folder / "drawn.jpg", **conditions))
        truth = np.array(tray.animals)
        _, nearest = KDTree(truth[:, :2]).query(found[["centroid_x_px", "centroid_y_px"]])
        errors = (found["area_px"] / truth[nearest, 2] - 1)[~found["flag_touching"]]
        rows[name] = {
            "drawn": len(truth),
            "found": len(found),
            "touching": found["flag_touching"].sum(),
            "worst area, %": round(100 * errors.abs().max()),
        }
    return pd.DataFrame(rows).T


def least_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def large_tray(folder: Path, suffix: str) -> str:
    tray = Tray(6000, 4000)
    tray.scatter(500, (100, 100, 5900, 3900), length=110)
    path = tray.save(folder / f"large{suffix}", falloff=0.2, noise=3)
    decoding = least_seconds(lambda: read_image(str(path)))
    measuring = least_seconds(lambda: animals_in(path))
    tracemalloc.start()
    count = len(animals_in(path))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return (
        f"{suffix}: {count} animals in {measuring:.2f} s, which is {measuring / decoding:.1f} times the decoding "
        f"({decoding:.2f} s), with {peak / 1e6:.0f} MB of arrays."
    )


def main() -> None:
    if len(sys.argv) > 1:
        print(real_counts(Path(sys.argv[1])), end="\n\n")
    with tempfile.TemporaryDirectory() as folder:
        print(drawn_counts(Path(folder)), end="\n\n")
        for suffix in (".jpg", ".png"):
            print(large_tray(Path(folder), suffix))


if __name__ == "__main__":
    main()
