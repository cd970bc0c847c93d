"""What was asked for, apart from the model that comes of it."""

from __future__ import annotations

from abc import ABC, abstractmethod

import pandas as pd

from pybiomass.stats.folds import Units


class Specification[Fitted](ABC):
    """The checked arguments of `fit`, `fit_classifier` or `fit_pasture`.

    A specification is frozen, and is fitted any number of times: once by those functions, and once for each fold by
    cross-validation and learning curves, which need to know nothing else of the model.
    """

    @abstractmethod
    def fit(self, table: pd.DataFrame) -> Fitted:
        """A finished model, from the rows of `table` whose answer is known."""

    @abstractmethod
    def units(self, table: pd.DataFrame) -> Units:
        """Which rows of `table` can be held out, and which must stay together."""
