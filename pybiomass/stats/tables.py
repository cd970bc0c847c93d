"""A regression's estimates as tidy tables."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.stats.regression import Regression

_GROUP_EFFECT_TYPES = {
    "group": "str",
    "level": "str",
    "term": "str",
    "estimate": "float",
    "std_error": "float",
    "conf_low": "float",
    "conf_high": "float",
}
_COVARIANCE_TYPES = {
    "group": "str",
    "block": "int",
    "level": "str",
    "term": "str",
    "other_term": "str",
    "covariance": "float",
}


def coefficients(regression: Regression, level: float, intercept_at: np.ndarray | None = None) -> pd.DataFrame:
    """The fixed effects, with t tests. Given a row of X, the intercept is the line's height there."""
    contrasts = np.eye(regression.observations.p)
    if intercept_at is not None:
        contrasts[0] = intercept_at
    table = regression.t_tests(contrasts, level)
    table.insert(0, "term", regression.design.fixed_names)
    return table


def covariance(regression: Regression) -> pd.DataFrame:
    names = regression.design.fixed_names
    return pd.DataFrame(regression.covariance, pd.Index(names, name="term"), names).reset_index()


def variance_components(regression: Regression) -> pd.DataFrame:
    rows = [(group, term, value) for (group, term), value in regression.variance_components().items()]
    table = pd.DataFrame(rows, columns=["group", "term", "estimate"])
    table["variance"] = (table["estimate"] ** 2).where(table["term"].str.startswith("sd__"))
    return table


def group_effects(regression: Regression, level: float, with_fixed: bool, centred: bool = False) -> pd.DataFrame:
    tables = regression.group_effects(level, with_fixed, centred)
    if not tables:
        return pd.DataFrame(columns=list(_GROUP_EFFECT_TYPES)).astype(_GROUP_EFFECT_TYPES)
    return pd.concat(tables, ignore_index=True)


def effect_covariances(regression: Regression) -> pd.DataFrame:
    tables = regression.effect_covariances()
    if not tables:
        return pd.DataFrame(columns=list(_COVARIANCE_TYPES)).astype(_COVARIANCE_TYPES)
    return pd.concat(tables, ignore_index=True)


def scatter(regression: Regression) -> pd.DataFrame:
    """The residual SD that the intervals and `pred_mean` use: its root mean square over each group's fitted rows."""
    found = regression.scatter
    counts = np.bincount(found.codes)
    variance = np.bincount(found.codes, found.variance * regression.observations.given_weights) / counts
    return pd.DataFrame(
        {
            "group": found.grouping,
            "level": found.levels,
            "n": counts,
            "sigma": np.sqrt(variance),
            "df": np.bincount(found.codes, found.df) / counts,
        }
    )
