"""method="deep": a ridge head on a pretrained network's frozen features, which corrects the default model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.network import Network
from pybiomass.deep.novelty import Familiar
from pybiomass.deep.ridge import Head
from pybiomass.errors import FitError
from pybiomass.mass.default import DefaultModel, DefaultSpecification
from pybiomass.mass.images.features import Features, take_or_missing
from pybiomass.mass.images.frozen_head import corrections_by, fit_head
from pybiomass.mass.images.model import (
    FAMILIAR_QUANTILE,
    Correction,
    Corrector,
    ImageModel,
    ImageSettings,
    ImageSpecification,
    LogEstimates,
    Specimens,
)
from pybiomass.mass.model import Model
from pybiomass.mass.options import Options
from pybiomass.steps import Step
from pybiomass.storage.images import FrozenFields


@dataclass(frozen=True, eq=False)
class FrozenSpecification(ImageSpecification):
    """The weighed specimens are encoded once, so that no fit to a part of them needs the images."""

    network: Network
    features: Features
    provider: str  # what encoded them
    frames: pd.DataFrame | None  # None for a fitted model's, whose images may be gone

    def fit(self, table: pd.DataFrame) -> DeepModel:
        linear = self.fit_linear(table)
        features = self.features.for_rows(linear.data)
        fitted = fit_head(linear, features, self.network.layers, self.settings.seed)
        rows = fitted.held_out["row"].to_numpy()
        units = self.units(linear.data).unit[rows]
        familiar = Familiar.learn(features[rows], units, FAMILIAR_QUANTILE, self.network.layers)
        corrector = Corrector(self.network, familiar, fitted.trust, fitted.calibration, fitted.held_out, self.provider)
        return DeepModel(
            self.roles, self.conditions, linear.data, linear, self.settings, corrector, fitted.head, self.features
        )

    def predict(self, model: Model, table: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
        if self.frames is not None:
            return model.predict(table, level, self.frames)
        assert isinstance(model, DeepModel)
        linear = model.linear.forecasts(table)
        correction = model.correction_from(self.features, table, LogEstimates.of(linear, len(table)).centre)
        return model.tabulate(table, model.corrected(table, linear, correction), level, {"provider": self.provider})


@dataclass(frozen=True, eq=False, repr=False)
class DeepModel(ImageModel):
    kind: ClassVar[str] = "deep"

    head: Head
    features: Features  # of the weighed specimens
    feature_shift: np.ndarray | None = None  # what another device adds to the features, once it is adapted to that

    @property
    def specification(self) -> FrozenSpecification:
        return FrozenSpecification(
            roles=self.roles,
            conditions=self.conditions,
            linear=self.linear.specification,
            settings=self.settings,
            network=self.corrector.network,
            features=self.features,
            provider=self.corrector.provider,
            frames=None,
        )

    def encode(self, data: pd.DataFrame, frames: pd.DataFrame) -> Features:
        return Features.encode(self.corrector.network, Specimens.of(data).names, frames, self.settings.max_frames)

    def correction(self, data: pd.DataFrame, frames: pd.DataFrame, centre: np.ndarray) -> Correction:
        features = self.encode(data, frames)
        if self.feature_shift is not None:
            features = features._replace(values=features.values - self.feature_shift.astype(np.float32))
        return self.correction_from(features, data, centre)

    def correction_from(self, features: Features, data: pd.DataFrame, centre: np.ndarray) -> Correction:
        places = features.places(data)
        log_ratio = corrections_by(self.head, features.for_rows(data), data, centre)
        novelty = np.where(features.cut, np.inf, self.corrector.familiar.novelty(features.values))
        asked = np.unique(places[places >= 0])
        drifted = asked[self.corrector.departures.drifted(features.values[asked])]
        is_adapted = self.feature_shift is not None  # which hides the drift, and leaves the error unknown
        new_device = np.isin(places, drifted) | is_adapted
        return Correction(log_ratio, take_or_missing(novelty, places), new_device, len(asked))

    def network_reason(self) -> str:
        trust = self.corrector.trust
        if trust == 0:
            return "Cross-validation showed no gain from the images, so the estimates are the linear model's."
        reason = (
            f"Frozen {self.settings.encoder} features correct a linear model; cross-validation set the trust in that "
            f"correction to {trust:.2f}."
        )
        if self.feature_shift is not None:
            reason += " They were then aligned with another device's, where the accuracy is not known."
        return reason

    def network_steps(self) -> list[Step]:
        corrector = self.corrector
        features = (
            f"ridge regression on frozen {self.settings.encoder} features of up to {self.settings.max_frames} frames "
            f"of each animal, run on ONNX Runtime ({corrector.provider})"
        )
        if corrector.trust == 0:
            return [Step(f"A correction by {features}, showed no gain in cross-validation, and was not applied.")]
        steps = [
            Step(f"Its log estimates were corrected by {features}."),
            Step(
                f"Cross-validation set the correction's weight to {corrector.trust:.2f}, and calibrated the intervals."
            ),
            Step("Images unlike the training images got less correction or none."),
        ]
        if self.feature_shift is not None:
            aligned = "The features were aligned with those of another device, on which the accuracy was not assessed."
            steps.append(Step(aligned))
        return steps

    def to_fields(self) -> FrozenFields:
        return {
            **self.image_fields(),
            "head": self.head.to_fields(),
            "specimens": self.features.names,
            "features": self.features.values,
            "feature_shift": self.feature_shift,
        }

    @classmethod
    def from_fields(cls, fields: FrozenFields) -> DeepModel:
        linear = DefaultModel.from_fields(fields["linear"])
        return cls(
            roles=linear.roles,
            conditions=linear.conditions,
            data=linear.data,
            linear=linear,
            settings=ImageSettings(fields["encoder"], fields["max_frames"], fields["seed"]),
            corrector=Corrector.from_fields(fields),
            head=Head.from_fields(fields["head"]),
            features=Features(fields["specimens"], fields["features"], np.zeros(len(fields["specimens"]), bool)),
            feature_shift=fields["feature_shift"],
        )


def specify_frozen(
    linear: DefaultSpecification,
    settings: ImageSettings,
    specimens: pd.DataFrame,
    frames: pd.DataFrame,
    options: Options,
) -> FrozenSpecification:
    """Encode the weighed specimens. The window is sized for all specimens, weighed or not."""
    distinct = Specimens.of(specimens)
    chosen = views.choose_views(distinct.names, frames, settings.max_frames)
    span_px = views.widest_span(chosen)
    network = Network.pretrained(settings.encoder, True, span_px, options.device, options.encoder_dir)

    weighed_alone = np.unique(distinct.codes[~np.isnan(linear.roles.weighings(specimens).own)])
    names = distinct.names[weighed_alone].reset_index(drop=True)
    features = Features.encode(network, names, frames, settings.max_frames)
    if not features.names:
        raise FitError("Too few rows: no animal that was weighed alone has an image that can be read.")
    provider = network.session.provider
    return FrozenSpecification(linear.roles, linear.conditions, linear, settings, network, features, provider, frames)
