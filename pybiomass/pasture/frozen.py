"""The default method: a kernel head on features that are not trained, from a pretrained encoder or from the user."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pybiomass.deep.network import Network, Sample
from pybiomass.errors import InputError, check_columns
from pybiomass.io.files import PathLike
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
from pybiomass.pasture.head import KernelHead, fit_head
from pybiomass.pasture.quadrats import LEAST_GROUPS
from pybiomass.steps import Step
from pybiomass.storage.pasture import FrozenFields

SUPPLIED_PREFIX = "feature_"


@dataclass(frozen=True)
class Features:
    """Where the image features come from: a pretrained encoder, or else columns that were supplied."""

    encoder: Network | None
    supplied: list[str]

    def of(self, quadrats: pd.DataFrame) -> np.ndarray:
        """The (quadrats, features) values. A quadrat that has none to give has missing ones."""
        if self.encoder is None:
            return _supplied_features(quadrats, self.supplied)
        return _encoded_features(quadrats, self.encoder)

    def step(self) -> Step:
        if self.encoder is None:
            return Step(f"Each quadrat was described by features that were supplied ({len(self.supplied):,} in all).")
        return Step(
            f"Each photograph was described by the features of the pretrained encoder {self.encoder.encoder}, run by "
            "ONNX Runtime with no further training, and averaged over the photograph's two halves and their mirror "
            "images."
        )


@dataclass(frozen=True)
class FrozenEstimator(Estimator):
    method = "frozen"

    features: Features
    head: KernelHead

    @property
    def encoder(self) -> str:
        if self.network is None:
            return "supplied features"
        return str(self.network.encoder)

    @property
    def network(self) -> Network | None:
        return self.features.encoder

    @property
    def uses_auxiliary(self) -> bool:
        return self.head.auxiliary_weight > 0

    def predict(self, quadrats: pd.DataFrame, auxiliary: np.ndarray) -> np.ndarray:
        return self.head.predict(self.features.of(quadrats), auxiliary)

    def steps(self, split: str | None) -> list[Step]:
        left_out = "each quadrat" if split is None else f"the quadrats of each '{split}'"
        regression = Step(
            "The total and each component's share of it were estimated by pybiomass's kernel ridge regression of their "
            f"square roots, whose settings were chosen by holding out {left_out} in turn."
        )
        return [self.features.step(), regression]

    def on_device(self, device: str, encoder_dir: PathLike | None) -> FrozenEstimator:
        if self.network is None:
            return self
        encoder = replace(self.network, device=device, encoder_dir=encoder_dir)
        return replace(self, features=Features(encoder, supplied=[]))

    def to_fields(self) -> FrozenFields:
        return {
            "method": "frozen",
            "encoder": None if self.network is None else self.network.to_fields(),
            "supplied": self.features.supplied,
            "head": self.head.to_fields(),
        }

    @classmethod
    def from_fields(cls, fields: FrozenFields) -> FrozenEstimator:
        encoder = None if fields["encoder"] is None else Network.from_fields(fields["encoder"])
        return cls(Features(encoder, fields["supplied"]), KernelHead.from_fields(fields["head"]))


@dataclass(frozen=True)
class FrozenMethod(Method):
    least_groups = LEAST_GROUPS

    features: Features

    @property
    def needs_photographs(self) -> bool:
        return self.features.encoder is not None

    def can_use(self, quadrats: pd.DataFrame) -> np.ndarray:
        # A network remembers its outputs, so `fit` does not encode the photographs again.
        return np.isfinite(self.features.of(quadrats)).all(axis=1)

    def fit(self, training: TrainingSet, seed: int) -> Validated:
        """Every quadrat is fitted to, and is also predicted without its group."""
        features = self.features.of(training.quadrats)
        head = fit_head(features, training.auxiliary, training.observed, training.groups)
        return Validated(
            estimator=FrozenEstimator(self.features, head),
            is_held_out=np.ones(len(features), bool),
            held_out=Predictions(head.held_out(training.observed), training.observed),
            nested_folds=_nested_folds(features, training, seed),
        )


def supplied_columns(quadrats: pd.DataFrame) -> list[str]:
    """The columns that stand in for the encoder."""
    return [name for name in quadrats if str(name).startswith(SUPPLIED_PREFIX)]


def _nested_folds(features: np.ndarray, training: TrainingSet, seed: int) -> Iterator[NestedFold]:
    """For each fold, a head is fitted without it, and predicts both that fold and its own left-out groups."""
    _, auxiliary, observed, groups = training
    for train, test in folds_of_groups(groups, seed).splits():
        head = fit_head(features[train], auxiliary[train], observed[train], groups[train])
        yield NestedFold(
            train=Predictions(head.held_out(observed[train]), observed[train]),
            test=Predictions(head.predict(features[test], auxiliary[test]), observed[test]),
        )


def _supplied_features(quadrats: pd.DataFrame, columns: list[str]) -> np.ndarray:
    check_columns(quadrats, columns, "`quadrats`")
    try:
        values = quadrats[columns].to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The columns whose names begin with '{SUPPLIED_PREFIX}' must hold numbers: {error}"
        ) from error
    return np.where(np.isfinite(values), values, np.nan)


def _encoded_features(quadrats: pd.DataFrame, encoder: Network) -> np.ndarray:
    """The encoder's features, averaged over each photograph's two halves and their mirror images."""
    samples = [
        Sample(paths=(path,), halves=(half,), mirrored=mirrored)
        for path in photograph_paths(quadrats)
        for half in HALVES
        for mirrored in (False, True)
    ]
    return mean_outputs(encoder, samples, len(quadrats), n_outputs=sum(encoder.layers))
