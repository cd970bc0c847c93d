"""How a classifier was made, as `glance` shows it and as the Methods paragraph tells it."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from pybiomass.steps import Step
from pybiomass.storage.classifier import OriginFields, TrainingFields


@dataclass(frozen=True)
class Training:
    """The settings and the outcome of training a network end to end. Each is a column of `glance`."""

    augmentation: str
    head_layers: int
    side: int
    epochs: int
    batch_size: int
    learning_rate: float
    validation_share: float
    pretrained: bool
    freeze: bool
    mmd_weight: float
    best_epoch: int  # the one with the least validation loss, whose weights were kept
    n_target: int  # unlabelled images of another device that it was adapted to
    export_error: float  # how far the ONNX network's outputs are from PyTorch's
    trained_on: str  # "cpu" or "cuda"

    def to_fields(self) -> TrainingFields:
        return {
            "augmentation": self.augmentation,
            "head_layers": self.head_layers,
            "side": self.side,
            "epochs": self.epochs,
            "batch_size": self.batch_size,
            "learning_rate": self.learning_rate,
            "validation_share": self.validation_share,
            "pretrained": self.pretrained,
            "freeze": self.freeze,
            "mmd_weight": self.mmd_weight,
            "best_epoch": self.best_epoch,
            "n_target": self.n_target,
            "export_error": self.export_error,
            "trained_on": self.trained_on,
        }

    @classmethod
    def from_fields(cls, fields: TrainingFields) -> Training:
        return cls(
            augmentation=fields["augmentation"],
            head_layers=fields["head_layers"],
            side=fields["side"],
            epochs=fields["epochs"],
            batch_size=fields["batch_size"],
            learning_rate=fields["learning_rate"],
            validation_share=fields["validation_share"],
            pretrained=fields["pretrained"],
            freeze=fields["freeze"],
            mmd_weight=fields["mmd_weight"],
            best_epoch=fields["best_epoch"],
            n_target=fields["n_target"],
            export_error=fields["export_error"],
            trained_on=fields["trained_on"],
        )


@dataclass(frozen=True)
class Origin:
    """How a classifier was made. None of it is needed to predict."""

    method: str  # "frozen", "cnn", or "onnx" for a user's own network
    encoder: str  # its name, or the file name of a user's own network
    label: str | None = None  # the column that was learnt
    n_obs: int = 0  # labelled specimens that it was fitted to
    provider: str | None = None  # ONNX Runtime's provider while it was fitted
    training: Training | None = None  # for "cnn"
    fine_tuned: bool = False  # whether training started from an earlier classifier
    n_adapted: int = 0  # specimens of another device that `adapt` aligned it with

    def columns(self) -> dict[str, object]:
        """The first columns of `glance`: those that apply to this classifier."""
        columns: dict[str, object] = {"method": self.method, "encoder": self.encoder}
        if self.label is not None:
            columns["label"] = self.label
        columns["n_obs"] = self.n_obs
        if self.training is not None:
            columns |= asdict(self.training)
        if self.provider is not None:
            columns["provider"] = self.provider
        if self.n_adapted:
            columns["n_adapted"] = self.n_adapted
        return columns

    def description(self) -> str:
        """What completes the sentence "Unlabelled animals were identified by ..."."""
        if self.method == "frozen":
            return f"a penalised linear classifier on frozen {self.encoder} features of {self.n_obs:,} labelled animals"
        if self.method == "cnn":
            return f"a network ({self.encoder}) fitted to {self.n_obs:,} labelled animals"
        return f"the network {self.encoder}, which was trained elsewhere"

    def steps(self) -> list[Step]:
        """How it was trained, and how it was adapted, where it was either."""
        steps = []
        if self.training is not None:
            steps += self._training_steps(self.training)
        if self.n_adapted:
            steps.append(
                Step(
                    "The classifier was fitted on another device, and aligned with this one from the images of "
                    f"{self.n_adapted:,} animals: each feature was moved to its original mean and standard deviation, "
                    "and the classifier was refitted to its own answers and to any labels that those animals had."
                )
            )
        return steps

    def _training_steps(self, training: Training) -> list[Step]:
        trained = "Its head alone was trained" if training.freeze else "It was trained"
        if self.fine_tuned:
            trained += ", starting from an earlier classifier,"
        elif training.pretrained:
            trained += ", starting from pretrained weights,"
        steps = [
            Step(
                f"{trained} with PyTorch and timm for {training.epochs} epochs, with '{training.augmentation}' "
                f"augmentation and AdamW; about {training.validation_share:.0%} of the animals were set aside to test "
                f"it. Epoch {training.best_epoch} was kept for its least loss on animals that it was not trained on."
            )
        ]
        if training.n_target:
            steps.append(
                Step(
                    f"During training, its features were aligned with those of {training.n_target:,} unlabelled images "
                    "from another device, by a penalty on their maximum mean discrepancy."
                )
            )
        return steps

    def to_fields(self) -> OriginFields:
        return {
            "method": self.method,
            "encoder": self.encoder,
            "label": self.label,
            "n_obs": self.n_obs,
            "provider": self.provider,
            "training": None if self.training is None else self.training.to_fields(),
            "fine_tuned": self.fine_tuned,
            "n_adapted": self.n_adapted,
        }

    @classmethod
    def from_fields(cls, fields: OriginFields) -> Origin:
        training = fields["training"]
        return cls(
            method=fields["method"],
            encoder=fields["encoder"],
            label=fields["label"],
            n_obs=fields["n_obs"],
            provider=fields["provider"],
            training=None if training is None else Training.from_fields(training),
            fine_tuned=fields["fine_tuned"],
            n_adapted=fields["n_adapted"],
        )
