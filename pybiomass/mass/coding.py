"""What a user's formula learns from the table before it is fitted, and which rows it is fitted to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns
from pybiomass.stats.columns import occurring_levels
from pybiomass.stats.contrasts import ContrastsArgument, chosen_contrasts
from pybiomass.stats.expressions import Expression
from pybiomass.stats.formula import Formula, tokens_of
from pybiomass.storage.linear import CodingFields

type Subset = str | Sequence[bool] | np.ndarray | pd.Series | None


def coded_formula(formula: Formula, whole: pd.DataFrame, table: pd.DataFrame, contrasts: ContrastsArgument) -> Formula:
    """The formula with its bases and contrasts. As in R, a basis is that of the `whole` table, before any subset."""
    formula = formula.learn(whole)
    factors = {}
    for predictor in formula.predictors:
        if predictor.is_factor(table):
            factors[predictor] = occurring_levels(predictor.factor(table[formula.columns].dropna()))
    return replace(formula, contrasts=chosen_contrasts(contrasts, factors, table))


def in_subset(table: pd.DataFrame, subset: Subset) -> pd.DataFrame:
    """The rows that `subset` chooses. One of which it says nothing is left out."""
    if subset is None:
        return table
    if isinstance(subset, str):
        condition = Expression.parse([f"`{subset}`"] if subset in table else tokens_of(subset.strip()))
        check_columns(table, condition.columns, "`subset` is a condition on the columns, and the table")
        subset = condition.learn(table).values(table)
    wanted = f"`subset` must say true or false for each of the {len(table)} rows, or be such a column or condition."
    if isinstance(subset, pd.Series) and not subset.index.equals(table.index):
        raise InputError("`subset` has another index than the table, so it is not clear which row each belongs to.")
    try:
        chosen = pd.Series(subset).astype("Float64").to_numpy(float, na_value=0.0)
    except (TypeError, ValueError) as error:
        raise InputError(wanted) from error
    if chosen.shape != (len(table),) or not np.isin(chosen, [0, 1]).all():
        raise InputError(wanted)
    return table[chosen == 1]


def coding_fields(formula: Formula) -> CodingFields | None:
    if formula.contrasts is None:
        return None
    named = [(label, each) for label, each in formula.contrasts.items() if isinstance(each, str)]
    matrices = [
        (label, each.index.tolist(), each.columns.tolist(), each.to_numpy())
        for label, each in formula.contrasts.items()
        if isinstance(each, pd.DataFrame)
    ]
    return {"predvars": list(formula.predvars().items()), "named_contrasts": named, "contrast_matrices": matrices}


def with_coding(formula: Formula, fields: CodingFields | None) -> Formula:
    if fields is None:
        return formula
    matrices = {label: pd.DataFrame(values, rows, names) for label, rows, names, values in fields["contrast_matrices"]}
    contrasts = {**dict(fields["named_contrasts"]), **matrices}
    return replace(formula.with_predvars(dict(fields["predvars"])), contrasts=contrasts)
