"""Each level's random effects and whole coefficients, with their errors."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import special

from pybiomass.stats.design import INTERCEPT, Groups
from pybiomass.stats.mixed.fit import MixedFit
from pybiomass.stats.mixed.intervals import Uncertainty
from pybiomass.stats.mixed.problem import RandomEffects


def departures(fit: MixedFit, level: float) -> list[pd.DataFrame]:
    """A table for each grouping and term: lme4's conditional modes and SDs, with normal limits."""
    covariances = _conditional_covariances(fit)
    tables = []
    for place in fit.problem.places_as_listed:
        grouping = fit.problem.groupings[place]
        modes = fit.solution.effects[place] @ grouping.basis.T
        for index, term in enumerate(grouping.terms):
            error = np.sqrt(covariances[place][:, index, index].clip(0))
            table = _table(grouping, modes[:, index], error, special.ndtri((1 + level) / 2))
            table.insert(2, "term", term)
            tables.append(table)
    return tables


def covariance_tables(fit: MixedFit) -> list[pd.DataFrame]:
    """A table for each block of correlated effects, with a row for each level and pair of terms."""
    covariances = _conditional_covariances(fit)
    tables = []
    for place in fit.problem.places_as_listed:
        grouping = fit.problem.groupings[place]
        for number, terms in enumerate(fit.observations.design.block_names[grouping.position], start=1):
            own = [grouping.terms.index(term) for term in terms]
            keys = pd.MultiIndex.from_product([grouping.levels, terms, terms], names=["level", "term", "other_term"])
            table = keys.to_frame(index=False).assign(covariance=covariances[place][:, own][:, :, own].ravel())
            table.insert(0, "group", grouping.name)
            table.insert(1, "block", number)
            tables.append(table)
    return tables


def _conditional_covariances(fit: MixedFit) -> list[np.ndarray]:
    """For each grouping, the (levels, k, k) covariances of its effects, were β and the variances known."""
    unscaled = fit.informed_solution.effect_covariances()
    return [
        fit.sigma**2 * grouping.basis @ covariance @ grouping.basis.T
        for grouping, covariance in zip(fit.problem.groupings, unscaled, strict=True)
    ]


def group_coefficients(uncertainty: Uncertainty, level: float, centred: bool) -> list[pd.DataFrame]:
    """A table for each grouping and term: fixed and random effects added, with the errors that predictions use."""
    fit = uncertainty.fit
    fixed_names = fit.observations.design.fixed_names
    tables = []
    for place in fit.problem.places_as_listed:
        grouping = fit.problem.groupings[place]
        for term in dict.fromkeys([*fixed_names, *grouping.terms]):
            # The coefficient is the line's value at a made-up row, which has 1 for this term and 0 for the others.
            x = np.array([name == term for name in fixed_names], float)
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
    grouping = fit.problem.groupings[place]
    estimate = x @ fit.beta + fit.solution.effects[place] @ z

    count = len(grouping.levels)
    rows = fit.problem.rows.take(np.zeros(count, int)).only([], fixed=False)
    rows.x[:] = x @ fit.observations.basis
    rows.groups[place] = Groups(np.tile(z, (count, 1)), np.arange(count), grouping.levels)
    error = np.sqrt(uncertainty.line_variance(rows))
    df: np.ndarray | float = fit.structure.df
    if place == fit.scatter_place:
        df = np.bincount(fit.scatter.codes, fit.scatter.df) / np.bincount(fit.scatter.codes)
    return _table(grouping, estimate, error, special.stdtrit(df, (1 + level) / 2))


def _table(grouping: RandomEffects, estimate: np.ndarray, error: np.ndarray, quantile: np.ndarray) -> pd.DataFrame:
    half_width = quantile * error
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
