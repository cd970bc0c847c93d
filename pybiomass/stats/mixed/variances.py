"""A mixed model's variance components, and the shares of the variance that they explain."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from pybiomass.stats.mixed.fit import MixedFit
from pybiomass.stats.mixed.problem import Problem
from pybiomass.stats.regression import RESIDUAL_SD


def variance_components(
    problem: Problem, factors: list[np.ndarray], sigma: np.ndarray
) -> dict[tuple[str, str], np.ndarray]:
    """Standard deviations and correlations for a batch of fits, by group and by broom.mixed's name for them."""
    components = {}
    for place in problem.places_as_listed:
        grouping = problem.groupings[place]
        root = sigma[:, None, None] * grouping.basis @ factors[place]
        covariance = root @ root.mT
        sd = np.linalg.norm(root, axis=2)
        for i, term in enumerate(grouping.terms):
            components[grouping.name, f"sd__{term}"] = sd[:, i]
        for i, j in combinations(range(len(grouping.terms)), 2):
            if grouping.pattern[j, i] or grouping.basis[i, j]:
                product = sd[:, i] * sd[:, j]
                correlation = covariance[:, i, j] / np.where(product > 0, product, np.nan)
                components[grouping.name, f"cor__{grouping.terms[i]}.{grouping.terms[j]}"] = correlation.clip(-1, 1)
    components[RESIDUAL_SD] = sigma
    return components


def explained(fit: MixedFit) -> dict[str, float]:
    """The ICC, and Nakagawa and Schielzeth's two R², with Johnson's term for random slopes."""
    fixed = float(np.var(fit.shared_part, ddof=1))
    random = 0.0
    for place in fit.varying_places:
        spread = fit.problem.rows.groups[place].z @ fit.factors[place][0]
        random += fit.sigma**2 * float((spread**2).sum(axis=1).mean())
    residual = fit.sigma**2 * float(np.mean(1 / fit.observations.case_weights))
    total = fixed + random + residual
    return {
        "r_squared": (fixed + random) / total,
        "r_squared_marginal": fixed / total,
        "r_squared_conditional": (fixed + random) / total,
        "icc": random / (random + residual),
    }
