"""The whole analysis, on simulated animals."""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import InputError, warn, whole_number
from pybiomass.io.files import PathLike, as_path, without_detours
from pybiomass.io.outputs.staging import contents
from pybiomass.pipeline.running import run
from pybiomass.synthetic.export import MARKER, simulate


def demo(
    out: PathLike = "pybiomass-demo", specimens: int = 80, seed: int = 0, *, overwrite: bool = False
) -> pd.DataFrame:
    """Simulate an export, and run the whole analysis on it.

    Parameters
    ----------
    out
        The folder for the results, and for the simulated export in `out`/export.
    specimens
        The number of simulated animals.
    seed
        The same seed gives the same animals.
    overwrite
        Whether to replace results of an earlier demo that you have edited.

    Returns
    -------
    The estimates, with a row for each simulated animal: `specimen`, `pred_median`, `pred_mean`, `pred_lower`,
    `pred_upper` and the flags.
    """
    specimens = whole_number("specimens", specimens, 15)
    seed = whole_number("seed", seed, 0)
    folder = without_detours(as_path(out, "out"))
    export = folder / "export"
    if (export / MARKER).exists():
        warn(f"The simulated export in '{export}' is used again. Delete it for a new one.")
    elif folder.is_file() or set(contents(folder)) - {export}:
        raise InputError(f"'{folder}' holds other files, which the demo might replace. Give it a new folder.")
    else:
        simulate(export, specimens, frame_gap_s=0.2, seed=seed)
    return run(export, folder, masses=export / "weights.csv", samples=export / "samples.csv", overwrite=overwrite)
