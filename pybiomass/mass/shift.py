"""What a few weights on a new device add to a model's log estimates."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special
from statsmodels.regression.linear_model import OLS

from pybiomass.errors import FitError
from pybiomass.stats.mixed.fit import PRIOR_DF

LEAST_TO_TILT = 8  # animals, for a change in slope to be tried
CLEAR_P = 0.01  # at which it is kept


class Shift(NamedTuple):
    """A constant, or a line in the natural-log estimate about its `middle`."""

    middle: float
    terms: np.ndarray  # the shift, and the change in slope if there is one
    variances: np.ndarray  # of the terms, which are uncorrelated
    scatter: float  # the variance among animals on the new device
    scatter_before: float  # the model's own, for those animals; missing if it states none
    df: int

    @classmethod
    def fit(cls, log_mass: np.ndarray, centre: np.ndarray, scatter_before: float) -> Shift:
        """From the new animals' log masses, and the model's log estimates and scatter for them."""
        n = len(centre)
        if n < 2:
            raise FitError(f"Too few rows: recalibrating needs two animals weighed alone, and there are {n}.")
        errors = log_mass - centre
        x = np.column_stack([np.ones(n), centre - centre.mean()])
        line = OLS(errors, x[:, :1]).fit()
        if n >= LEAST_TO_TILT and np.ptp(centre) > 0:
            tilted = OLS(errors, x).fit()
            if tilted.ssr == 0 or tilted.pvalues[1] < CLEAR_P:
                line = tilted

        # A few animals say little of the scatter, so the model's own counts for a few more.
        df = int(line.df_resid)
        sum_of_squares = float(line.ssr)
        if scatter_before > 0:
            df += PRIOR_DF
            sum_of_squares += PRIOR_DF * scatter_before
        scatter = sum_of_squares / df
        variances = scatter * np.diag(line.normalized_cov_params)
        return cls(float(centre.mean()), line.params, variances, scatter, scatter_before, df)

    @property
    def names(self) -> list[str]:
        return ["shift", "slope"][: len(self.terms)]

    @property
    def tilted(self) -> bool:
        return len(self.terms) > 1

    def at(self, centre: np.ndarray) -> np.ndarray:
        """What is added to each natural-log estimate."""
        return self._columns(centre) @ self.terms

    def variance_at(self, centre: np.ndarray) -> np.ndarray:
        return self._columns(centre) ** 2 @ self.variances

    def _columns(self, centre: np.ndarray) -> np.ndarray:
        return np.vander(centre - self.middle, len(self.terms), increasing=True)

    def coefficients(self, level: float) -> pd.DataFrame:
        error = np.sqrt(self.variances)
        statistic = self.terms / error
        half_width = special.stdtrit(self.df, (1 + level) / 2) * error
        return pd.DataFrame(
            {
                "term": self.names,
                "estimate": self.terms,
                "std_error": error,
                "statistic": statistic,
                "df": float(self.df),
                "p_value": 2 * special.stdtr(self.df, -np.abs(statistic)),
                "conf_low": self.terms - half_width,
                "conf_high": self.terms + half_width,
            }
        )
