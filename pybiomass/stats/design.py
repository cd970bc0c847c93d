"""Model matrices from a formula and a table, coded as R codes them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, InputError, check_columns, listed
from pybiomass.stats.columns import Factor, combined_factors, occurring_levels
from pybiomass.stats.contrasts import TREATMENT, Contrast, contrast_matrix
from pybiomass.stats.expressions import Expression
from pybiomass.stats.formula import Formula, Term

INTERCEPT = "(Intercept)"
MOST_FIXED_COLUMNS = 1000
_REDUNDANT = 1e-9  # the share of a column's length that is its own
_ESTIMABLE = 1e-6

type Columns = dict[str, np.ndarray]  # of a model matrix, by name
type Values = dict[Expression, np.ndarray]  # each predictor's numbers, or its codes if it is a factor


class Groups(NamedTuple):
    """The rows' places in one grouping factor."""

    z: np.ndarray  # (rows, effects)
    codes: np.ndarray  # indices into `names`
    names: list[str]  # the fitted levels, and then any that the fit never saw

    def take(self, rows: np.ndarray | slice) -> Groups:
        return Groups(self.z[rows], self.codes[rows], self.names)


class Matrices(NamedTuple):
    x: np.ndarray  # (rows, fixed effects); missing where a predictor is
    groups: list[Groups]

    def take(self, rows: np.ndarray | slice) -> Matrices:
        return Matrices(self.x[rows], [groups.take(rows) for groups in self.groups])

    def only(self, places: Collection[int], fixed: bool) -> Matrices:
        """With zeros for the effects of every other grouping, and for X unless `fixed`."""
        groups = [each._replace(z=each.z * (place in places)) for place, each in enumerate(self.groups)]
        return Matrices(self.x * fixed, groups)

    @property
    def complete(self) -> np.ndarray:
        """Whether each row has every predictor."""
        missing = np.isnan(self.x.sum(axis=1))
        for groups in self.groups:
            missing |= np.isnan(groups.z.sum(axis=1))
        return ~missing


