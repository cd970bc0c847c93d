"""The functions and operators that a formula may use. Their parameters have R's names, with _ for a dot.

One that depends on the fitted rows, such as `poly`, is here in the form that learning.py gives it.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError
from pybiomass.stats.columns import SECONDS_PER_DAY, Factor, holds_numbers, holds_times, seconds
from pybiomass.stats.language import bases, factors
from pybiomass.stats.language.syntax import Call, Constant, Name, Node
from pybiomass.stats.language.values import (
    Column,
    Logical,
    Value,
    logical,
    to_constant,
    to_factor,
    to_labels,
    to_numbers,
)

_MOST_IN_SEQUENCE = 1000
_PACKAGES = ("splines::", "stats::", "base::")


def evaluate(tree: Node, column_of: Callable[[str], Value]) -> Value:
    """The value of `tree`. A TypeError or ValueError means that a function was given what it does not take."""
    if isinstance(tree, Name):
        return column_of(tree.column)
    if isinstance(tree, Constant):
        if isinstance(tree.value, str):
            return [tree.value]
        return Logical(np.array(float(tree.value))) if isinstance(tree.value, bool) else np.array(tree.value)
    values = [evaluate(argument, column_of) for argument in tree.arguments]
    function = FUNCTIONS[plain_name(tree.function)]
    with np.errstate(all="ignore"):
        if not any(tree.names):
            return function(*values)
        matched = matched_arguments(function, tree, values)
        return function(*matched.args, **matched.kwargs)


def plain_name(function: str) -> str:
    """`splines::ns` as `ns`."""
    for package in _PACKAGES:
        function = function.removeprefix(package)
    return function


def matched_arguments(function: Callable[..., Any], call: Call, values: list[Any]) -> inspect.BoundArguments:
    positional = [value for name, value in zip(call.names, values, strict=True) if name is None]
    named = {name.replace(".", "_").lower(): value for name, value in zip(call.names, values, strict=True) if name}
    return inspect.signature(function).bind(*positional, **named)


def _on_numbers(function: Callable[..., Any], count: int = 1) -> Callable[..., np.ndarray]:
    def applied(*values: Value) -> np.ndarray:
        if len(values) != count:  # NumPy would take a further argument as the place for its result
            raise TypeError(f"{count} arguments are needed")
        return np.asarray(function(*map(_one_column, values)), float)

    return applied


def _one_column(value: Value) -> np.ndarray:
    numbers = to_numbers(value)
    if numbers.ndim > 1:
        raise TypeError("a basis must be a term of its own")
    return numbers


def _signed(operation: Callable[..., Any], x: Value, y: Value | None = None) -> np.ndarray:
    return _on_numbers(operation, 2)(np.array(0.0), x) if y is None else _on_numbers(operation, 2)(x, y)


def _log(x: Value, base: Value | None = None) -> np.ndarray:
    natural = np.log(_one_column(x))
    return np.asarray(natural if base is None else natural / np.log(to_constant(base)))


def _round(x: Value, digits: Value | None = None) -> np.ndarray:
    return np.asarray(np.round(_one_column(x), 0 if digits is None else int(to_constant(digits))))


def _as_it_is(x: Value) -> Value:
    return x


# Logical values


def _is_text(value: Value) -> bool:
    if isinstance(value, Column):
        return not holds_numbers(value.cells) and not holds_times(value.cells)
    return isinstance(value, Factor | list)


def _compare(comparison: Callable[..., Any], x: Value, y: Value) -> Logical:
    first, second = _one_column(x), _one_column(y)
    return logical(comparison(first, second), np.isnan(first) | np.isnan(second))


def _equal(x: Value, y: Value) -> Logical:
    if not _is_text(x) and not _is_text(y):
        return _compare(np.equal, x, y)
    if not isinstance(x, Column | Factor):
        x, y = y, x
    (label,) = to_labels(y)
    factor = to_factor(x)
    return logical(factor.codes_in([label]) == 0, factor.codes < 0)


def _not(x: Value) -> Logical:
    values = _one_column(x)
    return logical(values == 0, np.isnan(values))


def _and(x: Value, y: Value) -> Logical:
    """False if either is, even where the other is missing."""
    first, second = _one_column(x), _one_column(y)
    is_false = (first == 0) | (second == 0)
    return logical(~is_false, ~is_false & (np.isnan(first) | np.isnan(second)))


def _is_in(x: Value, table: Value) -> Logical:
    return Logical((to_factor(x).codes_in(to_labels(table)) >= 0).astype(float))


def _is_missing(x: Value) -> Logical:
    is_missing = to_factor(x).codes < 0 if _is_text(x) else np.isnan(_one_column(x))
    return Logical(is_missing.astype(float))


def _ifelse(test: Value, yes: Value, no: Value) -> np.ndarray:
    is_true = _one_column(test)
    return np.where(np.isnan(is_true), np.nan, np.where(is_true != 0, _one_column(yes), _one_column(no)))


# Constants


def _combine(*values: Value) -> Value:
    if any(isinstance(value, list) for value in values):
        return [label for value in values for label in to_labels(value)]
    if any(isinstance(value, Column) for value in values):
        raise TypeError("c() takes constants")
    return np.concatenate([np.empty(0), *(np.atleast_1d(_one_column(value)) for value in values)])


def _sequence(first: Value, last: Value) -> np.ndarray:
    start, end = to_constant(first), to_constant(last)
    if not abs(end - start) < _MOST_IN_SEQUENCE:
        raise ValueError("the sequence is too long")
    return start + np.sign(end - start) * np.arange(int(abs(end - start)) + 1)


def _list(**values: Value) -> dict[str, Value]:
    return values


# Dates


def _seconds(x: Value) -> np.ndarray:
    """Dates or times as seconds since 1970. Plain numbers are that already: a figure asks for its axis in them."""
    if isinstance(x, list):
        return np.array(seconds(pd.to_datetime(pd.Series(x), format="ISO8601")).item())
    if not isinstance(x, Column):
        return _one_column(x)
    if holds_times(x.cells):
        return seconds(x.cells)
    times = pd.to_datetime(x.cells.astype("str"), format="ISO8601", errors="coerce")
    if times.count() < x.cells.count() or (holds_numbers(x.cells) and x.cells.notna().any()):
        raise InputError(f"The column '{x.name}' must hold dates, such as 2024-05-31.")
    return seconds(times)


def _days(x: Value) -> np.ndarray:
    return np.asarray(np.floor(_seconds(x) / SECONDS_PER_DAY))


# Bases


def _scale(x: Value, center: Value, scale: Value) -> np.ndarray:
    return (_one_column(x) - to_constant(center)) / to_constant(scale)


def _poly(x: Value, degree: Value, raw: Value | None = None, coefs: Any = None) -> np.ndarray:
    if coefs is None:
        return np.column_stack([_one_column(x) ** power for power in _sequence(np.array(1.0), degree)])
    return bases.orthogonal_polynomials(_one_column(x), to_numbers(coefs["alpha"]), to_numbers(coefs["norm2"]))


def _ns(x: Value, knots: Value, boundary_knots: Value) -> np.ndarray:
    return bases.natural_splines(_one_column(x), to_numbers(knots), to_numbers(boundary_knots))


def _bs(x: Value, knots: Value, degree: Value, boundary_knots: Value) -> np.ndarray:
    splines = bases.b_splines(_one_column(x), to_numbers(knots), to_numbers(boundary_knots), int(to_constant(degree)))
    return splines[:, 1:]


_OF_ONE_NUMBER = {
    "log10": np.log10,
    "log2": np.log2,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
    "asin": np.arcsin,
    "floor": np.floor,
    "ceiling": np.ceil,
    "as.numeric": np.positive,
    "as.double": np.positive,
    "as.integer": np.trunc,
    "offset": np.positive,
}
_OF_TWO_NUMBERS = {
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": np.floor_divide,
    "pmin": np.minimum,
    "pmax": np.maximum,
}
_COMPARISONS = {"<": np.less, ">": np.greater, "<=": np.less_equal, ">=": np.greater_equal}
_GIVING_LOGICAL: dict[str, Callable[..., Value]] = {
    **{operator: partial(_compare, comparison) for operator, comparison in _COMPARISONS.items()},
    "==": _equal,
    "!=": lambda x, y: _not(_equal(x, y)),
    "!": _not,
    "&": _and,
    "|": lambda x, y: _not(_and(_not(x), _not(y))),
    "%in%": _is_in,
    "is.na": _is_missing,
    "as.logical": lambda x: _not(_not(x)),
}
_GIVING_FACTOR: dict[str, Callable[..., Value]] = {
    "factor": factors.recoded,
    "as.factor": to_factor,
    "droplevels": to_factor,
    "ordered": factors.recoded,
    "as.ordered": to_factor,
    "relevel": factors.relevel,
    "cut": factors.cut,
    "interaction": factors.interaction,
}
CODED_AS_FACTORS = frozenset(_GIVING_LOGICAL | _GIVING_FACTOR)  # their results
FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{name: _on_numbers(function) for name, function in _OF_ONE_NUMBER.items()},
    **{name: _on_numbers(function, 2) for name, function in _OF_TWO_NUMBERS.items()},
    **_GIVING_LOGICAL,
    **_GIVING_FACTOR,
    "+": partial(_signed, np.add),
    "-": partial(_signed, np.subtract),
    "(": _as_it_is,
    "I": _as_it_is,
    "log": _log,
    "round": _round,
    "ifelse": _ifelse,
    "c": _combine,
    ":": _sequence,
    "list": _list,
    "match": factors.match,
    "as.Date": _days,
    "as.POSIXct": _seconds,
    "scale": _scale,
    "poly": _poly,
    "ns": _ns,
    "bs": _bs,
}
