"""A model's matrices, in the well-conditioned coordinates that the solver works in."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import linalg, sparse

from pybiomass.errors import FitError
from pybiomass.stats.design import INTERCEPT, Design, Groups, Matrices
from pybiomass.stats.deviance import CrossProducts, Solution, Structure

MOST_OTHER_EFFECTS = 1500  # outside the largest grouping, which has no limit
_CELLS = 2_000_000  # of work space for one block of rows


class Problem:
    """X and each block of Z are made orthonormal, which centres and scales them and changes no fitted value.

    Lists by grouping are in the solver's order, largest first; `order` gives each one's place in the formula.
    """

    def __init__(self, design: Design, matrices: Matrices, reml: bool) -> None:
        n, p = matrices.x.shape
        _check_sizes(design, n, p)
        sizes = [
            len(levels) * len(names) for levels, names in zip(design.group_levels, design.effect_names, strict=True)
        ]
        self.order = sorted(range(len(sizes)), key=lambda index: -sizes[index])
        self.x_basis = _basis(matrices.x, design.fixed_names)  # β = x_basis @ (the solver's β)
        self.z_bases, patterns = [], []
        for index in self.order:
            ends = np.cumsum(design.block_sizes[index])
            blocks = [slice(end - size, end) for size, end in zip(design.block_sizes[index], ends, strict=True)]
            z, names = matrices.groups[index].z, design.effect_names[index]
            self.z_bases.append(linalg.block_diag(*(_basis(z[:, block], names[block]) for block in blocks)))
            patterns.append(linalg.block_diag(*(np.tri(size) for size in design.block_sizes[index])).astype(bool))
        levels = [len(design.group_levels[index]) for index in self.order]
        self.structure = Structure(n, p, reml, levels or [1], patterns or [np.zeros((0, 0), bool)])
        if self.structure.q > MOST_OTHER_EFFECTS:
            raise FitError(
                f"The groupings besides the largest have {self.structure.q} effects; the limit is {MOST_OTHER_EFFECTS}."
            )
        # REML's likelihood depends on how X is scaled, by this much.
        self.deviance_shift = -2 * reml * np.log(np.abs(np.diag(self.x_basis))).sum()
        self.rows = self.convert(matrices)

    def convert(self, matrices: Matrices) -> Matrices:
        """Any rows, in the solver's coordinates and order."""
        groups = [matrices.groups[index] for index in self.order]
        groups = [part._replace(z=part.z @ basis) for part, basis in zip(groups, self.z_bases, strict=True)]
        size = len(matrices.x)
        return Matrices(matrices.x @ self.x_basis, groups or [Groups(np.zeros((size, 0)), np.zeros(size, int), [""])])

    def dense_columns(self, rows: Matrices) -> Any:
        """The other groupings' columns and X, side by side; sparse if there are other groupings."""
        others = [
            _by_level(part, count) for part, count in zip(rows.groups[1:], self.structure.levels[1:], strict=True)
        ]
        return sparse.hstack([*others, rows.x], format="csr") if others else rows.x

    def cross_products(
        self, y: np.ndarray, rows: Matrices | None = None, weights: np.ndarray | None = None
    ) -> CrossProducts:
        """The cross-products with each column of `y`, which is (n, batch)."""
        rows = self.rows if rows is None else rows
        if weights is not None:
            root = np.sqrt(weights)[:, None]
            rows, y = Matrices(rows.x * root, [part._replace(z=part.z * root) for part in rows.groups]), y * root
        levels, k = self.structure.levels[0], rows.groups[0].z.shape[1]
        z, w = _by_level(rows.groups[0], levels).T, self.dense_columns(rows)
        batch, size = y.shape[1], w.shape[1] + 1
        zw, ww = np.empty((batch, levels, k, size)), np.empty((batch, size, size))
        zw[..., :-1], zw[..., -1] = _dense(z @ w).reshape(levels, k, size - 1), (z @ y).T.reshape(batch, levels, k)
        ww[:, :-1, :-1], ww[:, -1, -1] = _dense(w.T @ w), np.einsum("nb,nb->b", y, y)
        ww[:, -1, :-1] = ww[:, :-1, -1] = (w.T @ y).T
        return CrossProducts((z @ rows.groups[0].z).reshape(levels, k, k), zw, ww)

    def effects(self, solution: Solution) -> list[np.ndarray]:
        """Each grouping's (levels, k) effects."""
        return [solution.main[0], *(solution.dense[0, block] for block in self.structure.blocks())]

    def values(self, solution: Solution, rows: Matrices) -> np.ndarray:
        """Xβ + Zu. An unseen level has no effect."""
        values = rows.x @ solution.dense[0, self.structure.q :]
        for part, effects in zip(rows.groups, self.effects(solution), strict=True):
            values = values + np.einsum("nk,nk->n", part.z, _padded(effects)[np.minimum(part.codes, len(effects))])
        return values

    def variances(self, solution: Solution, rows: Matrices) -> np.ndarray:
        """The variance of the error in `values`, in units of σ², from the fixed effects and the known levels."""
        coupling, main_cov = _padded(solution.coupling[0]), _padded(solution.main_cov[0])
        step = max(_CELLS // (coupling[0].size + coupling.shape[-1]), 1)
        variances = np.empty(len(rows.x))
        for start in range(0, len(variances), step):
            some = rows.take(slice(start, start + step))
            z, codes = some.groups[0].z, np.minimum(some.groups[0].codes, len(coupling) - 1)
            free = _dense(self.dense_columns(some)) - np.einsum("nk,nkm->nm", z, coupling[codes])
            own = np.einsum("nk,nkj,nj->n", z, main_cov[codes], z)
            variances[start : start + step] = own + np.einsum("nm,nm->n", free @ solution.dense_cov[0], free)
        return variances


def _padded(by_level: np.ndarray) -> np.ndarray:
    return np.concatenate([by_level, np.zeros_like(by_level[:1])])


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _by_level(groups: Groups, levels: int) -> Any:
    """Z in full: k columns for each fitted level."""
    n, k = groups.z.shape
    seen = groups.codes < levels
    columns = (groups.codes * seen)[:, None] * k + np.arange(k)
    return sparse.csr_array(
        ((groups.z * seen[:, None]).ravel(), columns.ravel(), np.arange(n + 1) * k), (n, levels * k)
    )


def _basis(columns: np.ndarray, names: list[str]) -> np.ndarray:
    """The triangular matrix that makes `columns` uncorrelated, with a mean square of one."""
    root = np.linalg.qr(columns, mode="r")
    redundant = np.abs(np.diag(root)) <= 1e-9 * np.linalg.norm(root, axis=0)
    if redundant.any():
        index = int(redundant.argmax())
        constant = np.ptp(columns[:, index]) <= 1e-9 * np.abs(columns[0, index]) and names[index] != INTERCEPT
        cause = "is constant" if constant else "is a combination of the terms before it"
        raise FitError(f"The predictor '{names[index]}' {cause} in the rows that can be used. Leave it out.")
    return np.linalg.inv(root * np.sign(np.diag(root))[:, None]) * np.sqrt(len(columns))


def _check_sizes(design: Design, n: int, p: int) -> None:
    if n <= p:
        raise FitError(f"Too few rows: '{design.formula.text}' has {p} coefficients, and only {n} rows can be used.")
    for grouping, levels, names in zip(design.formula.groupings, design.group_levels, design.effect_names, strict=True):
        if len(levels) < 2:
            raise FitError(f"The group '{grouping.name}' needs at least 2 levels, and has only '{levels[0]}'.")
        if len(names) != len(set(names)):
            raise FitError(f"The formula gives '{grouping.name}' the same random effect twice.")
        if n <= len(levels) * max(design.block_sizes[design.formula.groupings.index(grouping)]):
            raise FitError(
                f"Too few rows: {n} cannot tell the {len(levels) * len(names)} random effects of "
                f"'{grouping.name}' from the residuals. Use fewer random terms."
            )
