"""One variable of a formula, such as `log(area_px)`: its name, its columns, and its value on a table's rows."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from pybiomass.errors import BiomassError, InputError, listed
from pybiomass.stats.columns import Factor, holds_numbers, holds_times, row_names
from pybiomass.stats.language import syntax
from pybiomass.stats.language.functions import CODED_AS_FACTORS, FUNCTIONS, evaluate, plain_name
from pybiomass.stats.language.learning import LEARNERS, learnt
from pybiomass.stats.language.syntax import Call, Constant, Name, Node
from pybiomass.stats.language.values import Column, Value, to_factor, to_numbers

_USUAL_FUNCTIONS = "log, sqrt, I, scale, poly, splines::ns, offset, factor, ordered or relevel"
_GIVING_MATRIX = ("scale", "poly", "ns", "bs")
_GIVING_VECTOR = ("c", "as.numeric", "as.double", "as.integer")


@dataclass(frozen=True)
class Expression:
    """Two are equal if their labels are."""

    label: str  # as R would print it
    columns: tuple[str, ...] = field(compare=False)
    written: Node = field(compare=False)
    tree: Node = field(compare=False)  # the same, with what it has learnt from the fitted rows

    @classmethod
    def parse(cls, tokens: list[str]) -> Expression:
        tree = _parsed(tokens)
        label = syntax.deparse(tree)
        columns = _columns_in(tree)
        if not columns:
            raise InputError(f"The formula's term '{label}' names no column.")
        return cls(label, columns, tree, tree)

    def learn(self, table: pd.DataFrame) -> Expression:
        """The expression with its means, bases and the like fixed at those of `table`."""
        with self._blamed():
            learner = replace(self, tree=learnt(self.written, table))
        if not learner.is_factor(table):
            learner.values(table)
        return learner

    def restored(self, tokens: list[str]) -> Expression:
        """The expression with what it once learnt, from the tokens of its `code`."""
        tree = _parsed(tokens)
        if not set(_columns_in(tree)) <= set(self.columns):
            raise InputError(f"The term '{self.label}' is stored with other columns.")
        return replace(self, tree=tree)

    @property
    def code(self) -> str:
        """R code for it, with what it has learnt."""
        return syntax.deparse(self.tree, every_digit=True)

    @property
    def is_column(self) -> bool:
        """Whether it is a column as it stands, or factor() of one."""
        tree = self.written
        if isinstance(tree, Call) and tree.function in ("factor", "as.factor") and len(tree.arguments) == 1:
            tree = tree.arguments[0]
        return isinstance(tree, Name)

    @property
    def learns(self) -> bool:
        """Whether it may have no value until it has seen the fitted rows."""
        calls = [node for node in syntax.nodes_in(self.written) if isinstance(node, Call)]
        return any(plain_name(call.function) in LEARNERS for call in calls)

    @property
    def is_offset(self) -> bool:
        return isinstance(self.written, Call) and plain_name(self.written.function) == "offset"

    def is_factor(self, table: pd.DataFrame) -> bool:
        """Whether it is coded by its levels, as text and logical values are."""
        tree = _unwrapped(self.tree)
        if isinstance(tree, Name):
            column = table[tree.column]
            is_number = holds_numbers(column) or holds_times(column) or pd.api.types.is_timedelta64_dtype(column)
            return pd.api.types.is_bool_dtype(column) or not is_number
        return isinstance(tree, Call) and plain_name(tree.function) in CODED_AS_FACTORS

    def is_numeric_vector(self, table: pd.DataFrame) -> bool:
        """Whether R's class for it is "numeric". That of a date is not, nor that of a matrix, as from scale()."""
        tree = _unwrapped(self.written)
        is_date = isinstance(tree, Name) and not holds_numbers(table[tree.column])
        return not (self.is_factor(table) or is_date or _is_matrix(tree))

    def is_ordered(self, table: pd.DataFrame) -> bool:
        return _is_ordered(self.written, table)

    def factor(self, table: pd.DataFrame) -> Factor:
        with self._blamed():
            return to_factor(evaluate(self.tree, partial(Column, table)))

    def at(self, *inputs: np.ndarray) -> np.ndarray:
        """Its value, given the numbers in each of its columns."""
        return self._numbers(dict(zip(self.columns, inputs, strict=True)).__getitem__)

    def values(self, table: pd.DataFrame) -> np.ndarray:
        """Its value on each row, or for a basis its (rows, columns); missing where it is undefined."""
        values = self._numbers(partial(Column, table))
        if values.shape[:1] != (len(table),):
            raise InputError(f"The formula's term '{self.label}' does not give a value for each row.")
        return np.where(np.isfinite(values), values, np.nan)

    def is_missing(self, table: pd.DataFrame) -> np.ndarray:
        """Whether each row lacks a value or a level."""
        if self.is_factor(table):
            return self.factor(table).codes < 0
        is_missing = np.isnan(self.values(table))
        return is_missing if is_missing.ndim == 1 else is_missing.any(axis=1)

    def check_defined(self, table: pd.DataFrame, rows: np.ndarray) -> None:
        """Refuse those of `rows` that have the columns but no number, such as a zero under a log."""
        if self.is_factor(table):
            return
        undefined = rows & self.is_missing(table) & table[list(self.columns)].notna().all(axis=1).to_numpy()
        if undefined.any():
            cause = "zero or negative" if re.search("log|sqrt", self.label) else "out of range"
            noun, names = row_names(table, undefined)
            raise InputError(
                f"{self.label} is undefined where {listed(self.columns)} is {cause}, or infinite: "
                f"{noun} {listed(names)}. Correct those values, or make them missing."
            )

    def _numbers(self, column_of: Callable[[str], Value]) -> np.ndarray:
        with self._blamed():
            return to_numbers(evaluate(self.tree, column_of))

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except BiomassError:
            raise
        except (TypeError, ValueError, LookupError, OverflowError) as error:
            cause = f": {error}" if isinstance(error, ValueError) else ""
            raise InputError(f"The formula's term '{self.label}' cannot be understood{cause}.") from error


