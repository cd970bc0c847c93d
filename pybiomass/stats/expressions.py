"""The expressions inside a formula: columns, arithmetic and a short list of functions. No code is run."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.stats.columns import holds_numbers, numbers, row_names

NAME = r"`[^`]+`|(?:[^\W\d]|\.(?!\d))[\w.]*"  # as R spells one, with or without backticks

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "log": np.log,
    "log10": np.log10,
    "log2": np.log2,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "I": np.positive,
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_FACTOR_FUNCTIONS = ("factor", "as.factor")


def is_name(token: str) -> bool:
    return re.fullmatch(NAME, token) is not None


def is_call(tokens: list[str], index: int) -> bool:
    """Whether the token at `index` is the name of a function."""
    return tokens[index + 1 : index + 2] == ["("] and is_name(tokens[index])


def quoted(column: str) -> str:
    """A column's name as a formula spells it."""
    return column if is_name(column) else f"`{column}`"


@dataclass(frozen=True)
class Expression:
    """One variable of a formula, such as `log(area_px)`. Two are equal if their labels are."""

    label: str  # as R would print it
    columns: tuple[str, ...] = field(compare=False)
    tree: ast.expr = field(compare=False)  # its names are x0, x1 and so on, for `columns`
    forced_factor: bool = field(compare=False, default=False)  # whether it was written as factor(column)

    @classmethod
    def parse(cls, tokens: list[str]) -> Expression:
        label = _label(tokens)
        forced_factor = len(tokens) == 4 and tokens[0] in _FACTOR_FUNCTIONS
        if forced_factor:
            tokens = tokens[2:3]
        arithmetic, columns = _with_placeholders(tokens, label)
        try:
            tree = ast.parse(arithmetic, mode="eval").body
            evaluate(tree, *(np.ones(1) for _ in columns))
        except (SyntaxError, TypeError, KeyError, OverflowError, RecursionError) as error:
            raise InputError(f"The formula's term '{label}' cannot be understood.") from error
        if not columns:
            raise InputError(f"The formula's term '{label}' names no column.")
        return cls(label, columns, tree, forced_factor)

    @property
    def is_column(self) -> bool:
        """Whether it is a column as it stands, or factor() of one."""
        return isinstance(self.tree, ast.Name)

    def is_factor(self, table: pd.DataFrame) -> bool:
        if self.forced_factor:
            return True
        column = table[self.columns[0]]
        return self.is_column and (pd.api.types.is_bool_dtype(column) or not holds_numbers(column))

    def at(self, *inputs: np.ndarray) -> np.ndarray:
        """Its value, given the values of each of its columns."""
        return evaluate(self.tree, *inputs)

    def values(self, table: pd.DataFrame) -> np.ndarray:
        """Its value on each row; missing where it is undefined."""
        values = self.at(*(numbers(table, column) for column in self.columns))
        return np.where(np.isfinite(values), values, np.nan)

    def check_defined(self, table: pd.DataFrame, rows: np.ndarray) -> None:
        """Refuse those of `rows` that have the columns but no value, such as a zero under a log."""
        inputs = [numbers(table, column) for column in self.columns]
        undefined = rows & ~np.isfinite(self.at(*inputs)) & ~np.isnan(inputs).any(axis=0)
        if undefined.any():
            cause = "zero or negative" if re.search("log|sqrt", self.label) else "out of range"
            noun, names = row_names(table, undefined)
            raise InputError(
                f"{self.label} is undefined where {listed(self.columns)} is {cause}, or infinite: "
                f"{noun} {listed(names)}. Correct those values, or make them missing."
            )


def _label(tokens: list[str]) -> str:
    """R puts spaces around +, - and *, unless it is a sign."""
    label = ""
    previous = "("
    for token in tokens:
        if token in ("+", "-", "*") and previous not in ("(", "+", "-", "*", "/", "^"):
            label += f" {token} "
        else:
            label += token
        previous = token
    return label


def _with_placeholders(tokens: list[str], label: str) -> tuple[str, tuple[str, ...]]:
    """The tokens as Python's arithmetic, with x0, x1 and so on for the columns; and those columns."""
    placeholders: dict[str, str] = {}
    words = []
    for index, token in enumerate(tokens):
        if is_call(tokens, index):
            if token not in _FUNCTIONS:
                raise InputError(
                    f"The formula uses {token}() in '{label}', which is not supported there. "
                    f"Use {', '.join(_FUNCTIONS)} or factor, or make a new column first."
                )
            words.append(token)
        elif is_name(token):
            words.append(placeholders.setdefault(token.strip("`"), f"x{len(placeholders)}"))
        elif token == "^":
            words.append("**")
        else:
            words.append(token)
    return " ".join(words), tuple(placeholders)


def evaluate(tree: ast.expr, *inputs: np.ndarray) -> np.ndarray:
    """The arithmetic in `tree`, with `inputs` for x0, x1 and so on. Anything else in it is a TypeError or KeyError."""
    with np.errstate(all="ignore"):
        return _evaluate(tree, {f"x{index}": values for index, values in enumerate(inputs)})


def _evaluate(node: ast.expr, values: dict[str, np.ndarray]) -> Any:
    match node:
        case ast.Name(id=name):
            return values[name]
        case ast.Constant(value=int() | float() as number):
            return np.float64(number)
        case ast.BinOp(left=left, op=operator, right=right):
            return _OPERATORS[type(operator)](_evaluate(left, values), _evaluate(right, values))
        case ast.UnaryOp(op=sign, operand=operand):
            return _OPERATORS[type(sign)](_evaluate(operand, values))
        case ast.Call(func=ast.Name(id=function), args=[argument], keywords=[]):
            return _FUNCTIONS[function](_evaluate(argument, values))
    raise TypeError(type(node).__name__)
