"""method="cnn": a network that is trained end to end. The default model stands behind it, for unfamiliar images."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pybiomass.errors import check_not_given
from pybiomass.mass.default import DefaultModel
from pybiomass.mass.images.model import Correction, Corrector, ImageModel, ImageSettings, Specimens
from pybiomass.mass.images.shots import choose_shots, estimate
from pybiomass.mass.model import Validation
from pybiomass.steps import Step
from pybiomass.storage.images import TrainedFields
from pybiomass.training.jobs import training_summary
from pybiomass.training.recipe import Recipe

_VALIDATION = "the specimens that were set aside in training, which also set the intervals"


@dataclass(frozen=True, eq=False, repr=False)
class CnnModel(ImageModel):
    kind: ClassVar[str] = "cnn"

    record: dict[str, Any]  # of its training, as `train_network` gives it
    least_mass: float  # that the network may give
    log_bias: float  # added to its log estimates, which removes the validation specimens' mean error
    validation_estimates: pd.DataFrame  # as `predict` gives them, for the rows of `corrector.held_out`

    @property
    def recipe(self) -> Recipe:
        return Recipe(**self.record["recipe"])

    @property
    def validation(self) -> Validation:
        """Cross-validation would train five more networks; `cross_validate` does that."""
        return Validation(self.validation_estimates.set_axis(self.corrector.held_out["row"]), _VALIDATION)

    def correction(self, data: pd.DataFrame, frames: pd.DataFrame, centre: np.ndarray) -> Correction:
        log_ratio, novelty = np.full((2, len(data)), np.nan)
        shots = choose_shots(self.linear, data, frames, self.recipe.network, self.settings.max_frames)
        features = np.zeros((len(data), len(self.corrector.familiar.centre)), np.float32)
        for some in estimate(self.corrector.network, shots, self.recipe.loss.startswith("log"), self.least_mass):
            log_ratio[some.rows] = some.log_mass + self.log_bias - centre[some.rows]
            novelty[some.rows] = np.where(some.cut, np.inf, self.corrector.familiar.novelty(some.features))
            features[some.rows] = some.features

        codes = Specimens.of(data).codes
        pictured = np.flatnonzero(~np.isnan(novelty))
        distinct, first = np.unique(codes[pictured], return_index=True)
        drifted = distinct[self.corrector.departures.drifted(features[pictured[first]])]
        return Correction(log_ratio, novelty, np.isin(codes, drifted), len(distinct))

    def network_reason(self) -> str:
        recipe = self.recipe
        best_epoch = training_summary(self.record)["best_epoch"]
        return (
            f"The '{recipe.network}' network on {self.settings.encoder} was trained with the {recipe.loss} loss, and "
            f"epoch {best_epoch} of {recipe.epochs} was kept. Unfamiliar images get a linear model's estimate."
        )

    def network_steps(self) -> list[Step]:
        recipe = self.recipe
        trained = "The head of a network" if recipe.freeze else "A network"
        augmentation = "no" if recipe.augmentation == "none" else f"'{recipe.augmentation}'"
        steps = [
            Step(
                f"{trained} ('{recipe.network}', on {self.settings.encoder}) was trained with PyTorch for "
                f"{recipe.epochs} epochs, with the {recipe.loss} loss, {augmentation} augmentation and AdamW, and "
                f"epoch {training_summary(self.record)['best_epoch']} was kept."
            )
        ]
        if self.record["n_target"]:
            images = f"{self.record['n_target']:,} images from another device"
            steps.append(Step(f"An MMD loss drew its features towards those of {images}, where it was not assessed."))
        shown = (
            f"up to {self.settings.max_frames} frames of each animal, run on ONNX Runtime ({self.corrector.provider})"
        )
        steps.append(Step(f"It estimated mass from {shown}; the linear model served for unfamiliar images."))
        return steps

    def describe(self) -> dict[str, Any]:
        return super().describe() | training_summary(self.record)

    def tidy(self, effects: str = "fixed", level: float = 0.95) -> pd.DataFrame:
        if effects != "history":
            return super().tidy(effects, level)
        check_not_given("to the history of the training", level=level != 0.95)
        return self.record["history"].copy()

    def to_fields(self) -> TrainedFields:
        return {
            **self.image_fields(),
            "recipe": self.record["recipe"],
            "history": self.record["history"],
            "n_target": self.record["n_target"],
            "export_error": self.record["export_error"],
            "trained_on": self.record["trained_on"],
            "least_mass": self.least_mass,
            "log_bias": self.log_bias,
            "validation_estimates": self.validation_estimates,
        }

    @classmethod
    def from_fields(cls, fields: TrainedFields) -> CnnModel:
        linear = DefaultModel.from_fields(fields["linear"])
        record = {
            "recipe": fields["recipe"],
            "history": fields["history"],
            "n_target": fields["n_target"],
            "export_error": fields["export_error"],
            "trained_on": fields["trained_on"],
        }
        return cls(
            roles=linear.roles,
            conditions=linear.conditions,
            data=linear.data,
            linear=linear,
            settings=ImageSettings(fields["encoder"], fields["max_frames"], fields["seed"]),
            corrector=Corrector.from_fields(fields),
            record=record,
            least_mass=fields["least_mass"],
            log_bias=fields["log_bias"],
            validation_estimates=fields["validation_estimates"],
        )
