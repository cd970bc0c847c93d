"""Each level's own coefficients, with the errors that the prediction intervals use."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import special

from pybiomass.stats.design import INTERCEPT
from pybiomass.stats.mixed.intervals import Uncertainty


def group_effects(uncertainty: Uncertainty, level: float, with_fixed: bool, centred: bool) -> list[pd.DataFrame]:
    """A table for each grouping and term, as `Regression.group_effects` describes them."""
    fit = uncertainty.fit
    fixed_names = fit.observations.design.fixed_names
    tables = []
    for place in fit.problem.places_as_listed:
        grouping = fit.problem.groupings[place]
        terms = dict.fromkeys([*fixed_names, *grouping.terms]) if with_fixed else grouping.terms
        for term in terms:
            # The coefficient is the line's value at a made-up row, which has 1 for this term and 0 for the others.
            x = np.array([with_fixed and name == term for name in fixed_names], float)
            z = np.array([name == term for name in grouping.terms], float) @ grouping.basis
            if centred and term == INTERCEPT:
                x = fit.observations.x.mean(axis=0)
                z = fit.problem.rows.groups[place].z.mean(axis=0)
            table = _for_each_level(uncertainty, place, x, z, level)
            table.insert(2, "term", term)
            tables.append(table)
    return tables


def _for_each_level(uncertainty: Uncertainty, place: int, x: np.ndarray, z: np.ndarray, level: float) -> pd.DataFrame:
    """xβ + zu for each level of one grouping. `z` is in the solver's coordinates."""
    fit = uncertainty.fit
    solution = uncertainty.solution
    grouping = fit.problem.groupings[place]
    estimate = x @ fit.beta + fit.problem.effects(fit.solution)[place] @ z

    by_dense = np.zeros((len(grouping.levels), fit.structure.q + fit.structure.p))
    by_dense[:, fit.structure.q :] = x @ fit.observations.basis
    variance = np.zeros(len(grouping.levels))
    if place == 0:
        by_dense -= z @ solution.coupling[0]
        variance += z @ solution.main_cov[0] @ z
    else:
        np.put_along_axis(by_dense, fit.structure.blocks()[place - 1], z[None], axis=1)
    variance += ((by_dense @ solution.dense_cov[0]) * by_dense).sum(axis=1)

    error = uncertainty.sigma * np.sqrt(variance)
    df: np.ndarray | float = fit.structure.df
    if place == fit.scatter_place:
        df = np.bincount(fit.scatter.codes, fit.scatter.df) / np.bincount(fit.scatter.codes)
    half_width = special.stdtrit(df, (1 + level) / 2) * error
    return pd.DataFrame(
        {
            "group": grouping.name,
            "level": grouping.levels,
            "estimate": estimate,
            "std_error": error,
            "conf_low": estimate - half_width,
            "conf_high": estimate + half_width,
        }
    )
