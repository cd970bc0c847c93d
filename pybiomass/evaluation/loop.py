"""The one cross-validation loop, for mass models, classifiers and pasture models."""

from __future__ import annotations

from collections.abc import Callable

import pandas as pd

from pybiomass.errors import FitError, quietly
from pybiomass.parallel import progress_bar
from pybiomass.specification import Specification
from pybiomass.stats.folds import Folds


def predict_held_out[Fitted](
    specification: Specification[Fitted],
    table: pd.DataFrame,
    folds: Folds,
    predict: Callable[[Fitted, pd.DataFrame], pd.DataFrame],
) -> pd.DataFrame:
    """Predict each fold of `table` from a model fitted without it.

    `predict` is given that model and the fold's rows, whose index is their position in `table`. What it returns is
    stacked, with its own index, and with the number of the `fold`, from 1.
    """
    table = table.reset_index(drop=True)
    predictions = []
    with quietly(), progress_bar("Cross-validating", folds.count, "folds") as bar:
        for number, (train, test) in enumerate(folds.splits(), start=1):
            try:
                model = specification.fit(table[train])
            except FitError as error:
                raise FitError(f"Without fold {number}, the model cannot be fitted. {error}") from error
            predictions.append(predict(model, table[test]).assign(fold=number))
            bar.update()
    return pd.concat(predictions)
