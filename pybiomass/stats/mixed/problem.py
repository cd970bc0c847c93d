"""A mixed model's matrices, in the well-conditioned coordinates that the solver works in."""

from __future__ import annotations

from copy import copy
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from pybiomass.errors import FitError, listed
from pybiomass.stats.design import Groups, Matrices, standardizing_basis
from pybiomass.stats.mixed.priors import Prior, PriorSds
from pybiomass.stats.mixed.structure import CrossProducts, Structure
from pybiomass.stats.observations import Observations

MOST_CROSSED_EFFECTS = 4000  # nested groupings have no limit
_MOST_DENSE_EFFECTS = 32  # crossed ones, whose columns are kept as an array
_SPARSE_SHARE = 0.04  # of a matrix's entries, under which it multiplies faster as a sparse one


class RandomEffects(NamedTuple):
    """One grouping factor's part of the model."""

    name: str
    position: int  # among the formula's groupings
    levels: list[str]
    terms: list[str]
    basis: np.ndarray  # a level's effects are basis @ (the solver's)
    pattern: np.ndarray  # the free entries of L

    @property
    def size(self) -> int:
        return len(self.levels) * len(self.terms)


class Problem:
    """X and each block of Z are centred and scaled, which changes no fitted value.

    Lists by grouping are in the solver's order, with the one that has most effects first. An index into them is a
    grouping's "place".
    """

    def __init__(self, observations: Observations, reml: bool, prior_sds: PriorSds | None = None) -> None:
        """With `prior_sds`, the effects are independent at the predictors' mean, and any number of rows will do."""
        self.observations = observations
        self.prior_sds = prior_sds
        in_formula = [
            _random_effects(observations, position, has_prior=prior_sds is not None)
            for position in range(len(observations.matrices.groups))
        ]
        self.groupings = sorted(in_formula, key=lambda grouping: -grouping.size)
        self.rows = self.convert(observations.matrices)
        self.structure = Structure.of(
            p=observations.p,
            reml=reml,
            codes=[groups.codes for groups in self.rows.groups],
            levels=[len(grouping.levels) for grouping in self.groupings],
            patterns=[grouping.pattern for grouping in self.groupings],
        )
        if self.structure.q > MOST_CROSSED_EFFECTS:
            crossed = listed(self.groupings[place].name for place in self.structure.crossed)
            raise FitError(
                f"There are {self.structure.q} random effects of {crossed}, which cross other groups. "
                f"The limit is {MOST_CROSSED_EFFECTS}."
            )

    def with_scatter(self, sigma: float, scatter_weights: np.ndarray) -> Problem:
        """The problem in which a row's residual variance is known to be σ² over its weights, and θ has its prior."""
        assert self.prior_sds is not None
        sds = [np.array(self.prior_sds[grouping.name]) / np.diag(grouping.basis) for grouping in self.groupings]
        problem = copy(self)
        problem.observations = self.observations.reweighted(scatter_weights)
        problem.structure = self.structure._replace(prior=Prior(np.concatenate(sds) / sigma, sigma))
        return problem

    @property
    def places_as_listed(self) -> list[int]:
        """The order of the summaries. That is lme4's, with most levels first; but the default model has its own."""
        written = self.observations.formula.groupings
        places = sorted(range(len(written)), key=lambda place: written[self.groupings[place].position].position)
        n_levels = [len(self.groupings[place].levels) for place in places]
        if self.prior_sds is not None or n_levels == sorted(n_levels, reverse=True):
            return places
        return sorted(places, key=lambda place: len(self.groupings[place].levels))[::-1]

    def log_lik(self, deviance: float) -> float:
        """lme4's log-likelihood, from the solver's deviance, which leaves out the case weights and the scale of X."""
        log_lik = -deviance / 2 + np.log(self.observations.case_weights).sum() / 2
        if self.structure.reml:
            log_lik += np.log(np.abs(np.diag(self.observations.basis))).sum()
        return float(log_lik)

    def convert(self, matrices: Matrices) -> Matrices:
        """Any rows, in the solver's coordinates and order."""
        groups = []
        for grouping in self.groupings:
            own = matrices.groups[grouping.position]
            groups.append(own._replace(z=own.z @ grouping.basis))
        return Matrices(matrices.x @ self.observations.basis, groups)

    def dense_columns(self, rows: Matrices) -> Any:
        """The crossed groupings' columns and X, side by side; sparse if they are many."""
        structure = self.structure
        if not structure.crossed:
            return rows.x
        crossed = [(rows.groups[place], structure.levels[place]) for place in structure.crossed]
        if structure.q <= _MOST_DENSE_EFFECTS:
            return np.hstack([*(dense_z(groups, levels) for groups, levels in crossed), rows.x])
        blocks = [sparse_z(groups, levels) for groups, levels in crossed]
        return sparse.hstack([*blocks, sparse.csr_array(rows.x)], format="csr")

    def cross_products(
        self, y: np.ndarray, rows: Matrices | None = None, weights: np.ndarray | None = None
    ) -> CrossProducts:
        """The cross-products with each column of the (n, batch) `y`, by the case weights and any further `weights`."""
        if rows is None:
            rows = self.rows
        if weights is not None or self.observations.weighted:
            root = np.sqrt(self.observations.case_weights * (1.0 if weights is None else weights))[:, None]
            rows = Matrices(rows.x * root, [groups._replace(z=groups.z * root) for groups in rows.groups])
            y = y * root

        tiers = self.structure.tiers
        lowest = rows.groups[tiers[0].place]
        nested = lowest._replace(z=np.hstack([rows.groups[tier.place].z for tier in tiers]))
        levels = self.structure.levels[tiers[0].place]
        k = nested.z.shape[1]
        z_transposed = sparse_z(nested, levels).T
        w = self.dense_columns(rows)
        batch = y.shape[1]
        size = w.shape[1] + 1

        zz = (z_transposed @ nested.z).reshape(levels, k, k)
        zw = np.empty((batch, levels, k, size))
        zw[..., :-1] = _dense(z_transposed @ w).reshape(levels, k, size - 1)
        zw[..., -1] = (z_transposed @ y).T.reshape(batch, levels, k)
        ww = np.empty((batch, size, size))
        ww[:, :-1, :-1] = _dense(w.T @ w)
        ww[:, :-1, -1] = (w.T @ y).T
        ww[:, -1, :-1] = ww[:, :-1, -1]
        ww[:, -1, -1] = np.einsum("nb,nb->b", y, y)
        return CrossProducts(zz, zw, ww, _if_sparse(zw[:, :, : lowest.z.shape[1]]))


