"""What the two ways of estimating the components, in frozen.py and lora.py, have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from pybiomass.deep.network import Network, Sample
from pybiomass.io.files import PathLike
from pybiomass.pasture.correction import NestedFold, Predictions
from pybiomass.stats.folds import Folds, Units, at_most_folds
from pybiomass.steps import Step
from pybiomass.storage.pasture import FrozenFields, LoraFields

HALVES = (0, 1)  # a quadrat's photograph is oblong and a network's input square, so it is shown one half at a time
_NESTED_FOLDS = 5


class Estimator(ABC):
    """The fitted part of a pasture model that gives the components, before any post-processing."""

    method: ClassVar[str]  # as `fit_pasture` names it

    @property
    @abstractmethod
    def encoder(self) -> str:
        """What the image features come from, for `glance`."""

    @property
    @abstractmethod
    def network(self) -> Network | None:
        """The network that is run on the photographs; None where features were supplied."""

    @property
    @abstractmethod
    def uses_auxiliary(self) -> bool:
        """Whether the auxiliary features, if there are any, affect the estimates."""

    @abstractmethod
    def predict(self, quadrats: pd.DataFrame, auxiliary: np.ndarray) -> np.ndarray:
        """The (quadrats, components) masses; missing for a quadrat whose image or features cannot be used."""

    @abstractmethod
    def steps(self, split: str | None) -> list[Step]:
        """How it estimates, and how quadrats were held out to choose its settings."""

    @abstractmethod
    def on_device(self, device: str, encoder_dir: PathLike | None) -> Estimator:
        """The same estimator, with its network to run on `device`."""

    @abstractmethod
    def to_fields(self) -> FrozenFields | LoraFields:
        """Its part of the model's file."""

    def training_columns(self) -> dict[str, object]:
        """What `glance` shows of the training of its network, if it was trained."""
        return {}


class TrainingSet(NamedTuple):
    """Weighed quadrats that can be fitted to. Each array has a row for each of them."""

    quadrats: pd.DataFrame
    auxiliary: np.ndarray
    observed: np.ndarray  # a column for each component
    groups: np.ndarray


class Validated(NamedTuple):
    """An estimator, and how it does on quadrats that it was not fitted to."""

    estimator: Estimator
    is_held_out: np.ndarray  # for each quadrat of the training set, whether it has a row in `held_out`
    held_out: Predictions
    nested_folds: Iterable[NestedFold]  # to judge post-processing by; worked out only when they are iterated over


class Method(ABC):
    """The checked settings of one way of fitting an estimator."""

    least_groups: ClassVar[int]  # the fewest dates or sites that it can be fitted to

    @property
    @abstractmethod
    def needs_photographs(self) -> bool:
        """False where features were supplied in their place."""

    @abstractmethod
    def can_use(self, quadrats: pd.DataFrame) -> np.ndarray:
        """Whether each quadrat has a photograph that can be read, or all of its supplied features."""

    @abstractmethod
    def fit(self, training: TrainingSet, seed: int) -> Validated:
        """Fit an estimator, and predict some or all of the groups without them."""


def folds_of_groups(groups: np.ndarray, seed: int) -> Folds:
    """The folds inside a fit. There must be at least two groups."""
    units = Units(known=np.ones(len(groups), bool), unit=groups, stratum=np.zeros(len(groups), int))
    return at_most_folds(units, _NESTED_FOLDS, seed)


def photograph_paths(quadrats: pd.DataFrame) -> list[str]:
    """Each quadrat's `path`. A missing one is blank, which a network takes as a file that cannot be read."""
    return quadrats["path"].fillna("").tolist()


def mean_outputs(network: Network, samples: list[Sample], n_quadrats: int, n_outputs: int) -> np.ndarray:
    """The network's first `n_outputs`, averaged over each quadrat's samples, which follow one another."""
    outputs = network.run(samples).values
    if outputs.size == 0:  # no photograph could be read
        return np.full((n_quadrats, n_outputs), np.nan)
    by_quadrat = outputs[:, :n_outputs].reshape(n_quadrats, -1, n_outputs)
    return by_quadrat.mean(axis=1, dtype=float)


def no_features_reason(needs_photographs: bool) -> str:
    """Why some images give nothing to estimate from. It completes the sentence "The images ..."."""
    return "cannot be read" if needs_photographs else "lack some of the supplied features"
