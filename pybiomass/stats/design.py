"""Model matrices from a formula and a table, coded as R codes them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, check_columns
from pybiomass.io.text import as_text
from pybiomass.stats.expressions import Expression
from pybiomass.stats.formula import Formula, Grouping, Term

INTERCEPT = "(Intercept)"
MOST_FIXED_COLUMNS = 1000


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

    @property
    def complete(self) -> np.ndarray:
        return ~np.isnan(sum((groups.z.sum(axis=1) for groups in self.groups), self.x.sum(axis=1)))


def labels(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """A factor's codes (-1 for missing) and the levels that occur, in R's order."""
    codes, distinct = pd.factorize(column, sort=not isinstance(column.dtype, pd.StringDtype) and column.dtype != object)
    if pd.api.types.infer_dtype(distinct) == "boolean":
        names = ["TRUE" if level else "FALSE" for level in distinct]
    else:
        names = (
            distinct.tolist()
            if isinstance(column.dtype, pd.StringDtype)
            else as_text(pd.Series(distinct)).fillna("").tolist()
        )
    levels = list(dict.fromkeys(name for name in names if name))
    if isinstance(column.dtype, pd.StringDtype) or column.dtype == object:
        levels.sort(key=lambda name: (name.casefold(), name.swapcase()))
    return recode(codes, names, levels), levels


def recode(codes: np.ndarray, names: Sequence[str], levels: Sequence[str]) -> np.ndarray:
    """Codes into `names` as codes into `levels`; -1 where a name is missing or is not among them."""
    place = {level: index for index, level in enumerate(levels)}
    return np.array([*(place.get(name, -1) for name in names), -1])[codes]


def group_labels(data: pd.DataFrame, grouping: Grouping) -> tuple[np.ndarray, list[str]]:
    """As `labels`, for the combinations of a grouping's columns. A column that the table lacks is all missing."""
    if not set(grouping.columns) <= set(data.columns):
        return np.full(len(data), -1), []
    codes, names = labels(data[grouping.columns[0]])
    for column in grouping.columns[1:]:
        inner, parts = labels(data[column])
        pairs = np.where((codes < 0) | (inner < 0), np.nan, codes * len(parts) + inner)
        codes, seen = pd.factorize(pairs, sort=True)
        names = [f"{names[int(pair) // len(parts)]}:{parts[int(pair) % len(parts)]}" for pair in seen]
    return codes, names


