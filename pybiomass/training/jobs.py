"""From chosen frames to a trained network. This module loads PyTorch only when a run needs it."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from pybiomass.deep.framing import Framing
from pybiomass.deep.network import Network, Sample
from pybiomass.deep.runtime import choose_provider
from pybiomass.deep.views import choose_views, image_table
from pybiomass.errors import FitError, InputError
from pybiomass.extras import optional
from pybiomass.stats.folds import stratified_share
from pybiomass.training.examples import read_examples
from pybiomass.training.recipe import Job

if TYPE_CHECKING:
    from pybiomass.training.networks import NetworkClass

_LEAST_UNITS = 5
_EPOCH_SHARE = 0.1  # of the units that are not tested on, to choose the epoch


def framing_for(job: Job, follow: bool, span_px: int | None) -> Framing:
    """The framing that the job's encoder takes. Its window may `follow` the animal, and may have a fixed side.

    This is the first step of a run, so it also finds whether the libraries, the device and the encoder are there.
    """
    choose_provider(job.device)  # the trained network must be able to run there, too
    for module in ("torch", "timm", "onnxscript"):
        optional(module, "train")
    from pybiomass.training.networks import timm_encoder  # deferred, because it loads PyTorch

    config = timm_encoder(job.encoder).config
    return Framing(job.recipe.side, list(config.mean), list(config.std), follow, span_px)


def validation_rows(job: Job, units: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Whether each row is set aside. A unit is never split, and each stratum gives its share."""
    count = len(np.unique(units))
    if count < _LEAST_UNITS:
        raise FitError(
            f"Too few rows: training needs at least {_LEAST_UNITS} specimens or groups, and there are {count}."
        )
    return stratified_share(units, strata, job.recipe.validation_share, job.seed)


def epoch_rows(job: Job, units: np.ndarray, strata: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """Whether each row chooses the epoch. No `tested` one does, since the choice flatters those that made it."""
    rest = ~tested
    share_of_one_unit = 1 / len(np.unique(units[rest]))
    chooses = np.zeros(len(units), bool)
    chooses[rest] = stratified_share(units[rest], strata[rest], max(_EPOCH_SHARE, share_of_one_unit), job.seed)
    return chooses


class TrainedNetwork(NamedTuple):
    network: Network
    record: dict[str, Any]


def train_network(
    job: Job,
    framing: Framing,
    samples: list[Sample],
    targets: np.ndarray,
    validation: np.ndarray,
    kind: NetworkClass | None = None,
) -> TrainedNetwork:
    """Train a network, and export it to ONNX.

    `targets` and `validation` (whether it is set aside) have an entry for each of the `samples`. `kind` is the class
    of the network, by default the `Net` for masses and classes.

    The record has the `recipe`, the `history` of each epoch's losses, the number of the target domain's images
    (`n_target`), how far the export is from PyTorch (`export_error`), and the device that it was `trained_on`.
    """
    # These are deferred, because they load PyTorch.
    from pybiomass.training.loop import train
    from pybiomass.training.networks import Net

    # Batches are drawn by position. Sorted by their files, the samples give the same ones in whatever order they came.
    order = sorted(range(len(samples)), key=lambda position: samples[position])
    sorted_samples = [samples[position] for position in order]
    examples = read_examples(framing, sorted_samples, targets[order], validation[order], _target_files(job))
    trained = train(job, framing, examples, kind or Net)
    record = {
        "recipe": asdict(job.recipe),
        "history": trained.history,
        "n_target": len(examples.unlabelled),
        "export_error": trained.export_error,
        "trained_on": trained.device,
    }
    return TrainedNetwork(Network(framing, graph=trained.graph, device=job.device), record)


def training_summary(record: dict[str, Any]) -> dict[str, Any]:
    """The columns that `glance` shows of a record from `train_network`: the recipe's settings, and how the run went."""
    history: pd.DataFrame = record["history"]
    best_row = history["validation_loss"].idxmin()
    return record["recipe"] | {
        "best_epoch": int(history["epoch"][best_row]),
        "n_target": record["n_target"],
        "export_error": record["export_error"],
        "trained_on": record["trained_on"],
    }


def target_paths(target: pd.DataFrame | None, most: int) -> tuple[tuple[str, ...], ...]:
    """`Job.target`, from the frames table of the domain to adapt to: up to `most` files of each specimen, by name."""
    if target is None:
        return ()
    frames = image_table(target)
    names = frames["specimen"].drop_duplicates().sort_values()
    views = choose_views(names, frames, most)
    if views.empty:
        raise InputError("`target` has no images.")
    return tuple(tuple(paths) for _, paths in views.groupby("owner")["path"])


def _target_files(job: Job) -> list[str]:
    return [path for paths in job.target for path in paths]


class SpecimenFeatures(NamedTuple):
    features: np.ndarray  # a row for each specimen
    units: np.ndarray  # the code of each one's unit


def with_target(network: Network, job: Job, like: Sample, features: np.ndarray, units: np.ndarray) -> SpecimenFeatures:
    """Add the target domain's specimens to the source's, since a network that was adapted to them finds them familiar.

    `like` is any of the training samples. The target's images are put in its place, with its metadata, which has no
    effect on the features.
    """
    if not job.target:
        return SpecimenFeatures(features, units)
    view_count = len(like.paths)
    samples = [like._replace(paths=(path,) * view_count) for path in _target_files(job)]
    feature_count = features.shape[1]
    by_image = network.run(samples).values[:, -feature_count:]  # the predictions come first
    owners = [owner for owner, paths in enumerate(job.target) for _ in paths]
    by_specimen = pd.DataFrame(by_image).groupby(np.array(owners)).mean().dropna().to_numpy()
    target_units = -1 - np.arange(len(by_specimen))  # negative, so that none is one of the source's
    return SpecimenFeatures(np.vstack([features, by_specimen]), np.append(units, target_units))
