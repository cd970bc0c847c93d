"""The hypotheses of types I, II and III: for each fixed term, a matrix L such that Lβ = 0 is tested.

They are SAS's, which lmerTest carries over to mixed models. There they are made from X alone, without the case weights
or the variances. Satterthwaite's degrees of freedom depend on the rows of L, and not only on their span, so the rows
are scaled as SAS scales them.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import linalg

from pybiomass.stats.design import Design
from pybiomass.stats.expressions import Expression
from pybiomass.stats.formula import Term
from pybiomass.stats.observations import Observations

_ROUNDING = 1e-9  # of a coefficient between columns of one size

type Hypotheses = dict[str, np.ndarray]  # by the term's label


def type_1(observations: Observations) -> Hypotheses:
    """Each term, given those before it."""
    rows = _sequential_rows(_x_for_tests(observations), list(range(observations.p)))
    return {label: rows[columns] for label, columns in observations.design.term_columns().items()}


def type_2(observations: Observations) -> Hypotheses:
    """Each term, given all that do not contain it.

    In a line, any interaction with the term contains it, as in car's Anova. In a mixed model only one that adds
    no numeric vector does, as in lmerTest.
    """
    design = observations.design
    if len(design.term_columns()) == 1:
        return type_1(observations)
    mixed = bool(observations.formula.groupings)
    numbers = _numeric_vectors(observations) if mixed else []
    x = _x_for_tests(observations)
    found = {}
    for label, own in design.term_columns().items():
        containing = _containing(_terms(design), label, numbers)
        after = _columns_of(design, containing)
        rows = np.eye(observations.p)[own]
        if after:
            before = sorted(set(range(observations.p)) - {*own, *after})
            rows = _sequential_rows(x, [*before, *own, *after])[own]
        found[label] = rows if mixed else _unconfounded(rows, design, observations.table, [label, *containing])
    return found


def type_3(observations: Observations) -> Hypotheses:
    """Each term, given all the others, and at right angles to the hypotheses of the terms that contain it.

    The angles are taken in the model that has a coefficient for every level and cell. With no empty cell, that gives
    the same weight to each level of the factors that the term interacts with, whatever the contrasts.
    """
    if len(observations.design.term_columns()) == 1:
        return type_1(observations)
    table = observations.table
    mixed = bool(observations.formula.groupings)
    design = observations.design.treatment_coded()
    design = design.without_aliased(design.matrices(table).x)
    x = design.matrices(table).x
    in_fitted_coding = _expressed_in(x, observations.x)
    estimable = _expressed_in(x, _overparameterized(design, table))  # a function for each column of x
    found = {}
    for label, own in design.term_columns().items():
        containing = _containing(_terms(design), label, design.numeric_predictors)
        theirs = _columns_of(design, containing)
        rows = np.eye(x.shape[1])[own]
        if own and theirs:
            shares, *_ = np.linalg.lstsq(estimable[theirs].T, estimable[own].T)
            rows[:, theirs] = -shares.T
        if not mixed:
            rows = _unconfounded(rows, design, table, [label, *containing])
        found[label] = rows @ in_fitted_coding
    return found


def terms_tested_otherwise_by_lmertest(observations: Observations) -> list[str]:
    """Those for which lmerTest finds other containing terms, and so has other hypotheses of types II and III.

    It overlooks a predictor of an interaction if the rest of that interaction is in no earlier term. So it reads
    a + a:b as a + b, and tests a at the first level of b.
    """
    terms = _terms(observations.design)
    as_read: dict[str, Term] = {}
    earlier: list[set[Expression]] = [set()]
    for label, term in terms.items():
        as_read[label] = tuple(each for each in term if any(set(term) - {each} <= other for other in earlier))
        earlier.append(set(term))
    numbers = _numeric_vectors(observations)
    tested = [label for label, columns in observations.design.term_columns().items() if columns]
    return [label for label in tested if _containing(as_read, label, numbers) != _containing(terms, label, numbers)]


def _overparameterized(design: Design, table: pd.DataFrame) -> np.ndarray:
    """X with a column for every level and cell of each term, which is how a term is coded when it stands alone."""
    blocks = []
    for term in design.formula.fixed:
        alone = replace(design.formula, fixed=(term,), groupings=())
        blocks.append(replace(design, formula=alone, group_levels=[], aliased={}).matrices(table).x)
    return np.hstack(blocks)


def _unconfounded(rows: np.ndarray, design: Design, table: pd.DataFrame, tested: list[str]) -> np.ndarray:
    """The part of a hypothesis that the dropped columns of the terms besides `tested` cannot account for.

    So a term that another determines is not tested, as in drop1 for an lm. lmerTest takes no such step.
    """
    whole = replace(design, aliased={})
    others = _columns_of(whole, [label for label in whole.term_columns() if label not in tested])
    dropped = [column for column in others if whole.fixed_names[column] in design.aliased]
    if not dropped:
        return rows
    combinations = _expressed_in(design.matrices(table).x, whole.matrices(table).x[:, dropped])
    confounded = rows @ combinations
    confounded[np.abs(confounded) < _ROUNDING * (np.abs(rows) @ np.abs(combinations))] = 0
    return linalg.null_space(confounded.T, _ROUNDING).T @ rows if confounded.any() else rows


def _x_for_tests(observations: Observations) -> np.ndarray:
    """A line's sums of squares are weighted, as lm's are."""
    if observations.formula.groupings:
        return observations.x
    return observations.x * np.sqrt(observations.case_weights)[:, None]


def _sequential_rows(x: np.ndarray, order: list[int]) -> np.ndarray:
    """For each column of `x`, what its coefficient would estimate if the columns after it in `order` were left out."""
    root = np.linalg.qr(x[:, order], mode="r")
    rows = np.empty_like(root)
    rows[np.ix_(order, order)] = root / np.diag(root)[:, None]
    return rows


def _expressed_in(x: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The matrix M for which x @ M is `columns`, with true zeros however unlike in size the columns are."""
    x_sizes = np.linalg.norm(x, axis=0)
    coefficients, *_ = np.linalg.lstsq(x / x_sizes, columns)
    coefficients[np.abs(coefficients) < _ROUNDING * np.linalg.norm(columns, axis=0)] = 0
    return coefficients / x_sizes[:, None]


def _terms(design: Design) -> dict[str, Term]:
    return dict(zip(design.term_columns(), filter(None, design.formula.fixed), strict=True))


def _numeric_vectors(observations: Observations) -> list[Expression]:
    return [each for each in observations.formula.predictors if each.is_numeric_vector(observations.table)]


def _containing(terms: dict[str, Term], label: str, numbers: Collection[Expression]) -> list[str]:
    """The terms that add predictors to one, and add none of `numbers`."""
    own = set(terms[label])
    return [other for other, term in terms.items() if own < set(term) and (set(term) - own).isdisjoint(numbers)]


def _columns_of(design: Design, labels: list[str]) -> list[int]:
    columns = design.term_columns()
    return [column for label in labels for column in columns[label]]