@dataclass(frozen=True)
class Design:
    """What a fit learns of its table's coding, so that other rows can be coded alike."""

    formula: Formula
    levels: dict[Expression, list[str]]  # of the predictors that are factors
    group_levels: list[list[str]]  # for each grouping
    widths: dict[Expression, int]  # how many columns each numeric predictor has
    aliased: dict[str, np.ndarray] = field(default_factory=dict)  # each dropped column, in terms of those of X

    @classmethod
    def learn(cls, formula: Formula, table: pd.DataFrame, factors: list[Factor] | None = None) -> Design:
        """The coding of a table whose rows have every predictor and group. `factors` are its `group_factors`."""
        levels = {}
        widths = {}
        for predictor in formula.predictors:
            if predictor.is_factor(table):
                found = occurring_levels(predictor.factor(table))
                if len(found) < 2:
                    raise FitError(f"The predictor '{predictor.label}' is constant: every usable row has '{found[0]}'.")
                levels[predictor] = found
            else:
                widths[predictor] = predictor.values(table.iloc[:1]).size
        group_levels = [factor.levels for factor in factors or group_factors(formula, table)]
        return cls(formula, levels, group_levels, widths)

    @property
    def numeric_predictors(self) -> list[Expression]:
        return [predictor for predictor in self.formula.predictors if predictor not in self.levels]

    @property
    def contrasts(self) -> dict[Expression, Contrast]:
        return {factor: (self.formula.contrasts or {}).get(factor.label, TREATMENT) for factor in self.levels}

    def treatment_coded(self) -> Design:
        """The design under contr.treatment, with no column dropped."""
        return replace(self, formula=replace(self.formula, contrasts={}), aliased={})

    def without_aliased(self, x: np.ndarray) -> Design:
        """The design without those columns of `x` that are combinations of the columns before them."""
        root = _triangular_factor(x)
        kept = list(range(x.shape[1]))
        while (redundant := _first_redundant(_triangular_factor(root[:, kept]))) is not None:
            del kept[redundant]
        if not kept:
            raise FitError(f"Every fixed term of '{self.formula.text}' is zero in the rows that can be used.")
        dropped = [column for column in range(x.shape[1]) if column not in kept]
        if not dropped:
            return self
        combinations, *_ = np.linalg.lstsq(root[:, kept], root[:, dropped])
        names = [self.fixed_names[column] for column in dropped]
        return replace(self, aliased=dict(zip(names, combinations.T, strict=True)))

    @cached_property
    def fixed_names(self) -> list[str]:
        return [name for name in self._names(self.formula.fixed) if name not in self.aliased]

    @cached_property
    def block_names(self) -> list[list[list[str]]]:
        """For each grouping, the names of the effects in each of its blocks."""
        return [[self._names(block) for block in grouping.blocks] for grouping in self.formula.groupings]

    @cached_property
    def effect_names(self) -> list[list[str]]:
        """For each grouping, the names of all its effects."""
        return [[name for block in blocks for name in block] for blocks in self.block_names]

    def term_columns(self) -> dict[str, list[int]]:
        """The columns of X that belong to each fixed term but the intercept."""
        found = {}
        by_term = self._columns_by_term(self.formula.fixed, self._no_rows, 0)
        for term, columns in zip(self.formula.fixed, by_term, strict=True):
            if term:
                label = ":".join(factor.label for factor in term)
                found[label] = [self.fixed_names.index(name) for name in columns if name not in self.aliased]
        return found

    def unseen_levels(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        """For the column of each fixed factor, the rows with a level that the fit never saw. They get no estimate."""
        unseen: dict[str, np.ndarray] = {}
        for predictor, levels in self.levels.items():
            factor = predictor.factor(table)
            column = predictor.columns[0]
            unseen[column] = unseen.get(column, False) | ((factor.codes >= 0) & (factor.codes_in(levels) < 0))
        return unseen

    def offset(self, table: pd.DataFrame) -> np.ndarray:
        """What the formula adds to each row with no coefficient."""
        return sum((offset.values(table) for offset in self.formula.offsets), start=np.zeros(len(table)))

    def not_estimable(self, table: pd.DataFrame) -> np.ndarray:
        """The rows whose estimate would depend on a dropped column, as in an empty cell of an interaction."""
        found = np.zeros(len(table), bool)
        if self.aliased:
            columns = self._columns(self.formula.fixed, self._values(table), len(table))
            x = np.column_stack([columns[name] for name in self.fixed_names])
            for name, combination in self.aliased.items():
                size = np.abs(x) @ np.abs(combination) + np.abs(columns[name])
                found |= np.abs(x @ combination - columns[name]) > _ESTIMABLE * np.maximum(size, 1)
        return found

    def matrices(self, table: pd.DataFrame, factors: list[Factor] | None = None) -> Matrices:
        """X, and each grouping's Z and codes, for any table that has the predictors.

        `factors` are its `group_factors`, if they are at hand.
        """
        check_columns(table, self.formula.predictor_columns)
        values = self._values(table)
        groups = []
        factors = factors or group_factors(self.formula, table)
        for grouping, fitted_levels, factor in zip(self.formula.groupings, self.group_levels, factors, strict=True):
            names = list(dict.fromkeys([*fitted_levels, *factor.levels]))
            # Rows with no level at all are taken together, as one more unseen level.
            codes = np.where(factor.codes < 0, len(names), factor.codes_in(names))
            groups.append(Groups(self._matrix(grouping.blocks, values, len(table)), codes, [*names, ""]))
        columns = self._columns(self.formula.fixed, values, len(table))
        x = np.column_stack([column for name, column in columns.items() if name not in self.aliased])
        if self.formula.offsets:
            x[np.isnan(self.offset(table))] = np.nan
        return Matrices(x, groups)

    def _values(self, table: pd.DataFrame) -> Values:
        values = {}
        for predictor in self.formula.predictors:
            if predictor in self.levels:
                values[predictor] = predictor.factor(table).codes_in(self.levels[predictor])
            else:
                values[predictor] = predictor.values(table)
        return values

    @cached_property
    def _no_rows(self) -> Values:
        """Values with no rows, which are enough to name the columns."""
        values = {predictor: np.zeros(0, int) for predictor in self.levels}
        for predictor in self.numeric_predictors:
            values[predictor] = np.zeros((0, self.widths[predictor]))
        return values

    def _matrix(self, blocks: Sequence[Sequence[Term]], values: Values, size: int) -> np.ndarray:
        return np.column_stack([column for block in blocks for column in self._columns(block, values, size).values()])

    def _names(self, terms: Sequence[Term]) -> list[str]:
        return list(self._columns(terms, self._no_rows, 0))

    def _columns(self, terms: Sequence[Term], values: Values, size: int) -> Columns:
        columns: Columns = {}
        for of_term in self._columns_by_term(terms, values, size):
            twins = [name for name in of_term if name in columns]
            if twins:
                raise InputError(f"Two of the formula's coefficients would be named {listed(twins)}. Rename a column.")
            columns |= of_term
        return columns

    def _columns_by_term(self, terms: Sequence[Term], values: Values, size: int) -> list[Columns]:
        """A factor is coded by contrasts where the rest of its term is already there, and else by all its levels.

        With no intercept, the first factor that would have contrasts has all its levels instead.
        """
        by_term: list[Columns] = []
        has_constant = () in terms
        for position, term in enumerate(terms):
            product: Columns = {"": np.ones(size)}
            for predictor in term:
                if predictor not in self.levels:
                    product = _crossed(product, _numeric_columns(predictor.label, values[predictor]))
                    continue
                self._check_size(predictor, sum(map(len, by_term)) + len(product) * len(self.levels[predictor]))
                rest = set(term) - {predictor}
                has_contrasts = not rest or any(rest <= set(earlier) for earlier in terms[:position])
                if has_contrasts and not has_constant:
                    has_contrasts = False
                    has_constant = True
                product = _crossed(product, self._factor_columns(predictor, values[predictor], has_contrasts))
            by_term.append({name or INTERCEPT: column for name, column in product.items()})
        return by_term

    def _factor_columns(self, factor: Expression, codes: np.ndarray, has_contrasts: bool) -> Columns:
        levels = self.levels[factor]
        contrast = self.contrasts[factor]
        if has_contrasts and not (isinstance(contrast, str) and contrast == TREATMENT):
            matrix = contrast_matrix(contrast, levels)
            with_missing = np.vstack([matrix, np.full(matrix.shape[1], np.nan)])  # a code of -1 takes the last row
            return {factor.label + name: with_missing[codes, column] for column, name in enumerate(matrix.columns)}
        first = 1 if has_contrasts else 0
        return {
            factor.label + level: np.where(codes < 0, np.nan, codes == code)
            for code, level in enumerate(levels[first:], start=first)
        }

    def _check_size(self, factor: Expression, columns: int) -> None:
        if columns > MOST_FIXED_COLUMNS:
            raise FitError(
                f"'{factor.label}' has {len(self.levels[factor])} levels, which makes over {MOST_FIXED_COLUMNS} "
                "coefficients. If it holds numbers, make it numeric; else use it as a group."
            )


def group_factors(formula: Formula, table: pd.DataFrame) -> list[Factor]:
    """The rows' levels in each of the formula's groupings."""
    return combined_factors(table, [grouping.columns for grouping in formula.groupings])


def _numeric_columns(label: str, values: np.ndarray) -> Columns:
    """A basis's columns are numbered."""
    if values.ndim == 1:
        return {label: values}
    if values.shape[1] == 1:
        return {label: values[:, 0]}
    return {f"{label}{number}": column for number, column in enumerate(values.T, start=1)}


def _crossed(first: Columns, second: Columns) -> Columns:
    """The product of every pair of columns, with those of `first` varying fastest, as in R."""
    products = {}
    for second_name, second_column in second.items():
        for first_name, first_column in first.items():
            name = f"{first_name}:{second_name}" if first_name else second_name
            products[name] = first_column * second_column
    return products


def _triangular_factor(columns: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(columns, mode="r"))


def _first_redundant(root: np.ndarray) -> int | None:
    """The first column that those before it account for, given the triangular factor of a matrix."""
    pivots = np.zeros(root.shape[1])  # columns beyond the number of rows add nothing
    pivots[: min(root.shape)] = np.abs(np.diag(root))
    redundant = pivots <= _REDUNDANT * np.linalg.norm(root, axis=0)
    return int(redundant.argmax()) if redundant.any() else None


def standardizing_basis(columns: np.ndarray, names: list[str]) -> np.ndarray:
    """The triangular matrix B for which `columns @ B` are uncorrelated, with a mean square of one.

    That centres and scales them, and changes no fitted value. A column that adds nothing is refused by name.
    """
    root = _triangular_factor(columns)
    index = _first_redundant(root)
    if index is not None:
        is_constant = np.ptp(columns[:, index]) <= 1e-9 * np.abs(columns[0, index]) and names[index] != INTERCEPT
        cause = "is constant" if is_constant else "is a combination of the terms before it"
        raise FitError(f"The predictor '{names[index]}' {cause} in the rows that can be used. Leave it out.")
    positive_root = root * np.sign(np.diag(root))[:, None]
    return np.linalg.inv(positive_root) * np.sqrt(len(columns))
