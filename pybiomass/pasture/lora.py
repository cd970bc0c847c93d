"""The method that trains a network: a vision transformer with LoRA adapters, which is in training/pasture.py."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.deep.framing import Framing
from pybiomass.deep.network import Network, Sample
from pybiomass.errors import check_columns, check_not_given
from pybiomass.extras import optional
from pybiomass.io.files import PathLike
from pybiomass.io.text import key
from pybiomass.pasture.correction import NestedFold, Predictions
from pybiomass.pasture.estimator import (
    HALVES,
    Estimator,
    Method,
    TrainingSet,
    Validated,
    folds_of_groups,
    mean_outputs,
    photograph_paths,
)
from pybiomass.pasture.quadrats import LEAST_GROUPS
from pybiomass.pasture.targets import Targets
from pybiomass.steps import Step
from pybiomass.storage.pasture import LoraFields, TrainingFields
from pybiomass.training.jobs import epoch_rows, framing_for, train_network, training_summary, validation_rows
from pybiomass.training.recipe import Job, Recipe

_DEFAULT_OPTIONS = {"side": 224, "batch_size": 8, "epochs": 15}
TRAINING_OPTIONS = {*_DEFAULT_OPTIONS, "learning_rate", "validation_share", "augmentation", "pretrained", "checkpoint"}


@dataclass(frozen=True)
class TrainingRecord:
    """What a network's training was, and how it went."""

    encoder: str
    epochs: int
    best_epoch: int  # the one whose weights were kept
    export_error: float  # how far the exported network's outputs are from PyTorch's
    trained_on: str  # "cpu" or "cuda"

    def to_fields(self) -> TrainingFields:
        return {
            "encoder": self.encoder,
            "epochs": self.epochs,
            "best_epoch": self.best_epoch,
            "export_error": self.export_error,
            "trained_on": self.trained_on,
        }

    @classmethod
    def from_fields(cls, fields: TrainingFields) -> TrainingRecord:
        return cls(
            encoder=fields["encoder"],
            epochs=fields["epochs"],
            best_epoch=fields["best_epoch"],
            export_error=fields["export_error"],
            trained_on=fields["trained_on"],
        )


@dataclass(frozen=True)
class LoraEstimator(Estimator):
    method = "lora"

    trained: Network  # its outputs are the components, and then its image features
    n_components: int
    training: TrainingRecord

    @property
    def encoder(self) -> str:
        return self.training.encoder

    @property
    def network(self) -> Network:
        return self.trained

    @property
    def uses_auxiliary(self) -> bool:
        return True

    def predict(self, quadrats: pd.DataFrame, auxiliary: np.ndarray) -> np.ndarray:
        """The mean of the estimates for each photograph and for its mirror image."""
        samples = []
        for sample in _samples(quadrats, auxiliary):
            samples += [sample, sample._replace(mirrored=True)]
        return mean_outputs(self.trained, samples, len(quadrats), self.n_components)

    def training_columns(self) -> dict[str, object]:
        return {
            "side": self.trained.framing.side,
            "epochs": self.training.epochs,
            "best_epoch": self.training.best_epoch,
            "export_error": self.training.export_error,
            "trained_on": self.training.trained_on,
        }

    def steps(self, split: str | None) -> list[Step]:
        set_aside = "at random" if split is None else f"by '{split}'"
        sentences = [
            f"Both halves of each photograph, at {self.trained.framing.side} pixels, went through the vision "
            f"transformer {self.encoder} with LoRA adapters and a head for each component, after the fourth-place "
            "solution of the CSIRO Image2Biomass competition.",
            "The network was built with timm and PEFT, and trained with PyTorch; some quadrats were held out "
            f"{set_aside} to test it. Epoch {self.training.best_epoch} of {self.training.epochs} was kept for its "
            "least loss on quadrats that it was not trained on.",
            "It was run by ONNX Runtime, and its estimates were averaged over the photograph and its mirror image.",
        ]
        return [Step(sentence) for sentence in sentences]

    def on_device(self, device: str, encoder_dir: PathLike | None) -> LoraEstimator:
        return replace(self, trained=replace(self.trained, device=device, encoder_dir=encoder_dir))

    def to_fields(self) -> LoraFields:
        return {
            "method": "lora",
            "network": self.trained.to_fields(),
            "n_components": self.n_components,
            "training": self.training.to_fields(),
        }

    @classmethod
    def from_fields(cls, fields: LoraFields) -> LoraEstimator:
        return cls(
            trained=Network.from_fields(fields["network"]),
            n_components=fields["n_components"],
            training=TrainingRecord.from_fields(fields["training"]),
        )