def _is_matrix(tree: Node) -> bool:
    if not isinstance(tree, Call) or plain_name(tree.function) in _GIVING_VECTOR:
        return False
    return plain_name(tree.function) in _GIVING_MATRIX or any(map(_is_matrix, tree.arguments))


def _parsed(tokens: list[str]) -> Node:
    try:
        tree = syntax.parse(tokens)
        nodes = list(syntax.nodes_in(tree))
    except (SyntaxError, RecursionError) as error:
        raise InputError(f"The formula's term '{''.join(tokens)}' cannot be understood.") from error
    for node in nodes:
        if isinstance(node, Call) and plain_name(node.function) not in FUNCTIONS | LEARNERS:
            raise InputError(
                f"The formula uses {node.function}() in '{syntax.deparse(tree)}', which is not supported there. "
                f"Use such as {_USUAL_FUNCTIONS}, or make a new column first."
            )
    return tree


def _columns_in(tree: Node) -> tuple[str, ...]:
    return tuple(dict.fromkeys(node.column for node in syntax.nodes_in(tree) if isinstance(node, Name)))


def _unwrapped(tree: Node) -> Node:
    """What stands inside I() and parentheses."""
    while isinstance(tree, Call) and tree.function in ("I", "(") and len(tree.arguments) == 1:
        tree = tree.arguments[0]
    return tree


def _is_ordered(tree: Node, table: pd.DataFrame) -> bool:
    tree = _unwrapped(tree)
    if isinstance(tree, Name):
        dtype = table[tree.column].dtype
        return isinstance(dtype, pd.CategoricalDtype) and bool(dtype.ordered)
    if not isinstance(tree, Call):
        return False
    said = dict(zip(tree.names, tree.arguments, strict=True)).get("ordered")
    if isinstance(said, Constant):
        return bool(said.value)
    function = plain_name(tree.function)
    if function in ("factor", "as.factor", "droplevels"):
        return _is_ordered(tree.arguments[0], table)
    return function in ("ordered", "as.ordered")
