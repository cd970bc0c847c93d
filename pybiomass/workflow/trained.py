"""From chosen frames to a trained network. PyTorch is imported only here, and only when it is needed."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.deep.framing import Framing
from pybiomass.deep.network import Network, Sample
from pybiomass.deep.runtime import choose_provider, optional
from pybiomass.errors import FitError, warn
from pybiomass.imaging.pixels import single_threaded_opencv
from pybiomass.parallel import map_threads, progress_bar
from pybiomass.stats.resampling import assign_folds
from pybiomass.training.recipe import Job


def framing_for(job: Job, follow: bool, span_px: int | None) -> Framing:
    choose_provider(job.device)  # the trained network must be able to run, too
    for module in ("torch", "timm", "onnxscript"):
        optional(module, "train")
    from pybiomass.training.networks import timm_config

    config = timm_config(job.encoder)[1]
    return Framing(job.recipe.side, list(config.mean), list(config.std), follow, span_px)


def validation_rows(job: Job, units: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """The rows that are set aside. A unit is never split, and each stratum gives its share."""
    count = len(np.unique(units))
    if count < 5:
        raise FitError(f"Too few rows: training needs at least 5 specimens or groups, and there are {count}.")
    return (
        assign_folds(units, strata, count, job.seed) * job.recipe.validation_share % 1
        >= 1 - job.recipe.validation_share - 1e-9
    )


def train_network(
    job: Job, framing: Framing, samples: list[Sample], targets: np.ndarray, validation: np.ndarray, classes: int = 0
) -> tuple[Network, dict[str, Any]]:
    """The network, and a record of its training. `targets` and `validation` have an entry for each sample."""
    from pybiomass.training.loop import Examples, train

    windows = np.empty((len(samples), len(samples[0].paths), framing.side, framing.side, 3), np.uint8)
    kept: list[int] = []
    with single_threaded_opencv(), progress_bar("Reading", len(samples), "frames") as bar:
        for index, found in enumerate(map_threads(lambda sample: list(map(framing.window, sample.paths)), samples)):
            if len(whole := [seen[0] for seen in found if seen and not seen[1]]) == len(found):
                windows[len(kept)] = whole
                kept.append(index)
            bar.update()
    if len(kept) < len(samples):
        warn(f"{len(samples) - len(kept)} images are not trained on: they cannot be read, or do not fit the window.")
    if min(validation[kept].sum(), (~validation[kept]).sum()) < 2:
        raise FitError("Too few rows: there are not enough readable images to train and to validate on.")
    metadata = np.array([sample.metadata for sample in samples], np.float32)
    trained = train(
        job, framing, Examples(windows[: len(kept)], metadata[kept], targets[kept], validation[kept]), classes
    )
    record = {"recipe": asdict(job.recipe), "history": trained.history, "export_error": trained.export_error}
    return Network(framing, graph=trained.graph, device=job.device), record | {"trained_on": trained.device}


def training_summary(record: dict[str, Any]) -> dict[str, Any]:
    """Columns for `glance`."""
    history: pd.DataFrame = record["history"]
    best = int(history["epoch"][history["validation_loss"].idxmin()])
    return record["recipe"] | {"best_epoch": best, **{name: record[name] for name in ("export_error", "trained_on")}}
