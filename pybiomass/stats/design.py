"""Model matrices from a formula and a table, coded as R codes them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, check_columns
from pybiomass.stats.columns import as_factor, combined_factor
from pybiomass.stats.expressions import Expression
from pybiomass.stats.formula import Formula, Term

INTERCEPT = "(Intercept)"
MOST_FIXED_COLUMNS = 1000

Columns = dict[str, np.ndarray]  # of a model matrix, by name
Values = dict[Expression, np.ndarray]  # each predictor's numbers, or its codes if it is a factor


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

    @classmethod
    def learn(cls, formula: Formula, table: pd.DataFrame) -> Design:
        """The coding of a table whose rows have every predictor and group."""
        levels = {}
        for predictor in formula.predictors:
            if predictor.is_factor(table):
                found = as_factor(table[predictor.columns[0]]).levels
                if len(found) < 2:
                    raise FitError(f"The predictor '{predictor.label}' is constant: every usable row has '{found[0]}'.")
                levels[predictor] = found
        group_levels = [combined_factor(table, grouping.columns).levels for grouping in formula.groupings]
        return cls(formula, levels, group_levels)

    @property
    def numeric_predictors(self) -> list[Expression]:
        return [predictor for predictor in self.formula.predictors if predictor not in self.levels]

    @cached_property
    def fixed_names(self) -> list[str]:
        return self._names(self.formula.fixed)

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
        start = 0
        for count, term in enumerate(self.formula.fixed, start=1):
            stop = len(self._names(self.formula.fixed[:count]))
            if term:
                found[":".join(factor.label for factor in term)] = list(range(start, stop))
            start = stop
        return found

    def unseen_levels(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        """For the column of each fixed factor, the rows with a level that the fit never saw. They get no estimate."""
        unseen = {}
        for predictor, levels in self.levels.items():
            factor = as_factor(table[predictor.columns[0]])
            unseen[predictor.columns[0]] = (factor.codes >= 0) & (factor.codes_in(levels) < 0)
        return unseen

    def matrices(self, table: pd.DataFrame) -> Matrices:
        """X, and each grouping's Z and codes, for any table that has the predictors."""
        check_columns(table, self.formula.predictor_columns)
        values = self._values(table)
        groups = []
        for grouping, fitted_levels in zip(self.formula.groupings, self.group_levels, strict=True):
            factor = combined_factor(table, grouping.columns)
            names = list(dict.fromkeys([*fitted_levels, *factor.levels]))
            # Rows with no level at all are taken together, as one more unseen level.
            codes = np.where(factor.codes < 0, len(names), factor.codes_in(names))
            groups.append(Groups(self._matrix(grouping.blocks, values, len(table)), codes, [*names, ""]))
        return Matrices(self._matrix([self.formula.fixed], values, len(table)), groups)

    def _values(self, table: pd.DataFrame) -> Values:
        values = {}
        for predictor in self.formula.predictors:
            if predictor in self.levels:
                values[predictor] = as_factor(table[predictor.columns[0]]).codes_in(self.levels[predictor])
            else:
                values[predictor] = predictor.values(table)
        return values

    def _matrix(self, blocks: Sequence[Sequence[Term]], values: Values, size: int) -> np.ndarray:
        return np.column_stack([column for block in blocks for column in self._columns(block, values, size).values()])

    def _names(self, terms: Sequence[Term]) -> list[str]:
        no_rows = {predictor: np.zeros(0) for predictor in self.formula.predictors}
        return list(self._columns(terms, no_rows, 0))

    def _columns(self, terms: Sequence[Term], values: Values, size: int) -> Columns:
        """The columns of a sum of terms. A factor loses its first level where the rest of its term is already there."""
        columns: Columns = {}
        has_constant = () in terms
        for position, term in enumerate(terms):
            product: Columns = {"": np.ones(size)}
            for predictor in term:
                if predictor not in self.levels:
                    product = _crossed(product, {predictor.label: values[predictor]})
                    continue
                self._check_size(predictor, len(columns) + len(product) * len(self.levels[predictor]))
                rest = set(term) - {predictor}
                if rest:
                    drop_first = any(rest <= set(earlier) for earlier in terms[:position])
                else:
                    drop_first = has_constant
                    has_constant = True  # all the levels of one factor add up to a constant
                product = _crossed(product, self._indicators(predictor, values[predictor], drop_first))
            columns |= {name or INTERCEPT: column for name, column in product.items()}
        return columns

    def _indicators(self, factor: Expression, codes: np.ndarray, drop_first: bool) -> Columns:
        indicators = {}
        for code, level in enumerate(self.levels[factor]):
            if code > 0 or not drop_first:
                indicators[factor.label + level] = np.where(codes < 0, np.nan, codes == code)
        return indicators

    def _check_size(self, factor: Expression, columns: int) -> None:
        if columns > MOST_FIXED_COLUMNS:
            raise FitError(
                f"'{factor.label}' has {len(self.levels[factor])} levels, which makes over {MOST_FIXED_COLUMNS} "
                "coefficients. If it holds numbers, make it numeric; else use it as a group."
            )


def _crossed(first: Columns, second: Columns) -> Columns:
    """The product of every pair of columns, with those of `first` varying fastest, as in R."""
    products = {}
    for second_name, second_column in second.items():
        for first_name, first_column in first.items():
            name = f"{first_name}:{second_name}" if first_name else second_name
            products[name] = first_column * second_column
    return products


def standardizing_basis(columns: np.ndarray, names: list[str]) -> np.ndarray:
    """The triangular matrix B for which `columns @ B` are uncorrelated, with a mean square of one.

    That centres and scales them, and changes no fitted value. A column that adds nothing is refused by name.
    """
    root = np.linalg.qr(columns, mode="r")
    redundant = np.abs(np.diag(root)) <= 1e-9 * np.linalg.norm(root, axis=0)
    if redundant.any():
        index = int(redundant.argmax())
        is_constant = np.ptp(columns[:, index]) <= 1e-9 * np.abs(columns[0, index]) and names[index] != INTERCEPT
        cause = "is constant" if is_constant else "is a combination of the terms before it"
        raise FitError(f"The predictor '{names[index]}' {cause} in the rows that can be used. Leave it out.")
    positive_root = root * np.sign(np.diag(root))[:, None]
    return np.linalg.inv(positive_root) * np.sqrt(len(columns))
