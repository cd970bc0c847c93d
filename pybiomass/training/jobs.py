"""From chosen frames to a trained network. PyTorch is imported only here, and only when it is needed."""

from __future__ import annotations

from dataclasses import asdict
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.deep.framing import Framing
from pybiomass.deep.network import Network, Sample
from pybiomass.deep.runtime import choose_provider
from pybiomass.deep.views import choose_views, image_table
from pybiomass.errors import FitError, InputError, optional, warn
from pybiomass.measuring.pixels import single_threaded_opencv
from pybiomass.parallel import map_threads, progress_bar
from pybiomass.stats.folds import stratified_share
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
    return stratified_share(units, strata, job.recipe.validation_share, job.seed)


def train_network(
    job: Job, framing: Framing, samples: list[Sample], targets: np.ndarray, validation: np.ndarray, kind: Any = None
) -> tuple[Network, dict[str, Any]]:
    """The network, and a record of its training. `targets` and `validation` have an entry for each sample.

    `kind` makes the network, if it is not the main paper's.
    """
    from pybiomass.training.loop import Examples, train

    windows, kept = _windows(framing, samples)
    if min(validation[kept].sum(), (~validation[kept]).sum()) < 2:
        raise FitError("Too few rows: there are not enough readable images to train and to validate on.")
    metadata = np.array([sample.metadata for sample in samples], np.float32)
    unlabelled = (
        _windows(framing, [Sample((path,)) for path in chain(*job.target)])[0] if job.target else windows[:0, :1]
    )
    if job.target and len(unlabelled) < 2:
        raise FitError("Too few rows: the images of `target` cannot be read, or do not fit the window.")
    examples = Examples(windows, metadata[kept], targets[kept], validation[kept], unlabelled)
    trained = train(job, framing, examples, kind)
    record = {
        "recipe": asdict(job.recipe),
        "history": trained.history,
        "n_target": len(unlabelled),
        "export_error": trained.export_error,
    }
    return Network(framing, graph=trained.graph, device=job.device), record | {"trained_on": trained.device}


def _windows(framing: Framing, samples: list[Sample]) -> tuple[np.ndarray, list[int]]:
    """The inputs of the samples that can be used, and which those are."""
    windows = np.empty((len(samples), len(samples[0].paths), framing.side, framing.side, 3), np.uint8)
    kept: list[int] = []
    with single_threaded_opencv(), progress_bar("Reading", len(samples), "frames") as bar:
        for index, found in enumerate(map_threads(lambda sample: sample.windows(framing), samples)):
            if len(whole := [seen[0] for seen in found if seen and not seen[1]]) == len(found):
                windows[len(kept)] = whole
                kept.append(index)
            bar.update()
    if len(kept) < len(samples):
        warn(f"{len(samples) - len(kept)} images are not trained on: they cannot be read, or do not fit the window.")
    return windows[: len(kept)], kept


def target_paths(target: pd.DataFrame | None, most: int) -> tuple[tuple[str, ...], ...]:
    """The frames of another domain that training is to be adapted to."""
    if target is None:
        return ()
    frames = image_table(target)
    if (chosen := choose_views(frames["specimen"].drop_duplicates(), frames, most)).empty:
        raise InputError("`target` has no images.")
    return tuple(tuple(paths) for _, paths in chosen.groupby("owner")["path"])


def with_target(
    network: Network, job: Job, like: Sample, features: np.ndarray, units: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The features and units that are familiar, with those of the images that the network was adapted to."""
    if not job.target:
        return features, units
    values = network.run([like._replace(paths=(path,) * len(like.paths)) for path in chain(*job.target)]).values
    owners = np.repeat(np.arange(len(job.target)), list(map(len, job.target)))
    own = pd.DataFrame(values[:, -features.shape[1] :])  # the metadata does not reach them
    other = own.groupby(owners).mean().dropna().to_numpy()
    return np.vstack([features, other]), np.append(units, -1 - np.arange(len(other)))


def training_summary(record: dict[str, Any]) -> dict[str, Any]:
    """Columns for `glance`."""
    history: pd.DataFrame = record["history"]
    best = int(history["epoch"][history["validation_loss"].idxmin()])
    return record["recipe"] | {
        "best_epoch": best,
        **{name: record[name] for name in ("n_target", "export_error", "trained_on")},
    }
