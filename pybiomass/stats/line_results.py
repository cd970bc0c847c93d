"""statsmodels' least-squares and robust fits, as `Line` uses them and as users get them."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS, WLS, RegressionResultsWrapper
from statsmodels.robust.norms import HuberT
from statsmodels.robust.robust_linear_model import RLM, RLMResultsWrapper
from statsmodels.tools.sm_exceptions import ModelWarning
from statsmodels.tools.tools import maybe_unwrap_results

from pybiomass.errors import FitError
from pybiomass.stats.imputation import HUBER
from pybiomass.stats.observations import Observations
from pybiomass.stats.regression import Prepare
from pybiomass.stats.results import PredictsFromTables

_MOST_ITERATIONS = 1000


def fit_least_squares(
    y: np.ndarray, x: np.ndarray, weights: np.ndarray | None, variance: float | None = None, df: float | None = None
) -> Any:
    """OLS, or WLS with `weights`. A residual `variance` and its `df` may be given, where y does not show them."""
    model = OLS(y, x, hasconst=False) if weights is None else WLS(y, x, weights, hasconst=False)
    if variance is None:
        return model.fit()
    model.df_resid = df
    return model.fit(cov_type="fixed scale", cov_kwds={"scale": variance}, use_t=True)


def fit_huber(y: Any, x: Any, weights: np.ndarray) -> Any:
    """Huber's M-estimate. RLM takes no case weights, so each row is scaled by the root of its own."""
    root = np.sqrt(weights)
    with warnings.catch_warnings(), np.errstate(divide="ignore", invalid="ignore"):
        warnings.simplefilter("ignore", ModelWarning)  # a scale of zero is refused below
        results = RLM(y * root, x * root[:, None], M=HuberT(HUBER)).fit(maxiter=_MOST_ITERATIONS, conv="sresid")
    if not results.scale > 0 or results.fit_history["iteration"] >= _MOST_ITERATIONS:
        raise FitError("The robust fit did not settle. Half of the rows may lie exactly on one line.")
    return results


class LeastSquaresResults(PredictsFromTables, RegressionResultsWrapper):
    """statsmodels' OLS or WLS results, which predict from a table of the formula's columns."""

    def predict(self, exog: Any = None, **options: Any) -> Any:
        return self._results.predict(self.fixed_matrix(exog), **options)

    def get_prediction(self, exog: Any = None, **options: Any) -> Any:
        if exog is None:
            return self._results.get_prediction(**options)
        return self._results.get_prediction(self.fixed_matrix(exog), **options)


class HuberResults(PredictsFromTables, RLMResultsWrapper):
    """statsmodels' RLM results, which predict from a table of the formula's columns, and test by Student's t."""

    def predict(self, exog: Any = None, **options: Any) -> Any:
        return self._results.predict(self.fixed_matrix(exog), **options)

    @property
    def fittedvalues(self) -> pd.Series:
        return self.predict()

    @property
    def resid(self) -> pd.Series:
        return self.observations.observed - self.fittedvalues

    @property
    def pvalues(self) -> pd.Series:
        return pd.Series(np.ravel(self.t_test(np.eye(len(self.params))).pvalue), self.params.index)


def named_results(observations: Observations, robust: bool, prepare: Prepare) -> Any:
    """statsmodels' results in the formula's own units, with the names of its terms."""
    y = pd.Series(observations.observed, name=observations.formula.response.label)
    x = pd.DataFrame(observations.x, columns=observations.design.fixed_names)
    if robust:
        results = fit_huber(y, x, observations.case_weights)
        maybe_unwrap_results(results).use_t = True
        return HuberResults.of(results, observations, prepare)
    model = WLS(y, x, observations.case_weights) if observations.weighted else OLS(y, x)
    return LeastSquaresResults.of(model.fit(method="qr"), observations, prepare)
