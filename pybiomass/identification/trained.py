"""Method "cnn": a network trained end to end. The training itself is in training/."""

from __future__ import annotations

import os
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.framing import Framing, Survey
from pybiomass.deep.network import Network
from pybiomass.deep.novelty import Familiar
from pybiomass.errors import InputError, check_not_given, listed
from pybiomass.identification.classifier import Classifier
from pybiomass.identification.decisions import KNOWN_QUANTILE, calibrate, run_network, specimen_scores, split_outputs
from pybiomass.identification.origin import Origin, Training
from pybiomass.identification.specification import ClassifierSpecification
from pybiomass.io.files import PathLike
from pybiomass.storage.reading import read_model_file
from pybiomass.training.jobs import (
    epoch_rows,
    framing_for,
    train_network,
    training_summary,
    validation_rows,
    with_target,
)
from pybiomass.training.recipe import Job, Recipe

DEFAULT_ENCODER = "efficientnet_b0"
_LEARNING_RATE = 1e-3
_FINE_TUNING_RATE = 1e-4


@dataclass(frozen=True, eq=False)
class TrainedSpecification(ClassifierSpecification):
    """A share of the specimens is set aside to test and calibrate it, and another chooses the epoch."""

    job: Job
    start: Classifier | None  # the classifier that is fine-tuned, if any

    def _fit_pictured(self, specimens: pd.DataFrame, survey: Survey) -> Classifier:
        classes = self._classes(specimens)
        truth = pd.Index(classes).get_indexer(specimens["taxon"])
        units = specimens["unit"].to_numpy()
        set_aside = validation_rows(self.job, units, truth)
        set_aside &= np.isin(truth, truth[~set_aside])  # a taxon's only specimen is trained on

        chosen = views.choose_views(specimens["specimen"], self.frames, self.max_frames)
        seen = chosen[~set_aside[chosen["owner"]]]
        job = replace(self.job, classes=len(classes))
        network, training = _train(job, self._framing(survey), seen, truth, _choosers(job, units, truth, set_aside))

        shown, outputs = run_network(network, chosen)
        view_scores, view_features = split_outputs(outputs, len(classes))
        owners, features = views.specimen_means(shown, view_features)
        scores = specimen_scores(shown, view_scores, self.combine)
        held_out = set_aside[owners]
        calibration = calibrate(specimens.iloc[owners[held_out]], scores[held_out], classes)

        return Classifier(
            network=network,
            classes=classes,
            combine=self.combine,
            max_frames=self.max_frames,
            origin=self._origin(network, training, n_obs=len(owners)),
            sharpness=calibration.sharpness,
            familiar=_familiar(network, job, chosen, features, units[owners]),
            validation=calibration.validation,
        )

    def _classes(self, specimens: pd.DataFrame) -> list[str]:
        """The specimens' taxa. Fine-tuning keeps the classes that it starts from, and can add none."""
        taxa = sorted(specimens["taxon"].unique())
        if self.start is None:
            return taxa
        unknown = [taxon for taxon in taxa if taxon not in self.start.classes]
        if unknown:
            raise InputError(f"The classifier in `start_from` does not know {listed(unknown)}.")
        return list(self.start.classes)

    def _framing(self, survey: Survey) -> Framing:
        """How images become inputs. Fine-tuning keeps the framing that the network has learnt."""
        framing = framing_for(
            self.job, follow=survey.worth_following, span_px=None
        )  # also checks that PyTorch is there
        return framing if self.start is None else self.start.network.framing

    def _origin(self, network: Network, training: Training, n_obs: int) -> Origin:
        return Origin(
            method="cnn",
            encoder=self.job.encoder,
            label=self.label,
            n_obs=n_obs,
            provider=network.session.provider,
            training=training,
            fine_tuned=self.start is not None,
        )


def _choosers(job: Job, units: np.ndarray, truth: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """The specimens that choose the epoch. If it can be helped, none is the last of its taxon."""
    chooses = epoch_rows(job, units, truth, tested)
    can_be_spared = chooses & np.isin(truth, truth[~tested & ~chooses])
    return can_be_spared if can_be_spared.any() else chooses


def _train(
    job: Job, framing: Framing, chosen: pd.DataFrame, truth: np.ndarray, chooses_epoch: np.ndarray
) -> tuple[Network, Training]:
    """Train on the `chosen` views. `truth` and `chooses_epoch` have an entry for each specimen."""
    owner = chosen["owner"].to_numpy()
    network, record = train_network(job, framing, views.plain_samples(chosen), truth[owner], chooses_epoch[owner])
    summary = training_summary(record)
    return network, Training(**{field.name: summary[field.name] for field in fields(Training)})


def _familiar(network: Network, job: Job, chosen: pd.DataFrame, features: np.ndarray, units: np.ndarray) -> Familiar:
    """The training specimens are familiar, and so are those of the device that the network was adapted to."""
    [example] = views.plain_samples(chosen.head(1))
    features, units = with_target(network, job, example, features, units)
    return Familiar.learn(features, units, KNOWN_QUANTILE)


def open_start(start_from: object) -> Classifier | None:
    """The trained classifier that `start_from` is, or that its file holds."""
    if start_from is None:
        return None
    start = start_from
    if isinstance(start_from, str | os.PathLike):
        start = _read_classifier(start_from)
    if not isinstance(start, Classifier) or start.origin.training is None:
        raise InputError("`start_from` must be a classifier that was fitted with method='cnn', or its file.")
    return start


def _read_classifier(path: PathLike) -> Classifier | None:
    """The classifier in a model file; None if the file holds another kind of model."""

    def build(stored: Any) -> Classifier | None:
        return Classifier.from_fields(stored) if stored["kind"] == Classifier.kind else None

    return read_model_file(path, build)


def checked_encoder(encoder: str | None, start: Classifier | None) -> str:
    """The encoder to train. Fine-tuning cannot change it."""
    if start is None:
        return encoder or DEFAULT_ENCODER
    if encoder not in (None, start.origin.encoder):
        raise InputError(f"`encoder` cannot be chosen here: it must be '{start.origin.encoder}', as in `start_from`.")
    return start.origin.encoder


def checked_recipe(options: dict[str, Any], start: Classifier | None, has_target: bool) -> Recipe:
    """The recipe that a user's training `options` ask for. Fine-tuning cannot change the network's shape."""
    check_not_given("to a classifier", loss="loss" in options)
    if not has_target:
        check_not_given(
            "without `target`", mmd_weight=options.get("mmd_weight", Recipe.mmd_weight) != Recipe.mmd_weight
        )

    fixed: dict[str, Any] = {"network": "single"}
    learning_rate = _LEARNING_RATE
    if start is not None and start.origin.training is not None:
        fixed["head_layers"] = start.origin.training.head_layers
        fixed["side"] = start.origin.training.side
        learning_rate = _FINE_TUNING_RATE
    return Recipe.of({"learning_rate": learning_rate, **options}, "fit_classifier", fixed)
