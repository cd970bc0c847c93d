"""The rows of a table that a formula can be fitted to, as arrays."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, InputError, check_columns, listed
from pybiomass.stats.columns import combined_factor, magnitudes, numbers, numbers_or_missing, row_names
from pybiomass.stats.design import Design, Matrices, group_factors, standardizing_basis
from pybiomass.stats.formula import Formula
from pybiomass.stats.weighings import Weighings

_RANGE_TOLERANCE = 1e-9  # of a predictor's range


@dataclass(frozen=True, eq=False)
class Observations:
    """Each array but `used` has an entry for each row that is used."""

    used: np.ndarray  # whether each row of the whole table is
    table: pd.DataFrame
    design: Design
    matrices: Matrices
    basis: np.ndarray  # X @ basis is centred and scaled, and β = basis @ (the coefficients of that)
    weighings: Weighings
    weights_column: str | None
    given_weights: np.ndarray  # the user's case weights; all 1 with no `weights_column`
    scatter_weights: np.ndarray | None = None  # further weights, where the fit learns how the scatter changes

    @classmethod
    def select(
        cls,
        formula: Formula,
        table: pd.DataFrame,
        weighings: Weighings,
        weights_column: str | None = None,
        needs_all_columns: bool = False,
    ) -> Observations:
        """The weighed rows that have every predictor and group, and a case weight above zero.

        A user's formula loses its aliased columns, as in R, unless it `needs_all_columns`.
        """
        check_columns(table, formula.right_hand_columns)
        case_weights = _case_weights(table, weights_column)
        used = complete_rows(formula, table, weighings.weighed & (case_weights > 0))
        used = weighings.in_whole_batches(used)
        if used.sum() < 2:
            raise FitError(
                f"Too few rows: {used.sum()} of {len(table)} have a value for each of {', '.join(formula.columns)}."
            )
        rows = table if used.all() else table[formula.right_hand_columns][used]
        factors = group_factors(formula, rows)
        design = Design.learn(formula, rows, factors)
        matrices = design.matrices(rows, factors)
        if formula.contrasts is not None and not needs_all_columns:
            design = design.without_aliased(matrices.x)
            if design.aliased:
                matrices = design.matrices(rows, factors)
        n, p = matrices.x.shape
        if n <= p:
            raise FitError(f"Too few rows: '{formula.text}' has {p} coefficients, and only {n} rows can be used.")
        basis = standardizing_basis(matrices.x, design.fixed_names)
        return cls(used, rows, design, matrices, basis, weighings.take(used), weights_column, case_weights[used])

    @property
    def formula(self) -> Formula:
        return self.design.formula

    @property
    def x(self) -> np.ndarray:
        return self.matrices.x

    @property
    def n(self) -> int:
        return len(self.x)

    @property
    def p(self) -> int:
        """The number of fixed effects."""
        return self.x.shape[1]

    @property
    def weighted(self) -> bool:
        return self.weights_column is not None or self.scatter_weights is not None

    @cached_property
    def case_weights(self) -> np.ndarray:
        """A row's residual variance is σ² divided by this."""
        return self.given_weights if self.scatter_weights is None else self.given_weights * self.scatter_weights

    def reweighted(self, scatter_weights: np.ndarray) -> Observations:
        return replace(self, scatter_weights=scatter_weights)

    @cached_property
    def typical_variance(self) -> float:
        """The mean residual variance that the user's case weights imply, as a multiple of σ²."""
        return float(np.mean(1 / self.given_weights))

    @cached_property
    def exact(self) -> bool:
        """Whether every row was weighed alone and in full."""
        return not (self.weighings.censored.any() or self.weighings.batched.any())

    @cached_property
    def observed(self) -> np.ndarray:
        """What the balance said, on the model's scale, less any offset."""
        return self.formula.scale.forward(self.weighings.value) - self.offset

    @cached_property
    def offset(self) -> np.ndarray:
        """A regression knows nothing of it: its fitted values and forecasts are those of `observed`."""
        return self.design.offset(self.table)

    def relative_variance(self, table: pd.DataFrame) -> np.ndarray:
        """Each new row's residual variance, as a multiple of σ²: one over its case weight.

        A row with no case weight gets the mean of the fitted rows', so the unit of the weights changes no estimate.
        """
        variance = np.full(len(table), self.typical_variance)
        own = numbers_or_missing(table, self.weights_column)
        has_own = np.isfinite(own) & (own > 0)
        variance[has_own] = 1 / own[has_own]
        return variance

    def outside_range(self, table: pd.DataFrame) -> np.ndarray:
        """Whether each new row has a numeric predictor outside the range that was fitted.

        The columns are judged, and not each function of one: a square can fall below every fitted square between two
        fitted sizes. An expression of several columns, such as a ratio, is judged as well, and so is a row that
        needs a column that was dropped.
        """
        outside = self.design.not_estimable(table)
        for predictor in self.design.numeric_predictors:
            for column in predictor.columns:
                outside |= _outside(magnitudes(table, column), magnitudes(self.table, column))
            if len(predictor.columns) > 1 and self.design.widths[predictor] == 1:
                outside |= _outside(predictor.values(table).ravel(), predictor.values(self.table))
        return outside


def _outside(values: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    margin = _RANGE_TOLERANCE * np.ptp(fitted)
    return (values < fitted.min() - margin) | (values > fitted.max() + margin)


def _case_weights(table: pd.DataFrame, column: str | None) -> np.ndarray:
    if column is None:
        return np.ones(len(table))
    weights = numbers(table, column)
    impossible = (weights < 0) | np.isinf(weights)
    if impossible.any():
        noun, names = row_names(table, impossible)
        raise InputError(f"`weights` cannot be negative or infinite, as '{column}' is for {noun} {listed(names)}.")
    return weights


def complete_rows(formula: Formula, table: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    """Those of `rows` that have every predictor and group. A zero under a log is an error, and not missing."""
    complete = rows.copy()
    for variable in [*formula.predictors, *formula.offsets, *formula.removed]:
        is_missing = variable.is_missing(table)
        if (is_missing & rows).any():
            variable.check_defined(table, rows)
        complete &= ~is_missing
    for column in {column for grouping in formula.groupings for column in grouping.columns}:
        complete &= combined_factor(table, [column]).codes >= 0
    return complete
