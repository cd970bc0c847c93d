"""Simulating responses from a mixed model, and fitting many of them at once."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.stats.mixed.conditioning import Conditioning
from pybiomass.stats.mixed.elimination import Eliminated
from pybiomass.stats.mixed.fit import MixedFit
from pybiomass.stats.mixed.optimise import best_optimum
from pybiomass.stats.mixed.solution import dense_effects
from pybiomass.stats.mixed.variances import variance_components


def simulate(conditioning: Conditioning, count: int, rng: np.random.Generator) -> np.ndarray:
    """(rows, count) responses, with new draws of the random effects that are not kept."""
    fit = conditioning.fit
    observations = fit.observations
    departures = rng.standard_normal((observations.n, count)) / np.sqrt(observations.case_weights)[:, None]
    left_out = conditioning.left_out(observations.matrices)
    for place, groups in enumerate(left_out.groups):
        if not groups.z.any():
            continue
        for column in (groups.z @ fit.factors[place][0]).T:
            departures += column[:, None] * rng.standard_normal((fit.structure.levels[place], count))[groups.codes]
    centre = fit.fitted - fit.solution.values(left_out.only(fit.varying_places, fixed=False))
    return centre[:, None] + fit.sigma * departures


def refit_all(fit: MixedFit, responses: np.ndarray) -> pd.DataFrame:
    """The estimates for each column of `responses`, with (group, term) columns. One that fails is all missing."""
    observations = fit.observations
    structure = fit.structure
    cross = fit.problem.cross_products(responses - (observations.x @ fit.beta)[:, None])
    found = best_optimum(structure, cross, starts=1)
    factors = structure.factors(found.theta)
    state = Eliminated.of(structure, cross, factors)
    beta = fit.beta + dense_effects(state)[:, structure.q :] @ observations.basis.T
    fixed = {("", name): values for name, values in zip(observations.design.fixed_names, beta.T, strict=True)}
    random = variance_components(fit.problem, factors, np.sqrt(state.rss / structure.df))
    return pd.DataFrame(fixed | random).where(pd.Series(found.converged), axis=0)
