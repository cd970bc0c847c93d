"""Folds for cross-validation, and the parametric bootstrap."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pybiomass.errors import InputError
from pybiomass.parallel import progress_bar
from pybiomass.stats.deviance import solve
from pybiomass.stats.inference import random_parameters
from pybiomass.stats.optimise import best_optimum
from pybiomass.stats.regression import Regression

_CELLS = 4_000_000  # of simulated responses at once
_MOST_AT_ONCE = 125


def linked_units(*codes: np.ndarray) -> np.ndarray:
    """A code for each row, shared by rows that are linked through any of `codes`. Negative codes link nothing."""
    size = len(codes[0])
    links = [np.column_stack([np.flatnonzero(c >= 0), _first_row(c)[c[c >= 0]]]) for c in codes]
    ends = np.concatenate(links).T
    return connected_components(sparse.coo_array((np.ones(ends.shape[1]), ends), (size, size)), directed=False)[1]


def _first_row(codes: np.ndarray) -> np.ndarray:
    first = np.zeros(codes.max(initial=0) + 2, int)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    return first


def stratified_order(units: np.ndarray, strata: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The distinct units, shuffled within their strata, and each one's stratum."""
    distinct, first = np.unique(units, return_index=True)
    order = np.lexsort((rng.permutation(len(distinct)), strata[first]))
    return distinct[order], strata[first][order]


def assign_folds(units: np.ndarray, strata: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each row's fold, from 0. A unit is never split, and each stratum is dealt out evenly."""
    ordered = stratified_order(units, strata, np.random.default_rng(seed))[0]
    if len(ordered) < folds:
        raise InputError(f"Too few rows: {folds} folds need as many specimens or groups, and there are {len(ordered)}.")
    return pd.Series(np.arange(len(ordered)) % folds, ordered).loc[units].to_numpy()


def stratified_share(units: np.ndarray, strata: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Which rows belong to a random `share` of the units. Each stratum gives its part."""
    place = assign_folds(units, strata, len(np.unique(units)), seed)
    return place * share % 1 >= 1 - share - 1e-9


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