@dataclass(frozen=True)
class LoraMethod(Method):
    least_groups = 5  # as `validation_rows` requires

    job: Job
    framing: Framing

    @classmethod
    def of(
        cls,
        targets: Targets,
        encoder: str,
        seed: int,
        device: str,
        encoder_dir: PathLike | None,
        options: dict[str, Any],
    ) -> LoraMethod:
        """Check the values of the `TRAINING_OPTIONS`, and that the libraries for training are installed."""
        recipe_options: dict[str, Any] = _DEFAULT_OPTIONS | options
        checkpoint = recipe_options.pop("checkpoint", None)
        recipe = Recipe.of(recipe_options, "fit_pasture")
        if not recipe.pretrained:
            check_not_given("to an encoder that is not `pretrained`", encoder_dir=encoder_dir is not None)

        # The errors in dead matter take Huber's loss, which is robust to its outliers.
        is_dead = tuple("dead" in key(name) for name in targets.components)
        job = Job(recipe, encoder, seed, device, encoder_dir, checkpoint, robust_outputs=is_dead)
        framing = framing_for(job, follow=False, span_px=None)
        optional("peft", "train")
        return cls(job, framing)

    @property
    def needs_photographs(self) -> bool:
        return True

    def can_use(self, quadrats: pd.DataFrame) -> np.ndarray:
        # `measure_pasture` gives an entropy for every photograph that it can read.
        check_columns(quadrats, ["entropy_green"], "`quadrats`")
        return quadrats["entropy_green"].notna().to_numpy()

    def fit(self, training: TrainingSet, seed: int) -> Validated:
        """Some groups are set aside for validation, and only they get held-out predictions. Others pick the epoch."""
        quadrats, auxiliary, observed, groups = training
        strata = np.zeros(len(groups), int)
        validation = validation_rows(self.job, groups, strata)
        chooses_epoch = epoch_rows(self.job, groups, strata, validation)
        rest = ~validation
        seen = TrainingSet(quadrats[rest], auxiliary[rest], observed[rest], groups[rest])
        estimator = self._train(seen, chooses_epoch[rest])
        predicted = estimator.predict(quadrats[validation], auxiliary[validation])
        held_out = Predictions(predicted, observed[validation])
        return Validated(estimator, validation, held_out, _nested_folds(held_out, groups[validation], seed))

    def _train(self, training: TrainingSet, chooses_epoch: np.ndarray) -> LoraEstimator:
        from pybiomass.training.pasture import PastureNet  # deferred, because it imports PyTorch

        samples = _samples(training.quadrats, training.auxiliary)
        observed = training.observed.astype(np.float32)
        network, history = train_network(self.job, self.framing, samples, observed, chooses_epoch, PastureNet)
        summary = training_summary(history)
        record = TrainingRecord(
            encoder=self.job.encoder,
            epochs=self.job.recipe.epochs,
            best_epoch=summary["best_epoch"],
            export_error=summary["export_error"],
            trained_on=summary["trained_on"],
        )
        _, n_components = observed.shape
        return LoraEstimator(network, n_components, record)


def _samples(quadrats: pd.DataFrame, auxiliary: np.ndarray) -> list[Sample]:
    """What the network takes for each quadrat: both halves of its photograph, and its auxiliary features."""
    return [
        Sample(paths=(path, path), halves=HALVES, metadata=tuple(values))
        for path, values in zip(photograph_paths(quadrats), auxiliary.tolist(), strict=True)
    ]


def _nested_folds(held_out: Predictions, groups: np.ndarray, seed: int) -> Iterator[NestedFold]:
    """Folds of the validation quadrats. The network is not trained again, since it was fitted to none of them."""
    if len(np.unique(groups)) < LEAST_GROUPS:
        return
    for train, test in folds_of_groups(groups, seed).splits():
        yield NestedFold(held_out.rows(train), held_out.rows(test))
