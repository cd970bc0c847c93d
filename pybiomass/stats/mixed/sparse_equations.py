"""Henderson's mixed-model equations, solved from the rows by SciPy's SuperLU. None of our solver's code is used."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu


class SparseEquations:
    """For y = Xβ + Zu + e, with independent effects. Variances are in units of σ², and V = I + Z var(u) Z'.

    Z must have the largest grouping first, which keeps the factors sparse.
    """

    def __init__(self, x: np.ndarray, y: np.ndarray, z: Any, variances: np.ndarray) -> None:
        self.x = x
        self.y = y
        self.sds = np.sqrt(variances)
        self.scaled_z = z @ sparse.diags_array(self.sds)
        penalised = sparse.csc_array(self.scaled_z.T @ self.scaled_z + sparse.eye_array(len(variances)))
        self.factors = splu(penalised, "NATURAL", diag_pivot_thresh=0, options={"SymmetricMode": True})

        columns = np.column_stack([x, y])
        unit_effects = self.factors.solve(self.scaled_z.T @ columns)
        residuals = columns - self.scaled_z @ unit_effects
        self.weighted_squares = residuals.T @ residuals + unit_effects.T @ unit_effects  # [X y]'V⁻¹[X y]

    def fixed_effects(self) -> np.ndarray:
        return np.linalg.solve(self.weighted_squares[:-1, :-1], self.weighted_squares[:-1, -1])

    def random_effects(self, beta: np.ndarray) -> np.ndarray:
        return self.sds * self.factors.solve(self.scaled_z.T @ (self.y - self.x @ beta))

    def effects_covariance(self) -> np.ndarray:
        """Given β."""
        return self.sds[:, None] * self.factors.solve(np.diag(self.sds))

    def scale(self, beta: np.ndarray, reml: bool) -> float:
        """The estimate of σ²."""
        unit_effects = self.random_effects(beta) / self.sds
        residuals = self.y - self.x @ beta - self.scaled_z @ unit_effects
        return float(residuals @ residuals + unit_effects @ unit_effects) / self._df(reml)

    def log_lik(self, beta: np.ndarray, reml: bool) -> float:
        """With σ profiled out."""
        log_det = np.log(self.factors.U.diagonal()).sum()
        if reml:
            log_det += np.linalg.slogdet(self.weighted_squares[:-1, :-1]).logabsdet
        return float(-(log_det + self._df(reml) * (1 + np.log(2 * np.pi * self.scale(beta, reml)))) / 2)

    def _df(self, reml: bool) -> int:
        n, p = self.x.shape
        return n - p if reml else n
