"""Writing into an expression what it learns from a table, so that new rows are coded as the fitted ones were.

`mean(x)` becomes a number, and `poly(x, 2)` gains its coefficients. The result is still R code: R calls it `predvars`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.io.text import as_text
from pybiomass.stats.columns import holds_dates, holds_numbers, holds_times
from pybiomass.stats.language import bases
from pybiomass.stats.language.functions import evaluate, matched_arguments, plain_name
from pybiomass.stats.language.syntax import Call, Constant, Name, Node, number, text
from pybiomass.stats.language.values import Column, Logical, Value, to_constant, to_factor, to_labels, to_numbers

_MOST_COLUMNS = 50  # of one basis
_CUBIC = 3
_CUT_MARGIN = 0.001  # the share of the range by which cut() moves the outer breaks outward


@dataclass(frozen=True)
class _Argument:
    node: Node
    value: Value

    @property
    def known(self) -> np.ndarray:
        """Its numbers, less the missing ones."""
        numbers = np.atleast_1d(to_numbers(self.value))
        if not np.isfinite(numbers).any():
            raise ValueError("it has no values")
        return numbers[np.isfinite(numbers)]

    def count(self, least: int = 1) -> int:
        value = to_constant(self.value)
        if not least <= value <= _MOST_COLUMNS or value % 1:
            raise ValueError(f"a whole number from {least} to {_MOST_COLUMNS} is needed")
        return int(value)


def learnt(tree: Node, table: pd.DataFrame) -> Node:
    """`tree`, which then gives each row a value that depends on no other row."""
    if isinstance(tree, Constant):
        return tree
    if isinstance(tree, Name):
        return _with_unit_of_time(tree, table[tree.column])
    function = plain_name(tree.function)
    if function in (*_OF_LEVELS, "as.Date", "as.POSIXct") and isinstance(tree.arguments[0], Name):
        nodes = [tree.arguments[0], *(learnt(argument, table) for argument in tree.arguments[1:])]
    else:
        nodes = [learnt(argument, table) for argument in tree.arguments]
    call = Call(tree.function, tuple(nodes), tree.names)
    if function not in LEARNERS:
        return call
    arguments = [_Argument(node, evaluate(node, partial(Column, table))) for node in nodes]
    matched = matched_arguments(LEARNERS[function], call, arguments)
    return LEARNERS[function](*matched.args, **matched.kwargs) or call


def _with_unit_of_time(name: Name, cells: pd.Series) -> Node:
    """A date counts in days and a time in seconds, whichever of the two new rows may have."""
    if not holds_times(cells):
        return name
    return Call.of("as.numeric", Call.of("as.Date" if holds_dates(cells) else "as.POSIXct", name))


def _numbers(values: Iterable[float]) -> Call:
    return Call.of("c", *map(number, values))


def _labels(labels: Iterable[str]) -> Call:
    return Call.of("c", *map(text, labels))


def _summary(statistic: Callable[[np.ndarray], Any]) -> Callable[..., Node]:
    def learn(x: _Argument, *, na_rm: _Argument | None = None) -> Node:
        return number(statistic(x.known))

    return learn


def _scale(x: _Argument, center: _Argument | None = None, scale: _Argument | None = None) -> Node:
    """Each of `center` and `scale` is a number, or says whether to find one."""
    middle = float(x.known.mean())
    if center is not None:
        middle = middle * to_constant(center.value) if isinstance(center.value, Logical) else to_constant(center.value)
    spread = float(np.sqrt(np.sum((x.known - middle) ** 2) / max(len(x.known) - 1, 1)))
    if scale is not None and not isinstance(scale.value, Logical):
        spread = to_constant(scale.value)
    elif scale is not None and not to_constant(scale.value):
        spread = 1.0
    if spread == 0:
        raise ValueError("it is constant")
    return Call.of("scale", x.node, center=number(middle), scale=number(spread))


def _poly(x: _Argument, degree: _Argument | None = None, *, raw: _Argument | None = None) -> Node:
    count = 1 if degree is None else degree.count()
    if raw is not None and to_constant(raw.value):
        return Call.of("poly", x.node, number(count), raw=raw.node)
    if count >= len(np.unique(x.known)):
        raise ValueError("the degree must be less than the number of different values")
    alpha, norm2 = bases.polynomial_coefficients(x.known, count)
    return Call.of("poly", x.node, number(count), coefs=Call.of("list", alpha=_numbers(alpha), norm2=_numbers(norm2)))


def _knots(
    x: _Argument, df: _Argument | None, knots: _Argument | None, boundary: _Argument | None, least_df: int
) -> dict[str, Node]:
    ends = np.array([x.known.min(), x.known.max()]) if boundary is None else np.sort(boundary.known)
    if knots is not None:
        inner = knots.known
    else:
        inner = bases.quantile_knots(x.known, 0 if df is None else df.count(least_df) - least_df, ends)
    if len(ends) != 2 or not (ends[0] < ends[1] and np.all((inner > ends[0]) & (inner < ends[1]))):
        raise ValueError("its knots must lie between the smallest and the largest value")
    return {"knots": _numbers(inner), "Boundary.knots": _numbers(ends)}


def _ns(
    x: _Argument,
    df: _Argument | None = None,
    knots: _Argument | None = None,
    *,
    boundary_knots: _Argument | None = None,
) -> Node:
    return Call.of("splines::ns", x.node, **_knots(x, df, knots, boundary_knots, least_df=1))


def _bs(
    x: _Argument,
    df: _Argument | None = None,
    knots: _Argument | None = None,
    degree: _Argument | None = None,
    *,
    boundary_knots: _Argument | None = None,
) -> Node:
    order = _CUBIC if degree is None else degree.count()
    return Call.of("splines::bs", x.node, degree=number(order), **_knots(x, df, knots, boundary_knots, least_df=order))


def _all_levels(value: Value) -> list[str]:
    """With those of a categorical column that no row has, since R counts them too."""
    if isinstance(value, Column) and isinstance(value.cells.dtype, pd.CategoricalDtype):
        return as_text(pd.Series(value.cells.cat.categories)).tolist()
    return to_factor(value).levels


def _as_number(x: _Argument) -> Node | None:
    """A factor's number is its level's place."""
    if isinstance(x.value, Column) and not isinstance(x.value.cells.dtype, pd.CategoricalDtype):
        if not holds_numbers(x.value.cells):
            raise ValueError("it holds text")
        return None
    if isinstance(x.value, np.ndarray | Logical):
        return None
    return Call.of("match", x.node, _labels(_all_levels(x.value)))


def _factor(
    function: str,
    x: _Argument,
    levels: _Argument | None = None,
    labels: _Argument | None = None,
    ordered: _Argument | None = None,
) -> Node | None:
    """Labels go by position, so the levels that they stand for are written out."""
    if labels is None or levels is not None:
        return None
    return Call.of(function, x.node, levels=_labels(to_factor(x.value).levels), labels=labels.node)


def _relevel(x: _Argument, ref: _Argument) -> Node:
    """A number for `ref` is a level's place."""
    levels = _all_levels(x.value)
    if isinstance(ref.value, list):
        (first,) = to_labels(ref.value)
    else:
        first = dict(enumerate(levels, start=1)).get(ref.count(), "")
    if first not in levels:
        raise ValueError("`ref` is none of its levels")
    return Call.of("relevel", x.node, ref=text(first))


