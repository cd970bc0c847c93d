"""Which formula the default model fits: that depends on how many animals were weighed, in how many taxa."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, InputError
from pybiomass.mass.default_predictors import BOUNDED_COLUMN
from pybiomass.mass.regressions import RegressionSet, TrainingRows
from pybiomass.stats.expressions import quoted
from pybiomass.stats.formula import parse_formula

LEAST_TAXA = 3  # for partial pooling, and for a rank to have its own variance
LEAST_FOR_OWN_LINE = 10  # weighed animals in each of two taxa
LEAST_BOUNDED = 5  # weighed animals with only a bound, for their own offset to be tried
LEAST_TO_BEND = 30  # weighed animals, for a curve in speed to be tried
CLEAR_T = 2.5  # the t statistic at which a further term is kept


class Form(NamedTuple):
    """How the taxa enter the model."""

    random_terms: list[str]
    separate: bool  # whether each has a line of its own
    reason: str


class _FurtherTerm(NamedTuple):
    text: str
    only_upwards: bool


def choose_form(rows: TrainingRows, weighed: np.ndarray, ranks: Sequence[str]) -> Form:
    """The form for the `weighed` rows: partial pooling where they can bear it, and else least squares."""
    method = rows.settings.method
    group = rows.roles.group
    if group is None:
        if method == "mixed":
            raise InputError("method='mixed' needs groups: a `taxon` column, or `by` to name another.")
        cause = "as asked" if method else "as no column of taxa was found or named in `taxon`"
        return Form([], False, f"One OLS line for all, {cause}.")

    table = rows.table[weighed]
    counts = table[group].value_counts()
    if method == "mixed" or (method is None and len(counts) >= LEAST_TAXA and len(table) >= 2 * len(counts) + 4):
        return _partial_pooling(table, group, ranks)

    two_large_taxa = len(counts) == 2 and counts.min() >= LEAST_FOR_OWN_LINE
    separate = rows.settings.by is not None or (method is None and two_large_taxa)
    lines = f"One OLS line for each {group}" if separate else "One OLS line for all"
    if method is not None:
        cause = "as asked"
    elif len(counts) > 1:
        cause = f"as {len(table)} weighed animals in {len(counts)} groups ({group}) are too few for partial pooling"
    else:
        cause = "as there are no taxa to tell apart"
    return Form([], separate, f"{lines}, {cause}.")


def _partial_pooling(table: pd.DataFrame, group: str, ranks: Sequence[str]) -> Form:
    taxa = table[group].nunique()
    with_slopes = len(table) >= 4 * taxa
    terms = [f"(log(area_px) | {quoted(group)})" if with_slopes else f"(1 | {quoted(group)})"]
    fewest_below = taxa
    for rank in ranks:
        levels = table[rank].nunique()
        if LEAST_TAXA <= levels < fewest_below:
            terms.append(f"(1 | {quoted(rank)})")
        fewest_below = min(fewest_below, levels)
    pooled = "intercepts and slopes" if with_slopes else "intercepts"
    return Form(terms, False, f"Partial pooling of {pooled} over {taxa} groups ({group}).")


def fit_form(rows: TrainingRows, form: Form, terms: Sequence[str] = ()) -> RegressionSet:
    """Log mass on log area and any further fixed `terms`."""
    right = " + ".join(["log(area_px)", *terms, *form.random_terms])
    formula = parse_formula(f"log({quoted(rows.roles.response)}) ~ {right}")
    scatter_by = formula.groupings[0].name if formula.groupings else None
    return RegressionSet.fit(rows, formula, scatter_by, form.separate)


def fit_with_speed(rows: TrainingRows, form: Form, weighed: np.ndarray) -> RegressionSet:
    """The regressions on area and speed, with each further term that the `weighed` animals clearly call for."""
    terms = ["log(speed_px_s)"]
    kept = fit_form(rows, form, terms)
    if kept.lines or rows.settings.by is not None:
        return kept
    for term in _further_terms(rows, weighed):
        try:
            longer = fit_form(rows, form, [*terms, term.text])
        except FitError:
            continue
        statistic = longer.pooled.beta[-1] / np.sqrt(longer.pooled.covariance[-1, -1])
        if statistic > CLEAR_T or (statistic < -CLEAR_T and not term.only_upwards):
            kept = longer
            terms.append(term.text)
    return kept


def _further_terms(rows: TrainingRows, weighed: np.ndarray) -> list[_FurtherTerm]:
    terms = []
    if rows.settings.method is None and weighed.sum() >= LEAST_TO_BEND:
        # Drag grows faster than speed, so a straight line makes the fastest animals too light.
        middle = float(f"{rows.table['speed_px_s'][weighed].median():.2g}")
        terms.append(_FurtherTerm(f"I(log(speed_px_s/{middle:g})^2)", only_upwards=True))
    if rows.table[BOUNDED_COLUMN][weighed].sum() >= LEAST_BOUNDED:
        # Weighed animals with only a bound may correct what is assumed of their speed.
        terms.append(_FurtherTerm(BOUNDED_COLUMN, only_upwards=False))
    return terms
