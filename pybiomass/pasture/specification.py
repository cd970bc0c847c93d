"""What was asked of a pasture model, and the steps that fit it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, listed, warn
from pybiomass.pasture.auxiliary import Auxiliary
from pybiomass.pasture.correction import NOT_MEASURED, fit_correction, nested_gain
from pybiomass.pasture.estimator import Method, TrainingSet, no_features_reason
from pybiomass.pasture.measuring import is_measured, measure_pasture
from pybiomass.pasture.model import PastureModel
from pybiomass.pasture.quadrats import (
    LEAST_GROUPS,
    group_codes,
    image_names,
    is_weighed,
    long_observed,
    long_table,
    name_order,
    weighed_rows,
)
from pybiomass.pasture.targets import Targets
from pybiomass.specification import Specification
from pybiomass.stats.folds import Units

LEAST_QUADRATS = 20


@dataclass(frozen=True)
class PastureSpecification(Specification[PastureModel]):
    """The checked arguments of `fit_pasture`. `specify_pasture`, in fitting.py, makes one."""

    targets: Targets
    method: Method
    split: str | None  # the column whose rows are held out together; None holds out single quadrats
    post_process: bool
    seed: int

    def units(self, table: pd.DataFrame) -> Units:
        return Units(
            known=is_weighed(table, self.targets),
            unit=group_codes(table, self.split, self.targets),
            stratum=np.zeros(len(table), int),
        )

    def prepared(self, table: pd.DataFrame) -> pd.DataFrame:
        """The weighed quadrats, with their photographs measured. Preparing a table once spares each fit to it."""
        weighed = weighed_rows(table, self.targets)
        if self.method.needs_photographs and not is_measured(weighed):
            return measure_pasture(weighed)
        return weighed

    def usable(self, prepared: pd.DataFrame) -> pd.DataFrame:
        """The quadrats that have a photograph or features to fit to, with a warning of the rest."""
        can_use = self.method.can_use(prepared)
        if not can_use.all():
            images = image_names(prepared)[~can_use]
            reason = no_features_reason(self.method.needs_photographs)
            warn(f"The images {listed(images)} {reason}, and are not fitted to.")
        return prepared[can_use]

    def fit(self, table: pd.DataFrame) -> PastureModel:
        quadrats = self.prepared(table)
        # In the order of their names, the same quadrats always give the same batches in training and the same rounding.
        quadrats = quadrats.iloc[name_order(quadrats, self.targets)]
        auxiliary = Auxiliary.of(quadrats)
        training = self._training_set(self.usable(quadrats), auxiliary)
        estimator, is_held_out, held_out, nested_folds = self.method.fit(training, self.seed)

        gain = nested_gain(nested_folds, self.targets, self.seed) if self.post_process else NOT_MEASURED
        correction = None
        predicted = held_out.predicted
        if gain.is_clear:
            correction = fit_correction(held_out, self.targets, self.seed)
            predicted = correction.apply(predicted)

        return PastureModel(
            targets=self.targets,
            estimator=estimator,
            auxiliary=auxiliary,
            correction=correction,
            correction_gain=gain.r_squared,
            n_quadrats=len(training.quadrats),
            split=self.split,
            validation=self._validation_table(training.quadrats[is_held_out], predicted),
        )

    def _training_set(self, quadrats: pd.DataFrame, auxiliary: Auxiliary) -> TrainingSet:
        if len(quadrats) < LEAST_QUADRATS:
            raise FitError(f"It takes at least {LEAST_QUADRATS} weighed quadrats with an image, not {len(quadrats)}.")
        groups = group_codes(quadrats, self.split, self.targets)
        if len(np.unique(groups)) < LEAST_GROUPS:
            raise FitError(f"Holding out by '{self.split}' needs at least two values of it.")
        return TrainingSet(quadrats, auxiliary.values(quadrats), self.targets.observed(quadrats), groups)

    def _validation_table(self, quadrats: pd.DataFrame, predicted: np.ndarray) -> pd.DataFrame:
        """The held-out predictions beside the weighed masses, back in the user's order, which the index keeps."""
        order = np.argsort(quadrats.index)
        quadrats = quadrats.iloc[order]
        table = long_table(quadrats, self.targets, predicted[order])
        return table.assign(observed=long_observed(quadrats, self.targets))