def _cut(x: _Argument, breaks: _Argument, labels: _Argument | None = None, **options: _Argument) -> Node | None:
    """One number for `breaks` asks for so many equal intervals."""
    if np.size(to_numbers(breaks.value)) > 1:
        return None
    low, high = x.known.min(), x.known.max()
    ends = np.linspace(low, high, breaks.count(least=2) + 1)
    margin = (high - low) * _CUT_MARGIN
    ends[[0, -1]] = low - margin, high + margin
    named = {name.replace("_", "."): option.node for name, option in options.items()}
    if labels is not None:
        named["labels"] = labels.node
    return Call.of("cut", x.node, _numbers(ends), **named)


_OF_LEVELS = ("factor", "as.factor", "ordered", "as.ordered", "relevel")
LEARNERS: dict[str, Callable[..., Node | None]] = {
    "mean": _summary(np.mean),
    "median": _summary(np.median),
    "sd": _summary(partial(np.std, ddof=1)),
    "min": _summary(np.min),
    "max": _summary(np.max),
    "scale": _scale,
    "poly": _poly,
    "ns": _ns,
    "bs": _bs,
    "as.numeric": _as_number,
    "as.integer": _as_number,
    "as.double": _as_number,
    "factor": partial(_factor, "factor"),
    "ordered": partial(_factor, "ordered"),
    "relevel": _relevel,
    "cut": _cut,
}
