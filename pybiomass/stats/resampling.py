"""Folds for cross-validation, and the parametric bootstrap."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError
from pybiomass.parallel import progress_bar
from pybiomass.stats.deviance import solve
from pybiomass.stats.inference import random_parameters
from pybiomass.stats.optimise import best_optimum
from pybiomass.stats.regression import Regression

_CELLS = 4_000_000  # of simulated responses at once
_MOST_AT_ONCE = 125


def simulate_responses(fit: Regression, count: int, rng: np.random.Generator, conditional: bool = False) -> np.ndarray:
    """(n, count) responses from the fitted model, on its scale, with new random effects unless `conditional`."""
    y = rng.standard_normal((fit.structure.n, count))
    if not conditional:
        for part, factor, levels in zip(fit.problem.rows.groups, fit.factors, fit.structure.levels, strict=True):
            for column in (part.z @ factor[0]).T:
                y += column[:, None] * rng.standard_normal((levels, count))[part.codes]
    return fit.sigma * y + (fit.fitted if conditional else fit.x @ fit.beta)[:, None]


def refit_all(fit: Regression, y: np.ndarray) -> pd.DataFrame:
    """The estimates for each column of `y`, with (group, term) columns. A refit that fails is all missing."""
    structure = fit.structure
    cross = fit.problem.cross_products(y - (fit.x @ fit.beta)[:, None])
    found = best_optimum(structure, cross, starts=1)
    factors = structure.factors(found.theta)
    solution = solve(structure, cross, factors)
    beta = fit.beta + solution.dense[:, structure.q :] @ fit.problem.x_basis.T
    columns = {("", name): values for name, values in zip(fit.design.fixed_names, beta.T, strict=True)}
    table = pd.DataFrame(columns | random_parameters(fit, factors, np.sqrt(solution.rss / structure.df)))
    return table.where(pd.Series(found.converged), axis=0)


def bootstrap(fit: Regression, replicates: int, seed: int) -> pd.DataFrame:
    """As lme4's bootMer: simulate from the fit, with new random effects, and fit again."""
    if fit.robust or not fit.exact:
        raise InputError("The bootstrap is not available for a robust fit, or one to batched or censored weights.")
    step = int(np.clip(_CELLS // (fit.structure.n + fit.cross.zw.size + fit.cross.ww.size), 1, _MOST_AT_ONCE))

    parts, rng = [], np.random.default_rng(seed)
    with progress_bar("Bootstrap", replicates, "fits") as bar:
        for start in range(0, replicates, step):  # threads would only queue for BLAS's lock on matrices this small
            parts.append(refit_all(fit, simulate_responses(fit, min(step, replicates - start), rng)))
            bar.update(len(parts[-1]))
    return pd.concat(parts, ignore_index=True)