def _check_estimable(observations: Observations, position: int) -> None:
    design = observations.design
    name = design.formula.groupings[position].name
    levels = design.group_levels[position]
    terms = design.effect_names[position]
    if len(levels) < 2:
        raise FitError(f"The group '{name}' needs at least 2 levels, and has only '{levels[0]}'.")
    if len(terms) != len(set(terms)):
        raise FitError(f"The formula gives '{name}' the same random effect twice.")
    if observations.n <= len(levels) * max(map(len, design.block_names[position])):
        raise FitError(
            f"Too few rows: {observations.n} cannot tell the {len(levels) * len(terms)} random effects of "
            f"'{name}' from the residuals. Use fewer random terms."
        )


def _random_effects(observations: Observations, position: int, has_prior: bool) -> RandomEffects:
    if not has_prior:
        _check_estimable(observations, position)
    design = observations.design
    terms = design.effect_names[position]
    z = observations.matrices.groups[position].z
    basis = np.zeros((len(terms), len(terms)))
    pattern = np.zeros(basis.shape, bool)
    start = 0
    for block in design.block_names[position]:
        own = slice(start, start + len(block))
        basis[own, own] = standardizing_basis(z[:, own], block)
        pattern[own, own] = np.eye(len(block)) if has_prior else np.tri(len(block))
        start = own.stop
    basis /= np.sqrt(observations.given_weights.mean())  # so that θ does not depend on the unit of the case weights
    name = design.formula.groupings[position].name
    return RandomEffects(name, position, design.group_levels[position], terms, basis, pattern)


def _if_sparse(zw: np.ndarray) -> list[Any] | None:
    """Each (levels, k, m) member of `zw` as a sparse matrix, if that pays."""
    if np.count_nonzero(zw[0]) > _SPARSE_SHARE * zw[0].size:
        return None
    return [sparse.csr_array(member.reshape(-1, member.shape[-1])) for member in zw]


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def dense_z(groups: Groups, levels: int) -> np.ndarray:
    """What `sparse_z` gives, as an array."""
    n, k = groups.z.shape
    z = np.zeros((n, levels, k))
    seen = np.flatnonzero(groups.codes < levels)
    z[seen, groups.codes[seen]] = groups.z[seen]
    return z.reshape(n, levels * k)


def sparse_z(groups: Groups, levels: int) -> Any:
    """Z as a sparse matrix, with k columns for each fitted level. The row of an unseen level is zero."""
    n, k = groups.z.shape
    seen = groups.codes < levels
    entries = np.where(seen[:, None], groups.z, 0.0)
    columns = np.where(seen, groups.codes, 0)[:, None] * k + np.arange(k)
    row_starts = np.arange(n + 1) * k
    return sparse.csr_array((entries.ravel(), columns.ravel(), row_starts), (n, levels * k))
