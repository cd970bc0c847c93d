"""What a few weights on a new device add to a model's log estimates."""

from __future__ import annotations

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special
from statsmodels.regression.linear_model import OLS
from statsmodels.tools.sm_exceptions import SingularMatrixWarning

from pybiomass.errors import FitError
from pybiomass.io.text import as_text

PRIOR_DF = 4  # how many new animals the model's own scatter is worth
LEAST_TO_TILT = 8  # animals, for a change in slope to be tried
SPARE_FOR_GROUPS = 5  # animals beyond one for each taxon, for their own shifts to be tried
CLEAR_P = 0.01  # at which either is kept
NO_GROUP = "(unidentified)"


class GroupShift(NamedTuple):
    """What one taxon adds to the shift of all."""

    value: float
    variance: float  # of the error in the two together


class Shift(NamedTuple):
    """A constant, or a line in the natural-log estimate about its `middle`; and each taxon's own, if they differ."""

    middle: float
    terms: np.ndarray  # the shift, and the change in slope if there is one
    variances: np.ndarray  # of the terms, which are uncorrelated
    scatter: float  # the variance among animals on the new device
    scatter_before: float  # the model's own, for those animals; missing if it states none
    df: int
    groups: dict[str, GroupShift]
    between: float  # the variance of the groups' shifts

    @classmethod
    def fit(cls, log_mass: np.ndarray, centre: np.ndarray, scatter_before: float, groups: pd.Series | None) -> Shift:
        """From the new animals' log masses and taxa, and the model's log estimates and scatter for them."""
        n = len(centre)
        if n < 2:
            raise FitError(f"Too few rows: recalibrating needs two animals weighed alone, and there are {n}.")
        errors = log_mass - centre
        above_middle = centre - centre.mean()
        heights = _heights(errors, above_middle, groups)
        line = OLS(errors, heights.to_numpy()).fit()
        if n >= LEAST_TO_TILT and np.ptp(centre) > 0:
            tilted = OLS(errors, np.column_stack([heights, above_middle])).fit()
            if tilted.ssr == 0 or tilted.pvalues[-1] < CLEAR_P:
                line = tilted

        # A few animals say little of the scatter, so the model's own counts for a few more.
        df = int(line.df_resid)
        sum_of_squares = float(line.ssr)
        if scatter_before > 0:
            df += PRIOR_DF
            sum_of_squares += PRIOR_DF * scatter_before
        scatter = sum_of_squares / df
        variances = scatter * np.diag(line.normalized_cov_params)
        shift = cls(float(centre.mean()), line.params, variances, scatter, scatter_before, df, {}, 0.0)
        return shift if heights.shape[1] == 1 else shift._pooled(list(heights.columns))

    def _pooled(self, names: list[str]) -> Shift:
        """The first terms are the groups' own heights. They become their mean, and shrunken departures from it."""
        heights, slope = np.split(self.terms, [len(names)])
        errors, slope_variance = np.split(self.variances, [len(names)])
        between = max(heights.var(ddof=1) - errors.mean(), errors.min())
        precision = 1 / (between + errors)
        mean = np.average(heights, weights=precision)
        mean_variance = 1 / precision.sum()
        kept = between * precision
        departures = kept * (heights - mean)
        variances = kept * errors + (1 - kept) ** 2 * mean_variance
        return self._replace(
            terms=np.append(mean, slope),
            variances=np.append(mean_variance, slope_variance),
            groups={name: GroupShift(*own) for name, *own in zip(names, departures, variances, strict=True)},
            between=float(between),
        )

    @property
    def names(self) -> list[str]:
        return ["shift", "slope"][: len(self.terms)]

    @property
    def tilted(self) -> bool:
        return len(self.terms) > 1

    def at(self, centre: np.ndarray, groups: pd.Series | None = None) -> np.ndarray:
        """What is added to each natural-log estimate."""
        shift = self._columns(centre) @ self.terms
        if not self.groups or groups is None:
            return shift
        departures = {name: own.value for name, own in self.groups.items()}
        return shift + _names(groups).map(departures).to_numpy(float, na_value=0.0)

    def variance_at(self, centre: np.ndarray, group: str | None = None) -> np.ndarray:
        """Of the error in the shift, for animals of one group."""
        height = self.groups[group].variance if group in self.groups else self.variances[0] + self.between
        return self._columns(centre) ** 2 @ np.append(height, self.variances[1:])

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


def _names(groups: pd.Series) -> pd.Series:
    return as_text(groups).fillna(NO_GROUP)


def _heights(errors: np.ndarray, above_middle: np.ndarray, groups: pd.Series | None) -> pd.DataFrame:
    """A column of ones; or a column for each group, if they clearly differ by more than their sizes explain."""
    one_height = pd.DataFrame(np.ones((len(errors), 1)))
    if groups is None:
        return one_height
    own_heights = pd.get_dummies(_names(groups), dtype=float)
    if not 1 < own_heights.shape[1] <= len(errors) - SPARE_FOR_GROUPS:
        return one_height
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SingularMatrixWarning)  # where sizes do not vary; only the fits' SSRs are used
        alike = OLS(errors, np.column_stack([one_height, above_middle])).fit()
        apart = OLS(errors, np.column_stack([own_heights, above_middle])).fit()
    if not 0 < apart.ssr < alike.ssr or apart.df_resid == alike.df_resid:
        return one_height
    _, p_value, _ = apart.compare_f_test(alike)
    return own_heights if p_value < CLEAR_P else one_height