@dataclass
class Design:
    """What a fit learns of its table's coding, so that other rows can be coded alike."""

    formula: Formula
    levels: dict[Expression, list[str]]  # of the predictors that are factors
    group_levels: list[list[str]]
    fixed_names: list[str]
    effect_names: list[list[str]]  # for each grouping
    block_sizes: list[list[int]]

    @staticmethod
    def usable(formula: Formula, data: pd.DataFrame, weighed: np.ndarray) -> np.ndarray:
        """Those of the `weighed` rows that have every predictor and group."""
        check_columns(data, formula.columns[1:])
        rows = weighed.copy()
        for predictor in formula.predictors:
            if predictor.is_factor(data):
                rows &= labels(data[predictor.columns[0]])[0] >= 0
                continue
            undefined = np.isnan(predictor.values(data))
            if (undefined & weighed).any():  # a missing value is counted; a zero under a log is an error
                predictor.values(
                    data.assign(**{name: data[name].where(weighed) for name in predictor.columns}), strict=True
                )
            rows &= ~undefined
        for grouping in formula.groupings:
            rows &= group_labels(data, grouping)[0] >= 0
        return rows

    @classmethod
    def learn(cls, formula: Formula, data: pd.DataFrame) -> tuple[Design, Matrices]:
        """The coding and the matrices of a table whose rows are all usable."""
        levels = {factor: labels(data[factor.columns[0]])[1] for factor in formula.predictors if factor.is_factor(data)}
        for factor, names in levels.items():
            if len(names) < 2:
                raise FitError(f"The predictor '{factor.label}' is constant: every usable row has '{names[0]}'.")
        group_levels = [group_labels(data, grouping)[1] for grouping in formula.groupings]
        design = cls(formula, levels, group_levels, [], [], [])
        values = design._values(data)
        design.fixed_names = list(design._columns(formula.fixed, values, len(data)))
        for grouping in formula.groupings:
            blocks = [list(design._columns(block, values, len(data))) for block in grouping.blocks]
            design.effect_names.append([name for block in blocks for name in block])
            design.block_sizes.append([len(block) for block in blocks])
        return design, design._matrices(data, values)

    def matrices(self, data: pd.DataFrame) -> Matrices:
        check_columns(data, self.formula.predictor_columns)
        return self._matrices(data, self._values(data))

    def term_columns(self) -> dict[str, list[int]]:
        """The columns of X that belong to each fixed term but the intercept."""
        empty = {predictor: np.zeros(0) for predictor in self.formula.predictors}
        found, start = {}, 0
        for position, term in enumerate(self.formula.fixed):
            stop = len(self._columns(self.formula.fixed[: position + 1], empty, 0))
            if term:
                found[":".join(factor.label for factor in term)] = list(range(start, stop))
            start = stop
        return found

    def unseen_factor(self, data: pd.DataFrame) -> np.ndarray:
        """Rows with a level of a fixed factor that the fit never saw. They can have no estimate."""
        unseen = np.zeros(len(data), bool)
        for factor, levels in self.levels.items():
            codes, names = labels(data[factor.columns[0]])
            unseen |= (codes >= 0) & (recode(codes, names, levels) < 0)
        return unseen

    def _values(self, data: pd.DataFrame) -> dict[Expression, np.ndarray]:
        """Each predictor's numbers, or its codes if it is a factor."""
        return {
            p: recode(*labels(data[p.columns[0]]), self.levels[p]) if p in self.levels else p.values(data)
            for p in self.formula.predictors
        }

    def _matrices(self, data: pd.DataFrame, values: dict[Expression, np.ndarray]) -> Matrices:
        def matrix(blocks: Sequence[Sequence[Term]]) -> np.ndarray:
            return np.column_stack([c for block in blocks for c in self._columns(block, values, len(data)).values()])

        groups = []
        for grouping, fitted in zip(self.formula.groupings, self.group_levels, strict=True):
            codes, names = group_labels(data, grouping)
            every = list(dict.fromkeys([*fitted, *names]))
            codes = recode(codes, names, every)
            # Rows with no level at all are taken together, as one more unseen level.
            groups.append(Groups(matrix(grouping.blocks), np.where(codes < 0, len(every), codes), [*every, ""]))
        return Matrices(matrix([self.formula.fixed]), groups)

    def _columns(self, terms: Sequence[Term], values: dict[Expression, np.ndarray], size: int) -> dict[str, np.ndarray]:
        """A factor loses its first level where the rest of its term is already in the model."""
        columns: dict[str, np.ndarray] = {}
        has_constant = () in terms
        for position, term in enumerate(terms):
            parts = {"": np.ones(size)}
            for factor in term:
                if factor in self.levels:
                    rest = set(term) - {factor}
                    covered = any(rest <= set(other) for other in terms[:position]) if rest else has_constant
                    has_constant |= not rest
                    if len(columns) + len(parts) * len(self.levels[factor]) > MOST_FIXED_COLUMNS:
                        raise FitError(
                            f"'{factor.label}' has {len(self.levels[factor])} levels, which makes over "
                            f"{MOST_FIXED_COLUMNS} coefficients. If it holds numbers, make it numeric; "
                            "else use it as a group."
                        )
                    codes = values[factor]
                    levels = list(enumerate(self.levels[factor]))[int(covered) :]
                    own = {factor.label + name: np.where(codes < 0, np.nan, codes == code) for code, name in levels}
                else:
                    own = {factor.label: values[factor]}
                parts = {f"{a}:{b}" if a else b: left * right for b, right in own.items() for a, left in parts.items()}
            columns |= {name or INTERCEPT: column for name, column in parts.items()}
        return columns
