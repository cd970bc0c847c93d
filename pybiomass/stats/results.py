"""What the statsmodels results that users get have in common: they take a table, and agree with `tidy`."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd
from statsmodels.tools.tools import maybe_unwrap_results

from pybiomass.errors import InputError
from pybiomass.stats.observations import Observations
from pybiomass.stats.regression import Prepare

_AGREEMENT = 1e-3  # of a standard error

BADLY_SCALED = (
    "statsmodels cannot reproduce this fit in these units: its predictors are too large, or too nearly alike. "
    "`tidy` is not affected. Centre and scale the predictors, and fit again."
)


class PredictsFromTables:
    """For a statsmodels results wrapper. statsmodels was given arrays, so it cannot code a table by itself."""

    observations: Observations
    prepare: Prepare

    @classmethod
    def of(cls, wrapped: Any, observations: Observations, prepare: Prepare) -> Self:
        """The same results as statsmodels' own wrapper holds, in this one."""
        results = cls(maybe_unwrap_results(wrapped))  # type: ignore[call-arg]
        results.observations = observations
        results.prepare = prepare
        return results

    def fixed_matrix(self, exog: Any) -> Any:
        """The rows of X for a table of the formula's columns. A model matrix is passed as it is."""
        design = self.observations.design
        names = design.fixed_names
        if exog is None:
            return pd.DataFrame(self.observations.x, columns=names)
        if isinstance(exog, dict):
            exog = pd.DataFrame({name: np.atleast_1d(values) for name, values in exog.items()})
        elif isinstance(exog, pd.Series):
            exog = pd.DataFrame([exog.to_dict()], index=[exog.name])
        if not isinstance(exog, pd.DataFrame):
            return exog
        if set(exog.columns) == set(names):
            return exog[names]
        return pd.DataFrame(design.matrices(self.prepare(exog)).x, exog.index, names)


def agrees(params: np.ndarray, errors: np.ndarray, beta: np.ndarray, covariance: np.ndarray) -> bool:
    """Whether statsmodels' coefficients and standard errors are those of `beta` and its `covariance`."""
    ours = np.sqrt(np.diag(covariance))
    same_effects = np.abs(np.asarray(params) - beta) < _AGREEMENT * ours
    same_errors = np.abs(np.asarray(errors) - ours) < _AGREEMENT * ours
    return bool(same_effects.all() and same_errors.all())


def check_agrees(results: Any, beta: np.ndarray, covariance: np.ndarray) -> None:
    if not agrees(results.params, results.bse, beta, covariance):
        raise InputError(BADLY_SCALED)
