"""The functions of a formula that make factors."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from pybiomass.stats.columns import Factor
from pybiomass.stats.language.values import Value, to_constant, to_factor, to_labels, to_numbers

_LABEL_DIGITS = range(3, 13)  # of the breaks in the labels of cut(), which takes the fewest that tell them apart


def recoded(x: Value, levels: Value | None = None, labels: Value | None = None, ordered: Value | None = None) -> Factor:
    """R's factor(). Whether it is `ordered` matters only to its contrasts."""
    factor = to_factor(x)
    if levels is not None:
        factor = Factor(factor.codes_in(to_labels(levels)), to_labels(levels))
    if labels is None:
        return factor
    if len(set(to_labels(labels))) != len(factor.levels):
        raise ValueError("each level needs a label of its own")
    return Factor(factor.codes, to_labels(labels))


def relevel(x: Value, ref: Value) -> Factor:
    factor = to_factor(x)
    levels = list(dict.fromkeys([*to_labels(ref), *factor.levels]))
    return Factor(factor.codes_in(levels), levels)


def match(x: Value, table: Value) -> np.ndarray:
    codes = to_factor(x).codes_in(to_labels(table))
    return np.where(codes < 0, np.nan, codes + 1)


def interaction(first: Value, *others: Value) -> Factor:
    """A level for each combination. Those of the first factor change fastest."""
    combined = to_factor(first)
    for factor in map(to_factor, others):
        is_missing = (combined.codes < 0) | (factor.codes < 0)
        codes = np.where(is_missing, -1, combined.codes + len(combined.levels) * factor.codes)
        levels = [f"{inner}.{outer}" for outer in factor.levels for inner in combined.levels]
        if len(set(levels)) < len(levels):
            raise ValueError("two combinations would have the same name")
        combined = Factor(codes, levels)
    return combined


def cut(
    x: Value,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: Value | None = None,
    right: Value | None = None,
) -> Factor:
    """The interval between `breaks` in which each number lies. One outside them all is missing."""
    numbers = to_numbers(x)
    ends = np.sort(to_numbers(breaks))
    is_closed_right = right is None or bool(to_constant(right))
    takes_outer_end = include_lowest is not None and bool(to_constant(include_lowest))
    codes = np.digitize(numbers, ends, right=is_closed_right) - 1
    levels = _interval_labels(ends, "(]" if is_closed_right else "[)")
    if takes_outer_end and is_closed_right:
        codes[numbers == ends[0]] = 0
        levels[0] = "[" + levels[0][1:]
    elif takes_outer_end:
        codes[numbers == ends[-1]] = len(levels) - 1
        levels[-1] = levels[-1][:-1] + "]"
    codes[codes >= len(levels)] = -1
    if labels is None:
        return Factor(codes, levels)
    if len(set(to_labels(labels))) != len(levels):
        raise ValueError("each interval needs a label of its own")
    return Factor(codes, to_labels(labels))


def _interval_labels(ends: np.ndarray, brackets: str) -> list[str]:
    for digits in _LABEL_DIGITS:
        written = [f"{end:.{digits}g}".replace("inf", "Inf") for end in ends]
        if len(set(written)) == len(written):
            return [f"{brackets[0]}{low},{high}{brackets[1]}" for low, high in pairwise(written)]
    raise ValueError("its breaks must differ")
