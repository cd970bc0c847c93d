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

NAME = r"`[^`]+`|(?:[^\W\d]|\.(?!\d))[\w.]*"
LOG_BASES = {"log": np.e, "log10": 10.0, "log2": 2.0, "log1p": np.e}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "log": np.log, "log10": np.log10, "log2": np.log2, "log1p": np.log1p,
    "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs, "I": np.positive,
}  # fmt: skip
_FACTORS = ("factor", "as.factor")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Pow: np.power,
    ast.USub: np.negative, ast.UAdd: np.positive,
}  # fmt: skip


def quoted(column: str) -> str:
    """A column's name as a formula spells it."""
    return column if re.fullmatch(NAME, column) else f"`{column}`"


def is_function(token: str, following: list[str]) -> bool:
    return following[:1] == ["("] and bool(re.fullmatch(NAME, token))


@dataclass(frozen=True)
class Expression:
    label: str  # as R would print it
    columns: tuple[str, ...] = field(compare=False)
    tree: ast.expr = field(compare=False)  # its names are x0, x1, … for `columns`
    forced_factor: bool = field(compare=False, default=False)

    @classmethod
    def parse(cls, tokens: list[str]) -> Expression:
        spaced = (f" {token} " if token in "+-*" and before not in ("", *"(+-*/^") else token
                  for before, token in zip(["", *tokens], tokens, strict=False))  # fmt: skip
        label = "".join(spaced)
        if forced := len(tokens) == 4 and tokens[0] in _FACTORS:
            tokens = tokens[2:3]
        columns: dict[str, str] = {}
        words = []
        for index, token in enumerate(tokens):
            if is_function(token, tokens[index + 1 :]):
                if token not in _FUNCTIONS:
                    raise InputError(
                        f"The formula uses {token}() in '{label}', which is not supported there. "
                        f"Use {', '.join(_FUNCTIONS)} or factor, or make a new column first."
                    )
                words.append(token)
            elif re.fullmatch(NAME, token):
                words.append(columns.setdefault(token.strip("`"), f"x{len(columns)}"))
            else:
                words.append("**" if token == "^" else token)
        try:
            tree = ast.parse(" ".join(words), mode="eval").body
            _evaluate(tree, {name: np.ones(1) for name in columns.values()})
        except (SyntaxError, TypeError, KeyError, OverflowError, RecursionError) as error:
            raise InputError(f"The formula's term '{label}' cannot be understood.") from error
        if not columns:
            raise InputError(f"The formula's term '{label}' names no column.")
        return cls(label, tuple(columns), tree, forced)

    def is_factor(self, data: pd.DataFrame) -> bool:
        column = data[self.columns[0]]
        plain = isinstance(self.tree, ast.Name)
        return self.forced_factor or (plain and (pd.api.types.is_bool_dtype(column) or not _holds_numbers(column)))

    def values(self, data: pd.DataFrame, strict: bool = False) -> np.ndarray:
        """The expression on each row; missing where it is undefined, which is an error if `strict`."""
        inputs = [numbers(data, column) for column in self.columns]
        values = self.at(*inputs)
        undefined = ~np.isfinite(values)
        if strict and (bad := undefined & ~np.isnan(inputs).any(axis=0)).any():
            rows = data["specimen"][bad] if "specimen" in data else np.flatnonzero(bad) + 1
            cause = "zero or negative" if re.search("log|sqrt", self.label) else "out of range"
            raise InputError(
                f"{self.label} is undefined where {listed(self.columns)} is {cause}, or infinite: "
                f"{'specimens' if 'specimen' in data else 'rows'} {listed(rows)}. Correct those values, "
                "or make them missing."
            )
        return np.where(undefined, np.nan, values)

    def at(self, *inputs: np.ndarray) -> np.ndarray:
        return _evaluate(self.tree, {f"x{index}": values for index, values in enumerate(inputs)})


def _holds_numbers(column: pd.Series) -> bool:
    if column.dtype == object:
        return pd.api.types.infer_dtype(column) in ("floating", "integer", "mixed-integer-float", "decimal", "empty")
    return pd.api.types.is_numeric_dtype(column)


def numbers(data: pd.DataFrame, column: str) -> np.ndarray:
    """A column as floats, with NaN for missing values."""
    values = data[column]
    if values.dtype == float:
        return values.to_numpy()
    if not _holds_numbers(values) and values.notna().any():
        text = values.dropna().astype(str)
        odd = text[pd.to_numeric(text, errors="coerce").isna()]
        raise InputError(
            f"The column '{column}' must hold numbers, but holds text such as '{[*odd[:1], *text[:1]][0]}'."
        )
    return values.to_numpy(float, na_value=np.nan) if values.notna().any() else np.full(len(values), np.nan)


def _evaluate(node: ast.expr, values: dict[str, np.ndarray]) -> Any:
    with np.errstate(all="ignore"):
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


@dataclass(frozen=True)
class Scale:
    """The scale on which a response is modelled, `link(slope * y + shift)`, and the way back from it."""

    link: str = "I"  # a key of LOG_BASES, "sqrt" or "I"
    slope: float = 1.0
    shift: float = 0.0

    @classmethod
    def of(cls, response: Expression) -> Scale:
        link, inner = "I", response.tree
        if isinstance(inner, ast.Call) and isinstance(inner.func, ast.Name) and inner.func.id in (*LOG_BASES, "sqrt"):
            link, inner = inner.func.id, inner.args[0]
        probe = np.array([-3.0, 0.0, 1.0, 7.0])
        line = _evaluate(inner, {"x0": probe}) if len(response.columns) == 1 else np.full(4, np.nan)
        if not (
            np.isfinite(line).all() and line[2] > line[1] and np.allclose(line, line[1] + (line[2] - line[1]) * probe)
        ):
            raise InputError(
                f"Predictions cannot be turned back from '{response.label}'. The response must be one column, "
                "or its log, log10, log2, log1p or sqrt. Make a new column for anything else."
            )
        return cls(link, float(line[2] - line[1]), float(line[1]) + (link == "log1p"))

    @property
    def log_factor(self) -> float | None:
        """Natural-log units in one unit of this scale, or None if it is not logarithmic."""
        return float(np.log(LOG_BASES[self.link])) if self.link in LOG_BASES else None

    def forward(self, response: np.ndarray) -> np.ndarray:
        inner = self.slope * response + self.shift
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.log(inner) / self.log_factor if self.log_factor else _FUNCTIONS[self.link](inner)

    def back(self, values: np.ndarray) -> np.ndarray:
        """Quantiles on this scale as quantiles of the response."""
        if self.log_factor:
            values = np.exp(np.minimum(values * self.log_factor, 0.75 * np.log(np.finfo(values.dtype).max)))
        elif self.link == "sqrt":
            values = np.maximum(values, 0) ** 2
        return values if (self.slope, self.shift) == (1, 0) else (values - self.shift) / self.slope

    def mean(self, centre: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """The response's mean, where it is normal on this scale."""
        if self.log_factor:
            return self.back(centre + self.log_factor * variance / 2)
        return self.back(centre) + (self.link == "sqrt") * variance / self.slope
